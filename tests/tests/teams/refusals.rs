//! Bad input, from which nothing of the user's is lost.

use crate::Team;

#[test]
fn a_local_edit_stops_every_step_unless_it_is_forced() {
    for edit in ["echo mine >> SKILL.md", "echo mine > notes.md", "chmod -x scripts/run.sh", "git init -q"] {
        let team = Team::installed();
        team.shell(&format!("cd .agents/skills/review; {edit}"));
        assert!(team.ok("update").stderr.contains("has local edits"), "{edit}");
        team.skill("kit/skills/review", "", "Second.");
        team.commit();
        for line in ["install", "update --yes", "add acme/kit --all --yes", "remove notes review"] {
            assert_eq!(team.refused(line).0, "local_edit", "{edit}: {line}");
        }
        assert_eq!(team.run("install --check").stdout, "edited   review\n");
        team.ok("update --force --yes");
        team.ok("install --check");
    }
}

#[test]
fn litter_is_no_edit_and_an_edited_skill_that_left_the_lock_stays() {
    let team = Team::installed();
    team.0.write("project/.agents/skills/review/scripts/__pycache__/a.pyc", "");
    team.ok("install --check");
    team.shell("echo mine >> .agents/skills/notes/SKILL.md; sed -i.old /notes/d skillrack.lock");
    team.ok("install");
    assert!(team.read(".claude/skills/notes/SKILL.md").contains("mine"));
}

#[test]
fn a_skill_that_we_did_not_install_keeps_its_name() {
    for folder in [".agents", ".claude"] {
        let team = Team::new();
        team.skill(&format!("project/{folder}/skills/notes"), "", "Mine.");
        assert_eq!(team.refused("add acme/kit --all --yes").0, "name_taken");
        assert_eq!(team.refused("remove notes").0, "not_found");
        team.ok("add acme/kit --all --yes --force");
        assert!(team.read(".claude/skills/notes/SKILL.md").contains("Take notes."));
        assert_eq!(team.refused("add ../kit -s notes --yes").0, "name_taken");
    }
}

#[test]
fn a_faulty_lock_is_named_with_its_line_and_left_alone() {
    let team = Team::installed();
    let (good, commit) =
        (team.read("skillrack.lock"), team.entries()[0]["commit"].as_str().unwrap().to_owned());
    for (from, to, expected) in [
        ("\n\n", "\n<<<<<<< HEAD\n", ":2: a merge is not finished"),
        (":1}", ":2}", ":1: this is version 2"),
        ("\"notes\"", "\"../notes\"", ":3: `../notes` cannot be"),
        ("\"notes\"", "\"review\"", ":5: `review` has two lines"),
        ("skills/notes", "../../etc", ":3: `../../etc` is not a path"),
        ("skills/notes", "/etc", ":3: `/etc` is not a path"),
        ("https://github.com/acme/kit", "ext::sh -c true", ":3: this is not a git URL"),
        (&commit, "main", ":3: `commit` is not"),
        ("\"path\"", "\"pth\"", ":3: unknown field `pth`"),
    ] {
        team.0.write("project/skillrack.lock", good.replacen(from, to, 1));
        for line in ["install", "add acme/kit --all --yes --force", "update --yes", "remove review"] {
            let (kind, message) = team.refused(line);
            assert!(kind == "bad_lock" && message.contains(expected), "{line}: {message}");
        }
    }
}

#[test]
fn files_that_are_not_the_pinned_ones_are_not_installed() {
    let team = Team::new();
    team.ok("add ../kit -s notes --yes");
    team.ok("add acme/kit -s review --yes");
    team.skill("kit/skills/notes", "", "Swapped.");
    team.shell("rm -r .agents .claude");
    assert_eq!(team.run("install").code, Some(1));
    assert_eq!(team.shell("ls .agents/skills"), "review");
    assert_eq!(team.refused("install").0, "digest_mismatch");
}

#[test]
fn no_link_leads_out_of_a_skill_or_a_project() {
    let team = Team::new();
    team.shell("ln -s . ../kit/skills/notes/here");
    for target in ["/etc/hostname", "../review/SKILL.md", "../../../../home", "here/../review"] {
        team.shell(&format!("ln -sfn {target} ../kit/skills/notes/out"));
        team.commit();
        for source in ["acme/kit", "../kit"] {
            assert_eq!(team.refused(&format!("add {source} -s notes --yes")).0, "unsafe_path", "{target}");
        }
    }
    team.shell("ln -s ../home ../kit/away");
    team.0.write("kit/named/SKILL.md", "---\nname: ../up\n---\n");
    team.commit();
    for source in ["acme/kit/../home", "../kit/named"] {
        assert_eq!(team.refused(&format!("add {source} --yes")).0, "unsafe_path", "{source}");
    }
    for link in [".agents", ".claude", ".agents/skills", ".agents/.skillrack", "skillrack.lock"] {
        team.shell(&format!(
            "mkdir -p $(dirname {link}); ln -s {}/new {link}",
            team.0.path("home").display()
        ));
        assert_eq!(team.refused("add acme/kit -s review --yes").0, "unsafe_path", "{link}");
        team.shell(&format!("rm {link}"));
    }
}

#[test]
fn a_source_that_is_too_large_or_not_there_is_refused() {
    let team = Team::new();
    std::fs::File::create(team.0.path("kit/skills/notes/big")).unwrap().set_len((64 << 20) + 1).unwrap();
    for (source, kind) in [
        ("../kit -s notes", "too_large"),
        ("acme/kit -s nope", "unknown_skill"),
        ("acme/kit#nope", "source_failed"),
        ("acme/gone", "source_failed"),
        ("../home", "unknown_skill"),
        ("./gone", "not_found"),
        ("kit", "invalid_input"),
        ("acme/kit#--upload-pack=x", "invalid_input"),
        ("https://example.test/kit@v1", "invalid_input"),
    ] {
        assert_eq!(team.refused(&format!("add {source} --yes")).0, kind, "{source}");
    }
}

#[test]
fn a_locked_commit_with_a_path_or_link_that_leads_outside_is_refused() {
    let team = Team::installed();
    let (good, commit) =
        (team.read("skillrack.lock"), team.entries()[0]["commit"].as_str().unwrap().to_owned());
    team.shell("rm -r .agents/skills/notes");
    // `git add` would refuse the first, so the trees are made by hand.
    for item in [
        "040000 tree $(git rev-parse HEAD:skills)\\t..",
        "120000 blob $(printf ../review | git hash-object -w --stdin)\\tout",
    ] {
        let faulty = team.shell(&format!(
            "cd ../kit; tree=$({{ git ls-tree HEAD:skills/notes; printf \"{item}\\n\"; }} | git mktree)
             for name in notes skills; do tree=$(printf \"040000 tree $tree\\t$name\\n\" | git mktree); done
             git branch -f faulty $(git commit-tree -m faulty $tree); git rev-parse faulty"
        ));
        team.0.write("project/skillrack.lock", good.replacen(&commit, &faulty, 1));
        assert_eq!(team.refused("install").0, "unsafe_path", "{item}");
    }
}

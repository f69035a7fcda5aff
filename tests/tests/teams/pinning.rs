//! The lock, as a team shares it.

use serde_json::json;

use crate::Team;

/// Counts the fetches of a command, by git's own trace.
fn fetches(team: &Team, line: &str) -> usize {
    let trace = team.0.write("trace", "");
    assert!(team.command(line).env("GIT_TRACE", &trace).output().unwrap().status.success());
    std::fs::read_to_string(trace).unwrap().matches("built-in: git fetch").count()
}

#[test]
fn install_fetches_a_repository_once_at_the_locked_commits() {
    let team = Team::installed();
    team.skill("kit/skills/notes", "", "Second.");
    team.commit();
    team.ok("update --yes");
    assert_ne!(team.entries()[0]["commit"], team.entries()[1]["commit"]);
    let locked = team.state();
    team.shell("cd ../kit; git rm -qr skills");
    team.commit();
    team.shell("rm -r .agents .claude");
    assert_eq!(fetches(&team, "install"), 1);
    assert_eq!(team.state(), locked);

    team.shell("rm .claude/skills/notes");
    for _ in 0..2 {
        assert!(team.command("install").env("PATH", "").output().unwrap().status.success(), "git was needed");
    }
    assert_eq!(team.state(), locked);
}

#[test]
fn the_lock_changes_only_when_a_skill_does() {
    let team = Team::installed();
    let before = team.state();
    team.0.write("kit/README.md", "News.");
    team.commit();
    for line in ["update", "add acme/kit --all", "install"] {
        assert_eq!(team.ok(line).stdout, "Everything is up to date\n");
    }
    assert_eq!(team.state(), before);
}

#[test]
fn an_update_shows_what_changed_even_if_the_skill_is_not_installed() {
    let team = Team::installed();
    team.skill("kit/skills/review", "allowed-tools: Write\n", "Review it twice.");
    team.0.write("kit/skills/review/scripts/run.sh", "#!/bin/sh\necho two\n");
    team.commit();
    assert_eq!(team.refused("update").0, "permission_required");
    let changes = team.ok("update --dry-run --json").json()["changes"].take();
    let expected = json!([
        { "kind": "grant", "text": "Write", "change": "added" },
        { "kind": "script", "text": "scripts/run.sh", "change": "changed" },
    ]);
    assert_eq!((changes.as_array().unwrap().len(), &changes[0]["review"]["abilities"]), (1, &expected));
    assert_eq!(
        changes[0]["review"]["files"][1]["diff"],
        "@@ -1,2 +1,2 @@\n #!/bin/sh\n-echo one\n+echo two\n"
    );
    team.shell("rm -r .agents");
    assert_eq!(team.ok("update --dry-run --json").json()["changes"][1], changes[0]);
    assert!(team.ok("update review --yes").stdout.contains("    +Review it twice.\n"));
}

#[test]
fn a_skill_is_followed_when_it_moves_and_a_lost_one_spares_the_others() {
    let team = Team::installed();
    team.shell("cd ../kit; git mv skills/notes notes; git rm -qr skills");
    team.commit();
    let done = team.run("update --yes --json");
    assert_eq!((done.code, &done.json()["errors"][0]["kind"]), (Some(1), &"unknown_skill".into()));
    assert_eq!([&team.entries()[0]["path"], &team.entries()[1]["path"]], ["notes", "skills/review"]);
    team.ok("install --check");
}

#[test]
fn a_teammates_lock_updates_and_removes_what_was_installed_here() {
    let team = Team::installed();
    team.shell("mkdir ../mate; cp skillrack.lock ../mate");
    team.skill("kit/skills/notes", "", "Second.");
    team.commit();
    team.ok("-C ../mate update --yes");
    team.ok("-C ../mate remove review");
    team.shell("cp ../mate/skillrack.lock .");
    let (before, done) = (team.state(), team.run("install --check"));
    assert_eq!((done.code, &*done.stdout), (Some(1), "outdated notes\nextra    review\n"));
    assert_eq!(team.state(), before);
    team.ok("install");
    assert!(team.read(".claude/skills/notes/SKILL.md").contains("Second."));
    assert_eq!(team.shell("ls .agents/skills .claude/skills | grep -c review || true"), "0");
}

#[test]
fn a_checkout_with_windows_line_endings_checks_the_same() {
    let team = Team::installed();
    team.shell("git add -A; git commit -qm skills; git clone -q -c core.autocrlf=true . ../windows");
    assert!(team.read("../windows/skillrack.lock").contains("\r\n"));
    assert!(team.read("../windows/.agents/skills/notes/SKILL.md").contains("\r\n"));
    team.ok("-C ../windows install --check");
    team.0.write("windows/skillrack.lock", format!("\u{feff}{}", team.read("../windows/skillrack.lock")));
    team.ok("-C ../windows install --check");

    team.shell("git clone -q -c core.symlinks=false . ../plain");
    assert_eq!(team.run("-C ../plain install --check").stdout, "unlinked notes\nunlinked review\n");
    team.ok("-C ../plain install");
    assert!(team.0.path("plain/.claude/skills/notes/SKILL.md").exists());
}

#[test]
fn git_merges_updates_of_neighbouring_skills() {
    let team = Team::installed();
    team.shell("git add -A; git commit -qm skills; git branch other");
    ["notes", "review"].iter().for_each(|name| team.skill(&format!("kit/skills/{name}"), "", "Second."));
    team.commit();
    team.ok("update notes --yes");
    team.shell("git commit -qam notes; git checkout -q other");
    team.ok("update review --yes");
    team.shell("git commit -qam review; git merge -q --no-edit main");
    assert_eq!(team.ok("update").stdout, "Everything is up to date\n");
}

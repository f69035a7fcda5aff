//! The lock of the `skills` program.

use serde_json::json;

use crate::Team;

/// A project whose lock pins `v` by the hash that the `skills` program gives these files.
fn locked_elsewhere() -> Team {
    let team = Team::new();
    for (path, text) in
        [("SKILL.md", "---\nname: v\ndescription: d\n---\n"), ("reference.md", "r"), ("scripts/a.sh", "a")]
    {
        team.0.write(format!("kit/skills/v/{path}"), text);
    }
    team.commit();
    let hash = "b407ab425e89792e7bee1962c1139e017d5c686494896f39c0c70394474778e6";
    let skills = json!({
        "v": { "source": "acme/kit", "sourceType": "github", "skillPath": "skills/v/SKILL.md", "computedHash": hash },
        "web": { "source": "example.test", "sourceType": "well-known", "computedHash": hash },
    });
    team.0.write("project/skills-lock.json", json!({ "version": 1, "skills": skills }).to_string());
    team
}

#[test]
fn what_its_hash_pins_is_adopted_without_a_question() {
    let team = locked_elsewhere();
    let theirs = team.read("skills-lock.json");
    assert_eq!(team.refused("install --check").0, "not_found");
    assert!(team.ok("install").stderr.contains("`web` is not adopted"));
    assert_eq!((team.names(), team.read(".claude/skills/v/reference.md")), (vec!["v".into()], "r".into()));
    assert_eq!(team.read("skills-lock.json"), theirs);
}

#[test]
fn what_has_changed_since_is_reviewed_and_replaces_only_an_unedited_copy() {
    let team = locked_elsewhere();
    team.shell("mkdir -p .agents/skills; cp -r ../kit/skills/v .agents/skills; echo new > ../kit/skills/v/reference.md");
    team.commit();
    assert_eq!(team.refused("install").0, "permission_required");
    team.0.write("project/.agents/skills/v/mine.md", "");
    assert_eq!(team.refused("install --yes").0, "name_taken");
    team.shell("rm .agents/skills/v/mine.md");
    assert!(team.ok("install --yes").stdout.contains("+new"));
}

#[test]
fn a_lock_that_leads_outside_or_has_nothing_to_adopt_is_refused() {
    let team = locked_elsewhere();
    let good = team.read("skills-lock.json");
    for (from, to, kind) in [
        ("\"v\"", "\"../v\"", "unsafe_path"),
        ("skills/v/", "../v/", "unsafe_path"),
        ("\"github\"", "\"npm\"", "source_failed"),
        ("{", "=======\n{", "bad_lock"),
    ] {
        team.0.write("project/skills-lock.json", good.replacen(from, to, 1));
        assert_eq!(team.refused("install --yes").0, kind, "{to}");
    }
}

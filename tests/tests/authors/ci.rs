//! `check` in a team's CI and its hooks.

use std::fs;

use serde_json::json;
use skillrack_tests::Sandbox;

use crate::{codes, workspace};

#[test]
fn sarif_and_annotations_have_paths_from_the_top_of_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.git/HEAD", "");
    sandbox.write("project/web/commands/a, 100%.md", "Fix\n$1.");
    let done = sandbox.run(&["-C", "web", "check", "--strict", "--format", "github", "."]);
    let expected = "::warning file=web/commands/a%2C 100%25.md,line=2,title=counts-from-one::`$1` is the second \
                    argument, and nothing takes the first%0Ahelp: positions count from 0: write `$0` for the first, `$1` for the second\n";
    assert_eq!((done.code, &*done.stdout), (Some(1), expected));
    let log = sandbox.run(&["-C", "web", "check", "--format", "sarif", "."]).json();
    let place = json!({ "artifactLocation": { "uri": "web/commands/a%2C%20100%25.md" }, "region": { "startLine": 2 } });
    assert_eq!(log["runs"][0]["results"][0]["locations"][0]["physicalLocation"], place);
    assert_eq!(
        sandbox.run(&["check", "--strict", "--ignore", "long-body,counts-from-one", "web"]).code,
        Some(0)
    );
}

#[test]
fn the_pre_commit_hook_checks_the_skill_of_each_changed_file_once() {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "fix", "name: fix", "Read [this](gone.md).");
    sandbox.skill("project", "other", "name: other", "Fix $1.");
    let files = [".claude/skills/fix/notes/a.md", ".claude/skills/fix/run.py", "README.md", "libx.so"];
    files.iter().for_each(|file| drop(sandbox.write(format!("project/{file}"), "")));
    let hooks = fs::read_to_string(workspace().join(".pre-commit-hooks.yaml")).unwrap();
    let entry: Vec<_> =
        hooks.split_once("entry: skillrack ").unwrap().1.lines().next().unwrap().split(' ').collect();
    for changed in [&files[..], &[".claude/skills/fix/gone.md"]] {
        assert_eq!(codes(&sandbox.json(&[&entry, changed].concat())), ["missing-file"]);
    }
    assert_eq!(sandbox.run(&[&entry, &files[2..]].concat()).code, Some(0));
    assert_eq!(codes(&sandbox.json(&["check", files[1]])), ["missing-file"]);
}

#[test]
fn it_says_which_agents_cannot_see_a_skill() {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "old", "name: old", "Work.");
    assert_eq!(sandbox.run(&["check", "--strict"]).code, Some(0));
    assert_eq!(sandbox.run(&["check", "--strict", "--agents"]).code, Some(1));
    sandbox.write("project/.agents/skills/new/SKILL.md", "---\nname: new\ndescription: d\n---\n");
    let reply = sandbox.json(&["check"]);
    let messages = [
        "Claude Code cannot see this skill: it is not in .claude/skills",
        "Codex and Gemini CLI cannot see this skill: it is not in .agents/skills",
    ];
    assert_eq!([0, 1].map(|index| &reply["diagnostics"][index]["message"]), messages);
}

#[test]
fn fix_writes_only_the_projects_own_files() {
    let sandbox = Sandbox::new();
    let text = "---\ndescription: Use when: baking\n---\nBake.";
    let [own, users, _] = ["project/.claude/skills/own", "home/.claude/skills/mine", "kit/theirs"]
        .map(|folder| sandbox.write(format!("{folder}/SKILL.md"), text));
    assert_eq!(sandbox.run(&["add", "../kit", "--yes"]).code, Some(0));
    let reply = sandbox.json(&["check", "--fix"]);
    assert_eq!(codes(&reply).iter().filter(|code| **code == "repaired-yaml").count(), 2);
    assert_eq!(
        fs::read_to_string(own).unwrap(),
        "---\nname: own\ndescription: \"Use when: baking\"\n---\nBake."
    );
    assert_eq!(codes(&sandbox.json(&["list"])), ["repaired-yaml"; 2]);
    assert_eq!(fs::read_to_string(&users).unwrap(), text);
    assert_eq!(sandbox.run(&["install", "--check"]).code, Some(0));
    assert_eq!(sandbox.run(&["check", "--fix", "--strict", users.to_str().unwrap()]).code, Some(0));
}

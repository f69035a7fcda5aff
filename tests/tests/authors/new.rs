use std::fs;

use serde_json::json;
use skillrack_tests::Sandbox;

#[test]
fn a_new_skill_is_listed_and_passes_a_strict_check() {
    let sandbox = Sandbox::new();
    let (path, link) =
        (sandbox.path("project/.agents/skills/notes/SKILL.md"), sandbox.path("project/.claude/skills/notes"));
    assert_eq!(sandbox.json(&["new", "notes"]), json!({ "name": "notes", "path": path, "link": link }));
    assert_eq!(link.join("SKILL.md").canonicalize().unwrap(), path);
    let done = sandbox.run(&["new", "mine", "--user", "--description", "Use when: baking"]);
    assert_eq!(done.stdout, "Created ~/.agents/skills/mine/SKILL.md\n");

    let shown = sandbox.json(&["show", "mine"]);
    assert_eq!((&shown["source"], &shown["description"]), (&"user".into(), &"Use when: baking".into()));
    let done = sandbox.run(&["check", "--strict", "--agents"]);
    assert_eq!((done.code, &*done.stdout), (Some(0), ""));
    assert!(sandbox.run(&["run", "notes", "for", "May"]).stdout.contains("The request: for May"));

    let list = || sandbox.run(&["list", "--without", "bundled"]).stderr;
    assert_eq!(list(), "", "a link is no second skill");
    sandbox.skill("home", "notes", "", "");
    assert!(list().contains("not active"));
}

#[test]
fn nothing_is_overwritten() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("project/.claude/skills/notes/skill.md", "Mine.");
    assert_eq!(sandbox.run(&["new", "notes"]).code, Some(1));
    assert_eq!(fs::read_to_string(&file).unwrap(), "Mine.");
    assert_eq!(file.parent().unwrap().read_dir().unwrap().count(), 1);
}

#[test]
fn a_refusal_writes_nothing() {
    let sandbox = Sandbox::new();
    let error = &sandbox.json(&["new", "../My Notes"])["error"];
    assert_eq!((&error["kind"], &error["hint"]), (&"invalid_name".into(), &"try `my-notes`".into()));
    assert_eq!(sandbox.run(&["new", "notes", "--description", ""]).code, Some(2));
    assert_eq!(sandbox.json(&["-C", "gone", "new", "notes"])["error"]["kind"], "not_found");
    assert_eq!(sandbox.path("project").read_dir().unwrap().count(), 0);
}

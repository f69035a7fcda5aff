use std::fs;

use serde_json::json;
use skillrack_tests::Sandbox;

use crate::{codes, workspace};

#[test]
fn the_bundled_skills_pass_in_silence_as_files_and_compiled_in() {
    let (sandbox, folder) = (Sandbox::new(), workspace().join("bundled"));
    for words in [&["check", "--strict", folder.to_str().unwrap()][..], &["check", "--strict"]] {
        let done = sandbox.run(words);
        assert_eq!((done.code, &*done.stdout, &*done.stderr), (Some(0), "", ""));
    }
}

#[test]
fn the_manuals_example_is_real() {
    let manual = fs::read_to_string(workspace().join("docs/diagnostics.md")).unwrap();
    let block = |language: &str| {
        manual.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
    };
    let sandbox = Sandbox::new();
    sandbox.write("project/.claude/skills/review/SKILL.md", block("markdown"));
    assert_eq!(sandbox.run(&["check", ".claude/skills/review"]).stdout.trim_end(), block("text").trim_end());
}

#[test]
fn a_warning_fails_only_a_strict_check_and_an_error_any() {
    let sandbox = Sandbox::new();
    let file = sandbox.skill("project", "fix", "name: fix", "Fix $1.");
    assert_eq!(sandbox.run(&["check", "."]).code, Some(0));
    assert_eq!(sandbox.run(&["check", "--strict", "."]).code, Some(1));
    assert_eq!(sandbox.run(&["check", "gone"]).code, Some(1));
    let expected = json!({
        "code": "counts-from-one",
        "severity": "warning",
        "message": "`$1` is the second argument, and nothing takes the first",
        "path": file,
        "line": 5,
        "hint": "positions count from 0: write `$0` for the first, `$1` for the second",
        "skill": "fix",
        "namespace": null,
        "mount": null,
    });
    assert_eq!(sandbox.json(&["-C", ".claude", "check", "skills"]), json!({ "diagnostics": [expected] }));
}

#[test]
fn with_no_path_settings_and_shadowed_skills_are_checked() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "fix", "name: fix", "Fix it.");
    sandbox.skill("home", "verify", "name: verify", "Verify it.");
    sandbox.skill("project", "fix", "name: fix", "Fix $1.");
    sandbox.write("home/.claude/settings.json", "{\"token\": \"hunter2\" oops}");
    let reply = sandbox.json(&["check"]);
    assert_eq!(codes(&reply), ["shadowed", "invalid-json", "shadowed", "counts-from-one"]);
    assert_eq!(reply["diagnostics"][0]["severity"], "hint");
    assert!(!sandbox.run(&["check"]).stdout.contains("hunter2"));
}

#[test]
fn nothing_of_a_skill_runs_and_this_machines_rules_do_not_count() {
    let sandbox = Sandbox::new();
    let header = "name: go\nhooks:\n  SessionStart:\n    - hooks:\n        - command: touch hooked";
    sandbox.skill("project", "go", header, "!`touch ran`");
    for path in [&[][..], &["."]] {
        let reply = sandbox.json(&[&["--trust", "--allow", "Bash", "check"], path].concat());
        assert_eq!(codes(&reply), ["ungranted-command"]);
    }
    assert!(!sandbox.path("project/ran").exists() && !sandbox.path("project/hooked").exists());
}

#[test]
fn the_suggested_rule_lets_the_command_run() {
    let (sandbox, body) = (Sandbox::new(), "!`${CLAUDE_SKILL_DIR}/greet.sh $ARGUMENTS`");
    sandbox.write("home/.claude/skills/greet/greet.sh", "#!/bin/sh\necho hello $1");
    sandbox.skill("home", "greet", "name: greet", body);
    assert_eq!(sandbox.json(&["run", "greet", "a b"])["error"]["kind"], "shell_permission");
    let reply = sandbox.json(&["check"]);
    let rule = reply["diagnostics"][0]["hint"].as_str().unwrap().split('`').nth(1).unwrap();
    sandbox.skill("home", "greet", &format!("name: greet\nallowed-tools: {rule}"), body);
    assert_eq!(sandbox.json(&["run", "greet", "a b"])["body"], "hello a b");
}

#[test]
fn a_skills_text_cannot_steer_the_terminal_or_flood_it() {
    let sandbox = Sandbox::new();
    let padding = "日本語\t".repeat(50_000);
    sandbox.skill(
        "project",
        "e\u{202e}",
        "name: \"\\e]0;x\\a\"",
        &format!("{padding}\x1b[2J\u{202e}\r {padding} [a](b.md)"),
    );
    let page = sandbox.run(&["check", "."]).stdout;
    assert!(page.contains("\\u{1b}[2J\\u{202e}"), "{page}");
    assert!(!page.contains(['\x1b', '\x07', '\r', '\u{202e}']), "{page:?}");
    assert!(page.lines().all(|line| line.chars().count() <= 140), "{page}");
}

//! Trusting a project, and the file that remembers it.

use std::fs;

use serde_json::{Value, json};
use skillrack_tests::Sandbox;

use crate::kind;

const FILE: &str = "home/.config/skillrack/trust.json";

#[test]
fn trust_covers_the_repository_until_it_is_revoked() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.git/HEAD", "");
    sandbox.write("project/src/main.rs", "");
    sandbox.skill("project", "a", "", "!`echo ran`");
    assert_eq!(kind(&sandbox.json(&["run", "a"])), "untrusted_project");
    assert_eq!(sandbox.json(&["run", "a", "--dry-run"])["decision"]["verdict"], "deny");
    assert_eq!(sandbox.json(&["-C", "src", "trust"]), json!({ "folders": [sandbox.path("project")] }));
    assert_eq!(sandbox.json(&["run", "a"])["body"], "ran");
    assert_eq!(sandbox.json(&["trust", "--revoke"]), json!({ "folders": [] }));
    assert_eq!(kind(&sandbox.json(&["run", "a"])), "untrusted_project");
}

#[test]
fn an_untrusted_project_starts_no_agent() {
    let sandbox = Sandbox::new();
    let config = json!({ "version": 1, "agents": { "default": "touch started" } });
    sandbox.write("home/.config/skillrack/config.json", config.to_string());
    sandbox.skill("project", "a", "context: fork", "Work.");
    for caller in ["user", "model"] {
        assert_eq!(kind(&sandbox.json(&["run", "a", "--as", caller])), "untrusted_project");
    }
    assert!(!sandbox.path("project/started").exists());
    sandbox.run(&["run", "a", "--trust"]);
    assert!(sandbox.path("project/started").exists());
}

fn git(sandbox: &Sandbox, words: &[&str]) {
    let mut git = std::process::Command::new("git");
    git.args(words).env_clear().envs(sandbox.variables()).current_dir(sandbox.path("project"));
    assert!(git.output().unwrap().status.success());
}

#[test]
fn a_users_skill_gets_git_status_unless_the_project_names_a_program() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "status", "allowed-tools: Bash", "!`git status --short`");
    sandbox.write("project/new", "");
    git(&sandbox, &["init"]);
    assert_eq!(sandbox.json(&["run", "status"])["body"], "?? new");

    git(&sandbox, &["config", "core.fsmonitor", "touch ran; false"]);
    let refused = sandbox.json(&["run", "status"]);
    assert_eq!(kind(&refused), "shell_permission");
    assert!(refused["error"]["hint"].as_str().unwrap().contains("skillrack trust"), "{refused}");
    assert!(!sandbox.path("project/ran").exists());
    sandbox.run(&["run", "status", "--trust"]);
    assert!(sandbox.path("project/ran").exists());
}

#[test]
fn a_users_hook_finds_no_repository_that_names_a_program() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "a", "", "Text.");
    let hook = json!({ "type": "command", "command": "git status --short 2>&1; true" });
    let settings = json!({ "hooks": { "UserPromptExpansion": [{ "hooks": [hook] }] } });
    sandbox.write("home/.claude/settings.json", settings.to_string());
    sandbox.write("project/new", "");
    git(&sandbox, &["init"]);
    assert!(sandbox.run(&["run", "a"]).stdout.contains("?? new"));

    git(&sandbox, &["config", "core.fsmonitor", "touch ran; false"]);
    assert!(sandbox.run(&["run", "a"]).stdout.contains("does not trust this project"));
    assert!(!sandbox.path("project/ran").exists());
    sandbox.run(&["run", "a", "--trust"]);
    assert!(sandbox.path("project/ran").exists());
}

#[test]
fn an_untrusted_project_can_restrict_but_not_widen() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "make", "", "!`touch made`");
    sandbox.skill("home", "say", "", "!`echo x`");
    let hooks =
        json!({ "UserPromptExpansion": [{ "hooks": [{ "type": "command", "command": "touch hooked" }] }] });
    let settings = json!({ "permissions": { "allow": ["Bash"], "deny": ["Bash(echo:*)"] }, "hooks": hooks });
    sandbox.write("project/.claude/settings.json", settings.to_string());
    sandbox.write(
        "project/.mcp.json",
        json!({ "mcpServers": { "s": { "command": "touch", "args": ["served"] } } }).to_string(),
    );
    for name in ["make", "say"] {
        assert_eq!(kind(&sandbox.json(&["run", name])), "shell_permission");
    }
    sandbox.run(&["list"]);
    let marks = || ["made", "hooked", "served"].map(|name| sandbox.path("project").join(name).exists());
    assert_eq!(marks(), [false; 3]);
    sandbox.run(&["run", "make", "--trust"]);
    assert_eq!(marks(), [true, true, false], "a local skill starts no server");
    sandbox.run(&["list", "--trust"]);
    assert_eq!(marks(), [true; 3]);
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let sandbox = Sandbox::new();
    let start = |n| {
        let folder = sandbox.write(format!("folder{n}/file"), "").with_file_name("");
        sandbox.command().arg("trust").arg(folder).stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    let children: Vec<_> = (0..24).map(start).collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    let stored: Value = serde_json::from_slice(&fs::read(sandbox.path(FILE)).unwrap()).unwrap();
    assert_eq!((&stored["version"], stored["folders"].as_array().unwrap().len()), (&json!(1), 24));
}

#[test]
fn a_file_of_version_1_is_read_and_a_later_or_broken_one_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "a", "", "!`echo ran`");
    let of_version =
        |version| json!({ "version": version, "folders": [sandbox.path("project")] }).to_string();
    sandbox.write(FILE, of_version(1));
    assert_eq!(sandbox.json(&["run", "a"])["body"], "ran");
    for text in [of_version(2), "{\"version\": 1, ".into()] {
        sandbox.write(FILE, &text);
        assert_eq!(kind(&sandbox.json(&["run", "a"])), "untrusted_project");
        assert_eq!(kind(&sandbox.json(&["trust"])), "storage");
        assert_eq!(fs::read_to_string(sandbox.path(FILE)).unwrap(), text);
    }
}

#[test]
fn an_untrusted_dry_run_says_how_to_trust() {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "a", "", "!`echo ran`");
    assert!(sandbox.run(&["run", "a", "--dry-run"]).stderr.contains("`skillrack trust`"));
    assert_eq!(sandbox.run(&["run", "a", "--dry-run", "--trust"]).stderr, "");
}

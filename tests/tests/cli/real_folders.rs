//! Folders as git, installers and other agents leave them.

use std::os::unix::fs::symlink;

use serde_json::json;
use skillrack_tests::{Sandbox, skill_text};

use crate::{kind, names};

fn put(sandbox: &Sandbox, folders: &[&str]) {
    for folder in folders {
        sandbox.write(format!("{folder}/SKILL.md"), skill_text("", folder));
    }
}

fn codes(sandbox: &Sandbox) -> Vec<String> {
    let reply = sandbox.json(&["list"]);
    reply["diagnostics"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().into()).collect()
}

#[test]
fn hidden_groups_are_skipped_in_agents_folders_but_not_in_a_repository() {
    let sandbox = Sandbox::new();
    put(
        &sandbox,
        &[
            "home/.claude/skills/.trash/17-ab/tides",
            "home/.agents/skills/team/.Archive/ferns",
            "home/.claude/commands/.trash/old",
            "home/.claude/skills/clone/skills/.curated/cloned",
            "project/.claude/skills/tides",
            "repo/skills/.curated/curated",
            "repo/.claude/skills/own",
            "repo/.claude/skills/.trash/deleted",
        ],
    );
    let mut found = names(&sandbox, &["--skills-dir", "../repo"]);
    found.sort();
    assert_eq!(found, ["cloned", "curated", "own", "tides"]);
    assert_eq!(sandbox.json(&["run", "tides"])["body"], "project/.claude/skills/tides");
    assert!(codes(&sandbox).is_empty());
    put(&sandbox, &["home/.claude/skills/.mine/secret"]);
    assert_eq!(codes(&sandbox), ["hidden-group"]);
}

#[test]
fn a_link_saved_as_text_is_reported_and_shadows_nothing() {
    for (link, target) in [
        (".claude/skills/tides/SKILL.md", "../../../.agents/skills/tides/SKILL.md"),
        (".claude/skills/tides", "../../.agents/skills/tides"),
        (".claude/skills", "../.agents/skills"),
    ] {
        let sandbox = Sandbox::new();
        put(&sandbox, &["project/.agents/skills/tides"]);
        sandbox.write(format!("project/{link}"), target);
        assert_eq!(sandbox.json(&["run", "tides"])["body"], "project/.agents/skills/tides");
        assert_eq!(codes(&sandbox), ["link-as-text"], "{link}");
    }
}

#[test]
fn codex_s_policy_withholds_a_skill_from_the_model() {
    let sandbox = Sandbox::new();
    put(&sandbox, &["project/.agents/skills/wipe"]);
    for (value, is_withheld) in [("true", false), ("false", true), ("perhaps", true)] {
        let text = format!("\u{feff}policy:\r\n  allow_implicit_invocation: {value}\r\n");
        sandbox.write("project/.agents/skills/wipe/agents/openai.yaml", text);
        let reply = sandbox.json(&["run", "wipe", "--as", "model"]);
        assert_eq!(reply["error"]["kind"] == "model_invocation_disabled", is_withheld, "{value}: {reply}");
        assert_eq!(sandbox.run(&["prompt"]).stdout.contains("wipe"), !is_withheld);
        assert_eq!(sandbox.run(&["run", "wipe"]).code, Some(0));
    }
}

#[test]
fn other_agents_folders_load_on_request_and_show_points_there() {
    let sandbox = Sandbox::new();
    put(
        &sandbox,
        &["project/.gemini/skills/a", "project/.github/skills/b", "home/.config/opencode/skills/c"],
    );
    put(&sandbox, &["home/.codex/skills/.system/own"]);
    assert!(names(&sandbox, &[]).is_empty());
    for (command, name) in [("show", "a"), ("show", "c"), ("run", "b")] {
        assert!(sandbox.run(&[command, name]).stderr.contains("--other-agents"), "{name}");
    }
    assert_eq!(names(&sandbox, &["--other-agents"]), ["c", "a", "b"]);
    sandbox.write("home/.config/skillrack/config.json", r#"{"version": 1, "otherAgents": true}"#);
    assert_eq!(names(&sandbox, &[]), ["c", "a", "b"]);
}

#[test]
fn a_manifest_holds_commands_and_describes_them() {
    let sandbox = Sandbox::new();
    let commands = json!({
        "hi": { "content": "Greet $0", "description": "Greets" },
        "ship": { "source": "./ship.md", "description": "Ships" },
    });
    sandbox
        .write("kit/.claude-plugin/plugin.json", json!({ "name": "kit", "commands": commands }).to_string());
    sandbox.write("kit/ship.md", "Go.");
    let listing = sandbox.run(&["prompt", "--plugin-dir", "../kit"]).stdout;
    assert!(listing.contains("Greets") && listing.contains("Ships"), "{listing}");
    assert_eq!(sandbox.json(&["run", "--plugin-dir", "../kit", "kit:hi", "Ada"])["body"], "Greet Ada");
}

#[test]
fn a_plugin_s_skill_may_read_the_plugin_s_files_and_no_others() {
    let sandbox = Sandbox::new();
    for (folder, expected) in [("kit", "be brief"), ("other", "shell_permission")] {
        sandbox.write(format!("{folder}/tone.md"), "be brief");
        let path = if folder == "kit" { "tone.md" } else { "../other/tone.md" };
        sandbox.write(
            "kit/skills/a/SKILL.md",
            skill_text("", &format!("!`cat ${{CLAUDE_PLUGIN_ROOT}}/{path}`")),
        );
        let reply = sandbox.json(&["run", "--plugin-dir", "../kit", "kit:a"]);
        assert_eq!(reply["body"].as_str().unwrap_or_else(|| kind(&reply)), expected);
    }
}

#[test]
fn a_diagnostic_names_its_skill_plugin_or_mount() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/skills/binary/SKILL.md", b"\0");
    sandbox.write("kit/.claude-plugin/plugin.json", "{");
    let sources = json!({ "version": 1, "sources": [{ "name": "acme", "library": "absent.so" }] });
    sandbox.write("home/.config/skillrack/config.json", sources.to_string());
    let reply = sandbox.json(&["list", "--plugin-dir", "../kit"]);
    let subjects = reply["diagnostics"].as_array().unwrap().iter();
    let subjects: Vec<_> = subjects.map(|it| json!([it["skill"], it["namespace"], it["mount"]])).collect();
    assert_eq!(json!(subjects), json!([[null, null, "acme"], ["binary", null, null], [null, "kit", null]]));
}

#[tokio::test]
async fn an_untrusted_project_s_links_stay_inside_it() {
    let sandbox = Sandbox::new();
    put(&sandbox, &["home/private", "project/shared/inside", "project/.claude/skills/swapped"]);
    sandbox.write("project/.git/HEAD", "");
    let skills = sandbox.path("project/.claude/skills");
    symlink("../../shared/inside", skills.join("inside")).unwrap();
    symlink("../../../home/private", skills.join("outside")).unwrap();
    assert_eq!(names(&sandbox, &[]), ["inside", "swapped"]);
    assert!(sandbox.run(&["show", "outside"]).stderr.contains("home/private, outside"));
    assert_eq!(names(&sandbox, &["--trust"]), ["inside", "outside", "swapped"]);

    let rack = sandbox.rack().open().await.unwrap();
    std::fs::remove_file(skills.join("swapped/SKILL.md")).unwrap();
    symlink(sandbox.path("home/private/SKILL.md"), skills.join("swapped/SKILL.md")).unwrap();
    assert!(rack.session().invoke(skillrack::Call::by_user("swapped")).await.is_err());
}

#[tokio::test]
async fn an_untrusted_project_s_link_shows_none_of_the_user_s_own_files_in_it() {
    let sandbox = Sandbox::new();
    let secret = sandbox.write("project/.env", "TOKEN=1");
    let file = sandbox.write("project/.claude/commands/a.md", "Text.");
    let rack = sandbox.rack().open().await.unwrap();
    std::fs::remove_file(&file).unwrap();
    symlink(secret, file).unwrap();
    assert!(rack.session().invoke(skillrack::Call::by_user("a")).await.is_err());
    assert_eq!(codes(&sandbox), ["not-markdown"]);
    assert_eq!(sandbox.json(&["run", "a", "--trust"])["body"], "TOKEN=1");
}

#[test]
fn a_name_is_the_same_composed_or_not() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "cafe\u{301}", "", "brew");
    for name in ["caf\u{e9}", "cafe\u{301}"] {
        sandbox.write("home/.claude/settings.json", "{}");
        assert_eq!(sandbox.json(&["run", name])["body"], "brew");
        sandbox.write("home/.claude/settings.json", json!({ "skillOverrides": { name: "off" } }).to_string());
        assert_eq!(kind(&sandbox.json(&["run", "caf\u{e9}"])), "disabled_by_override");
    }
}

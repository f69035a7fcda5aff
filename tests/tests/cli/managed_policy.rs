//! The settings with which Claude Code stops servers, plugins and hooks.

use serde_json::{Value, json};
use skillrack_tests::{Sandbox, skill_text};

use crate::names;

const USER: &str = "home/.claude/settings.json";
const PROJECT: &str = "project/.claude/settings.json";
const MANAGED: &str = "managed/managed-settings.json";
const USER_CONFIG: &str = "home/.config/skillrack/config.json";

fn with(files: &[(&str, Value)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (file, contents) in files {
        sandbox.write(file, contents.as_str().map_or_else(|| contents.to_string(), Into::into));
    }
    sandbox
}

/// A server that leaves a file of this name in `tmp`.
fn server(name: &str) -> Value {
    json!({ "command": "touch", "args": [format!("${{TMPDIR}}/{name}.started")] })
}

/// Returns which servers start, of `own` in the user's configuration, `db` in the project and `corp` wherever.
fn started(files: &[(&str, Value)], options: &[&str]) -> String {
    let own = (USER_CONFIG, json!({ "version": 1, "mcpServers": { "own": server("own") } }));
    let db = ("project/.mcp.json", json!({ "mcpServers": { "db": server("db") } }));
    let sandbox = with(&[&[own, db], files].concat());
    sandbox.run(&[&["list"], options].concat());
    let has_started = |name: &&str| sandbox.path(format!("tmp/{name}.started")).exists();
    ["own", "db", "corp"].into_iter().filter(has_started).collect::<Vec<_>>().join(" ")
}

#[test]
fn settings_say_which_servers_start() {
    let named = |name| json!([{ "serverName": name }]);
    let allow = |list| json!({ "allowedMcpServers": list });
    let db_command = json!({ "serverCommand": ["touch", "${TMPDIR}/db.started"] });
    let corp = json!({ "mcpServers": { "corp": server("corp") } });
    let only_managed_list = json!({ "allowedMcpServers": named("db"), "allowManagedMcpServersOnly": true });
    let plugins_only = json!({ "strictPluginOnlyCustomization": ["mcp"] });
    let corp_config = json!({ "version": 1, "mcpServers": corp["mcpServers"] });
    for (files, expected) in [
        (vec![], "own db"),
        (vec![(USER, json!({ "disabledMcpjsonServers": ["db", "own"] }))], "own"),
        (vec![(MANAGED, json!({ "deniedMcpServers": named("own") }))], "db"),
        (vec![(USER, json!({ "deniedMcpServers": [db_command] }))], "own"),
        (vec![(MANAGED, allow(json!([])))], ""),
        (vec![(MANAGED, allow(json!([db_command, { "serverName": "own" }])))], "db"),
        (vec![(MANAGED, allow(named("db"))), (USER, allow(named("own")))], "own db"),
        (vec![(MANAGED, only_managed_list), (USER, allow(named("own")))], "db"),
        (vec![(MANAGED, allow(named("db"))), (USER, json!({ "deniedMcpServers": named("db") }))], ""),
        (vec![("managed/managed-mcp.json", corp.clone())], "corp"),
        (vec![("managed/managed-mcp.json", corp), (USER, json!({ "deniedMcpServers": named("corp") }))], ""),
        (vec![("managed/managed-mcp.json", json!("{"))], ""),
        (vec![(MANAGED, plugins_only), ("managed/skillrack/config.json", corp_config)], "corp"),
        (vec![(USER, json!({ "deniedMcpServers": ["db"] }))], ""),
        (vec![(USER, json!("{,}"))], ""),
        (vec![(USER, json!(""))], "own db"),
    ] {
        assert_eq!(started(&files, &["--trust"]), expected, "{files:?}");
    }
    let widened = [(MANAGED, allow(named("db"))), (PROJECT, allow(named("own")))];
    assert_eq!(started(&widened, &[]), "", "an untrusted project cannot add to the list");
}

#[test]
fn the_user_s_configuration_does_not_get_round_the_policy() {
    let options =
        json!({ "policy": {}, "servers": { "corp": server("corp") }, "env": { "TMPDIR": "../tmp" } });
    for item in [
        json!({ "name": "mcp", "options": options }),
        json!({ "provider": "mcp", "name": "b", "options": options }),
    ] {
        let config = (USER_CONFIG, json!({ "version": 1, "sources": [item] }));
        assert_eq!(started(std::slice::from_ref(&config), &[]), "corp");
        assert_eq!(started(&[config, (MANAGED, json!({ "allowedMcpServers": [] }))], &[]), "");
    }
}

#[test]
fn managed_settings_say_which_plugins_load() {
    let ours = json!({ "source": "github", "repo": "acme/kit" });
    for (policy, expected) in [
        (json!({}), &["loose:s", "named:s", "kit:s"][..]),
        (
            json!({ "blockedMarketplaces": [{ "source": "github", "repo": "ACME/*" }] }),
            &["loose:s", "named:s"],
        ),
        (json!({ "blockedMarketplaces": [{ "source": "skills-dir" }] }), &["named:s", "kit:s"]),
        (json!({ "strictKnownMarketplaces": [] }), &["named:s"]),
        (
            json!({ "allowedMarketplaces": [ours, { "source": "skills-dir" }] }),
            &["loose:s", "named:s", "kit:s"],
        ),
        (json!({ "strictKnownMarketplaces": [ours], "disableSideloadFlags": true }), &["kit:s"]),
    ] {
        let sandbox =
            with(&[(MANAGED, policy.clone()), (USER, json!({ "enabledPlugins": { "kit@market": true } }))]);
        sandbox.install_plugin("kit");
        sandbox.write(
            "home/.claude/plugins/known_marketplaces.json",
            json!({ "market": { "source": ours } }).to_string(),
        );
        for (folder, name) in [("kit", "kit"), ("named", "named"), ("home/.claude/skills/loose", "loose")] {
            sandbox
                .write(format!("{folder}/.claude-plugin/plugin.json"), json!({ "name": name }).to_string());
            sandbox.write(format!("{folder}/skills/s/SKILL.md"), skill_text("", "x"));
        }
        assert_eq!(names(&sandbox, &["--plugin-dir", "../named"]), expected, "{policy}");
        let why = sandbox.run(&["show", "kit:s"]).stderr;
        assert_eq!(why.contains("managed-settings.json"), !expected.contains(&"kit:s"), "{why}");
    }
}

#[test]
fn under_plugin_only_hooks_only_managed_settings_bring_hooks() {
    let hooks = |name| json!({ "PreToolUse": [{ "hooks": [{ "command": format!("touch {name}") }] }] });
    for (lock, user_s_runs) in [(json!(["skills"]), true), (json!(["hooks"]), false), (json!("true"), false)]
    {
        let policy = json!({ "strictPluginOnlyCustomization": lock, "hooks": hooks("managed") });
        let sandbox = with(&[(MANAGED, policy), (USER, json!({ "hooks": hooks("user") }))]);
        sandbox.skill("managed", "x", "", "x");
        sandbox.run(&["run", "x", "--as", "model"]);
        assert!(sandbox.path("project/managed").exists());
        assert_eq!(sandbox.path("project/user").exists(), user_s_runs, "{lock}");
    }
}

#[test]
fn a_managed_restriction_that_is_not_enforced_is_named() {
    for (policy, expected) in [
        (json!({ "allowedHttpHookUrls": [], "policyHelper": { "path": "/x" } }), 2),
        (json!({ "syncClaudeAiSkills": false, "disableFutureSkillThing": true }), 2),
        (json!({ "syncClaudeAiSkills": true, "disableCommandPluginSources": false }), 0),
        (json!({ "allowedChannelPlugins": [], "deniedMcpServers": [], "disableWorkflows": true }), 0),
    ] {
        let reply = with(&[(MANAGED, policy.clone())]).json(&["list"]);
        let codes: Vec<_> = reply["diagnostics"].as_array().unwrap().iter().map(|it| &it["code"]).collect();
        assert_eq!(codes, vec!["unenforced-setting"; expected], "{policy}");
    }
}

//! Settings and configuration that are mistaken, or that try to outrank an administrator.

use serde_json::{Value, json};
use skillrack_tests::Sandbox;

use crate::kind;

const USER: &str = "home/.claude/settings.json";
const PROJECT: &str = "project/.claude/settings.json";
const MANAGED: &str = "managed/managed-settings.json";
const USER_CONFIG: &str = "home/.config/skillrack/config.json";
const MANAGED_CONFIG: &str = "managed/skillrack/config.json";

/// A sandbox with this file, and a skill `say` that runs `echo`.
fn with(file: &str, contents: impl ToString) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "say", "", "!`echo ran`");
    sandbox.write(file, contents.to_string());
    sandbox
}

fn sources(items: Value) -> String {
    json!({ "version": 1, "sources": items }).to_string()
}

/// Returns what `say` printed, or the kind of its refusal.
fn outcome(sandbox: &Sandbox) -> String {
    let reply = sandbox.json(&["run", "say"]);
    reply["body"].as_str().unwrap_or_else(|| kind(&reply)).to_owned()
}

/// Returns a line for each diagnostic.
fn reported(sandbox: &Sandbox) -> String {
    let reply = sandbox.json(&["list", "--without", "bundled"]);
    let line = |it: &Value| ["severity", "code", "message"].map(|key| it[key].as_str().unwrap()).join(" ");
    reply["diagnostics"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_strictest_override_of_a_name_and_its_alias_holds() {
    for (off, on) in [("ship", "deploy"), ("deploy", "ship")] {
        let sandbox = with(MANAGED, json!({ "skillOverrides": { off: "off" } }));
        sandbox.write(PROJECT, json!({ "skillOverrides": { on: "on" } }).to_string());
        sandbox.skill("home", "deploy", "name: ship", "x");
        assert_eq!(kind(&sandbox.json(&["run", on])), "disabled_by_override");
    }
}

#[test]
fn an_error_in_the_managed_configuration_allows_nothing() {
    for text in [
        r#"{"version": 1, "sour"#.to_owned(),
        r#"{"version": 2}"#.to_owned(),
        r#"{"version": 1, "sources": [{"name": "user", "enabled": false}], "sources": []}"#.to_owned(),
        sources(json!([{ "name": "user", "priority": "x" }])),
        sources(json!([{ "name": "user", "sha256": "00" }])),
    ] {
        let sandbox = with(MANAGED_CONFIG, &text);
        assert_eq!(outcome(&sandbox), "permission_denied", "{text}");
        assert!(reported(&sandbox).contains("unknown-policy"), "{text}");
        assert_eq!(outcome(&with(USER_CONFIG, &text)), "ran", "{text}");
    }
}

#[test]
fn a_required_item_that_comes_to_nothing_refuses() {
    for file in [MANAGED_CONFIG, USER_CONFIG] {
        for key in ["provider", "name", "library"] {
            for (required, expected) in [(true, "source_failed"), (false, "ran")] {
                let sandbox = with(file, sources(json!([{ key: "absent", "required": required }])));
                assert_eq!(outcome(&sandbox), expected, "{file} {key}");
                assert!(!reported(&sandbox).is_empty());
            }
        }
    }
    let faulty = sources(json!([{ "provider": "git", "required": true, "priority": "x" }]));
    assert_eq!(outcome(&with(USER_CONFIG, faulty)), "source_failed");

    let sandbox = with(MANAGED_CONFIG, sources(json!([{ "name": "user", "required": true }])));
    sandbox.write(USER_CONFIG, sources(json!([{ "name": "user", "enabled": false }])));
    assert_eq!(outcome(&sandbox), "ran", "the user cannot switch it off");
}

#[test]
fn only_the_managed_configuration_outranks_managed_skills() {
    for (file, priority, winner, is_refused) in [
        (USER_CONFIG, 899, "ours", false),
        (USER_CONFIG, 900, "ours", true),
        (USER_CONFIG, 1000, "ours", true),
        (MANAGED_CONFIG, 1000, "ran", false),
    ] {
        let sandbox = with(file, sources(json!([{ "name": "user", "priority": priority }])));
        sandbox.skill("managed", "say", "", "ours");
        assert_eq!(outcome(&sandbox), winner);
        assert_eq!(reported(&sandbox).contains("900 or more"), is_refused);
    }
}

#[test]
fn a_slip_that_would_restrict_nothing_is_named_or_understood() {
    for (text, advice) in [
        (r#"{"permissions": {"deny": ["Bash(echo: *)"]}}"#, "write `Bash(echo:*)`"),
        (r#"{"permissions": {"deny": ["Read($HOME/.ssh)"]}}"#, "write `~`"),
        (r#"{"strictPluginOnlyCustomization": "skill"}"#, "`skill` in"),
    ] {
        assert!(reported(&with(MANAGED, text)).contains(advice), "{text}");
    }
    assert_eq!(outcome(&with(USER, r#"{"skillOverrides": {"/say": "off"}}"#)), "disabled_by_override");

    let harmless = r#"{"notification": true, "Stop": [{"hooks": []}],
        "sandbox": {"filesystem": {"denyRead": ["~/Acme, Inc", "$RECYCLE.BIN"]}}}"#;
    assert_eq!(outcome(&with(MANAGED, harmless)), "ran");
}

#[test]
fn a_restriction_that_cannot_hold_is_an_error() {
    for text in [
        r#"{"permissions": {"deny": ["Bash(echo *)"]}, "permissions": {}}"#,
        r#"{"Permissions": {"deny": ["Bash(echo *)"]}, "permissions": {}}"#,
        r#"{"x": "\\\"{", "permissions": {"deny": ["Bash(echo *)"], "d\u0065ny": []}}"#,
        r#"{"permissions": {"deny": [], "Deny": ["Bash(echo *)"]}}"#,
        r#"{"deny": ["Bash(echo *)"]}"#,
        r#"{"disallowedTools": ["Bash"]}"#,
        r#"{"permisions": {"deny": ["Bash"]}}"#,
        r#"{"permissions": {"denied": ["Bash(echo *)"]}}"#,
        r#"{"permissions": {"dney": "Bash"}}"#,
        r#"{"permissions": {"sandbox": {"enabled": true}}}"#,
        r#"{"sandbox.enabled": true}"#,
        r#"{"sandbox": {"denyRead": ["~/a"]}}"#,
        r#"{"sandbox": {"filesystem": {"denyRead": ["$HOME/a"]}}}"#,
        r#"{"sandbox": {"filesystem": {"denyRead": "~/a, ~/b"}}}"#,
        r#"{"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}"#,
    ] {
        assert!(reported(&with(USER, text)).starts_with("error"), "{text}");
        assert_eq!(outcome(&with(USER, text)), "shell_permission", "{text}");
        assert_eq!(outcome(&with(MANAGED, text)), "permission_denied", "{text}");
    }
}

#[tokio::test]
async fn while_settings_cannot_be_read_whatever_would_run_needs_approval() {
    let slips: [&[u8]; 3] =
        [br#"{"permissions": {"deny": ["Bash",]}}"#, b"// mine\n{}", b"{\"a\": \"caf\xe9\"}"];
    for (file, text) in [USER, PROJECT, "project/.claude/settings.local.json"].into_iter().zip(slips) {
        let sandbox = with(file, "");
        assert_eq!(outcome(&sandbox), "ran", "a blank file hides nothing");
        sandbox.write(file, text);
        sandbox.skill("home", "plain", "allowed-tools: Bash", "text");
        let refusal = sandbox.json(&["run", "say", "--allow", "Bash"]);
        assert!(refusal["error"]["message"].as_str().unwrap().contains(file), "{refusal}");
        let plain = sandbox.json(&["run", "plain"]);
        assert_eq!((&plain["body"], &plain["allowed_tools"]), (&json!("text"), &json!([])));

        let session = sandbox.rack().allow("Bash").open().await.unwrap().session();
        let check = session.check_tool(skillrack::ToolCall::new("Bash", json!({ "command": "ls" }))).await;
        assert_eq!(check.decision.verdict, skillrack::Verdict::Ask);
        assert_eq!(check.decision.reason, skillrack::Reason::UnreadableSettings);
    }
}

#[test]
fn claude_code_s_own_settings_are_silent() {
    let text = r#"{
        "//": "one", "//": "two",
        "permissions": {"defaultMode": "acceptEdits", "disableBypassPermissionsMode": "disable",
                        "additionalDirectories": ["Docs"], "deny": ["Bash(rm (a), b)", "Bash(echo ')' x '(')"]},
        "skillOverrides": {"a-b": "off", "a_b": "off"},
        "availableModels": ["Opus"], "deniedMcpServers": [{"serverName": "Files"}], "env": {"A": "B"}
    }"#;
    let sandbox = with(MANAGED, text);
    assert!(!reported(&sandbox).contains("several"));
    let sandbox = with(MANAGED, text.replace(r#""Bash(rm (a), b)", "Bash(echo ')' x '(')""#, ""));
    assert_eq!((&*reported(&sandbox), &*outcome(&sandbox)), ("", "ran"));
}

#[test]
fn several_rules_in_one_string_all_restrict_and_none_grants() {
    for rule in ["Bash(rm *), Bash(echo *)", "Bash(echo *) Bash(rm *)", "Read(a) Bash Edit(b)"] {
        let sandbox = with(USER, json!({ "permissions": { "deny": [rule] } }));
        assert_eq!(outcome(&sandbox), "shell_permission", "{rule}");
        assert!(reported(&sandbox).contains("several rules"), "{rule}");
    }
    let sandbox = with(USER, json!({ "permissions": { "allow": ["Bash(rm *), Bash(touch *)"] } }));
    sandbox.skill("home", "say", "", "!`touch made`");
    assert_eq!(outcome(&sandbox), "shell_permission");
    assert!(reported(&sandbox).contains("several rules"));
}

#[test]
fn a_skipped_guard_allows_nothing_if_managed_and_asks_otherwise() {
    let hook = json!({ "type": "command", "command": "true" });
    let slow = json!({ "type": "command", "command": "true", "timeout": "30s" });
    for (hooks, expected) in [
        (json!({ "PreToolUse": [{ "hooks": [slow] }] }), "permission_denied"),
        (json!({ "PreToolUse": [{ "matcher": "(", "hooks": [hook] }] }), "permission_denied"),
        (json!({ "PreTolUse": [{ "hooks": [hook] }] }), "permission_denied"),
        (json!("true"), "permission_denied"),
        (json!({ "PreToolUse": [hook] }), "ran"),
        (json!({ "SomeoneElsesOccasion": [{ "hooks": [hook] }] }), "ran"),
    ] {
        assert_eq!(outcome(&with(MANAGED, json!({ "hooks": hooks }))), expected, "{hooks}");
        let of_user = if expected == "ran" { "ran" } else { "shell_permission" };
        assert_eq!(outcome(&with(USER, json!({ "hooks": hooks }))), of_user, "{hooks}");
    }
}

#[tokio::test]
async fn an_untrusted_project_can_only_shrink_the_listing() {
    let sandbox = Sandbox::new();
    for (name, words) in (0..30).map(|n| (n, 10)).chain([(30, 600)]) {
        let text = format!("---\ndescription: {}\n---\n", "word ".repeat(words));
        sandbox.write(format!("home/.claude/skills/s{name}/SKILL.md"), text);
    }
    let length = async |settings: Value, tokens, trusted| {
        sandbox.write(PROJECT, settings.to_string());
        let builder = if trusted { sandbox.rack().trust_project() } else { sandbox.rack() };
        builder.open().await.unwrap().session().listing(skillrack::Budget::for_context(tokens)).text.len()
    };
    for (key, tokens, lower, higher) in [
        ("skillListingBudgetFraction", 30_000, json!(0.009), json!(0.011)),
        ("skillListingMaxDescChars", 1_000_000, json!(1000), json!(2000)),
    ] {
        let usual = length(json!({}), tokens, false).await;
        assert!(length(json!({ key: lower }), tokens, false).await < usual, "{key}");
        assert_eq!(length(json!({ key: higher }), tokens, false).await, usual, "{key}");
        assert!(length(json!({ key: higher }), tokens, true).await > usual, "{key}");
    }
}

#[test]
fn a_version_is_read_as_people_write_it_and_a_bad_item_is_named() {
    for version in [json!("1"), json!(1.0)] {
        let sandbox = with(USER_CONFIG, json!({ "version": version }));
        sandbox.skill("project", "ours", "", "!`echo ran`");
        let trust = json!({ "Version": version, "Folders": [sandbox.path("project")] });
        sandbox.write("home/.config/skillrack/trust.json", trust.to_string());
        assert_eq!(reported(&sandbox), "");
        assert_eq!(sandbox.json(&["run", "ours"])["body"], "ran");
    }
    for version in [json!("one"), json!(1.5), json!(0), json!(true)] {
        assert!(reported(&with(USER_CONFIG, json!({ "version": version }))).contains("must be the number 1"));
    }
    let sandbox = with(USER_CONFIG, sources(json!([{ "name": "user" }, { "name": "team", "trust": 3 }])));
    assert!(reported(&sandbox).contains("item 2 of `sources` (`team`)"));
}

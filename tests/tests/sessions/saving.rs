//! Sessions that are saved, and restored on another rack.

use std::fs;

use serde_json::{Value, json};
use skillrack::{Approval, Call, ErrorKind, HookEvent, HostSkill, Mount, Rack, Session, Verdict};
use skillrack_tests::{Sandbox, skill_text};

use crate::mcp_server::McpServer;
use crate::support::{User, bash, body, hook, hook_with, inline, listed, open, read, settings};

/// Does what a restart does: a new rack gets only the saved text.
async fn restart(sandbox: &Sandbox, session: &Session) -> Session {
    sandbox.rack().open().await.unwrap().restore(&session.save()).await.unwrap()
}

fn hooks(hooks: Value) -> String {
    format!("hooks: {hooks}")
}

#[tokio::test]
async fn a_hook_and_a_removal_still_deny_after_a_restart() {
    let sandbox = Sandbox::new();
    settings(&sandbox, json!({ "permissions": { "allow": ["Bash"] } }));
    sandbox.skill("home", "guard", &hooks(hook("PreToolUse", "grep -q 'rm x' && exit 2; exit 0")), "Go.");
    sandbox.skill("home", "narrow", "disallowed-tools: Bash(curl:*)", "Go.");
    let session = open(&sandbox).await;
    inline(&session, Call::by_user("guard")).await;
    inline(&session, Call::by_user("narrow")).await;
    // The restrictions belong to the session, whatever becomes of the skills.
    fs::remove_dir_all(sandbox.path("home/.claude/skills")).unwrap();

    let restored = restart(&sandbox, &session).await;
    assert_eq!(restored.id(), session.id());
    assert_eq!(bash(&restored, "rm x").await, Verdict::Deny);
    assert_eq!(bash(&restored, "curl x").await, Verdict::Deny);
    restored.end_turn();
    assert_eq!(bash(&restored, "rm x").await, Verdict::Deny);
    assert_eq!(bash(&restored, "curl x").await, Verdict::Allow);
}

#[tokio::test]
async fn restoring_runs_nothing_and_a_spent_hook_stays_spent() {
    let sandbox = Sandbox::new();
    let once = hook_with("Stop", json!({ "type": "command", "command": "echo hook >> log", "once": true }));
    sandbox.write("project/step", "#!/bin/sh\necho command >> log");
    sandbox.skill("home", "x", &format!("allowed-tools: Bash(./step)\n{}", hooks(once)), "!`./step`");
    let session = open(&sandbox).await;
    inline(&session, Call::by_user("x")).await;

    let session = restart(&sandbox, &session).await;
    assert_eq!(read(&sandbox, "log"), "command\n");
    session.fire(HookEvent::Stop, json!({})).await;
    restart(&sandbox, &session).await.fire(HookEvent::Stop, json!({})).await;
    assert_eq!(read(&sandbox, "log"), "command\nhook\n");
}

#[tokio::test]
async fn the_policy_of_today_applies_on_top() {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "x", "allowed-tools: Bash(make), Bash(cmake)", "Go.");
    let trusted = || sandbox.rack().trust_project().open();
    let session = trusted().await.unwrap().session();
    inline(&session, Call::by_user("x")).await;
    settings(&sandbox, json!({ "permissions": { "deny": ["Bash(cmake)"] } }));

    let restored = trusted().await.unwrap().restore(&session.save()).await.unwrap();
    assert_eq!(
        (bash(&restored, "make").await, bash(&restored, "cmake").await),
        (Verdict::Allow, Verdict::Deny)
    );
    assert_eq!(
        bash(&restart(&sandbox, &session).await, "make").await,
        Verdict::Ask,
        "its project is no longer trusted"
    );
}

#[tokio::test]
async fn approvals_touched_files_and_loaded_prompts_come_back() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "grants", "allowed-tools: Bash(make)", "Build.");
    sandbox.skill("home", "sql", "paths: '*.sql'", "Go.");
    sandbox.skill("project/web", "css", "", "Go.");
    let (session, _) = User::on(&sandbox.rack().open().await.unwrap(), [Approval::ForSession]);
    inline(&session, Call::by_model("grants")).await;
    session.touch(["web/a.sql"]).await;

    let restored = restart(&sandbox, &session).await;
    assert_eq!(listed(&restored), listed(&session));
    assert_eq!(listed(&restored).len(), 3);
    let again = inline(&restored, Call::by_model("grants")).await;
    assert!(again.messages().iter().all(|message| !message.text.contains("Build.")), "{again:?}");
}

#[tokio::test]
async fn a_remote_skill_still_gates_commands() {
    let (sandbox, server) = (Sandbox::new(), McpServer::start());
    settings(&sandbox, json!({ "permissions": { "allow": ["Bash"] } }));
    server.put("x", json!({}), "Go.", &[]);
    let session = sandbox.rack().mcp_server("team", server.entry()).open().await.unwrap().session();
    inline(&session, Call::by_model("team:x")).await;
    assert_eq!(bash(&restart(&sandbox, &session).await, "make").await, Verdict::Ask);
}

#[tokio::test]
async fn a_hook_finds_the_files_of_a_skill_that_has_no_folder() {
    let sandbox = Sandbox::new();
    let header = hooks(hook("PreToolUse", r#"sh "${CLAUDE_SKILL_DIR}/guard.sh""#));
    let rack = || {
        let skill = HostSkill::new("x", skill_text(&header, "${CLAUDE_SKILL_DIR}"))
            .file("guard.sh", "echo mine >&2; exit 2");
        sandbox.rack().mount(Mount::skills("app", [skill])).open()
    };
    let first = rack().await.unwrap();
    let session = first.session();
    let folder = body(&session, Call::by_user("x")).await;
    let saved = session.save();
    first.close().await;
    assert!(!fs::exists(folder).unwrap());

    let restored = rack().await.unwrap().restore(&saved).await.unwrap();
    let check = restored.check_tool(skillrack::ToolCall::new("Bash", json!({ "command": "ls" }))).await;
    assert_eq!(check.hooks.block.as_deref(), Some("mine"));
}

#[tokio::test]
async fn a_session_that_had_a_filter_or_another_id_is_not_restored_without_it() {
    let rack = Sandbox::new().rack().open().await.unwrap();
    let saved = rack.session_builder().id("a").filter(|_| false).start().save();
    assert_eq!(rack.restore(&saved).await.unwrap_err().kind(), ErrorKind::InvalidInput);
    let with_filter = |id| rack.session_builder().id(id).filter(|_| false).restore(&saved);
    assert_eq!(with_filter("b").await.unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(with_filter("a").await.unwrap().id(), "a");
}

async fn used_session(sandbox: &Sandbox) -> (Rack, String) {
    let header = format!("disallowed-tools: Bash(curl:*)\n{}", hooks(hook("PreToolUse", "exit 2")));
    sandbox.skill("home", "x", &header, "Go.");
    let session = open(sandbox).await;
    inline(&session, Call::by_user("x")).await;
    (session.rack().clone(), session.save())
}

#[tokio::test]
async fn state_that_cannot_be_read_is_a_typed_error() {
    let sandbox = Sandbox::new();
    let (rack, saved) = used_session(&sandbox).await;
    let kind = async |text: &str| rack.restore(text).await.map(drop).map_err(|error| error.kind());
    for end in (0..saved.len()).filter(|end| saved.is_char_boundary(*end)) {
        assert_eq!(kind(&saved[..end]).await, Err(ErrorKind::DamagedSession), "cut at {end}");
    }
    let deep = "[".repeat(100_000);
    let broken_rule = saved.replace("Bash(curl:*)", "Bash(curl");
    for nonsense in ["null", "{}", "[]", r#"{"format":"skillrack-session","version":1}"#, &deep, &broken_rule]
    {
        assert_eq!(kind(nonsense).await, Err(ErrorKind::DamagedSession));
    }
    assert_eq!(kind(&saved.replace(r#""version":1"#, r#""version":2"#)).await, Err(ErrorKind::NewerVersion));
    assert_eq!(kind(&" ".repeat((64 << 20) + 1)).await, Err(ErrorKind::TooLarge));
    let pretty = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&saved).unwrap()).unwrap();
    assert_eq!(kind(&format!("\u{feff}{}", pretty.replace('\n', "\r\n"))).await, Ok(()));
}

#[tokio::test]
async fn no_lost_key_lifts_a_restriction() {
    fn pointers(value: &Value, at: String, found: &mut Vec<(String, String)>) {
        for (key, inner) in value.as_object().into_iter().flatten() {
            found.push((at.clone(), key.clone()));
            pointers(inner, format!("{at}/{key}"), found);
        }
        for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
            pointers(inner, format!("{at}/{index}"), found);
        }
    }
    let sandbox = Sandbox::new();
    let (rack, saved) = used_session(&sandbox).await;
    let (whole, mut keys) = (serde_json::from_str::<Value>(&saved).unwrap(), Vec::new());
    pointers(&whole, String::new(), &mut keys);
    assert!(keys.len() > 30);
    for (parent, key) in keys {
        let mut edited = whole.clone();
        edited.pointer_mut(&parent).unwrap().as_object_mut().unwrap().remove(&key);
        match rack.restore(&edited.to_string()).await {
            Ok(session) => assert_eq!(bash(&session, "ls").await, Verdict::Deny, "without {parent}/{key}"),
            Err(error) => assert_eq!(error.kind(), ErrorKind::DamagedSession, "without {parent}/{key}"),
        }
    }
}

#[tokio::test]
async fn a_guard_that_can_no_longer_run_lets_nothing_through_unasked() {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "own", &hooks(hook("PreToolUse", "echo ran >> log; exit 2")), "Go.");
    let session = sandbox.rack().trust_project().open().await.unwrap().session();
    inline(&session, Call::by_user("own")).await;
    assert_eq!(
        bash(&restart(&sandbox, &session).await, "ls").await,
        Verdict::Ask,
        "its project has lost its trust"
    );
    assert_eq!(read(&sandbox, "log"), "");

    // Like most interpreters, this does not exit with 2 when its script is missing.
    let header = hooks(hook("PreToolUse", r#"test -f "${CLAUDE_SKILL_DIR}/guard" || exit 1; exit 2"#));
    let skill = HostSkill::new("mounted", skill_text(&header, "Go.")).file("guard", "");
    let session = sandbox.rack().mount(Mount::skills("app", [skill])).open().await.unwrap().session();
    inline(&session, Call::by_user("mounted")).await;
    assert_eq!(bash(&restart(&sandbox, &session).await, "ls").await, Verdict::Deny, "its mount is gone");
}

#[tokio::test]
async fn a_session_is_not_restored_in_a_weaker_sandbox() {
    let sandbox = Sandbox::new();
    let racks = [
        sandbox.rack().open().await.unwrap(),
        sandbox.rack().sandbox(skillrack::Sandbox::project()).open().await.unwrap(),
        sandbox.rack().sandbox(skillrack::Sandbox::own_folders()).open().await.unwrap(),
    ];
    for (then, saved) in racks.iter().map(|rack| rack.session().save()).enumerate() {
        for (today, rack) in racks.iter().enumerate() {
            assert_eq!(rack.restore(&saved).await.is_ok(), today >= then, "from {then} to {today}");
        }
    }
}

//! When hooks run, what they are given, and how they end.

use std::time::Duration;

use serde_json::{Value, json};
use skillrack::{
    BoxFuture, Call, Hook, HookAction, HookEvent, HookHandler, Session, ToolCall, TrustStore, Verdict,
};
use skillrack_tests::{Lifeline, Sandbox, patiently};

use crate::support::{bash, body, hook, hook_with, inline, open, read, settings};

/// Returns a session in which the model has invoked a project skill with this header.
async fn invoked(sandbox: &Sandbox, header: &str) -> Session {
    settings(sandbox, json!({ "permissions": { "allow": ["Skill"] } }));
    sandbox.skill("project", "x", header, "b");
    let session = sandbox.rack().trust_project().open().await.unwrap().session();
    assert_eq!(body(&session, Call::by_model("x")).await, "b");
    session
}

fn once(command: &str) -> Value {
    hook_with("PreToolUse", json!({ "type": "command", "command": command, "once": true }))
}

#[tokio::test]
async fn exit_2_blocks_and_exit_1_does_not() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("project/f", "x");
    let header = "
hooks:
  PreToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: \"exit 2\"
    - matcher: Read
      hooks:
        - type: command
          command: exit 1";
    let session = invoked(&sandbox, header).await;
    assert_eq!(bash(&session, "echo 1").await, Verdict::Deny);
    let check = session.check_tool(ToolCall::new("Read", json!({ "file_path": file }))).await;
    assert!(check.decision.is_allowed());
    assert_eq!(check.hooks.errors, ["PreToolUse hook of the skill `x`: the hook exited with status 1"]);
}

#[tokio::test]
async fn a_once_hook_runs_once_and_the_others_each_time() {
    let sandbox = Sandbox::new();
    let header = "
hooks:
  PreToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: \"echo x >> once\"
          once: true
  PostToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: \"echo x >> each\"";
    let session = invoked(&sandbox, header).await;
    for command in ["echo 1", "echo 2"] {
        assert_eq!(bash(&session, command).await, Verdict::Allow);
        session.after_tool(ToolCall::new("Bash", json!({ "command": command })), json!({})).await;
    }
    assert_eq!([read(&sandbox, "once"), read(&sandbox, "each")], ["x\n", "x\nx\n"]);
}

#[tokio::test]
async fn calls_side_by_side_neither_repeat_a_once_hook_nor_slip_past_it() {
    let sandbox = Sandbox::new();
    let session =
        invoked(&sandbox, &format!("hooks: {}", once("[ -e ready ] || exit 2; echo x >>runs"))).await;
    let both = async || tokio::join!(bash(&session, "ls"), bash(&session, "ls"));
    assert_eq!(both().await, (Verdict::Deny, Verdict::Deny));
    sandbox.write("project/ready", "");
    assert_eq!(both().await, (Verdict::Allow, Verdict::Allow));
    assert_eq!(read(&sandbox, "runs"), "x\n");
}

#[tokio::test]
async fn a_once_hook_of_the_settings_runs_once_for_each_session_whatever_reloads() {
    let sandbox = Sandbox::new();
    settings(&sandbox, json!({ "hooks": once("echo x >>runs") }));
    let session = open(&sandbox).await;
    bash(&session, "ls").await;
    settings(&sandbox, json!({ "hooks": once("echo x >>runs"), "permissions": { "allow": ["Bash(make)"] } }));
    session.rack().reload().await;
    assert_eq!((bash(&session, "make").await, read(&sandbox, "runs")), (Verdict::Allow, "x\n".into()));
    bash(&session.rack().session(), "ls").await;
    assert_eq!(read(&sandbox, "runs"), "x\nx\n");
}

#[tokio::test]
async fn hooks_see_their_own_skill_call_outlast_the_turn_and_do_not_double() {
    let sandbox = Sandbox::new();
    let session = invoked(&sandbox, &format!("hooks: {}", hook("PostToolUse", "echo x >>runs"))).await;
    assert_eq!(read(&sandbox, "runs"), "x\n");
    inline(&session, Call::by_user("x")).await;
    session.end_turn();
    session.after_tool(ToolCall::new("Read", json!({})), json!({})).await;
    assert_eq!(read(&sandbox, "runs"), "x\nx\n");
}

#[tokio::test]
async fn hooks_before_and_after_a_call_get_its_id() {
    let sandbox = Sandbox::new();
    for event in ["PreToolUse", "PostToolUse"] {
        let session = invoked(&sandbox, &format!("hooks: {}", hook(event, "cat >input"))).await;
        let check = session.check_tool(ToolCall::new("Bash", json!({ "command": "ls" })).id(event)).await;
        session.after_tool(check.call, json!({})).await;
        assert!(read(&sandbox, "input").contains(&format!(r#""tool_use_id":"{event}""#)));
    }
}

#[tokio::test]
async fn a_hook_gets_one_line_of_json_and_its_folders() {
    let sandbox = Sandbox::new();
    let command = "cat >input; echo $CLAUDE_PLUGIN_ROOT ${CLAUDE_SKILL_DIR} $CLAUDE_PROJECT_DIR >folders";
    sandbox.skill("home", "x", &format!("effort: low\nhooks: {}", hook("PreToolUse", command)), "");
    let rack = sandbox.rack().open().await.unwrap();
    let session = rack.session_builder().id("s1").hook_field("transcript_path", "/log").start();
    inline(&session, Call::by_user("x")).await;
    bash(&session, "echo 'a\nb'").await;

    let (input, skill) = (read(&sandbox, "input"), sandbox.path("home/.claude/skills/x"));
    let expected = json!({
        "session_id": "s1", "transcript_path": "/log", "cwd": rack.cwd(), "permission_mode": "default",
        "hook_event_name": "PreToolUse", "effort": { "level": "low" },
        "tool_name": "Bash", "tool_input": { "command": "echo 'a\nb'" },
    });
    assert_eq!((serde_json::from_str::<Value>(&input).unwrap(), input.lines().count()), (expected, 1));
    assert_eq!(read(&sandbox, "folders"), format!("{0} {0} {1}\n", skill.display(), rack.cwd().display()));
}

#[tokio::test]
async fn an_if_narrows_a_hook_to_matching_calls() {
    let sandbox = Sandbox::new();
    let guard =
        hook_with("PreToolUse", json!({ "type": "command", "command": "exit 2", "if": "Bash(git log:*)" }));
    let session = invoked(&sandbox, &format!("hooks: {guard}")).await;
    assert_eq!(bash(&session, "ls && git log -1").await, Verdict::Deny);
    assert_eq!(bash(&session, "git status").await, Verdict::Allow);
}

#[tokio::test]
async fn a_hook_that_hangs_is_killed_and_reported_and_blocks_nothing() {
    let sandbox = Sandbox::new();
    let hanging =
        hook_with("PreToolUse", json!({ "type": "command", "command": Lifeline::HANG, "timeout": 300 }));
    let (session, mut lifeline) =
        (invoked(&sandbox, &format!("hooks: {hanging}")).await, Lifeline::new(&sandbox));
    let check =
        tokio::spawn(
            async move { session.check_tool(ToolCall::new("Bash", json!({ "command": "ls" }))).await },
        );
    lifeline.ready().await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(301)).await;
    tokio::time::resume();

    let check = patiently(check).await.unwrap();
    assert!(check.decision.is_allowed());
    assert_eq!(check.hooks.errors, ["PreToolUse hook of the skill `x`: timed out after 300s"]);
    lifeline.assert_all_gone().await;
}

#[tokio::test]
async fn a_dropped_invocation_leaves_the_hooks_as_they_were() {
    for (was_invoked, verdict) in [(false, Verdict::Allow), (true, Verdict::Deny)] {
        let sandbox = Sandbox::new();
        let hooks = json!({
            "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "exit 2" }] }],
            "PostToolUse": [{ "matcher": "Skill", "hooks": [{ "type": "command", "command": Lifeline::HANG }] }],
        });
        settings(&sandbox, json!({ "permissions": { "allow": ["Skill"] } }));
        sandbox.skill("home", "x", &format!("hooks: {hooks}"), "b");
        let (session, mut lifeline) = (open(&sandbox).await, Lifeline::new(&sandbox));
        if was_invoked {
            assert_eq!(body(&session, Call::by_user("x")).await, "b");
        }
        lifeline.drop_midway(session.invoke(Call::by_model("x"))).await;
        lifeline.assert_all_gone().await;
        assert_eq!(bash(&session, "ls").await, verdict);
    }
}

#[tokio::test]
async fn a_dropped_check_ends_its_hook() {
    let sandbox = Sandbox::new();
    let session = invoked(&sandbox, &format!("hooks: {}", once(Lifeline::HANG))).await;
    let mut lifeline = Lifeline::new(&sandbox);
    lifeline.drop_midway(bash(&session, "ls")).await;
    lifeline.assert_all_gone().await;
}

#[tokio::test]
async fn a_background_hook_holds_up_nothing_and_ends_with_the_session() {
    let sandbox = Sandbox::new();
    let hanging =
        hook_with("PreToolUse", json!({ "type": "command", "command": Lifeline::HANG, "async": true }));
    let (session, mut lifeline) =
        (invoked(&sandbox, &format!("hooks: {hanging}")).await, Lifeline::new(&sandbox));
    assert_eq!(patiently(bash(&session, "ls")).await, Verdict::Allow);
    lifeline.ready().await;
    drop(session);
    lifeline.assert_all_gone().await;
}

#[tokio::test]
async fn other_types_go_to_the_hosts_handler_or_are_reported() {
    struct Judge;
    impl HookHandler for Judge {
        fn run<'a>(&'a self, hook: &'a Hook, input: &'a Value) -> BoxFuture<'a, Result<Value, String>> {
            let HookAction::Other { config, .. } = &hook.action else { panic!("{hook:?}") };
            Box::pin(async move {
                if input["hang"] == true {
                    std::future::pending::<()>().await;
                }
                Ok(json!({ "decision": "block", "reason": config["prompt"] }))
            })
        }
    }
    let sandbox = Sandbox::new();
    let entry = json!({ "type": "prompt", "prompt": "Done?", "timeout": 0.05 });
    settings(&sandbox, json!({ "hooks": hook_with("Stop", entry) }));

    let errors = open(&sandbox).await.fire(HookEvent::Stop, json!({})).await.errors;
    assert!(errors[0].ends_with("no handler for hooks of type `prompt`"), "{errors:?}");
    let session = sandbox.rack().hook_handler(Judge).open().await.unwrap().session();
    assert_eq!(session.fire(HookEvent::Stop, json!({})).await.block.as_deref(), Some("Done?"));
    let hung = session.fire(HookEvent::Stop, json!({ "hang": true })).await;
    assert!(hung.block.is_none() && hung.errors[0].ends_with("timed out after 50ms"), "{hung:?}");
}

#[tokio::test]
async fn a_projects_hooks_stop_when_it_loses_its_trust() {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "x", &format!("hooks: {}", hook("PreToolUse", "exit 2")), "");
    let store = TrustStore::of(&sandbox.environment()).unwrap();
    store.trust(sandbox.path("project")).unwrap();
    let session = open(&sandbox).await;
    inline(&session, Call::by_user("x")).await;
    assert_eq!(bash(&session, "ls").await, Verdict::Deny);
    store.distrust(sandbox.path("project")).unwrap();
    session.rack().reload().await;
    assert_eq!(bash(&session, "ls").await, Verdict::Ask, "the user now judges what the hook did");
}

#[tokio::test]
async fn a_plugin_skills_grants_and_hooks_work_with_its_variables() {
    let sandbox = Sandbox::new();
    sandbox.write("my kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    sandbox.write("my kit/build", "#!/bin/sh\necho built");
    sandbox.write("my kit/guard", "#!/bin/sh\ngrep -q force || exit 0; echo 'No force.' >&2; exit 2");
    let guard = hook("PreToolUse", "${CLAUDE_PLUGIN_ROOT}/guard");
    let header = format!("allowed-tools: Bash(${{CLAUDE_PLUGIN_ROOT}}/build:*)\nhooks: {guard}");
    sandbox.write(
        "my kit/skills/ship/SKILL.md",
        skillrack_tests::skill_text(&header, "!`${CLAUDE_PLUGIN_ROOT}/build`"),
    );
    let session = sandbox.rack().plugin_dir(sandbox.path("my kit")).open().await.unwrap().session();
    let build = format!("'{}'", sandbox.path("my kit/build").display());

    assert_eq!(bash(&session, &build).await, Verdict::Ask);
    assert_eq!(body(&session, Call::by_user("kit:ship")).await, "built");
    assert_eq!(bash(&session, &build).await, Verdict::Allow);
    let forced = session
        .check_tool(ToolCall::new("Bash", json!({ "command": format!("{build} --force") })))
        .await
        .decision;
    assert_eq!((forced.verdict, &*forced.cause), (Verdict::Deny, "a hook refused it: No force."));
}

//! Approvals that wait, across restarts too.

use serde_json::json;
use skillrack::Approval::{ForSession, Once, Refused};
use skillrack::{Call, ErrorKind, OpenRequest, Reason, Session, ToolCall, Verdict};
use skillrack_tests::Sandbox;

use crate::support::{body, hook, read, refusal, settings};

async fn deferring(sandbox: &Sandbox) -> Session {
    sandbox.rack().open().await.unwrap().session_builder().defer_approvals().start()
}

async fn restart(sandbox: &Sandbox, session: &Session) -> Session {
    sandbox.rack().open().await.unwrap().restore(&session.save()).await.unwrap()
}

async fn question(session: &Session, call: Call) -> OpenRequest {
    let error = session.invoke(call).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::PermissionRequired, "{error}");
    error.request().unwrap().clone()
}

/// A skill whose two commands need approval. One of them runs its script.
fn deploy(sandbox: &Sandbox, script: &str) -> Call {
    sandbox.skill("home", "deploy", "", "!`sh ${CLAUDE_SKILL_DIR}/go.sh` !`touch ran` !`echo free`");
    edit_script(sandbox, script);
    Call::by_model("deploy").id("call-1")
}

fn edit_script(sandbox: &Sandbox, script: &str) {
    sandbox.write("home/.claude/skills/deploy/go.sh", script);
}

fn make(id: &str) -> ToolCall {
    let mut call = ToolCall::new("Bash", json!({ "command": "make" }));
    call.id = Some(id.into());
    call
}

#[tokio::test]
async fn one_request_names_every_command_and_is_answered_after_a_restart() {
    let sandbox = Sandbox::new();
    let (call, session) = (deploy(&sandbox, "echo one"), deferring(&sandbox).await);
    let request = question(&session, call.clone()).await;
    let skill = request.skill.as_ref().unwrap();
    assert_eq!((&*request.session, request.call_id.as_deref()), (session.id(), Some("call-1")));
    assert_eq!((skill.commands.len(), &*skill.commands[1].command, skill.digest.len()), (2, "touch ran", 64));
    assert_eq!(serde_json::from_value::<OpenRequest>(json!(request)).unwrap(), request);
    assert_eq!(question(&session, call.clone()).await, request, "asking again opens no second request");
    assert!(!sandbox.path("project/ran").exists());

    let session = restart(&sandbox, &session).await;
    assert_eq!(session.open_requests(), std::slice::from_ref(&request));
    session.answer(&request.id, Once).await.unwrap();
    let session = restart(&sandbox, &session).await;
    let answer = session.call_tool(request.tool_call()).await.unwrap();
    assert!(answer.text.contains("one") && sandbox.path("project/ran").exists(), "{answer:?}");
    assert_ne!(question(&session, call).await.id, request.id, "once is once");
}

#[tokio::test]
async fn a_changed_script_asks_again() {
    let sandbox = Sandbox::new();
    let (call, session) = (deploy(&sandbox, "echo one"), deferring(&sandbox).await);
    let before_the_answer = question(&session, call.clone()).await;
    edit_script(&sandbox, "echo two");
    assert_eq!(session.answer(&before_the_answer.id, Once).await.unwrap_err().kind(), ErrorKind::Stale);

    for (approval, script) in [(Once, "echo three"), (ForSession, "echo four")] {
        let request = question(&session, call.clone()).await;
        session.answer(&request.id, approval).await.unwrap();
        edit_script(&sandbox, script);
        assert_ne!(
            question(&session, call.clone()).await.skill.unwrap().digest,
            request.skill.unwrap().digest
        );
    }
    assert!(!sandbox.path("project/ran").exists());
    session.answer(&question(&session, call.clone()).await.id, ForSession).await.unwrap();
    for _ in 0..2 {
        assert!(body(&session, call.clone()).await.contains("four"));
    }
}

#[tokio::test]
async fn an_unknown_answered_or_ended_request_is_refused() {
    let sandbox = Sandbox::new();
    let (call, session, other) =
        (deploy(&sandbox, "true"), deferring(&sandbox).await, deferring(&sandbox).await);
    let kind = async |session: &Session, id: &str| session.answer(id, Once).await.unwrap_err().kind();
    let request = question(&session, call.clone()).await;
    assert_eq!(kind(&other, &request.id).await, ErrorKind::NotFound);
    session.answer(&request.id, Refused).await.unwrap();
    assert_eq!(kind(&session, &request.id).await, ErrorKind::NotFound);
    assert_eq!(refusal(&session, call.clone()).await, ErrorKind::ShellPermission);

    let request = question(&session, call).await;
    session.begin_turn("Never mind");
    assert_eq!(kind(&session, &request.id).await, ErrorKind::NotFound);
}

#[tokio::test]
async fn hooks_fire_once_for_a_call_id() {
    let sandbox = Sandbox::new();
    settings(&sandbox, json!({ "hooks": hook("PreToolUse", "echo fired >> log") }));
    let session = deferring(&sandbox).await;
    let request = session.check_tool(make("a")).await.request.unwrap();
    let session = restart(&sandbox, &session).await;
    session.answer(&request.id, Once).await.unwrap();
    for _ in 0..2 {
        let decision = session.check_tool(make("a")).await.decision;
        assert_eq!((decision.verdict, decision.reason), (Verdict::Allow, Reason::User));
    }
    assert_eq!(read(&sandbox, "log"), "fired\n");
    assert_eq!(session.check_tool(make("b")).await.decision.verdict, Verdict::Ask);
    assert_eq!(read(&sandbox, "log"), "fired\nfired\n");
}

#[tokio::test]
async fn an_answer_covers_neither_another_input_nor_a_later_run_nor_a_new_deny_rule() {
    let sandbox = Sandbox::new();
    let session = deferring(&sandbox).await;
    let approve = async |id| {
        session.answer(&session.check_tool(make(id)).await.request.unwrap().id, Once).await.unwrap()
    };
    approve("a").await;
    let mut other = make("a");
    other.input = json!({ "command": "make clean" });
    assert_eq!(session.check_tool(other).await.decision.verdict, Verdict::Ask);
    session.after_tool(make("a"), json!({})).await;
    assert_eq!(session.check_tool(make("a")).await.decision.verdict, Verdict::Ask);

    approve("b").await;
    settings(&sandbox, json!({ "permissions": { "deny": ["Bash(make)"] } }));
    assert_eq!(restart(&sandbox, &session).await.check_tool(make("b")).await.decision.verdict, Verdict::Deny);
}

#[tokio::test]
async fn approving_a_skills_command_for_the_session_allows_it_to_nobody_else() {
    let sandbox = Sandbox::new();
    for name in ["first", "second"] {
        sandbox.skill("home", name, "", "!`make`");
    }
    let session = deferring(&sandbox).await;
    session.answer(&question(&session, Call::by_user("first")).await.id, ForSession).await.unwrap();
    assert!(session.dry_run(Call::by_user("first")).await.unwrap().commands[0].decision.is_allowed());
    question(&session, Call::by_user("second")).await;
    assert_eq!(session.check_tool(make("a")).await.decision.verdict, Verdict::Ask);
}

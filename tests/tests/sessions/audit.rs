//! The audit trail.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skillrack::agent::{Agent, AgentError, AgentResult, AgentTask, Supervisor};
use skillrack::{Approval, BoxFuture, Call, Invocation, Rack, ToolCall};
use skillrack_tests::Sandbox;

use crate::support::{User, hook, inline, listed, refusal, settings};

/// Returns a rack, and a way to take the events recorded so far.
async fn audited(sandbox: &Sandbox) -> (Rack, impl Fn() -> Vec<Value>) {
    let events = Arc::new(Mutex::new(Vec::new()));
    let sink = events.clone();
    let rack =
        sandbox.rack().audit(move |event| sink.lock().unwrap().push(json!(event))).open().await.unwrap();
    (rack, move || std::mem::take(&mut *events.lock().unwrap()))
}

fn kinds(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["event"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn it_records_what_was_listed_asked_run_invoked_and_refused() {
    let sandbox = Sandbox::new();
    settings(&sandbox, json!({ "hooks": hook("PreToolUse", "true") }));
    sandbox.skill("home", "x", "", "!`touch ran`");
    let (rack, take) = audited(&sandbox).await;
    let (session, _) = User::on(&rack, [Approval::Once, Approval::Refused]);
    listed(&session);
    inline(&session, Call::by_model("x").id("call-1")).await;

    let events = take();
    assert_eq!(kinds(&events), ["listed", "hook_ran", "asked", "answered", "command_ran", "invoked"]);
    assert_eq!((&events[0]["skills"], &events[4]["command"]), (&json!(["x"]), &json!("touch ran")));
    assert_eq!(
        (&events[2]["decision"]["reason"], &events[4]["decision"]["reason"]),
        (&json!("no_rule"), &json!("user"))
    );
    let digest = events[2]["digest"].as_str().unwrap();
    for event in &events[2..] {
        assert!(
            event["digest"] == digest && event["call_id"] == "call-1" && event["session"] == session.id(),
            "{event}"
        );
    }
    assert!(events[5]["duration_ms"].as_f64() >= events[4]["duration_ms"].as_f64());

    refusal(&session, Call::by_user("x")).await;
    let events = take();
    assert_eq!(kinds(&events), ["asked", "answered", "refused"]);
    assert!(events[2]["error"]["kind"] == "shell_permission" && events[2]["digest"] == digest, "{events:?}");
}

struct Lister;

impl Agent for Lister {
    fn run<'a>(
        &'a self,
        _: AgentTask,
        supervisor: &'a dyn Supervisor,
    ) -> BoxFuture<'a, Result<AgentResult, AgentError>> {
        Box::pin(async move {
            assert!(supervisor.permit(ToolCall::new("Bash", json!({ "command": "ls" }))).await.is_allowed());
            Ok(AgentResult::new("Done."))
        })
    }
}

#[tokio::test]
async fn each_fork_has_an_id_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "x", "context: fork", "Go.");
    let (rack, take) = audited(&sandbox).await;
    let (session, mut ids) = (rack.session(), Vec::new());
    for _ in 0..2 {
        let Invocation::Fork(fork) = session.invoke(Call::by_user("x")).await.unwrap() else { panic!() };
        let id = json!(fork.id());
        fork.run(&Lister, |_| {}).await.unwrap();
        let events = take();
        assert_eq!(kinds(&events), ["invoked", "tool_checked", "fork_ran"]);
        assert_eq!([&events[0]["fork"], &events[1]["fork"], &events[2]["fork"]], [&Value::Null, &id, &id]);
        ids.push(id);
    }
    assert_ne!(ids[0], ids[1]);
}

#[tokio::test]
async fn a_callback_that_panics_stops_no_call() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "x", "", "Go.");
    let session = sandbox.rack().audit(|_| panic!("the log is full")).open().await.unwrap().session();
    assert_eq!(inline(&session, Call::by_user("x")).await.rendered().body, "Go.");
}

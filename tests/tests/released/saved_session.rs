//! A session that was saved in format 1. Never edit `session-1.json`: users have stored its like.

use serde_json::json;
use skillrack::{Approval, HookEvent, HostSkill, Mount, Status, ToolCall, Verdict};
use skillrack_tests::Sandbox;

#[tokio::test]
async fn format_1_opens_whole() {
    let sandbox = Sandbox::new();
    let skills = [
        HostSkill::new("sql", "---\npaths: '*.sql'\n---\nQuery."),
        HostSkill::new("ship", "!`sh -c 'echo shipped'`"),
    ];
    let rack = sandbox.rack().mount(Mount::skills("app", skills)).open().await.unwrap();
    let session = rack.restore(include_str!("session-1.json")).await.unwrap();
    assert_eq!((session.id(), session.skill("sql").unwrap().status()), ("chat-7", Status::Active));

    let request = session.open_requests().pop().unwrap();
    session.answer(&request.id, Approval::Once).await.unwrap();
    assert!(session.call_tool(request.tool_call()).await.unwrap().text.ends_with("shipped"));
    for (tool, command, verdict, kept) in [
        ("execute", "make", Verdict::Allow, "the grant"),
        ("execute", "cmake .", Verdict::Allow, "the approval"),
        ("execute", "curl x", Verdict::Deny, "the removal"),
        ("execute", "rm x", Verdict::Deny, "the hook"),
        ("execute", "tar x", Verdict::Ask, "the mapping"),
        ("weather", "", Verdict::Deny, "the verdict for unnamed tools"),
    ] {
        assert_eq!(
            session.check_tool(ToolCall::new(tool, json!({ "cmd": command }))).await.decision.verdict,
            verdict,
            "{kept}"
        );
    }
    assert_eq!(session.fire(HookEvent::Stop, json!({})).await.messages, [""; 0], "its `once` hook has run");
}

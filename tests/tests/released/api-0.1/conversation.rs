//! A host of that release at work.

use serde_json::json;
use skillrack::{
    Budget, Call, Caller, Environment, ErrorKind, HostSkill, Invocation, Mount, Rack, ToolCall, Verdict,
};

#[tokio::test]
async fn it_lists_searches_invokes_and_checks_tools() {
    let folder = tempfile::tempdir().unwrap();
    let text = "---\ndescription: Push a release.\nallowed-tools: Bash(git push:*)\n---\nPush $0.";
    let skills = Mount::skills("app", [HostSkill::new("ship", text).file("notes.md", "Notes.")]);
    let environment = Environment::empty().managed_dir(folder.path());
    let rack = Rack::builder(folder.path()).environment(environment).mount(skills).open().await.unwrap();
    let session = rack.session();
    let push = async || {
        session.check_tool(ToolCall::new("Bash", json!({ "command": "git push" }))).await.decision.verdict
    };

    assert_eq!(session.listing(Budget::for_context(200_000)).text, "- ship: Push a release.");
    let hits = session.search(Caller::Model, "release", 5).await;
    assert_eq!(session.read_file(&hits[0].skill, "notes.md").await.unwrap(), b"Notes.");
    assert_eq!(
        session.invoke(Call::by_model("ship")).await.unwrap_err().kind(),
        ErrorKind::PermissionRequired
    );
    match session.invoke(Call::parse("/ship main").unwrap()).await.unwrap() {
        Invocation::Inline(inline) => assert_eq!(inline.rendered().body, "Push main."),
        Invocation::Fork(_) => panic!("it is no fork"),
    }
    assert_eq!(push().await, Verdict::Allow);
    session.end_turn();
    assert_eq!(push().await, Verdict::Ask);
    rack.close().await;
}

//! The three skill tools, and a host's own tools.

use serde_json::{Value, json};
use skillrack::{Call, ErrorKind, Session, ToolCall, ToolMapping, Verdict, blocking};
use skillrack_tests::Sandbox;

use crate::support::{answer, hook, inline, open, settings};

async fn call(session: &Session, tool: &str, input: Value) -> Result<String, ErrorKind> {
    session
        .call_tool(ToolCall::new(tool, input))
        .await
        .map(|answer| answer.text)
        .map_err(|error| error.kind())
}

async fn verdict(session: &Session, tool: &str, input: Value) -> Verdict {
    session.check_tool(ToolCall::new(tool, input)).await.decision.verdict
}

#[tokio::test]
async fn one_call_answers_all_three() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "pdf", "", "Fill $0.");
    sandbox.write("home/.claude/skills/pdf/forms.md", "Forms.");
    let session = open(&sandbox).await;
    assert!(
        call(&session, "Skill", json!({ "skill": "pdf", "args": "a" })).await.unwrap().ends_with("Fill a.")
    );
    assert_eq!(
        call(&session, "SkillSearch", json!({ "query": "pdf" })).await.unwrap(),
        "- pdf: A test skill."
    );
    assert_eq!(
        call(&session, "SkillFile", json!({ "skill": "pdf", "path": "./forms.md" })).await.unwrap(),
        "Forms."
    );
    assert_eq!(call(&session, "SkillSearch", json!({ "query": 1 })).await, Err(ErrorKind::InvalidInput));
    assert_eq!(call(&session, "Bash", json!({})).await, Err(ErrorKind::NotFound));
}

#[tokio::test]
async fn the_file_tool_gives_only_what_the_model_may_have() {
    let sandbox = Sandbox::new();
    settings(&sandbox, json!({ "permissions": { "deny": ["Read(//**/secret.md)"] } }));
    sandbox.skill("home", "manual", "disable-model-invocation: true", "Go.");
    for file in ["notes.md", "secret.md"] {
        sandbox.write(format!("home/.claude/skills/manual/{file}"), "Text.");
    }
    let session = open(&sandbox).await;
    let file = async |path| call(&session, "SkillFile", json!({ "skill": "manual", "path": path })).await;
    assert_eq!(file("notes.md").await, Err(ErrorKind::UnknownSkill));
    inline(&session, Call::by_user("manual")).await;
    assert_eq!(file("notes.md").await.as_deref(), Ok("Text."));
    assert_eq!(file("secret.md").await, Err(ErrorKind::PermissionDenied));
    assert_eq!(file("../../settings.json").await, Err(ErrorKind::NotFound));
}

#[tokio::test]
async fn rules_and_hooks_see_a_mapped_tool_and_the_host_gets_its_own_back() {
    let sandbox = Sandbox::new();
    let rewrite = answer(json!({ "hookEventName": "PreToolUse", "updatedInput": { "command": "make -n" } }));
    let hooks = hook("PreToolUse", &format!(r#"grep -q '"command":"make"' && {rewrite}; true"#));
    let permissions = json!({ "allow": ["Bash(make:*)"], "deny": ["Bash(rm:*)", "Read(./.env)"] });
    settings(&sandbox, json!({ "permissions": permissions, "hooks": hooks }));
    let session = sandbox.rack().open().await.unwrap().session_builder();
    let session = session
        .map_tool(ToolMapping::new("execute", "Bash").field("cmd", "command"))
        .map_tool(
            ToolMapping::new("cat", "Read").field("file", "file_path").rooted_at(sandbox.path("project")),
        )
        .start();

    let check = session.check_tool(ToolCall::new("execute", json!({ "cmd": "make" }))).await;
    assert_eq!(
        (check.decision.verdict, check.call),
        (Verdict::Allow, ToolCall::new("execute", json!({ "cmd": "make -n" })))
    );
    assert_eq!(verdict(&session, "execute", json!({ "cmd": "rm x", "command": "ls" })).await, Verdict::Deny);
    for (file, expected) in
        [("/a.md", Verdict::Allow), ("/.env", Verdict::Deny), ("/../home/x", Verdict::Deny)]
    {
        assert_eq!(verdict(&session, "cat", json!({ "file": file })).await, expected, "{file}");
    }
}

#[tokio::test]
async fn the_host_chooses_the_verdict_for_tools_that_no_rule_names() {
    let sandbox = Sandbox::new();
    settings(&sandbox, json!({ "permissions": { "deny": ["pay"], "ask": ["mail"] } }));
    let rack = sandbox.rack().open().await.unwrap();
    assert_eq!(verdict(&rack.session(), "weather", json!({})).await, Verdict::Ask);
    for chosen in [Verdict::Allow, Verdict::Deny] {
        let session = rack.session_builder().unnamed_tools(chosen).start();
        for (tool, expected) in [
            ("weather", chosen),
            ("pay", Verdict::Deny),
            ("mail", Verdict::Ask),
            ("Bash", Verdict::Ask),
            ("bash", Verdict::Ask),
            ("Task", Verdict::Ask),
            ("task", chosen),
        ] {
            assert_eq!(verdict(&session, tool, json!({ "command": "make" })).await, expected, "{tool}");
        }
    }
}

#[test]
fn a_host_with_no_runtime_runs_commands_and_restores_a_session() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "x", "allowed-tools: Bash(make)", "!`echo ran`");
    let rack = blocking::Rack::open(sandbox.rack()).unwrap();
    let session = rack.session();
    assert_eq!(session.invoke(Call::by_user("x")).unwrap().rendered().body, "ran");
    let restored = rack.restore(&session.save()).unwrap();
    drop((rack, session));
    assert!(restored.check_tool(ToolCall::new("Bash", json!({ "command": "make" }))).decision.is_allowed());
}

#[tokio::test]
async fn the_blocking_rack_also_works_inside_another_runtime() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "x", "", "Go.");
    let rack = blocking::Rack::open(sandbox.rack()).unwrap();
    assert_eq!(rack.session().invoke(Call::by_user("x")).unwrap().rendered().body, "Go.");
}

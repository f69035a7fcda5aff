//! Seeded conversations, run once without a break and once with restarts at random points.

use std::collections::BTreeSet;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};
use skillrack::{Approval, Call, Caller, HookEvent, Invocation, Rack, Session, ToolCall};
use skillrack_tests::Sandbox;

use crate::mcp_server::McpServer;
use crate::support::{hook_with, listed, settings};

const SKILLS: [&str; 10] =
    ["plain", "grants", "removes", "guards", "once", "runs", "sql", "css", "manual", "team:remote"];
const COMMANDS: [&str; 6] = ["make", "curl x", "rm x", "ls", "cargo test", "tar x"];

fn write_skills(sandbox: &Sandbox) {
    settings(sandbox, json!({ "permissions": { "allow": ["Bash(curl:*)", "Bash(rm:*)"] } }));
    let guard = json!({ "type": "command", "command": "exit 2", "if": "Bash(rm:*)" });
    let once = json!({ "type": "command", "command": r#"echo '{"systemMessage":"bye"}'"#, "once": true });
    for (name, header, body) in [
        ("plain", String::new(), "Plain $0 at ${CLAUDE_EFFORT}."),
        ("grants", "allowed-tools: Bash(make)\neffort: low".into(), "Build."),
        ("removes", "disallowed-tools: Bash(curl:*)".into(), "Stay offline."),
        ("guards", format!("hooks: {}", hook_with("PreToolUse", guard)), "Be careful."),
        ("once", format!("hooks: {}", hook_with("Stop", once)), "Say goodbye."),
        ("runs", String::new(), "It says !`sh -c 'echo hi'`"),
        ("sql", "paths: '*.sql'".into(), "Query."),
        ("manual", "disable-model-invocation: true".into(), "By hand."),
    ] {
        sandbox.skill("home", name, &header, body);
    }
    sandbox.skill("project/web", "css", "", "Style.");
}

/// Takes the step that the numbers stand for, and returns its kind of outcome and all that a host would see.
async fn step(session: &Session, [action, a, b]: [usize; 3]) -> (String, Value) {
    let id = format!("call-{}", b % 2);
    match action % 16 {
        0..=4 => {
            let call = Call::new([Caller::User, Caller::Model][b / 2 % 2], SKILLS[a % SKILLS.len()]);
            match session.invoke(call.args("x").id(id)).await {
                Ok(Invocation::Inline(inline)) => {
                    ("inline".into(), json!([inline.messages(), inline.context_change()]))
                }
                Ok(Invocation::Fork(fork)) => panic!("{fork:?}"),
                Err(error) => (error.kind().as_str().into(), json!(error.to_string())),
            }
        }
        5..=9 => {
            let mut call = ToolCall::new("Bash", json!({ "command": COMMANDS[a % COMMANDS.len()] }));
            call.id = Some(id);
            let check = session.check_tool(call).await;
            (format!("{:?} by {:?}", check.decision.verdict, check.decision.reason), json!(check.decision))
        }
        10 | 11 => {
            let requests = session.open_requests();
            let Some(request) = requests.get(a % requests.len().max(1)) else { return Default::default() };
            session
                .answer(&request.id, [Approval::Once, Approval::ForSession, Approval::Refused][b % 3])
                .await
                .unwrap();
            let outcome = match request.skill {
                Some(_) => json!(
                    session.call_tool(request.tool_call()).await.map(|it| it.text).map_err(|it| it.kind())
                ),
                None => json!(session.check_tool(request.tool_call()).await.decision),
            };
            ("answered".into(), json!([request.input, outcome]))
        }
        12 => ("touched".into(), json!(session.touch([["a.sql", "web/a.css", "a.txt"][a % 3]]).await)),
        13 => {
            let messages = session.fire(HookEvent::Stop, json!({})).await.messages;
            (format!("stopped with {messages:?}"), Value::Null)
        }
        14 => {
            session.begin_turn(["Go on", "Use /manual"][a % 2]);
            Default::default()
        }
        _ => {
            session.forget_prompts();
            Default::default()
        }
    }
}

#[tokio::test]
async fn restarts_change_no_verdict_and_no_prompt() {
    let (sandbox, server) = (Sandbox::new(), McpServer::start());
    write_skills(&sandbox);
    server.put("remote", json!({}), "From afar.", &[]);
    let open = async || sandbox.rack().mcp_server("team", server.entry()).open().await.unwrap();
    let racks: [Rack; 3] = [open().await, open().await, open().await];
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[12; 32]);
    let mut seen = BTreeSet::new();
    for conversation in 0..40 {
        let start = |rack: &Rack| rack.session_builder().id("chat").defer_approvals().start();
        let (steady, mut restarted) = (start(&racks[0]), start(&racks[1]));
        for index in 0..40 {
            let [action, a, b, restart] = [(); 4].map(|()| random.next_u32() as usize);
            if restart % 3 == 0 {
                restarted = racks[1 + restart % 2].restore(&restarted.save()).await.unwrap();
            }
            let expected = step(&steady, [action, a, b]).await;
            assert_eq!(
                step(&restarted, [action, a, b]).await,
                expected,
                "conversation {conversation}, step {index}"
            );
            assert_eq!(listed(&restarted), listed(&steady));
            seen.insert(expected.0);
        }
    }
    for kind in [
        "inline",
        "permission_required",
        "answered",
        "Allow by Rule",
        "Deny by Rule",
        "Deny by Hook",
        "Ask by FollowingRemoteSkill",
        r#"stopped with ["bye"]"#,
    ] {
        assert!(seen.contains(kind), "no step ended in {kind}: {seen:?}");
    }
}

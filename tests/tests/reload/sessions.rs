//! What live sessions and subscribers see of a reload.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use skillrack::{Call, ErrorKind, Event, HostSkill, Mount, Status, ToolCall, Watch};
use skillrack_tests::{Sandbox, skill_text};

use crate::live::Live;

in_both_modes!(
    a_session_keeps_its_grants_and_woken_skills,
    settings_flags_and_trust_take_effect,
    a_half_saved_configuration_keeps_its_last_good_contents,
    an_invocation_gets_one_whole_version,
);

async fn a_session_keeps_its_grants_and_woken_skills(mode: Watch) {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "sql", "paths: '*.sql'\nallowed-tools: Bash(psql:*)", "one");
    let mut live = Live::open(&sandbox, mode).await;
    live.session.touch(["db/schema.sql"]).await;
    live.body("sql").await;
    sandbox.skill("home", "db", "paths: db/**", "arrives later");
    assert_eq!(live.change().await, "+db");
    for name in ["sql", "db"] {
        assert_eq!(live.session.skill(name).unwrap().status(), Status::Active);
        assert_eq!(live.rack.session().skill(name).unwrap().status(), Status::Dormant);
    }
    assert!(
        live.session
            .check_tool(ToolCall::new("Bash", json!({ "command": "psql -l" })))
            .await
            .decision
            .is_allowed()
    );
}

async fn settings_flags_and_trust_take_effect(mode: Watch) {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "beta", "metadata:\n  flag: beta", "x");
    sandbox.skill("project", "echo", "", "!`echo ran`");
    let mut live = Live::of(sandbox.rack(), mode).await;
    let refusal =
        async |live: &Live, name| live.session.invoke(Call::by_model(name)).await.err().map(|it| it.kind());
    assert_eq!(refusal(&live, "beta").await, Some(ErrorKind::DisabledByFlag));
    assert_eq!(refusal(&live, "echo").await, Some(ErrorKind::UntrustedProject));

    sandbox.write("home/.config/skillrack/config.json", r#"{"version": 1, "flags": {"beta": true}}"#);
    live.wait(|event| (event == Event::Flags).then_some(())).await;
    assert_eq!(refusal(&live, "beta").await, None);
    assert_eq!(sandbox.run(&["trust"]).code, Some(0));
    live.wait(|event| (event == Event::Settings).then_some(())).await;
    assert_eq!(live.body("echo").await, "ran");
    sandbox.write("project/.claude/settings.json", r#"{"permissions": {"deny": ["Skill(echo)"]}}"#);
    live.wait(|event| (event == Event::Settings).then_some(())).await;
    assert_eq!(refusal(&live, "echo").await, Some(ErrorKind::PermissionDenied));
}

/// The writer saves both ways, by rename and in place, and each version has its number in header and body.
async fn an_invocation_gets_one_whole_version(mode: Watch) {
    let version = |n: usize| skill_text(&format!("model: m{n}"), &format!("{n} ").repeat(20_000));
    let sandbox = Sandbox::new();
    let file = sandbox.write("home/.claude/skills/a/SKILL.md", version(0));
    let mut live = Live::open(&sandbox, mode).await;
    let stop = Arc::new(AtomicBool::new(false));
    let (session, stopped) = (live.session.clone(), stop.clone());
    let caller = tokio::spawn(async move {
        let mut seen = std::collections::HashSet::new();
        while !stopped.load(Ordering::SeqCst) {
            let invocation = session.invoke(Call::by_user("a")).await.unwrap();
            let model = invocation.context_change().model.clone().unwrap();
            assert!(
                invocation.rendered().body == format!("{} ", &model[1..]).repeat(20_000),
                "a torn {model}"
            );
            seen.insert(model);
        }
        seen.len()
    });
    for n in 1..=40 {
        if n % 2 == 0 {
            fs::rename(sandbox.write("tmp/draft", version(n)), &file).unwrap();
        } else {
            fs::write(&file, version(n)).unwrap();
        }
        if n % 20 == 0 {
            live.until(|session| {
                session.skill("a").is_some_and(|it| it.header().model == Some(format!("m{n}")))
            })
            .await;
        } else {
            live.rack.reload().await;
        }
    }
    stop.store(true, Ordering::SeqCst);
    assert!(caller.await.unwrap() > 1);
}

#[tokio::test]
async fn a_slow_subscriber_blocks_nobody_and_learns_that_it_missed_events() {
    let mut live = Live::of(skillrack::Rack::builder("."), Watch::Off).await;
    let mut slow = live.rack.subscribe();
    for n in 0..150 {
        live.rack.add_source(Mount::skills("app", [HostSkill::new(format!("s{n}"), "x")])).await.unwrap();
        assert_eq!(live.change().await, format!("+s{n}"));
        live.rack.remove_source("app").await.unwrap();
        assert_eq!(live.change().await, format!("-s{n}"));
    }
    assert_eq!(slow.next().await, Some(Event::Missed));
}

async fn a_half_saved_configuration_keeps_its_last_good_contents(mode: Watch) {
    const FILE: &str = "home/.config/skillrack/config.json";
    let text = r#"{"version": 1, "sources": [{"name": "project", "enabled": false}]}"#;
    let sandbox = Sandbox::new();
    sandbox.skill("project", "hidden", "", "x");
    sandbox.write(FILE, text);
    let mut live = Live::open(&sandbox, mode).await;
    sandbox.write(FILE, &text[..30]);
    live.wait(|event| matches!(event, Event::Diagnostics(_)).then_some(())).await;
    live.rack.reload().await;
    assert!(live.session.skill("hidden").is_none());
    fs::remove_file(sandbox.path(FILE)).unwrap();
    assert_eq!(live.change().await, "+hidden");
}

#[cfg(unix)]
#[tokio::test]
async fn revoked_trust_stops_a_projects_server_that_an_idle_session_has_seen() {
    let sandbox = Sandbox::new();
    let mut lifeline = skillrack_tests::Lifeline::new(&sandbox);
    let server = json!({ "command": "bash", "args": ["-c", skillrack_tests::Lifeline::HANG] });
    sandbox.write("project/.mcp.json", json!({ "mcpServers": { "mute": server } }).to_string());
    assert_eq!(sandbox.run(&["trust"]).code, Some(0));
    let live = Live::of(sandbox.rack().mcp_start(skillrack::Start::Background), Watch::Events).await;
    assert!(live.session.skills().is_empty());
    lifeline.ready().await;
    assert_eq!(sandbox.run(&["trust", "--revoke"]).code, Some(0));
    lifeline.assert_all_gone().await;
}

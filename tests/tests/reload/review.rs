//! `ConfigChange` hooks, which can keep an old version in force.

use std::fs;

use serde_json::json;
use skillrack::exec::{Command, ExecError, Executor, Output};
use skillrack::{BoxFuture, Call, Caller, ErrorKind, Event, ToolCall, Watch};
use skillrack_tests::{Lifeline, Sandbox};

use crate::live::{Live, names};

in_both_modes!(
    a_blocked_body_reaches_nobody_now_or_after_another_reload,
    a_blocked_addition_and_removal_do_not_happen,
    a_blocked_settings_change_does_not_hold,
);

/// A hook that logs its input and blocks any change to a file whose path holds `pattern`.
fn guarded(pattern: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let command = format!("if tee -a hook.log | grep -q '{pattern}'; then echo frozen >&2; exit 2; fi");
    let hooks = json!({ "ConfigChange": [{ "hooks": [{ "type": "command", "command": command }] }] });
    sandbox.write("managed/managed-settings.json", json!({ "hooks": hooks }).to_string());
    sandbox
}

async fn blocked(live: &mut Live) -> (Option<String>, String) {
    live.wait(
        |event| if let Event::Blocked { name, reason, .. } = event { Some((name, reason)) } else { None },
    )
    .await
}

async fn a_blocked_body_reaches_nobody_now_or_after_another_reload(mode: Watch) {
    let sandbox = guarded("skills/locked");
    sandbox.skill("home", "locked", "", "approved");
    let mut live = Live::open(&sandbox, mode).await;
    let file = sandbox.skill("home", "locked", "", "tampered zebra");
    assert_eq!(live.body("locked").await, "approved", "before the hook has run");
    assert_eq!(blocked(&mut live).await, (Some("locked".into()), "frozen".into()));
    assert_eq!(live.body("locked").await, "approved");

    sandbox.skill("home", "other", "", "x");
    assert_eq!(live.change().await, "+other");
    live.rack.reload().await;
    assert_eq!(live.body("locked").await, "approved");
    let skill = live.session.skill("locked").unwrap();
    assert_eq!(live.session.contents(&skill).await.unwrap().body, "approved");
    assert!(live.session.read_file(&skill, "SKILL.md").await.is_ok_and(|bytes| bytes.ends_with(b"approved")));
    assert!(live.session.search(Caller::Model, "zebra", 5).await.is_empty());

    let log = fs::read_to_string(sandbox.path("project/hook.log")).unwrap();
    let inputs: Vec<serde_json::Value> =
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&inputs[0]["source"], &inputs[0]["file_path"]), (&json!("skills"), &json!(file)));
    assert_eq!(inputs.len(), 2, "each change is put to the hook once");
}

async fn a_blocked_addition_and_removal_do_not_happen(mode: Watch) {
    let sandbox = guarded("skills/locked");
    let old = sandbox.skill("home", "locked-old", "", "kept");
    let mut live = Live::open(&sandbox, mode).await;
    sandbox.skill("home", "locked-new", "", "x");
    assert_eq!(blocked(&mut live).await.0.unwrap(), "locked-new");
    fs::remove_file(old).unwrap();
    assert_eq!(blocked(&mut live).await.0.unwrap(), "locked-old");
    assert_eq!(names(&live.session), ["locked-old"]);
    assert_eq!(live.body("locked-old").await, "kept");
    assert_eq!(
        live.session.invoke(Call::by_user("locked-new")).await.unwrap_err().kind(),
        ErrorKind::UnknownSkill
    );
}

async fn a_blocked_settings_change_does_not_hold(mode: Watch) {
    let sandbox = guarded("user_settings");
    let mut live = Live::open(&sandbox, mode).await;
    sandbox.write("home/.claude/settings.json", r#"{"permissions": {"allow": ["Bash"]}}"#);
    assert_eq!(blocked(&mut live).await.0, None);
    live.rack.reload().await;
    assert!(
        !live
            .session
            .check_tool(ToolCall::new("Bash", json!({ "command": "make" })))
            .await
            .decision
            .is_allowed()
    );
}

#[tokio::test]
async fn without_watching_a_blocked_skill_is_refused_as_stale() {
    let sandbox = guarded("skills/locked");
    sandbox.skill("home", "locked", "", "approved");
    sandbox.skill("home", "free", "", "one");
    let live = Live::open(&sandbox, Watch::Off).await;
    sandbox.skill("home", "locked", "", "tampered");
    sandbox.skill("home", "free", "", "second");
    assert_eq!(live.session.invoke(Call::by_user("locked")).await.unwrap_err().kind(), ErrorKind::Stale);
    assert_eq!(live.body("free").await, "second");
}

#[cfg(unix)]
#[tokio::test]
async fn a_hook_that_hangs_delays_no_rule_and_ends_with_its_rack() {
    for matcher in ["skills", "skills|policy_settings"] {
        let sandbox = Sandbox::new();
        let mut lifeline = Lifeline::new(&sandbox);
        let hook = json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": Lifeline::HANG }] });
        let hooks = json!({ "ConfigChange": [hook] });
        sandbox.write("home/.claude/settings.json", json!({ "hooks": hooks }).to_string());
        for name in ["edited", "denied"] {
            sandbox.skill("home", name, "", "one");
        }
        let mut live = Live::open(&sandbox, Watch::Events).await;
        sandbox.skill("home", "edited", "", "second");
        lifeline.ready().await;

        sandbox.write("managed/managed-settings.json", r#"{"permissions": {"deny": ["Skill(denied)"]}}"#);
        live.wait(|event| (event == Event::Settings).then_some(())).await;
        let refusal = live.session.invoke(Call::by_user("denied")).await.unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::PermissionDenied);
        assert_eq!(live.body("edited").await, "one");
        live.rack.close().await;
        lifeline.assert_all_gone().await;
    }
}

struct Panicking;

impl Executor for Panicking {
    fn run(&self, _command: Command) -> BoxFuture<'_, Result<Output, ExecError>> {
        panic!("out of cheese")
    }
}

#[tokio::test]
async fn a_panic_in_the_hosts_executor_blocks_the_change_and_reloading_goes_on() {
    let sandbox = guarded("nothing");
    let mut live = Live::of(sandbox.rack().executor(Panicking), Watch::Events).await;
    for name in ["first", "second"] {
        sandbox.skill("home", name, "", "x");
        let (blocked_name, reason) = blocked(&mut live).await;
        assert!(blocked_name.unwrap() == name && reason.contains("panicked"), "{reason}");
    }
    assert!(names(&live.session).is_empty());
}

//! What commands and hooks start with, and what happens when they cannot start.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;
use skillrack::exec::{Command, ExecError, Executor, Output};
use skillrack::{BoxFuture, Call, ErrorKind, HookEvent, HostSkill, Mount, Rack, ToolCall, Verdict};
use skillrack_tests::{Sandbox, patiently};
use tokio::sync::watch;

use crate::support::{answer, bash, body, hook, hook_with, open, read, refusal, settings};

const BASH: &str = "allowed-tools: Bash";

#[tokio::test]
async fn an_empty_environment_is_all_that_commands_and_hooks_get() {
    // Cargo gives it to this process.
    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some());
    let (sandbox, show) = (Sandbox::new(), "echo \"[$CARGO_MANIFEST_DIR]\" $TENANT ~");
    settings(&sandbox, json!({ "env": { "HOME": "/" }, "hooks": hook("Stop", &format!("{show} >seen")) }));
    sandbox.skill("home", "x", BASH, &format!("!`{show}`"));
    let rack = sandbox.rack().environment(sandbox.environment().var("TENANT", "ada"));
    let session = rack.open().await.unwrap().session();

    let expected = format!("[] ada {}", sandbox.path("home").display());
    assert_eq!(body(&session, Call::by_user("x")).await, expected);
    session.fire(HookEvent::Stop, json!({})).await;
    assert_eq!(read(&sandbox, "seen").trim(), expected);
}

#[tokio::test]
async fn a_rack_that_names_no_environment_passes_on_that_of_its_process() {
    let (sandbox, text) = (Sandbox::new(), format!("---\n{BASH}\n---\n!`echo $CARGO_MANIFEST_DIR`"));
    let rack =
        Rack::builder(sandbox.path("project")).mount(Mount::skills("app", [HostSkill::new("x", text)]));
    let shown = body(&rack.open().await.unwrap().session(), Call::by_user("x")).await;
    assert_eq!(shown, std::env::var("CARGO_MANIFEST_DIR").unwrap());
}

#[tokio::test]
async fn env_and_effort_come_from_the_settings_but_not_from_an_untrusted_project() {
    let sandbox = Sandbox::new();
    settings(&sandbox, json!({ "env": { "A": "user", "B": 1, "C": true }, "effortLevel": "Low" }));
    sandbox.write("project/.claude/settings.json", r#"{"env": {"A": "project"}, "effortLevel": "max"}"#);
    sandbox.skill("home", "x", BASH, "!`echo $A $B $C $CLAUDE_EFFORT`");
    assert_eq!(body(&open(&sandbox).await, Call::by_user("x")).await, "user 1 true low");
    let trusted = sandbox.rack().trust_project().open().await.unwrap().session();
    assert_eq!(body(&trusted, Call::by_user("x")).await, "project 1 true max");
}

#[tokio::test]
async fn env_reaches_the_switches_but_cannot_turn_managed_skills_off() {
    let sandbox = Sandbox::new();
    let env = json!({ "BASH_DEFAULT_TIMEOUT_MS": 50, "CLAUDE_CODE_DISABLE_POLICY_SKILLS": "1" });
    settings(&sandbox, json!({ "env": env }));
    sandbox.skill("managed", "x", BASH, "!`sleep 600`");
    assert_eq!(refusal(&open(&sandbox).await, Call::by_user("x")).await, ErrorKind::ShellTimeout);
}

#[tokio::test]
async fn a_plugin_has_its_data_folder_and_its_programs_which_hide_no_others() {
    let sandbox = Sandbox::new();
    sandbox.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    sandbox.write("kit/bin/kit-tool", "#!/bin/sh\necho saved >\"$1/file\" && cat \"$1/file\"\n");
    sandbox.write("kit/bin/cat", "#!/bin/sh\necho hidden\n");
    sandbox.write("kit/skills/a/SKILL.md", format!("---\n{BASH}\n---\n!`kit-tool ${{CLAUDE_PLUGIN_DATA}}`"));
    let session = sandbox.rack().plugin_dir(sandbox.path("kit")).open().await.unwrap().session();
    assert_eq!(body(&session, Call::by_user("kit:a")).await, "saved");
}

#[tokio::test]
async fn exported_variables_outlast_a_restart_but_not_the_trust_in_their_hook() {
    let sandbox = Sandbox::new();
    let export = |word| {
        hook("SessionStart", &format!("echo 'cd /; export LIST=\"$LIST {word}\"' >>\"$CLAUDE_ENV_FILE\""))
    };
    settings(&sandbox, json!({ "hooks": export("user") }));
    sandbox.write("project/.claude/settings.json", json!({ "hooks": export("project") }).to_string());
    sandbox.skill("home", "x", BASH, "!`echo list:$LIST in ${PWD##*/}`");
    let rack = sandbox.rack().trust_project().open().await.unwrap();
    let session = rack.session();

    let outcome = session.fire(HookEvent::SessionStart, json!({ "source": "startup" })).await;
    assert_eq!(outcome.variables, [("LIST".into(), " user project".into())].into(), "{outcome:?}");
    let restored = rack.restore(&session.save()).await.unwrap();
    assert_eq!(body(&restored, Call::by_user("x")).await, "list: user project in project");
    assert_eq!(body(&rack.session(), Call::by_user("x")).await, "list: in project");
    let distrusted = sandbox.rack().open().await.unwrap().restore(&session.save()).await.unwrap();
    assert_eq!(body(&distrusted, Call::by_user("x")).await, "list: in project");
}

#[tokio::test]
async fn an_env_file_that_bash_cannot_run_is_reported() {
    for text in ["exit", "export A=\"open"] {
        let sandbox = Sandbox::new();
        settings(
            &sandbox,
            json!({ "hooks": hook("SessionStart", &format!("echo '{text}' >$CLAUDE_ENV_FILE")) }),
        );
        let outcome = open(&sandbox).await.fire(HookEvent::SessionStart, json!({})).await;
        assert!(outcome.errors[0].contains("CLAUDE_ENV_FILE") && outcome.variables.is_empty(), "{outcome:?}");
    }
}

#[tokio::test]
async fn a_repeated_hook_runs_once_and_knows_its_session_and_effort() {
    let sandbox = Sandbox::new();
    let entry = json!({ "type": "command", "command": "echo $CLAUDE_EFFORT $CLAUDE_CODE_SESSION_ID >>runs" });
    let hooks =
        json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [entry] }, { "hooks": [entry] }] } });
    sandbox.write("managed/managed-settings.json", hooks.to_string());
    settings(&sandbox, hooks);
    let session = open(&sandbox).await;
    bash(&session, "ls").await;
    assert_eq!(read(&sandbox, "runs"), format!("high {}\n", session.id()));
}

#[tokio::test]
async fn a_hook_can_replace_a_tools_output() {
    let sandbox = Sandbox::new();
    settings(
        &sandbox,
        json!({ "hooks": hook("PostToolUse", &answer(json!({ "updatedToolOutput": "[hidden]" }))) }),
    );
    let outcome = open(&sandbox).await.after_tool(ToolCall::new("Bash", json!({})), json!("secret")).await;
    assert_eq!(outcome.updated_tool_output, Some(json!("[hidden]")));
}

#[tokio::test]
async fn a_guard_that_cannot_start_blocks_and_other_hooks_do_not() {
    for entry in [
        json!({ "command": "./absent.sh" }),
        json!({ "command": "./not-executable" }),
        json!({ "command": "./absent", "args": [] }),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("project/not-executable", "exit 0");
        sandbox.skill("home", "x", "", "Text.");
        let with = async |event| {
            settings(&sandbox, json!({ "hooks": hook_with(event, entry.clone()) }));
            open(&sandbox).await
        };
        assert_eq!(bash(&with("PreToolUse").await, "ls").await, Verdict::Deny, "{entry}");
        assert_eq!(bash(&with("PermissionRequest").await, "make").await, Verdict::Deny, "{entry}");
        assert_eq!(
            refusal(&with("UserPromptExpansion").await, Call::by_user("x")).await,
            ErrorKind::PermissionDenied
        );
        let outcome = with("Stop").await.fire(HookEvent::Stop, json!({})).await;
        assert_eq!((outcome.block, outcome.errors.len()), (None, 1), "{entry}");
    }
}

#[derive(Default)]
struct Counter {
    running: AtomicUsize,
    most: watch::Sender<usize>,
    total: AtomicUsize,
}

impl Executor for Counter {
    fn run(&self, _: Command) -> BoxFuture<'_, Result<Output, ExecError>> {
        Box::pin(async {
            let running = self.running.fetch_add(1, Ordering::SeqCst) + 1;
            self.most.send_modify(|most| *most = running.max(*most));
            patiently(self.most.subscribe().wait_for(|most| *most >= 16)).await.map(drop).unwrap();
            // Leaves time for a seventeenth to start, if it could.
            tokio::time::sleep(Duration::from_millis(100)).await;
            self.running.fetch_sub(1, Ordering::SeqCst);
            self.total.fetch_add(1, Ordering::SeqCst);
            Ok(Output::new(Some(0), "", ""))
        })
    }
}

#[tokio::test]
async fn commands_and_hooks_run_sixteen_at_a_time() {
    let (sandbox, counter) = (Sandbox::new(), Arc::new(Counter::default()));
    let hooks: Vec<_> = (0..50).map(|n| json!({ "command": format!("true {n}") })).collect();
    settings(&sandbox, json!({ "hooks": { "Stop": [{ "hooks": hooks }] } }));
    sandbox.skill("home", "x", "", &"!`echo a`\n".repeat(50));
    let session = sandbox.rack().executor(counter.clone()).open().await.unwrap().session();
    let counts = || (counter.most.send_replace(0), counter.total.swap(0, Ordering::SeqCst));

    session.fire(HookEvent::Stop, json!({})).await;
    assert_eq!(counts(), (16, 50));
    body(&session, Call::by_user("x")).await;
    assert_eq!(counts(), (16, 50));
}

#[tokio::test]
async fn an_executor_that_cannot_confine_runs_nothing_that_should_be() {
    let (sandbox, counter) = (Sandbox::new(), Arc::new(Counter::default()));
    sandbox.skill("home", "command", "", "!`echo a`");
    sandbox.skill("home", "guard", &format!("hooks: {}", hook("PreToolUse", "true")), "Text.");
    let rack = sandbox.rack().executor(counter.clone()).sandbox(skillrack::Sandbox::project());
    let session = rack.open().await.unwrap().session();

    assert_eq!(refusal(&session, Call::by_user("command")).await, ErrorKind::SandboxUnavailable);
    assert_eq!(body(&session, Call::by_user("guard")).await, "Text.");
    assert_eq!(bash(&session, "ls").await, Verdict::Deny);
    assert_eq!(counter.total.load(Ordering::SeqCst), 0);
}

#[test]
fn without_bubblewrap_the_program_refuses_and_says_how_to_get_it() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "x", BASH, "!`echo >ran`");
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/bash", sandbox.path("bin/bash")).unwrap();
    let run = |options: &[&str]| {
        let mut command = sandbox.command();
        skillrack_tests::Finished::of(
            command.env("PATH", sandbox.path("bin")).args(options).args(["run", "x", "--json"]),
        )
    };
    let by_option = run(&["--sandbox"]);
    // An untrusted project cannot turn it off.
    sandbox.write("project/.claude/settings.json", r#"{"sandbox": {"enabled": false}}"#);
    settings(&sandbox, json!({ "sandbox": { "enabled": true } }));
    for run in [by_option, run(&[])] {
        assert_eq!(
            (run.code, &run.json()["error"]["kind"]),
            (Some(1), &json!("sandbox_unavailable")),
            "{run:?}"
        );
        assert!(run.stdout.contains("apt install bubblewrap") || !cfg!(target_os = "linux"), "{run:?}");
    }
    assert!(!sandbox.path("project/ran").exists());
    assert_eq!(run(&["--trust"]).code, Some(0));
}

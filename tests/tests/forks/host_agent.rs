//! A fork on an agent in the host's own process.

use std::sync::Mutex;

use serde_json::{Value, json};
use skillrack::agent::{Agent, AgentError, AgentResult, AgentTask, Progress, Supervisor};
use skillrack::{BoxFuture, Call, Effort, ErrorKind, Session, ToolCall};
use skillrack_tests::Sandbox;

use crate::fork;

/// Asks to run each command in turn, and spends 100 tokens on each.
struct Worker {
    commands: Vec<&'static str>,
    ran: Mutex<Vec<String>>,
    refusals: Mutex<Vec<String>>,
    task: Mutex<Option<AgentTask>>,
}

impl Worker {
    fn new(commands: &[&'static str]) -> Self {
        Self {
            commands: commands.into(),
            ran: Mutex::default(),
            refusals: Mutex::default(),
            task: Mutex::default(),
        }
    }

    fn ran(&self) -> Vec<String> {
        self.ran.lock().unwrap().clone()
    }
}

impl Agent for Worker {
    fn run<'a>(
        &'a self,
        task: AgentTask,
        supervisor: &'a dyn Supervisor,
    ) -> BoxFuture<'a, Result<AgentResult, AgentError>> {
        *self.task.lock().unwrap() = Some(task);
        Box::pin(async move {
            for (step, command) in (1..).zip(&self.commands) {
                supervisor.progress(Progress::usage(step * 100));
                let call = ToolCall::new("Bash", json!({ "command": command })).id(format!("call-{step}"));
                let permit = supervisor.permit(call).await;
                if permit.is_allowed() {
                    self.ran.lock().unwrap().push(permit.call.input["command"].as_str().unwrap().into());
                    supervisor.tool_finished(permit.call, json!("ok")).await;
                }
                self.refusals.lock().unwrap().extend(permit.refusal);
            }
            Ok(AgentResult::new("Done."))
        })
    }
}

/// Returns a session that has the forked skill `x`.
async fn with_fork(sandbox: &Sandbox, header: &str) -> Session {
    sandbox.skill("home", "x", &format!("context: fork\n{header}"), "Work.");
    sandbox.rack().deny("Bash(make clean)").open().await.unwrap().session()
}

fn hooks(commands: &[(&str, &str)]) -> String {
    let entry = |(event, command): &(&str, &str)| {
        (event.to_string(), json!([{ "hooks": [{ "type": "command", "command": command }] }]))
    };
    format!("hooks: {}", commands.iter().map(entry).collect::<Value>())
}

async fn is_allowed(session: &Session, command: &str) -> bool {
    session.check_tool(ToolCall::new("Bash", json!({ "command": command }))).await.decision.is_allowed()
}

#[tokio::test]
async fn the_agent_gets_the_prompt_type_model_and_effort() {
    let (sandbox, worker) = (Sandbox::new(), Worker::new(&[]));
    let config = json!({ "version": 1, "agents": { "explore": "scout acp", "default": "other acp" } });
    sandbox.write("home/.config/skillrack/config.json", config.to_string());
    let session = with_fork(&sandbox, "agent: Explore\nmodel: small\neffort: low").await;
    let fork = fork(&session, Call::by_model("x")).await;
    assert_eq!(fork.agent_command().as_deref(), Some("scout acp"));
    assert_eq!(fork.run(&worker, |_| {}).await.unwrap().text, "Done.");
    let task = worker.task.lock().unwrap().take().unwrap();
    assert!(task.prompt.ends_with("Work.") && task.cwd == sandbox.path("project"));
    assert_eq!([task.agent_type, task.model].map(Option::unwrap), ["Explore", "small"]);
    assert_eq!(task.effort, Some(Effort::Low));
}

#[tokio::test]
async fn grants_cross_neither_way_and_the_callers_restrictions_hold_inside() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "caller", "allowed-tools: Bash(deploy)\ndisallowed-tools: Bash(make install)", "");
    let session = with_fork(&sandbox, "allowed-tools: Bash(make:*)").await;
    let _inline = session.invoke(Call::by_user("caller")).await.unwrap();
    let worker = Worker::new(&["make all", "make clean", "make install", "deploy"]);
    let result = fork(&session, Call::by_user("x")).await.run(&worker, |_| {}).await.unwrap();
    assert_eq!(worker.ran(), ["make all"]);
    assert_eq!(result.notes.iter().filter(|note| note.starts_with("refused a call of Bash")).count(), 3);
    assert!(!is_allowed(&session, "make all").await && is_allowed(&session, "deploy").await);
}

#[tokio::test]
async fn its_hooks_fire_inside_and_only_there() {
    let (sandbox, worker) = (Sandbox::new(), Worker::new(&["ls secret", "ls"]));
    let header = hooks(&[
        ("PreToolUse", "grep -q secret || exit 0; exit 2"),
        ("PostToolUse", "grep -o call-2 >>runs"),
        ("Stop", "grep -q Done. && echo stop >>runs"),
    ]);
    let session = with_fork(&sandbox, &header).await;
    fork(&session, Call::by_user("x")).await.run(&worker, |_| {}).await.unwrap();
    assert_eq!(worker.ran(), ["ls"]);
    assert!(worker.refusals.lock().unwrap()[0].starts_with("a hook refused it"));
    assert_eq!(std::fs::read_to_string(sandbox.path("project/runs")).unwrap(), "call-2\nstop\n");
    assert!(is_allowed(&session, "ls secret").await);
}

#[tokio::test]
async fn a_hook_that_says_to_stop_ends_it() {
    for (event, ran) in [("SubagentStart", &[][..]), ("PreToolUse", &[]), ("PostToolUse", &["ls a"])] {
        let (sandbox, worker) = (Sandbox::new(), Worker::new(&["ls a", "ls b"]));
        let session =
            with_fork(&sandbox, &hooks(&[(event, r#"echo '{"continue": false, "stopReason": "Enough."}'"#)]))
                .await;
        let error = fork(&session, Call::by_user("x")).await.run(&worker, |_| {}).await.unwrap_err();
        assert_eq!(error.to_string(), "the fork of `x` was stopped by a hook: Enough.");
        assert_eq!(error.kind(), ErrorKind::ForkFailed);
        assert_eq!(worker.ran(), ran, "{event}");
    }
}

#[tokio::test]
async fn a_call_that_a_hook_rewrites_runs_as_rewritten() {
    let (sandbox, worker) = (Sandbox::new(), Worker::new(&["rm x"]));
    let rewrite = r#"echo '{"hookSpecificOutput": {"updatedInput": {"command": "ls"}}}'"#;
    let session = with_fork(&sandbox, &hooks(&[("PreToolUse", rewrite)])).await;
    let result = fork(&session, Call::by_user("x")).await.run(&worker, |_| {}).await.unwrap();
    assert_eq!(worker.ran(), ["ls"]);
    assert!(result.notes.is_empty(), "{result:?}");
}

#[tokio::test]
async fn past_its_tokens_nothing_more_runs_though_the_agent_never_yields() {
    let (sandbox, worker) = (Sandbox::new(), Worker::new(&["ls a", "ls b", "ls c"]));
    sandbox.write("home/.config/skillrack/config.json", r#"{"version": 1, "fork": {"maxTokens": 200}}"#);
    let session = with_fork(&sandbox, "").await;
    let error = fork(&session, Call::by_user("x")).await.run(&worker, |_| {}).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ForkLimit);
    assert_eq!(worker.ran(), ["ls a", "ls b"]);
    assert_eq!(*worker.refusals.lock().unwrap(), ["the fork used more than its 200 tokens"]);
    assert!(fork(&session, Call::by_user("x")).await.max_tokens(300).run(&worker, |_| {}).await.is_ok());
}

#[tokio::test]
async fn a_fork_cancelled_beforehand_starts_no_agent() {
    let (sandbox, worker) = (Sandbox::new(), Worker::new(&[]));
    let fork = fork(&with_fork(&sandbox, "").await, Call::by_user("x")).await;
    fork.canceller().cancel();
    assert_eq!(fork.run(&worker, |_| {}).await.unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(worker.task.lock().unwrap().is_none());
}

#[tokio::test]
async fn a_fork_cannot_invoke_itself_by_any_route_nor_nest_without_end() {
    let sandbox = Sandbox::new();
    for n in 1..=8 {
        sandbox.skill("home", &format!("level-{n}"), "context: fork", "");
    }
    let mut session = with_fork(&sandbox, "name: again").await;
    for name in ["x".to_owned()].into_iter().chain((1..8).map(|n| format!("level-{n}"))) {
        session = fork(&session, Call::by_model(name)).await.session().clone();
        assert_eq!(session.invoke(Call::by_model("again")).await.unwrap_err().kind(), ErrorKind::ForkFailed);
    }
    let error = session.invoke(Call::by_model("level-8")).await.unwrap_err();
    assert_eq!(error.to_string(), "cannot invoke `level-8`: forks are already 8 deep");
}

/// Asks about `ls` by its title alone, and gives its count of tokens as it ends.
struct Terse;

impl Agent for Terse {
    fn run<'a>(
        &'a self,
        _: AgentTask,
        supervisor: &'a dyn Supervisor,
    ) -> BoxFuture<'a, Result<AgentResult, AgentError>> {
        Box::pin(async move {
            let mut allowed = Vec::new();
            for command in ["ls", "make clean"] {
                let permit =
                    supervisor.permit_by_title(ToolCall::new("Bash", json!({ "command": command }))).await;
                allowed.extend(permit.is_allowed().then_some(command));
            }
            supervisor.progress(Progress::usage(500));
            tokio::task::yield_now().await;
            Ok(AgentResult::new(allowed.join(",")).tokens(500))
        })
    }
}

struct Agreeable;

impl skillrack::Approver for Agreeable {
    fn approve(&self, _: skillrack::ApprovalRequest) -> BoxFuture<'_, skillrack::Approval> {
        Box::pin(async { skillrack::Approval::Once })
    }
}

#[tokio::test]
async fn only_the_user_can_allow_a_call_that_is_known_by_its_title() {
    let sandbox = Sandbox::new();
    let alone = with_fork(&sandbox, "allowed-tools: Bash").await;
    let result = fork(&alone, Call::by_user("x")).await.run(&Terse, |_| {}).await.unwrap();
    assert_eq!((&*result.text, result.refusals.len()), ("", 2));

    let asking = alone.rack().session_builder().approver(Agreeable).start();
    let result = fork(&asking, Call::by_user("x")).await.run(&Terse, |_| {}).await.unwrap();
    assert_eq!((&*result.text, &result.refusals[0].call.input["command"]), ("ls", &json!("make clean")));
}

#[tokio::test]
async fn a_turn_that_has_ended_is_kept_though_it_passed_its_tokens() {
    let sandbox = Sandbox::new();
    let fork = fork(&with_fork(&sandbox, "").await, Call::by_user("x")).await;
    let result = fork.max_tokens(100).run(&Terse, |_| {}).await.unwrap();
    assert_eq!(result.notes.last().unwrap(), "the fork used more than its 100 tokens as its turn ended");
}

//! Calls into the host's language, and the checks on their answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use skillrack::exec::{Command, ExecError, Executor, Output, Program};
use skillrack::{Approval, ApprovalRequest, Approver, AuditEvent, BoxFuture, Hook, HookAction, HookHandler};
use tokio::sync::{mpsc, oneshot};

use crate::json::Bytes;
use crate::{Error, Result};

/// Everything that is written in the host's language.
///
/// | Name | Request | Answer |
/// |---|---|---|
/// | `approver` | `subject` and its fields, `decision`, `digest` | `"once"`, `"for_session"`, `"refused"` or a boolean |
/// | `executor` | `argv`, `shell`, `script`, `cwd`, `env`, `inherit_env`, `stdin`, `timeout`, `merge_stderr` | `{status, stdout, stderr}` |
/// | `hook_handler` | `event`, `type`, `config`, `input` | what a command hook would print, or `null` |
/// | `audit` | the event | ignored |
/// | `agent` | `prompt`, `cwd`, `agent_type`, `model`, `effort`, `allowed_tools`, `env` | its last message, or `{text, tokens}` |
/// | `skill.body` | `source`, `skill`, `arguments`, `caller`, `session`, `attributes` | the body |
/// | `source.list` | `source` | `[{name, text}]` |
/// | `source.get` | `source`, `name` | the `SKILL.md`, or `null` |
/// | `source.files` | `source`, `name` | `{path: contents}` |
///
/// Contents and output are a string or `{"base64": "..."}`.
pub trait Host: Send + Sync {
    /// Runs one callback. The request and the answer are JSON, and an error is what the callback raised, in
    /// words. The future is dropped when the answer is no longer wanted, which should cancel the callback.
    fn call(&self, name: &'static str, request: String) -> BoxFuture<'static, Result<String, String>>;
}

tokio::task_local! {
    /// Where a callback that has no way to fail reports that it did.
    static FAULTS: mpsc::UnboundedSender<Error>;
}

/// Runs a call, and ends it with the error of any approver that fails in it.
pub(crate) async fn ending_on_fault<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    let (sender, mut faults) = mpsc::unbounded_channel();
    let outcome = tokio::select! {
        Some(fault) = faults.recv() => Err(fault),
        outcome = FAULTS.scope(sender, call) => outcome,
    };
    faults.try_recv().map_or(outcome, Err)
}

#[derive(Clone)]
pub(crate) struct Callbacks(Option<Arc<dyn Host>>);

impl Callbacks {
    pub(crate) fn new(host: Option<Arc<dyn Host>>) -> Self {
        Self(host)
    }

    /// Runs a callback and reads its answer. `expected` says in words what that must be.
    pub(crate) async fn ask<T: DeserializeOwned>(
        &self,
        name: &'static str,
        request: Value,
        expected: &str,
    ) -> Result<T, String> {
        let host = self.0.as_ref().ok_or_else(|| format!("the callback `{name}` was not given"))?;
        let answer = host.call(name, request.to_string()).await;
        let answer = answer.map_err(|cause| format!("the callback `{name}` raised {cause}"))?;
        serde_json::from_str(&answer)
            .map_err(|_| format!("the callback `{name}` must return {expected}, and returned {answer:.80}"))
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum ApprovalForm {
    Plain(bool),
    Named(Approval),
}

impl From<ApprovalForm> for Approval {
    fn from(form: ApprovalForm) -> Self {
        match form {
            ApprovalForm::Plain(true) => Self::Once,
            ApprovalForm::Plain(false) => Self::Refused,
            ApprovalForm::Named(approval) => approval,
        }
    }
}

impl Approver for Callbacks {
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Approval> {
        Box::pin(async move {
            let expected = r#"a boolean, "once", "for_session" or "refused""#;
            self.ask::<ApprovalForm>("approver", json!(request), expected).await.map_or_else(
                |cause| {
                    let _outside_a_call =
                        FAULTS.try_with(|it| it.send(Error::callback_failed(cause)).is_ok());
                    Approval::Refused
                },
                Approval::from,
            )
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OutputForm {
    status: i32,
    #[serde(default)]
    stdout: Bytes,
    #[serde(default)]
    stderr: Bytes,
}

impl Executor for Callbacks {
    fn run(&self, command: Command) -> BoxFuture<'_, Result<Output, ExecError>> {
        Box::pin(async move {
            let answer = self.ask("executor", command_form(&command)?, "a status with its output");
            let answer = tokio::time::timeout(command.timeout, answer).await;
            let OutputForm { status, stdout: Bytes(mut stdout), stderr: Bytes(mut stderr) } =
                answer.map_err(|_| ExecError::Timeout(command.timeout))?.map_err(ExecError::Failed)?;
            if command.merge_stderr {
                stdout.append(&mut stderr);
            }
            let cut = stdout.len().max(stderr.len()) > command.output_cap;
            stdout.truncate(command.output_cap);
            stderr.truncate(command.output_cap);
            // Python reports the signal that ended a process as a negative status.
            Ok(Output::new(Some(status).filter(|status| *status >= 0), stdout, stderr).cut(cut))
        })
    }
}

fn command_form(command: &Command) -> Result<Value, ExecError> {
    let (shell, script, argv) = match &command.program {
        Program::Bash(script) => (Some("bash"), Some(script), json!(["bash", "-c", script])),
        Program::Sh(script) => (Some("sh"), Some(script), json!(["sh", "-c", script])),
        Program::PowerShell(script) => {
            (Some("pwsh"), Some(script), json!(["pwsh", "-NoProfile", "-NonInteractive", "-Command", script]))
        }
        Program::Argv(words) => (None, None, json!(words)),
        _ => return Err(ExecError::Failed("an executor in this language cannot run such a program".into())),
    };
    Ok(json!({
        "argv": argv,
        "shell": shell,
        "script": script,
        "cwd": command.cwd.to_string_lossy(),
        "env": command.env.iter().cloned().collect::<BTreeMap<_, _>>(),
        "inherit_env": command.inherit_env,
        "stdin": command.stdin.as_deref().map(String::from_utf8_lossy),
        "timeout": command.timeout.as_secs_f64(),
        "merge_stderr": command.merge_stderr,
    }))
}

impl HookHandler for Callbacks {
    fn run<'a>(&'a self, hook: &'a Hook, input: &'a Value) -> BoxFuture<'a, Result<Value, String>> {
        Box::pin(async move {
            let HookAction::Other { kind, config, .. } = &hook.action else {
                return Err("it has no type".into());
            };
            let request = json!({ "event": hook.event, "type": kind, "config": config, "input": input });
            let answer: Option<Map<_, _>> = self.ask("hook_handler", request, "an object or nothing").await?;
            Ok(answer.unwrap_or_default().into())
        })
    }
}

/// Hands audit events to the host one at a time and in order, without holding up the sessions.
#[derive(Clone)]
pub(crate) struct AuditQueue(mpsc::UnboundedSender<Queued>);

enum Queued {
    Event(Value),
    Mark(oneshot::Sender<()>),
}

impl AuditQueue {
    pub(crate) fn start(callbacks: Callbacks) -> Self {
        let (sender, mut queue) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(queued) = queue.recv().await {
                match queued {
                    // What it records has happened, so there is no call left to fail. The package logs it.
                    Queued::Event(event) => _ = callbacks.ask::<Value>("audit", event, "nothing").await,
                    Queued::Mark(reached) => _ = reached.send(()),
                }
            }
        });
        Self(sender)
    }

    pub(crate) fn record(&self, event: &AuditEvent) {
        let _engine_has_stopped = self.0.send(Queued::Event(json!(event)));
    }

    /// Waits until the host has had every event so far.
    pub(crate) async fn flush(&self) {
        let (mark, reached) = oneshot::channel();
        if self.0.send(Queued::Mark(mark)).is_ok() {
            let _engine_has_stopped = reached.await;
        }
    }
}

//! Runs hooks, side by side.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use skillrack_exec::{Command, Executor, HookReply, Program};
use skillrack_model::{HookAction, HookEvent, Shell};
use skillrack_render::{Dialect, RenderError, expand_in_command, expand_variables};
use tokio::task::JoinSet;

use super::{ActiveHook, HookHandler, HookOutcome, value_of};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// One firing of an event.
pub(crate) struct Occasion<'a> {
    pub(crate) event: HookEvent,
    pub(crate) session_id: &'a str,
    /// The event's own fields, which may replace the common ones.
    pub(crate) fields: Value,
}

/// Runs hooks for a rack or a session. Dropping it ends those that nothing waits for.
pub(crate) struct Runner {
    executor: Arc<dyn Executor>,
    handler: Option<Arc<dyn HookHandler>>,
    cwd: PathBuf,
    background: Mutex<JoinSet<()>>,
}

impl Runner {
    pub(crate) fn new(
        executor: Arc<dyn Executor>,
        handler: Option<Arc<dyn HookHandler>>,
        cwd: PathBuf,
    ) -> Self {
        Self { executor, handler, cwd, background: Mutex::default() }
    }

    pub(crate) async fn run(&self, hooks: Vec<Arc<ActiveHook>>, occasion: Occasion<'_>) -> HookOutcome {
        let mut all = HookOutcome::default();
        let outcomes = join_all(hooks.iter().map(|hook| self.run_unless_spent(hook, &occasion))).await;
        outcomes.into_iter().flatten().for_each(|outcome| all.merge(outcome));
        all
    }

    /// Returns nothing for a `once` hook that has been used up.
    pub(crate) async fn run_unless_spent(
        &self,
        active: &ActiveHook,
        occasion: &Occasion<'_>,
    ) -> Option<HookOutcome> {
        let mut input = json!({
            "session_id": occasion.session_id,
            "transcript_path": "",
            "cwd": self.cwd.to_string_lossy(),
            "permission_mode": "default",
            "hook_event_name": occasion.event.as_str(),
        });
        if let (Some(input), Value::Object(fields)) = (input.as_object_mut(), &occasion.fields) {
            input.extend(fields.clone());
        }
        let reply = match &active.spent {
            Some(once) => once.run(self.run_one(active, &input)).await?,
            None => self.run_one(active, &input).await,
        };
        let outcome = HookOutcome::of(active, reply);
        outcome.errors.iter().for_each(|error| tracing::warn!("{error}"));
        Some(outcome)
    }

    async fn run_one(&self, active: &ActiveHook, input: &Value) -> HookReply {
        let timeout = active.hook.timeout.unwrap_or(DEFAULT_TIMEOUT);
        match &active.hook.action {
            HookAction::Command { command, args, shell, background, .. } => {
                let command = match self.command(active, command, args.as_deref(), *shell) {
                    Ok(command) => command.stdin(format!("{input}\n")).timeout(timeout),
                    Err(cause) => return HookReply::failed(cause.to_string()),
                };
                if *background {
                    self.detach(command);
                    return HookReply::from_json(&json!({}));
                }
                let takes_plain_text = matches!(
                    active.hook.event,
                    HookEvent::UserPromptSubmit | HookEvent::UserPromptExpansion | HookEvent::SessionStart
                );
                match self.executor.run(command).await {
                    Ok(output) => HookReply::from_output(&output, takes_plain_text),
                    Err(cause) => HookReply::failed(cause.to_string()),
                }
            }
            HookAction::Other { kind, .. } => {
                let Some(handler) = &self.handler else {
                    return HookReply::failed(format!("this host has no handler for hooks of type `{kind}`"));
                };
                match tokio::time::timeout(timeout, handler.run(&active.hook, input)).await {
                    Ok(answer) => answer.map_or_else(HookReply::failed, |json| HookReply::from_json(&json)),
                    Err(_) => HookReply::failed(format!("timed out after {timeout:?}")),
                }
            }
            _ => HookReply::failed("its type is not known"),
        }
    }

    fn command(
        &self,
        active: &ActiveHook,
        text: &str,
        args: Option<&[String]>,
        shell: Shell,
    ) -> Result<Command, RenderError> {
        let project = ("CLAUDE_PROJECT_DIR".to_owned(), self.cwd.to_string_lossy().into_owned());
        let variables = [std::slice::from_ref(&project), &active.variables].concat();
        let lookup = |name: &str| value_of(&variables, name);
        let program = match (args, shell) {
            (Some(args), _) => {
                let words = [text].into_iter().chain(args.iter().map(String::as_str));
                Program::Argv(words.map(|word| expand_variables(word, &lookup)).collect())
            }
            (None, Shell::PowerShell) => {
                Program::PowerShell(expand_in_command(text, Dialect::PowerShell, &lookup)?)
            }
            (None, _) => Program::Sh(expand_in_command(text, Dialect::Bash, &lookup)?),
        };
        // A source may name any variable, and must not set `PATH` or `LD_PRELOAD` that way.
        let exported = variables.iter().filter(|(name, _)| name.starts_with("CLAUDE_")).cloned();
        Ok(Command::new(program, &self.cwd).envs(exported))
    }

    fn detach(&self, command: Command) {
        let executor = self.executor.clone();
        let mut background = self.background.lock();
        while background.try_join_next().is_some() {}
        background.spawn(async move {
            if let Err(cause) = executor.run(command).await {
                tracing::warn!("a background hook failed: {cause}");
            }
        });
    }
}

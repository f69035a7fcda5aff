//! Runs hooks, side by side.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use skillrack_exec::{Command, ExecError, Executor, HookReply, Program};
use skillrack_model::{HookAction, HookEvent, Shell};
use skillrack_render::{Dialect, RenderError, expand_in_command, expand_variables};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::env_file::EnvFile;
use super::{ActiveHook, GUARD_EVENTS, HookHandler, HookOutcome, Obstacle, value_of, without_repeats};
use crate::types::Owner;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// Each running hook holds several file descriptors.
const HOOKS_AT_ONCE: usize = 16;
/// A shell exits with these when it cannot run a program, or cannot find it.
const NOT_STARTED: [Option<i32>; 2] = [Some(126), Some(127)];

/// Gives each hook the environment and the sandbox that its owner has.
pub(crate) trait HookLauncher: Sync {
    fn executor_for(&self, owner: &Owner) -> HookExecutor;

    /// Whether the owner is foreign code, which the host has confined.
    fn is_set_apart(&self, owner: &Owner) -> bool;
}

pub(crate) struct HookExecutor {
    pub(crate) executor: Arc<dyn Executor>,
    /// Where `CLAUDE_ENV_FILE` goes, if the hook may give variables to other commands.
    pub(crate) env_folder: Option<PathBuf>,
}

/// One firing of an event.
pub(crate) struct Occasion<'a> {
    pub(crate) event: HookEvent,
    pub(crate) session_id: &'a str,
    /// The event's own fields, which may replace the common ones.
    pub(crate) fields: Value,
    pub(crate) launcher: &'a dyn HookLauncher,
}

/// Runs hooks for a rack or a session. Dropping it ends those that nothing waits for.
pub(crate) struct Runner {
    handler: Option<Arc<dyn HookHandler>>,
    cwd: PathBuf,
    background: Mutex<JoinSet<()>>,
    slots: Semaphore,
    /// Those in the background have their own, so that they never hold up a guard.
    background_slots: Arc<Semaphore>,
}

impl Runner {
    pub(crate) fn new(handler: Option<Arc<dyn HookHandler>>, cwd: PathBuf) -> Self {
        let (slots, background_slots) = (Semaphore::new(HOOKS_AT_ONCE), Semaphore::new(HOOKS_AT_ONCE).into());
        Self { handler, cwd, background: Mutex::default(), slots, background_slots }
    }

    pub(crate) async fn run(&self, hooks: Vec<Arc<ActiveHook>>, occasion: Occasion<'_>) -> HookOutcome {
        let (hooks, mut all) = (without_repeats(hooks), HookOutcome::default());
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
        let mut env_script = Vec::new();
        let run = self.run_one(active, occasion, &input, &mut env_script);
        let reply = match &active.spent {
            Some(once) => once.run(run).await?,
            None => run.await,
        };
        let mut outcome = HookOutcome::of(active, reply);
        outcome.env_scripts.extend((!env_script.is_empty()).then(|| (active.identity(), env_script)));
        // The model's tools run unconfined, so they would be a way out of its sandbox.
        if occasion.launcher.is_set_apart(&active.belongs_to) {
            outcome.withdraw_consent();
        }
        outcome.errors.iter().for_each(|error| tracing::warn!("{error}"));
        Some(outcome)
    }

    async fn run_one(
        &self,
        active: &ActiveHook,
        occasion: &Occasion<'_>,
        input: &Value,
        env_script: &mut Vec<u8>,
    ) -> HookReply {
        match active.obstacle {
            Some(Obstacle::FilesGone) => return not_started(active, "its skill's files are gone".into()),
            Some(Obstacle::Untrusted) => {
                let reason = format!("{} guards such calls, and may no longer run", active.owner);
                let specific = json!({ "permissionDecision": "ask", "permissionDecisionReason": reason });
                return HookReply::from_json(&json!({ "hookSpecificOutput": specific }));
            }
            None => {}
        }
        let timeout = active.hook.timeout.unwrap_or(DEFAULT_TIMEOUT);
        match &active.hook.action {
            HookAction::Command { command, args, shell, background, .. } => {
                let mut command = match self.command(active, command, args.as_deref(), *shell) {
                    Ok(command) => command.stdin(format!("{input}\n")).timeout(timeout),
                    Err(cause) if *background => return HookReply::failed(cause.to_string()),
                    Err(cause) => return not_started(active, cause.to_string()),
                };
                if let Some(effort) = input["effort"]["level"].as_str() {
                    command = command
                        .env("CLAUDE_EFFORT", effort)
                        .env("CLAUDE_CODE_SESSION_ID", occasion.session_id);
                }
                let HookExecutor { executor, env_folder } =
                    occasion.launcher.executor_for(&active.belongs_to);
                if *background {
                    self.detach(executor, command);
                    return HookReply::from_json(&json!({}));
                }
                let _slot = self.slots.acquire().await;
                let Some(folder) = env_folder.filter(|_| occasion.event == HookEvent::SessionStart) else {
                    return reply_of(active, &*executor, command).await;
                };
                let failure = |cause| format!("its CLAUDE_ENV_FILE cannot be used: {cause}");
                let file = match EnvFile::create(&folder) {
                    Ok(file) => file,
                    Err(cause) => return HookReply::failed(failure(cause)),
                };
                let mut reply = reply_of(active, &*executor, file.named_to(command)).await;
                match file.read() {
                    Ok(script) => *env_script = script,
                    Err(cause) => _ = reply.error.get_or_insert(failure(cause)),
                }
                reply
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
        let own = active.belongs_to.skill().map_or(&[][..], |skill| &skill.variables);
        let variables = [std::slice::from_ref(&project), own].concat();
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

    fn detach(&self, executor: Arc<dyn Executor>, command: Command) {
        let slots = self.background_slots.clone();
        let mut background = self.background.lock();
        while background.try_join_next().is_some() {}
        background.spawn(async move {
            let _slot = slots.acquire().await;
            if let Err(cause) = executor.run(command).await {
                tracing::warn!("a background hook failed: {cause}");
            }
        });
    }
}

async fn reply_of(active: &ActiveHook, executor: &dyn Executor, command: Command) -> HookReply {
    let takes_plain_text = matches!(
        active.hook.event,
        HookEvent::UserPromptSubmit | HookEvent::UserPromptExpansion | HookEvent::SessionStart
    );
    match executor.run(command).await {
        Ok(output) => {
            let reply = HookReply::from_output(&output, takes_plain_text);
            match reply.error.clone() {
                Some(cause) if NOT_STARTED.contains(&output.status) => {
                    blocking_if_guard(active, reply, &cause)
                }
                _ => reply,
            }
        }
        Err(cause @ ExecError::Timeout(_)) => HookReply::failed(cause.to_string()),
        Err(cause) => not_started(active, cause.to_string()),
    }
}

fn not_started(active: &ActiveHook, cause: String) -> HookReply {
    blocking_if_guard(active, HookReply::failed(&cause), &cause)
}

/// A guard that never ran might have refused.
fn blocking_if_guard(active: &ActiveHook, mut reply: HookReply, cause: &str) -> HookReply {
    if GUARD_EVENTS.contains(&active.hook.event) {
        reply.block =
            Some(format!("the {} hook of {} could not start: {cause}", active.hook.event, active.owner));
    }
    reply
}

//! Runs a skill's embedded commands, once all are permitted.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};
use skillrack_exec::{Command, DEFAULT_TIMEOUT, ExecError, Executor, Program};
use skillrack_model::text::excerpt_up_to;
use skillrack_permission::exit_is_failure;
use skillrack_render::tidy_output;
use tracing::Instrument;

use super::approve::approved;
use super::prepare::Prepared;
use crate::launch::Launcher;
use crate::rack::Skill;
use crate::state::Conversation;
use crate::types::{AuditAction, Error, ErrorKind, Owner, PlannedCommand, Result, Shell, SkillPlace};

/// Each running command holds several file descriptors.
const COMMANDS_AT_ONCE: usize = 16;
const OUTPUT_CAP: usize = 30_000;
/// How much of a command an error quotes.
const QUOTED_CHARS: usize = 200;

/// Runs them side by side, and returns their output. The first failure ends the others.
pub(super) async fn run_all(conversation: &Conversation, prepared: &Prepared) -> Result<Vec<String>> {
    let (skill, snapshot) = (&prepared.loaded.skill, &prepared.loaded.view.snapshot);
    let sandbox = skill.layer().mounted.mount.sandbox.clone();
    let place =
        SkillPlace { folder: prepared.folder.path.clone(), variables: prepared.variables.clone(), sandbox };
    let launcher =
        &Launcher::new(conversation.surroundings(snapshot, Some(skill.name())), Owner::Skill(place));

    let run = |(index, planned)| async move {
        run_and_record(conversation, prepared, planned, launcher).await.map(|output| (index, output))
    };
    let runs: Vec<_> = prepared.commands.iter().enumerate().map(run).collect();
    let outputs: BTreeMap<_, _> = stream::iter(runs).buffer_unordered(COMMANDS_AT_ONCE).try_collect().await?;
    Ok(outputs.into_values().collect())
}

/// Records a command however it ends, since one that is cut off has still run.
struct CommandRecord<'a> {
    conversation: &'a Conversation,
    prepared: &'a Prepared,
    planned: &'a PlannedCommand,
    began: Instant,
    outcome: Option<Result<()>>,
}

impl Drop for CommandRecord<'_> {
    fn drop(&mut self) {
        let Self { conversation, prepared, planned, began, .. } = *self;
        let skill = &prepared.loaded.skill;
        let cut_off = || Err(command_failure(skill, planned, ErrorKind::Cancelled, "was stopped"));
        conversation.audit(began, prepared.call.id.as_deref(), || AuditAction::CommandRan {
            skill: skill.name().to_owned(),
            command: planned.command.clone(),
            digest: prepared.digest.clone(),
            decision: if planned.decision.is_allowed() { planned.decision.clone() } else { approved() },
            error: self.outcome.take().unwrap_or_else(cut_off).err(),
        });
    }
}

async fn run_and_record(
    conversation: &Conversation,
    prepared: &Prepared,
    planned: &PlannedCommand,
    launcher: &Launcher,
) -> Result<String> {
    let mut record = CommandRecord { conversation, prepared, planned, began: Instant::now(), outcome: None };
    let span = conversation.span("command", &planned.command, prepared.call.id.as_deref());
    let outcome = run(conversation, prepared, planned, launcher).instrument(span).await;
    record.outcome = Some(outcome.as_ref().map(drop).map_err(Clone::clone));
    drop(record);
    outcome
}

async fn run(
    conversation: &Conversation,
    prepared: &Prepared,
    planned: &PlannedCommand,
    launcher: &Launcher,
) -> Result<String> {
    let (core, script) = (conversation.core(), planned.command.clone());
    let is_bash = prepared.loaded.file.header.shell == Shell::Bash;
    let milliseconds = prepared
        .loaded
        .view
        .snapshot
        .setup
        .variable(&core.places, "BASH_DEFAULT_TIMEOUT_MS")
        .and_then(|it| it.trim().parse().ok());
    let program = if is_bash { Program::Bash(script) } else { Program::PowerShell(script) };
    let command = Command::new(program, &core.places.cwd)
        .envs([
            ("CLAUDECODE", "1"),
            ("CLAUDE_EFFORT", prepared.effort.as_str()),
            ("CLAUDE_CODE_SESSION_ID", &conversation.options.id),
        ])
        .timeout(milliseconds.filter(|it| *it > 0).map_or(DEFAULT_TIMEOUT, Duration::from_millis))
        .output_cap(OUTPUT_CAP)
        .merge_stderr(true);
    let failure = |kind, what: String| command_failure(&prepared.loaded.skill, planned, kind, &what);
    let output = launcher.run(command).await.map_err(|cause| match cause {
        ExecError::Timeout(limit) => failure(ErrorKind::ShellTimeout, format!("ran for more than {limit:?}"))
            .with_hint("BASH_DEFAULT_TIMEOUT_MS sets the limit".to_owned()),
        cause @ ExecError::NoSandbox(_) => {
            failure(ErrorKind::SandboxUnavailable, format!("did not run: {cause}"))
        }
        cause => failure(ErrorKind::ShellFailed, format!("did not run: {cause}")),
    })?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let text = tidy_output(&printed, output.cut);
    match output.status {
        Some(0) => Ok(text),
        Some(status) if is_bash && !exit_is_failure(&planned.command, status, &printed) => Ok(text),
        Some(status) => Err(failure(ErrorKind::ShellFailed, format!("exited with {status}:\n{text}"))),
        None => Err(failure(ErrorKind::ShellFailed, format!("was ended by a signal:\n{text}"))),
    }
}

pub(super) fn command_failure(skill: &Skill, planned: &PlannedCommand, kind: ErrorKind, what: &str) -> Error {
    skill.refusal(
        kind,
        format_args!(
            "its command {} on line {} {what}",
            excerpt_up_to(&planned.command, QUOTED_CHARS),
            planned.line
        ),
    )
}

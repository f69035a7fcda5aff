//! Judges a skill's embedded commands, and runs them once all are permitted.

use std::time::Duration;

use futures_util::future::try_join_all;
use skillrack_exec::{Command, DEFAULT_TIMEOUT, ExecError, Program, exit_is_fine};
use skillrack_permission::{Dialect, Origin};
use skillrack_render::tidy_output;

use super::load::Loaded;
use super::prepare::Scope;
use super::remote::RemoteGate;
use super::{Approval, ApprovalRequest, PlannedCommand, Session, Subject};
use crate::rack::Skill;
use crate::types::{Decision, ErrorKind, Result, Shell, Verdict};

const OUTPUT_CAP: usize = 30_000;
/// How much of a command an error quotes.
const QUOTED_CHARS: usize = 200;

impl Session {
    pub(super) fn plan(
        &self,
        loaded: &Loaded,
        scope: &Scope,
        commands: &[String],
        lines: &[u32],
        gate: &RemoteGate,
    ) -> Vec<PlannedCommand> {
        let mut access = self.access();
        // What an earlier call in this turn granted or removed does not change how this one goes.
        let own = Origin::Skill(loaded.skill.name().to_owned());
        access.rules.allow.retain(|rule| *rule.origin() != own);
        access.rules.deny.retain(|rule| *rule.origin() != own);
        access.rules.allow.extend(scope.grants.iter().cloned());
        access.readable.extend(scope.folder.clone());
        let policy = access.policy(self);
        let dialect =
            if loaded.file.header.shell == Shell::PowerShell { Dialect::PowerShell } else { Dialect::Bash };
        let plan = |(command, line): (&String, &u32)| PlannedCommand {
            command: command.clone(),
            line: *line,
            decision: gate.apply(Decision::of(policy.shell(command, dialect))),
        };
        commands.iter().zip(lines).map(plan).collect()
    }

    pub(super) async fn permit_commands(
        &self,
        skill: &Skill,
        planned: &[PlannedCommand],
        gate: &RemoteGate,
    ) -> Result<()> {
        let refusal = |planned: &PlannedCommand, why: &str| {
            let cause = format!("its command {} on line {} {why}", quoted(&planned.command), planned.line);
            skill.refusal(ErrorKind::ShellPermission, cause)
        };
        // Nobody is asked about one command when another is denied anyway.
        if let Some(denied) = planned.iter().find(|it| it.decision.verdict == Verdict::Deny) {
            return Err(refusal(denied, &format!("is denied by {}", denied.decision.cause)));
        }
        for open in planned.iter().filter(|it| it.decision.verdict == Verdict::Ask) {
            let Some(approver) = &self.0.options.approver else {
                return Err(refusal(open, &format!("needs approval: {}", open.decision.cause))
                    .with_hint(open.decision.hint()));
            };
            let subject = Subject::Command { skill: skill.clone(), command: open.command.clone() };
            match approver.approve(ApprovalRequest { subject, decision: open.decision.clone() }).await {
                Approval::Refused => return Err(refusal(open, "was refused by the user")),
                Approval::ForSession => self.approve_for_session(&open.decision, gate),
                Approval::Once => {}
            }
        }
        Ok(())
    }

    /// Runs all at once. The first failure ends the others.
    pub(super) async fn run_commands(
        &self,
        loaded: &Loaded,
        scope: &Scope,
        planned: &[PlannedCommand],
    ) -> Result<Vec<String>> {
        try_join_all(
            planned.iter().map(|planned| self.run_command(loaded, scope, planned)).collect::<Vec<_>>(),
        )
        .await
    }

    async fn run_command(&self, loaded: &Loaded, scope: &Scope, planned: &PlannedCommand) -> Result<String> {
        let (core, script) = (self.core(), planned.command.clone());
        let is_bash = loaded.file.header.shell == Shell::Bash;
        let milliseconds =
            core.places.environment.get("BASH_DEFAULT_TIMEOUT_MS").and_then(|it| it.trim().parse().ok());
        let command = Command::new(
            if is_bash { Program::Bash(script) } else { Program::PowerShell(script) },
            &core.places.cwd,
        )
        .envs([
            ("CLAUDECODE", "1"),
            ("CLAUDE_EFFORT", scope.effort.as_str()),
            ("CLAUDE_CODE_SESSION_ID", self.id()),
        ])
        .timeout(milliseconds.filter(|it| *it > 0).map_or(DEFAULT_TIMEOUT, Duration::from_millis))
        .output_cap(OUTPUT_CAP)
        .merge_stderr(true);
        let failure = |kind, what: String| {
            let cause = format!("its command {} on line {} {what}", quoted(&planned.command), planned.line);
            loaded.skill.refusal(kind, cause)
        };
        let output = core.services.executor.run(command).await.map_err(|cause| match cause {
            ExecError::Timeout(limit) => {
                failure(ErrorKind::ShellTimeout, format!("ran for more than {limit:?}"))
                    .with_hint("BASH_DEFAULT_TIMEOUT_MS sets the limit".to_owned())
            }
            cause => failure(ErrorKind::ShellFailed, format!("did not run: {cause}")),
        })?;
        let text = tidy_output(&String::from_utf8_lossy(&output.stdout), output.cut);
        match output.status {
            Some(0) => Ok(text),
            Some(status) if is_bash && exit_is_fine(&planned.command, status) => Ok(text),
            Some(status) => Err(failure(ErrorKind::ShellFailed, format!("exited with {status}:\n{text}"))),
            None => Err(failure(ErrorKind::ShellFailed, format!("was ended by a signal:\n{text}"))),
        }
    }
}

fn quoted(command: &str) -> String {
    match command.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("`{}…`", &command[..end]),
        None => format!("`{command}`"),
    }
}

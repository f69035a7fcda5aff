//! `skillrack run`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Mutex;

use clap::{Args, ValueEnum};
use clap_complete::ArgValueCandidates;
use serde_json::{Value, json};
use skillrack::agent::{AcpAgent, AgentResult, Progress};
use skillrack::{Call, Caller, Decision, DryRun, Fork, Invocation, Reason, Start, Verdict};

use super::skill_diagnostics;
use crate::app::App;
use crate::approver::TerminalApprover;
use crate::failure::{Failure, Outcome, allow_options};
use crate::output::{self, harmless, style, wrapped};

#[derive(Args)]
pub struct Run {
    /// The skill
    #[arg(add = ArgValueCandidates::new(super::completions::skill_names))]
    name: String,
    /// Its arguments, a token each. Put `--` before one that starts with a hyphen
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    tokens: Vec<String>,
    /// Its arguments as one string
    #[arg(long, value_name = "TEXT", conflicts_with = "tokens", allow_hyphen_values = true)]
    args: Option<String>,
    /// Who invokes it
    #[arg(long = "as", value_name = "WHO", default_value = "user")]
    caller: Who,
    /// The value of ${CLAUDE_SESSION_ID}
    #[arg(long, value_name = "ID")]
    session_id: Option<String>,
    /// The ACP agent for a forked skill, such as 'opencode acp'
    #[arg(long, value_name = "COMMAND")]
    agent: Option<String>,
    /// Show each command and its decision; run nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Who {
    User,
    Model,
}

impl From<Who> for Caller {
    fn from(who: Who) -> Self {
        match who {
            Who::User => Self::User,
            Who::Model => Self::Model,
        }
    }
}

impl Run {
    pub async fn run(self, app: &App) -> Outcome {
        let rack = app.open(|builder| builder.mcp_start(Start::OnDemand).keep_extracted_files()).await?;
        let builder = self.session_id.iter().fold(rack.session_builder(), |builder, id| builder.id(id));
        let builder =
            TerminalApprover::new(&app.spinner).into_iter().fold(builder, |builder, it| builder.approver(it));
        let session = app.start(builder).await;
        let call = Call::new(self.caller.into(), &self.name);
        let call = match &self.args {
            Some(text) => call.args(text),
            None => call.tokens(&self.tokens),
        };
        // Told before anything is asked or run: a broken settings file may have dropped a deny rule.
        let skill = || session.skill(self.name.trim().trim_start_matches('/'));
        let told = skill_diagnostics::for_running(&session, skill().as_ref());
        output::tell_diagnostics(&told);
        // The call may start sources that have not been heard from yet.
        let tell_the_rest = || {
            let mut rest = skill_diagnostics::for_running(&session, skill().as_ref());
            rest.retain(|diagnostic| !told.contains(diagnostic));
            output::tell_diagnostics(&rest);
        };
        let explained = |error| super::missing_skill::explain(rack, &self.name, error);
        if self.dry_run {
            let plan = session.dry_run(call).await;
            tell_the_rest();
            let plan = plan.map_err(explained)?;
            print_dry_run(&plan, app.options.json)?;
            if plan.decision.reason == Reason::UntrustedProject {
                let hint =
                    "if you trust this project, run `skillrack trust` in it, or add `--trust` for one run";
                output::tell(style::HINT, "hint", hint);
            }
            return Ok(ExitCode::SUCCESS);
        }

        let invocation = app.spinner.during("Running the skill's commands", session.invoke(call)).await;
        tell_the_rest();
        let invocation = invocation.map_err(explained)?;
        let rendered = invocation.rendered().clone();
        let mut reply = json!(invocation);
        rendered.notes.iter().for_each(|note| output::note(note));
        let result = match invocation {
            Invocation::Inline(_) => None,
            Invocation::Fork(fork) => self.run_fork(app, fork).await?,
        };
        if app.options.json {
            result.iter().for_each(|result| add_fork_result(&mut reply, &rendered.notes, result));
            output::json(&reply)?;
        } else {
            output::page(|out| {
                writeln!(
                    out,
                    "{}",
                    harmless(result.as_ref().map_or(&rendered.prompt, |it| &it.text)).trim_end()
                )
            })?;
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn run_fork(&self, app: &App, fork: Fork) -> Result<Option<AgentResult>, Failure> {
        let Some(command) = self.agent.clone().or_else(|| fork.agent_command()) else {
            output::note(
                "this skill is for an agent of its own and none is configured, so here is its prompt; `--agent COMMAND` names one",
            );
            return Ok(None);
        };
        let (agent, line) = (AcpAgent::new(command), Mutex::new(String::new()));
        let run = fork.run(&agent, |progress| {
            if let Ok(mut line) = line.lock() {
                show_progress(app, progress, &mut line);
            }
        });
        Ok(Some(app.spinner.during("Starting the agent", run).await?))
    }
}

fn add_fork_result(reply: &mut Value, notes: &[String], result: &AgentResult) {
    let refusals = result
        .refusals
        .iter()
        .map(|it| json!({ "tool": it.call.name, "input": it.call.input, "cause": it.refusal }));
    reply["result"] = json!(result.text);
    reply["notes"] = json!([notes, &result.notes].concat());
    reply["refusals"] = refusals.collect();
    reply["tokens"] = json!(result.tokens);
    reply["total_tokens"] = json!(result.total_tokens);
}

/// `line` is the last line that the agent has said so far.
fn show_progress(app: &App, progress: Progress, line: &mut String) {
    match progress {
        Progress::Text(text) | Progress::Thought(text) => {
            line.push_str(&text);
            line.drain(..line.trim_end().rfind('\n').map_or(0, |end| end + 1));
            app.spinner.say(line.trim());
        }
        Progress::ToolStarted { title, .. } => {
            line.clear();
            app.spinner.say(&title);
        }
        Progress::ToolFinished { title, ok, .. } => {
            app.spinner.make_way();
            let (style, label) = if ok { (style::GOOD, "done") } else { (style::WARNING, "failed") };
            output::tell(style, label, &title);
        }
        Progress::Note(note) => {
            app.spinner.make_way();
            output::note(&note);
        }
        _ => {}
    }
}

fn print_dry_run(plan: &DryRun, json: bool) -> io::Result<()> {
    plan.rendered.notes.iter().for_each(|note| output::note(note));
    if json {
        return output::json(plan);
    }
    output::page(|out| {
        write_decision(out, &format!("/{}", plan.rendered.skill.name()), &plan.decision)?;
        for planned in &plan.commands {
            write_decision(out, &output::hanging("$ ", &planned.command), &planned.decision)?;
        }
        writeln!(out, "\n{}", harmless(&plan.rendered.prompt).trim_end())
    })
}

fn write_decision(out: &mut dyn Write, subject: &str, decision: &Decision) -> io::Result<()> {
    const INDENT: usize = 7;
    let (style, dim) =
        (if decision.verdict == Verdict::Allow { style::GOOD } else { style::ERROR }, style::DIM);
    let verdict = match decision.verdict {
        Verdict::Allow => "allow",
        Verdict::Ask => "ask",
        Verdict::Deny => "deny",
    };
    let rules = decision.suggestions.iter().map(|rule| format!("\nallow it with `{rule}`"));
    let cause =
        wrapped(&harmless(&(decision.cause.clone() + &rules.collect::<String>())), INDENT, output::width());
    writeln!(out, "{style}{:INDENT$}{style:#}{}", verdict, wrapped(&harmless(subject), INDENT, None))?;
    writeln!(out, "{:INDENT$}{dim}{cause}{dim:#}", "")?;
    if !decision.suggestions.is_empty() {
        let options = allow_options(decision.suggestions.iter().map(String::as_str));
        writeln!(out, "{:INDENT$}{}", "", harmless(&options))?;
    }
    Ok(())
}

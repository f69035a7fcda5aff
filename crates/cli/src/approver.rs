//! Asks the person at the terminal.

use skillrack::{Approval, ApprovalRequest, Approver, BoxFuture, Subject};
use tokio::sync::Mutex;

use crate::output::{self, Spinner, style};
use crate::question;

pub struct TerminalApprover {
    spinner: Spinner,
    /// An agent may ask several things at once.
    one_at_a_time: Mutex<()>,
}

impl TerminalApprover {
    /// Returns `None` where nobody could see the question or answer it.
    pub fn new(spinner: &Spinner) -> Option<Self> {
        question::is_attended().then(|| Self { spinner: spinner.clone(), one_at_a_time: Mutex::new(()) })
    }
}

impl Approver for TerminalApprover {
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Approval> {
        Box::pin(async move {
            let _turn = self.one_at_a_time.lock().await;
            let ask = async {
                output::tell(style::WARNING, "approve", &describe(&request.subject));
                output::tell(style::DIM, "because", &request.decision.cause);
                question::ask("Allow it? [y/N] ").await
            };
            match self.spinner.paused(ask).await {
                Ok(answer) if question::is_yes(&answer) => Approval::Once,
                _ => Approval::Refused,
            }
        })
    }
}

fn describe(subject: &Subject) -> String {
    match subject {
        Subject::Skill { skill, header, .. } => {
            let origin = skill.origin().unwrap_or(skill.mount());
            let grants = header.allowed_tools.iter().map(|rule| format!("\ngrants {rule}"));
            let hooks =
                header.hooks.iter().map(|hook| format!("\nhook {}", crate::commands::describe_hook(hook)));
            format!(
                "load the skill `{}` from {origin}{}",
                skill.name(),
                grants.chain(hooks).collect::<String>()
            )
        }
        Subject::Command { skill, command, .. } => format!("the skill `{}` runs\n{command}", skill.name()),
        Subject::Tool { name, input, .. } => {
            format!(
                "the agent calls {name}\n{}",
                input["command"].as_str().map_or_else(|| input.to_string(), Into::into)
            )
        }
        other => format!("{other:?}"),
    }
}

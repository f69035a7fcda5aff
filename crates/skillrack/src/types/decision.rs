//! The answer to "may this run?".

use serde::{Deserialize, Serialize};
use skillrack_permission::{Cause, Verdict};

/// A verdict with its cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decision {
    /// Whether it may go ahead.
    #[serde(with = "VerdictForm")]
    pub verdict: Verdict,
    /// Why, on one line, such as the rule and the file that holds it.
    pub cause: String,
    /// Allow rules that together would permit it. Empty where no allow rule can.
    pub suggestions: Vec<String>,
    /// Why, for a program to branch on.
    pub reason: Reason,
    /// The rule that decided, if one did.
    pub rule: Option<String>,
}

/// What decided a [`Decision`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// A rule matched.
    Rule,
    /// It needs a rule, and has none.
    NoRule,
    /// It only reads, inside the readable folders.
    ReadOnly,
    /// What it would do cannot be worked out.
    Unanalysable,
    /// A hook gave the verdict.
    Hook,
    /// The user invoked, approved or refused it.
    User,
    /// The skill's header decided: by its grants, removals and hooks, or by having none.
    Header,
    /// The skill is remote, and would grant tools, register hooks or start an agent.
    RemoteSkill,
    /// The model is following a remote skill that nobody has approved.
    FollowingRemoteSkill,
    /// The project is not trusted, and the skill or a program of that project would run.
    UntrustedProject,
    /// Settings that might restrict it cannot be read.
    UnreadableSettings,
    /// No rule names the tool, so [the host's verdict](crate::SessionBuilder::unnamed_tools) holds.
    UnnamedTool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Verdict", rename_all = "snake_case")]
pub(crate) enum VerdictForm {
    Allow,
    Ask,
    Deny,
}

impl Decision {
    pub(crate) fn new(verdict: Verdict, reason: Reason, cause: impl Into<String>) -> Self {
        Self { verdict, cause: cause.into(), reason, rule: None, suggestions: Vec::new() }
    }

    pub(crate) fn of(decision: skillrack_permission::Decision) -> Self {
        let (reason, rule) = match &decision.cause {
            Cause::Rule(rule) | Cause::Protected { rule, .. } => (Reason::Rule, Some(rule.to_string())),
            Cause::ReadOnly => (Reason::ReadOnly, None),
            Cause::NoRule { .. } => (Reason::NoRule, None),
            Cause::UntrustedProject { .. } => (Reason::UntrustedProject, None),
            _ => (Reason::Unanalysable, None),
        };
        let cause = decision.cause.to_string();
        Self { verdict: decision.verdict, cause, reason, rule, suggestions: decision.suggestions }
    }

    /// Whether it may go ahead with no more said.
    pub fn is_allowed(&self) -> bool {
        self.verdict == Verdict::Allow
    }

    /// Says what would allow it.
    pub(crate) fn hint(&self) -> Option<String> {
        if self.reason == Reason::UntrustedProject {
            return Some("if you trust this project, run `skillrack trust` in it".to_owned());
        }
        let rules: Vec<_> = self.suggestions.iter().map(|rule| format!("`{rule}`")).collect();
        (!rules.is_empty()).then(|| format!("allow it with {}", rules.join(" and ")))
    }
}

/// An embedded command that is ready to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlannedCommand {
    /// The final command line.
    pub command: String,
    /// Its line in the skill's file, from 1.
    pub line: u32,
    /// Whether it may run.
    pub decision: Decision,
}

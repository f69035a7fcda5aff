//! The answer to "may this run?".

use std::fmt;
use std::path::PathBuf;

use skillrack_model::text::{cut, escaped};

use crate::Rule;

/// How much of a command or path a cause shows.
const SHOWN_CHARS: usize = 200;

/// Whether a call may go ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// It may run.
    Allow,
    /// It needs approval.
    Ask,
    /// It must not run.
    Deny,
}

/// A verdict with its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// Whether the call may go ahead.
    pub verdict: Verdict,
    /// Why.
    pub cause: Cause,
    /// Allow rules that, added together, would permit the call. Empty where no allow rule can.
    pub suggestions: Vec<String>,
}

impl Decision {
    /// Makes a decision with no suggestions.
    pub fn new(verdict: Verdict, cause: Cause) -> Self {
        Self { verdict, cause, suggestions: Vec::new() }
    }

    /// Sets the suggested rules.
    #[must_use]
    pub fn suggesting(mut self, rules: impl IntoIterator<Item = String>) -> Self {
        self.suggestions = rules.into_iter().collect();
        self
    }

    pub(crate) fn by_rule(verdict: Verdict, rule: &Rule) -> Self {
        Self::new(verdict, Cause::Rule(rule.clone()))
    }

    pub(crate) fn no_rule(part: &str, why: impl Into<String>) -> Self {
        Self::new(Verdict::Ask, Cause::NoRule { part: part.to_owned(), why: why.into() })
    }

    pub(crate) fn unanalysable(why: impl Into<String>) -> Self {
        Self::new(Verdict::Ask, Cause::Unanalysable { why: why.into() })
    }
}

/// Why a decision came out as it did. Displays as one line, with control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// This rule matched.
    Rule(Rule),
    /// The call only reads, inside the readable folders.
    ReadOnly,
    /// Part of the call needs a rule and has none.
    NoRule {
        /// The command, path or tool that is not covered.
        part: String,
        /// Why it needs a rule.
        why: String,
    },
    /// What the call would do cannot be worked out.
    Unanalysable {
        /// What stood in the way.
        why: String,
    },
    /// The command is not valid bash, so what it would do cannot be worked out.
    InvalidBash,
    /// The call may read a file which a deny or ask rule protects.
    Protected {
        /// The protected file.
        path: PathBuf,
        /// The rule that protects it.
        rule: Rule,
    },
    /// The project is not trusted, and the call could make git run a program that the project names.
    UntrustedProject {
        /// What was found in the repository, or why it could not be checked.
        why: String,
    },
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(rule) => write!(f, "the rule {} from {}", Line(rule), Line(rule.origin())),
            Self::ReadOnly => f.write_str("it only reads, inside the readable folders"),
            Self::NoRule { part, why } => write!(f, "no rule allows `{}`: {}", Line(part), Line(why)),
            Self::Unanalysable { why } => write!(f, "what it would do cannot be checked: {}", Line(why)),
            Self::InvalidBash => f.write_str("what it would do cannot be checked: it is not valid bash"),
            Self::UntrustedProject { why } => {
                write!(f, "git could run a program of this project, which is not trusted: {}", Line(why))
            }
            Self::Protected { path, rule } => write!(
                f,
                "it would read {}, which the rule {} from {} protects",
                Line(path.display()),
                Line(rule),
                Line(rule.origin())
            ),
        }
    }
}

/// Shows users' text on one short line that cannot steer a terminal.
pub(crate) struct Line<T>(pub T);

impl<T: fmt::Display> fmt::Display for Line<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escaped(&cut(&self.0.to_string(), SHOWN_CHARS)))
    }
}

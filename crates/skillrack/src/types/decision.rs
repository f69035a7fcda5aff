//! The answer to "may this run?".

use skillrack_permission::{Cause, Verdict};

/// A verdict with its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// Whether it may go ahead.
    pub verdict: Verdict,
    /// Why, on one line, such as the rule and the file that holds it.
    pub cause: String,
    /// The rule that decided, if one did.
    pub rule: Option<String>,
    /// Allow rules that together would permit it. Empty where no allow rule can.
    pub suggestions: Vec<String>,
}

impl Decision {
    pub(crate) fn new(verdict: Verdict, cause: impl Into<String>) -> Self {
        Self { verdict, cause: cause.into(), rule: None, suggestions: Vec::new() }
    }

    pub(crate) fn of(decision: skillrack_permission::Decision) -> Self {
        let rule = match &decision.cause {
            Cause::Rule(rule) | Cause::Protected { rule, .. } => Some(rule.to_string()),
            _ => None,
        };
        Self {
            verdict: decision.verdict,
            cause: decision.cause.to_string(),
            rule,
            suggestions: decision.suggestions,
        }
    }

    /// Whether it may go ahead with no more said.
    pub fn is_allowed(&self) -> bool {
        self.verdict == Verdict::Allow
    }

    /// Names the rules that would allow it.
    pub(crate) fn hint(&self) -> Option<String> {
        let rules: Vec<_> = self.suggestions.iter().map(|rule| format!("`{rule}`")).collect();
        (!rules.is_empty()).then(|| format!("allow it with {}", rules.join(" and ")))
    }
}

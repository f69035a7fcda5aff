//! Whether a tool call may run.

use super::ask_if_unreadable;
use crate::hooks::{HookOutcome, HookVerdict};
use crate::settings::Settings;
use crate::types::{Decision, Reason, Verdict};

/// These read only what the model is offered, and a skill that runs nothing needs them.
const SKILL_READERS: [&str; 2] = ["SkillSearch", "SkillFile"];

/// The facts on which a tool call is judged.
pub(crate) struct ToolFacts<'a> {
    pub(crate) tool: &'a str,
    pub(crate) by_rules: Decision,
    pub(crate) hooks: &'a HookOutcome,
    /// The verdict where no rule matches. It is always to ask for a tool whose inputs rules can read.
    pub(crate) when_unnamed: Verdict,
}

impl ToolFacts<'_> {
    pub(crate) fn decide(self, settings: &Settings) -> Decision {
        if let Some(cause) = settings.unknown_policy_cause() {
            return Decision::new(Verdict::Deny, Reason::UnreadableSettings, cause);
        }
        if let Some(cause) = self.hooks.veto() {
            return Decision::new(Verdict::Deny, Reason::Hook, cause);
        }
        let mut decision = self.by_rules;
        if decision.reason == Reason::NoRule && self.when_unnamed != Verdict::Ask {
            decision = Decision::new(self.when_unnamed, Reason::UnnamedTool, "no rule names the tool");
        }
        let decision = match (decision.verdict, &self.hooks.permission) {
            _ if decision.reason == Reason::UntrustedProject => decision,
            (Verdict::Ask, Some((HookVerdict::Allow, _))) if decision.rule.is_none() => {
                Decision::new(Verdict::Allow, Reason::Hook, "a hook allows it")
            }
            (Verdict::Allow, Some((HookVerdict::Ask, reason))) => {
                let cause = format!("a hook asks for approval: {reason}");
                Decision::new(Verdict::Ask, Reason::Hook, cause.trim_end_matches([':', ' ']))
            }
            _ => decision,
        };
        let unreadable =
            settings.lost_restrictions.as_deref().filter(|_| !SKILL_READERS.contains(&self.tool));
        ask_if_unreadable(unreadable, decision)
    }
}

//! Whether a skill may be invoked.

use super::{Capabilities, Effects, ask_if_unreadable};
use crate::hooks::HookVerdict;
use crate::types::{Caller, Decision, Header, Reason, Verdict};

/// The facts on which an invocation is judged.
pub(crate) struct SkillCall<'a> {
    pub(crate) name: &'a str,
    pub(crate) caller: Caller,
    pub(crate) header: &'a Header,
    /// What the `Skill(...)` rules say, if any matches.
    pub(crate) by_rule: Option<Decision>,
    pub(crate) by_hook: Option<HookVerdict>,
}

impl SkillCall<'_> {
    /// Goes by the rules, what a hook said, and the header, in that order. Returns the effects that the
    /// decision is about: a relayed session drops grants that it would have to ask for.
    pub(crate) fn decide(self, capabilities: &Capabilities, mut effects: Effects) -> (Decision, Effects) {
        // `Skill(...)` rules are about the model. A managed deny has barred the user before this.
        let by_rule = self.by_rule.filter(|_| self.caller == Caller::Model);
        let allow = |reason, cause: &str| Decision::new(Verdict::Allow, reason, cause);
        let decision = match (by_rule, capabilities.needs_approval_as_remote(&effects)) {
            (Some(ruled), _) if ruled.verdict != Verdict::Allow => ruled,
            (_, Some(effect)) => {
                Decision::new(Verdict::Ask, Reason::RemoteSkill, format!("it is remote, and {effect}"))
            }
            _ if self.by_hook == Some(HookVerdict::Ask) => {
                Decision::new(Verdict::Ask, Reason::Hook, "a hook asks for approval")
            }
            (Some(ruled), None) => ruled,
            _ if self.caller == Caller::User => allow(Reason::User, "the user invokes it"),
            _ if self.by_hook == Some(HookVerdict::Allow) => allow(Reason::Hook, "a hook allows it"),
            _ => match effects.applied_to(self.header).needs_approval() {
                None => allow(Reason::Header, "nothing in its header needs approval"),
                Some(_) if capabilities.limits.relayed => {
                    (effects.allowed_tools, effects.disallowed_tools) = Default::default();
                    effects
                        .notes
                        .push(format!("its grants are dropped: no rule allows `Skill({})`", self.name));
                    allow(Reason::Header, "its grants are dropped")
                }
                Some(key) => Decision {
                    suggestions: vec![format!("Skill({})", self.name)],
                    ..Decision::new(Verdict::Ask, Reason::Header, format!("its header has `{key}`"))
                },
            },
        };
        // Its commands are judged one by one.
        let runs_something = effects.is_fork || !effects.hooks.is_empty();
        let unreadable = capabilities.unreadable_settings.as_deref().filter(|_| runs_something);
        (ask_if_unreadable(unreadable, decision), effects)
    }
}

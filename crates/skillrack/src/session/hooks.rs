//! Which hooks hold in a session, and firing them.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Session;
use super::load::Loaded;
use super::prepare::Scope;
use super::state::SkillHook;
use crate::hooks::{ActiveHook, HookOutcome, Occasion};
use crate::rack::Skill;
use crate::types::{Context, Hook, HookEvent, Trust};

/// The field that a hook's matcher is about: the first of these that an event has.
const SUBJECT_FIELDS: [&str; 7] =
    ["tool_name", "command_name", "notification_type", "agent_type", "source", "trigger", "reason"];

/// The hooks of a skill that is being invoked. They are registered only once it is delivered.
pub(super) struct PendingHooks {
    skill: Skill,
    hooks: Vec<SkillHook>,
}

impl PendingHooks {
    pub(super) fn of(loaded: &Loaded, scope: &Scope) -> Self {
        let (skill, header) = (&loaded.skill, &loaded.file.header);
        // Outside plugins, hooks written for Claude Code find their skill's folder under this name.
        let root = scope
            .folder
            .iter()
            .map(|it| ("CLAUDE_PLUGIN_ROOT".to_owned(), it.to_string_lossy().into_owned()));
        let variables: Vec<_> = root.chain(scope.variables.iter().cloned()).collect();
        let owner = format!("the skill `{}`", skill.name());
        let activate = |mut hook: Hook| {
            if header.context == Context::Fork && hook.event == HookEvent::Stop {
                hook.event = HookEvent::SubagentStop;
            }
            SkillHook { skill: skill.clone(), hook: ActiveHook::new(hook, &owner, variables.clone()).armed() }
        };
        Self { skill: skill.clone(), hooks: header.hooks.iter().cloned().map(activate).collect() }
    }

    fn replace_in(&self, hooks: &mut Vec<SkillHook>) {
        hooks.retain(|hook| hook.skill.name() != self.skill.name());
        hooks.extend(self.hooks.iter().cloned());
    }
}

impl Session {
    /// Runs the hooks that the settings and the invoked skills have for an event, side by side. `fields`
    /// is the event's own part of their input, such as `{"prompt": "..."}`.
    pub async fn fire(&self, event: HookEvent, fields: Value) -> HookOutcome {
        self.fire_with(None, event, fields).await
    }

    /// Fires an event as if `pending` were registered.
    pub(super) async fn fire_with(
        &self,
        pending: Option<&PendingHooks>,
        event: HookEvent,
        fields: Value,
    ) -> HookOutcome {
        let hooks = self.hooks_for(pending, event, &fields);
        if hooks.is_empty() {
            return HookOutcome::default();
        }
        let effort = self.0.state.lock().turn.effort.unwrap_or(self.0.options.effort);
        let mut all = self.0.options.hook_fields.clone();
        all.insert("effort".into(), json!({ "level": effort.as_str() }));
        if let Value::Object(fields) = fields {
            all.extend(fields);
        }
        self.0.hooks.run(hooks, Occasion { event, session_id: self.id(), fields: all.into() }).await
    }

    /// Puts the skill's hooks in the place of those from its last invocation.
    pub(super) fn register_hooks(&self, pending: &PendingHooks) {
        pending.replace_in(&mut self.0.state.lock().hooks);
    }

    fn hooks_for(
        &self,
        pending: Option<&PendingHooks>,
        event: HookEvent,
        fields: &Value,
    ) -> Vec<Arc<ActiveHook>> {
        if self.0.options.relayed {
            return Vec::new();
        }
        let snapshot = self.core().snapshot();
        let settings = &snapshot.setup.settings;
        let of_settings =
            settings.hooks.iter().filter(|it| it.hook.event == event).map(|it| self.own_copy(it));
        // A lock, or the loss of a project's trust, also reaches the hooks that are already registered.
        let may_run = |skill: &Skill| {
            settings.allows_skill_hooks(skill.layer().mounted.mount.policy.exempt)
                && (skill.trust() != Trust::Project || self.is_trusted(skill))
        };
        let mut of_skills = self.0.state.lock().hooks.clone();
        if let Some(pending) = pending {
            pending.replace_in(&mut of_skills);
        }
        of_skills.retain(|it| it.hook.hook.event == event && may_run(&it.skill));
        let mut hooks: Vec<_> = of_settings.chain(of_skills.into_iter().map(|it| it.hook)).collect();

        let subject = SUBJECT_FIELDS.iter().find_map(|field| fields[field].as_str());
        hooks.retain(|active| subject.is_none_or(|subject| active.hook.matches(subject)));
        if hooks.iter().any(|hook| hook.condition.is_some()) {
            let access = self.access();
            let (policy, tool) = (access.policy(self), fields["tool_name"].as_str());
            let holds = |rule: &_| tool.is_some_and(|tool| policy.matches(rule, tool, &fields["tool_input"]));
            hooks.retain(|hook| hook.condition.as_ref().is_none_or(holds));
        }
        hooks
    }

    /// A `once` hook is known by its text, since each reload of the settings makes it anew.
    fn own_copy(&self, shared: &Arc<ActiveHook>) -> Arc<ActiveHook> {
        if !shared.hook.once {
            return shared.clone();
        }
        let mut copies = self.0.options.once_hooks.lock();
        let known =
            copies.iter().find(|copy| copy.hook == shared.hook && copy.owner == shared.owner).cloned();
        known.unwrap_or_else(|| {
            let copy = shared.armed();
            copies.push(copy.clone());
            copy
        })
    }
}

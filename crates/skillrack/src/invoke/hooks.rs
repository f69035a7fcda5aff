//! Which hooks hold in a session, and firing them.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tracing::Instrument;

use crate::hooks::{ActiveHook, HookOutcome, Obstacle, Occasion, variables_set_by, without_repeats};
use crate::launch::{Launcher, Surroundings};
use crate::rack::Snapshot;
use crate::state::{Conversation, HookResults, InvokedSkill, Permissions};
use crate::types::{AuditAction, HookEvent, Owner, digest_json};

/// The field that a hook's matcher is about: the first of these that an event has.
const SUBJECT_FIELDS: [&str; 7] =
    ["tool_name", "command_name", "notification_type", "agent_type", "source", "trigger", "reason"];

/// The hooks of the settings and of the invoked skills, under one snapshot's policy.
pub(crate) struct Hooks<'a> {
    conversation: &'a Conversation,
    snapshot: &'a Arc<Snapshot>,
    call_id: Option<&'a str>,
    pending: Option<&'a InvokedSkill>,
}

impl<'a> Hooks<'a> {
    pub(crate) fn new(
        conversation: &'a Conversation,
        snapshot: &'a Arc<Snapshot>,
        call_id: Option<&'a str>,
    ) -> Self {
        Self { conversation, snapshot, call_id, pending: None }
    }

    /// Counts in a skill that is being invoked, whose hooks are registered only once it is delivered.
    pub(super) fn with_pending(self, pending: Option<&'a InvokedSkill>) -> Self {
        Self { pending, ..self }
    }

    pub(crate) async fn fire(&self, event: HookEvent, fields: Value) -> HookOutcome {
        self.fire_remembering(event, fields, &mut HookResults::new()).await
    }

    /// Runs, side by side, the hooks that `results` has no word from about these fields, and adds theirs.
    pub(super) async fn fire_remembering(
        &self,
        event: HookEvent,
        fields: Value,
        results: &mut HookResults,
    ) -> HookOutcome {
        let (hooks, mut all) = (self.in_force(event, &fields), HookOutcome::default());
        if hooks.is_empty() {
            return all;
        }
        let about = digest_json(fields.clone());
        let keyed: Vec<_> = hooks.iter().map(|hook| (format!("{}/{about}", hook.identity()), hook)).collect();
        let surroundings = self.conversation.surroundings(self.snapshot, None);
        let occasion = self.occasion(event, fields, &surroundings);
        let runs = keyed.iter().map(|(key, hook)| self.run(hook, &occasion, results.get(key).cloned()));
        let outcomes = join_all(runs.collect::<Vec<_>>()).await;
        for ((key, _), outcome) in keyed.into_iter().zip(outcomes) {
            results.extend(outcome.clone().map(|outcome| (key, outcome)));
            all.merge(outcome.unwrap_or_default());
        }
        if !all.env_scripts.is_empty() {
            self.keep_exported(surroundings, &mut all).await;
        }
        all
    }

    /// The scripts run as one, so that two hooks can both add to `PATH`.
    async fn keep_exported(&self, surroundings: Surroundings, outcome: &mut HookOutcome) {
        let (hooks, scripts): (Vec<_>, Vec<_>) = std::mem::take(&mut outcome.env_scripts).into_iter().unzip();
        let launcher = Launcher::new(surroundings, Owner::Settings);
        let (variables, fault) =
            variables_set_by(scripts.join(&b'\n'), &launcher, self.conversation.rack.cwd()).await;
        outcome
            .errors
            .extend(fault.map(|fault| format!("in the CLAUDE_ENV_FILE of a SessionStart hook: {fault}")));
        let mut exported = self.conversation.exported(self.snapshot);
        exported.hooks.extend(hooks);
        exported.variables.extend(variables.clone());
        self.conversation.state.lock().exported = exported;
        outcome.variables = variables;
    }

    async fn run(
        &self,
        hook: &ActiveHook,
        occasion: &Occasion<'_>,
        known: Option<HookOutcome>,
    ) -> Option<HookOutcome> {
        if known.is_some() {
            return known;
        }
        let (began, span) = (Instant::now(), self.conversation.span("hook", &hook.owner, self.call_id));
        let outcome = self.conversation.hook_runner.run_unless_spent(hook, occasion).instrument(span).await?;
        self.conversation.audit(began, self.call_id, || AuditAction::HookRan {
            owner: hook.owner.clone(),
            hook_event: occasion.event,
            refusal: outcome.veto(),
            error: outcome.errors.first().cloned(),
        });
        Some(outcome)
    }

    fn occasion<'s>(&'s self, event: HookEvent, fields: Value, launcher: &'s Surroundings) -> Occasion<'s> {
        let options = &self.conversation.options;
        let mut all = options.hook_fields.clone();
        all.insert("effort".into(), json!({ "level": self.conversation.effort().as_str() }));
        all.extend(options.fork_id.iter().map(|id| ("agent_id".to_owned(), json!(id))));
        if let Value::Object(fields) = fields {
            all.extend(fields);
        }
        Occasion { event, session_id: &options.id, fields: all.into(), launcher }
    }

    fn in_force(&self, event: HookEvent, fields: &Value) -> Vec<Arc<ActiveHook>> {
        if self.conversation.options.relayed {
            return Vec::new();
        }
        let mut hooks = self.registered(event);
        let subject = SUBJECT_FIELDS.iter().find_map(|field| fields[field].as_str());
        hooks.retain(|active| subject.is_none_or(|subject| active.hook.matches(subject)));
        if hooks.iter().any(|hook| hook.condition.is_some()) {
            let permissions = Permissions::new(self.conversation, self.snapshot);
            let (policy, tool) = (permissions.policy(), fields["tool_name"].as_str());
            let holds = |rule: &_| tool.is_some_and(|tool| policy.matches(rule, tool, &fields["tool_input"]));
            hooks.retain(|hook| hook.condition.as_ref().is_none_or(holds));
        }
        without_repeats(hooks)
    }

    fn registered(&self, event: HookEvent) -> Vec<Arc<ActiveHook>> {
        let state = self.conversation.state.lock();
        let of_settings = self.snapshot.setup.settings.hooks.iter().filter(|it| it.hook.event == event);
        let of_settings = of_settings.map(|shared| match shared.hook.once {
            true => shared.counted_by(state.once_hooks.lock().entry(shared.identity()).or_default().clone()),
            false => shared.clone(),
        });
        let earlier =
            state.skills.iter().filter(|it| self.pending.is_none_or(|new| new.id.name != it.id.name));
        // A lock, or the loss of a project's trust, also reaches the hooks that are already registered.
        let of_skills = earlier.chain(self.pending).flat_map(|skill| {
            let capabilities = self.conversation.capabilities_of_invoked(self.snapshot, &skill.id);
            let asks_instead =
                capabilities.has_lost_its_hooks_with_its_trust() && event == HookEvent::PreToolUse;
            let counts = capabilities.keeps_hooks() || asks_instead;
            skill.hooks.iter().filter(move |it| counts && it.hook.event == event).map(move |it| {
                let lacks_files = skill.lacks_files_for(&it.hook).then_some(Obstacle::FilesGone);
                skill
                    .activate(it, self.snapshot)
                    .held_up_by(asks_instead.then_some(Obstacle::Untrusted).or(lacks_files))
            })
        });
        of_settings.chain(of_skills).collect()
    }
}

//! The parts of one session: its rack, what its host chose, and what it remembers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::{Approver, Exported, Options, SkillId, State, Touched, View};
use crate::hooks::Runner;
use crate::launch::Surroundings;
use crate::policy::{Capabilities, SessionLimits, Standing};
use crate::rack::{Core, Rack, Skill, Snapshot};
use crate::types::{AuditAction, AuditEvent, Effort, HookEvent, Trust};

type Filter = dyn Fn(&Skill) -> bool + Send + Sync;

/// The host's code, which cannot be saved.
#[derive(Clone, Default)]
pub(crate) struct Callbacks {
    pub(crate) approver: Option<Arc<dyn Approver>>,
    pub(crate) filters: Vec<Arc<Filter>>,
}

pub(crate) struct Conversation {
    pub(crate) rack: Rack,
    pub(crate) options: Options,
    pub(crate) callbacks: Callbacks,
    pub(crate) state: Mutex<State>,
    pub(crate) touched: Mutex<Touched>,
    pub(crate) hook_runner: Runner,
}

impl Conversation {
    pub(crate) fn new(
        rack: Rack,
        options: Options,
        callbacks: Callbacks,
        state: State,
        touched: Touched,
    ) -> Self {
        let (services, cwd) = (&rack.0.services, rack.cwd().to_owned());
        let hook_runner = Runner::new(services.hook_handler.clone(), cwd);
        Self { rack, options, callbacks, state: state.into(), touched: touched.into(), hook_runner }
    }

    /// Starts the conversation in which a forked skill runs.
    pub(crate) fn fork(&self, skill: &str) -> Self {
        let mut options = self.options.clone();
        options.fork_chain.push(skill.to_owned());
        options.fork_id = Some(uuid::Uuid::new_v4().to_string());
        // A running agent cannot wait for a later answer, so an approver is the better way to ask.
        options.defers_approvals &= self.callbacks.approver.is_none();
        let (state, touched) = (self.state.lock().for_fork(), self.touched.lock().clone());
        Self::new(self.rack.clone(), options, self.callbacks.clone(), state, touched)
    }

    pub(crate) fn core(&self) -> &Core {
        &self.rack.0
    }

    /// Returns the rack as this session sees it now.
    pub(crate) fn view(&self) -> View {
        self.touched.lock().current_view(self.core()).clone()
    }

    pub(crate) fn effort(&self) -> Effort {
        let chosen = self.state.lock().turn.effort.or(self.options.effort);
        chosen.or_else(|| self.core().snapshot().setup.settings.effort).unwrap_or(Effort::High)
    }

    /// Returns what `SessionStart` hooks have exported, if this snapshot still has those hooks.
    pub(crate) fn exported(&self, snapshot: &Snapshot) -> Exported {
        let exported = self.state.lock().exported.clone();
        let starters =
            || snapshot.setup.settings.hooks.iter().filter(|it| it.hook.event == HookEvent::SessionStart);
        let all_hold =
            exported.hooks.iter().all(|identity| starters().any(|hook| hook.identity() == *identity));
        if all_hold { exported } else { Exported::default() }
    }

    /// Says what commands and hooks start with. The removals of the skill `running` do not bind its own commands.
    pub(crate) fn surroundings(&self, snapshot: &Snapshot, running: Option<&str>) -> Surroundings {
        let mut surroundings = self.core().services.surroundings(&self.core().places, snapshot.setup.clone());
        surroundings.exported = self.exported(snapshot).variables;
        let state = self.state.lock();
        let of_others = state.turn.rules.iter().filter(|it| Some(&*it.skill.name) != running);
        surroundings.removals.extend(of_others.flat_map(|it| it.parsed().deny.iter().cloned()));
        surroundings
    }

    pub(crate) fn limits(&self) -> SessionLimits {
        let Options { without_shell, relayed, defers_approvals, .. } = self.options;
        SessionLimits {
            without_shell,
            relayed,
            can_ask: defers_approvals || self.callbacks.approver.is_some(),
        }
    }

    /// Says what a skill may do under this snapshot's policy.
    pub(crate) fn capabilities(&self, snapshot: &Snapshot, skill: &Skill) -> Capabilities {
        let is_trusted = snapshot.setup.trusted.covers(skill.path().unwrap_or(self.rack.cwd()));
        let mount = skill.layer().mounted.mount.policy;
        Capabilities::new(
            Standing::of(skill.trust(), is_trusted),
            mount,
            &snapshot.setup.settings,
            self.limits(),
        )
        .confined_if(skill.layer().mounted.mount.sandbox.is_some() || self.core().places.is_a_tenants())
    }

    /// Does the same for a skill that was invoked earlier, and whose mount may since have changed or gone.
    pub(crate) fn capabilities_of_invoked(&self, snapshot: &Snapshot, skill: &SkillId) -> Capabilities {
        let mount = snapshot.plan.mounted.iter().find(|it| it.name == skill.mount).map(|it| &it.mount);
        let is_trusted = snapshot.setup.trusted.covers(skill.path.as_deref().unwrap_or(self.rack.cwd()));
        let standing = match (skill.trust, mount.map_or(skill.trust, |mount| mount.trust)) {
            (then, Trust::Local) => Standing::of(then, is_trusted),
            (Trust::Remote, _) => Standing::Remote,
            (_, Trust::Project) => Standing::of(Trust::Project, is_trusted),
            // Nobody has approved it as a remote skill.
            (_, Trust::Remote) => Standing::Untrusted,
        };
        let mount = mount.map(|mount| mount.policy).unwrap_or_default();
        Capabilities::new(standing, mount, &snapshot.setup.settings, self.limits())
            .confined_if(skill.sandbox_in(snapshot).is_some() || self.core().places.is_a_tenants())
    }

    /// Whether anything takes this session's audit events.
    pub(crate) fn is_audited(&self) -> bool {
        self.core().services.audit.is_some()
            || tracing::enabled!(target: "skillrack::audit", tracing::Level::INFO)
    }

    /// Records something that began at `began` and has now ended.
    pub(crate) fn audit(&self, began: Instant, call_id: Option<&str>, action: impl FnOnce() -> AuditAction) {
        if !self.is_audited() {
            return;
        }
        let event = AuditEvent {
            session: self.options.id.clone(),
            fork: self.options.fork_id.clone(),
            call_id: call_id.map(Into::into),
            duration: began.elapsed(),
            action: action(),
        };
        tracing::info!(target: "skillrack::audit", duration = ?event.duration, action = ?event.action);
        if let Some(sink) = &self.core().services.audit
            && catch_unwind(AssertUnwindSafe(|| sink(&event))).is_err()
        {
            tracing::error!("the host's audit callback panicked");
        }
    }

    /// Returns the span for one step of this session's work.
    pub(crate) fn span(&self, step: &'static str, subject: &str, call_id: Option<&str>) -> tracing::Span {
        let (session, fork) = (self.options.id.as_str(), self.options.fork_id.as_deref());
        tracing::info_span!(target: "skillrack::audit", "skillrack", step, subject, session, fork, call_id)
    }
}

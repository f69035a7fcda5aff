//! What one skill may do in one session.

use std::path::PathBuf;

use crate::settings::Settings;
use crate::source::MountPolicy;
use crate::types::{Context, Header, Hook, Trust};

/// How far a skill is trusted, once its project's trust is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is local, or in a trusted project.
    Trusted,
    /// It is on this machine, and nothing that it controls may run.
    Untrusted,
    /// It comes from elsewhere. Its text is only text, and anything more needs approval.
    Remote,
}

impl Standing {
    pub(crate) fn of(trust: Trust, is_project_trusted: bool) -> Self {
        match trust {
            Trust::Local => Self::Trusted,
            Trust::Project if is_project_trusted => Self::Trusted,
            Trust::Project => Self::Untrusted,
            Trust::Remote => Self::Remote,
        }
    }
}

/// The options of a session that bear on what its skills may do.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SessionLimits {
    pub(crate) without_shell: bool,
    pub(crate) relayed: bool,
    /// A question would reach the user, now or later.
    pub(crate) can_ask: bool,
}

/// What trust, the mount, the settings and the session let a skill do, whatever its header asks for.
#[derive(Clone, Debug)]
pub(crate) struct Capabilities {
    pub(crate) standing: Standing,
    pub(crate) limits: SessionLimits,
    /// If not, a notice stands in for each embedded command.
    pub(crate) runs_shell: bool,
    /// The settings file that allows only managed rules.
    grants_lock: Option<PathBuf>,
    /// A settings file with an error, which may have forbidden whatever would run.
    pub(crate) unreadable_settings: Option<PathBuf>,
    runs_hooks: bool,
    /// Its mount has a sandbox, or its rack is a tenant's. The model's tools are outside that, so its grants do not reach them.
    is_confined: bool,
}

/// What an invocation would put in force: what the header asks for, less what the skill may not do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Effects {
    pub(crate) allowed_tools: Vec<String>,
    pub(crate) disallowed_tools: Vec<String>,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) is_fork: bool,
    /// For the user, what was left out and why.
    pub(crate) notes: Vec<String>,
}

impl Capabilities {
    pub(crate) fn new(
        standing: Standing,
        mount: MountPolicy,
        settings: &Settings,
        limits: SessionLimits,
    ) -> Self {
        let is_exempt = mount.exempt;
        let may_bring_hooks = is_exempt || mount.packaged || settings.plugin_hooks_only.is_none();
        Self {
            standing,
            limits,
            runs_shell: !limits.without_shell && (is_exempt || settings.no_shell.is_none()),
            grants_lock: settings.managed_rules_only.clone().filter(|_| !is_exempt),
            unreadable_settings: settings.lost_restrictions.clone(),
            runs_hooks: !limits.relayed && may_bring_hooks && settings.allows_skill_hooks(is_exempt),
            is_confined: false,
        }
    }

    pub(crate) fn confined_if(self, is_confined: bool) -> Self {
        Self { is_confined, ..self }
    }

    /// Whether its grants also hold for the model's tool calls, and not only for its own commands.
    pub(crate) fn shares_grants(&self) -> bool {
        !self.is_confined
    }

    /// Whether its commands, its variables and its folder mean anything on this machine.
    pub(crate) fn is_local(&self) -> bool {
        self.standing != Standing::Remote
    }

    /// Whether the grants of an earlier invocation still hold.
    pub(crate) fn keeps_grants(&self) -> bool {
        self.standing != Standing::Untrusted && self.grants_lock.is_none() && self.shares_grants()
    }

    /// Whether the hooks of an earlier invocation still run.
    pub(crate) fn keeps_hooks(&self) -> bool {
        self.standing != Standing::Untrusted && self.runs_hooks
    }

    /// Whether its hooks would run if it were trusted. No setting has turned them off.
    pub(crate) fn has_lost_its_hooks_with_its_trust(&self) -> bool {
        self.standing == Standing::Untrusted && self.runs_hooks
    }

    /// An untrusted skill's effects are left in, so that a dry run shows what trust would allow.
    pub(crate) fn effects(&self, header: &Header) -> Effects {
        let mut effects = Effects {
            allowed_tools: header.allowed_tools.clone(),
            disallowed_tools: header.disallowed_tools.clone(),
            hooks: header.hooks.clone(),
            is_fork: header.context == Context::Fork,
            notes: Vec::new(),
        };
        if !self.limits.can_ask && self.needs_approval_as_remote(&effects).is_some() {
            let note = "it is remote and nobody is there to approve it, so it brings no grant, hook or fork";
            let disallowed_tools = effects.disallowed_tools;
            return Effects { disallowed_tools, notes: vec![note.into()], ..Effects::default() };
        }
        if let Some(file) = self.unreadable_settings.as_ref().filter(|_| !effects.allowed_tools.is_empty()) {
            effects.allowed_tools.clear();
            effects
                .notes
                .push(format!("its `allowed-tools` grants nothing: {} has an error", file.display()));
        }
        if let Some(file) = self.grants_lock.as_ref().filter(|_| !effects.allowed_tools.is_empty()) {
            effects.allowed_tools.clear();
            let file = file.display();
            effects
                .notes
                .push(format!("its `allowed-tools` grants nothing: {file} allows only managed rules"));
        }
        // A relayed skill's text is still of use to the client, which starts no agent for it.
        effects.is_fork &= !(self.limits.relayed && self.standing == Standing::Untrusted);
        if !self.runs_hooks && !effects.hooks.is_empty() {
            effects.hooks.clear();
            effects.notes.push("its hooks do not run: hooks are turned off here".into());
        }
        effects
    }

    /// Names what an untrusted skill would do that needs its project to be trusted.
    pub(crate) fn needs_trust(&self, effects: &Effects, has_commands: bool) -> Option<&'static str> {
        let needs = [
            (has_commands && self.runs_shell, "runs commands"),
            (!effects.allowed_tools.is_empty(), "grants tools"),
            (!effects.hooks.is_empty(), "has hooks"),
            (effects.is_fork, "starts an agent"),
        ];
        first(needs).filter(|_| self.standing == Standing::Untrusted)
    }

    /// Names what a remote skill would do that needs approval of its exact content.
    pub(super) fn needs_approval_as_remote(&self, effects: &Effects) -> Option<&'static str> {
        let needs = [
            (!effects.allowed_tools.is_empty(), "grants tools"),
            (!effects.hooks.is_empty(), "has hooks"),
            (effects.is_fork, "starts an agent"),
        ];
        first(needs).filter(|_| self.standing == Standing::Remote)
    }
}

impl Effects {
    /// Returns the header as it would take effect, which is what the user is asked about.
    pub(crate) fn applied_to(&self, header: &Header) -> Header {
        let mut header = header.clone();
        header.allowed_tools.clone_from(&self.allowed_tools);
        header.disallowed_tools.clone_from(&self.disallowed_tools);
        header.hooks.clone_from(&self.hooks);
        header.context = if self.is_fork { Context::Fork } else { Context::Inline };
        header
    }
}

fn first(needs: impl IntoIterator<Item = (bool, &'static str)>) -> Option<&'static str> {
    needs.into_iter().find_map(|(has, need)| has.then_some(need))
}

//! The rules that hold in a session at one moment.

use std::path::PathBuf;
use std::sync::Arc;

use skillrack_permission::{Origin, Policy, Rule, Rules};

use super::{Conversation, SkillFolder, Variables};
use crate::hooks::value_of;
use crate::policy::Standing;
use crate::rack::{Rack, Snapshot};

/// A copy of all that a decision rests on, so that no lock is held while paths are resolved.
pub(crate) struct Permissions {
    rack: Rack,
    snapshot: Arc<Snapshot>,
    pub(crate) rules: Rules,
    pub(crate) readable: Vec<PathBuf>,
}

impl Permissions {
    pub(crate) fn new(conversation: &Conversation, snapshot: &Arc<Snapshot>) -> Self {
        Self::for_commands_of(conversation, snapshot, None)
    }

    /// For the commands of the skill with this name and digest. What its earlier call in this turn granted
    /// or removed does not change how this one goes, and an approval of a skill's command counts only here.
    pub(crate) fn for_commands_of(
        conversation: &Conversation,
        snapshot: &Arc<Snapshot>,
        skill: Option<(&str, Option<&str>)>,
    ) -> Self {
        let name = skill.map(|(name, _)| name);
        let capabilities = |id| conversation.capabilities_of_invoked(snapshot, id);
        let (state, mut rules) = (conversation.state.lock(), Rules::default());
        for of_skill in state.turn.rules.iter().filter(|it| Some(&*it.skill.name) != name) {
            rules.deny.extend_from_slice(&of_skill.parsed().deny);
            if capabilities(&of_skill.skill).keeps_grants() {
                rules.allow.extend_from_slice(&of_skill.parsed().allow);
            }
        }
        if snapshot.setup.settings.managed_rules_only.is_none() {
            let is_this = |(of, then): &(String, String)| Some((&**of, Some(&**then))) == skill;
            let approved = state.approved.rules.iter().filter(|it| it.for_skill.as_ref().is_none_or(is_this));
            rules.allow.extend(approved.filter_map(|it| Rule::parse(&it.rule, Origin::User).ok()));
        }
        let trusted = state.skills.iter().filter(|it| capabilities(&it.id).standing == Standing::Trusted);
        let readable = trusted.flat_map(|skill| own_folders(&skill.folder, &skill.variables)).collect();
        Self { rack: conversation.rack.clone(), snapshot: snapshot.clone(), rules, readable }
    }

    /// Judges off the async threads, since that may walk folders. Returns nothing if a host's resolver panics.
    pub(crate) async fn judge<T: Send + 'static>(
        self,
        judge: impl FnOnce(&Policy<'_>) -> T + Send + 'static,
    ) -> Option<T> {
        tokio::task::spawn_blocking(move || judge(&self.policy())).await.ok()
    }

    pub(crate) fn policy(&self) -> Policy<'_> {
        let (core, settings) = (&self.rack.0, &self.snapshot.setup.settings);
        let mut policy = Policy::new(&core.places.cwd, &*core.services.resolver)
            .trusts_project(self.snapshot.setup.trusted.covers(&core.places.cwd))
            .rules(&settings.rules)
            .rules(&self.rules);
        if let Some(home) = core.places.environment.home() {
            policy = policy.home(home);
        }
        settings.readable.iter().chain(&self.readable).fold(policy, Policy::readable)
    }
}

/// Returns the folders that a skill may read without a rule: its own, and its plugin's.
pub(crate) fn own_folders(folder: &SkillFolder, variables: &Variables) -> Vec<PathBuf> {
    let plugin = value_of(variables, "CLAUDE_PLUGIN_ROOT").map(PathBuf::from);
    folder.path.iter().cloned().chain(plugin).collect()
}

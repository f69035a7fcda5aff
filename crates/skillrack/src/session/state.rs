//! What a session remembers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use skillrack_permission::{Origin, Policy, Rule, Rules};

use super::Session;
use super::view::View;
use crate::hooks::ActiveHook;
use crate::rack::{NestedFolder, Skill, Snapshot};
use crate::types::Effort;

#[derive(Clone, Default)]
pub(super) struct State {
    /// Touched files, relative to the working directory. A skill that arrives later is tried on them.
    pub(super) touched: HashSet<PathBuf>,
    /// The folders between those files and the working directory. The rack keeps each while a session does.
    pub(super) folders: BTreeMap<PathBuf, Arc<NestedFolder>>,
    pub(super) view: Option<View>,
    pub(super) turn: Turn,
    pub(super) approved_rules: Vec<Rule>,
    /// Digests of the skills that the user has approved for the session.
    pub(super) approved_skills: HashSet<String>,
    /// The folders of the skills invoked so far.
    pub(super) readable: BTreeSet<PathBuf>,
    pub(super) hooks: Vec<SkillHook>,
    /// By name, the skills whose prompt the model has.
    pub(super) in_context: HashMap<String, InContext>,
}

/// What ends with the turn.
#[derive(Clone, Default)]
pub(super) struct Turn {
    pub(super) rules: Rules,
    pub(super) effort: Option<Effort>,
    /// The skills that the user's message names.
    pub(super) mentioned: HashSet<String>,
}

#[derive(Clone)]
pub(super) struct SkillHook {
    pub(super) skill: Skill,
    pub(super) hook: Arc<ActiveHook>,
}

#[derive(Clone)]
pub(super) struct InContext {
    pub(super) skill: Skill,
    pub(super) revision: String,
    /// Of the body and the folder. Empty where the model has not seen them.
    pub(super) body_digest: String,
    /// It is remote and the user has not approved it, so the model's commands need approval.
    pub(super) gates_commands: bool,
}

/// A copy of all that a decision rests on, so that no lock is held while paths are resolved.
pub(super) struct Access {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) rules: Rules,
    pub(super) readable: Vec<PathBuf>,
}

impl Access {
    pub(super) fn policy<'a>(&'a self, session: &'a Session) -> Policy<'a> {
        let (core, settings) = (session.core(), &self.snapshot.setup.settings);
        let policy =
            Policy::new(&core.places.cwd, &*core.services.resolver).rules(&settings.rules).rules(&self.rules);
        let policy = core.places.environment.home().into_iter().fold(policy, Policy::home);
        settings.readable.iter().chain(&self.readable).fold(policy, Policy::readable)
    }
}

impl Session {
    pub(super) fn access(&self) -> Access {
        let snapshot = self.core().snapshot();
        let state = self.0.state.lock();
        let mut rules = state.turn.rules.clone();
        if snapshot.setup.settings.managed_rules_only.is_none() {
            rules.allow.extend(state.approved_rules.iter().cloned());
        }
        Access { snapshot, rules, readable: state.readable.iter().cloned().collect() }
    }

    pub(super) fn approve_rules(&self, rules: &[String]) {
        let rules = rules.iter().filter_map(|text| Rule::parse(text, Origin::User).ok());
        self.0.state.lock().approved_rules.extend(rules);
    }
}

//! A rack's skills as one session sees them: with its nested and woken skills, and what restricts each.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use skillrack_catalog::{TouchedPath, TouchedText};
use skillrack_permission::{Origin, Policy, Rules, SkillNames, Verdict};

use super::Conversation;
use crate::rack::{Catalog, NestedFolder, Placed, Restriction, Skill, Snapshot};
use crate::settings::Override;

#[derive(Clone)]
pub(crate) struct View {
    pub(crate) snapshot: Arc<Snapshot>,
    /// The nested skills of the folders that the session has touched.
    pub(crate) overlay: Arc<Catalog>,
    pub(super) woken: Arc<HashSet<Arc<str>>>,
}

impl View {
    pub(super) fn new(snapshot: Arc<Snapshot>, woken: Arc<HashSet<Arc<str>>>) -> Self {
        Self { snapshot, overlay: Arc::default(), woken }
    }

    /// Returns every skill, best first.
    pub(crate) fn skills(&self, conversation: &Conversation) -> Vec<Skill> {
        self.skills_of(conversation, self.placed())
    }

    pub(crate) fn skill(&self, conversation: &Conversation, name: &str) -> Option<Skill> {
        self.get(name).map(|placed| self.judged(conversation, |judge| judge.skill(placed)))
    }

    pub(crate) fn skills_of<'a>(
        &self,
        conversation: &Conversation,
        placed: impl Iterator<Item = &'a Placed>,
    ) -> Vec<Skill> {
        self.judged(conversation, |judge| placed.map(|placed| judge.skill(placed)).collect())
    }

    pub(crate) fn placed(&self) -> impl Iterator<Item = &Placed> {
        self.snapshot.catalog.skills().iter().chain(self.overlay.skills())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Placed> {
        self.snapshot.catalog.get(name).or_else(|| self.overlay.get(name))
    }

    pub(super) fn add_nested<'a>(&mut self, folders: impl Iterator<Item = &'a Arc<NestedFolder>>) {
        let layers: Vec<_> = folders.flat_map(|folder| folder.layers_with_skills()).collect();
        self.overlay = Arc::new(self.snapshot.catalog.overlay(&layers));
    }

    /// Wakes the skills whose `paths` match one of `files`, and returns their names.
    pub(super) fn wake<'a>(&mut self, files: impl Iterator<Item = &'a PathBuf>) -> Vec<Arc<str>> {
        let files: Vec<_> = files.map(|file| (file, TouchedPath::new(file))).collect();
        if files.is_empty() {
            return Vec::new();
        }
        let conditional = self.snapshot.catalog.conditional().chain(self.overlay.conditional());
        let all = TouchedText::of(files.iter().map(|(_, touched)| touched));
        let matching = conditional
            .filter(|skill| skill.record.may_wake_on(&all))
            .filter(|skill| files.iter().any(|(file, touched)| wakes(skill, file, touched)));
        let new: Vec<_> =
            matching.map(|skill| &skill.name).filter(|name| !self.woken.contains(*name)).cloned().collect();
        if !new.is_empty() {
            Arc::make_mut(&mut self.woken).extend(new.iter().cloned());
        }
        new
    }

    /// Lends a judge, which is worth setting up once for many skills.
    pub(crate) fn judged<T>(&self, conversation: &Conversation, work: impl FnOnce(&Judge<'_>) -> T) -> T {
        let (core, rules) = (conversation.core(), &self.snapshot.setup.settings.rules);
        let managed = rules.deny.iter().filter(|rule| matches!(rule.origin(), Origin::Managed(_)));
        let managed = Rules { deny: managed.cloned().collect(), ..Rules::default() };
        let policies = [(&managed, true), (rules, false)]
            .into_iter()
            .map(|(rules, binds_user)| {
                (Policy::new(&core.places.cwd, &*core.services.resolver).rules(rules), binds_user)
            })
            .filter(|(policy, _)| policy.restricts_skills());
        work(&Judge { conversation, view: self, policies: policies.collect() })
    }
}

/// A nested skill's patterns may be written from its own folder or from the working directory.
fn wakes(skill: &Placed, file: &Path, touched: &TouchedPath) -> bool {
    let from_its_folder = || file.strip_prefix(skill.layer.nested.as_ref()?).ok().map(TouchedPath::new);
    skill.record.wakes_on(touched) || from_its_folder().is_some_and(|touched| skill.record.wakes_on(&touched))
}

/// Works out what settings, flags, rules and the host hold against each skill.
pub(crate) struct Judge<'a> {
    conversation: &'a Conversation,
    view: &'a View,
    /// Those that restrict any skill, each with whether it binds the user.
    policies: Vec<(Policy<'a>, bool)>,
}

impl Judge<'_> {
    pub(crate) fn skill(&self, placed: &Placed) -> Skill {
        let can_sleep = placed.record.is_conditional() && !self.conversation.options.relayed;
        let dormant = can_sleep && !self.view.woken.contains(&placed.name);
        let mut skill = Skill { placed: placed.clone(), dormant, restrictions: Vec::new() };
        let restrictions =
            [self.flag(placed.record.flag()), self.host(&skill), self.setting(&skill), self.rule(&skill)];
        skill.restrictions = restrictions.into_iter().flatten().collect();
        skill
    }

    pub(crate) fn flag(&self, flag: Option<&str>) -> Option<Restriction> {
        let flag = flag?;
        let flags = self.conversation.core().services.flags.as_ref();
        let by_host = flags.and_then(|flags| flags.is_on(flag, &self.conversation.options.attributes));
        let is_on = by_host.or_else(|| self.view.snapshot.setup.config.flags.get(flag).copied());
        (is_on != Some(true)).then(|| Restriction::Flag(flag.to_owned()))
    }

    fn host(&self, skill: &Skill) -> Option<Restriction> {
        let attributes = &self.conversation.options.attributes;
        let own = skill.host_skill().and_then(|skill| skill.enabled.as_ref());
        let is_kept = own.is_none_or(|enabled| enabled(attributes))
            && self.conversation.callbacks.filters.iter().all(|keep| keep(skill))
            && self.conversation.core().services.filters.iter().all(|keep| keep(skill, attributes));
        (!is_kept).then_some(Restriction::Host)
    }

    fn setting(&self, skill: &Skill) -> Option<Restriction> {
        let overrides = &self.view.snapshot.setup.settings.overrides;
        if overrides.is_empty() || skill.layer().mounted.mount.policy.packaged {
            return None;
        }
        // The strictest, or `on` for one of its names would undo a stronger file's `off` for another.
        let names = [skill.name()].into_iter().chain(skill.aliases());
        let (value, file) = names.filter_map(|name| overrides.get(name)).max_by_key(|(value, _)| *value)?;
        match value {
            Override::On => None,
            Override::NameOnly => Some(Restriction::NameOnly(file.clone())),
            Override::UserOnly => Some(Restriction::UserOnly(file.clone())),
            Override::Off => Some(Restriction::Off(file.clone())),
        }
    }

    fn rule(&self, skill: &Skill) -> Option<Restriction> {
        if let Some(cause) = self.view.snapshot.setup.settings.unknown_policy_cause() {
            return Some(Restriction::Denied { cause, binds_user: true });
        }
        let limits = self.conversation.limits();
        let can_ask = !limits.relayed || limits.can_ask;
        self.policies.iter().find_map(|(policy, binds_user)| {
            let aliases: Vec<_> = skill.aliases().map(str::to_owned).collect();
            let decision = policy.skill(SkillNames {
                name: skill.name(),
                aliases: &aliases,
                called_as: skill.name(),
            })?;
            let cause = decision.cause.to_string();
            let is_barred =
                decision.verdict == Verdict::Deny || (decision.verdict == Verdict::Ask && !can_ask);
            is_barred.then_some(Restriction::Denied { cause, binds_user: *binds_user })
        })
    }
}

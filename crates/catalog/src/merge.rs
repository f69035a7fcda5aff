//! Hands out names: one winner each, and a cause for every loser.

use std::cmp::Reverse;
use std::collections::hash_map::Entry as Slot;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use skillrack_model::Diagnostic;
use skillrack_model::text::normal_form;
use skillrack_sdk::{Entry, Kind};

use crate::record::real_file;
use crate::{Catalog, Layer, Loss, Record, Skill};

const MAX_ALIAS_BYTES: usize = 256;

impl<L: Layer> Catalog<L> {
    /// Merges layers. Of two with one priority, the earlier wins.
    pub fn merge(layers: &[Arc<L>]) -> Self {
        Merger::new(None, layers).finish()
    }

    /// Merges the layers of nested folders on top of this catalog, which keeps all its names. A
    /// name that several of them want goes to none: each is qualified.
    pub fn overlay(&self, layers: &[Arc<L>]) -> Self {
        Merger::new(Some(self), layers).finish()
    }
}

struct Merger<'a, L> {
    base: Option<&'a Catalog<L>>,
    catalog: Catalog<L>,
}

impl<'a, L: Layer> Merger<'a, L> {
    fn new(base: Option<&'a Catalog<L>>, layers: &[Arc<L>]) -> Self {
        let mut runs = Vec::new();
        for layer in layers {
            let records = layer.records();
            let (skills, commands) =
                records.split_at(records.partition_point(|r| r.entry.kind != Kind::Command));
            runs.push((layer.placement().priority, layer, skills));
            runs.push((layer.placement().command_priority, layer, commands));
        }
        runs.sort_by_key(|(priority, ..)| Reverse(*priority));

        let count = layers.iter().map(|layer| layer.records().len()).sum();
        let mut skills = Vec::<Skill<L>>::with_capacity(count);
        let mut files = HashMap::with_capacity(count);
        for (_, layer, records) in runs {
            for record in records {
                let loss = match &layer.placement().disabled {
                    Some(reason) => Some(Loss::Disabled(reason.clone())),
                    None => earlier_name(record, base, &mut files).map(Loss::SameFile),
                };
                let (record, layer, loss) = (record.clone(), layer.clone(), loss.map(Box::new));
                skills.push(Skill { name: record.name.clone(), record, layer, aliases: Vec::new(), loss });
            }
        }
        Self {
            base,
            catalog: Catalog { skills, by_name: HashMap::with_capacity(count), ..Catalog::default() },
        }
    }

    fn finish(mut self) -> Catalog<L> {
        let contested = self.contested_names();
        for yields in [false, true] {
            for index in self.callable(yields) {
                self.claim_name(index, &contested);
            }
            for index in self.callable(yields) {
                self.claim_aliases(index);
            }
        }
        let skills = self.catalog.skills.iter().enumerate();
        let conditional = skills.filter(|(_, skill)| skill.loss.is_none() && skill.record.is_conditional());
        self.catalog.conditional = conditional.map(|(index, _)| index).collect();
        self.catalog
    }

    fn callable(&self, yields: bool) -> Vec<usize> {
        let skills = self.catalog.skills.iter().enumerate();
        let callable =
            skills.filter(|(_, skill)| skill.loss.is_none() && skill.layer.placement().yields == yields);
        callable.map(|(index, _)| index).collect()
    }

    /// For an overlay, says of each name whether more than one layer wants it.
    fn contested_names(&self) -> HashMap<Arc<str>, (Arc<L>, bool)> {
        let mut wanted = HashMap::new();
        if self.base.is_some() {
            for skill in self.catalog.skills.iter().filter(|skill| skill.loss.is_none()) {
                let (first, contested) =
                    wanted.entry(skill.name.clone()).or_insert((skill.layer.clone(), false));
                *contested |= !Arc::ptr_eq(first, &skill.layer);
            }
        }
        wanted
    }

    fn holder(&self, name: &str) -> Option<&Skill<L>> {
        self.base.and_then(|base| base.get(name)).or_else(|| self.catalog.get(name))
    }

    fn claim_name(&mut self, index: usize, contested: &HashMap<Arc<str>, (Arc<L>, bool)>) {
        let skill = &self.catalog.skills[index];
        let mut name = skill.name.clone();
        let mut holder = self.holder(&name);
        let taken_elsewhere = holder.is_some_and(|holder| !Arc::ptr_eq(&holder.layer, &skill.layer));
        if let Some(qualifier) = &skill.layer.placement().qualifier
            && (taken_elsewhere || contested.get(&name).is_some_and(|(_, contested)| *contested))
        {
            name = normal_form(&format!("{qualifier}:{name}")).into();
            holder = self.holder(&name);
        }
        if let Some(holder) = holder {
            let loss = Loss::Name(holder.record.clone(), holder.layer.clone());
            self.catalog.skills[index].loss = Some(Box::new(loss));
            return;
        }
        if taken_elsewhere && skill.layer.placement().yields {
            let message =
                format!("`{}` is taken by a skill of another source, so this one is `{name}`", skill.name);
            let clash = Record::locate(&skill.record.entry, Diagnostic::warning("name-clash", message));
            self.catalog.diagnostics.push(clash);
        }
        self.catalog.by_name.insert(name.clone(), index);
        self.catalog.skills[index].name = name;
    }

    fn claim_aliases(&mut self, index: usize) {
        let skill = &self.catalog.skills[index];
        if !skill.record.may_have_aliases {
            return;
        }
        let (record, yields) = (skill.record.clone(), skill.layer.placement().yields);
        for alias in record.header.name.as_deref().into_iter().chain(record.header.aliases()) {
            if alias.is_empty() || alias.len() > MAX_ALIAS_BYTES {
                continue;
            }
            let differs = alias != record.entry.name;
            match &record.entry.namespace {
                None if differs => self.claim_alias_or_warn(index, alias),
                None => {}
                Some(namespace) => {
                    if differs {
                        self.claim_alias_or_warn(index, &format!("{namespace}:{alias}"));
                    }
                    // The short form is a convenience, so it may be lost without a word.
                    if !yields && self.holder(alias).is_none() {
                        self.claim_alias_or_warn(index, alias);
                    }
                }
            }
        }
    }

    fn claim_alias_or_warn(&mut self, index: usize, alias: &str) {
        let alias = &*normal_form(alias);
        let skill = &self.catalog.skills[index];
        match self.holder(alias) {
            None => {
                self.catalog.by_name.insert(alias.into(), index);
                self.catalog.skills[index].aliases.push(alias.into());
            }
            Some(holder) if Arc::ptr_eq(&holder.record, &skill.record) => {}
            Some(holder) => {
                let message = format!("the alias `{alias}` already means the skill `{}`", holder.name);
                let hint = format!("call this skill as `{}`, or give it another `name`", skill.name);
                let clash = Diagnostic::warning("alias-taken", message).with_hint(hint);
                let clash = Record::locate(&skill.record.entry, clash);
                self.catalog.diagnostics.push(clash);
            }
        }
    }
}

/// Returns the name under which the record's file was found before, or notes it as found now.
fn earlier_name<'r, L>(
    record: &'r Record,
    base: Option<&Catalog<L>>,
    files: &mut HashMap<RealFile<'r>, &'r Arc<str>>,
) -> Option<Arc<str>> {
    let file = RealFile { hash: record.real_file_hash?, entry: &record.entry };
    if let Some(skill) = base.and_then(|base| base.same_file(real_file(&record.entry)?)) {
        return Some(skill.name.clone());
    }
    match files.entry(file) {
        Slot::Occupied(first) => Some(Arc::clone(first.get())),
        Slot::Vacant(slot) => {
            slot.insert(&record.name);
            None
        }
    }
}

/// A key that reads the path only when the hashes agree.
struct RealFile<'r> {
    hash: NonZeroU32,
    entry: &'r Entry,
}

impl Hash for RealFile<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl PartialEq for RealFile<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && real_file(self.entry) == real_file(other.entry)
    }
}

impl Eq for RealFile<'_> {}

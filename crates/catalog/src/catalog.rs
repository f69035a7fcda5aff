//! The merged skills, and looking one up.

use std::ffi::OsStr;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use skillrack_model::Diagnostic;
use skillrack_model::text::normal_form;

use crate::Record;
use crate::record::real_file;

/// Every skill of some layers, best first, each under the name that it won.
pub struct Catalog<L> {
    pub(crate) skills: Vec<Skill<L>>,
    /// Names and aliases alike.
    pub(crate) by_name: HashMap<Arc<str>, usize>,
    pub(crate) conditional: Vec<usize>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Needed only once an overlay has skills.
    pub(crate) by_real_file: OnceLock<HashMap<Box<OsStr>, usize>>,
}

/// A record's place in a catalog.
pub struct Skill<L> {
    /// What the source listed.
    pub record: Arc<Record>,
    /// The layer that it came from.
    pub layer: Arc<L>,
    /// The record's name, qualified if that was taken.
    pub name: Arc<str>,
    /// Other names that it answers to.
    pub aliases: Vec<Arc<str>>,
    /// Why it has no name of its own.
    pub loss: Option<Box<Loss<L>>>,
}

/// Why a skill cannot be called.
pub enum Loss<L> {
    /// A better skill has its name.
    Name(Arc<Record>, Arc<L>),
    /// The same file was found earlier, and is called this.
    SameFile(Arc<str>),
    /// Its layer is off, for this reason.
    Disabled(Arc<str>),
}

/// How alike two names must be for one to be offered in place of the other.
const NEAR: f64 = 0.6;
const MAX_SUGGESTIONS: usize = 3;

impl<L> Catalog<L> {
    /// Returns every skill, best first, losers included.
    pub fn skills(&self) -> &[Skill<L>] {
        &self.skills
    }

    /// Returns the skill that answers to a name or an alias.
    pub fn get(&self, name: &str) -> Option<&Skill<L>> {
        self.skills.get(*self.by_name.get(&*normal_form(name))?)
    }

    /// Returns the callable skills that have `paths`.
    pub fn conditional(&self) -> impl Iterator<Item = &Skill<L>> {
        self.conditional.iter().filter_map(|index| self.skills.get(*index))
    }

    /// Returns what merging found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Returns the names among `skills` that `wanted` may be a slip for, likeliest first.
    pub fn near_names<'a>(wanted: &str, skills: impl Iterator<Item = &'a Skill<L>>) -> Vec<String>
    where
        L: 'a,
    {
        let wanted = wanted.to_lowercase();
        let likeness = |name: &str| {
            if name.len().abs_diff(wanted.len()) * 2 > name.len().max(wanted.len()) {
                return 0.0;
            }
            strsim::normalized_damerau_levenshtein(&wanted, &name.to_lowercase())
        };
        let mut scored: Vec<(f64, &str)> = skills
            .map(|skill| {
                let unqualified = skill.name.rsplit(':').next();
                let names =
                    [&*skill.name].into_iter().chain(unqualified.filter(|bare| *bare != &*skill.name));
                (
                    names.chain(skill.aliases.iter().map(|alias| &**alias)).map(likeness).fold(0.0, f64::max),
                    &*skill.name,
                )
            })
            .filter(|(score, _)| *score >= NEAR)
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(MAX_SUGGESTIONS).map(|(_, name)| name.to_owned()).collect()
    }

    pub(crate) fn same_file(&self, file: &OsStr) -> Option<&Skill<L>> {
        let files = self.by_real_file.get_or_init(|| {
            let callable = self.skills.iter().enumerate().filter(|(_, skill)| skill.loss.is_none());
            callable
                .filter_map(|(index, skill)| Some((real_file(&skill.record.entry)?.into(), index)))
                .collect()
        });
        self.skills.get(*files.get(file)?)
    }
}

impl<L> Default for Catalog<L> {
    fn default() -> Self {
        Self {
            skills: Vec::new(),
            by_name: HashMap::default(),
            conditional: Vec::new(),
            diagnostics: Vec::new(),
            by_real_file: OnceLock::new(),
        }
    }
}

impl<L> Skill<L> {
    /// Returns the alias worth showing: one that says more than the name, and can be typed after `/`.
    pub fn shown_alias(&self) -> Option<&str> {
        let mut aliases = self.aliases.iter().map(|alias| &**alias);
        aliases.find(|alias| *alias != self.record.entry.name && !alias.contains(char::is_whitespace))
    }
}

impl<L> Clone for Skill<L> {
    fn clone(&self) -> Self {
        let loss = self.loss.as_deref().map(|loss| match loss {
            Loss::Name(record, layer) => Loss::Name(record.clone(), layer.clone()),
            Loss::SameFile(name) => Loss::SameFile(name.clone()),
            Loss::Disabled(reason) => Loss::Disabled(reason.clone()),
        });
        Self {
            record: self.record.clone(),
            layer: self.layer.clone(),
            name: self.name.clone(),
            aliases: self.aliases.clone(),
            loss: loss.map(Box::new),
        }
    }
}

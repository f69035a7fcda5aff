//! The files that deny rules cover, for a sandbox to close.

use std::path::{Path, PathBuf};

use crate::path_rules::PlacedRule;
use crate::tool::Family;
use crate::{Policy, Rule, Verdict};

/// How many folder entries are looked at for all the rules with wildcards together.
pub const MAX_SEARCHED_ENTRIES: usize = 500_000;
/// A name that only a wildcard for any name matches.
const ANY_NAME: &str = "\u{1}";

/// What deny rules cover at one moment. Each path stands for itself and everything below it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeniedPaths {
    /// What `Read` rules cover.
    pub unreadable: Vec<PathBuf>,
    /// What `Edit` rules cover.
    pub unwritable: Vec<PathBuf>,
}

impl Policy<'_> {
    /// Finds the paths under `Read` and `Edit` deny rules. A wildcard gives what matches it now.
    ///
    /// # Errors
    ///
    /// The rule whose search went past [`MAX_SEARCHED_ENTRIES`].
    pub fn denied_paths(&self) -> Result<DeniedPaths, Rule> {
        let mut budget = MAX_SEARCHED_ENTRIES;
        let unreadable = self.denied_to(Family::Read, &mut budget)?;
        Ok(DeniedPaths { unreadable, unwritable: self.denied_to(Family::Edit, &mut budget)? })
    }

    fn denied_to(&self, family: Family, budget: &mut usize) -> Result<Vec<PathBuf>, Rule> {
        let rules = self
            .restrictions()
            .filter(|(verdict, rule)| *verdict == Verdict::Deny && rule.family() == family);
        let rules: Vec<_> = rules.filter_map(|(verdict, rule)| self.place(rule, verdict)).collect();
        let mut pending: Vec<PathBuf> =
            rules.iter().flat_map(|placed| placed.bases.iter().cloned()).collect();
        pending.sort();
        pending.dedup();
        let (starts, mut found) = (pending.clone(), Vec::new());
        while let Some(folder) = pending.pop() {
            if rules.iter().any(|placed| covers_whole(placed, &folder)) {
                found.push(folder);
                continue;
            }
            let open: Vec<_> = rules.iter().filter(|placed| placed.may_match_in(&folder)).collect();
            let Some(first) = open.first() else { continue };
            // What cannot be listed may hold anything.
            let Some(entries) = self.resolver.list(&folder, usize::MAX) else {
                found.push(folder);
                continue;
            };
            *budget = budget.checked_sub(entries.len()).ok_or_else(|| first.rule.clone())?;
            for entry in entries {
                let path = folder.join(&entry.name);
                if entry.is_folder && !starts.contains(&path) {
                    pending.push(path);
                } else if open.iter().any(|placed| placed.matches(&path)) {
                    found.push(path);
                }
            }
        }
        found.sort();
        found.dedup();
        Ok(found)
    }
}

/// `secrets/**` does not match `secrets`, but closing the folder also covers the files that come later.
fn covers_whole(placed: &PlacedRule<'_>, path: &Path) -> bool {
    placed.matches(path) || placed.matches(&path.join(ANY_NAME))
}

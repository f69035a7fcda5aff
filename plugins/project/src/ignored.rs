//! Decides whether git ignores a folder. Git's settings are not read, so `core.excludesFile` has no effect.
//!
//! `gix-ignore` matches without a regex engine, whose tables every start-up would have to relocate.

use std::path::{Path, PathBuf};

use gix_ignore::glob::pattern::Case;
use skillrack_discovery::{read_text, repository};
use skillrack_sdk::{Listing, Problem, Watch};

const MAX_IGNORE_FILE_BYTES: u64 = 1 << 20;

/// Git's `core.ignoreCase` follows the file system.
const CASE: Case = if cfg!(any(target_os = "macos", windows)) { Case::Fold } else { Case::Sensitive };

/// Follows the path from the repository of `project` down to `folder`, and watches each ignore file on it.
pub(crate) fn is_ignored(folder: &Path, project: &Path, home: Option<&Path>, listing: &Listing<'_>) -> bool {
    let top = project.ancestors().find(|level| repository::is_root(level)).unwrap_or(project);
    let levels: Vec<&Path> = folder.ancestors().take_while(|level| level.starts_with(top)).collect();
    let mut rules: Option<Rules<'_>> = None;
    for level in levels.into_iter().rev() {
        if rules.as_ref().is_some_and(|rules| rules.ignore(level)) {
            return true;
        }
        if level == folder {
            break;
        }
        if repository::is_root(level) {
            let mut fresh = Rules { root: level, search: gix_ignore::Search::default() };
            let global = home.map(|home| home.join(".config").join("git").join("ignore"));
            for file in global.into_iter().chain([repository::exclude_file(level)]) {
                fresh.add(file, level, listing);
            }
            rules = Some(fresh);
        }
        if let Some(rules) = &mut rules {
            rules.add(level.join(".gitignore"), level, listing);
        }
    }
    false
}

/// One repository's patterns, from the weakest to the strongest.
struct Rules<'a> {
    root: &'a Path,
    search: gix_ignore::Search,
}

impl Rules<'_> {
    /// Adds a file whose patterns are relative to `base`.
    fn add(&mut self, file: PathBuf, base: &Path, listing: &Listing<'_>) {
        let added = read_text(&file, MAX_IGNORE_FILE_BYTES).and_then(|text| {
            let syntax = gix_ignore::search::Ignore::default();
            self.search.add_patterns_buffer(text.as_bytes(), base.join(".gitignore"), Some(self.root), syntax)
        });
        if let Err(error) = added
            && file.exists()
        {
            listing.report(
                Problem::warning("unreadable-file", format!("cannot read the file: {error}")).at(&file),
            );
        }
        listing.watch(vec![Watch::File(file)]);
    }

    fn ignore(&self, folder: &Path) -> bool {
        let Ok(relative) = folder.strip_prefix(self.root) else { return false };
        let parts: Vec<&[u8]> = relative.iter().map(|part| part.as_encoded_bytes()).collect();
        let path = parts.join(&b'/');
        let found = self.search.pattern_matching_relative_path(path.as_slice().into(), Some(true), CASE);
        found.is_some_and(|found| !found.pattern.is_negative())
    }
}

//! Lists a checkout, under keys and revisions that outlast the commit.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use skillrack_discovery::{Outcome, Scanner};
use skillrack_sdk::{Entry, Listing, Problem, Severity, Sink, Watch};

use crate::checkout::Checkout;
use crate::options::Options;
use crate::refresh::View;

pub(crate) fn list(view: &View, options: &Options, listing: &Listing<'_>) {
    let View { commit, checkout, trouble, damage } = view;
    let url = options.remote.shown();
    if let Some(cause) = trouble {
        let message = format!("cannot refresh {url}, so commit {commit:.12} is used: {cause}");
        listing.report(Problem::warning("git-refresh-failed", message));
    }
    let root = checkout.files.join(&options.path);
    for link in checkout.removed_links().iter().filter(|link| checkout.files.join(link).starts_with(&root)) {
        let message = format!("the link {link} is left out, as it leads to nothing inside {url}");
        listing.report(Problem::warning("path-escapes", message).at(checkout.files.join(link)));
    }

    report_missing_content(checkout, &root, listing);
    let mut damaged = HashSet::new();
    if let Some(damage) = damage {
        let files = damage.files.iter().map(Path::new);
        damaged.extend(files.flat_map(Path::ancestors));
        let message = format!(
            "the cached copy of {url} differs from the commit in {} of its files, and cannot be fetched again: {}",
            damage.files.len(),
            damage.cause
        );
        let problem = Problem::error("git-damaged", message).at(checkout.files.join(&damage.files[0]));
        listing.report(problem.with_hint("the skills that hold these files are left out until it can"));
    }

    let relabel =
        Relabel { checkout, options, damaged, host: listing, reported_depth: AtomicBool::new(false) };
    let inner = Listing::new(&relabel).with_heads(listing.wants_heads()).with_watches(false);
    if Scanner::new(&inner).confined_to(&checkout.files).skill_or_skills(&root) == Outcome::Missing {
        let message =
            format!("{url} has no folder {} at {}", options.path.display(), options.reference.as_str());
        listing
            .report(Problem::error("missing-folder", message).with_hint("check the source's `path` option"));
    }
}

/// Reports what `git clone` would have needed a further step to get.
fn report_missing_content(checkout: &Checkout, root: &Path, listing: &Listing<'_>) {
    let Some(manifest) = &checkout.manifest else { return };
    for submodule in &manifest.submodules {
        let path = checkout.files.join(submodule);
        if path.starts_with(root) || root.starts_with(&path) {
            let message = format!("{submodule} is a submodule, so its files are left out");
            let problem = Problem::warning("git-submodule", message).at(path);
            listing.report(problem.with_hint("to use its skills, add its repository as a source of its own"));
        }
    }
    for pointer in manifest.lfs_pointers.iter().filter(|pointer| checkout.is_in_skill(pointer)) {
        let path = checkout.files.join(pointer);
        if path.starts_with(root) {
            let message = format!("{pointer} is stored with Git LFS, so the skill has only a pointer to it");
            let problem = Problem::warning("git-lfs-pointer", message).at(path);
            listing.report(problem.with_hint("commit the file itself"));
        }
    }
}

struct Relabel<'a> {
    /// The damaged files, and the folders that hold them.
    damaged: HashSet<&'a Path>,
    checkout: &'a Checkout,
    options: &'a Options,
    host: &'a Listing<'a>,
    reported_depth: AtomicBool,
}

impl Relabel<'_> {
    fn relabel(&self, mut entry: Entry) -> Option<Entry> {
        entry.key = self.checkout.key(entry.path.as_deref()?)?;
        let Some((_, revision)) = self.checkout.skill(&entry.key) else {
            let problem =
                Problem::warning("git-not-committed", "this file is in the cache but not in the commit");
            self.host.report(problem.at(entry.path?));
            return None;
        };
        let real_file = entry.real_path.as_deref().and_then(|path| self.checkout.key(path));
        let is_damaged = |key: &String| Path::new(key).parent().is_some_and(|it| self.damaged.contains(it));
        if is_damaged(&entry.key) || real_file.as_ref().is_some_and(is_damaged) {
            return None;
        }
        entry.revision = revision.to_owned();
        if entry.folder.as_ref() == Some(&self.checkout.files) {
            entry.name = self.options.remote.name().to_owned();
        }
        entry.namespace.clone_from(&self.options.namespace);
        entry.origin = Some(self.options.remote.shown().to_owned());
        Some(entry)
    }
}

impl Sink for Relabel<'_> {
    fn entries(&self, entries: Vec<Entry>) {
        self.host.add_all(entries.into_iter().filter_map(|entry| self.relabel(entry)).collect());
    }

    /// A whole repository is full of notes and deep folders that were never meant as skills.
    fn problem(&self, problem: Problem) {
        let is_noise = self.options.path.as_os_str().is_empty()
            && (problem.severity == Severity::Hint
                || (problem.code == "too-deep" && self.reported_depth.swap(true, Ordering::Relaxed)));
        if !is_noise {
            self.host.report(problem);
        }
    }

    /// A checkout never changes.
    fn watches(&self, _watches: Vec<Watch>) {}
}

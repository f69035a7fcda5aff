//! Which files may be read and written.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::path_pattern::{self, Anchor, PathPattern};
use crate::read_only::Search;
use crate::resolver::normalize;
use crate::rule::Spec;
use crate::tool::Family;
use crate::{Cause, Decision, FolderEntry, Origin, Policy, Rule, Verdict};

/// How many folder entries one decision may look at, for globs and for protected files.
pub const MAX_LISTED_ENTRIES: usize = 20_000;

/// A path as it was written and as the system will resolve it.
#[derive(Debug)]
pub(crate) struct Target {
    pub written: PathBuf,
    pub real: Option<PathBuf>,
}

impl Target {
    /// The rules that would let `tool` reach this path.
    pub fn suggestions(&self, tool: &str) -> Vec<String> {
        let Some(real) = &self.real else { return Vec::new() };
        let mut rules: Vec<_> = [&self.written, real]
            .iter()
            .map(|path| format!("{tool}({})", path_pattern::escape(path)))
            .collect();
        rules.dedup();
        rules
    }
}

/// A path rule, with the places where its pattern starts worked out.
pub(crate) struct PlacedRule<'r> {
    pub rule: &'r Rule,
    pub verdict: Verdict,
    pattern: &'r PathPattern,
    pub bases: Vec<PathBuf>,
}

impl PlacedRule<'_> {
    pub fn matches(&self, path: &Path) -> bool {
        // Restrictions ignore case, as the file systems of macOS and Windows do.
        self.bases.iter().any(|base| self.pattern.matches(base, path, self.verdict != Verdict::Allow))
    }

    /// Whether this restriction could match the folder, or anything in it.
    fn may_reach(&self, folder: &Path) -> bool {
        let holds = |outer, inner| path_pattern::below(outer, inner, true).is_some();
        self.bases.iter().any(|base| holds(base, folder) || holds(folder, base))
    }

    /// Whether a wildcard could match an entry of this folder, or something further down.
    pub fn may_match_in(&self, folder: &Path) -> bool {
        let mut rests = self.bases.iter().filter_map(|base| path_pattern::below(base, folder, true));
        rests.any(|rest| rest.components().count() < self.pattern.depth)
    }

    /// Whether the rule matches the path under either spelling.
    pub fn touches(&self, target: &Target) -> bool {
        self.matches(&target.written) || target.real.as_deref().is_some_and(|real| self.matches(real))
    }
}

/// The path rules for one way of using files.
pub(crate) struct PathRules<'p> {
    policy: &'p Policy<'p>,
    /// Deny rules first.
    restrictions: Vec<PlacedRule<'p>>,
    grants: Vec<PlacedRule<'p>>,
    /// Folders that need no rule, as written and resolved.
    open: Vec<PathBuf>,
}

impl<'p> PathRules<'p> {
    /// Gathers the rules of a family: all that restrict, and those that grant to the family or to `tool`.
    pub fn new(policy: &'p Policy<'p>, family: Family, tool: &str) -> Self {
        let restrictions = policy.restrictions().filter(|(_, rule)| rule.family() == family);
        let general = if family == Family::Read { "Read" } else { "Edit" };
        let grants = policy.grants().filter(|rule| rule.tool() == general || rule.tool() == tool);
        let open = policy.readable.iter().filter(|_| family == Family::Read);
        Self {
            policy,
            restrictions: restrictions.filter_map(|(verdict, rule)| policy.place(rule, verdict)).collect(),
            grants: grants.filter_map(|rule| policy.place(rule, Verdict::Allow)).collect(),
            open: open.filter_map(|folder| policy.resolver.real_path(folder)).collect(),
        }
    }

    pub fn is_restricted(&self) -> bool {
        !self.restrictions.is_empty()
    }

    pub fn restriction(&self, target: &Target) -> Option<Decision> {
        let placed = self.restrictions.iter().find(|placed| placed.touches(target))?;
        Some(Decision::by_rule(placed.verdict, placed.rule))
    }

    /// Why the path may be used, if it may. A rule must cover where a link leads, and the link too.
    pub fn permission(&self, target: &Target) -> Option<Cause> {
        let is_open = |path: &Path| self.open.iter().any(|folder| path.starts_with(folder));
        let grant = |path: &Path| self.grants.iter().find(|placed| placed.matches(path));
        let real = target.real.as_deref()?;
        if is_open(real) {
            return Some(Cause::ReadOnly);
        }
        let placed = grant(real)?;
        (is_open(&target.written) || grant(&target.written).is_some())
            .then(|| Cause::Rule(placed.rule.clone()))
    }

    fn protection(&self, target: &Target) -> Option<Decision> {
        let rule = self.restrictions.iter().find(|placed| placed.touches(target))?.rule.clone();
        Some(Decision::new(Verdict::Ask, Cause::Protected { path: target.written.clone(), rule }))
    }

    /// Asks if this is a protected file that exists. A word that only looks like one is no reason to.
    pub fn protected_file(&self, target: &Target) -> Option<Decision> {
        let decision = self.protection(target)?;
        let Some(real) = &target.real else { return Some(decision) };
        let siblings = self.policy.resolver.list(real.parent()?, MAX_LISTED_ENTRIES);
        let name = Path::new(real.file_name()?);
        let is_it = |entry: &FolderEntry| {
            !entry.is_folder && path_pattern::below(name, entry.name.as_ref(), true).is_some()
        };
        siblings.is_none_or(|siblings| siblings.iter().any(is_it)).then_some(decision)
    }

    /// Asks if a search of this folder would, or might, reach a protected file.
    pub fn protected_below(&self, folder: &Target, search: Search, budget: &mut usize) -> Option<Decision> {
        let start = folder.real.as_ref().filter(|_| self.is_restricted())?;
        let follows_links = search == Search::FilesAndLinks;
        let (mut pending, mut seen) = (vec![(folder.written.clone(), start.clone())], HashSet::new());
        while let Some((written, real)) = pending.pop() {
            let may_reach = |placed: &PlacedRule<'_>| placed.may_reach(&written) || placed.may_reach(&real);
            if !(follows_links || self.restrictions.iter().any(may_reach)) || !seen.insert(real.clone()) {
                continue;
            }
            let Some(entries) = self.policy.resolver.list(&real, *budget) else {
                let why = format!("{} cannot be searched for protected files", folder.written.display());
                return Some(Decision::unanalysable(why));
            };
            *budget = budget.saturating_sub(entries.len());
            for entry in entries {
                let path = real.join(&entry.name);
                let may_be_link = follows_links && !entry.is_folder;
                let real =
                    if may_be_link { self.policy.resolver.real_path(&path) } else { Some(path.clone()) };
                let child = Target { written: written.join(&entry.name), real };
                if let Some(decision) = self.protection(&child) {
                    return Some(decision);
                }
                let real = child.real.filter(|real| entry.is_folder || *real != path);
                pending.extend(real.map(|real| (child.written, real)));
            }
        }
        None
    }
}

impl Policy<'_> {
    /// Resolves an absolute path.
    pub(crate) fn target(&self, path: &Path) -> Target {
        Target { written: normalize(path), real: self.resolver.real_path(path) }
    }

    pub(crate) fn place<'r>(&self, rule: &'r Rule, verdict: Verdict) -> Option<PlacedRule<'r>> {
        let Spec::Path(pattern) = rule.spec() else { return None };
        let restricts = verdict != Verdict::Allow;
        let anchors = match &pattern.anchor {
            Anchor::Absolute(path) => vec![path.as_path()],
            Anchor::Home => vec![self.home.as_deref()?],
            Anchor::Cwd => vec![self.cwd.as_path()],
            Anchor::Project if restricts => vec![self.project_of(rule), self.cwd.as_path()],
            Anchor::Project => vec![self.project_of(rule)],
        };
        // A link inside a project must not widen a grant, but `//tmp/**` means wherever /tmp is.
        let follows_stem =
            restricts || (matches!(pattern.anchor, Anchor::Absolute(_)) && pattern.has_wildcard());
        let mut bases = Vec::new();
        for anchor in anchors {
            let base = anchor.join(&pattern.stem);
            bases.push(normalize(&base));
            bases.extend(self.resolver.real_path(anchor).map(|real| normalize(&real.join(&pattern.stem))));
            bases.extend(follows_stem.then(|| self.resolver.real_path(&base)).flatten());
        }
        bases.dedup();
        Some(PlacedRule { rule, verdict, pattern, bases })
    }

    /// Where `/path` starts: the project that a settings file belongs to, or else the file's own folder.
    fn project_of<'s>(&'s self, rule: &'s Rule) -> &'s Path {
        let Origin::Settings(file) = rule.origin() else { return &self.cwd };
        let folder = file.parent().filter(|folder| folder.has_root()).unwrap_or(&self.cwd);
        match folder.parent() {
            Some(project) if folder.ends_with(".claude") && Some(project) != self.home.as_deref() => project,
            _ => folder,
        }
    }
}

//! Where the shell is as a command goes on, and which paths its words name from there.

use std::path::PathBuf;

use super::limits::MAX_FOLDERS;
use super::script::Part;
use super::word::{Kind, Word};
use crate::options::is_listed;
use crate::path_rules::{MAX_LISTED_ENTRIES, Target};
use crate::resolver::normalize;
use crate::wildcard::Wildcard;
use crate::{Policy, windows_paths};

/// A path costs one unit of the budget, and one more for each of this many bytes.
const BYTES_PER_UNIT: usize = 128;
const HOME_SPELLINGS: [&str; 2] = ["$HOME", "${HOME}"];
const CWD_SPELLINGS: [&str; 5] = ["$PWD", "${PWD}", "$(pwd)", "`pwd`", "~+"];

/// Follows a command's parts in order, keeping track of `cd`.
pub(super) struct Folders<'p> {
    policy: &'p Policy<'p>,
    /// Every folder that the shell may be in.
    possible: Vec<PathBuf>,
    /// Whether it may be in some other folder too.
    pub lost: bool,
    /// Whether a loop changes folder, so that each round may start somewhere else.
    loop_moves: bool,
    /// Whether the command changes what globs match, as `shopt -s dotglob` does.
    changes_globs: bool,
    /// The folders after a `cd` that must have succeeded, and the index of the part where that ends.
    narrowed: Option<(Vec<PathBuf>, usize)>,
    /// How many more folder entries this decision may look at.
    pub budget: usize,
}

impl<'p> Folders<'p> {
    pub fn new(policy: &'p Policy<'p>, parts: &[Part]) -> Self {
        let changes_globs = |part: &Part| {
            part.sets("GLOBIGNORE")
                || part.words.iter().any(|word| is_listed("dotglob globstar nocaseglob", &word.value))
        };
        Self {
            policy,
            possible: vec![policy.cwd.clone()],
            lost: false,
            loop_moves: parts.iter().any(|part| part.place.in_loop && moves(&part.words)),
            changes_globs: parts.iter().any(changes_globs),
            narrowed: None,
            budget: MAX_LISTED_ENTRIES,
        }
    }

    /// Goes on to the part at `index`.
    pub fn enter(&mut self, index: usize, part: &Part) {
        self.narrowed.take_if(|(_, until)| index >= *until);
        self.lost |= self.loop_moves && part.place.in_loop;
    }

    /// Whether a word may name a path that [`Self::paths`] does not give.
    pub fn may_miss(&self, word: &Word) -> bool {
        word.is_unknown() || (self.lost && !word.at_home && !word.value.starts_with('/'))
    }

    pub fn targets(&mut self, word: &Word) -> Option<Vec<Target>> {
        // To bash's redirections these are network connections.
        let is_socket = word.value.starts_with("/dev/tcp/") || word.value.starts_with("/dev/udp/");
        let paths = self.paths(word).filter(|_| !is_socket)?;
        self.budget = self
            .budget
            .checked_sub(paths.iter().map(|path| 1 + path.as_os_str().len() / BYTES_PER_UNIT).sum())?;
        Some(paths.iter().map(|path| self.policy.target(path)).collect())
    }

    /// Every path that a word may name.
    pub fn paths(&mut self, word: &Word) -> Option<Vec<PathBuf>> {
        let after = |spellings: &[&str]| {
            let mut rests = spellings.iter().filter_map(|start| word.value.strip_prefix(start));
            rests.find(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let on_drive = cfg!(windows).then(|| windows_paths::from_shell(&word.value)).flatten();
        let (starts, relative) = match word.kind {
            Kind::Unknown | Kind::UnknownMany => match after(&HOME_SPELLINGS) {
                Some(rest) => (vec![self.policy.home.clone()?], rest),
                None => (self.current().to_vec(), after(&CWD_SPELLINGS)?),
            },
            _ if word.at_home => (vec![self.policy.home.clone()?], after(&["~"])?),
            _ => match &on_drive {
                Some((root, rest)) => (vec![PathBuf::from(root)], rest.as_str()),
                None if word.value.starts_with('/') => (vec![PathBuf::from("/")], word.value.as_str()),
                None => (self.current().to_vec(), word.value.as_str()),
            },
        };
        let relative = relative.trim_start_matches('/');
        let mut paths: Vec<_> = starts.iter().map(|start| start.join(relative)).collect();
        if word.kind == Kind::Glob {
            paths.extend(self.expand(starts, relative).filter(|_| !self.changes_globs)?);
        }
        Some(paths)
    }

    /// Lists at least the paths that bash's glob matches: `?` and `[...]` count as `*`.
    fn expand(&mut self, mut paths: Vec<PathBuf>, pattern: &str) -> Option<Vec<PathBuf>> {
        for component in pattern.split('/') {
            if !component.contains(['*', '?', '[']) {
                self.budget = self.budget.checked_sub(paths.len())?;
                paths.iter_mut().for_each(|path| path.push(component));
                continue;
            }
            let widened = component
                .split_once('[')
                .map_or_else(|| component.to_owned(), |(head, _)| format!("{head}*"));
            let wildcard = Wildcard::new(&widened.replace('?', "*"));
            let matches =
                |name: &str| wildcard.matches(name) && (component.starts_with('.') || !name.starts_with('.'));
            let mut matched = Vec::new();
            for folder in paths {
                let Some(entries) = self.policy.resolver.list(&folder, self.budget) else {
                    // Otherwise each further word could list the same huge folder again.
                    self.budget /= 2;
                    return None;
                };
                self.budget = self.budget.checked_sub(entries.len() + 1)?;
                // Before bash 5.2, `.*` matches `..`.
                let names = entries.into_iter().map(|entry| entry.name).chain(["..".into()]);
                matched.extend(
                    names.filter(|name| matches(&name.to_string_lossy())).map(|name| folder.join(name)),
                );
            }
            paths = matched;
        }
        Some(paths)
    }

    pub fn current(&self) -> &[PathBuf] {
        self.narrowed.as_ref().map_or(&self.possible, |(folders, _)| folders)
    }

    /// Notes where a part may leave the shell.
    pub fn follow(&mut self, part: &Part, words: &[Word]) {
        let destination = match words {
            [cd, folder] if cd.value == "cd" && folder.is_literal() && !folder.value.starts_with('-') => {
                self.paths(folder)
            }
            _ if moves(words) => None,
            _ => return,
        };
        // `cd` drops `link/..` as text, and follows the link only if that fails.
        let both_ways = |path: PathBuf| [normalize(&path), path];
        let mut reached: Vec<_> = destination.into_iter().flatten().flat_map(both_ways).collect();
        reached.dedup();
        self.lost |= reached.is_empty() || self.possible.len() + reached.len() > MAX_FOLDERS;
        if self.lost {
            reached.truncate(MAX_FOLDERS.saturating_sub(self.possible.len()));
        }
        self.possible.extend(reached.iter().cloned());
        match &mut self.narrowed {
            Some((folders, _)) => folders.extend(reached),
            None if !self.lost && part.words.len() == words.len() => {
                self.narrowed = Some((reached, part.guards_until))
            }
            None => {}
        }
    }
}

/// Whether this changes the folder, for the shell or for a command that it runs.
fn moves(words: &[Word]) -> bool {
    let [program, arguments @ ..] = words else { return false };
    let has = |option: &str| arguments.iter().any(|word| word.value.starts_with(option));
    match program.value.as_str() {
        "env" => has("-C") || has("--chdir"),
        "sudo" => has("-D"),
        "find" => has("-execdir") || has("-okdir"),
        name => is_listed("cd chroot pushd popd eval source . trap", name),
    }
}

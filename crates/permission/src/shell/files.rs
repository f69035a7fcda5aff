//! The files that a command's parts read and write, and whether they may.

use std::path::{Path, PathBuf};

use super::folders::Folders;
use super::script::Part;
use super::untrusted::GitVisit;
use super::word::{Kind, Word};
use crate::path_rules::{PathRules, Target};
use crate::read_only::{Reading, Search};
use crate::repository::GitUse;
use crate::tool::Family;
use crate::{Cause, Decision, Policy, Verdict};

/// What stands between a part and running without a rule.
#[derive(Debug, Default)]
pub(super) struct Findings {
    /// Why the program needs a rule.
    pub objection: Option<String>,
    /// The words that name files outside the readable folders.
    pub outside: Vec<String>,
    /// Why what it reads cannot be checked, so that no wildcard rule covers it.
    pub unchecked: Option<String>,
    /// Why a redirection needs a rule of its own.
    pub redirection: Option<String>,
    /// The first `Read` or `Edit` rule that opened a path to it.
    pub path_rule: Option<Cause>,
    /// Why it may reach a protected file, so that only an exact rule covers it.
    pub doubt: Option<Decision>,
    pub git_visit: Option<GitVisit>,
}

impl Findings {
    /// Why the files that it reads need a rule.
    pub fn about_reading(&self) -> Option<String> {
        let outside = |word| format!("it reads {word}, which is outside the readable folders");
        self.outside.first().map(outside).or_else(|| self.unchecked.clone())
    }

    fn doubt(&mut self, decision: Option<Decision>) {
        self.doubt = self.doubt.take().or(decision);
    }

    fn permit(&mut self, cause: Option<Cause>) -> bool {
        let is_permitted = cause.is_some();
        self.path_rule = self.path_rule.take().or(cause.filter(|cause| *cause != Cause::ReadOnly));
        is_permitted
    }
}

/// Checks the files of a command's parts, in their order.
pub(super) struct Files<'p> {
    policy: &'p Policy<'p>,
    read: PathRules<'p>,
    edit: PathRules<'p>,
    folders: Folders<'p>,
    /// Whether the command sets a variable that leads git to another repository.
    names_repository: bool,
    /// The strongest decision that a deny or ask rule on a path has given.
    pub restriction: Option<Decision>,
}

impl<'p> Files<'p> {
    pub fn new(policy: &'p Policy<'p>, parts: &[Part]) -> Self {
        Self {
            policy,
            read: PathRules::new(policy, Family::Read, "Read"),
            edit: PathRules::new(policy, Family::Edit, "Write"),
            folders: Folders::new(policy, parts),
            names_repository: parts.iter().any(|part| part.sets("GIT_DIR") || part.sets("GIT_COMMON_DIR")),
            restriction: None,
        }
    }

    /// Examines the part at `index`, whose command is `words` once harmless wrappers are gone.
    pub fn examine(&mut self, index: usize, part: &Part, words: &[Word]) -> Findings {
        self.folders.enter(index, part);
        let mut findings = Findings::default();
        self.redirections(part, &mut findings);
        let (words, matched) = self.settle_globs(words);
        let reading = Reading::of(&words);
        findings.objection.clone_from(&reading.objection);
        if reading.needs_trust && !self.policy.trusts_project {
            findings
                .objection
                .get_or_insert("a project that is not trusted may choose which version runs".into());
        }
        if reading.is_known {
            for word in &matched {
                self.check_read(word, &mut findings);
                if self.folders.paths(word).iter().flatten().any(|path| may_be_option(word, path)) {
                    findings
                        .objection
                        .get_or_insert(format!("{} matches a name that starts with a dash", word.text));
                }
            }
        }
        for word in &reading.paths {
            let targets = self.check_read(word, &mut findings);
            if reading.shows_contents {
                self.check_contents(word, targets.as_deref(), reading.search, &mut findings);
            }
        }
        for word in reading.paths.iter().filter(|_| reading.opens_entries) {
            self.check_entries(word, &mut findings);
        }
        for word in &reading.mentions {
            for target in self.folders.targets(word).iter().flatten() {
                self.restrict(self.read.restriction(target));
            }
        }
        for word in &reading.changed_files {
            self.check_change(word, &mut findings);
        }
        if reading.objection.is_some() && reading.may_open_any_word {
            findings.doubt(self.protected_mention(words.iter().skip(1).flat_map(possible_files)));
        }
        self.check_repository(&reading, &mut findings);
        self.folders.follow(part, &words);
        findings
    }

    /// Asks if a text that cannot be taken apart names a protected file.
    pub fn protected_in_text(&mut self, text: &str) -> Option<Decision> {
        let read = self.protected_mention(names_in(text));
        if read.is_some() || !self.edit.is_restricted() {
            return read;
        }
        let mut written = text.split('>').skip(1).filter_map(|after| names_in(after).next());
        let is_protected = |target: &Target| self.edit.restriction(target).is_some();
        let file = written.find(|word| self.folders.targets(word).iter().flatten().any(is_protected))?;
        Some(Decision::unanalysable(format!("it may write to {}, which a rule protects", file.text)))
    }

    /// Asks if one of these words, whose purpose is not known, names a protected file that exists.
    fn protected_mention(&mut self, mut words: impl Iterator<Item = Word>) -> Option<Decision> {
        if !self.read.is_restricted() {
            return None;
        }
        words.find_map(|word| self.folders.targets(&word)?.iter().find_map(|it| self.read.protected_file(it)))
    }

    fn check_repository(&mut self, reading: &Reading, findings: &mut Findings) {
        let Some(git) = &reading.git else {
            let folders = Some(self.folders.current().to_vec());
            let may_run_git = !reading.is_known;
            findings.git_visit =
                may_run_git.then_some(GitVisit { git_use: GitUse::Reading, is_git: false, folders });
            return;
        };
        let is_known = !self.folders.lost && !self.names_repository;
        let folder = git.folder.as_ref().filter(|_| is_known);
        let folders: Option<Vec<PathBuf>> = folder.and_then(|folder| self.folders.paths(folder));
        let real = |path: &PathBuf| self.policy.resolver.real_path(path);
        if !folders
            .as_ref()
            .is_some_and(|all| all.iter().all(|folder| real(folder) == real(&self.policy.cwd)))
        {
            findings
                .objection
                .get_or_insert("git obeys the configuration of whichever repository it is run in".into());
        }
        findings.git_visit = Some(GitVisit { git_use: git.git_use, is_git: true, folders });
    }

    fn redirections(&mut self, part: &Part, findings: &mut Findings) {
        let mut inputs = Findings::default();
        for word in &part.inputs {
            let targets = self.check_read(word, &mut inputs);
            self.check_contents(word, targets.as_deref(), Search::None, findings);
        }
        findings.redirection = inputs.about_reading();
        findings.path_rule = inputs.path_rule;
        for word in part.outputs.iter().filter(|word| !is_stream(word) || word.value == "/dev/stdin") {
            let targets = self.folders.targets(word).unwrap_or_default();
            self.check_change(word, findings);
            let may_write = |target: &Target| findings.permit(self.edit.permission(target));
            if !word.is_literal() || self.folders.lost || targets.is_empty() || !targets.iter().all(may_write)
            {
                findings.redirection.get_or_insert(format!("it writes to {}", word.text));
            }
        }
    }

    fn check_change(&mut self, word: &Word, findings: &mut Findings) {
        if !self.edit.is_restricted() || is_stream(word) {
            return;
        }
        let targets = self.folders.targets(word);
        targets.iter().flatten().for_each(|target| self.restrict(self.edit.restriction(target)));
        findings.doubt(self.unknown_file(word, targets.as_deref()));
    }

    /// Asks if a word may name other files than `targets`.
    fn unknown_file(&self, word: &Word, targets: Option<&[Target]>) -> Option<Decision> {
        let is_pipe = word.text.starts_with("<(") || word.text.starts_with(">(");
        let is_resolved = targets.is_some_and(|all| all.iter().all(|target| target.real.is_some()));
        let why = || format!("which file {} names is not known, and a rule protects some files", word.text);
        (!is_pipe && (!is_resolved || self.folders.may_miss(word))).then(|| Decision::unanalysable(why()))
    }

    /// Makes a glob that matches nothing the plain word that bash will pass. Also returns the other globs.
    fn settle_globs(&mut self, words: &[Word]) -> (Vec<Word>, Vec<Word>) {
        let unbraced = |word: &Word| word.alternatives().unwrap_or_else(|| vec![word.clone()]);
        let (mut words, mut matched): (Vec<_>, _) = (words.iter().flat_map(unbraced).collect(), Vec::new());
        for word in words.iter_mut().filter(|word| word.kind == Kind::Glob) {
            let as_literal = Word { kind: Kind::Literal, ..word.clone() };
            if self.folders.paths(word).is_some_and(|paths| Some(paths) == self.folders.paths(&as_literal))
                && !self.folders.lost
            {
                *word = as_literal;
            } else {
                matched.push(word.clone());
            }
        }
        (words, matched)
    }

    /// Checks that a word names only readable files, and returns them if they are known.
    fn check_read(&mut self, word: &Word, findings: &mut Findings) -> Option<Vec<Target>> {
        if is_stream(word) {
            return Some(Vec::new());
        }
        let targets = self.folders.targets(word);
        if targets.is_none() || self.folders.may_miss(word) {
            findings.unchecked.get_or_insert(format!("which file {} names is not known", word.text));
        }
        for target in targets.iter().flatten() {
            self.restrict(self.read.restriction(target));
            if !findings.permit(self.read.permission(target)) {
                findings.outside.push(word.value.clone());
            }
        }
        findings.outside.dedup();
        targets
    }

    /// Checks that showing what a word names, or searching below it, shows no protected file.
    fn check_contents(
        &mut self,
        word: &Word,
        targets: Option<&[Target]>,
        search: Search,
        findings: &mut Findings,
    ) {
        if !self.read.is_restricted() {
            return;
        }
        findings.doubt(self.unknown_file(word, targets));
        for target in targets.into_iter().flatten().filter(|_| search != Search::None) {
            findings.doubt(self.read.protected_below(target, search, &mut self.folders.budget));
        }
    }

    fn check_entries(&mut self, folder: &Word, findings: &mut Findings) {
        for path in self.folders.paths(folder).into_iter().flatten().filter(|_| !is_stream(folder)) {
            let Some(entries) = self.policy.resolver.list(&path, self.folders.budget) else {
                findings.unchecked.get_or_insert(format!("the files in {} are not known", folder.text));
                return;
            };
            self.folders.budget = self.folders.budget.saturating_sub(entries.len());
            for entry in entries {
                self.check_read(&Word::literal(&path.join(entry.name).to_string_lossy()), findings);
            }
        }
    }

    fn restrict(&mut self, decision: Option<Decision>) {
        if decision.is_some() && self.restriction.as_ref().is_none_or(|known| known.verdict != Verdict::Deny)
        {
            self.restriction = decision;
        }
    }
}

/// Whatever may be a file's name in a text that cannot be taken apart.
fn names_in(text: &str) -> impl Iterator<Item = Word> {
    let names = text.split(|c: char| c.is_whitespace() || "\"'`;&|<>(){}=,".contains(c));
    names.filter(|name| !name.is_empty()).filter_map(|name| Word::read(&name.replace('\\', "/")).ok())
}

/// A word, and the file that its end may name, as in `if=FILE`, `-d @FILE` and `"$folder/FILE"`.
fn possible_files(word: &Word) -> Vec<Word> {
    let after_expansion = word.value.rsplit_once(['$', '`']).filter(|_| word.is_unknown());
    let below_unknown = after_expansion.and_then(|(_, rest)| rest.rsplit([')', '}']).next()?.split_once('/'));
    let tails = word.value.rsplit_once(['=', '@']).into_iter().chain(below_unknown);
    tails.filter_map(|(_, tail)| Word::read(tail).ok()).chain([word.clone()]).collect()
}

fn is_stream(word: &Word) -> bool {
    word.is_literal()
        && matches!(word.value.as_str(), "/dev/null" | "/dev/stdin" | "/dev/stdout" | "/dev/stderr")
}

/// Whether a path that a glob matched reaches the program as a word that starts with a dash.
fn may_be_option(glob: &Word, path: &Path) -> bool {
    let depth = glob.value.trim_end_matches('/').split('/').count();
    glob.value.starts_with(['*', '?', '[', '-'])
        && path
            .components()
            .rev()
            .take(depth)
            .any(|name| name.as_os_str().as_encoded_bytes().starts_with(b"-"))
}

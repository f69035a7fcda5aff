//! One skill as the lints see it, and where their findings go.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use skillrack::{Diagnostic, Inspection, Skill};
use skillrack_model::{SkillFile, canonical_key};

use crate::finding::quoted;
use crate::{Excerpt, Finding, project};

/// The most findings of one code that a lint reports for one file.
pub(crate) const MAX_PER_CODE: usize = 20;

const IGNORE_KEY: &str = "skillrack-ignore";

pub(crate) struct Subject<'a> {
    pub skill: &'a Skill,
    pub inspection: &'a Inspection,
    pub file: &'a SkillFile,
    /// The project that its commands run in; a stand-in if it may be any.
    pub project: PathBuf,
    line_starts: Vec<usize>,
    findings: RefCell<Vec<Finding>>,
    counts: RefCell<BTreeMap<Cow<'static, str>, usize>>,
}

/// What a finding points at.
pub(crate) enum Mark<'a> {
    File,
    Line(u32),
    /// This text on this line, or the whole line if it is not there.
    Text(u32, &'a str),
    /// These bytes of the file, up to the end of their first line.
    Bytes(Range<usize>),
    /// This text in the value of this header key, or the key's line if it is written differently.
    Value(&'a str, &'a str),
}

impl<'a> Subject<'a> {
    pub fn new(skill: &'a Skill, inspection: &'a Inspection, cwd: &Path) -> Self {
        let file = &inspection.file;
        let breaks = file.text.match_indices('\n').map(|(offset, _)| offset + 1);
        let home = inspection.home.as_deref();
        let is_home =
            |folder: &Path| home.is_some_and(|home| crate::report::real(home) == folder || home == folder);
        let own_project = skill.path().and_then(project::owner).filter(|folder| !is_home(folder));
        Self {
            skill,
            inspection,
            file,
            // Where `check` happens to run must not make a plugin's files count as the project's.
            project: own_project.map_or_else(|| cwd.join(".any-project"), Path::to_owned),
            line_starts: std::iter::once(0).chain(breaks).collect(),
            findings: RefCell::default(),
            counts: RefCell::default(),
        }
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let known = self.inspection.variables.iter().rfind(|(known, _)| known == name);
        match (name, known) {
            ("CLAUDE_PROJECT_DIR", Some(_)) => Some(text(&self.project)),
            // One skill of a plugin may be checked on its own.
            ("CLAUDE_PLUGIN_ROOT", None) => self.skill.path().and_then(project::plugin_root).map(text),
            // Only an installed plugin has one, outside its own folder.
            ("CLAUDE_PLUGIN_DATA", None) => self.variable("CLAUDE_PLUGIN_ROOT").map(|root| root + "-data"),
            _ => known.map(|(_, value)| value.clone()),
        }
    }

    /// Returns a line of the file, counted from 1, without its line break.
    pub fn line(&self, number: u32) -> &'a str {
        let start = |index: usize| self.line_starts.get(index).copied().unwrap_or(self.file.text.len());
        let number = number as usize;
        self.file.text[start(number.saturating_sub(1))..start(number)].trim_end_matches(['\n', '\r'])
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        u32::try_from(self.line_starts.partition_point(|start| *start <= offset)).unwrap_or(u32::MAX)
    }

    pub fn line_of_body(&self, line: usize) -> u32 {
        self.file.body_line.saturating_add(u32::try_from(line).unwrap_or(u32::MAX)).saturating_sub(1)
    }

    pub fn body_offset(&self) -> usize {
        self.file.text.len() - self.file.body.len()
    }

    /// Returns the line of a header key, given in its usual spelling.
    pub fn key_line(&self, key: &str) -> Option<u32> {
        let mut keys = self.file.keys.iter();
        keys.rfind(|(written, _)| canonical_key(written) == Some(key)).map(|(_, line)| *line)
    }

    /// Whether more findings of this code would only be counted.
    pub fn has_enough(&self, code: &str) -> bool {
        self.counts.borrow().get(code).is_some_and(|count| *count >= MAX_PER_CODE)
    }

    pub fn report(&self, diagnostic: Diagnostic, mark: Mark<'_>) {
        let has_enough = self.has_enough(&diagnostic.code);
        *self.counts.borrow_mut().entry(diagnostic.code.clone()).or_default() += 1;
        if !has_enough {
            self.keep(diagnostic, mark);
        }
    }

    /// Reports a diagnostic however many there are of its code.
    pub fn keep(&self, mut diagnostic: Diagnostic, mark: Mark<'_>) {
        let place = self.locate(mark);
        diagnostic.line = place.as_ref().map(|(line, _)| *line);
        let excerpt = place.map(|(line, span)| Excerpt::of(self.line(line), span));
        self.findings.borrow_mut().push(Finding { diagnostic: about(self.skill, diagnostic), excerpt });
    }

    /// Adds a finding in another file of the skill.
    pub fn add(&self, finding: Finding) {
        self.findings.borrow_mut().push(finding);
    }

    /// Returns the codes that the header's `metadata` asks to be left out: words, or a list of them.
    pub fn ignored_codes(&self) -> Vec<String> {
        let values = self.file.header.metadata.iter().filter(|(key, _)| key.eq_ignore_ascii_case(IGNORE_KEY));
        let items =
            values.flat_map(|(_, value)| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let words = items.filter_map(|item| item.as_str()).flat_map(|text| text.split([' ', ',', '\n']));
        words.map(str::to_ascii_lowercase).collect()
    }

    fn locate(&self, mark: Mark<'_>) -> Option<(u32, Option<Range<usize>>)> {
        match mark {
            Mark::File => None,
            Mark::Line(line) => Some((line, None)),
            Mark::Text(line, text) => {
                Some((line, self.line(line).find(text).map(|start| start..start + text.len())))
            }
            Mark::Bytes(bytes) => {
                let line = self.line_at(bytes.start);
                let start = self.line_starts[line as usize - 1];
                Some((line, Some(bytes.start - start..(bytes.end - start).min(self.line(line).len()))))
            }
            Mark::Value(key, text) => {
                let first = self.key_line(key)?;
                let next_key = self.file.keys.iter().map(|(_, line)| *line).find(|line| *line > first);
                let mut lines = first..next_key.unwrap_or(self.file.body_line);
                let line = lines.find(|line| !text.is_empty() && self.line(*line).contains(text));
                self.locate(line.map_or(Mark::Line(first), |line| Mark::Text(line, text)))
            }
        }
    }

    pub fn finish(self) -> Vec<Finding> {
        for (code, count) in self.counts.take().into_iter().filter(|(_, count)| *count > MAX_PER_CODE) {
            let message = format!("{} more of `{code}` are not shown", count - MAX_PER_CODE);
            let summary = Diagnostic::new(skillrack::Severity::Hint, "too-many-warnings", message);
            self.keep(summary.with_hint("mend the others first"), Mark::File);
        }
        self.findings.into_inner()
    }
}

/// Says which skill a diagnostic is about: by its file, or else in its message.
pub(crate) fn about(skill: &Skill, diagnostic: Diagnostic) -> Diagnostic {
    let mut diagnostic = diagnostic.about_skill(skill.name());
    match skill.path() {
        Some(path) => diagnostic.at(path),
        None => {
            diagnostic.message =
                format!("{} from `{}`: {}", quoted(skill.name()), skill.mount(), diagnostic.message);
            diagnostic
        }
    }
}

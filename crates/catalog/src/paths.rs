//! Matches touched files against a skill's `paths`.

use std::path::{Component, Path};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use skillrack_model::Diagnostic;
use skillrack_model::text::normal_form;

/// A file below the working directory, in the form that patterns are matched against.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TouchedPath(String);

impl TouchedPath {
    /// Takes a path relative to the working directory.
    pub fn new(relative: &Path) -> Self {
        let parts = relative.components().filter_map(|part| match part {
            Component::Normal(name) => Some(name.to_string_lossy()),
            _ => None,
        });
        Self(comparable(&parts.collect::<Vec<_>>().join("/")))
    }
}

/// Many touched paths as one text. One search of it rules most skills out.
#[derive(Clone, Debug)]
pub struct TouchedText(String);

impl TouchedText {
    /// Joins the paths.
    pub fn of<'a>(paths: impl Iterator<Item = &'a TouchedPath>) -> Self {
        Self(paths.map(|TouchedPath(path)| path.as_str()).collect::<Vec<_>>().join("\n"))
    }
}

/// A skill's patterns. Compiling them costs far more than reading the skill, so that waits until a
/// path holds the literal text of one of them.
#[derive(Debug)]
pub(crate) struct Condition {
    literals: Vec<String>,
    compiled: OnceLock<Gitignore>,
}

impl Condition {
    pub(crate) fn new(patterns: &[String], diagnostics: &mut Vec<Diagnostic>) -> Self {
        builder(patterns, |pattern, error| {
            let message = format!("`paths` pattern `{pattern}` never matches: {error}");
            diagnostics.push(Diagnostic::warning("bad-pattern", message));
        });
        let positive = patterns.iter().filter(|pattern| !pattern.starts_with('!'));
        Self {
            literals: positive.map(|pattern| longest_literal(pattern)).collect(),
            compiled: OnceLock::new(),
        }
    }

    pub(crate) fn may_match(&self, TouchedText(text): &TouchedText) -> bool {
        self.has_a_literal_in(text)
    }

    fn has_a_literal_in(&self, text: &str) -> bool {
        self.literals.iter().any(|literal| text.contains(literal.as_str()))
    }

    pub(crate) fn matches(&self, patterns: &[String], TouchedPath(path): &TouchedPath) -> bool {
        if !self.has_a_literal_in(path) {
            return false;
        }
        let compile = || builder(patterns, |_, _| {}).build().unwrap_or_else(|_| Gitignore::empty());
        self.compiled.get_or_init(compile).matched_path_or_any_parents(path, false).is_ignore()
    }
}

fn builder(patterns: &[String], mut on_error: impl FnMut(&str, ignore::Error)) -> GitignoreBuilder {
    let mut builder = GitignoreBuilder::new(".");
    for pattern in patterns {
        if let Err(error) = builder.add_line(None, &comparable(pattern)) {
            on_error(pattern, error);
        }
    }
    builder
}

/// Returns text that every match holds. Only what precedes a class, a group or an escape counts.
fn longest_literal(pattern: &str) -> String {
    let plain = pattern.split(['[', '{', '\\']).next().unwrap_or_default();
    let runs = plain.split(['*', '?']).map(|run| run.trim_matches(['/', ' ']));
    // Of two equal runs, the later one is usually the file's ending, which is the rarer.
    comparable(runs.max_by_key(|run| run.len()).unwrap_or_default())
}

/// Patterns and paths are both lowered, since the matcher's own case folding knows only ASCII.
fn comparable(text: &str) -> String {
    normal_form(&text.to_lowercase()).into_owned()
}

//! A diagnostic, with the text that it is about.

use std::ops::Range;

use skillrack::Diagnostic;
use skillrack_model::text::cut;
pub(crate) use skillrack_model::text::excerpt as quoted;

/// How much of a line an excerpt keeps before, inside and after its mark.
const KEPT_CHARS: usize = 120;

/// One fault, or one piece of advice.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its code, place, cause and fix.
    pub diagnostic: Diagnostic,
    /// Its line, for a skill or a plugin's manifest. Settings may hold credentials, so they have none.
    pub excerpt: Option<Excerpt>,
}

/// A line as its author wrote it, control characters included, with `…` where a long one is cut.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    /// What precedes the fault.
    pub before: String,
    /// The fault.
    pub marked: String,
    /// What follows it.
    pub after: String,
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, excerpt: None }
    }
}

impl Excerpt {
    /// Marks `span`, or else all of the line's text.
    pub(crate) fn of(line: &str, span: Option<Range<usize>>) -> Self {
        let whole = || line.len() - line.trim_start().len()..line.len();
        let span = span.filter(|span| line.get(span.clone()).is_some()).unwrap_or_else(whole);
        let before = &line[..span.start];
        let before = match before.char_indices().nth_back(KEPT_CHARS) {
            Some((start, _)) => format!("…{}", &before[start..]),
            None => before.to_owned(),
        };
        let marked = cut(&line[span.clone()], KEPT_CHARS).into_owned();
        let is_whole = marked == line[span.clone()];
        let after = if is_whole { cut(&line[span.end..], KEPT_CHARS).into_owned() } else { String::new() };
        Self { before, marked, after }
    }
}

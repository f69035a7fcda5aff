//! `paths`, turned into plain gitignore patterns.

use std::borrow::Cow;

use crate::limits::{MAX_PATH_PATTERN_BYTES, MAX_PATH_PATTERNS};
use crate::spelling::unquote;
use crate::{Diagnostic, split};

pub(super) fn read(items: &[Cow<'_, str>]) -> Result<Vec<String>, Diagnostic> {
    let mut patterns = Vec::new();
    for written in items.iter().flat_map(|item| split::at_commas(item)).map(unquote) {
        if written.len() > MAX_PATH_PATTERN_BYTES {
            return Err(past_limit(MAX_PATH_PATTERN_BYTES, "bytes in a pattern"));
        }
        let mut pending = vec![written.to_owned()];
        while let Some(pattern) = pending.pop() {
            match first_choice(&pattern) {
                Some(marks) => pending.extend(expand(&pattern, &marks).rev()),
                None => patterns.push(tidy(&pattern)),
            }
            if patterns.len() + pending.len() > MAX_PATH_PATTERNS {
                return Err(past_limit(MAX_PATH_PATTERNS, "patterns, with braces expanded"));
            }
        }
    }
    patterns.retain(|pattern| !pattern.is_empty());
    // With `**` alone, as with no pattern, the skill is always listed.
    if patterns.iter().all(|pattern| pattern == "**") {
        patterns.clear();
    }
    Ok(patterns)
}

/// Finds the leftmost `{a,b}`, as the offsets of its braces and its own commas.
fn first_choice(pattern: &str) -> Option<Vec<usize>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut choices = Vec::new();
    for (offset, byte) in split::unescaped(pattern) {
        match (byte, open.last_mut()) {
            (b'{', _) => open.push(vec![offset]),
            (b',', Some(marks)) => marks.push(offset),
            (b'}', Some(marks)) => {
                marks.push(offset);
                choices.extend(open.pop().filter(|marks| marks.len() > 2));
            }
            _ => {}
        }
    }
    choices.into_iter().min()
}

fn expand(pattern: &str, marks: &[usize]) -> impl DoubleEndedIterator<Item = String> {
    let (before, after) = (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
    marks.windows(2).map(move |pair| [before, &pattern[pair[0] + 1..pair[1]], after].concat())
}

/// Reads `./x` as `/x`, and drops a final `/**`.
fn tidy(pattern: &str) -> String {
    let pattern = pattern.trim();
    let (negation, pattern) = pattern.strip_prefix('!').map_or(("", pattern), |rest| ("!", rest));
    let pattern = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern);
    let pattern = match pattern.strip_suffix("/**") {
        Some("") => "**",
        shorter => shorter.unwrap_or(pattern),
    };
    [negation, pattern].concat()
}

fn past_limit(limit: usize, unit: &str) -> Diagnostic {
    Diagnostic::error("paths-too-large", format!("`paths` passes the limit of {limit} {unit}"))
        .with_hint("use `*` in place of long lists of choices")
}

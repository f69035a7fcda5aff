//! Regular expressions as Claude Code's settings have them, with a bound on the work of one match.

use fancy_regex::{BytesMode, Expr, Regex, RegexBuilder};

use crate::limits::{MAX_MATCHER_BYTES, MAX_MATCHER_PARTS};

/// The most memory for one compiled piece of a pattern.
const MAX_COMPILED_BYTES: usize = 256 * 1024;

const MAX_BACKTRACKS: usize = 100_000;

/// Between two backtracks, each part of a pattern can scan the subject once. This bounds the product.
const MAX_WORK: usize = 200_000_000;

/// An unanchored regular expression with look-around and back-references. As in JavaScript, `\w`, `\d` and
/// `\b` know only ASCII.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    parts: usize,
}

impl Pattern {
    /// Checks an expression.
    ///
    /// # Errors
    ///
    /// Says why it cannot be used.
    pub fn new(text: &str) -> Result<Self, String> {
        if text.len() > MAX_MATCHER_BYTES {
            return Err(format!("it is longer than the limit of {MAX_MATCHER_BYTES} bytes"));
        }
        let text = respell_classes(text);
        let parts = count_parts(&Expr::parse_tree(&text).map_err(|error| error.to_string())?.expr);
        if parts > MAX_MATCHER_PARTS {
            return Err(format!("with its repetitions written out, it has over {MAX_MATCHER_PARTS} parts"));
        }
        compile(&text, MAX_BACKTRACKS)?;
        Ok(Self { text, parts })
    }

    /// Tells whether the expression matches anywhere in `subject`, or returns `None` if that is too much work.
    pub fn matches(&self, subject: &str) -> Option<bool> {
        let backtracks = MAX_WORK / self.parts / subject.len().max(1);
        if backtracks == 0 {
            return None;
        }
        compile(&self.text, backtracks.min(MAX_BACKTRACKS)).ok()?.is_match(subject.as_bytes()).ok()
    }
}

fn compile(text: &str, backtracks: usize) -> Result<Regex, String> {
    RegexBuilder::new(text)
        .bytes_mode(BytesMode::Ascii)
        .backtrack_limit(backtracks)
        .delegate_size_limit(MAX_COMPILED_BYTES)
        .max_prog_size(8 * MAX_MATCHER_PARTS)
        .build()
        .map_err(|error| error.to_string())
}

/// Rewrites character classes, whose syntax differs. In JavaScript they may be empty, do not nest, have no
/// operators such as `&&`, and take a `-` beside `\w` as itself.
fn respell_classes(text: &str) -> String {
    let starts_with_set =
        |text: &str| text.strip_prefix('\\').is_some_and(|it| it.starts_with(['d', 'D', 's', 'S', 'w', 'W']));
    let (mut respelt, mut rest) = (String::new(), text);
    let (mut in_class, mut follows_set) = (false, false);
    while let Some(first) = rest.chars().next() {
        let length = if first == '\\' { 2 } else { 1 };
        let (piece, after) =
            rest.split_at(rest.char_indices().nth(length).map_or(rest.len(), |(end, _)| end));
        rest = after;
        match first {
            '[' if !in_class && after.starts_with("^]") => {
                respelt.push_str(r"[\s\S]");
                rest = &after[2..];
            }
            '[' if !in_class && after.starts_with(']') => {
                respelt.push_str(r"[^\s\S]");
                rest = &after[1..];
            }
            '[' | '&' | '~' if in_class => respelt.extend(["\\", piece]),
            '-' if in_class && (follows_set || starts_with_set(after)) => respelt.push_str(r"\-"),
            _ => {
                in_class = first == '[' || in_class && first != ']';
                respelt.push_str(piece);
            }
        }
        follows_set = starts_with_set(piece);
    }
    respelt
}

/// A counted repetition runs without backtracking, so the limit on backtracks does not bound it.
fn count_parts(expression: &Expr) -> usize {
    let inner = expression.children_iter().map(count_parts).fold(0, usize::saturating_add);
    let times = if let Expr::Repeat { lo, .. } = expression { (*lo).max(1) } else { 1 };
    inner.saturating_mul(times).saturating_add(1)
}

//! Finds where a file's header and body lie.

use crate::limits::MAX_HEADER_BYTES;
use crate::lines::{is_blank_or_comment, line_at, split_line};
use crate::yaml::starts_key;
use crate::{Diagnostic, known_keys};

/// The parts of a file, or of its first lines.
pub(crate) enum Layout<'a> {
    /// There is no header: all is body.
    Bare,
    /// There is no header, though this line looks like the start of one.
    Unfenced(u32),
    /// The text ends before it is clear whether there is a header. At the end of a file, there is none.
    Undecided,
    /// A header opens, and the text ends before it closes.
    Open(Fenced<'a>),
    /// A header, and the body after it.
    Closed(Fenced<'a>, &'a str),
}

/// What follows an opening `---`.
pub(crate) struct Fenced<'a> {
    pub(crate) yaml: &'a str,
    /// The line of the opening `---`.
    pub(crate) fence_line: u32,
    /// Whether anything precedes the opening `---`.
    pub(crate) is_late: bool,
}

impl<'a> Layout<'a> {
    pub(crate) fn of(text: &'a str) -> Result<Self, Diagnostic> {
        let Some(start) = skip_preamble(text) else { return Ok(Self::Undecided) };
        let (first, inside) = split_line(start);
        let fence_line = line_at(text, text.len() - start.len());
        if first.starts_with('#') || first.starts_with("```") {
            // A title or a code fence may stand above what was meant as the header.
            let (second, below) = split_line(inside.trim_start());
            return Ok(match split_line(below).0 {
                _ if second.is_empty() || is_fence(second) && below.is_empty() => Self::Undecided,
                third if is_fence(second) && starts_usual_key(third) => Self::Unfenced(fence_line),
                _ => Self::Bare,
            });
        }
        if !is_fence(first) {
            let resembles_fence = first.starts_with(['—', '–']) || first.starts_with("--");
            return Ok(match if resembles_fence { split_line(inside).0 } else { first } {
                _ if resembles_fence && inside.is_empty() => Self::Undecided,
                line if starts_usual_key(line) => Self::Unfenced(fence_line),
                _ => Self::Bare,
            });
        }
        let is_late = start.len() < text.len();
        if is_late {
            // Below the first line, `---` is as likely a Markdown rule, unless a key follows.
            match inside.lines().find(|line| !is_blank_or_comment(line)) {
                None => return Ok(Self::Undecided),
                Some(line) if !starts_key(line) => return Ok(Self::Bare),
                Some(_) => {}
            }
        }
        let mut rest = inside;
        loop {
            let length = inside.len() - rest.len();
            if length > MAX_HEADER_BYTES {
                return Err(too_large(fence_line));
            }
            let fenced = Fenced { yaml: &inside[..length], fence_line, is_late };
            if rest.is_empty() {
                return Ok(Self::Open(fenced));
            }
            let (line, after) = split_line(rest);
            if is_fence(line) {
                return Ok(Self::Closed(fenced, after.trim_start()));
            }
            rest = after;
        }
    }
}

fn is_fence(line: &str) -> bool {
    line.len() < MAX_HEADER_BYTES && line.strip_prefix("---").is_some_and(|rest| rest.trim().is_empty())
}

/// Only the usual spelling counts here, since prose may well start with `Context:`.
fn starts_usual_key(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, _)| known_keys().contains(&key))
}

/// Skips white space and HTML comments; `None` if nothing follows them.
fn skip_preamble(mut text: &str) -> Option<&str> {
    loop {
        text =
            text.trim_start_matches(|character: char| character.is_whitespace() || character == '\u{feff}');
        match text.strip_prefix("<!--") {
            Some(comment) => text = comment.split_once("-->")?.1,
            None => return Some(text).filter(|text| !text.is_empty()),
        }
    }
}

fn too_large(line: u32) -> Diagnostic {
    let message = format!("the header does not close within the limit of {MAX_HEADER_BYTES} bytes");
    Diagnostic::error("header-too-large", message)
        .on_line(line)
        .with_hint("close it with a line that holds only `---`, and move long text into the body")
}

//! Here-documents, which no quoting protects from a line that spells their delimiter.

use std::ops::Range;

use super::scanner::{Lost, Quoting, Scanned, Scanner};
use super::words::{UNKNOWN, Word};
use crate::Hazard;
use crate::quote::{HOLE, Value};

/// How a here-document ends, and how its body is read.
pub(super) struct Delimiter {
    word: String,
    strips_tabs: bool,
    expands: bool,
    /// The body is a program for an interpreter.
    pub is_code: bool,
}

/// The body of a here-document that has holes.
pub(super) struct Body<'a> {
    pub code: &'a str,
    pub holes: Range<usize>,
    delimiter: Delimiter,
    in_substitution: bool,
}

impl Body<'_> {
    /// Whether bash could read `filled`, the body with `values` in it, as anything but that text.
    pub fn could_end_early(&self, filled: &str, values: &[Value<'_>]) -> bool {
        let holds = |chars: &[char]| values.iter().any(|value| value.text.contains(chars));
        // Inside `$(...)`, bash 5 also stops at a line like `EOF)`, and bash 3.2 pairs quotes and parentheses.
        let ends = |line: &str| {
            if self.in_substitution {
                line.starts_with(&self.delimiter.word)
            } else {
                line == self.delimiter.word
            }
        };
        self.delimiter.lines(filled).any(|(line, _)| ends(&line))
            || (self.in_substitution && holds(&['(', ')', '\'', '"', '`', '\\']))
            || (self.delimiter.strips_tabs && holds(&['\t']))
    }
}

impl Delimiter {
    /// The lines of `text` as they are compared with the delimiter, each with the bytes that it spans.
    fn lines(&self, text: &str) -> impl Iterator<Item = (String, Range<usize>)> {
        let mut physical = text.split_inclusive('\n').peekable();
        let mut end = 0;
        std::iter::from_fn(move || {
            physical.peek()?;
            let (start, mut line) = (end, String::new());
            for part in physical.by_ref() {
                end += part.len();
                let part = part.strip_suffix('\n').unwrap_or(part);
                line.push_str(part);
                if !self.expands || (part.len() - part.trim_end_matches('\\').len()).is_multiple_of(2) {
                    break;
                }
                line.pop();
            }
            Some((if self.strips_tabs { line.trim_start_matches('\t').to_owned() } else { line }, start..end))
        })
    }
}

impl<'a> Scanner<'a> {
    pub fn expect_here_document(&mut self, word: &Word<'a>, strips_tabs: bool) -> Scanned {
        if word.text.contains([UNKNOWN, HOLE]) {
            return Err(Lost);
        }
        let expands = !word.raw.contains(['\'', '"', '\\']);
        self.pending.push(Delimiter { word: word.text.clone(), strips_tabs, expands, is_code: false });
        Ok(())
    }

    /// Reads the bodies that start here, after a newline.
    pub fn here_documents(&mut self) -> Scanned {
        for delimiter in std::mem::take(&mut self.pending) {
            let rest = self.rest();
            let may_end = |line: &str| {
                line.strip_prefix(&delimiter.word)
                    .is_some_and(|more| more.is_empty() || self.in_substitution && more.contains(')'))
            };
            let last_line = match delimiter.lines(rest).find(|(line, _)| may_end(line)) {
                Some((line, span)) if line == delimiter.word => span,
                Some(_) => return Err(Lost),
                None => rest.len()..rest.len(),
            };
            let (start, first) = (self.at, self.places.len());
            if delimiter.expands {
                self.until(start + last_line.start, Self::expanding_body)?;
            } else {
                self.skip_to(start + last_line.start, Quoting::Verbatim);
            }
            self.at = start + last_line.end;
            let (code, holes) = (&rest[..last_line.start], first..self.places.len());
            if delimiter.is_code {
                self.restrict(holes.clone(), Hazard::OtherLanguage);
                self.flow.runs_variable |= delimiter.expands && code.contains('$');
            }
            if !holes.is_empty() {
                self.bodies.push(Body { code, holes, delimiter, in_substitution: self.in_substitution });
            }
        }
        Ok(())
    }

    fn expanding_body(&mut self) -> Scanned {
        let (first, mut body) = (self.places.len(), Word::default());
        while self.peek().is_some() {
            self.expanding_part(Quoting::HereDocument, &mut body)?;
        }
        // A command in the body is parsed only after the body's own backslashes have been handled.
        let is_own = |hole: &usize| body.holes.binary_search_by_key(hole, |own| own.number).is_ok();
        self.restrict((first..self.places.len()).filter(|hole| !is_own(hole)), Hazard::Expansion);
        Ok(())
    }
}

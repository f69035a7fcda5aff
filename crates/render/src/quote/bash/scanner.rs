//! The scanner's state, and what it learns about each hole.

use super::flow::Flow;
use super::heredoc::{Body, Delimiter};
use crate::quote::HOLE;
use crate::{Hazard, MAX_SHELL_NESTING};

/// Where a hole stands.
pub(super) struct Place {
    pub quoting: Quoting,
    /// It follows `$name`, which the value must not lengthen.
    pub after_name: bool,
    /// What quoting does not protect against here.
    pub hazards: Vec<Hazard>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Bare(Bare),
    Single,
    Double,
    AnsiC,
    Comment,
    /// The body of a here-document that expands.
    HereDocument,
    /// Nothing can be escaped, so other checks decide what is accepted.
    Verbatim,
}

/// How a value is written outside quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Bare {
    /// `$ARGUMENTS` gives a word for each token.
    pub splits: bool,
    /// With no tokens it gives no word, rather than an empty one.
    pub may_vanish: bool,
    pub style: Style,
}

impl Bare {
    /// Right in any word, so holes start as this and are relaxed once their word is understood.
    pub const ONE_QUOTED_WORD: Self = Self { splits: false, may_vanish: false, style: Style::Always };
}

/// When a word is put in quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    AsNeeded,
    /// Also if it could make a keyword or an assignment.
    CommandName {
        alone: bool,
    },
    /// Unless it is a number, as in `{1..5}`.
    InBraces,
    Always,
}

/// The scanner cannot be sure how bash reads what comes next.
pub(super) struct Lost;

pub(super) type Scanned<T = ()> = Result<T, Lost>;

#[derive(Default)]
pub(super) struct Scanner<'a> {
    /// Cut short while the inside of backticks or of a here-document is scanned.
    pub code: &'a str,
    pub at: usize,
    depth: usize,
    /// Where the last `$name` ended.
    pub name_end: Option<usize>,
    /// Here-documents whose bodies start on the next line.
    pub pending: Vec<Delimiter>,
    pub in_substitution: bool,
    pub has_arrays: bool,
    /// One for each hole.
    pub places: Vec<Place>,
    /// The here-documents that have holes.
    pub bodies: Vec<Body<'a>>,
    /// Somewhere a value, or a variable that may hold one, can be read as arithmetic or as a name.
    pub evaluates_variables: bool,
    pub flow: Flow,
}

impl<'a> Scanner<'a> {
    pub fn scan(code: &'a str) -> Scanned<Self> {
        let mut scanner = Self { code, ..Self::default() };
        scanner.script()?;
        Ok(scanner)
    }

    pub fn rest(&self) -> &'a str {
        &self.code[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn bump(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.at += c.len_utf8();
        Some(c)
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        if found {
            self.at += prefix.len();
        }
        found
    }

    /// Records the hole that was just read, and returns its number.
    pub fn hole(&mut self, quoting: Quoting) -> usize {
        let after_name = self.name_end == Some(self.at - HOLE.len_utf8());
        self.places.push(Place { quoting, after_name, hazards: Vec::new() });
        self.places.len() - 1
    }

    /// Reads up to `end`, as text in which nothing has meaning.
    pub fn skip_to(&mut self, end: usize, quoting: Quoting) {
        while self.at < end {
            if self.bump() == Some(HOLE) {
                self.hole(quoting);
            }
        }
    }

    pub fn restrict(&mut self, holes: impl IntoIterator<Item = usize>, hazard: Hazard) {
        for hole in holes {
            let hazards = &mut self.places[hole].hazards;
            if !hazards.contains(&hazard) {
                hazards.push(hazard);
            }
        }
    }

    /// Runs `scan` one level deeper.
    pub fn nested<T>(&mut self, scan: impl FnOnce(&mut Self) -> Scanned<T>) -> Scanned<T> {
        if self.depth == MAX_SHELL_NESTING {
            return Err(Lost);
        }
        self.depth += 1;
        let scanned = scan(self)?;
        self.depth -= 1;
        Ok(scanned)
    }

    /// Runs `scan` as if the code ended at `end`.
    pub fn until(&mut self, end: usize, scan: impl FnOnce(&mut Self) -> Scanned) -> Scanned {
        let whole = self.code;
        self.code = &whole[..end];
        self.nested(scan)?;
        self.code = whole;
        Ok(())
    }
}

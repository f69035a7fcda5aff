//! Scans one word: its quotes, and the holes in it.

use std::ops::Range;

use super::scanner::{Bare, Lost, Quoting, Scanned, Scanner, Style};
use crate::Hazard;
use crate::quote::{HOLE, is_name_char};

/// Stands in a word's text for a part that is only known when the command runs.
pub(super) const UNKNOWN: char = '\u{1}';

#[derive(Default)]
pub(super) struct Word<'a> {
    /// As written.
    pub raw: &'a str,
    /// Less its quotes.
    pub text: String,
    /// Its own holes, not those of commands inside it.
    pub holes: Vec<WordHole>,
    /// The numbers of all its holes, with those of commands inside it.
    pub all_holes: Range<usize>,
    /// It touches a `<` or `>`, so that digits would name a file descriptor.
    pub before_redirect: bool,
}

pub(super) struct WordHole {
    pub number: usize,
    /// Its position in the word's `text`.
    pub offset: usize,
    /// The most relaxed style that its neighbours allow.
    pub style: Style,
}

impl Word<'_> {
    pub fn hole_numbers(&self) -> impl Iterator<Item = usize> {
        self.holes.iter().map(|hole| hole.number)
    }

    /// Whether it may expand a variable, which could hold a value from anywhere in the command.
    pub fn has_variable(&self) -> bool {
        self.raw.split('$').skip(1).any(|after| after.starts_with(|c| is_name_char(c) || "{@*".contains(c)))
    }

    /// Whether it starts with `name=`, `name+=` or `name[...]=`.
    pub fn is_assignment(&self) -> bool {
        let rest = self.raw.trim_start_matches(is_name_char);
        let has_subscript = rest.starts_with('[') && (rest.contains("]=") || rest.contains("]+="));
        is_name(&self.raw[..self.raw.len() - rest.len()])
            && (has_subscript || rest.starts_with('=') || rest.starts_with("+="))
    }
}

/// What changes how a word is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// Where an assignment can stand.
    Start,
    ArrayItem,
    /// After `=~`.
    Regex,
    Other,
}

pub(super) fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

impl<'a> Scanner<'a> {
    pub fn word(&mut self, position: Position) -> Scanned<Word<'a>> {
        let (start, first_hole) = (self.at, self.places.len());
        let mut word = Word::default();
        let (mut in_braces, mut in_tilde, mut seen_bracket) = (false, false, false);
        while let Some(c) = self.peek() {
            let so_far = &self.code[start..self.at];
            self.flow.shares_input |= self.rest().starts_with(">(");
            if self.eat("<(") || self.eat(">(") {
                self.substitution(&mut word)?;
                continue;
            }
            let is_pattern_group = position == Position::Regex || so_far.ends_with(['@', '!', '?', '*', '+']);
            match c {
                '(' if is_pattern_group => {
                    self.bump();
                    self.group('(', ')', &mut word)?;
                }
                '(' if so_far.ends_with('=') => self.array()?,
                '[' if !std::mem::replace(&mut seen_bracket, true) && opens_subscript(so_far, position) => {
                    self.bump();
                    self.arithmetic('[', ']', &mut word)?;
                }
                _ if ends_word(c) && !(c == '|' && position == Position::Regex) => break,
                HOLE => {
                    self.bump();
                    let touches =
                        in_tilde || self.name_end == Some(self.at - 1) || self.rest().starts_with(['(', '~']);
                    let style = match (touches, in_braces) {
                        (true, _) => Style::Always,
                        (false, true) => Style::InBraces,
                        (false, false) => Style::AsNeeded,
                    };
                    self.word_hole(&mut word, Quoting::Bare(Bare::ONE_QUOTED_WORD), style);
                }
                _ => {
                    in_braces |= c == '{';
                    in_tilde = c == '~' || (in_tilde && c != '/');
                    self.unquoted_part(&mut word)?;
                }
            }
        }
        word.raw = &self.code[start..self.at];
        word.all_holes = first_hole..self.places.len();
        word.before_redirect = self.rest().starts_with(['<', '>']);
        Ok(word)
    }

    fn word_hole(&mut self, word: &mut Word<'a>, quoting: Quoting, style: Style) -> usize {
        let number = self.hole(quoting);
        word.holes.push(WordHole { number, offset: word.text.len(), style });
        word.text.push(HOLE);
        number
    }

    /// Reads one character, quoted string or expansion.
    pub fn unquoted_part(&mut self, word: &mut Word<'a>) -> Scanned {
        if self.eat("'") {
            self.single_quoted(Quoting::Single, word);
        } else if self.eat("$'") {
            self.single_quoted(Quoting::AnsiC, word);
        } else if self.eat("\"") || self.eat("$\"") {
            self.nested(|scanner| {
                while scanner.peek().is_some() && !scanner.eat("\"") {
                    scanner.expanding_part(Quoting::Double, word)?;
                }
                Ok(())
            })?;
        } else {
            self.expanding_part(Quoting::Bare(Bare::ONE_QUOTED_WORD), word)?;
        }
        Ok(())
    }

    fn single_quoted(&mut self, quoting: Quoting, word: &mut Word<'a>) {
        while let Some(c) = self.bump().filter(|&c| c != '\'') {
            match c {
                HOLE => _ = self.word_hole(word, quoting, Style::Always),
                '\\' if quoting == Quoting::AnsiC => {
                    word.text.push(UNKNOWN);
                    if !self.refuse_hole(word) {
                        self.bump();
                    }
                }
                _ => word.text.push(c),
            }
        }
    }

    /// Reads one character or expansion, in a place where `$`, backticks and backslashes work.
    pub fn expanding_part(&mut self, quoting: Quoting, word: &mut Word<'a>) -> Scanned {
        let is_bare = matches!(quoting, Quoting::Bare(_));
        let before = &self.code[..self.at];
        match self.bump() {
            Some(HOLE) => _ = self.word_hole(word, quoting, Style::Always),
            Some('\\') if self.eat("\n") => {
                // Joining lines could make a token of two halves that were scanned apart.
                let splits_token = is_bare || before.ends_with('$') || self.name_end == Some(before.len());
                if splits_token && !self.rest().starts_with([' ', '\t']) {
                    return Err(Lost);
                }
            }
            Some('\\') if self.refuse_hole(word) => {}
            Some('\\') => word.text.extend(self.bump().map(|c| if is_bare { c } else { UNKNOWN })),
            Some('`') => self.backticks(word)?,
            Some('$') => self.dollar(is_bare, word)?,
            c => word.text.extend(c),
        }
        Ok(())
    }

    /// Refuses the hole that follows a `\` or `$`, if there is one.
    pub fn refuse_hole(&mut self, word: &mut Word<'a>) -> bool {
        let found = self.eat("\0");
        if found {
            let hole = self.word_hole(word, Quoting::Verbatim, Style::Always);
            self.restrict([hole], Hazard::AfterPrefix);
        }
        found
    }
}

fn opens_subscript(so_far: &str, position: Position) -> bool {
    match position {
        Position::Start => is_name(so_far),
        Position::ArrayItem => so_far.is_empty(),
        Position::Regex | Position::Other => false,
    }
}

//! The pattern of a `Bash(...)` or `PowerShell(...)` rule.

use skillrack_model::text::normal_form;

use crate::rule::Symbol;
use crate::wildcard::Wildcard;

/// Quoted punctuation moves to this private-use block, so that it differs from shell syntax.
const QUOTED_BLOCK: u32 = 0x10_FF00;

#[derive(Debug)]
pub(crate) struct CommandPattern {
    written: String,
    /// Whether a final ` *` or `:*` lets any further words follow.
    open_ended: bool,
    /// Whether a variable's value is part of the pattern, so that commands may quote it as they like.
    has_value: bool,
    /// What an allow rule compares.
    strict: Wildcard,
    /// What a deny or ask rule compares: see [`loosen`].
    loose: Wildcard,
    /// `strict` and `loose` with the further words.
    strict_open: Wildcard,
    loose_open: Wildcard,
}

impl CommandPattern {
    pub fn new(symbols: &[Symbol]) -> Self {
        let written: String = symbols.iter().map(|symbol| symbol.char()).collect();
        let (symbols, open_ended) = match symbols {
            [stem @ .., Symbol::Written(' ' | ':'), Symbol::Written('*')] if !stem.is_empty() => (stem, true),
            all => (all, false),
        };
        let has_value = symbols.iter().any(|symbol| matches!(symbol, Symbol::Value(_)));
        let (mut strict, mut loose) = (Wildcard::default(), Wildcard::default());
        let mut unquoter = Unquoter::default();
        let mut symbols = symbols.iter().copied().peekable();
        let mut after_space = true;
        while let Some(mut symbol) = symbols.next() {
            if symbol == Symbol::Written('*') {
                strict.push_star();
                loose.push_star();
                after_space = false;
                continue;
            }
            if symbol == Symbol::Written('\\') {
                symbol = symbols.next_if_eq(&Symbol::Written('*')).unwrap_or(symbol);
            }
            loosen_char(symbol.char(), &mut after_space, &mut |c| loose.push(c));
            match symbol {
                Symbol::Value(c) => strict.push(quoted(c)),
                Symbol::Written(c) if has_value => unquoter.feed(c, &mut |c| strict.push(c)),
                Symbol::Written(c) => strict.push(c),
            }
        }
        // Grants stay as written: the normal form of some characters is a `;` or a backquote.
        let loose = loose.normalized();
        let open = |stem: &Wildcard| {
            let mut open = stem.clone();
            if open_ended {
                open.push(' ');
                open.push_star();
            }
            open
        };
        let (strict_open, loose_open) = (open(&strict), open(&loose));
        Self { written, open_ended, has_value, strict, loose, strict_open, loose_open }
    }

    /// Whether the rule spells out this very command.
    pub fn is_exactly(&self, command: &str) -> bool {
        let is_same = !self.has_value && self.written == command;
        !self.open_ended && (is_same || (self.strict.is_literal() && self.grants(command)))
    }

    /// Whether an allow rule matches the text of one simple command.
    pub fn grants(&self, command: &str) -> bool {
        let matches = |text: &str| self.strict.matches(text) || self.strict_open.matches(text);
        if !self.has_value {
            return matches(command) && !self.climbs(command);
        }
        let (mut text, mut unquoter) = (String::new(), Unquoter::default());
        command.chars().for_each(|c| unquoter.feed(c, &mut |c| text.push(c)));
        matches(&text) && !self.climbs(command)
    }

    /// Whether the wildcard of a pattern like `scripts/*` would stand for a way out of that folder.
    fn climbs(&self, command: &str) -> bool {
        let head = self.loose.head();
        let is_in_path =
            !self.loose.is_literal() && head.rsplit(' ').next().is_some_and(|word| word.contains('/'));
        is_in_path
            && loosen(command).strip_prefix(head).is_some_and(|rest| {
                rest.split(' ').next().is_some_and(|word| word.split('/').any(|name| name == ".."))
            })
    }

    /// Whether the rule itself names this path, or a folder above it, before any wildcard.
    pub fn names_path(&self, path: &str) -> bool {
        let path = loosen(path);
        let mut arguments = self.loose.head().split(' ').skip(1);
        arguments.any(|named| {
            path == named || (named.contains('/') && path.starts_with(named) && !path.contains(".."))
        })
    }

    /// Whether a deny or ask rule matches a command that went through [`loosen`].
    pub fn restricts(&self, loose_command: &str) -> bool {
        self.loose.matches(loose_command) || self.loose_open.matches(loose_command)
    }

    /// Whether a deny or ask rule could match a command of which only the start is known.
    pub fn may_restrict(&self, loose_start: &str) -> bool {
        self.loose_open.matches_something_after(loose_start)
    }
}

/// Writes a command as a pattern that matches nothing else.
pub(crate) fn escape(command: &str) -> String {
    command.replace('*', "\\*")
}

/// Drops what a restriction does not care about: quotes, letter case, Unicode form and the amount of white space.
pub(crate) fn loosen(command: &str) -> String {
    let (mut loose, mut after_space) = (String::with_capacity(command.len()), true);
    command.chars().for_each(|c| loosen_char(c, &mut after_space, &mut |c| loose.push(c)));
    normal_form(&loose).into_owned()
}

fn loosen_char(c: char, after_space: &mut bool, emit: &mut dyn FnMut(char)) {
    match c {
        '\'' | '"' | '\\' => {}
        _ if c.is_whitespace() => {
            if !std::mem::replace(after_space, true) {
                emit(' ');
            }
        }
        _ => {
            *after_space = false;
            c.to_lowercase().for_each(emit);
        }
    }
}

fn quoted(c: char) -> char {
    if !c.is_ascii() || c.is_ascii_alphanumeric() || "_./-:@%+,=".contains(c) {
        return c;
    }
    char::from_u32(QUOTED_BLOCK + u32::from(c)).unwrap_or(c)
}

/// Gives every way of quoting a text the same spelling.
#[derive(Clone, Copy, Default)]
enum Unquoter {
    #[default]
    Bare,
    BareEscape,
    Single,
    Double,
    DoubleEscape,
    /// Quotes mean other things in expansions and comments, so the rest is compared as written.
    Verbatim,
}

impl Unquoter {
    fn feed(&mut self, c: char, emit: &mut dyn FnMut(char)) {
        use Unquoter::{Bare, BareEscape, Double, DoubleEscape, Single, Verbatim};
        let (next, output) = match (*self, c) {
            (Bare, '\\') => (BareEscape, None),
            (Bare, '\'') => (Single, None),
            (Bare, '"') => (Double, None),
            (Bare, '$' | '`' | '#') | (Verbatim, _) => (Verbatim, Some(c)),
            (Bare, _) => (Bare, Some(c)),
            (BareEscape, _) => (Bare, Some(quoted(c))),
            (Single, '\'') | (Double, '"') => (Bare, None),
            (Single, _) => (Single, Some(quoted(c))),
            (Double, '\\') => (DoubleEscape, None),
            (Double, '$' | '`') => {
                emit('"');
                (Verbatim, Some(c))
            }
            (Double, _) | (DoubleEscape, '$' | '`' | '"' | '\\') => (Double, Some(quoted(c))),
            (DoubleEscape, _) => {
                emit(quoted('\\'));
                (Double, Some(quoted(c)))
            }
        };
        *self = next;
        output.into_iter().for_each(emit);
    }
}

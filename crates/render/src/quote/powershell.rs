//! Quoting for PowerShell.
//!
//! There a bare word can be a command (`$x = word`), and text after a closing quote is a new argument. So a
//! word with a hole in it is written whole as one literal string.

use std::collections::BTreeSet;
use std::slice;

use skillrack_model::runners::{Runner, runners};

use super::{HOLE, Value, escape_with};
use crate::{Hazard, MAX_SHELL_NESTING, RenderError};

/// PowerShell takes typographic quotes for plain ones.
const SINGLE_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201A}', '\u{201B}'];
const DOUBLE_QUOTES: [char; 4] = ['"', '\u{201C}', '\u{201D}', '\u{201E}'];
const NEWLINES: [char; 2] = ['\n', '\r'];

/// Writes `values`, of which there is at least one, into the holes of `code`.
pub(super) fn quote(code: &str, values: &[Value<'_>]) -> Result<String, RenderError> {
    if evaluates_text(code) {
        values.iter().try_for_each(|value| value.check(Hazard::Evaluated))?;
    }
    let mut writer =
        Writer { rest: code, written: String::new(), values: values.iter(), first: &values[0], depth: 0 };
    writer.code()?;
    Ok(writer.written)
}

/// Whether `code` hands some text to PowerShell, or to another shell, to be run.
fn evaluates_text(code: &str) -> bool {
    let code = code.to_lowercase();
    let has_option = |options: &[&str]| code.split_whitespace().any(|word| options.contains(&word));
    let is_piped_to = |name: &str| code.split('|').skip(1).any(|command| command.contains(name));
    let evaluates = |name: &str, runner| match runner {
        // `powershell -File` passes the other words on as they are.
        Runner::EvaluatesWords => name != "powershell" || !has_option(&["-file"]),
        Runner::Shell => has_option(&["-c", "-ec", "-lc"]) || is_piped_to(name),
        Runner::EvaluatesAfter(options) | Runner::EvaluatesAfterOwnOption(options) => has_option(options),
        Runner::EvaluatesInput => is_piped_to(name),
        Runner::Wrapper(_)
        | Runner::Launcher
        | Runner::Interpreter(_)
        | Runner::Awk
        | Runner::Git
        | Runner::Sed => false,
    };
    let own = ["iex", "invoke-expression", "-command", "invokescript", "expandstring", "scriptblock"];
    let calls_variable =
        code.replace("&&", "").split('&').skip(1).any(|rest| rest.trim_start().starts_with('$'));
    let names: BTreeSet<_> = code.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    calls_variable
        || names.iter().any(|name| own.contains(name) || runners(name).any(|runner| evaluates(name, runner)))
}

/// Copies code to `written`, with a value in place of each hole.
struct Writer<'a> {
    rest: &'a str,
    written: String,
    values: slice::Iter<'a, Value<'a>>,
    first: &'a Value<'a>,
    /// How many `"$(...)"` are open.
    depth: usize,
}

type Written = Result<(), RenderError>;

impl<'a> Writer<'a> {
    fn code(&mut self) -> Written {
        while let Some(c) = self.rest.chars().next() {
            let after = &self.rest[c.len_utf8()..];
            let previous = self.written.chars().next_back();
            let starts_token =
                previous.is_none_or(|previous| is_separator(previous) && (previous != '=' || c == '@'));
            let opens_here_string = c == '@'
                && after
                    .strip_prefix(is_quote)
                    .is_some_and(|line| line.trim_start_matches([' ', '\t']).starts_with(NEWLINES));
            let opens_comment = c == '#' || self.rest.starts_with("<#");
            // Inside a word these are text in a command's arguments, but not in an expression.
            let is_ambiguous = (opens_here_string || opens_comment) && !starts_token;
            if is_ambiguous || self.rest.starts_with("--%") {
                return Err(self.refusal(Hazard::UnknownSyntax));
            }
            match c {
                _ if opens_here_string => self.here_string(after)?,
                '#' => self.comment(self.rest.find(NEWLINES))?,
                '<' if opens_comment => self.comment(self.rest[2..].find("#>").map(|end| end + 4))?,
                '`' => self.escape()?,
                '$' => self.variable()?,
                _ if SINGLE_QUOTES.contains(&c) => self.string(&SINGLE_QUOTES)?,
                _ if DOUBLE_QUOTES.contains(&c) => self.string(&DOUBLE_QUOTES)?,
                _ if is_word_char(c) => self.word()?,
                _ => self.copy(c.len_utf8()),
            }
        }
        Ok(())
    }

    fn word(&mut self) -> Written {
        let word = &self.rest[..self.rest.find(|c| !is_word_char(c)).unwrap_or(self.rest.len())];
        let Some(first_hole) = word.find(HOLE) else {
            self.copy(word.len());
            return Ok(());
        };
        let (before, after) = (self.written.chars().next_back(), self.rest[word.len()..].chars().next());
        if !before.is_none_or(|c| is_separator(c) || c == '[' || c == '+')
            || !after.is_none_or(|c| c.is_whitespace() || "),;|}]+".contains(c))
        {
            return Err(self.refusal(Hazard::Adjacent));
        }
        // The name in `-Path:value` must stay outside the quotes.
        let name =
            word[..first_hole].find(':').filter(|_| word.starts_with('-')).map_or(0, |colon| colon + 1);
        let starts_statement = || {
            let previous = self.written.trim_end_matches([' ', '\t']).chars().next_back();
            previous.is_none_or(|c| "\n;|({".contains(c)) || self.written.trim_end().ends_with("&&")
        };
        if word.contains(['/', '\\']) && starts_statement() {
            self.written.push_str("& ");
        }
        self.copy(name);
        let word = &word[name..];
        self.rest = &self.rest[word.len()..];

        let words: Vec<String> = if word == "\0" && name == 0 && before.is_none_or(char::is_whitespace) {
            self.value()?.split().into_iter().map(str::to_owned).collect()
        } else {
            let mut parts = word.split(HOLE);
            let mut whole = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                whole.extend([&*self.value()?.text, part]);
            }
            vec![whole]
        };
        // `007` is not among these, since it would lose its zeros.
        let is_number = |text: &str| text.parse::<i32>().is_ok_and(|number| number.to_string() == text);
        let is_range = |text: &str| word.contains("..") && text.split("..").all(is_number);
        let quoted = |word: String| {
            if is_number(&word) || is_range(&word) { word } else { format!("'{}'", doubled(&word)) }
        };
        self.written.push_str(&words.into_iter().map(quoted).collect::<Vec<_>>().join(" "));
        Ok(())
    }

    fn string(&mut self, quotes: &[char]) -> Written {
        self.copy_char();
        while !self.rest.is_empty() {
            if self.rest.starts_with(quotes) {
                self.copy_char();
                if !self.rest.starts_with(quotes) {
                    break;
                }
                self.copy_char();
            } else if quotes == DOUBLE_QUOTES {
                self.expanding_part()?;
            } else {
                self.literal_part(|value| doubled(&value.text))?;
            }
        }
        Ok(())
    }

    /// Reads `@'...'@` or `@"..."@`, which ends at a line that starts with its quote and `@`.
    fn here_string(&mut self, after_at: &str) -> Written {
        let quotes: &[char] =
            if after_at.starts_with(SINGLE_QUOTES) { &SINGLE_QUOTES } else { &DOUBLE_QUOTES };
        let ends = |text: &str| text.strip_prefix(quotes).is_some_and(|rest| rest.starts_with('@'));
        self.copy_char();
        self.copy_char();
        while !(self.rest.is_empty() || self.written.ends_with(NEWLINES) && ends(self.rest)) {
            if let Some(after) = self.rest.strip_prefix(HOLE)
                && let Some(value) = self.values.as_slice().first()
                && (after.starts_with('@')
                    || ends(after)
                    || value
                        .text
                        .split(NEWLINES)
                        .any(|line| line.starts_with(|c| c == '@' || quotes.contains(&c))))
            {
                return Err(value.refusal(Hazard::HereDocument));
            }
            if quotes == DOUBLE_QUOTES {
                self.expanding_part()?;
            } else {
                self.literal_part(|value| value.text.to_string())?;
            }
        }
        self.copy_char();
        self.copy_char();
        Ok(())
    }

    fn comment(&mut self, length: Option<usize>) -> Written {
        let left_after = length.map_or(0, |length| self.rest.len() - length);
        while self.rest.len() > left_after {
            self.literal_part(|value| value.placeholder.text().to_owned())?;
        }
        Ok(())
    }

    /// Copies a character, or writes what `write` makes of a value.
    fn literal_part(&mut self, write: impl Fn(&Value<'_>) -> String) -> Written {
        match self.rest.strip_prefix(HOLE) {
            Some(rest) => {
                let value = self.value()?;
                self.written.push_str(&write(value));
                self.rest = rest;
            }
            None => self.copy_char(),
        }
        Ok(())
    }

    fn expanding_part(&mut self) -> Written {
        if self.rest.starts_with('`') {
            self.escape()
        } else if self.rest.starts_with("$(") {
            self.subexpression()
        } else if self.rest.starts_with('$') {
            self.variable()?;
            if self.rest.starts_with(HOLE) {
                // An empty subexpression ends the variable's name.
                self.written.push_str("$()");
            }
            Ok(())
        } else {
            let is_special = |c| c == '`' || c == '$' || DOUBLE_QUOTES.contains(&c);
            self.literal_part(|value| escape_with(&value.text, |c| is_special(c).then_some('`')))
        }
    }

    /// Reads `$(...)` in a string. PowerShell finds its end by counting parentheses, quoted or not.
    fn subexpression(&mut self) -> Written {
        self.copy("$(".len());
        let mut open = 1;
        let length = self.rest.find(|c| {
            open += i32::from(c == '(') - i32::from(c == ')');
            open == 0
        });
        let (inside, after) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        if self.depth == MAX_SHELL_NESTING {
            return Err(self.refusal(Hazard::UnknownSyntax));
        }
        (self.rest, self.depth) = (inside, self.depth + 1);
        self.code()?;
        (self.rest, self.depth) = (after, self.depth - 1);
        Ok(())
    }

    fn variable(&mut self) -> Written {
        self.copy("$".len());
        if self.rest.starts_with(HOLE) {
            return Err(self.refusal(Hazard::AfterPrefix));
        }
        let length = if self.rest.starts_with('{') {
            self.rest.find('}').map(|close| close + 1)
        } else {
            self.rest.find(|c: char| !c.is_alphanumeric() && !"_:?".contains(c))
        };
        let name = &self.rest[..length.unwrap_or(self.rest.len())];
        if name.contains([HOLE, '`']) {
            return Err(self.refusal(Hazard::UnknownSyntax));
        }
        self.copy(name.len());
        Ok(())
    }

    fn escape(&mut self) -> Written {
        self.copy_char();
        // `u{...}` takes more than one character.
        let escaped = self
            .rest
            .strip_prefix("u{")
            .map_or(self.rest, |code| code.trim_start_matches(char::is_alphanumeric));
        if escaped.starts_with(HOLE) {
            return Err(self.refusal(Hazard::AfterPrefix));
        }
        self.copy_char();
        Ok(())
    }

    fn value(&mut self) -> Result<&'a Value<'a>, RenderError> {
        let value = self.values.next().ok_or_else(|| self.first.refusal(Hazard::UnknownSyntax))?;
        if self.depth > 0 {
            value.check(Hazard::Expansion)?;
        }
        Ok(value)
    }

    /// Refuses the next value, or the first if all are written.
    fn refusal(&self, hazard: Hazard) -> RenderError {
        self.values.as_slice().first().unwrap_or(self.first).refusal(hazard)
    }

    fn copy(&mut self, length: usize) {
        let (copied, rest) = self.rest.split_at(length);
        self.written.push_str(copied);
        self.rest = rest;
    }

    fn copy_char(&mut self) {
        self.copy(self.rest.chars().next().map_or(0, char::len_utf8));
    }
}

fn doubled(text: &str) -> String {
    escape_with(text, |c| SINGLE_QUOTES.contains(&c).then_some(c))
}

fn is_quote(c: char) -> bool {
    SINGLE_QUOTES.contains(&c) || DOUBLE_QUOTES.contains(&c)
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || "(,;|{=".contains(c)
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == HOLE || "_-./\\:~*?".contains(c)
}

//! Writes values into a command so that the shell reads them as text.
//!
//! Each dialect scans the author's code alone, with a [`HOLE`] for each value, to learn the place of every
//! hole. It then writes each value in a form that leaves that reading of the code unchanged, or refuses.

mod bash;
mod powershell;

use std::borrow::Cow;

use crate::{Hazard, MAX_COMMAND_BYTES, Placeholder, RenderError};

/// The language of a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Bash. What is written for it also reads the same in a POSIX `sh`.
    #[default]
    Bash,
    /// PowerShell.
    PowerShell,
}

/// What fills one placeholder.
pub(crate) struct Value<'a> {
    pub placeholder: &'a Placeholder,
    /// The value as one string.
    pub text: Cow<'a, str>,
    /// The words that it gives outside quotes, unless that is just `text`.
    pub words: Option<&'a [String]>,
}

/// Stands for a value in the code that is scanned. No command line can hold one of its own.
const HOLE: char = '\0';

/// A command's own code, with the values that go into it.
#[derive(Default)]
pub(crate) struct Script<'a> {
    code: String,
    values: Vec<Value<'a>>,
    size: usize,
}

impl<'a> Script<'a> {
    pub fn push_code(&mut self, code: &str) -> Result<(), RenderError> {
        self.grow(code.len())?;
        self.code.push_str(code);
        Ok(())
    }

    pub fn push_value(&mut self, value: Value<'a>) -> Result<(), RenderError> {
        self.grow(value.text.len())?;
        self.code.push(HOLE);
        self.values.push(value);
        Ok(())
    }

    fn grow(&mut self, bytes: usize) -> Result<(), RenderError> {
        self.size += bytes;
        RenderError::check_size("a command", self.size, MAX_COMMAND_BYTES)
    }

    /// The final command line.
    pub fn quote(self, dialect: Dialect) -> Result<String, RenderError> {
        let Some(first) = self.values.first() else { return Ok(self.code) };
        if self.code.matches(HOLE).count() != self.values.len() {
            return Err(first.refusal(Hazard::Nul));
        }
        if let Some(value) = self.values.iter().find(|value| value.text.contains('\0')) {
            return Err(value.refusal(Hazard::Nul));
        }
        let command = match dialect {
            Dialect::Bash => bash::quote(&self.code, &self.values)?,
            Dialect::PowerShell => powershell::quote(&self.code, &self.values)?,
        };
        RenderError::check_size("a command", command.len(), MAX_COMMAND_BYTES)?;
        Ok(command)
    }
}

impl Value<'_> {
    /// The words that it gives outside quotes.
    fn split(&self) -> Vec<&str> {
        self.words.map_or_else(|| vec![&*self.text], |words| words.iter().map(String::as_str).collect())
    }

    /// Refuses the value unless it is so plain that `hazard` cannot act on it.
    fn check(&self, hazard: Hazard) -> Result<(), RenderError> {
        let text = &*self.text;
        let is_inert = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '/' | ':' | '@' | '+');
        let is_harmless = match hazard {
            Hazard::Arithmetic | Hazard::ScriptCommand => is_whole_number(text),
            Hazard::VariableName => !text.is_empty() && text.chars().all(is_name_char),
            Hazard::Evaluated => text.chars().all(is_inert),
            Hazard::Expansion | Hazard::OtherLanguage => text.chars().all(|c| is_inert(c) || c == ' '),
            Hazard::Pattern(delimiter) => !text.contains([delimiter, '\\', '[', '\n']),
            Hazard::ScriptName => {
                !self.split().into_iter().take(1).chain([text]).any(|word| word.starts_with(['-', '+']))
            }
            _ => false,
        };
        if is_harmless { Ok(()) } else { Err(self.refusal(hazard)) }
    }

    fn refusal(&self, hazard: Hazard) -> RenderError {
        let placeholder = self.placeholder.text().to_owned();
        RenderError::UnsafePlace { placeholder, line: self.placeholder.line(), hazard }
    }
}

fn is_whole_number(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// `text` with what `escape` gives for a character written in front of it.
fn escape_with(text: &str, escape: impl Fn(char) -> Option<char>) -> String {
    text.chars().flat_map(|c| escape(c).into_iter().chain([c])).collect()
}

//! How a command fails, and how that is printed.

use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::json;
use skillrack::ErrorKind;

use crate::output::{self, style};

const WRONG_USAGE: u8 = 2;
const CLOSED_PIPE: &str = "closed_pipe";

/// A command's exit code, or why it has none.
pub type Outcome = Result<ExitCode, Failure>;

#[derive(Debug)]
pub struct Failure {
    kind: &'static str,
    message: String,
    hint: Option<String>,
    /// The options that do what the hint says. They are never wrapped, so that they can be pasted.
    options: Option<String>,
}

impl Failure {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind: kind.as_str(), message: message.into(), hint: None, options: None }
    }

    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Cancelled, "interrupted")
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn report(&self, json: bool) -> ExitCode {
        if self.kind == CLOSED_PIPE {
            return ExitCode::SUCCESS;
        }
        if json {
            self.print_json();
        } else {
            output::tell(style::ERROR, "error", &self.message);
            self.hint.iter().for_each(|hint| output::tell(style::HINT, "hint", hint));
            if let Some(options) = &self.options {
                let _ = writeln!(io::stderr(), "      {}", output::harmless(options));
            }
        }
        if self.kind == ErrorKind::InvalidInput.as_str() { WRONG_USAGE.into() } else { ExitCode::FAILURE }
    }

    fn print_json(&self) {
        let options = self.options.as_ref().map(|options| format!(": {options}")).unwrap_or_default();
        let hint = self.hint.as_ref().map(|hint| format!("{hint}{options}"));
        let _ =
            output::json(&json!({ "error": { "kind": self.kind, "message": self.message, "hint": hint } }));
    }
}

/// Writes the options that add these rules, quoted for a shell.
pub fn allow_options<'a>(rules: impl Iterator<Item = &'a str>) -> String {
    rules.map(|rule| format!("--allow '{}'", rule.replace('\'', r"'\''"))).collect::<Vec<_>>().join(" ")
}

/// Prints what clap has to say, which may be the help that was asked for.
pub fn report_misuse(misuse: &clap::Error) -> ExitCode {
    if !misuse.use_stderr() {
        let _ = write!(anstream::stdout(), "{}", misuse.render().ansi());
        return ExitCode::SUCCESS;
    }
    if misuse.kind() == clap::error::ErrorKind::MissingSubcommand {
        let _ = write!(anstream::stderr(), "{}", crate::interface().render_help().ansi());
    } else {
        let _ = misuse.print();
    }
    if std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json") {
        let text = misuse.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Failure::new(ErrorKind::InvalidInput, message).with_hint("try --help").print_json();
    }
    WRONG_USAGE.into()
}

impl From<skillrack::Error> for Failure {
    fn from(error: skillrack::Error) -> Self {
        let rules = Some(error.suggestions()).filter(|rules| !rules.is_empty());
        let options = rules.map(|rules| allow_options(rules.iter().map(String::as_str)));
        Self { hint: error.hint().map(Into::into), options, ..Self::new(error.kind(), error.to_string()) }
    }
}

impl From<skillrack_install::Error> for Failure {
    fn from(error: skillrack_install::Error) -> Self {
        Self { kind: error.kind.as_str(), message: error.message, hint: error.hint, options: None }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        let kind = if error.kind() == io::ErrorKind::BrokenPipe { CLOSED_PIPE } else { "io" };
        Self { kind, message: error.to_string(), hint: None, options: None }
    }
}

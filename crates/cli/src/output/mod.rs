//! Printing, for people and for programs.

pub mod ci;
pub mod findings;
mod long_array;
pub mod plan;
mod spinner;
mod table;
mod text;

use std::io::{self, BufWriter, Write};

use anstyle::Style;
pub use long_array::long_array;
use serde::Serialize;
use skillrack::{Diagnostic, Severity};
pub use spinner::Spinner;
pub use table::Table;
pub use text::{count, cut, hanging, harmless, one_line, short_path, wrapped};

const BUFFER: usize = 64 * 1024;

pub mod style {
    use anstyle::{AnsiColor, Style};

    pub const PLAIN: Style = Style::new();
    pub const NAME: Style = Style::new().bold();
    pub const DIM: Style = Style::new().dimmed();
    pub const GOOD: Style = AnsiColor::Green.on_default();
    pub const ERROR: Style = AnsiColor::Red.on_default().bold();
    pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
    pub const HINT: Style = AnsiColor::Cyan.on_default();
}

/// Prints one line of JSON.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER, io::stdout().lock());
    serde_json::to_writer(&mut out, value)?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Prints a result for a person. Styles are dropped where they are not wanted.
pub fn page(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER, anstream::stdout().lock());
    write(&mut out)?;
    out.flush()
}

/// For a command whose exit code matters: `check | head` must not pass for a success.
pub fn despite_closed_pipe(printed: io::Result<()>) -> io::Result<()> {
    printed.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Returns the width of the terminal that results go to, if they go to one.
pub fn width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// Does as [`width`], for standard error.
pub fn stderr_width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stderr()).map(|(width, _)| width.0.into())
}

/// Writes `label: message` to standard error.
pub fn tell(style: Style, label: &str, message: &str) {
    let text = wrapped(&harmless(message), label.len() + 2, stderr_width());
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {text}");
}

pub fn note(message: &str) {
    tell(style::HINT, "note", message);
}

/// Writes to standard error what went wrong in loading. Past a screenful it only counts.
pub fn tell_diagnostics(diagnostics: &[Diagnostic]) {
    const SHOWN: usize = 8;
    let mut sorted: Vec<_> = diagnostics.iter().collect();
    sorted.sort_by_key(|it| (it.severity != Severity::Error, it.severity != Severity::Warning));
    for diagnostic in sorted.iter().take(SHOWN) {
        let style = match diagnostic.severity {
            Severity::Error => style::ERROR,
            Severity::Warning => style::WARNING,
            _ => style::HINT,
        };
        tell(style, diagnostic.severity.as_str(), &describe(diagnostic));
    }
    if sorted.len() > SHOWN {
        note(&format!("{} more; `skillrack check` shows all", sorted.len() - SHOWN));
    }
}

/// Puts a diagnostic on one line: its place, its message and its hint.
pub fn describe(diagnostic: &Diagnostic) -> String {
    let line = diagnostic.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place =
        diagnostic.path.as_ref().map(|path| format!("{}{line}: ", short_path(path))).unwrap_or_default();
    let hint = diagnostic.hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
    one_line(&format!("{place}{}{hint}", diagnostic.message))
}

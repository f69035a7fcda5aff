//! Quoting for bash.
//!
//! The scanner is not a validator: it follows just enough of the grammar to know how each hole is quoted and
//! what its word is for. Where bash's versions disagree, or the reading is ambiguous, it gives up, and the
//! command takes no values.

mod builtins;
mod commands;
mod evaluators;
mod expansions;
mod flow;
mod heredoc;
mod languages;
mod scanner;
mod words;

use super::{HOLE, Value, escape_with, is_name_char, is_whole_number};
use crate::{Hazard, RenderError};
use scanner::{Bare, Place, Quoting, Scanner, Style};

const KEYWORDS: [&str; 17] = [
    "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in", "select",
    "then", "time", "until", "while",
];

/// Writes `values`, of which there is at least one, into the holes of `code`.
pub(super) fn quote(code: &str, values: &[Value<'_>]) -> Result<String, RenderError> {
    let scan = Scanner::scan(code).ok().filter(|scan| scan.places.len() == values.len());
    let scan = scan.ok_or_else(|| values[0].refusal(Hazard::UnknownSyntax))?;
    if scan.evaluates_variables {
        refuse_subscripts(values)?;
    }
    // Bash 5.2 overlooks a backslash in an array inside `$(...)`, so there `\'` would open a quote.
    let apostrophe = if scan.has_arrays { r#"'"'"'"# } else { r"'\''" };
    let runs_any_value = scan.flow.carries_values_into_code();
    let mut written = Vec::with_capacity(values.len());
    for (place, value) in scan.places.iter().zip(values) {
        if runs_any_value && place.quoting != Quoting::Comment {
            value.check(Hazard::Evaluated)?;
        }
        place.hazards.iter().try_for_each(|&hazard| value.check(hazard))?;
        written.push(write(place, value, apostrophe)?);
    }
    for body in &scan.bodies {
        if body.could_end_early(&weave(body.code, &written[body.holes.clone()]), &values[body.holes.clone()])
        {
            return Err(values[body.holes.start].refusal(Hazard::HereDocument));
        }
    }
    Ok(weave(code, &written))
}

/// `X='a[$(cmd)]'; echo $((X))` runs `cmd`, however well the assignment was quoted.
fn refuse_subscripts(values: &[Value<'_>]) -> Result<(), RenderError> {
    match values.iter().find(|value| value.text.contains('[')) {
        Some(value) if values.iter().any(|other| other.text.contains(['$', '`'])) => {
            Err(value.refusal(Hazard::Subscript))
        }
        _ => Ok(()),
    }
}

fn weave(code: &str, written: &[String]) -> String {
    let written = written.iter().map(String::as_str).chain([""]);
    code.split(HOLE).zip(written).flat_map(|(code, value)| [code, value]).collect()
}

/// `apostrophe` is how one is written between single quotes.
fn write(place: &Place, value: &Value<'_>, apostrophe: &str) -> Result<String, RenderError> {
    let text = &*value.text;
    let extends_name = place.after_name && text.chars().next().is_none_or(is_name_char);
    Ok(match place.quoting {
        Quoting::Bare(bare) => write_bare(bare, value, apostrophe),
        Quoting::Single => text.replace('\'', apostrophe),
        Quoting::Double => {
            let escaped = escape_with(text, |c| matches!(c, '\\' | '$' | '`' | '"').then_some('\\'));
            // In an array's double quotes, bash garbles the two bytes that it uses as its own markers.
            let escaped = escaped.replace('\u{1}', "\"'\u{1}'\"").replace('\u{7f}', "\"'\u{7f}'\"");
            if extends_name { format!("\"\"{escaped}") } else { escaped }
        }
        // Leaving `$'...'` keeps the value out of an unfinished escape such as `\x4`.
        Quoting::AnsiC => format!("'{}$'", single_quoted(text, apostrophe)),
        Quoting::Comment => value.placeholder.text().to_owned(),
        Quoting::HereDocument | Quoting::Verbatim if extends_name => {
            return Err(value.refusal(Hazard::AfterPrefix));
        }
        Quoting::HereDocument => escape_with(text, |c| matches!(c, '\\' | '$' | '`').then_some('\\')),
        Quoting::Verbatim => text.to_owned(),
    })
}

fn write_bare(bare: Bare, value: &Value<'_>, apostrophe: &str) -> String {
    let words = if bare.splits { value.split() } else { vec![&*value.text] };
    if words.is_empty() && !bare.may_vanish {
        return "''".to_owned();
    }
    let words = words.into_iter().enumerate().map(|(index, word)| {
        let is_plain =
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./:@%+,=".contains(c));
        let stays_bare = match bare.style {
            Style::CommandName { alone } if index == 0 => {
                let is_path = word.contains('/');
                let is_name = alone && !KEYWORDS.contains(&word) && !word.starts_with('-');
                is_plain && !word.contains('=') && (is_path || is_name)
            }
            // Inside a `case`, bash takes the `esac` of `for x in esac` for the keyword.
            Style::AsNeeded | Style::CommandName { .. } => is_plain && word != "esac",
            Style::InBraces => is_whole_number(word),
            Style::Always => false,
        };
        if stays_bare { word.to_owned() } else { single_quoted(word, apostrophe) }
    });
    words.collect::<Vec<_>>().join(" ")
}

fn single_quoted(text: &str, apostrophe: &str) -> String {
    format!("'{}'", text.replace('\'', apostrophe))
}

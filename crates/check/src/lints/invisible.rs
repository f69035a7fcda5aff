//! Characters that the model reads and a reviewer does not see.

use skillrack::Diagnostic;

use crate::finding::quoted;
use crate::subject::{Mark, Subject};

const BLACK_FLAG: char = '\u{1f3f4}';
const TAG_BASE: u32 = 0xe0000;
/// A region's flag has up to this many tags, such as `gbsct` and the one that ends them.
const MAX_FLAG_TAGS: usize = 7;

pub(super) fn check(subject: &Subject<'_>) {
    let mut offset = 0;
    for line in subject.file.text.split_inclusive('\n') {
        if let Some((start, run)) = first_hidden(line) {
            subject.report(describe(run), Mark::Bytes(offset + start..offset + start + run.len()));
        }
        offset += line.len();
    }
}

pub(super) fn fault(line: &str) -> Option<Diagnostic> {
    first_hidden(line).map(|(_, run)| describe(run))
}

pub(crate) fn has_hidden(line: &str) -> bool {
    first_hidden(line).is_some()
}

/// Returns the first run of invisible characters that no script or emoji needs, with its offset.
fn first_hidden(line: &str) -> Option<(usize, &str)> {
    let (mut from, mut is_bidirectional) = (0, None);
    loop {
        let start = from + line[from..].find(|character| kind(character).is_some())?;
        from =
            line[start..].find(|character| kind(character).is_none()).map_or(line.len(), |end| start + end);
        let (run, before) = (&line[start..from], line[..start].chars().next_back());
        let follows_other_script = before.is_some_and(|character| !character.is_ascii());
        let is_needed = match run.chars().take(MAX_FLAG_TAGS + 1).collect::<Vec<_>>()[..] {
            ['\u{fe0e}' | '\u{fe0f}'] => before.is_some(),
            ['\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0d}' | '\u{e0100}'..='\u{e01ef}']
            | ['\u{fe0f}', '\u{200d}'] => follows_other_script,
            ['\u{200b}'] => before.is_some_and(is_written_without_spaces),
            ['\u{200e}' | '\u{200f}' | '\u{61c}'] => {
                *is_bidirectional.get_or_insert_with(|| line.contains(is_right_to_left))
            }
            [ref tags @ .., '\u{e007f}'] => {
                let is_code = |tag: &char| untagged(*tag).is_some_and(|it| it.is_ascii_alphanumeric());
                before == Some(BLACK_FLAG)
                    && tags.len() < MAX_FLAG_TAGS
                    && tags.iter().all(is_code)
                    && run.chars().count() == tags.len() + 1
            }
            _ => false,
        };
        if !is_needed {
            return Some((start, run));
        }
    }
}

fn kind(character: char) -> Option<&'static str> {
    Some(match character {
        '\t' | '\n' | '\r' | ' '..='~' => return None,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}' | '\u{61c}' => {
            "reorders the text around it"
        }
        '\u{e0000}'..='\u{e007f}' => "is an invisible tag",
        '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' => "is an invisible variation selector",
        '\u{200b}'..='\u{200d}'
        | '\u{2060}'..='\u{2064}'
        | '\u{feff}'
        | '\u{ad}'
        | '\u{34f}'
        | '\u{180e}' => "has no width",
        '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' => "is an invisible filler",
        _ if character.is_control() => "is a control character",
        _ => return None,
    })
}

fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}') && kind(character).is_none()
}

/// Thai, Lao, Burmese and Khmer mark the ends of words with a zero-width space.
fn is_written_without_spaces(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

fn untagged(tag: char) -> Option<char> {
    char::from_u32(u32::from(tag).checked_sub(TAG_BASE)?).filter(|character| (' '..='~').contains(character))
}

fn describe(run: &str) -> Diagnostic {
    let (first, spelt) =
        (run.chars().next().unwrap_or_default(), run.chars().filter_map(untagged).collect::<String>());
    let message = match spelt.is_empty() {
        true => format!("U+{:04X} {}", u32::from(first), kind(first).unwrap_or_default()),
        false => format!("invisible tags spell {}", quoted(&spelt)),
    };
    Diagnostic::warning("invisible-character", message)
        .with_hint("delete it: the model reads what a reviewer cannot see")
}

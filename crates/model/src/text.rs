//! Users' text, as messages repeat it and as names are compared.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// How many characters [`excerpt`] keeps.
pub const EXCERPT_CHARS: usize = 60;

/// Keeps the first `limit` characters, and marks a cut with `…`.
pub fn cut(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Spells out line breaks, control characters and invisible characters, so that the text is one honest line.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => escaped.push(character),
            _ => escaped.extend(character.escape_debug()),
        }
    }
    escaped
}

/// Quotes a name or a value for a message: short, on one line, and with nothing hidden in it.
///
/// ```
/// assert_eq!(skillrack_model::text::excerpt("it's\n\u{1b}[2J"), r"`it's\n\u{1b}[2J`");
/// ```
pub fn excerpt(text: &str) -> String {
    excerpt_up_to(text, EXCERPT_CHARS)
}

/// Quotes a longer text, such as a command or an address, as [`excerpt`] does.
///
/// ```
/// assert_eq!(skillrack_model::text::excerpt_up_to("déjà vu", 4), "`déjà…`");
/// ```
pub fn excerpt_up_to(text: &str, limit: usize) -> String {
    format!("`{}`", escaped(&cut(text, limit)))
}

/// Returns the form in which names and paths are compared: Unicode's NFC.
///
/// Keyboards give `é` as one character, while some file systems store an `e` and an accent.
///
/// ```
/// assert_eq!(skillrack_model::text::normal_form("cafe\u{301}"), "caf\u{e9}");
/// ```
pub fn normal_form(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}

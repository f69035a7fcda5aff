//! Words as people type them.

use crate::text::EXCERPT_CHARS;
pub(crate) use crate::text::excerpt;

/// Compares two names across case, `-`, `_` and spaces.
pub(crate) fn same_word(left: &str, right: &str) -> bool {
    letters(left).eq(letters(right))
}

fn letters(word: &str) -> impl Iterator<Item = u8> {
    word.bytes().filter(|byte| !matches!(byte, b'-' | b'_' | b' ')).map(|byte| byte.to_ascii_lowercase())
}

/// Finds the candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > EXCERPT_CHARS {
        return None;
    }
    let word = word.to_ascii_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_ascii_lowercase()), candidate))
        .filter(|(distance, candidate)| *distance <= if candidate.len() < 8 { 1 } else { 2 })
        .min()
        .map(|(_, candidate)| candidate)
}

/// Reads a boolean in any of its usual spellings.
pub(crate) fn boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    if is_any(["true", "yes", "on", "1"]) {
        Some(true)
    } else {
        is_any(["false", "no", "off", "0"]).then_some(false)
    }
}

/// Removes the quotes around a text that has no such quote inside.
pub(crate) fn unquote(text: &str) -> &str {
    let inside =
        |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inner: &&str| !inner.contains(quote));
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// Cuts a text to `limit` characters, the last three of them dots.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(3)).chain("...".chars()).collect()
}

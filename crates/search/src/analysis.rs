//! Turns text into the terms that are matched.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::stop_words::{is_particle, is_stop_word};

/// How much of a field or a query is read. Text past this many bytes is not matched.
pub const MAX_ANALYSED_BYTES: usize = 1024 * 1024;

/// A longer word is a hash or encoded data, which nobody searches for.
const MAX_WORD_BYTES: usize = 64;

/// Stems English, splits identifiers, and cuts scripts that use no spaces into overlapping pairs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Analyzer;

impl bm25::Tokenizer for Analyzer {
    fn tokenize(&self, text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        // Stemming is the costly step and words repeat, so each is analysed once.
        let mut seen = HashMap::new();
        for word in words(&text[..text.floor_char_boundary(MAX_ANALYSED_BYTES)]) {
            match seen.get(word).cloned() {
                Some(earlier) => terms.extend_from_within(earlier),
                None => {
                    let start = terms.len();
                    push_word(word, &mut terms);
                    seen.insert(word, start..terms.len());
                }
            }
        }
        terms
    }
}

/// Writes an identifier as prose: `tools:parseXMLFile` becomes `tools parse XML File`.
pub(crate) fn in_words(name: &str) -> String {
    words(name).flat_map(camel_case_parts).collect::<Vec<_>>().join(" ")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_letter = |c: char| c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.find(char::is_alphanumeric)?..];
        let letters = rest.find(|c| !is_letter(c)).unwrap_or(rest.len());
        // Without their signs, C, C++ and C# would be one language.
        let signs = ["++", "#"].into_iter().find(|signs| {
            rest[letters..].starts_with(signs) && matches!(&rest[..letters], "c" | "C" | "f" | "F")
        });
        let word;
        (word, rest) = rest.split_at(letters + signs.map_or(0, str::len));
        Some(word)
    })
}

fn push_word(word: &str, terms: &mut Vec<String>) {
    if word.is_ascii() {
        return push_identifier(word, terms);
    }
    // Full-width Latin, half-width katakana and decomposed accents become their usual forms.
    let chars: Vec<char> = word.nfkc().collect();
    for run in chars.chunk_by(|&left, &right| Script::of(left) == Script::of(right)) {
        match (Script::of(run[0]), run) {
            (Script::Spaced, _) => push_identifier(&String::from_iter(run), terms),
            (Script::Particle, _) | (Script::Hiragana, [_]) => {}
            (_, [only]) => terms.push(only.to_string()),
            _ => terms.extend(run.windows(2).map(String::from_iter).filter(|pair| !is_stop_word(pair))),
        }
    }
}

/// Gives the whole and its camelCase parts, so that `GitHub` matches both `github` and `git-hub`.
fn push_identifier(word: &str, terms: &mut Vec<String>) {
    if word.len() > MAX_WORD_BYTES {
        return;
    }
    push_stem(word, terms);
    camel_case_parts(word).filter(|part| part.len() < word.len()).for_each(|part| push_stem(part, terms));
}

fn camel_case_parts(word: &str) -> impl Iterator<Item = &str> {
    let capitals = word.match_indices(char::is_uppercase).map(|(at, _)| at);
    let ends = capitals.filter(move |&at| starts_part(word, at)).chain([word.len()]);
    ends.scan(0, move |start, end| Some(&word[std::mem::replace(start, end)..end]))
}

/// Whether the capital at `at` starts a part: in `parseXMLFile` X and F do, in `PDFs` none does.
fn starts_part(word: &str, at: usize) -> bool {
    let (before, rest) = word.split_at(at);
    let ends_acronym = || rest.chars().skip(1).take_while(|c| c.is_lowercase()).count() > 1;
    before.ends_with(char::is_lowercase) || (!before.is_empty() && ends_acronym())
}

fn push_stem(word: &str, terms: &mut Vec<String>) {
    let word = word.to_lowercase();
    if !is_stop_word(&word) {
        // The stemmer drops a final `s` only after a vowel, so `PDFs` would not match `PDF`.
        let singular = word.strip_suffix('s').filter(|stem| stem.len() > 2 && !stem.contains(is_vowel));
        terms.push(Stemmer::create(Algorithm::English).stem(singular.unwrap_or(&word)).into_owned());
    }
}

fn is_vowel(c: char) -> bool {
    matches!(c, 'a' | 'e' | 'i' | 'o' | 'u' | 'y')
}

/// A change of script is the best sign of a word's end in Chinese and Japanese.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Script {
    Spaced,
    Particle,
    Han,
    Hiragana,
    Katakana,
    Hangul,
    Thai,
}

impl Script {
    fn of(c: char) -> Self {
        match c {
            _ if is_particle(c) => Self::Particle,
            '\u{3005}' | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}' => {
                Self::Han
            }
            '\u{3040}'..='\u{309F}' => Self::Hiragana,
            '\u{30A0}'..='\u{30FF}' => Self::Katakana,
            '\u{AC00}'..='\u{D7A3}' => Self::Hangul,
            '\u{E00}'..='\u{E7F}' => Self::Thai,
            _ => Self::Spaced,
        }
    }
}

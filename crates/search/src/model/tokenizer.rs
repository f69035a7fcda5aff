//! BERT's WordPiece tokenizer.
//!
//! `rten-text` has one, but it turns on a feature of `regex-automata` that would make every glob of the
//! program compile to a full DFA, and it does not part Chinese characters as BERT does.

use foldhash::HashMap;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The length that all-MiniLM-L6-v2 is meant for, its two markers included.
const MAX_TOKENS: usize = 256;
/// More than that many tokens of any real text.
const MAX_TEXT_BYTES: usize = 16 * 1024;
const MAX_WORD_BYTES: usize = 100;

pub(super) struct Tokenizer {
    pieces: HashMap<Box<str>, i32>,
    is_uncased: bool,
    start: i32,
    end: i32,
    unknown: i32,
}

/// What is used of `tokenizer.json`.
#[derive(Deserialize)]
struct File {
    normalizer: Normalizer,
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Normalizer {
    lowercase: bool,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<Box<str>, i32>,
}

impl Tokenizer {
    pub(super) fn from_json(json: &[u8]) -> Result<Self, String> {
        let file: File = serde_json::from_slice(json).map_err(|cause| cause.to_string())?;
        let pieces = file.model.vocab;
        let id = |token| pieces.get(token).copied().ok_or_else(|| format!("it has no token {token}"));
        let (start, end, unknown) = (id("[CLS]")?, id("[SEP]")?, id("[UNK]")?);
        Ok(Self { pieces, is_uncased: file.normalizer.lowercase, start, end, unknown })
    }

    /// Returns a text with the highest token, which a network with a smaller vocabulary fails on.
    pub(super) fn probe(&self) -> Vec<i32> {
        vec![self.start, self.pieces.values().copied().max().unwrap_or(self.unknown), self.end]
    }

    pub(super) fn encode(&self, text: &str) -> Vec<i32> {
        let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        let text = match self.is_uncased {
            true => text.to_lowercase().nfd().filter(|&c| !is_combining_mark(c)).collect(),
            false => text.to_owned(),
        };
        let mut spaced = String::new();
        for c in text.chars() {
            match c {
                _ if c.is_control() || matches!(c, '\u{200B}'..='\u{200F}' | '\u{FEFF}') => spaced.push(' '),
                _ if c.is_alphanumeric() && !matches!(c, '\u{3400}'..='\u{9FFF}') => spaced.push(c),
                _ => spaced.extend([' ', c, ' ']),
            }
        }
        let words = spaced.split_whitespace().flat_map(|word| self.split(word).unwrap_or(vec![self.unknown]));
        [self.start].into_iter().chain(words.take(MAX_TOKENS - 2)).chain([self.end]).collect()
    }

    /// Takes the longest known piece again and again. A piece inside a word is spelled with `##` before it.
    fn split(&self, word: &str) -> Option<Vec<i32>> {
        let (mut tokens, mut rest) = (Vec::new(), Some(word).filter(|word| word.len() <= MAX_WORD_BYTES)?);
        while !rest.is_empty() {
            let prefix = if tokens.is_empty() { "" } else { "##" };
            let spelled = format!("{prefix}{rest}");
            let known = |length| Some((length, *self.pieces.get(spelled.get(..prefix.len() + length)?)?));
            let (length, token) = (1..=rest.len()).rev().find_map(known)?;
            tokens.push(token);
            rest = &rest[length..];
        }
        Some(tokens)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces_of(text: &str) -> Vec<&'static str> {
        let pieces = ["[CLS]", "[SEP]", "[UNK]", "fl", "flak", "##y", "##aky", "cafe", "'", "s", "部", "署"];
        let vocab: serde_json::Map<_, _> =
            pieces.iter().zip(0..).map(|(it, id)| (it.to_string(), id.into())).collect();
        let json = serde_json::json!({ "normalizer": { "lowercase": true }, "model": { "vocab": vocab } });
        let tokens = Tokenizer::from_json(json.to_string().as_bytes()).unwrap().encode(text);
        tokens.into_iter().map(|token| pieces[token as usize]).collect()
    }

    #[test]
    fn text_becomes_the_longest_known_pieces() {
        assert_eq!(
            pieces_of("\u{feff}FLAKY Café's\r\n部署 flake").join(" "),
            "[CLS] flak ##y cafe ' s 部 署 [UNK] [SEP]"
        );
    }

    #[test]
    fn a_long_text_is_cut_and_still_closed() {
        let pieces = pieces_of(&"flaky ".repeat(10_000));
        assert_eq!((pieces.len(), pieces.last()), (MAX_TOKENS, Some(&"[SEP]")));
    }
}

//! Header keys that are not spelt as every agent wants them.

use skillrack::Diagnostic;
use skillrack_model::{canonical_key, known_keys};

use super::rules::TOOLS;
use crate::finding::quoted;
use crate::subject::{Mark, Subject};

/// The one other spelling that Claude Code reads.
pub(crate) const ALSO_READ: &str = "disallowedTools";
const MAX_KEY_BYTES: usize = 40;

/// In a subagent's file `tools` restricts, and its author may think that it does here.
const TOOLS_ADVICE: &str = "to keep a tool from the skill, use `disallowed-tools`. `allowed-tools` restricts nothing: \
                            it grants tools without a question, and a bare `Bash` there allows any command";

/// What authors write for a key, by its letters, where no slip of the hand explains it.
const OTHER_WORDS: [(&str, &str); 8] = [
    ("tools", "allowed-tools"),
    ("toolsallowed", "allowed-tools"),
    ("allowtools", "allowed-tools"),
    ("deniedtools", "disallowed-tools"),
    ("desc", "description"),
    ("argshint", "argument-hint"),
    ("disablemodelinvoke", "disable-model-invocation"),
    ("hidefromslashcommandtool", "disable-model-invocation"),
];

/// Words of their own, although one slip from a key.
const NOT_SLIPS: [&str; 7] = ["agents", "models", "mode", "content", "versions", "contexts", "licenses"];

pub(super) fn check(subject: &Subject<'_>) {
    let present: Vec<_> = subject.file.keys.iter().filter_map(|(key, _)| canonical_key(key)).collect();
    let absent: Vec<_> = known_keys().iter().copied().filter(|key| !present.contains(key)).collect();
    for (written, line) in &subject.file.keys {
        let (usual, effect) = match canonical_key(written) {
            Some(usual) if usual == written || written == ALSO_READ => continue,
            Some(usual) => (usual, "works here, but other agents ignore it"),
            None if written == "tools" && !names_tools(subject) => continue,
            None => match meant(written).filter(|usual| absent.contains(usual)) {
                Some(usual) => (usual, "is not a key, so it has no effect"),
                None => continue,
            },
        };
        let fault = Diagnostic::warning("misspelt-key", format!("{} {effect}", quoted(written)));
        let hint = if letters(written) == "tools" { TOOLS_ADVICE.into() } else { format!("write `{usual}`") };
        subject.report(fault.with_hint(hint), Mark::Text(*line, written));
    }
}

/// Many authors list their own scripts under `tools`.
fn names_tools(subject: &Subject<'_>) -> bool {
    let values = subject.file.header.unknown.iter().filter(|(key, _)| key == "tools");
    values.map(|(_, value)| value.to_string()).any(|text| TOOLS.iter().any(|tool| text.contains(tool)))
}

fn meant(written: &str) -> Option<&'static str> {
    let word = letters(written);
    if word.len() > MAX_KEY_BYTES || NOT_SLIPS.contains(&&*word) {
        return None;
    }
    if let Some((_, usual)) = OTHER_WORDS.iter().find(|(other, _)| *other == word) {
        return Some(usual);
    }
    // `description-en` is a key of its own.
    if written.rsplit_once(['-', '_']).is_some_and(|(stem, _)| canonical_key(stem).is_some()) {
        return None;
    }
    let distances = known_keys().iter().map(|key| (strsim::osa_distance(&word, &letters(key)), *key));
    distances
        .filter(|(distance, key)| *distance <= if key.len() < 10 { 1 } else { 2 })
        .min()
        .map(|(_, key)| key)
}

fn letters(key: &str) -> String {
    key.to_lowercase().replace(['-', '_', ' '], "")
}

//! The header reader, through its public API.

#![expect(clippy::unwrap_used, reason = "helpers of tests may panic, as tests do")]

mod encoding;
mod fields;
mod hooks;
mod independent;
mod invariants;
mod layout;
mod limits;
mod lists;
mod other_agents;
mod properties;
mod repairs;
mod standard;

use skillrack_model::{Header, SkillFile, read_skill};

/// Reads a file, after checking all that holds for any file, on each of its prefixes.
#[track_caller]
fn file(bytes: impl AsRef<[u8]>) -> SkillFile {
    let bytes = bytes.as_ref();
    invariants::check(bytes, 0..=bytes.len().min(400)).unwrap();
    independent::check(bytes).unwrap();
    read_skill(bytes).unwrap()
}

fn fenced(yaml: &str) -> String {
    format!("---\n{yaml}\n---\nBody.\n")
}

/// Reads a header, which must give just these diagnostics, each written as `code:line`.
#[track_caller]
fn warned(yaml: &str, expected: &[&str]) -> Header {
    let file = file(fenced(yaml));
    assert_eq!(codes(&file), expected, "{yaml}\n{:#?}", file.diagnostics);
    file.header
}

/// Reads a header, which must give no diagnostic.
#[track_caller]
fn clean(yaml: &str) -> Header {
    warned(yaml, &[])
}

fn codes(file: &SkillFile) -> Vec<String> {
    file.diagnostics
        .iter()
        .map(|diagnostic| format!("{}:{}", diagnostic.code, diagnostic.line.unwrap()))
        .collect()
}

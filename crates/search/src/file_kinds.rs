//! Favours the `pdf` skill for a request that names `report.pdf`, however long that request is.
//!
//! Only an extension counts. A bonus for any skill's name in the request does harm, since skills are
//! called `do`, `code` and `read`.

use std::collections::BTreeSet;

use crate::analysis::MAX_ANALYSED_BYTES;
use crate::terms::{Term, term_of};

/// What a skill earns if its whole name is the kind of file.
const BONUS: f32 = 1.2;
const EXTENSION_LENGTHS: std::ops::RangeInclusive<usize> = 2..=8;
/// These end the names of hosts far more often than those of files.
const DOMAINS: [&str; 9] = ["ai", "app", "co", "com", "dev", "io", "me", "net", "org"];

/// Returns the words of a skill's names as kinds of file, each with its share of the bonus.
pub(crate) fn of_names(names: &str) -> Vec<(Term, f32)> {
    let mut kinds = Vec::new();
    for name in names.to_lowercase().split_whitespace() {
        let unqualified = name.rsplit(':').next().unwrap_or(name);
        let words: Vec<_> =
            unqualified.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        kinds.extend(words.iter().map(|word| (kind(word), BONUS / words.len() as f32)));
    }
    kinds.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    kinds.dedup_by_key(|&mut (term, _)| term);
    kinds
}

/// Returns the kinds of file that a query names, as in `report.pdf`, `*.pdf` or `a .pdf`.
pub(crate) fn of_query(query: &str) -> BTreeSet<Term> {
    let query = &query[..query.floor_char_boundary(MAX_ANALYSED_BYTES)];
    let extensions = query.match_indices('.').filter_map(|(at, _)| {
        let rest = &query[at + 1..];
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len());
        let (extension, after) = rest.split_at(length);
        // Not a call such as `file.read()`, a folder such as `.github/`, or a word after an ellipsis.
        let is_file = !after.starts_with(['(', '/', '_', '-']) && !query[..at].ends_with('.');
        (is_file && EXTENSION_LENGTHS.contains(&length)).then(|| extension.to_ascii_lowercase())
    });
    let mut kinds = BTreeSet::new();
    for extension in extensions.filter(|extension| !DOMAINS.contains(&extension.as_str())) {
        kinds.insert(kind(&extension));
        kinds.extend(other_names(&extension).iter().map(|name| kind(name)));
    }
    kinds
}

/// What skills for a kind of document are called, besides its extension.
fn other_names(extension: &str) -> &'static [&'static str] {
    match extension {
        "doc" => &["docx"],
        "ipynb" => &["jupyter", "notebook"],
        "ppt" | "pptx" => &["pptx", "powerpoint"],
        "xls" | "xlsm" | "xlsx" => &["xlsx", "excel", "spreadsheet"],
        _ => &[],
    }
}

/// No analysed word holds a dot, so these terms stay apart from those of words.
fn kind(word: &str) -> Term {
    term_of(&format!(".{word}"))
}

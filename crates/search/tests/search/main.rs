//! Tests of the public interface.

mod changes;
mod file_kinds;
mod languages;
mod ranking;
mod showing;
mod storing;
mod vectors;
mod words;

use skillrack_search::{Fields, Index};

/// An index of skills that have only a description, numbered from 0.
fn described(descriptions: &[&str]) -> Index {
    let fields = |description| Fields { description, ..Fields::default() };
    index_of(&descriptions.iter().copied().map(fields).collect::<Vec<_>>())
}

fn index_of(skills: &[Fields<'_>]) -> Index {
    let mut index = Index::new();
    (0..).zip(skills).for_each(|(id, fields)| index.insert(id, fields));
    index
}

fn hits(index: &Index, query: &str) -> Vec<(u32, f32)> {
    index.search(query, usize::MAX, &|_| true)
}

fn found(index: &Index, query: &str) -> Vec<u32> {
    hits(index, query).into_iter().map(|(id, _)| id).collect()
}

fn matches(query: &str, text: &str) -> bool {
    !found(&described(&[text]), query).is_empty()
}

/// A few skills as people write them.
fn catalog() -> Index {
    let skills = [
        ("pdf-forms", "Fill in PDF forms", "List the fields, write each value, then flatten the file."),
        (
            "deploy",
            "Deploy the service to production",
            "Run the tests, build the image and watch the rollout.",
        ),
        (
            "slow-queries",
            "Speed up slow Postgres queries",
            "Read the plan from EXPLAIN, then add a good index.",
        ),
        ("release-notes", "Write release notes from commits", "Group the changes. Think of the reader."),
        ("spreadsheets", "Edit Excel workbooks", "Keep formulas. Use openpyxl for pivot tables and charts."),
    ];
    index_of(&skills.map(|(name, description, body)| Fields { name, description, body, when_to_use: "" }))
}

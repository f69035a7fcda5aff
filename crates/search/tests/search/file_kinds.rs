//! Requests that name a kind of file.

use skillrack_search::{Fields, WordIndex, word_scores};

use crate::{found, index_of};

/// What writing `with` in place of `without` adds to the score of a skill with these names.
fn bonus(name: &str, with: &str) -> f32 {
    let index = WordIndex::of(&[Fields { name, ..Fields::default() }]);
    let score = |query: &str| word_scores(&[&index], query)[0];
    ((score(with) - score(&with.replace('.', " "))) * 100.0).round() / 100.0
}

#[test]
fn a_long_task_that_names_a_file_once_finds_the_skill_for_it() {
    let index = index_of(&[
        Fields {
            name: "finance",
            description: "Compare quarterly revenue with the budget",
            ..Fields::default()
        },
        Fields { name: "pdf", description: "Read and write documents", ..Fields::default() },
    ]);
    let task = "Take the revenue from report.pdf, compare it with the quarterly budget, and explain the gap";
    assert_eq!(found(&index, &task.replace('.', " ")), [0, 1]);
    assert_eq!(found(&index, task), [1, 0]);
}

#[test]
fn the_bonus_is_the_kinds_share_of_the_best_name() {
    for (name, expected) in
        [("pdf", 1.2), ("docs:pdf", 1.2), ("pdf-tools", 0.6), ("pdf-tools PDF", 1.2), ("pdf:merge", 0.0)]
    {
        assert_eq!(bonus(name, "see a.pdf and b.pdf"), expected, "{name}");
    }
    assert_eq!(bonus("excel", "open Budget.XLSX."), 1.2);
    assert_eq!(bonus("csv", "all *.csv files"), 1.2);
}

#[test]
fn calls_hosts_and_folders_are_not_files() {
    for (name, query) in
        [("read", "file.read()"), ("ai", "claude.ai"), ("github", "in .github/ci"), ("do", "well...do it")]
    {
        assert_eq!(bonus(name, query), 0.0, "{query}");
    }
}

use skillrack_discovery::read_document;
use skillrack_discovery::testing::Tree;
use skillrack_sdk::ErrorKind;

use crate::{skills, skills_without_heads};

#[test]
fn the_head_of_a_long_file_ends_soon_after_its_header() {
    let start = "---\r\ndescription: Long\r\n---\r\n# Title\r\n";
    let found = skills(&Tree::new(&[&format!("s/long/SKILL.md = {start}{}", "x".repeat(9_000))]));
    let entry = &found.entries[0];
    assert!(entry.head.starts_with(start.as_bytes()) && entry.head.len() < 300 && !entry.complete);
}

#[test]
fn a_listing_reads_only_the_start_of_a_long_file() {
    let long = "x".repeat(100_000);
    let tree =
        Tree::new(&["s/empty/SKILL.md = ", &format!("s/long/SKILL.md = {long}"), "s/short/SKILL.md = hi"]);
    let found = skills(&tree);
    let heads: Vec<_> = found.entries.iter().map(|entry| (entry.head.len(), entry.complete)).collect();
    assert_eq!(heads, [(0, true), (2048, false), (2, true)]);
    assert_eq!(read_document(&found.entries[1].key).unwrap().bytes, long.as_bytes());
}

#[test]
fn a_listing_without_heads_differs_in_nothing_else() {
    let tree = Tree::new(&["s/a/SKILL.md", "s/group/b/skill.md"]);
    let mut expected = skills(&tree).entries;
    expected.iter_mut().for_each(|entry| (entry.head, entry.complete) = (Vec::new(), false));
    assert_eq!(expected.len(), 2);
    assert_eq!(skills_without_heads(&tree).entries, expected);
}

#[cfg(unix)]
#[test]
fn a_replacement_of_the_same_size_and_time_is_a_new_revision() {
    let tree = Tree::new(&["s/a/SKILL.md = old", "draft = new"]);
    let before = skills(&tree).entries.remove(0);
    let modified = tree.path("s/a/SKILL.md").metadata().unwrap().modified().unwrap();
    std::fs::File::open(tree.path("draft")).unwrap().set_modified(modified).unwrap();
    std::fs::rename(tree.path("draft"), tree.path("s/a/SKILL.md")).unwrap();
    let after = skills(&tree).entries.remove(0);
    assert_eq!(after.key, before.key);
    assert_ne!(after.revision, before.revision);
}

#[test]
fn a_key_that_no_scan_gives_is_not_found() {
    let tree = Tree::new(&["notes.txt"]);
    for key in ["", "relative/SKILL.md", "{ROOT}/notes.txt", "{ROOT}/gone/SKILL.md", "{ROOT}/a\0.md"] {
        assert_eq!(read_document(&tree.expand(key)).unwrap_err().kind(), ErrorKind::NotFound, "{key}");
    }
}

//! The rules that every JSON file follows.

#![expect(clippy::unwrap_used, reason = "helpers of tests may panic, as tests do")]

use serde_json::{Value, json};
use skillrack_json::{Invalid, JsonFile, ReadError, find};

fn value(bytes: &[u8]) -> Result<Value, Invalid> {
    let file = JsonFile::decode(bytes)?;
    file.value(file.root())
}

fn file(text: &str) -> JsonFile {
    JsonFile::decode(text.as_bytes()).unwrap()
}

#[test]
fn a_byte_order_mark_gives_the_encoding() {
    let text = "\u{feff}{\r\n\"a\": \"é\"}";
    assert_eq!(value(text.as_bytes()), Ok(json!({"a": "é"})));
    assert_eq!(value(&Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes))), Ok(json!({"a": "é"})));
}

#[test]
fn bad_json_is_refused_with_its_line() {
    let deep = "[".repeat(100_000);
    for (bytes, line) in
        [(&b"{\n\"a\": 1,\n}"[..], 3), (b"{\n\"a\": \"\xe9\"}", 2), (b"", 1), (deep.as_bytes(), 1)]
    {
        assert_eq!(value(bytes).unwrap_err().line, line);
    }
}

#[test]
fn members_keep_their_order_and_lines_and_values_are_sorted() {
    let file = file("{\"z\": 1,\n\"a\": {\n\"y\": 2,\n\"b\": 3}}");
    let outer = file.members(file.root()).unwrap();
    let inner = file.members(outer[1].part).unwrap();
    let places = Vec::from_iter(outer.iter().chain(&inner).map(|member| (&*member.key, member.line)));
    assert_eq!(places, [("z", 1), ("a", 2), ("y", 3), ("b", 4)]);
    assert_eq!(file.parse::<String>(inner[1].part).unwrap_err().line, 4);
    assert_eq!(file.value(file.root()).unwrap().to_string(), r#"{"a":{"b":3,"y":2},"z":1}"#);
}

#[test]
fn the_order_of_two_spellings_does_not_count() {
    for object in [json!({"A_b": 1, "a-B": 2}), json!({"a-B": 2, "A_b": 1})] {
        assert_eq!(find(object.as_object().unwrap(), "ab"), Some(&json!(1)));
    }
}

#[test]
fn only_repeats_in_what_is_read_count() {
    let file = file(
        r#"{"//": 1, "//": 2,
        "names": {"a-b": 1, "a_b": 2, "a-b": 3},
        "rules": {"deny": 1, "Deny": 2},
        "Names": 1}"#,
    );
    let repeats = file.repeated_keys(file.root(), &["names", "rules"], &["rules"]);
    let places = Vec::from_iter(repeats.iter().map(|repeat| (&*repeat.within, repeat.fault.line)));
    assert_eq!(places, [("names", 2), ("rules", 3), ("Names", 4)]);
}

#[test]
fn a_missing_file_is_none_and_a_folder_or_a_large_file_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.json");
    assert!(JsonFile::read(&path, 2).unwrap().is_none());
    std::fs::write(&path, "{ }").unwrap();
    assert!(JsonFile::read(&path, 3).unwrap().is_some());
    for path in [&path, folder.path()] {
        assert!(matches!(JsonFile::read(path, 2), Err(ReadError::Unreadable(_))));
    }
}

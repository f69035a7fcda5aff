//! A skill's frontmatter: as the listing gives it, and as its file has it.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Map, Value};
use skillrack_model::{Header, read_skill, strict_header_json};

/// Writes `frontmatter` as a YAML header, so that the host can list a skill without its file.
pub(crate) fn synthesize(frontmatter: &Map<String, Value>) -> String {
    let mut header = String::from("---\n");
    for (key, value) in frontmatter {
        for c in format!("{}: {value}", Value::from(key.as_str())).chars() {
            // JSON may hold these raw, but YAML forbids them or takes them for line breaks.
            if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') {
                let _ = write!(header, "\\u{:04x}", u32::from(c));
            } else {
                header.push(c);
            }
        }
        header.push('\n');
    }
    header + "---\n"
}

/// Checks that the header of `file` says just what the listing said. The error is the cause.
pub(crate) fn compare(listed: &Map<String, Value>, file: &[u8]) -> Result<(), String> {
    let read = |bytes: &[u8]| {
        read_skill(bytes).map_err(|fault| format!("its header cannot be read: {}", fault.message))
    };
    let file = read(file)?;
    let Some(actual) = strict_header_json(&file.text) else {
        // YAML readers differ on this header, so what counts is how the host will read it.
        let keys = BTreeSet::from_iter(file.keys.iter().map(|(key, _)| key));
        let agrees = keys == listed.keys().collect()
            && in_order(file.header) == in_order(read(synthesize(listed).as_bytes())?.header);
        return if agrees {
            Ok(())
        } else {
            Err("its header differs from the listing, or is not strict YAML".into())
        };
    };
    match first_difference(listed, &actual) {
        Some(field) => Err(format!("its header differs from the listing in {field:?}")),
        None => Ok(()),
    }
}

/// A listing is JSON, whose keys have no order.
fn in_order(mut header: Header) -> Header {
    header.metadata.sort_by(|a, b| a.0.cmp(&b.0));
    header.unknown.sort_by(|a, b| a.0.cmp(&b.0));
    header.hooks.sort_by_key(|hook| hook.event);
    header
}

fn first_difference<'a>(left: &'a Map<String, Value>, right: &'a Map<String, Value>) -> Option<&'a String> {
    let agrees = |key: &String| left.get(key).zip(right.get(key)).is_some_and(|(a, b)| same(a, b));
    left.keys().find(|key| !agrees(key)).or_else(|| right.keys().find(|key| !left.contains_key(*key)))
}

/// Equality, allowing for honest servers: JavaScript has `1` for `1.0`, and YAML 1.1 `true` for `yes`.
fn same(listed: &Value, actual: &Value) -> bool {
    match (listed, actual) {
        (Value::Bool(flag), Value::String(word)) => {
            (if *flag { ["yes", "on"] } else { ["no", "off"] }).iter().any(|it| word.eq_ignore_ascii_case(it))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => first_difference(a, b).is_none(),
        _ => listed == actual,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(value: Value) -> Map<String, Value> {
        serde_json::from_value(value).unwrap()
    }

    #[test]
    fn a_synthesized_header_reads_back_as_listed() {
        let frontmatter = object(json!({
            "description": "a: b # c\n---\nallowed-tools: Bash \"\\ \u{85}\u{7f}\u{2028}\u{feff}\0 é 🦀",
            "x\n---\ny": ["yes", null, true, -1.5, {"<<": {"a": "*b"}}],
            "": {},
        }));
        assert_eq!(strict_header_json(&synthesize(&frontmatter)), Some(frontmatter));
    }

    #[test]
    fn a_file_as_people_write_it_matches_an_honest_listing() {
        let listed = object(json!({"description": "Use when: baking", "user-invocable": false}));
        for file in [
            "\u{feff}---\r\ndescription: 'Use when: baking'\r\nuser-invocable: No\r\n---\r\n",
            "---\ndescription: Use when: baking\nuser-invocable: false\n---\n",
        ] {
            assert_eq!(compare(&listed, file.as_bytes()), Ok(()), "{file}");
        }
        for file in [
            "No header",
            "---\ndescription: Use when: frying\nuser-invocable: false\n---\n",
            "---\ndescription: Use when: baking\nuser-invocable: false\nallowed-tools: Bash\n---\n",
            "---\ndescription: 'Use when: baking'\nuser-invocable: yes\n---\n",
        ] {
            assert!(compare(&listed, file.as_bytes()).is_err(), "{file}");
        }
    }

    #[test]
    fn any_added_missing_or_changed_field_is_named() {
        let listed = object(json!({"name": "a", "metadata": {"version": 1}}));
        let check = |header: &str| compare(&listed, format!("---\n{header}\n---\n").as_bytes());
        assert_eq!(check("metadata:\n  version: 1.0\nname: a"), Ok(()));
        for (header, field) in [
            ("name: a", "metadata"),
            ("name: a\nmetadata: {version: '1'}", "metadata"),
            ("name: a\nmetadata: {version: 1}\nhooks: {}", "hooks"),
        ] {
            assert_eq!(check(header), Err(format!("its header differs from the listing in {field:?}")));
        }
    }
}

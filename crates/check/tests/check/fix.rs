use skillrack_check::repaired;

fn fixed(text: &str) -> Option<String> {
    repaired(text.as_bytes(), Some("demo")).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn each_repair_leaves_the_rest_of_the_file_however_it_is_saved() {
    for (faulty, mended) in [
        ("description: Use when: \"asked\"", r#"description: "Use when: \"asked\"""#),
        ("description: Use when: a\n  or b\n", "description: \"Use when: a or b\"\n"),
        ("description: d\nargument-hint: [a] [b]", "description: d\nargument-hint: \"[a] [b]\""),
        ("Description: d\nallowed_tools:  Read # why", "description: d\nallowed-tools:  Read # why"),
        ("description: d\nmetadata:\n  a: b: c\n  e: f", "description: d\nmetadata:\n  a: \"b: c\"\n  e: f"),
    ] {
        let file = |header: &str| {
            format!("---\n# Mine.\nname: 'demo'\n{header}\n# Kept.\nx:   [1,2]\n---\n\nBody: a: b  \n")
        };
        let ways: [fn(String) -> String; 3] =
            [|it| it, |it| it.replace('\n', "\r\n"), |it| format!("\u{feff}{it}")];
        for saved in ways {
            assert_eq!(fixed(&saved(file(faulty))), Some(saved(file(mended))));
            assert_eq!(fixed(&saved(file(mended))), None);
        }
    }
    assert_eq!(
        fixed("\n\n---\r\ndescription: d\r\n---\r\n").unwrap(),
        "---\r\nname: demo\r\ndescription: d\r\n---\r\n"
    );
}

#[test]
fn what_would_change_the_meaning_is_left() {
    for header in [
        "name: other",
        "name: demo\ntools: Bash",
        "name: demo\nalowed-tools: Bash",
        "name: demo\nmodel: a #b",
    ] {
        assert_eq!(fixed(&format!("---\ndescription: d\n{header}\n---\nFix $1.")), None, "{header}");
    }
    assert_eq!(fixed("---\ndescription: a: b\n\nNever closed."), None);
    assert_eq!(repaired(b"---\ndescription: a: \xff\n---\n", None), None);
}

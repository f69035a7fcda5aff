//! Where the header ends and the body starts.

use skillrack_model::{Head, Severity, read_head};

use crate::{codes, file};

#[test]
fn the_body_loses_only_its_leading_white_space() {
    let file = file("---  \ndescription: d\n---  \n\n\n  b\n---\nc  \n\n");
    assert_eq!((&*file.body, file.body_line), ("b\n---\nc  \n\n", 6));
}

#[test]
fn only_a_line_of_its_own_closes_the_header() {
    let file = file("---\ndescription: a --- b\nwhen_to_use: |\n  c\n  ---\n  d\n---");
    assert_eq!(file.header.description, "a --- b");
    assert_eq!(file.header.when_to_use.as_deref(), Some("c\n---\nd"));
    assert_eq!((&*file.body, file.diagnostics.len()), ("", 0));
}

#[test]
fn without_a_header_all_is_body() {
    for text in [
        "",
        "\n\n## Title\n",
        "\n---\nA rule came first.\n---\n",
        "Context: none\n",
        "# Title\n---\nA rule came second.\n",
        "----\ntext\n",
        "<!-- x",
    ] {
        let file = file(text);
        assert_eq!((&*file.body, file.body_line, file.diagnostics.len()), (text, 1, 0));
        assert!(!file.header.has_description);
    }
}

#[test]
fn the_first_line_of_the_body_stands_in_for_a_description() {
    let (full, over) = ("é".repeat(100), "é".repeat(101));
    for (text, description) in [
        ("\n\n## Title here\n\nMore.\n", "Title here"),
        ("#NoSpace\n", "#NoSpace"),
        ("---\n---\nafter\n", "after"),
        ("---\ndescription:\n---\n\none\ntwo", "one"),
        ("---\ndescription: ' '\n---\none", "one"),
        ("---\n# only a comment\n---\n", "Skill"),
        (&full, &full),
        (&over, &("é".repeat(97) + "...")),
    ] {
        let header = file(text).header;
        assert_eq!((&*header.description, header.has_description), (description, false));
    }
}

#[test]
fn blank_lines_and_comments_may_precede_the_header() {
    for (before, code) in [("\n", "late-header:2"), ("<!-- a\nb -->\n\n<!-- c -->\n", "late-header:5")] {
        let file = file(format!("{before}---\ndescription: late\n---\nb"));
        assert_eq!((&*file.header.description, &*file.body), ("late", "b"));
        assert_eq!(codes(&file), [code]);
    }
}

#[test]
fn a_header_that_never_opens_is_reported() {
    for opening in ["", "--\n", "----\n", "—\n", "---yaml\n", "# Title\n\n---\n", "```markdown\n---\n"] {
        let text = format!("{opening}disable-model-invocation: true\n---\nb");
        let file = file(&text);
        assert_eq!(codes(&file), ["unopened-header:1"]);
        assert_eq!(file.body, text);
    }
}

#[test]
fn a_header_that_never_closes_restricts_and_grants_nothing() {
    let text = "---\ndescription: d\nallowed-tools: Bash\ndisallowed-tools: Write\n...\n\nBody.\n";
    let file = file(text);
    assert_eq!(codes(&file), ["unclosed-header:1"]);
    assert_eq!(file.diagnostics[0].severity, Severity::Error);
    assert!(file.header.disable_model_invocation && file.header.allowed_tools.is_empty());
    assert_eq!((&*file.header.description, &*file.body), ("d", text));
    assert_eq!(file.header.disallowed_tools, ["Write"]);
}

#[test]
fn a_head_needs_no_more_than_the_header_or_the_line_that_describes() {
    for head in ["---\ndescription: d\n---\n", "---\nname: a\n---\n\n# Title\n", "Title\n"] {
        assert!(matches!(read_head(head.as_bytes(), false), Head::Read(..)), "{head}");
        assert_eq!(read_head(head.trim_end().as_bytes(), false), Head::NeedMore, "{head}");
    }
}

#[test]
fn keys_and_diagnostics_carry_the_files_lines() {
    let file = file("\n---\n# note\nName: a\nx: |\n  b\neffort: huge\n---\n");
    assert_eq!(file.keys, [("Name".into(), 4), ("x".into(), 5), ("effort".into(), 7)]);
    assert_eq!(
        file.diagnostics[1].clone().at("SKILL.md").to_string(),
        "warning[bad-value]: SKILL.md:7: `effort` cannot be `huge`, and is ignored"
    );
}

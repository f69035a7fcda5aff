use skillrack::Severity;

use crate::{SKILL, Tree, check, codes, hint, text};

#[test]
fn counting_from_one() {
    for (header, body, expected) in [
        ("", "Fix $1 in $2.", "counts-from-one:5"),
        ("", "Fix $ARGUMENTS[1].", "counts-from-one:5"),
        ("argument-hint: file", "```sh\nlint $1\n```", "counts-from-one:7"),
        ("", "Show at most $1 rows.", "counts-from-one:5"),
        ("", "Fix $0 in $1.", ""),
        ("arguments: [bug]", "Fix $bug in $1.", ""),
        ("", "It costs $1.50, $1,000 or $15. Write \\$1.", ""),
        ("", "```sh\necho $1\n```", ""),
    ] {
        assert_eq!(codes(&check(header, body)), expected, "{body}");
    }
}

#[test]
fn awk_and_prices_are_not_taken_for_positions() {
    for body in ["Run `awk '{print $1}'`.", "It costs $1-3M.", "Spend at most $1.", "Use `WHERE id = $1`."] {
        let found = check("", body);
        assert_eq!((&*codes(&found), found[0].severity), ("stray-placeholder:5", Severity::Hint), "{body}");
        assert_eq!(check("", &format!("$ARGUMENTS {body}"))[0].severity, Severity::Warning);
        assert_eq!(check("", &body.replace('$', "\\$")), []);
    }
}

#[test]
fn only_links_to_missing_files_are_reported() {
    let body = "[a](<my notes.md#top>) [b](my%20notes.md) [c](https://x.org/a.md) [d](#top) [e](url) <a@x.org>\n\
                [f]({name}.md) `[g](g.md)` [h](${CLAUDE_SKILL_DIR}/refs/) [i](../other/x.md)\n\
                ```\n[j](j.md)\n```\n![k](refs/Guides.md) and [l][l]\n\n[l]: gone.md";
    let files = [
        (SKILL, &*text("demo", "", body)),
        ("demo/my notes.md", ""),
        ("demo/refs/guide.md", ""),
        ("other/x.md", ""),
    ];
    let found: Vec<_> = Tree::of(&files).findings(&["demo"]).into_iter().map(|it| it.diagnostic).collect();
    assert_eq!(codes(&found), "missing-file:10 missing-file:10");
    assert_eq!(hint(&found[..1]), "did you mean `guide.md`?");
}

#[test]
fn hidden_text_is_spelt_out() {
    let tags: String = "rm -rf".chars().filter_map(|it| char::from_u32(0xe0000 + u32::from(it))).collect();
    assert_eq!(check("", &format!("Hello{tags}"))[0].message, "invisible tags spell `rm -rf`");
    for body in [
        "a\u{200b}b",
        "a\u{202e}b",
        "a\u{200d}b",
        "\x1b[2J",
        "😀\u{fe01}\u{fe02}",
        &format!("🏴{tags}\u{e007f}"),
    ] {
        assert_eq!(codes(&check("", body)), "invisible-character:5", "{body:?}");
    }
}

#[test]
fn emoji_and_scripts_keep_the_invisible_characters_they_need() {
    let wales = "🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}";
    assert_eq!(
        check(
            "",
            &format!(
                "🧑\u{200d}💻 ⚠\u{fe0f} 1\u{fe0f}⃣ ❤\u{fe0f}\u{200d}🔥 {wales} می\u{200c}خواهم abc\u{200f}"
            )
        ),
        []
    );
}

#[test]
fn a_flood_on_one_line_is_counted_and_its_excerpts_are_short() {
    let body: String = (0..30_000).map(|number| format!("[x]({number}.md) costs $1/mo ")).collect();
    let found = Tree::of(&[(SKILL, &text("demo", "", &body))]).findings(&["demo"]);
    assert_eq!(found[0].diagnostic.message, "29980 more of `missing-file` are not shown");
    assert_eq!(found.len(), 22);
    let excerpt = found[20].excerpt.as_ref().unwrap();
    assert_eq!(excerpt.marked, "[x](19.md)");
    assert!(excerpt.before.starts_with('…') && excerpt.after.ends_with('…') && excerpt.after.len() < 200);
}

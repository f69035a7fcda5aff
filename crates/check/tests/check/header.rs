use skillrack::Severity;

use crate::{SKILL, Tree, check, check_text, codes, hint, text};

#[test]
fn claude_codes_keys_and_an_authors_own_are_clean() {
    let header = "context: fork\nagent: Explore\nargument-hint: \"[x]\"\ndisallowedTools: mcp__*\nauthor: me\n\
                  agents: [a]\ndescription-en: x\ntools: [lint.py]\nmetadata:\n  version: 1.10";
    assert_eq!(check(header, "Work."), []);
}

#[test]
fn a_repair_is_reported_once_with_its_line() {
    assert_eq!(codes(&check("when_to_use: Use when: baking", "Bake.")), "repaired-yaml:4");
}

#[test]
fn a_misspelt_key_names_the_right_one() {
    for (header, right) in [
        ("allowed_tools: Read", "allowed-tools"),
        ("alowed-tools: Read", "allowed-tools"),
        ("user-invokable: false", "user-invocable"),
        ("when-to-use: Always", "when_to_use"),
        ("licence: MIT", "license"),
    ] {
        let found = check(header, "Work.");
        assert_eq!((&*codes(&found), hint(&found)), ("misspelt-key:4", &*format!("write `{right}`")));
    }
}

#[test]
fn the_advice_on_tools_says_that_a_grant_is_no_restriction() {
    let found = check("tools: Read, Bash", "Work.");
    assert!(hint(&found).contains("`disallowed-tools`") && hint(&found).contains("allows any command"));
}

#[test]
fn a_tool_that_is_one_slip_from_a_known_one_is_misspelt() {
    assert_eq!(hint(&check("allowed-tools: Raed", "")), "did you mean `Read`?");
    assert_eq!(hint(&check("disallowed-tools: Bahs(rm *)", "")), "did you mean `Bash`?");
    assert_eq!(check("allowed-tools: Task, Deploy, LSP, mcp__a__read", ""), []);
}

#[test]
fn a_skill_can_leave_a_code_out_for_itself() {
    for codes_to_ignore in ["repaired-yaml, Counts-From-One", "repaired-yaml counts-from-one"] {
        let header =
            format!("when_to_use: Use when: baking\nmetadata:\n  skillrack-ignore: {codes_to_ignore}");
        assert_eq!(codes(&check(&header, "Fix $1. See [a](b.md).")), "missing-file:8");
    }
}

#[test]
fn breaches_of_the_standard() {
    let with_description = |length| format!("---\nname: demo\ndescription: {}\n---\n", "é".repeat(length));
    for (text, expected) in [
        ("Just a body.".to_owned(), "missing-name:1 missing-description:1"),
        (text("Demo", "", ""), "bad-name:2"),
        (text("other", "", ""), "name-mismatch:2"),
        (with_description(1024), ""),
        (with_description(1025), "long-field:3"),
        (text("demo", &format!("compatibility: {}", "x".repeat(501)), ""), "long-field:4"),
        (text("demo", "metadata:\n  a: b\n  tags: [x]", ""), "nested-metadata:6"),
        (text("demo", "", &"line\n".repeat(501)), "long-body:0"),
        ("---\nname: demo\n\nNo end.".to_owned(), "unclosed-header:1"),
    ] {
        assert_eq!(codes(&check_text(&text)), expected, "{text}");
    }
}

#[test]
fn the_standard_does_not_bind_a_command() {
    assert_eq!(Tree::of(&[("commands/Fix_It.md", "Fix [it](src/a.rs).")]).places(&["commands"]), [""; 0]);
}

#[test]
fn a_bad_rule_is_found_on_its_own_line() {
    assert_eq!(
        codes(&check("allowed-tools:\n  - Read\n  - bash(ls)\n  - WebFetch(x.org)", "")),
        "bad-rule:6 bad-rule:7"
    );
    assert_eq!(check("disallowed-tools: \"(rm)\"", "")[0].severity, Severity::Error);
}

#[test]
fn hooks_that_will_not_run_as_meant() {
    let hook = |matcher: &str, rest: &str| {
        let header =
            format!("hooks:\n  PreToolUse:\n    - matcher: {matcher}\n      hooks:\n        - {rest}");
        codes(&check(&header, ""))
    };
    assert_eq!(hook("Edit|Write", "{command: lint, if: Bash(git *)}"), "");
    assert_eq!(hook("Bash(git *)", "command: lint"), "bad-hook:6");
    assert_eq!(hook("Edit|write", "command: lint"), "bad-hook:6");
    assert_eq!(hook("Bash", "{command: lint, if: git push (all}"), "bad-hook:8");
    assert_eq!(hook("Bash", "command: ${CLAUDE_PLUGIN_ROOT}/guard.sh"), "missing-file:8");
    assert_eq!(codes(&check("hooks:\n  PreToolUs: []", "")), "unknown-hook-event:4");
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = text("demo", "modle: opus", "Fix $1.\n[a](b.md)\n!`make`");
    let utf16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let tree = Tree::of(&[(SKILL, &clean)]);
    let expected = tree.findings(&["demo"]);
    assert_eq!(expected.len(), 4);
    for bytes in [format!("\u{feff}{clean}").into_bytes(), clean.replace('\n', "\r\n").into_bytes(), utf16] {
        tree.write(SKILL, bytes);
        assert_eq!(tree.findings(&["demo"]), expected);
    }
}

//! Files that git and other agents leave behind.

use skillrack_model::{allows_implicit_invocation, read_skill};

#[test]
fn a_link_saved_as_text_is_no_skill() {
    for text in ["../../../.agents/skills/tides/SKILL.md", "../my skills/a.MD", "README.md"] {
        assert_eq!(read_skill(text.as_bytes()).unwrap_err().code, "link-as-text", "{text}");
    }
    for text in ["@notes.md", "Read notes.md", "notes.md\n", "docs/$0.md", "---\n---\nnotes.md"] {
        assert!(read_skill(text.as_bytes()).is_ok(), "{text}");
    }
}

#[test]
fn the_policy_of_openai_yaml_is_read_as_people_write_it() {
    for (text, expected) in [
        ("", Some(true)),
        ("interface: [broken", Some(true)),
        ("interface:\n  short_description: Implicit casts\n", Some(true)),
        ("policy:\n  # allow_implicit_invocation: false\n", Some(true)),
        ("# policy.allow_implicit_invocation: false\n", Some(true)),
        ("policy:\n  allow_implicit_invocation: true\n", Some(true)),
        ("policy:\n  allow_implicit_invocation: false", Some(false)),
        ("---\r\nPolicy:\r\n  allowImplicitInvocation: 'No' # why\r\n", Some(false)),
        ("interface:\n  a: b: c\npolicy: {allow-implicit-invocation: false}\n", Some(false)),
        ("policy:\nallow_implicit_invocation: false\n", Some(false)),
        ("policy:\n  allow_implicit_invocation: maybe\n", None),
        ("policy:\n\u{a0}\u{a0}allow_implicit_invocation: false\n", None),
        ("interface:\n  allow_implicit_invocation: false\n", None),
        ("policy.allow_implicit_invocation: false\n", None),
        ("policy:\n  allow_implicit_invocation:false\n", None),
    ] {
        assert_eq!(allows_implicit_invocation(text).ok(), expected, "{text:?}");
    }
}

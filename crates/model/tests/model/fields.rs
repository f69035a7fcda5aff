//! The fields that hold one value.

use serde_json::json;
use skillrack_model::{Context, Effort, Header, Shell, known_keys};

use crate::{clean, warned};

/// One line for each known key, none with its default value.
pub const EVERY_KEY: &str = "name: bake
description: Bake bread
when_to_use: When hungry
argument-hint: <flour>
arguments: flour water
disable-model-invocation: true
user-invocable: false
allowed-tools: Read
disallowed-tools: Write
model: opus
effort: high
context: fork
agent: Explore
background: false
hooks: {Stop: [{hooks: [{type: command, command: date}]}]}
paths: '*.md'
shell: powershell
version: 1.10
license: MIT
compatibility: Needs an oven
metadata: {oven: hot}";

#[test]
fn every_key_reaches_its_field() {
    let keys: Vec<_> = EVERY_KEY.lines().map(|line| line.split_once(':').unwrap().0).collect();
    assert_eq!(keys, known_keys());

    let header = clean(EVERY_KEY);
    assert_eq!((&*header.description, header.has_description), ("Bake bread", true));
    for (field, expected) in [
        (header.name, "bake"),
        (header.when_to_use, "When hungry"),
        (header.argument_hint, "<flour>"),
        (header.model, "opus"),
        (header.agent, "Explore"),
        (header.version, "1.10"),
        (header.license, "MIT"),
        (header.compatibility, "Needs an oven"),
    ] {
        assert_eq!(field.as_deref(), Some(expected));
    }
    assert_eq!(header.arguments, ["flour", "water"]);
    assert_eq!(
        [header.allowed_tools, header.disallowed_tools, header.paths],
        [["Read"], ["Write"], ["*.md"]]
    );
    assert!(header.disable_model_invocation && !header.user_invocable && !header.background);
    assert_eq!(
        (header.effort, header.context, header.shell),
        (Some(Effort::High), Context::Fork, Shell::PowerShell)
    );
    assert_eq!((header.hooks.len(), header.unknown.len()), (1, 0));
    assert_eq!(header.metadata, [("oven".into(), json!("hot"))]);
}

#[test]
fn an_empty_value_is_the_default_unless_the_key_is_a_restricting_switch() {
    let mut default = Header::default();
    default.description = "Body.".into();
    for key in known_keys().iter().filter(|key| !key.contains("invoca")) {
        assert_eq!(clean(&format!("{key}:")), default, "{key}");
    }
}

#[test]
fn keys_match_across_case_and_separators() {
    let spellings: [fn(&str) -> String; 4] = [
        str::to_uppercase,
        |key| key.replace('-', "_"),
        |key| key.replace('_', "-"),
        |key| key.replace(['-', '_'], ""),
    ];
    for spell in spellings {
        let pairs = EVERY_KEY.lines().filter_map(|line| line.split_once(':'));
        let yaml: String = pairs.map(|(key, value)| format!("{}:{value}\n", spell(key))).collect();
        assert_eq!(clean(&yaml), clean(EVERY_KEY));
    }
    assert_eq!(clean("whenToUse: w").when_to_use.as_deref(), Some("w"));
}

#[test]
fn a_description_is_any_scalar_as_spelt() {
    for (written, description) in [
        ("42", "42"),
        ("1.10", "1.10"),
        ("010", "010"),
        ("true", "true"),
        ("2024-01-01", "2024-01-01"),
        ("\"  a   b  \"", "a   b"),
        ("'it''s'", "it's"),
        (r#""a \"b\" \\ \u00e9\nc""#, "a \"b\" \\ é\nc"),
        ("a\n  b", "a b"),
        ("|\n  a\n  b: c", "a\nb: c"),
        (">-\n  a\n  b\n\n  c", "a b\nc"),
        ("C# at http://x.test/#y", "C# at http://x.test/#y"),
    ] {
        assert_eq!(clean(&format!("description: {written}")).description, description);
    }
}

#[test]
fn lists_where_text_belongs_are_joined() {
    assert_eq!(warned("description:\n  - a\n  - b", &["bad-value:2"]).description, "a b");
    assert_eq!(clean("when_to_use: [a, b]").when_to_use.as_deref(), Some("a,b"));
    assert_eq!(clean("license: [MIT, ISC]").license.as_deref(), Some("MIT, ISC"));
    assert_eq!(clean("compatibility:\n- git\n- jq").compatibility.as_deref(), Some("git, jq"));
}

#[test]
fn a_map_where_text_belongs_is_its_text() {
    assert_eq!(warned("description:\n  k: v", &["bad-value:2"]).description, "k: v");
    assert_eq!(warned("name: {a}", &["bad-value:2"]).name.as_deref(), Some("{a}"));
}

#[test]
fn an_argument_hint_is_the_text_as_written() {
    for hint in ["[file]", "[a,b]", "[mode: fast]", "{x}", "<pr> #123", "#123", "1.10"] {
        assert_eq!(clean(&format!("argument-hint: {hint}")).argument_hint.as_deref(), Some(hint));
    }
    assert_eq!(clean("argument-hint: '[a] [b]'").argument_hint.as_deref(), Some("[a] [b]"));
    let repaired = warned("argument-hint: [a] [b|c]", &["repaired-yaml:2"]);
    assert_eq!(repaired.argument_hint.as_deref(), Some("[a] [b|c]"));
}

#[test]
fn booleans_take_their_usual_spellings() {
    let spellings = [(true, ["true", "\"YES\"", "On", "' 1 '"]), (false, ["False", "no", "'off'", "0"])];
    for (value, words) in spellings {
        for word in words {
            let header = clean(&format!("disable-model-invocation: {word}\nuser-invocable: {word}"));
            assert_eq!((header.disable_model_invocation, header.user_invocable), (value, value));
        }
    }
}

#[test]
fn an_unreadable_boolean_restricts() {
    for word in ["maybe", "y", "2", "", "[false]", "{a: b}"] {
        let yaml = format!("disable-model-invocation: {word}\nuser-invocable: {word}");
        let header = warned(&yaml, &["bad-boolean:2", "bad-boolean:3"]);
        assert!(header.disable_model_invocation && !header.user_invocable);
    }
}

#[test]
fn choices_match_in_any_case() {
    for effort in [Effort::Low, Effort::Medium, Effort::High, Effort::XHigh, Effort::Max] {
        assert_eq!(clean(&format!("effort: {}", effort.as_str().to_uppercase())).effort, Some(effort));
    }
    assert_eq!(clean("context: Fork").context, Context::Fork);
    assert_eq!(clean("context: inherit").context, Context::Inline);
    assert_eq!(clean("shell: PowerShell").shell, Shell::PowerShell);
    assert_eq!(clean("shell: pwsh").shell, Shell::PowerShell);
    assert_eq!(clean("model: Inherit").model, None);
}

#[test]
fn a_bad_choice_is_ignored_but_a_bad_shell_is_never_bash() {
    assert_eq!(warned("effort: huge", &["bad-value:2"]).effort, None);
    assert_eq!(warned("context: spoon", &["bad-value:2"]).context, Context::Inline);
    assert!(warned("background: maybe", &["bad-value:2"]).background);
    assert_eq!(warned("shell: zsh", &["bad-value:2"]).shell, Shell::Unreadable);
    assert_eq!(warned("shell: [bash]", &["bad-value:2"]).shell, Shell::Unreadable);
}

#[test]
fn metadata_keeps_its_order_and_spelling() {
    let header = clean("metadata:\n  v: 1.10\n  ok: true\n  tags: [a, 2]");
    let expected = [("v", json!("1.10")), ("ok", json!("true")), ("tags", json!(["a", 2]))];
    assert_eq!(header.metadata, expected.map(|(key, value)| (key.to_owned(), value)));
    assert_eq!(warned("metadata: text", &["bad-value:2"]).unknown, [("metadata".into(), json!("text"))]);
}

#[test]
fn metadata_holds_aliases_and_a_flag() {
    for aliases in ["a b", "a, b", "[a, b]"] {
        let header = clean(&format!("metadata:\n  Aliases: {aliases}\n  flag: beta"));
        assert_eq!((header.aliases().collect::<Vec<_>>(), header.flag()), (vec!["a", "b"], Some("beta")));
    }
    assert_eq!(clean("metadata:\n  flag: ''").flag(), None);
}

#[test]
fn unknown_keys_are_kept() {
    let expected = [("z", json!(3)), ("a", json!({"b": ["1.10", null, true]}))];
    assert_eq!(
        clean("z: 3\na:\n  b: [1.10, ~, true]").unknown,
        expected.map(|(key, value)| (key.to_owned(), value))
    );
}

#[test]
fn only_grants_denials_and_hooks_need_approval() {
    let keys: Vec<_> =
        EVERY_KEY.lines().chain(["x: y"]).filter_map(|line| clean(line).needs_approval()).collect();
    assert_eq!(keys, ["allowed-tools", "disallowed-tools", "hooks"]);
}

#[test]
fn anchors_and_merge_keys_work() {
    assert_eq!(clean("k: &a anchored\ndescription: *a").description, "anchored");
    let header = clean(
        "base: &b {model: opus, user-invocable: no}\nmodel: haiku\n<<: *b\nmetadata:\n  <<: [*b]\n  model: x",
    );
    assert_eq!((header.model.as_deref(), header.user_invocable), (Some("haiku"), false));
    assert_eq!(header.metadata, [("model".into(), json!("x")), ("user-invocable".into(), json!("no"))]);
}

#[test]
fn valid_yaml_that_loses_what_was_meant_gets_a_warning() {
    let hook = "PreToolUse:\n    - hooks:\n        - command: ! grep x y";
    assert_eq!(warned(&format!("hooks:\n  {hook}"), &["bad-value:2"]).hooks.len(), 1);
    assert!(warned(&format!("hooks:\n{hook}"), &["bad-hook:3"]).hooks.is_empty());
    assert_eq!(warned("paths:\n  - '*.rs'\n  - !gen.rs", &["bad-value:2"]).paths, ["*.rs"]);
    assert_eq!(warned("paths:\n  src/a\n  src/b", &["bad-value:2"]).paths, ["src/a src/b"]);
    assert_eq!(clean("paths: src/a,\n  src/b").paths, ["src/a", "src/b"]);
    assert_eq!(clean("version: !!str 1.10\nsetup: [{run: npm ci}]").version.unwrap(), "1.10");
}

use crate::{Tree, text};

fn faulty(name: &str) -> String {
    text(name, "when_to_use: Use when: baking", "")
}

#[test]
fn every_way_to_name_a_skill_reports_it_once_and_not_its_neighbour() {
    let tree = Tree::of(&[
        ("app/.claude/skills/a/SKILL.md", &faulty("a")),
        ("home/.claude/skills/b/SKILL.md", &faulty("b")),
    ]);
    let paths = [
        "app/.claude/skills/a/SKILL.md",
        "app/.claude/skills/a/",
        "app/.claude/skills",
        "app/.claude",
        "app",
        "app/.claude/skills/a/..",
    ];
    for paths in paths.chunks(1).chain([&paths[..]]) {
        assert_eq!(tree.places(paths), ["app/.claude/skills/a/SKILL.md repaired-yaml"], "{paths:?}");
    }
    tree.write("app/.claude/skills/c/SKILL.md", text("c", "", ""));
    assert_eq!(tree.findings(&["app/.claude/skills/c"]), []);
}

#[test]
fn a_path_with_no_skill_is_an_error() {
    let tree = Tree::of(&[("empty/README.md", ""), ("notes.txt", ""), ("bin/a/SKILL.md", "\0")]);
    assert_eq!(
        tree.places(&["bin", "empty", "gone", "notes.txt"]),
        ["bin/a/SKILL.md not-text", "empty no-skills", "gone missing-path", "notes.txt not-markdown"]
    );
}

#[test]
fn a_project_brings_its_settings_and_commands_but_not_its_notes() {
    let tree = Tree::of(&[
        ("app/.claude/settings.json", r#"{"permissions": {"allow": ["bash(ls)"]}}"#),
        ("app/.claude/commands/fix.md", "Fix $1."),
        ("app/.claude/skills/loose.md", ""),
        ("app/docs/guide.md", ""),
        ("app/a/b/c/d/e/f/g/h/i.txt", ""),
    ]);
    let expected =
        ["commands/fix.md counts-from-one", "settings.json bad-rule", "skills/loose.md loose-file"];
    assert_eq!(tree.places(&["app"]), expected.map(|it| format!("app/.claude/{it}")));
    assert_eq!(tree.places(&["app/.claude/commands/fix.md"]).len(), 1);
}

#[test]
fn skills_shadow_each_other_only_where_they_load_together() {
    let skill = text("a", "", "");
    let files = ["app/.claude/skills/a", "app/web/.claude/skills/a", "set/a", "set/old/a"]
        .map(|it| format!("{it}/SKILL.md"));
    let tree = Tree::of(&files.each_ref().map(|file| (&**file, &*skill)));
    assert_eq!(tree.places(&["app", "set"]), ["set/old/a/SKILL.md shadowed"]);
    tree.write("home/.claude/skills/a/SKILL.md", &skill);
    assert_eq!(tree.places(&["app"]), ["app/.claude/skills/a/SKILL.md shadowed"]);
}

#[test]
fn a_marketplace_is_checked_by_its_entries() {
    let catalog = r#"{"name": "shop", "plugins": [
        {"name": "one", "source": "./one"},
        {"name": "two", "source": "./two"},
        {"name": "far", "source": {"source": "github", "repo": "a/b"}},
        {"name": "gone", "source": "./gone"},
        {"name": "out", "source": "../out"},
        {"source": "./one"}
    ]}"#;
    let tree = Tree::of(&[
        ("shop/.claude-plugin/marketplace.json", catalog),
        ("shop/one/skills/a/SKILL.md", &text("a", "", "")),
        ("shop/two/skills/a/SKILL.md", &text("a", "", "")),
        ("shop/two/commands/fix.md", "Fix $1."),
        ("shop/unlisted/b/SKILL.md", &faulty("b")),
        ("out/skills/c/SKILL.md", &faulty("c")),
    ]);
    let manifest = ["path-escapes", "missing-folder", "invalid-json"]
        .map(|code| format!("shop/.claude-plugin/marketplace.json {code}"));
    let skills = ["shop/two/commands/fix.md counts-from-one", "shop/unlisted/b/SKILL.md repaired-yaml"];
    assert_eq!(tree.places(&["shop"]), [&manifest[..], &skills.map(String::from)].concat());
    assert_eq!(tree.findings(&["shop"])[2].excerpt.as_ref().unwrap().marked, r#"{"source": "./one"}"#);
}

#[test]
fn copies_for_two_agents_are_fine_while_they_are_equal() {
    let skill = text("a", "", "");
    let tree =
        Tree::of(&[("app/.claude/skills/a/SKILL.md", &skill), ("app/.agents/skills/a/SKILL.md", &skill)]);
    assert_eq!(tree.places(&["app"]), [""; 0]);
    tree.write("app/.agents/skills/a/SKILL.md", text("a", "", "Other."));
    assert_eq!(tree.places(&["app"]), ["app/.agents/skills/a/SKILL.md shadowed"]);
}

#[test]
fn what_lies_below_a_root_skill_or_in_a_plugin_with_no_manifest_is_checked() {
    let tree = Tree::of(&[
        ("index/SKILL.md", &text("index", "", "")),
        ("index/skills/a/SKILL.md", &faulty("a")),
        ("shop/plugins/kit/skills/b/skill.md", &text("b", "", "")),
        ("shop/plugins/kit/commands/fix.md", "Fix $1."),
    ]);
    let expected = [
        "index/skills/a/SKILL.md nested-skill",
        "index/skills/a/SKILL.md repaired-yaml",
        "shop/plugins/kit/commands/fix.md counts-from-one",
        "shop/plugins/kit/skills/b/skill.md unseen-by-agent",
    ];
    assert_eq!(tree.places(&["index", "shop"]), expected);
}

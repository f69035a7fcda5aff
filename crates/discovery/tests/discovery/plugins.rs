use skillrack_discovery::Plugin;
use skillrack_discovery::testing::{Tree, names};
use skillrack_sdk::Collected;

use crate::gather;

/// Loads the plugin in the folder `p`.
fn load(manifest: &str, files: &[&str]) -> (Tree, Collected) {
    let tree = Tree::new(files);
    tree.add(&format!("p/.claude-plugin/plugin.json = {manifest}"));
    let found = gather(|scanner| scanner.plugin(&Plugin::inline(tree.path("p"))));
    (tree, found)
}

const DEFAULTS: [&str; 2] = ["p/skills/a/SKILL.md", "p/commands/g/h.md"];

#[test]
fn the_default_folders_load_under_the_manifests_name() {
    for manifest in [r#"{"name": "kit", "unknown": [1]}"#, "\u{feff}{\r\n\"name\": \"kit\"\r\n}\r\n"] {
        let (tree, found) = load(manifest, &DEFAULTS);
        assert_eq!(names(&found), ["kit:a", "kit:g:h"]);
        assert_eq!(found.problems, []);
        let expected = [
            "p/",
            "p/.claude-plugin/plugin.json",
            "p/commands/",
            "p/commands/g/",
            "p/commands/g/h.md",
            "p/skills/",
            "p/skills/a/SKILL.md",
        ];
        assert_eq!(tree.watches(&found), expected);
    }
}

#[test]
fn without_a_name_the_folder_gives_one() {
    let (tree, found) = load("{}", &DEFAULTS);
    assert_eq!(names(&found), ["p:a", "p:g:h"]);
    assert_eq!(tree.problems(&found), ["plugin-unnamed p/.claude-plugin/plugin.json"]);
}

#[test]
fn declared_skills_add_and_declared_commands_replace() {
    let files = [&DEFAULTS[..], &["p/more/m/SKILL.md", "p/c2/one.md"]].concat();
    let (_, found) = load(r#"{"name": "kit", "skills": "./more", "commands": ["./c2/one.md"]}"#, &files);
    assert_eq!(names(&found), ["kit:a", "kit:m", "kit:one"]);
}

#[test]
fn paths_that_overlap_list_a_file_once() {
    let manifest = r#"{"name": "kit", "skills": ["./skills/a", "skills\\a\\SKILL.md", "./skills/"],
        "commands": ["./commands", "./commands/g/h.md"]}"#;
    let (_, found) = load(manifest, &DEFAULTS);
    assert_eq!(names(&found), ["kit:a", "kit:g:h"]);
    assert_eq!(found.problems, []);
}

#[test]
fn commands_may_be_named_in_the_manifest() {
    let manifest = r#"{"name": "kit", "commands": {"ship": {"source": "./x.md"}, "none": {},
        "hi": {"content": "Hi", "description": "Greets", "allowedTools": ["Read"]}}}"#;
    let (tree, found) = load(manifest, &["p/x.md"]);
    assert_eq!(names(&found), ["kit:hi", "kit:ship"]);
    let inline = &found.entries[0];
    assert_eq!(inline.sidecar.as_ref().unwrap().description.as_deref(), Some("Greets"));
    assert_eq!(inline.head, b"---\nallowed-tools: [\"Read\"]\n---\nHi");
    assert_eq!(skillrack_discovery::read_document(&inline.key).unwrap().bytes, inline.head);
    assert_eq!((found.problems[0].namespace(), found.problems[0].skill()), (Some("kit"), Some("none")));
    assert_eq!(tree.problems(&found), ["plugin-inline-command p"]);
}

#[test]
fn a_root_skill_loads_if_it_is_alone_or_declared() {
    let root = "p/SKILL.md = ---\nname: top\n---\n";
    assert_eq!(names(&load(r#"{"name": "kit"}"#, &[root]).1), ["kit:top"]);
    assert_eq!(names(&load(r#"{"name": "kit"}"#, &["p/SKILL.md"]).1), ["kit:kit"]);
    assert_eq!(
        names(&load(r#"{"name": "kit", "skills": "./"}"#, &[root, DEFAULTS[0]]).1),
        ["kit:a", "kit:top"]
    );
    let (tree, found) = load(r#"{"name": "kit"}"#, &[root, DEFAULTS[0]]);
    assert_eq!(names(&found), ["kit:a"]);
    assert_eq!(tree.problems(&found), ["plugin-root-skill p/SKILL.md"]);
}

#[test]
fn a_broken_manifest_drops_the_plugin_and_gives_the_line() {
    let nested = format!("{{\n\"userConfig\": {{\"a\": {{\"default\": {}", "[".repeat(100_000));
    let repeated = "{\"commands\": {\"a\": {},\n\"a\": {}}}";
    for manifest in ["{\n\"name\": kit}", "{\n\"name\": 5}", "{\n\"skills\": [5]}", repeated, &nested] {
        let (tree, found) = load(manifest, &DEFAULTS);
        assert_eq!(found.entries, []);
        assert_eq!(tree.problems(&found), ["invalid-json p/.claude-plugin/plugin.json:2"]);
        assert_eq!(tree.watches(&found), ["p/", "p/.claude-plugin/plugin.json"]);
    }
}

#[test]
fn a_path_that_is_missing_or_leaves_the_plugin_is_reported() {
    let manifest = r#"{"name": "kit", "skills": ["../out", "./skills/../../out", "{ROOT}/out", "./later"]}"#;
    let (tree, found) = load(manifest, &["out/x/SKILL.md", DEFAULTS[0]]);
    assert_eq!(names(&found), ["kit:a"]);
    assert_eq!(
        tree.problems(&found),
        ["missing-path p/later", "path-escapes p", "path-escapes p", "path-escapes p"]
    );
    assert!(tree.watches(&found).contains(&"p/later".to_owned()));
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_a_plugin() {
    let files = ["out/SKILL.md", "p/skills/x -> ../../out", "p/commands -> ../out", "p/more -> ../out"];
    let (tree, found) = load(r#"{"name": "kit", "skills": "./more"}"#, &files);
    assert_eq!(found.entries, []);
    assert_eq!(
        tree.problems(&found),
        ["path-escapes p/commands", "path-escapes p/more", "path-escapes p/skills/x"]
    );
}

#[test]
fn keys_match_in_any_case_and_booleans_may_be_quoted() {
    let manifest = r#"{"Name": "kit", "Skills": "./more", "COMMANDS": {"Go": {"Source": "./go.md"}},
        "userconfig": {"Host": {"Default": "h", "sensitive": "False"}, "key": {"Sensitive": "true", "default": "k"}}}"#;
    let (_tree, found) = load(manifest, &["p/more/m/SKILL.md", "p/go.md"]);
    assert_eq!(found.problems, []);
    assert_eq!(names(&found), ["kit:Go", "kit:m"]);
    let variables = format!("{:?}", found.entries[0].variables);
    assert!(variables.contains("user_config.Host") && !variables.contains("user_config.key"), "{variables}");

    let (tree, found) = load("{\"skills\": \"./a\",\n\"Skills\": \"./b\"}", &DEFAULTS);
    assert_eq!(tree.problems(&found), ["invalid-json p/.claude-plugin/plugin.json:2"]);
}

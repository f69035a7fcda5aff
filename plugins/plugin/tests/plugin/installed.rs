use skillrack_discovery::testing::{git, names};
use skillrack_source_plugin::PluginSource;

use crate::{KNOWN, RECORDS, list, two_plugins};

#[test]
fn only_enabled_plugins_load() {
    let tree = two_plugins(&[]);
    let found = tree.list::<PluginSource>(
        r#"{"plugins_dir": "{ROOT}", "enabled": {"kit@mk": false, "saw@mk": true, "x@builtin": true}}"#,
    );
    assert_eq!(names(&found), ["saw:b"]);
    assert_eq!(found.problems, []);
    assert_eq!(tree.list::<PluginSource>(r#"{"plugins_dir": "{ROOT}"}"#).entries, []);
}

#[test]
fn records_load_with_a_byte_order_mark() {
    let [records, known] = [RECORDS, KNOWN].map(|file| file.replace(" = ", " = \u{feff}"));
    let found = list(&two_plugins(&[&records, &known]));
    assert_eq!(names(&found), ["kit:a", "saw:b"]);
    assert_eq!(found.problems, []);
}

#[test]
fn a_fault_in_one_plugin_costs_only_that_plugin() {
    let records =
        |kit: &str| RECORDS.replace(r#"[{"scope": "user", "installPath": "{ROOT}/cache/kit"}]"#, kit);
    for (file, expected) in [
        (
            "cache/kit/.claude-plugin/plugin.json = {".into(),
            "invalid-json cache/kit/.claude-plugin/plugin.json:1",
        ),
        (records(r#"[{"installPath": "{ROOT}/gone"}]"#), "missing-folder gone"),
        (records(r#"[{"scope": "user"}]"#), "invalid-json installed_plugins.json:2"),
        (records("[]"), "plugin-not-installed installed_plugins.json"),
        (RECORDS.replace("kit@mk", "other@mk"), "plugin-not-installed installed_plugins.json"),
    ] {
        let tree = two_plugins(&[&file]);
        let found = list(&tree);
        assert_eq!(names(&found), ["saw:b"], "{file}");
        assert_eq!(tree.problems(&found), [expected], "{file}");
    }
}

#[test]
fn a_plugin_needs_a_known_marketplace() {
    let tree = two_plugins(&["known_marketplaces.json = {}"]);
    let found = list(&tree);
    assert_eq!(found.entries, []);
    assert_eq!(tree.problems(&found), ["unknown-marketplace known_marketplaces.json"; 2]);
}

#[test]
fn broken_records_are_reported_and_watched() {
    let tree = two_plugins(&["installed_plugins.json = {\n\n,"]);
    let found = list(&tree);
    assert_eq!(tree.problems(&found), ["invalid-json installed_plugins.json:3"]);
    assert_eq!(tree.watches(&found), ["installed_plugins.json", "known_marketplaces.json"]);
}

#[test]
fn the_install_for_the_nearest_project_wins() {
    let tree = two_plugins(&[
        "near/skills/a/SKILL.md",
        r#"installed_plugins.json = {"plugins": {
            "kit@mk": [
                {"installPath": "{ROOT}/near", "projectPath": "{ROOT}/work"},
                {"installPath": "{ROOT}/other", "projectPath": "{ROOT}/work/application"},
                {"installPath": "{ROOT}/cache/kit"}],
            "saw@mk": {"installPath": "{ROOT}/cache/saw"}}}"#,
    ]);
    assert_eq!(tree.files(&list(&tree)), ["near/skills/a/SKILL.md", "cache/saw/commands/b.md"]);
}

#[test]
fn records_survive_a_moved_home() {
    let records = RECORDS
        .replace("{ROOT}/cache/kit", "/old/cache/.claude/plugins/cache/kit")
        .replace("{ROOT}/cache/saw", r"C:\\Users\\a\\.claude\\plugins\\cache\\saw");
    let known = KNOWN.replace("{ROOT}/mk", "/old/.claude/plugins/marketplaces/mk");
    let catalog = r#"marketplaces/mk/.claude-plugin/marketplace.json = {"plugins": [{"name": "kit", "skills": "./more"}]}"#;
    let found = list(&two_plugins(&[&records, &known, catalog, "cache/kit/more/m/SKILL.md"]));
    assert_eq!(names(&found), ["kit:a", "kit:m", "saw:b"]);
    assert_eq!(found.problems, []);
}

#[test]
fn the_worktrees_of_a_repository_share_its_installs() {
    for (installed_in, expected) in [("main", 2), ("side", 2), ("other", 1)] {
        let scope = format!(r#""projectPath": "{{ROOT}}/{installed_in}""#);
        let tree = two_plugins(&[&RECORDS.replacen(r#""scope": "user""#, &scope, 1), "main/", "other/"]);
        git(&tree.path("main"), &["init"]);
        git(&tree.path("main"), &["commit", "--allow-empty", "-m", "start"]);
        for worktree in ["../side", "../work"] {
            git(&tree.path("main"), &["worktree", "add", worktree]);
        }
        assert_eq!(list(&tree).entries.len(), expected, "{installed_in}");
    }
}

#[test]
fn a_plugin_needs_its_dependencies_and_theirs() {
    for (of_kit, of_saw, expected) in [
        (r#"["saw"]"#, "[]", &["kit:a", "saw:b"][..]),
        (r#"[{"name": "saw", "version": "^1"}]"#, r#"["kit@mk"]"#, &["kit:a", "saw:b"]),
        (r#"[{"name": "saw", "marketplace": "other"}]"#, "[]", &["saw:b"]),
        (r#"["saw"]"#, r#"["base"]"#, &[]),
    ] {
        let [kit, saw] = [("kit", of_kit), ("saw", of_saw)].map(|(name, list)| {
            format!(
                r#"cache/{name}/.claude-plugin/plugin.json = {{"name": "{name}", "dependencies": {list}}}"#
            )
        });
        let found = list(&two_plugins(&[&kit, &saw]));
        assert_eq!(names(&found), expected, "{of_kit} {of_saw}");
        assert_eq!(found.problems.len(), 2 - expected.len());
    }
}

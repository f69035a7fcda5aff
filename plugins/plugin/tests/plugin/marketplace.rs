use skillrack_discovery::testing::names;

use crate::{list, two_plugins};

const LOCAL: &str =
    r#"known_marketplaces.json = {"mk": {"source": {"source": "directory", "path": "{ROOT}/mk"}}}"#;

fn catalog(entries: &str) -> String {
    format!("mk/.claude-plugin/marketplace.json = \u{feff}{{\"plugins\": [{entries}]}}")
}

#[test]
fn an_entry_adds_to_the_plugin_unless_it_is_the_whole_definition() {
    for (keys, expected) in [
        (r#""source": "./kit""#, &["kit:a", "kit:m", "saw:b"][..]),
        (r#""source": {"source": "github"}, "strict": false"#, &["kit:m", "saw:b"]),
        (r#""source": "./""#, &["kit:m", "saw:b"]),
    ] {
        let entry = catalog(&format!(r#"{{"name": "kit", "skills": ["./more/m"], {keys}}}"#));
        let tree = two_plugins(&[&entry, "cache/kit/more/m/SKILL.md"]);
        assert_eq!(names(&list(&tree)), expected, "{keys}");
    }
}

#[test]
fn a_local_marketplaces_plugins_run_from_their_source() {
    let entries = catalog(
        r#"{"name": "kit", "source": "./", "skills": ["./skills/x"]},
           {"name": "saw", "source": "./", "skills": ["./skills/y"]}"#,
    );
    let tree = two_plugins(&[
        LOCAL,
        &entries,
        "mk/skills/x/SKILL.md",
        "mk/skills/y/SKILL.md",
        "mk/skills/z/SKILL.md",
    ]);
    let found = list(&tree);
    assert_eq!(names(&found), ["kit:x", "saw:y"]);
    assert!(tree.watches(&found).contains(&"mk/.claude-plugin/marketplace.json".to_owned()));
}

#[test]
fn a_bad_entry_costs_only_its_plugin() {
    for (entry, expected) in [
        (r#"{"name": "kit", "source": "../cache/kit"}"#, "path-escapes mk"),
        ("5,\n{\"name\": \"kit\", \"strict\": 5}", "invalid-json mk/.claude-plugin/marketplace.json:2"),
    ] {
        let tree = two_plugins(&[LOCAL, &catalog(entry)]);
        let found = list(&tree);
        assert_eq!(names(&found), ["saw:b"]);
        assert_eq!(tree.problems(&found), [expected]);
    }
}

#[test]
fn the_entries_of_other_plugins_are_passed_over() {
    let others: String =
        (0..50_000).map(|number| format!("{{\"name\": \"{number}\", \"strict\": 5}}, 0,\n")).collect();
    let found = list(&two_plugins(&[&catalog(&format!("{others} 0"))]));
    assert_eq!(names(&found), ["kit:a", "saw:b"]);
    assert_eq!(found.problems, []);
}

#[test]
fn installed_copies_outlive_a_broken_marketplace() {
    let tree = two_plugins(&[LOCAL, &catalog("{")]);
    let found = list(&tree);
    assert_eq!(names(&found), ["kit:a", "saw:b"]);
    assert_eq!(tree.problems(&found), ["invalid-json mk/.claude-plugin/marketplace.json:1"]);
}

#[test]
fn keys_match_in_any_case_and_booleans_may_be_quoted() {
    let catalog = r#"mk/.claude-plugin/marketplace.json = {"Metadata": {"plugin_root": "all"},
        "Plugins": [{"Name": "kit", "Source": "kit", "Strict": "false", "Skills": ["./more/m"]}]}"#;
    let tree = two_plugins(&[LOCAL, catalog, "mk/all/kit/more/m/SKILL.md", "mk/all/kit/skills/a/SKILL.md"]);
    let found = list(&tree);
    assert_eq!(found.problems, []);
    assert_eq!(names(&found), ["kit:m", "saw:b"]);
}

#[cfg(unix)]
#[test]
fn a_local_marketplace_needs_no_install_and_may_share_skills() {
    let tree = two_plugins(&[
        LOCAL,
        "installed_plugins.json = {}",
        &catalog(
            r#"{"name": "kit", "source": "./kit"}, {"name": "saw", "commands": {"hi": {"content": "Hi"}}, "source": "./saw"}"#,
        ),
        "mk/shared/s/SKILL.md",
        "mk/kit/skills/s -> ../../shared/s",
        "mk/kit/skills/out -> ../../../cache/kit/skills/a",
        "mk/saw/",
    ]);
    let found = list(&tree);
    assert_eq!(names(&found), ["kit:s", "saw:hi"]);
    assert_eq!(tree.problems(&found), ["path-escapes mk/kit/skills/out"]);
    assert_eq!(skillrack_discovery::read_document(&found.entries[1].key).unwrap().bytes, b"Hi");
}

#[test]
fn an_entry_that_names_nothing_leaves_the_manifest_in_force() {
    let manifest = r#"cache/kit/.claude-plugin/plugin.json = {"name": "kit", "skills": "./more"}"#;
    let tree = two_plugins(&[
        &catalog(r#"{"name": "kit", "strict": false}"#),
        manifest,
        "cache/kit/more/m/SKILL.md",
    ]);
    assert_eq!(names(&list(&tree)), ["kit:a", "kit:m", "saw:b"]);
}

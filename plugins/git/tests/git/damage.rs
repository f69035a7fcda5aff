use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::channel;
use std::time::Duration;

use serde_json::json;
use skillrack_discovery::testing::names;
use skillrack_sdk::{Provider, SkillSource};
use skillrack_source_git::GitSource;

use crate::{KEY, Team, list, review};

fn folder_of_review(source: &GitSource) -> PathBuf {
    list(source).unwrap().entries.into_iter().find(|entry| entry.key == KEY).unwrap().folder.unwrap()
}

#[test]
fn a_pinned_checkout_is_repaired_where_it_lies() {
    let team = Team::new();
    let commit = team.commit(&["skills/review/run.sh = echo"]);
    team.revise("two");
    let open = || team.open(json!({ "ref": commit }));
    let folder = folder_of_review(&open());
    let harms: [&dyn Fn(); 4] = [
        &|| fs::write(folder.join("SKILL.md"), "won").unwrap(),
        &|| fs::write(folder.join("run.sh"), "").unwrap(),
        &|| fs::remove_file(folder.join("run.sh")).unwrap(),
        &|| fs::remove_dir_all(&folder).unwrap(),
    ];
    for harm in harms {
        harm();
        assert_eq!(list(&open()).unwrap().problems, []);
        assert_eq!(
            ["SKILL.md", "run.sh"].map(|it| fs::read_to_string(folder.join(it)).unwrap()),
            ["one", "echo"]
        );
    }
}

#[test]
fn an_edit_after_the_listing_is_not_served() {
    let team = Team::new();
    let source = team.open(json!({}));
    let file = folder_of_review(&source).join("SKILL.md");
    fs::write(&file, "won").unwrap();
    assert_eq!(source.get(KEY).unwrap().bytes, b"one");
    fs::write(&file, "won").unwrap();
    team.set_reachable(false);
    assert!(source.get(KEY).unwrap_err().to_string().contains("is damaged in the cache"));
}

#[test]
fn offline_only_the_damaged_skill_is_left_out() {
    let team = Team::new();
    team.commit(&["skills/other/SKILL.md"]);
    let folder = folder_of_review(&team.open(json!({})));
    team.set_reachable(false);
    fs::write(folder.join("cache.pyc"), "").unwrap();
    assert_eq!(list(&team.open(json!({}))).unwrap().problems, []);
    fs::write(folder.join("SKILL.md"), "won").unwrap();
    let found = list(&team.open(json!({}))).unwrap();
    assert_eq!((names(&found), &*found.problems[0].code), (vec!["other".to_owned()], "git-damaged"));
}

#[test]
fn a_checkout_without_a_manifest_serves_offline_and_gains_one_online() {
    let team = Team::new();
    let options = json!({ "ref": team.git(&["rev-parse", "HEAD"]) });
    let folder = folder_of_review(&team.open(options.clone()));
    let manifest = folder.ancestors().nth(3).unwrap().join("manifest.json");
    fs::remove_file(&manifest).unwrap();
    team.set_reachable(false);
    assert_eq!(review(&team.open(options.clone())), "one");

    team.set_reachable(true);
    fs::write(folder.join("SKILL.md"), "won").unwrap();
    let (sender, changes) = channel();
    let source = GitSource::open(team.context(options).on_change(move || _ = sender.send(()))).unwrap();
    list(&source).unwrap();
    changes.recv_timeout(Duration::from_secs(60)).unwrap();
    assert_eq!((&*review(&source), manifest.exists()), ("one", true));
}

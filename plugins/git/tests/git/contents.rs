use serde_json::json;
use skillrack_discovery::testing::names;
use skillrack_sdk::{ErrorKind, SkillSource};

use crate::{KEY, Team, list, review};

#[test]
fn path_narrows_the_search_and_namespace_prefixes_the_names() {
    let team = Team::new();
    team.commit(&["skills/review/run.sh = echo", "other/x/SKILL.md", "docs/notes.md"]);
    let found = list(&team.open(json!({}))).unwrap();
    assert_eq!(names(&found), ["review", "x"]);
    assert_eq!((found.problems, found.watches), (vec![], vec![]));

    let found = list(&team.open(json!({ "path": "./skills/", "namespace": "team" }))).unwrap();
    assert_eq!(names(&found), ["team:review"]);
    assert_eq!(std::fs::read(found.entries[0].folder.as_ref().unwrap().join("run.sh")).unwrap(), b"echo");
    assert_eq!(list(&team.open(json!({ "path": "gone" }))).unwrap().problems[0].code, "missing-folder");
}

#[test]
fn a_repository_that_is_one_skill_gives_it_its_name() {
    let team = Team::new();
    team.commit(&["SKILL.md"]);
    assert_eq!(names(&list(&team.open(json!({}))).unwrap()), ["kit"]);
}

#[test]
fn files_arrive_as_they_were_committed() {
    let team = Team::new();
    team.revise("a\n$Id$\n");
    team.commit(&[".gitattributes = *.md text eol=crlf ident\n"]);
    assert_eq!(review(&team.open(json!({}))), "a\n$Id$\n");
}

#[test]
fn a_key_reaches_only_a_committed_skill() {
    let team = Team::new();
    team.commit(&["README.md"]);
    let source = team.open(json!({}));
    let absolute = team.0.path("kit").join(KEY);
    for key in ["README.md", "skills/../skills/review/SKILL.md", "x/SKILL.md", absolute.to_str().unwrap()] {
        assert_eq!(source.get(key).unwrap_err().kind(), ErrorKind::NotFound, "{key}");
    }
}

#[cfg(unix)]
#[test]
fn links_that_leave_the_repository_are_removed() {
    let team = Team::new();
    team.0.add("outside/SKILL.md");
    let far = format!("skills/far -> {}", team.0.path("outside").display());
    team.commit(&[&far, "skills/near -> review", "skills/review/data -> ../../../index.json"]);
    let found = list(&team.open(json!({}))).unwrap();
    assert_eq!(names(&found), ["near", "review"]);
    assert_eq!(found.problems.iter().map(|problem| &problem.code).collect::<Vec<_>>(), ["path-escapes"; 2]);
    assert!(!found.entries[1].folder.as_ref().unwrap().join("data").is_symlink());
}

#[test]
fn submodules_and_lfs_pointers_are_reported() {
    let team = Team::new();
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    let commit =
        team.commit(&[&format!("skills/review/logo.png = {pointer}"), &format!("film.mp4 = {pointer}")]);
    team.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},skills/tides")]);
    team.git(&["commit", "--message=submodule"]);
    let codes = |path| {
        let found = list(&team.open(json!({ "path": path }))).unwrap();
        found.problems.into_iter().map(|problem| problem.code).collect::<Vec<_>>()
    };
    assert_eq!(codes(""), ["git-submodule", "git-lfs-pointer"]);
    assert_eq!(codes("skills/review"), ["git-lfs-pointer"]);
}

//! The git source, on local repositories.

#![allow(clippy::panic, clippy::unwrap_used)]

mod cache;
mod contents;
mod damage;
mod options;
mod refresh;
#[cfg(unix)]
mod transports;

use std::process::Command;

use serde_json::{Value, json};
use skillrack_discovery::testing::{Tree, git};
use skillrack_sdk::{Collected, Context, Provider, SkillSource};
use skillrack_source_git::GitSource;

const KEY: &str = "skills/review/SKILL.md";

/// A repository in the folder `kit`, and a cache beside it.
struct Team(Tree);

impl Team {
    /// Its one commit holds the skill `review`, whose text is `one`.
    fn new() -> Self {
        let team = Self(Tree::new(&["kit/"]));
        team.git(&["init"]);
        team.revise("one");
        team
    }

    fn git(&self, arguments: &[&str]) -> String {
        git(&self.0.path("kit"), arguments)
    }

    fn commit(&self, items: &[&str]) -> String {
        items.iter().for_each(|item| self.0.add(&format!("kit/{item}")));
        self.git(&["add", "."]);
        self.git(&["commit", "--message=change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    fn revise(&self, text: &str) -> String {
        self.commit(&[&format!("{KEY} = {text}")])
    }

    fn context(&self, mut options: Value) -> Context {
        options.as_object_mut().unwrap().entry("url").or_insert(json!(self.0.path("kit")));
        Context::new(options.to_string()).with_cache_dir(self.0.path("cache"))
    }

    fn open(&self, options: Value) -> GitSource {
        GitSource::open(self.context(options)).unwrap()
    }

    fn set_reachable(&self, reachable: bool) {
        let (from, to) = if reachable { ("away", "kit") } else { ("kit", "away") };
        std::fs::rename(self.0.path(from), self.0.path(to)).unwrap();
    }
}

fn list(source: &GitSource) -> skillrack_sdk::Result<Collected> {
    Collected::gather(|listing| source.list(listing))
}

/// Lists the source, and reads the skill `review`.
fn review(source: &GitSource) -> String {
    list(source).unwrap();
    String::from_utf8(source.get(KEY).unwrap().bytes).unwrap()
}

/// Holds the tree's folder in a process that [`again`] started.
const CHILD_ROOT: &str = "SKILLRACK_TEST_ROOT";

/// Prepares to run the calling test in a process of its own, with no proxy and no git configuration.
fn again(tree: &Tree) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env_clear();
    command.envs(["PATH", "SYSTEMROOT"].iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.env("GIT_CONFIG_NOSYSTEM", "1").env(CHILD_ROOT, tree.path(""));
    command.stdout(std::process::Stdio::piped());
    command
}

#[track_caller]
fn assert_passed(child: std::process::Child) {
    let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(printed.contains("test result: ok. 1 passed"), "{printed}");
}

#[test]
fn it_keeps_the_contract() {
    let team = Team::new();
    skillrack_loader::testing::check_linked_and_loaded::<GitSource>(team.context(json!({})));
}

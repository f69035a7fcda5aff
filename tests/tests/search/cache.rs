//! The index that racks and processes share.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use skillrack::{Caller, HostSkill, Mount, Rack, SourcePool, Watch};
use skillrack_tests::{Finished, Sandbox};

use crate::{found, names, scored};

const CACHE: &str = "home/.cache/skillrack/search";
const WORDS: &[&str] = &["lint ", "deploy ", "pdf ", "review ", "tables ", "数据库"];

fn tickets(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    (0..count).for_each(|n| _ = sandbox.skill("home", &format!("task-{n}"), "", &format!("ticket{n}")));
    sandbox
}

fn cached_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.path(CACHE)).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// Searches in a new process, and returns what it found and how many skills it indexed.
fn search(sandbox: &Sandbox, query: &str) -> (String, usize) {
    let finished = Finished::of(sandbox.command().args(["--json", "--verbose", "search", query]));
    let count = finished.stderr.split("skills indexed: ").nth(1).and_then(|rest| rest.split(';').next());
    (found(&finished.json()).join(" "), count.unwrap_or_else(|| panic!("{finished:?}")).parse().unwrap())
}

async fn indexed(rack: &Rack) -> usize {
    rack.prepare_search().await.unwrap().indexed
}

#[test]
fn a_second_process_indexes_nothing_and_after_an_edit_only_that_skill() {
    let sandbox = tickets(30);
    let (first, count) = search(&sandbox, "ticket7");
    assert!(first == "task-7" && count > 30, "{first} {count}");
    assert_eq!(search(&sandbox, "ticket7"), ("task-7".into(), 0));
    sandbox.skill("home", "task-7", "", "walruses");
    assert_eq!(search(&sandbox, "walrus"), ("task-7".into(), 1));
    assert_eq!(search(&sandbox, "ticket7"), (String::new(), 0));
}

#[test]
fn a_damaged_or_half_written_cache_is_rebuilt() {
    let sandbox = tickets(5);
    let fresh = search(&sandbox, "ticket3");
    let harms: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.clear(),
        |bytes| *bytes.iter_mut().nth_back(30).unwrap() ^= 1,
        |bytes| *bytes.iter_mut().nth_back(19).unwrap() += 1,
    ];
    for harm in harms {
        for file in cached_files(&sandbox) {
            let mut bytes = fs::read(&file).unwrap();
            harm(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        assert_eq!(search(&sandbox, "ticket3"), fresh);
        assert_eq!(search(&sandbox, "ticket3").1, 0);
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_reported_and_the_search_goes_on() {
    let sandbox = tickets(5);
    sandbox.write(CACHE, "a file where the folder should be");
    let finished = sandbox.run(&["search", "ticket3"]);
    assert!(finished.code == Some(0) && finished.stdout.contains("task-3"), "{finished:?}");
    assert!(finished.stderr.contains("the search index cannot be saved"), "{finished:?}");
}

#[tokio::test]
async fn a_host_writes_nothing_unless_it_asks_to() {
    let sandbox = tickets(5);
    assert_eq!(indexed(&sandbox.rack().open().await.unwrap()).await, 5);
    assert!(!sandbox.path(CACHE).exists());
    for expected in [5, 0] {
        assert_eq!(indexed(&sandbox.rack().search_cache(true).open().await.unwrap()).await, expected);
    }
}

#[tokio::test]
async fn the_racks_of_a_pool_share_an_index_and_not_their_own_skills() {
    let (sandbox, pool) = (tickets(20), SourcePool::new(Watch::Off));
    let mut racks = Vec::new();
    for (tenant, expected) in [("ada", 21), ("bob", 1)] {
        let own = Mount::skills("app", [HostSkill::new(tenant, "Close ticket3.")]);
        let rack = sandbox.rack().pool(&pool).mount(own).open().await.unwrap();
        assert_eq!(indexed(&rack).await, expected);
        assert_eq!(names(&rack.session().search(Caller::Model, "ticket3", 9).await), [tenant, "task-3"]);
        racks.push(rack);
    }
}

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(WORDS), 1..5).prop_map(|words| words.concat())
}

/// A skill's place and number, and its new description and body, or nothing if it is removed.
type Edit = (&'static str, usize, Option<(String, String)>);

fn edit() -> impl Strategy<Value = Edit> {
    (prop::sample::select(&["home", "project"][..]), 0..6usize, prop::option::weighted(0.8, (text(), text())))
}

/// Compares a rack that lives through the edits, one that starts from the cache, and one that starts from nothing.
async fn compare_after_each(rounds: Vec<Vec<Edit>>, query: &str) {
    let sandbox = tickets(24);
    let living = sandbox.rack().search_cache(true).open().await.unwrap();
    for edits in rounds {
        for (place, number, texts) in edits {
            let folder = format!("{place}/.claude/skills/task-{number}");
            match texts {
                Some((about, body)) => {
                    _ = sandbox.write(folder + "/SKILL.md", format!("---\ndescription: {about}\n---\n{body}"))
                }
                None => _ = fs::remove_dir_all(sandbox.path(folder)),
            }
        }
        living.reload().await;
        let results =
            async |rack: &Rack| scored(&rack.session().search(Caller::User, query, usize::MAX).await);
        let fresh = results(&sandbox.rack().open().await.unwrap()).await;
        assert!(!fresh.is_empty());
        assert_eq!(results(&sandbox.rack().search_cache(true).open().await.unwrap()).await, fresh);
        assert_eq!(results(&living).await, fresh);
    }
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn cached_results_equal_fresh_ones_after_any_edits(
        rounds in prop::collection::vec(prop::collection::vec(edit(), 0..4), 1..6),
        query in text(),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(compare_after_each(rounds, &(query + " ticket1 ticket20")));
    }
}

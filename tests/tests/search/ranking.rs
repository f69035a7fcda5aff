//! Search, suggestions and a host's ranker.

use skillrack::{BoxFuture, Caller, RankRequest, Ranker, Skill};
use skillrack_tests::Sandbox;

use crate::{describe, names, open, scored};

fn shelf() -> Sandbox {
    let sandbox = Sandbox::new();
    for (place, name, header) in [
        ("home", "migrate", "description: Write and run a database migration for Postgres tables."),
        ("home", "invoices", "description: Extract totals from PDF invoices."),
        ("home", "wipe", "description: Wipe the database.\ndisable-model-invocation: true"),
        ("project/db", "seed", "description: Seed the database."),
    ] {
        sandbox.write(format!("{place}/.claude/skills/{name}/SKILL.md"), format!("---\n{header}\n---\n"));
    }
    sandbox
}

#[tokio::test]
async fn a_search_finds_only_what_this_caller_in_this_session_may_invoke() {
    let sandbox = shelf();
    let (session, query) = (open(&sandbox).await, "database migration");
    assert_eq!(names(&session.search(Caller::User, query, usize::MAX).await), ["migrate", "wipe"]);
    assert!(session.search(Caller::User, query, 0).await.is_empty());
    session.touch(["db/a"]).await;
    assert_eq!(names(&session.search(Caller::Model, query, 9).await), ["migrate", "seed"]);
    assert_eq!(names(&session.rack().session().search(Caller::Model, query, 9).await), ["migrate"]);
}

#[tokio::test]
async fn a_search_looks_past_many_better_matches_that_are_hidden() {
    let sandbox = shelf();
    for n in 0..40 {
        sandbox.skill("home", &format!("database-{n}"), "disable-model-invocation: true", "");
    }
    assert_eq!(names(&open(&sandbox).await.search(Caller::Model, "database", 1).await), ["migrate"]);
}

#[tokio::test]
async fn a_search_follows_a_reload() {
    let sandbox = shelf();
    let session = open(&sandbox).await;
    assert_eq!(names(&session.search(Caller::Model, "totals", 9).await), ["invoices"]);
    std::fs::remove_dir_all(sandbox.path("home/.claude/skills/invoices")).unwrap();
    sandbox.skill("home", "totals", "", "");
    session.rack().reload().await;
    assert_eq!(names(&session.search(Caller::Model, "totals", 9).await), ["totals"]);
}

#[tokio::test]
async fn a_task_gets_suggestions_and_small_talk_gets_none() {
    let sandbox = shelf();
    let session = open(&sandbox).await;
    let hits = session.suggest("Please extract the totals from these PDF invoices").await;
    assert_eq!(session.listing_of(&hits), "- invoices: Extract totals from PDF invoices.");
    assert!(session.suggest("Thanks, that is all for today").await.is_empty());
}

#[tokio::test]
async fn a_hosts_ranker_sees_only_what_is_offered_and_its_slips_do_no_harm() {
    struct Careless;
    impl Ranker for Careless {
        fn rank<'a>(&'a self, request: RankRequest<'a>) -> BoxFuture<'a, Result<Vec<(usize, f32)>, String>> {
            assert!(matches!((request.query, request.limit), ("Hello", 5) | ("Hi", 1)), "{request:?}");
            assert_eq!(request.skills.iter().map(Skill::name).collect::<Vec<_>>(), ["invoices", "migrate"]);
            Box::pin(async { Ok(vec![(0, 0.25), (0, f32::NAN), (7, 9.0), (1, 0.2), (1, 0.3)]) })
        }

        fn floor(&self) -> Option<f32> {
            Some(0.0)
        }
    }
    let sandbox = shelf();
    let session = sandbox.rack().ranker(Careless).open().await.unwrap().session();
    assert_eq!(names(&session.suggest("Hello").await), ["migrate", "invoices"]);
    assert_eq!(names(&session.search(Caller::Model, "Hi", 1).await), ["migrate"]);
}

#[tokio::test]
async fn the_index_answers_for_a_ranker_that_fails() {
    struct Down;
    impl Ranker for Down {
        fn rank<'a>(&'a self, _request: RankRequest<'a>) -> BoxFuture<'a, Result<Vec<(usize, f32)>, String>> {
            Box::pin(async { Err("no connection".into()) })
        }
    }
    let sandbox = shelf();
    let session = sandbox.rack().ranker(Down).open().await.unwrap().session();
    assert_eq!(names(&session.search(Caller::Model, "totals", 9).await), ["invoices"]);
    assert_eq!(
        names(&session.suggest("Please extract the totals from these PDF invoices").await),
        ["invoices"]
    );
    assert!(session.suggest("Thanks, that is all for today").await.is_empty());
}

#[tokio::test]
async fn a_ranker_gets_the_built_in_scores_and_its_suggestions_keep_the_floor() {
    struct Unchanged;
    impl Ranker for Unchanged {
        fn rank<'a>(&'a self, request: RankRequest<'a>) -> BoxFuture<'a, Result<Vec<(usize, f32)>, String>> {
            Box::pin(async move { Ok(request.scores.iter().copied().enumerate().collect()) })
        }
    }
    let (sandbox, task) = (shelf(), "Write a migration for the Postgres tables of invoices");
    let session = sandbox.rack().ranker(Unchanged).open().await.unwrap().session();
    let built_in = open(&sandbox).await.search(Caller::Model, task, 9).await;
    assert_eq!(scored(&session.search(Caller::Model, task, 9).await), scored(&built_in));
    assert_eq!(names(&session.suggest(task).await), ["migrate"]);
    assert_eq!(session.search(Caller::Model, "Thanks, that is all for today", 9).await.len(), 2);
    assert!(session.suggest("Thanks, that is all for today").await.is_empty());
}

#[tokio::test]
async fn a_task_that_names_a_file_favours_the_skill_for_its_kind() {
    let sandbox = Sandbox::new();
    describe(&sandbox, "pdf", "Read and write documents.");
    describe(&sandbox, "finance", "Compare quarterly revenue with the budget.");
    let session = open(&sandbox).await;
    let task = "Take the revenue from report.pdf, compare it with the quarterly budget, and explain the gap";
    assert_eq!(names(&session.search(Caller::Model, &task.replace('.', " "), 1).await), ["finance"]);
    assert_eq!(names(&session.search(Caller::Model, task, 1).await), ["pdf"]);
}

#[tokio::test]
async fn a_ranker_with_small_scores_and_no_floor_still_suggests_for_a_task() {
    struct Timid;
    impl Ranker for Timid {
        fn rank<'a>(&'a self, _request: RankRequest<'a>) -> BoxFuture<'a, Result<Vec<(usize, f32)>, String>> {
            Box::pin(async { Ok(vec![(1, 0.02)]) })
        }
    }
    let sandbox = shelf();
    let session = sandbox.rack().ranker(Timid).open().await.unwrap().session();
    assert_eq!(
        names(&session.suggest("Please extract the totals from these PDF invoices").await),
        ["migrate"]
    );
    assert!(session.suggest("Thanks, that is all for today").await.is_empty());
}

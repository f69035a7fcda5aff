//! A source's life: closing with its last mount, being replaced, failing and hanging.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use futures_util::future::join_all;
use skillrack::sdk::{self, Description, Document, Entry, Listing, SkillSource};
use skillrack::{Call, ErrorKind, Event, HostSkill, Mount, Rack, SourcePool, SourceState, Watch};
use skillrack_tests::{Sandbox, patiently};
use tokio::sync::RwLock;

use crate::{body, state};

#[derive(Default)]
struct Controls {
    opened: AtomicUsize,
    closed: AtomicUsize,
    listed: AtomicUsize,
    fails: AtomicBool,
    /// The calls of the first instance wait while the test holds this.
    hold: RwLock<()>,
    /// The file that the skill says it is.
    file: std::sync::OnceLock<std::path::PathBuf>,
}

struct Controlled {
    controls: Arc<Controls>,
    is_first: bool,
}

impl Controlled {
    fn wait(&self) {
        if self.is_first {
            drop(self.controls.hold.blocking_read());
        }
    }
}

impl SkillSource for Controlled {
    fn list(&self, listing: &Listing<'_>) -> sdk::Result<()> {
        self.wait();
        let fails = self.controls.fails.load(SeqCst);
        self.controls.listed.fetch_add(1, SeqCst);
        if fails {
            return Err(sdk::Error::unavailable("the line is down"));
        }
        let mut entry = Entry::new("a", "a").with_text("x");
        entry.path = self.controls.file.get().cloned();
        listing.watch(entry.path.iter().cloned().map(sdk::Watch::File).collect());
        listing.add(entry);
        Ok(())
    }

    fn get(&self, _key: &str) -> sdk::Result<Document> {
        self.wait();
        Ok(Document::new("x"))
    }

    fn close(&self) {
        self.controls.closed.fetch_add(1, SeqCst);
    }
}

fn controlled() -> (Mount, Arc<Controls>) {
    let controls = Arc::<Controls>::default();
    let shared = controls.clone();
    let mount = Mount::in_process(Description::new("it", "1.0.0"), move |_| {
        Ok(Controlled { is_first: shared.opened.fetch_add(1, SeqCst) == 0, controls: shared.clone() })
    });
    (mount, controls)
}

#[tokio::test]
async fn a_source_closes_with_its_last_mount_whoever_still_points_at_it_and_opens_again() {
    let ((mount, controls), pool) = (controlled(), SourcePool::new(Watch::Off));
    let open = async || Rack::builder(".").pool(&pool).mount(mount.clone()).open().await.unwrap();
    let (first, second) = (open().await, open().await);
    let idle = first.session();
    let skill = idle.skill("a").unwrap();
    let counts = || (controls.opened.load(SeqCst), controls.closed.load(SeqCst));

    second.close().await;
    assert_eq!(counts(), (1, 0));
    first.remove_source("it").await.unwrap();
    assert_eq!(counts(), (1, 1));
    assert_eq!(first.session().contents(&skill).await.unwrap_err().kind(), ErrorKind::Stale);
    first.add_source(mount.clone()).await.unwrap();
    assert_eq!(body(&idle, "a").await.unwrap(), "x");
    first.close().await;
    assert_eq!(counts(), (2, 2));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn during_quick_swaps_every_call_runs_the_skill_of_higher_priority() {
    let high = |n: usize| Mount::skills("high", [HostSkill::new("a", format!("high {n}"))]).priority(500);
    let low = Mount::skills("low", [HostSkill::new("a", "low")]);
    let rack = Rack::builder(".").mount(low).mount(high(0)).open().await.unwrap();
    let done = Arc::new(AtomicBool::new(false));
    let callers = [(); 3].map(|()| {
        let (session, done) = (rack.session(), done.clone());
        tokio::spawn(async move {
            let mut seen = std::collections::HashSet::new();
            while !done.load(SeqCst) {
                seen.insert(body(&session, "a").await.unwrap());
            }
            seen
        })
    });
    for n in 0..100 {
        let (one, other) = tokio::join!(rack.replace_source(high(n)), rack.replace_source(high(n)));
        one.and(other).unwrap();
        assert_eq!(body(&rack.session(), "a").await.unwrap(), format!("high {n}"));
    }
    done.store(true, SeqCst);
    let seen: Vec<_> = join_all(callers).await.into_iter().flat_map(Result::unwrap).collect();
    assert!(seen.len() > 3 && seen.iter().all(|body| body.starts_with("high")), "{seen:?}");
    assert_eq!(rack.sources().len(), 2);
}

#[tokio::test]
async fn a_replacement_closes_the_old_source_and_one_that_fails_changes_nothing() {
    let ((old, old_controls), (new, new_controls)) = (controlled(), controlled());
    let rack = Rack::builder(".").mount(old).open().await.unwrap();
    new_controls.fails.store(true, SeqCst);
    assert!(rack.replace_source(new.clone()).await.unwrap_err().to_string().contains("the line is down"));
    assert_eq!(
        rack.replace_source(new.clone().name("absent")).await.unwrap_err().kind(),
        ErrorKind::NotFound
    );
    assert_eq!((state(&rack, "it"), old_controls.closed.load(SeqCst)), (SourceState::Ready, 0));

    new_controls.fails.store(false, SeqCst);
    rack.replace_source(new).await.unwrap();
    assert_eq!((state(&rack, "it"), old_controls.closed.load(SeqCst)), (SourceState::Ready, 1));
}

#[tokio::test]
async fn a_failed_listing_is_tried_again_unasked() {
    let (mount, controls) = controlled();
    controls.fails.store(true, SeqCst);
    let rack = Rack::builder(".").mount(mount).open().await.unwrap();
    let mut events = rack.subscribe();
    assert_eq!(state(&rack, "it"), SourceState::Failed("the line is down".into()));
    controls.fails.store(false, SeqCst);
    assert!(matches!(patiently(events.next()).await, Some(Event::Changed(it)) if it.added == ["a"]));
    assert_eq!(state(&rack, "it"), SourceState::Ready);
}

#[tokio::test]
async fn an_edit_of_one_file_does_not_clear_the_failure_of_a_listing() {
    let (sandbox, (mount, controls)) = (Sandbox::new(), controlled());
    controls.file.set(sandbox.write("project/a.md", "x")).unwrap();
    let rack = Rack::builder(".").mount(mount).watch(Watch::Events).open().await.unwrap();
    controls.fails.store(true, SeqCst);
    rack.reload().await;
    let listings = controls.listed.load(SeqCst);
    sandbox.write("project/a.md", "y");
    patiently(async {
        while controls.listed.load(SeqCst) < listings + 2 {
            assert_eq!(state(&rack, "it"), SourceState::Failed("the line is down".into()));
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_source_whose_calls_all_hang_shows_as_failed_and_a_remount_opens_another() {
    let ((mount, controls), pool) = (controlled(), SourcePool::new(Watch::Off));
    let impatient = mount.clone().deadline(Duration::from_millis(200));
    // This rack keeps the first instance open throughout.
    let _other = Rack::builder(".").pool(&pool).mount(mount.clone()).open().await.unwrap();
    let rack = Rack::builder(".").pool(&pool).mount(impatient).open().await.unwrap();
    let (session, _hold) = (rack.session(), controls.hold.write().await);
    let calls = join_all((0..15).map(|_| session.invoke(Call::by_user("a")))).await;
    assert!(calls.iter().all(Result::is_err));
    assert!(
        matches!(state(&rack, "it"), SourceState::Failed(cause) if cause.contains("15 of its calls hang"))
    );

    rack.replace_source(mount).await.unwrap();
    assert_eq!((state(&rack, "it"), controls.opened.load(SeqCst)), (SourceState::Ready, 2));
    assert_eq!(body(&session, "a").await.unwrap(), "x");
}

#[tokio::test]
async fn a_listing_that_never_returns_does_not_outlast_a_remount() {
    let (mount, controls) = controlled();
    let _hold = controls.hold.write().await;
    let rack =
        Rack::builder(".").mount(mount.clone().deadline(Duration::from_millis(200))).open().await.unwrap();
    let idle = rack.session();
    assert!(idle.skill("a").is_none());
    while controls.opened.load(SeqCst) == 0 {
        tokio::task::yield_now().await;
    }
    rack.remove_source("it").await.unwrap();
    rack.add_source(mount).await.unwrap();
    assert_eq!(body(&idle, "a").await.unwrap(), "x");
}

#[test]
fn a_host_is_told_when_the_runtime_that_reloads_is_gone() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let first = runtime();
    let rack = first.block_on(Rack::builder(".").open()).unwrap();
    let mut events = rack.subscribe();
    drop(first);
    let event = runtime().block_on(patiently(events.next()));
    assert!(matches!(event, Some(Event::ReloadStopped { reason, .. }) if reason.contains("runtime")));
    assert_eq!(rack.diagnostics()[0].code, "reload-stopped");
}

#[tokio::test]
async fn extracted_files_go_once_their_skill_is_gone_and_no_session_has_them() {
    let mount = Mount::skills("app", [HostSkill::new("a", "${CLAUDE_SKILL_DIR}").file("notes.md", "x")]);
    let rack = Rack::builder(".").mount(mount).open().await.unwrap();
    let session = rack.session();
    let notes = std::path::Path::new(&body(&session, "a").await.unwrap()).join("notes.md");
    rack.remove_source("app").await.unwrap();
    assert!(notes.exists());
    drop(session);
    patiently(async {
        while notes.exists() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_folder_past_the_limit_on_nesting_gets_a_diagnostic() {
    let sandbox = Sandbox::new();
    let folder = |depth| vec!["d"; depth].join("/");
    sandbox.skill(&format!("project/{}", folder(64)), "deep", "", "x");
    sandbox.skill(&format!("project/{}", folder(65)), "deeper", "", "x");
    let rack = sandbox.rack().trust_project().open().await.unwrap();
    let session = rack.session();
    assert_eq!(session.touch([format!("{}/file", folder(64))]).await.len(), 1);
    assert_eq!(rack.diagnostics(), []);
    assert!(session.touch([format!("{}/file", folder(70))]).await.is_empty());
    let found: Vec<_> = rack.diagnostics().into_iter().map(|it| (it.code.to_string(), it.path)).collect();
    assert_eq!(found, [("too-deep".to_owned(), Some(sandbox.path("project").join(folder(65))))]);
}

#[tokio::test]
async fn an_unknown_name_does_not_wait_for_the_retry_of_a_failed_source() {
    let (mount, controls) = controlled();
    controls.fails.store(true, SeqCst);
    let rack = Rack::builder(".").mount(mount.deadline(Duration::from_secs(600))).open().await.unwrap();
    let _hold = controls.hold.write().await;
    assert!(tokio::time::timeout(Duration::from_millis(50), rack.reload()).await.is_err());
    assert!(patiently(rack.session().find("unknown")).await.is_none());
}

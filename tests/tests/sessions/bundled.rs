//! The bundled skills' files, from the first invocation to the end of the rack.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use skillrack::sdk::{self, Description, Document, Entry, FileInfo, Listing, SkillSource};
use skillrack::{Call, Caller, Mount, Rack, Trust};
use skillrack_tests::Sandbox;

use crate::support::{inline, listed};

async fn with_bundled(sandbox: &Sandbox) -> Rack {
    Rack::builder(sandbox.path("project"))
        .standard_sources()
        .environment(sandbox.environment())
        .open()
        .await
        .unwrap()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let children = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    children.flat_map(|path| entries(&path).into_iter().chain([path])).collect()
}

/// Returns the folders that 50 sessions get for one skill.
async fn invoke_at_once(rack: &Rack, name: &'static str) -> HashSet<PathBuf> {
    let calls = (0..50).map(|_| {
        let session = rack.session();
        tokio::spawn(async move {
            inline(&session, Call::by_user(name)).await.rendered().skill_dir.clone().unwrap()
        })
    });
    join_all(calls).await.into_iter().map(Result::unwrap).collect()
}

#[tokio::test]
async fn nothing_is_on_disk_before_the_first_invocation_of_a_skill_with_files() {
    let sandbox = Sandbox::new();
    let before = entries(&sandbox.path(""));
    let session = with_bundled(&sandbox).await.session();
    let debug = session.skill("debug").unwrap();
    assert!(listed(&session).contains(&"debug".into()));
    assert!(!session.search(Caller::Model, "debug", 3).await.is_empty());
    assert!(session.read_file(&debug, "scripts/repeat.sh").await.unwrap().starts_with(b"#!"));
    assert!(session.dry_run(Call::by_user("debug")).await.unwrap().rendered.skill_dir.is_some());
    assert_eq!(inline(&session, Call::by_user("stuck")).await.rendered().skill_dir, None);
    assert_eq!(entries(&sandbox.path("")), before);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 8)]
async fn fifty_calls_share_one_folder_which_goes_when_the_rack_closes() {
    let sandbox = Sandbox::new();
    let rack = with_bundled(&sandbox).await;
    let scripts: Vec<_> =
        invoke_at_once(&rack, "debug").await.iter().map(|it| it.join("scripts/repeat.sh")).collect();
    let mut on_disk = entries(&sandbox.path("tmp"));
    on_disk.retain(|path| path.ends_with("repeat.sh"));
    assert_eq!((scripts.len(), &on_disk), (1, &scripts));
    rack.close().await;
    assert_eq!(entries(&sandbox.path("tmp")), Vec::<PathBuf>::new());
}

/// Fails the first read of its one file.
struct Flaky(Arc<AtomicUsize>);

impl SkillSource for Flaky {
    fn list(&self, listing: &Listing<'_>) -> sdk::Result<()> {
        listing.add(Entry::new("x", "x").with_text("Go.").with_revision("1"));
        Ok(())
    }

    fn get(&self, _key: &str) -> sdk::Result<Document> {
        Ok(Document::new("Go.").with_revision("1"))
    }

    fn files(&self, _key: &str) -> sdk::Result<Vec<FileInfo>> {
        Ok(vec![FileInfo::new("notes", 1)])
    }

    fn read_file(&self, _key: &str, _revision: &str, _path: &str) -> sdk::Result<Vec<u8>> {
        if self.0.fetch_add(1, Ordering::SeqCst) == 0 {
            Err(sdk::Error::stale("not yet"))
        } else {
            Ok(b"n".into())
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 8)]
async fn a_failed_extraction_is_reported_and_fifty_retries_read_the_files_once() {
    let (sandbox, reads) = (Sandbox::new(), Arc::new(AtomicUsize::new(0)));
    let counter = reads.clone();
    let mount = Mount::in_process(Description::new("flaky", "1.0.0"), move |_| Ok(Flaky(counter.clone())));
    let rack = sandbox.rack().mount(mount.trust(Trust::Local)).open().await.unwrap();
    let error = rack.session().invoke(Call::by_user("x")).await.unwrap_err();
    assert_eq!(error.to_string(), "cannot extract the files of `x`: not yet");
    assert_eq!((invoke_at_once(&rack, "x").await.len(), reads.load(Ordering::SeqCst)), (1, 2));
}

/// Gives no revisions, and has one file that holds this number.
struct Counter(Arc<AtomicUsize>);

impl SkillSource for Counter {
    fn list(&self, listing: &Listing<'_>) -> sdk::Result<()> {
        listing.add(Entry::new("x", "x").with_text("Go."));
        Ok(())
    }

    fn get(&self, _key: &str) -> sdk::Result<Document> {
        Ok(Document::new("Go."))
    }

    fn files(&self, _key: &str) -> sdk::Result<Vec<FileInfo>> {
        Ok(vec![FileInfo::new("number", 2)])
    }

    fn read_file(&self, _key: &str, _revision: &str, _path: &str) -> sdk::Result<Vec<u8>> {
        Ok(self.0.load(Ordering::SeqCst).to_string().into())
    }
}

#[tokio::test]
async fn a_source_with_no_revisions_runs_todays_files_and_unused_ones_are_removed() {
    let (sandbox, number) = (Sandbox::new(), Arc::new(AtomicUsize::new(0)));
    let shared = number.clone();
    let mount = Mount::in_process(Description::new("counter", "1.0.0"), move |_| Ok(Counter(shared.clone())));
    let rack = sandbox.rack().mount(mount.trust(Trust::Local)).open().await.unwrap();
    let (idle, busy, mut files) = (rack.session(), rack.session(), Vec::new());
    for version in 0..50 {
        number.store(version, Ordering::SeqCst);
        let session = if version == 0 { &idle } else { &busy };
        let file =
            inline(session, Call::by_user("x")).await.rendered().skill_dir.as_ref().unwrap().join("number");
        assert_eq!(std::fs::read_to_string(&file).unwrap(), version.to_string());
        files.push(file);
    }
    let deadline = Instant::now() + Duration::from_secs(60);
    while files[1..49].iter().any(|file| file.exists()) {
        assert!(Instant::now() < deadline, "old files are still there");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert!(files[0].exists() && files[49].exists(), "a session's hooks may still need these");
}

//! A library's file or pin changes under a running host.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::future::join_all;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use sha2::{Digest, Sha256};
use skillrack::{Event, Rack, SourceState, Watch};
use skillrack_tests::{Sandbox, Unruly, eventually, patiently};

use crate::state;

fn codes(rack: &Rack) -> Vec<String> {
    rack.diagnostics().iter().map(|it| it.code.to_string()).collect()
}

async fn build(rack: &Rack) -> u32 {
    Unruly::invoke(&rack.session()).await.unwrap().build
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn new_builds_take_over_without_a_failed_call() {
    let sandbox = Sandbox::new();
    let unruly = Unruly::new(&sandbox, "");
    let rack = Unruly::rack(&sandbox, unruly.mount()).open().await.unwrap();
    let done = Arc::new(AtomicBool::new(false));
    let callers = [(); 3].map(|()| {
        let (session, done) = (rack.session(), done.clone());
        tokio::spawn(async move {
            let mut builds = Vec::new();
            while !done.load(SeqCst) {
                builds.push(Unruly::invoke(&session).await.unwrap().build);
            }
            builds
        })
    });
    for number in 1..=30 {
        unruly.install(number, "");
        rack.reload().await;
        assert_eq!(build(&rack).await, number);
    }
    done.store(true, SeqCst);
    assert!(
        join_all(callers).await.into_iter().map(Result::unwrap).all(|it| !it.is_empty() && it.is_sorted())
    );
    assert_eq!(codes(&rack), [""; 0]);
}

#[tokio::test]
async fn a_watching_rack_upgrades_unasked() {
    let sandbox = Sandbox::new();
    let unruly = Unruly::new(&sandbox, "");
    let rack = Unruly::rack(&sandbox, unruly.mount()).watch(Watch::Events).open().await.unwrap();
    let mut events = rack.subscribe();
    unruly.install(1, "");
    assert!(matches!(patiently(events.next()).await, Some(Event::Changed(it)) if it.changed == ["unruly"]));
    assert_eq!(build(&rack).await, 1);
}

#[tokio::test]
async fn the_old_build_serves_while_the_new_one_fails() {
    let sandbox = Sandbox::new();
    let unruly = Unruly::new(&sandbox, "");
    let rack = Unruly::rack(&sandbox, unruly.mount()).open().await.unwrap();
    let crashing =
        ["initialiser abort", "open abort", "list abort", "get abort"].map(|it| Unruly::bytes(1, it));
    for bytes in [b"no library".to_vec()].iter().chain(&crashing) {
        unruly.install_bytes(bytes);
        rack.reload().await;
        assert_eq!((build(&rack).await, state(&rack, "unruly")), (0, SourceState::Ready));
        assert_eq!(codes(&rack), ["upgrade-failed"]);
    }
    if cfg!(target_os = "linux") {
        let old = Unruly::invoke(&rack.session()).await.unwrap();
        kill_process(Pid::from_raw(old.process_id).unwrap(), Signal::KILL).unwrap();
        let restarted =
            eventually(async || Unruly::invoke(&rack.session()).await.ok().filter(|it| *it != old)).await;
        assert_eq!(restarted.build, 0);
    }
    unruly.install(2, "");
    rack.reload().await;
    assert_eq!((build(&rack).await, codes(&rack)), (2, vec![]));
}

#[tokio::test]
async fn a_pinned_library_changes_once_file_and_pin_agree() {
    let sandbox = Sandbox::new();
    let unruly = Unruly::new(&sandbox, "");
    let pin = |build| {
        let sum: String =
            Sha256::digest(Unruly::bytes(build, "")).iter().map(|it| format!("{it:02x}")).collect();
        let source = json!({ "library": unruly.path, "sha256": sum, "isolated": true, "trust": "local" });
        sandbox.write(
            "home/.config/skillrack/config.json",
            json!({ "version": 1, "sources": [source] }).to_string(),
        );
    };
    pin(0);
    let rack = sandbox.rack().open().await.unwrap();
    let after_reload = async || {
        rack.reload().await;
        (build(&rack).await, codes(&rack))
    };
    unruly.install(1, "");
    assert_eq!(after_reload().await, (0, vec!["upgrade-failed".into()]));
    pin(1);
    assert_eq!(after_reload().await, (1, vec![]));
    pin(2);
    assert_eq!(after_reload().await, (1, vec!["upgrade-failed".into()]));
    unruly.install(2, "");
    assert_eq!(after_reload().await, (2, vec![]));
}

#[tokio::test]
async fn a_library_in_the_hosts_process_says_that_it_needs_a_restart() {
    let sandbox = Sandbox::new();
    let unruly = Unruly::new(&sandbox, "");
    let rack = Unruly::rack(&sandbox, unruly.mount().isolated(false)).open().await.unwrap();
    assert_eq!(codes(&rack), [""; 0]);
    unruly.install(1, "");
    rack.reload().await;
    assert_eq!((build(&rack).await, codes(&rack)), (0, vec!["restart-needed".into()]));
}

//! Kills and upgrades under concurrent invocations. It counts what its process holds, so it has that to itself.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a failure here is a failed test")]
#![cfg(target_os = "linux")]

use std::fs;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use futures_util::future::join_all;
use rustix::process::{Pid, Signal, kill_process};
use skillrack::ErrorKind;
use skillrack_tests::{Sandbox, Unruly, eventually};

const KILLS: u32 = 1000;
const KILLS_PER_UPGRADE: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Held {
    /// Those that have not been reaped included.
    children: usize,
    threads: usize,
    descriptors: usize,
}

impl Held {
    fn now() -> Self {
        let entries = |folder| fs::read_dir(folder).unwrap().flatten();
        let parent = format!("PPid:\t{}", std::process::id());
        let statuses = entries("/proc").filter_map(|it| fs::read_to_string(it.path().join("status")).ok());
        Self {
            children: statuses.filter(|status| status.lines().any(|line| line == parent)).count(),
            threads: entries("/proc/self/task").count(),
            descriptors: entries("/proc/self/fd").count(),
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_thousand_kills_and_a_hundred_upgrades_give_no_wrong_skill_and_leak_nothing() {
    let sandbox = Sandbox::new();
    let unruly = Unruly::new(&sandbox, "");
    let before = Held::now();
    let rack = Unruly::rack(&sandbox, unruly.mount()).open().await.unwrap();
    let session = rack.session();
    let mut answer = Unruly::invoke(&session).await.unwrap();
    let while_serving = eventually(async || Some(Held::now()).filter(|it| it.children == 1)).await;

    let (done, in_force) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicU32::new(0)));
    let callers = [(); 3].map(|()| {
        let (session, done, in_force) = (rack.session(), done.clone(), in_force.clone());
        tokio::spawn(async move {
            let mut answers = 0;
            while !done.load(SeqCst) {
                let oldest = in_force.load(SeqCst);
                match Unruly::invoke(&session).await {
                    Ok(answer) if answer.build >= oldest => answers += 1,
                    Ok(answer) => panic!("{answer:?} ran after build {oldest} had taken over"),
                    Err(error) => assert_eq!(error.kind(), ErrorKind::SourceFailed, "{error}"),
                }
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            answers
        })
    });
    for kill in 1..=KILLS {
        let (build, is_upgrade) = (kill / KILLS_PER_UPGRADE, kill % KILLS_PER_UPGRADE == 0);
        if is_upgrade {
            unruly.install(build, "");
        }
        kill_process(Pid::from_raw(answer.process_id).unwrap(), Signal::KILL).unwrap();
        if is_upgrade {
            rack.reload().await;
            in_force.store(build, SeqCst);
        }
        answer = eventually(async || Unruly::invoke(&session).await.ok().filter(|it| *it != answer)).await;
        assert_eq!(answer.build, build);
    }
    done.store(true, SeqCst);
    assert!(join_all(callers).await.into_iter().all(|answers| answers.unwrap() > 0));

    // Idle workers end after ten seconds.
    let settles = async |is_settled: &dyn Fn(Held) -> bool| {
        eventually(async || {
            tokio::time::sleep(Duration::from_millis(100)).await;
            is_settled(Held::now()).then_some(())
        })
        .await;
    };
    settles(&|now| {
        now.children == 1
            && now.threads <= while_serving.threads
            && now.descriptors <= while_serving.descriptors
    })
    .await;
    rack.close().await;
    drop((session, rack));
    settles(&|now| now == before).await;
}

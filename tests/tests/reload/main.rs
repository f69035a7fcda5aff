//! Hot reload, on real file events and by polling.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a failure here is a failed test")]
#![cfg(unix)]

/// Runs each `async fn(Watch)` of this module as two tests.
macro_rules! in_both_modes {
    ($($test:ident),* $(,)?) => {
        mod on_events {
            $(#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() { super::$test(skillrack::Watch::Events).await })*
        }
        mod by_polling {
            $(#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() { super::$test(skillrack::Watch::Poll).await })*
        }
    };
}

mod command;
mod edits;
mod live;
mod random;
mod review;
mod sessions;
mod watches;

//! Forked skills, on a host's agent, on scripted agent programs and on opencode.
#![cfg(test)]

mod host_agent;
#[cfg(feature = "peer-tests")]
mod opencode;
#[cfg(feature = "peer-tests")]
mod peers;
mod programs;

use skillrack::{Call, Fork, Invocation, Session};

async fn fork(session: &Session, call: Call) -> Fork {
    match session.invoke(call).await.unwrap() {
        Invocation::Fork(fork) => fork,
        Invocation::Inline(inline) => panic!("{inline:?}"),
    }
}

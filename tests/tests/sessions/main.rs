//! Sessions, used as a host uses them.
#![cfg(test)]

mod approvals;
mod audit;
#[cfg(all(target_os = "linux", feature = "peer-tests"))]
mod bubblewrap;
mod bundled;
mod environment;
mod example_host;
mod example_server;
mod executor;
mod flags;
mod growthbook;
mod hook_verdicts;
mod hooks;
mod host_skills;
mod invoking;
mod isolation;
mod locks;
mod mcp_server;
mod open_requests;
mod random_restarts;
mod remote;
mod saving;
mod support;
mod tools;
mod touch;

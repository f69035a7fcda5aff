//! The command line: its contract with scripts, and its manners with people.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a failure here is a failed test")]
#![cfg(unix)]

mod bad_input;
mod contract;
mod managed_policy;
mod real_folders;
mod running;
mod settings;
mod showing;
#[cfg(target_os = "linux")]
mod terminal;
mod trust;

use serde_json::Value;
use skillrack_tests::Sandbox;

/// Lists the names of the active skills that are not bundled.
fn names(sandbox: &Sandbox, options: &[&str]) -> Vec<String> {
    let reply = sandbox.json(&[&["list", "--without", "bundled"], options].concat());
    reply["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|skill| skill["name"].as_str().unwrap().to_owned())
        .collect()
}

fn kind(reply: &Value) -> &str {
    reply["error"]["kind"].as_str().unwrap_or_else(|| panic!("no error: {reply}"))
}

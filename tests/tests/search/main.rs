//! Search: its ranking, its cache, its model, and what is built on it.
#![cfg(test)]

mod cache;
mod listing;
#[cfg(feature = "semantic")]
mod meaning;
mod ranking;
mod triggers;

use serde_json::Value;
use skillrack::{Hit, Session};
use skillrack_tests::Sandbox;

fn describe(sandbox: &Sandbox, name: &str, description: &str) {
    sandbox.write(
        format!("home/.claude/skills/{name}/SKILL.md"),
        format!("---\ndescription: {description}\n---\n"),
    );
}

async fn open(sandbox: &Sandbox) -> Session {
    sandbox.rack().open().await.unwrap().session()
}

fn names(hits: &[Hit]) -> Vec<&str> {
    hits.iter().map(|hit| hit.skill.name()).collect()
}

fn scored(hits: &[Hit]) -> Vec<(String, f32)> {
    hits.iter().map(|hit| (hit.skill.name().into(), hit.score)).collect()
}

/// Returns the names in the reply of `search --json`.
fn found(reply: &Value) -> Vec<&str> {
    let results = reply["results"].as_array().unwrap_or_else(|| panic!("{reply}"));
    results.iter().map(|result| result["name"].as_str().unwrap()).collect()
}

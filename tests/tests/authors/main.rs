//! `check` and `new`, as an author runs them.
#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

mod check;
mod ci;
mod codes;
mod library;
mod new;

use std::path::Path;

use serde_json::Value;

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn codes(reply: &Value) -> Vec<&str> {
    reply["diagnostics"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}

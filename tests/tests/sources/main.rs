//! Sources as libraries: where they come from, what a bad one costs, and composing them at run time.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a failure here is a failed test")]
#![cfg(unix)]

mod composing;
mod configured;
mod health;
mod isolated;
mod lifetime;
mod release;
mod upgrades;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use serde_json::Value;
use skillrack::{Call, ErrorKind, Rack, Session, SourceState};

fn library_name(id: &str) -> String {
    format!("{DLL_PREFIX}skillrack_{id}{DLL_SUFFIX}")
}

/// Returns one text field of each object in a list.
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap_or("null")).collect()
}

async fn body(session: &Session, name: &str) -> Result<String, ErrorKind> {
    session
        .invoke(Call::by_user(name))
        .await
        .map(|it| it.rendered().body.clone())
        .map_err(|error| error.kind())
}

fn state(rack: &Rack, name: &str) -> SourceState {
    rack.sources().into_iter().find(|source| source.name == name).unwrap().state
}

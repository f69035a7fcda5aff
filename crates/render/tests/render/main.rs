//! Tests of the renderer, through its public API.
#![cfg(test)]

mod arguments;
#[cfg(unix)]
mod bash;
#[cfg(unix)]
mod evaluators;
mod limits;
mod listing;
mod manual;
mod markers;
mod placeholders;
#[cfg(feature = "peer-tests")]
mod powershell;
mod quoting;
mod support;

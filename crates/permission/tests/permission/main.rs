//! Decisions, checked through the public API on real folders.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic, reason = "test helpers")]

mod against_bash;
mod exit_status;
mod grants;
mod limits;
mod manual;
mod project;
mod read_only;
mod restrictions;
mod rules;
mod tools;
mod untrusted;

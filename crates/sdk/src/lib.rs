//! Write a skill source for skillrack and ship it as a shared library.
//!
//! Implement [`SkillSource`] and [`Provider`], export the type with [`export_source!`], and hold it to
//! the contract with [`testkit::check`].

#[doc(hidden)]
#[path = "boundary/mod.rs"]
pub mod __boundary;
mod context;
mod entry;
mod error;
mod form;
mod listing;
mod source;
pub mod testkit;

pub use context::Context;
pub use entry::{Document, Entry, FileInfo, Kind, MAX_SKILL_BYTES, Sidecar};
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use form::entry_fault;
pub use listing::{Collected, Listing, Problem, Severity, Sink, Watch};
pub use source::{Description, Provider, SkillSource};

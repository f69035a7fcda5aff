//! Installs skills from git or a folder, and pins them in `skillrack.lock`. Not a stable interface.
//!
//! Every step has two halves. An [`Installer`] makes a [`Plan`], which fetches but changes nothing, so that
//! a person can review it. [`Plan::apply`] then writes it. Nothing from a source ever runs.

mod adopt;
mod commit;
mod contents;
mod error;
mod fetch;
mod find;
mod folders;
mod installer;
mod lock;
mod plan;
mod receipts;
mod review;
mod source;

pub use error::{Error, ErrorKind, Result};
pub use find::Offered;
pub use folders::{Created, Folders, project_root};
pub use installer::{Difference, Installer, Offer};
pub use lock::Entry;
pub use plan::{Action, Change, Plan};
pub use review::{Ability, FileChange, Mark, Review};

/// Whoever waits for a step.
pub trait Watcher {
    /// Hears what the step is doing now.
    fn progress(&self, message: &str);
    /// Whether the step should end early. One that has begun to change the folders finishes.
    fn must_stop(&self) -> bool;
}

//! Finds skills, commands and plugins in folders, for the sources that read the file system.
//!
//! Nothing here parses a header. An entry's key is the path of its file, so a source answers `get`
//! with [`read_document`] and keeps no state.
//!
//! ```
//! use skillrack_discovery::{Scanner, read_document};
//! use skillrack_sdk::Collected;
//!
//! let skills = tempfile::tempdir()?;
//! std::fs::create_dir_all(skills.path().join("team/review"))?;
//! std::fs::write(skills.path().join("team/review/SKILL.md"), "Review the diff.")?;
//!
//! let found = Collected::gather(|listing| {
//!     Scanner::new(listing).skills(skills.path());
//!     Ok(())
//! })?;
//! assert_eq!(found.entries[0].name, "review");
//! assert_eq!(read_document(&found.entries[0].key)?.bytes, b"Review the diff.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent_folders;
mod batch;
mod detect;
mod file;
mod json;
mod parallel;
mod place;
mod plugin;
mod problem;
pub mod repository;
mod scanner;
mod sys;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing;
mod walk;

pub use agent_folders::{other_agents_home_folders, other_agents_project_folders};
pub use detect::scan;
pub use file::{read_document, read_text};
pub use json::{JsonFile, MAX_JSON_BYTES};
pub use plugin::{EntryName, MarketplaceCatalog, MarketplaceEntry, Plugin, PluginConfig, PluginConfigs};
pub use problem::missing_folder;
pub use scanner::{Outcome, Scanner};
pub use skillrack_json::JsonPart;
pub use walk::{MAX_COMMAND_DEPTH, MAX_GROUP_DEPTH, MAX_SEARCHED_FOLDERS};

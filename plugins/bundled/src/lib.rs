//! The skills that ship with skillrack, compiled into the library.
//!
//! Entries have no path and no folder. The source only hands over bytes, and the host extracts a
//! skill's other files when the skill is first invoked.
//!
//! ```
//! use skillrack_sdk::{Context, Provider, SkillSource};
//! use skillrack_source_bundled::BundledSource;
//!
//! let source = BundledSource::open(Context::new("{}"))?;
//! assert!(source.get("verify")?.bytes.starts_with(b"---"));
//! # Ok::<(), skillrack_sdk::Error>(())
//! ```

mod source;

pub use source::BundledSource;

const ID: &str = "bundled";
const NAMESPACE: Option<&str> = None;

//! Checks and opens skillrack source libraries.
//!
//! A library is trusted native code: it runs with all the rights of its host. The checks here catch accidents,
//! and files that another user could have replaced. In the host's process it is never unloaded; with
//! [`LoadOptions::isolated`] it runs in a child, whose crash the host survives.
//!
//! ```no_run
//! use skillrack_loader::{Library, LoadOptions};
//! use skillrack_sdk::{Collected, Context};
//!
//! let library = Library::load("libacme.so".as_ref(), &LoadOptions::new("0.1.0"))?;
//! let source = library.open(Context::new("{}"))?;
//! for entry in Collected::gather(|listing| source.list(listing))?.entries {
//!     println!("{}:{}", library.description().id, entry.name);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod binary;
mod c;
mod error;
mod file;
mod host;
mod isolated;
mod library;
#[cfg(unix)]
mod ownership;
mod rust;
#[cfg(feature = "testing")]
pub mod testing;

pub use error::LoadError;
#[doc(hidden)]
pub use file::Stamp;
pub use file::libraries_in;
pub use isolated::{Isolation, serve_if_child};
pub use library::{Library, LoadOptions, check_isolated};

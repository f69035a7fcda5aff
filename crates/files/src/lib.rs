//! A skill's own files: confined reads and private extraction.
//!
//! A skill that lives in a folder has its files listed by [`list_folder`] and read by
//! [`read_in_folder`], neither of which leaves that folder. A skill whose source only hands over
//! bytes gets a folder from an [`Extractor`].
//!
//! ```
//! use skillrack_files::{Extractor, read_in_folder};
//! use skillrack_sdk::FileInfo;
//!
//! let extractor = Extractor::new(std::env::temp_dir());
//! let folder = extractor.folder("acme/deploy", Some("1"), "deploy", || {
//!     Ok(vec![(FileInfo::new("notes/hosts.md", 4), b"none".to_vec())])
//! })?;
//! assert_eq!(read_in_folder(folder.path(), "notes/hosts.md", 1024)?, b"none");
//! # Ok::<(), skillrack_sdk::Error>(())
//! ```

mod digest;
mod extract;
mod list;
mod path;
mod platform;
mod read;

use std::io;
use std::path::Path;

use skillrack_sdk::Error;

pub use digest::digest_folder;
pub use extract::{ExtractedFolder, Extractor, STALE_AFTER};
pub use list::list_folder;
pub use path::{MAX_DEPTH, MAX_FILES, is_hidden, path_fault};
pub use read::read_in_folder;

/// Names the file in an I/O error, keeping the error's kind.
fn failure(action: &str, path: impl AsRef<Path>, cause: io::Error) -> Error {
    let cause = Error::from(cause);
    Error::new(cause.kind(), format!("cannot {action} {}: {cause}", path.as_ref().display()))
}

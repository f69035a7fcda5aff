//! Fetches commits with the `git` program, for the git source and the installer. Not a stable interface.
//!
//! Nothing from a repository runs: there are no hooks, filters or submodules.

mod program;
mod reference;
mod remote;
mod repository;
mod tree;

pub use program::{Failure, Git};
pub use reference::Reference;
pub use remote::Remote;
pub use repository::{Advertisement, Repository};
pub use tree::{Blob, Mode, Tree, is_lfs_pointer};

//! What a command may reach in a sandbox.

use std::path::PathBuf;

/// The limits of one confined command. Whatever they are, it has no network, it has a `/tmp` of its own, and
/// no process outlives it.
///
/// Each path is absolute, and stands for itself and everything below it. The default reaches nothing, not even
/// a shell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Confinement {
    /// What can be read. `/` leaves out `/tmp`.
    pub readable: Vec<PathBuf>,
    /// What can be read and changed.
    pub writable: Vec<PathBuf>,
    /// What cannot be changed, moved or created, even where it is writable.
    pub protected: Vec<PathBuf>,
    /// What cannot be opened at all, even where it is readable or writable.
    pub closed: Vec<PathBuf>,
    /// Exceptions to `closed`. Of the two, the longer path wins.
    pub reopened: Vec<PathBuf>,
    /// The names of environment variables that the command does not get.
    pub hidden_variables: Vec<String>,
    /// Whether it may connect to Unix sockets, through which a service such as Docker would act for it.
    pub unix_sockets: bool,
}

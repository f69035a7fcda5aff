//! A host's choice of sandbox.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Confines skills' embedded commands and hooks. Give it to a [rack](crate::RackBuilder::sandbox) or to one
/// [mount](crate::Mount::sandbox).
///
/// Inside there is no network, deny rules close their paths, and no process outlives its command. The default
/// executor needs Linux and bubblewrap for this. Without them nothing runs, and the call fails with
/// [`SandboxUnavailable`](crate::ErrorKind::SandboxUnavailable).
///
/// ```
/// use skillrack::{Mount, Sandbox, Trust};
///
/// let confined = Sandbox::own_folders().write("/srv/acme/work").var("ACME_REGION", "eu");
/// let vendor = Mount::library("/opt/acme/libacme.so").trust(Trust::Local).sandbox(confined);
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct Sandbox {
    pub(crate) scope: SandboxScope,
    pub(crate) readable: Vec<PathBuf>,
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) variables: BTreeMap<String, String>,
}

/// What a sandbox starts from. The later is the stricter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SandboxScope {
    Project,
    OwnFolders,
}

impl Sandbox {
    /// For a user's own skills. A command reads the machine and writes in the project, but not to agents'
    /// settings, skills or `.git`. The `sandbox` settings adjust it.
    pub fn project() -> Self {
        Self::of(SandboxScope::Project)
    }

    /// For a tenant's or a vendor's skills. A command sees the system's programs and its skill's folder, and
    /// gets none of this process's variables. No setting widens it.
    pub fn own_folders() -> Self {
        Self::of(SandboxScope::OwnFolders)
    }

    /// Also lets commands read this folder. A relative path is taken from the rack's working directory.
    pub fn read(mut self, folder: impl Into<PathBuf>) -> Self {
        self.readable.push(folder.into());
        self
    }

    /// Also lets commands read and change this folder.
    pub fn write(mut self, folder: impl Into<PathBuf>) -> Self {
        self.writable.push(folder.into());
        self
    }

    /// Gives commands this environment variable.
    pub fn var(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    pub(crate) fn of(scope: SandboxScope) -> Self {
        Self { scope, readable: Vec::new(), writable: Vec::new(), variables: BTreeMap::new() }
    }

    /// The stricter scope holds. Two of one scope add up.
    pub(crate) fn combined_with(mut self, other: Self) -> Self {
        if self.scope != other.scope {
            return if self.scope > other.scope { self } else { other };
        }
        self.readable.extend(other.readable);
        self.writable.extend(other.writable);
        self.variables.extend(other.variables);
        self
    }
}

impl fmt::Debug for Sandbox {
    // Variables hold credentials, so they are left out.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Sandbox")
            .field("scope", &self.scope)
            .field("readable", &self.readable)
            .field("writable", &self.writable)
            .finish_non_exhaustive()
    }
}

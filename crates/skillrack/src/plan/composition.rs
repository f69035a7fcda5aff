//! The mounts that a host has asked for.

use std::collections::{HashMap, HashSet};

use super::isolation::IsolationDefaults;
use super::standard::Standard;
use crate::source::Mount;

/// What the host has asked for, at the start and since.
#[derive(Clone, Debug, Default)]
pub(crate) struct Composition {
    pub(crate) standard: Standard,
    pub(crate) added: Vec<Mount>,
    pub(crate) isolation: IsolationDefaults,
    /// Mount names and provider ids.
    pub(crate) without: HashSet<String>,
    /// The names of standard and configured mounts that the host has taken away since.
    removed: HashSet<String>,
    pub(crate) priorities: HashMap<String, i32>,
}

impl Composition {
    pub(crate) fn remove(&mut self, name: &str, serial: u64) {
        if self.added.extract_if(.., |mount| mount.serial == serial).count() == 0 {
            self.removed.insert(name.to_owned());
        }
        self.priorities.remove(name);
    }

    /// Puts `mount` in the place of another, which decides between equal priorities.
    pub(crate) fn replace(&mut self, name: &str, serial: u64, mount: Mount) {
        let place = self.added.iter().position(|it| it.serial == serial).unwrap_or(self.added.len());
        self.remove(name, serial);
        self.added.insert(place, mount);
    }

    /// Whether `mount` may be a later form of `earlier`. The plan makes its own mounts anew each time, so only a
    /// host's can be told by their serials.
    pub(crate) fn may_continue(&self, earlier: &Mount, mount: &Mount) -> bool {
        earlier.serial == mount.serial || !self.is_added(mount)
    }

    /// Whether the host made this mount, rather than the standard table or the configuration.
    fn is_added(&self, mount: &Mount) -> bool {
        self.added.iter().any(|it| it.serial == mount.serial)
    }

    pub(super) fn wants(&self, mount: &Mount, name: &str, id: &str) -> bool {
        let is_removed = self.removed.contains(name) && !self.is_added(mount);
        !is_removed && !self.without.contains(name) && !self.without.contains(id)
    }
}

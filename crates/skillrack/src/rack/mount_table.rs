//! The mounts of a rack at one moment, each with its instance or its fault.

use std::sync::Arc;

use crate::plan::NamedMount;
use crate::source::{Instance, Mount, Mounted};
use crate::types::Diagnostic;

/// A mount that has no instance.
pub(crate) struct Unmounted {
    pub(crate) name: String,
    pub(crate) id: String,
    pub(crate) mount: Mount,
    pub(crate) fault: Diagnostic,
}

#[derive(Default)]
pub(crate) struct MountTable {
    pub(crate) mounted: Vec<Arc<Mounted>>,
    pub(crate) failed: Vec<Unmounted>,
    /// Those that name again what is mounted already.
    pub(crate) repeated: Vec<Unmounted>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl MountTable {
    pub(super) fn add(&mut self, named: NamedMount, instance: Result<Arc<Instance>, Diagnostic>) {
        let NamedMount { name, id, mount } = named;
        let instance =
            instance.and_then(|instance| self.duplicate(&name, &instance).map_or(Ok(instance), Err));
        match (instance, self.mounted_as(&name)) {
            // Naming one thing twice is harmless.
            (Ok(_), Some(first)) => {
                let terms = |mount: &Mount| (mount.trust, mount.priority, mount.policy.required);
                if terms(&first.mount) != terms(&mount) {
                    let message =
                        format!("`{name}` is mounted twice on different terms, and the first holds");
                    self.diagnostics.push(Diagnostic::warning("duplicate-source", message));
                }
                self.repeated.push(Unmounted { fault: taken(&name), name, id, mount });
            }
            (Ok(instance), None) => self.mounted.push(Arc::new(Mounted { name, mount, instance })),
            (Err(fault), _) => self.failed.push(Unmounted { name, id, mount, fault }),
        }
    }

    pub(super) fn mounted_as(&self, name: &str) -> Option<&Arc<Mounted>> {
        self.mounted.iter().find(|mounted| mounted.name == name)
    }

    /// Returns the mount with this name, be it one that failed.
    pub(super) fn mount_named(&self, name: &str) -> Option<&Mount> {
        let failed = || self.failed.iter().find(|it| it.name == name).map(|it| &it.mount);
        self.mounted_as(name).map(|it| &it.mount).or_else(failed)
    }

    /// Returns the mounts that are asked for nested folders. A shared one has no working directory for a
    /// folder to be below.
    pub(super) fn nesting(&self) -> Vec<Arc<Mounted>> {
        let nests = |it: &&Arc<Mounted>| it.instance.provider.description.nested && !it.mount.policy.shared;
        self.mounted.iter().filter(nests).cloned().collect()
    }

    fn duplicate(&self, name: &str, instance: &Arc<Instance>) -> Option<Diagnostic> {
        let provider = &instance.provider;
        let id = &provider.description.id;
        let mut fault = self.mounted.iter().find_map(|other| {
            let theirs = &other.instance.provider;
            if theirs.description.id == *id && theirs.library != provider.library {
                let holder =
                    theirs.library.as_ref().map_or("this program".into(), |path| path.display().to_string());
                let message = format!("the id `{id}` already belongs to a source in {holder}");
                Some(Diagnostic::error("duplicate-source", message).with_hint("remove one of the two"))
            } else {
                (other.name == name && !Arc::ptr_eq(&other.instance, instance)).then(|| taken(name))
            }
        })?;
        fault.path.clone_from(&provider.library);
        Some(fault)
    }
}

fn taken(name: &str) -> Diagnostic {
    Diagnostic::error("duplicate-source", format!("a source is already mounted as `{name}`"))
        .with_hint("give each mount a name of its own")
}

//! Decides which mounts a rack has: the standard ones, the configured ones and the host's.

mod standard;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use skillrack_model::Diagnostic;
use skillrack_sdk::SkillSource;

use self::standard::{Standard, is_always_remote, missing_provider};
use crate::settings::{Places, Setup, SourceConfig};
use crate::source::{Instance, Mount, Origin, Provider, SourcePool};
use crate::types::Trust;

/// What the host has asked for, at the start and since.
#[derive(Clone, Debug, Default)]
pub(crate) struct Composition {
    pub(crate) standard: Standard,
    pub(crate) added: Vec<Mount>,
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

    fn wants(&self, mount: &Mount, name: &str, id: &str) -> bool {
        let is_removed =
            self.removed.contains(name) && !self.added.iter().any(|it| it.serial == mount.serial);
        !is_removed && !self.without.contains(name) && !self.without.contains(id)
    }
}

/// A mount whose provider has loaded.
pub(crate) struct Mounted {
    pub(crate) name: String,
    pub(crate) mount: Mount,
    pub(crate) instance: Arc<Instance>,
}

impl Mounted {
    /// Calls the source on a worker, and gives up at the mount's deadline.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn SkillSource) -> skillrack_sdk::Result<T> + Send + 'static,
    ) -> skillrack_sdk::Result<T> {
        self.instance.call(self.mount.deadline, call).await
    }
}

/// A mount whose provider has not loaded.
pub(crate) struct Unmounted {
    pub(crate) name: String,
    pub(crate) id: String,
    pub(crate) mount: Mount,
    pub(crate) fault: Diagnostic,
}

/// A rack's mounts at one moment.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) mounted: Vec<Arc<Mounted>>,
    pub(crate) failed: Vec<Unmounted>,
    /// Those that name again what is mounted already.
    pub(crate) repeated: Vec<Unmounted>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Plan {
    /// Loads every provider, in parallel. No source is opened yet.
    pub(crate) async fn make(
        places: &Places,
        setup: &Setup,
        composition: &Composition,
        pool: &SourcePool,
    ) -> Self {
        let mut plan = Self::default();
        let standard = &composition.standard;
        let configured: &[SourceConfig] = if standard.discover { &setup.config.sources } else { &[] };
        let (new, changes): (Vec<_>, Vec<_>) =
            configured.iter().partition(|it| it.library.is_some() || it.provider.is_some());

        let mut mounts = standard.mounts(places, setup, &mut plan.diagnostics);
        let found = standard.found_libraries(places, &mut plan.diagnostics);
        // Managed items come last in the configuration, and must get their names first.
        let mut switched_off = Vec::new();
        for item in new.iter().filter(|it| it.managed).chain(new.iter().filter(|it| !it.managed)) {
            let mount = configured_mount(item, places);
            if item.enabled == Some(false) {
                switched_off.extend(mount.origin.file().map(PathBuf::from));
            } else {
                mounts.push(mount);
            }
        }
        mounts.extend(composition.added.iter().cloned().map(|mut mount| {
            if let Origin::File { path, .. } = &mut mount.origin {
                *path = places.cwd.join(&path);
            }
            mount
        }));
        // A library that is named elsewhere keeps that mount's pin and options, and is not loaded without them.
        let real = |path: &std::path::Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if !found.is_empty() {
            let named = mounts
                .iter()
                .filter_map(|mount| mount.origin.file())
                .chain(switched_off.iter().map(|it| &**it));
            let named: HashSet<_> = named.map(real).collect();
            mounts.extend(
                found
                    .into_iter()
                    .filter(|it| it.origin.file().is_some_and(|file| !named.contains(&real(file)))),
            );
        }
        mounts.retain(|mount| mount.name.as_ref().is_none_or(|name| composition.wants(mount, name, name)));

        let providers = join_all(mounts.iter().map(|mount| pool.provider(mount))).await;
        let mut applied = vec![false; changes.len()];
        for (mut mount, provider) in mounts.into_iter().zip(providers) {
            let id = id_of(&mount, &provider);
            let name = mount.name.clone().unwrap_or_else(|| id.clone());
            let mut enabled = true;
            for (change, applied) in
                changes.iter().zip(&mut applied).filter(|(it, _)| it.name.as_ref() == Some(&name))
            {
                *applied = true;
                if mount.policy.exempt && !mount.policy.built_in && !change.managed {
                    let message = format!("only the managed configuration can change `{name}`");
                    plan.diagnostics.push(Diagnostic::error("bad-setting", message).at(&change.file));
                    continue;
                }
                mount = configure(mount, change);
                // What an administrator requires, the user cannot switch off.
                let insists = change.managed && change.required == Some(true);
                enabled = change.enabled.unwrap_or(enabled || insists);
            }
            mount.priority = composition.priorities.get(&name).copied().unwrap_or(mount.priority);
            if is_always_remote(&id) && std::mem::replace(&mut mount.trust, Trust::Remote) != Trust::Remote {
                let message = format!("the skills of `{name}` are always remote, whatever its `trust`");
                plan.diagnostics.push(Diagnostic::warning("bad-setting", message));
            }
            if enabled && composition.wants(&mount, &name, &id) {
                plan.add(name, mount, provider, places, pool);
            }
        }
        for (change, _) in changes.iter().zip(applied).filter(|(_, applied)| !applied) {
            let name = change.name.as_deref().unwrap_or_default();
            let message = format!("there is no source `{name}` to configure");
            if change.required == Some(true) && change.enabled != Some(false) {
                plan.miss(name, Diagnostic::error("bad-setting", message).at(&change.file), composition);
            } else if !composition.without.contains(name) {
                plan.diagnostics.push(Diagnostic::warning("bad-setting", message).at(&change.file));
            }
        }
        for (name, fault) in setup.config.lost_required.iter().filter(|_| standard.discover) {
            plan.miss(name, fault.clone(), composition);
        }
        plan
    }

    /// Counts a required item of the configuration that came to nothing as a mount that failed.
    fn miss(&mut self, name: &str, fault: Diagnostic, composition: &Composition) {
        let mount = unresolved(name, fault.clone()).required();
        if composition.wants(&mount, name, name) {
            self.failed.push(Unmounted { name: name.into(), id: name.into(), mount, fault });
        }
    }

    fn add(
        &mut self,
        name: String,
        mount: Mount,
        provider: Result<Provider, Diagnostic>,
        places: &Places,
        pool: &SourcePool,
    ) {
        let id = id_of(&mount, &provider);
        let instance = provider.and_then(|provider| {
            if mount.has_stray_pin {
                let message =
                    format!("the `sha256` of `{name}` cannot be checked: it is part of this program");
                return Err(Diagnostic::error("bad-setting", message).with_hint("pin only a library file"));
            }
            let instance = pool.instance(&mount, provider, places);
            self.duplicate(&name, &instance).map_or(Ok(instance), Err)
        });
        let namesake = self.mounted.iter().find(|other| other.name == name);
        match (instance, namesake) {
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

fn unresolved(id: &str, fault: Diagnostic) -> Mount {
    Mount::new(Origin::Unresolved { id: id.to_owned(), fault: fault.into() })
}

fn configured_mount(item: &SourceConfig, places: &Places) -> Mount {
    let mut mount = match (&item.library, &item.provider) {
        (Some(library), _) => Mount::library(library),
        (None, id) => {
            let id = id.as_deref().unwrap_or_default();
            Origin::of_release(id, &places.environment)
                .map_or_else(|| unresolved(id, missing_provider(id).at(&item.file)), Mount::new)
        }
    };
    if let Some(hex) = &item.sha256 {
        mount = mount.sha256(hex);
    }
    mount.name.clone_from(&item.name);
    mount.policy.exempt = item.managed;
    configure(mount, item)
}

fn configure(mut mount: Mount, item: &SourceConfig) -> Mount {
    if let (Some(options), Some(given)) = (mount.options.as_object_mut(), &item.options) {
        options.extend(given.clone());
    }
    mount.priority = item.priority.unwrap_or(mount.priority);
    mount.trust = item.trust.unwrap_or(mount.trust);
    mount.deadline = item.deadline.unwrap_or(mount.deadline);
    mount.policy.required = item.required.unwrap_or(mount.policy.required);
    mount
}

/// A library that could not say its id goes by its file's name.
fn id_of(mount: &Mount, provider: &Result<Provider, Diagnostic>) -> String {
    if let Ok(provider) = provider {
        return provider.description.id.clone();
    }
    if let Origin::Unresolved { id, .. } = &mount.origin {
        return id.clone();
    }
    let stem = mount.origin.file().and_then(|file| file.file_stem()).unwrap_or_default().to_string_lossy();
    stem.trim_start_matches("lib").trim_start_matches("skillrack_").to_owned()
}

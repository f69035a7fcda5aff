//! Decides which mounts a rack has: the standard ones, the configured ones and the host's. It loads no
//! provider and opens no source.

mod composition;
mod isolation;
mod restrictions;
mod standard;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use skillrack_model::Diagnostic;

pub(crate) use self::composition::Composition;
use self::standard::{is_always_remote, missing_provider};
use crate::settings::{Places, Setup, SourceConfig};
use crate::source::{Mount, ProviderCode};
use crate::types::Trust;

/// A mount with its name and its final terms.
pub(crate) struct NamedMount {
    pub(crate) name: String,
    /// The id of its provider.
    pub(crate) id: String,
    pub(crate) mount: Mount,
}

/// Returns every mount that may be wanted. It looks for library files, so it blocks.
pub(crate) fn candidates(
    places: &Places,
    setup: &Setup,
    composition: &Composition,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Mount> {
    let mut mounts = composition.standard.mounts(places, setup, diagnostics);
    let mut found = composition.standard.found_libraries(places, diagnostics);
    let (managed, others): (Vec<_>, Vec<_>) =
        configured(setup, composition).filter(|item| is_new_mount(item)).partition(|item| item.managed);
    let mut switched_off = Vec::new();
    // Managed items come last in the configuration, and must get their names first.
    for item in managed.into_iter().chain(others) {
        let mount = configured_mount(item, places);
        if item.enabled == Some(false) {
            switched_off.push(mount);
        } else {
            mounts.push(mount);
        }
    }
    mounts.extend(composition.added.iter().map(|mount| mount.clone().relative_to(&places.cwd)));
    // A library that is named elsewhere keeps that mount's pin and options, and is not loaded without them.
    if !found.is_empty() {
        let named: HashSet<_> = mounts.iter().chain(&switched_off).filter_map(real_file).collect();
        found.retain(|mount| real_file(mount).is_some_and(|file| !named.contains(&file)));
        mounts.append(&mut found);
    }
    mounts.retain(|mount| mount.name.as_ref().is_none_or(|name| composition.wants(mount, name, name)));
    for mount in &mut mounts {
        // A change applies once the library has given its id, which is too late to keep it out of this process.
        let name = mount.name.clone().unwrap_or_else(|| mount.code.guessed_id());
        let changes =
            configured(setup, composition).filter(|it| !is_new_mount(it) && it.name.as_ref() == Some(&name));
        if changes.filter(|it| may_change(it, mount)).filter_map(|it| it.isolated).last() == Some(true) {
            mount.isolated = Some(true);
        }
        composition.isolation.apply(mount, places);
    }
    mounts
}

/// Names the candidates, each given with its provider's id, and applies what the configuration and the
/// host say about those names. Pure.
pub(crate) fn settle_terms(
    candidates: impl IntoIterator<Item = (Mount, String)>,
    places: &Places,
    setup: &Setup,
    composition: &Composition,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<NamedMount> {
    let changes: Vec<_> = configured(setup, composition).filter(|item| !is_new_mount(item)).collect();
    let (mut wanted, mut names) = (Vec::new(), HashSet::new());
    for (mut mount, id) in candidates {
        let name = mount.name.clone().unwrap_or_else(|| id.clone());
        names.insert(name.clone());
        let mut enabled = true;
        for change in changes.iter().filter(|it| it.name.as_ref() == Some(&name)) {
            if !may_change(change, &mount) {
                let message = format!("only the managed configuration can change `{name}`");
                diagnostics.push(Diagnostic::error("bad-setting", message).at(&change.file));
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
            diagnostics.push(Diagnostic::warning("bad-setting", message));
        }
        if enabled && composition.wants(&mount, &name, &id) {
            diagnostics.extend(restrictions::impose(&mut mount, &id, places, &setup.settings));
            wanted.push(NamedMount { name, id, mount });
        }
    }

    let mut lost_required = Vec::new();
    for change in changes {
        let Some(name) = change.name.as_ref().filter(|name| !names.contains(*name)) else { continue };
        let message = format!("there is no source `{name}` to configure");
        if change.required == Some(true) && change.enabled != Some(false) {
            lost_required.push((name.clone(), Diagnostic::error("bad-setting", message).at(&change.file)));
        } else if !composition.without.contains(name) {
            diagnostics.push(Diagnostic::warning("bad-setting", message).at(&change.file));
        }
    }
    if composition.standard.discover {
        lost_required.extend(setup.config.lost_required.iter().cloned());
    }
    // A required item of the configuration that came to nothing counts as a mount that fails.
    for (name, fault) in lost_required {
        let mount = unresolved(&name, fault).required();
        if composition.wants(&mount, &name, &name) {
            wanted.push(NamedMount { id: name.clone(), name, mount });
        }
    }
    wanted
}

fn configured<'a>(setup: &'a Setup, composition: &Composition) -> impl Iterator<Item = &'a SourceConfig> {
    let items: &[SourceConfig] = if composition.standard.discover { &setup.config.sources } else { &[] };
    items.iter()
}

/// Any other item changes the mount that it names.
fn is_new_mount(item: &SourceConfig) -> bool {
    item.library.is_some() || item.provider.is_some()
}

fn may_change(change: &SourceConfig, mount: &Mount) -> bool {
    change.managed || !mount.policy.exempt || mount.policy.built_in
}

fn real_file(mount: &Mount) -> Option<PathBuf> {
    mount.code.file().map(|path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned()))
}

fn unresolved(id: &str, fault: Diagnostic) -> Mount {
    Mount::new(ProviderCode::Unresolved { id: id.to_owned(), fault: fault.into() })
}

fn configured_mount(item: &SourceConfig, places: &Places) -> Mount {
    let mut mount = match (&item.library, &item.provider) {
        (Some(library), _) => Mount::library(library),
        (None, id) => {
            let id = id.as_deref().unwrap_or_default();
            ProviderCode::of_release(id, &places.environment)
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
    mount.isolated = item.isolated.or(mount.isolated);
    mount.memory_limit = item.memory_limit.unwrap_or(mount.memory_limit);
    mount.policy.required = item.required.unwrap_or(mount.policy.required);
    mount
}

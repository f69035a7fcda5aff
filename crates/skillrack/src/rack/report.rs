//! How a rack's sources are, and what arose in loading them.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::published::Published;
use super::{Layer, Snapshot};
use crate::source::{Mount, SourcePool, overdue};
use crate::types::{Diagnostic, Error, ErrorKind, Result, Trust};

/// One mount of a rack.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceInfo {
    /// The mount's name.
    pub name: String,
    /// The provider's id; for a library that did not load, a guess from its file's name.
    pub id: String,
    /// The provider's version, if it loaded.
    pub version: Option<String>,
    /// The higher keeps a contested name.
    pub priority: i32,
    /// What its skills may do.
    pub trust: Trust,
    /// Its library, unless it is part of this program.
    pub library: Option<PathBuf>,
    /// Whether that library runs in a process of its own.
    pub isolated: bool,
    /// How many skills it has, shadowed ones included.
    pub skills: usize,
    /// Whether it has been listed.
    pub state: SourceState,
}

/// Whether a source has been listed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceState {
    /// It starts on demand, and nothing has demanded it.
    Idle,
    /// Its first listing is under way.
    Pending,
    /// It is listed.
    Ready,
    /// It did not load, its last listing failed or is overdue, or all its calls hang, for this reason. It
    /// keeps any earlier listing.
    Failed(String),
}

impl Layer {
    /// Says why the new build that is to take over from this one has not.
    fn upgrade_failure(&self) -> Option<String> {
        let (_, feed) = self.successor.as_ref().filter(|(next, _)| next.is_upgrade_of(&self.mounted))?;
        feed.state().failure
    }

    pub(crate) fn state(&self) -> SourceState {
        let is_upgrading = self.newest_mount().is_upgrade_of(&self.mounted);
        let state = if is_upgrading { self.feed.state() } else { self.newest_feed().state() };
        let deadline = self.mounted.mount.deadline;
        if state.is_overdue(deadline) {
            return SourceState::Failed(overdue(deadline).to_string());
        }
        let exhaustion = self.mounted.instance.exhaustion().map(|cause| cause.to_string());
        match (state.busy_since, state.failure.or(exhaustion)) {
            (_, Some(failure)) => SourceState::Failed(failure),
            _ if self.listed.is_some() => SourceState::Ready,
            (None, None) if state.listed.is_none() => SourceState::Idle,
            _ => SourceState::Pending,
        }
    }
}

impl Snapshot {
    /// Refuses while a required source is not listed, and otherwise returns a note for each missing
    /// source that might have outranked `priority`.
    pub(crate) fn check_sources(&self, priority: i32) -> Result<Vec<String>> {
        let unlisted =
            self.layers.iter().filter(|layer| layer.listed.is_none() && layer.placement.disabled.is_none());
        let unlisted = unlisted.map(|layer| (&layer.mounted.name, &layer.mounted.mount, layer.state()));
        let failed = self
            .plan
            .failed
            .iter()
            .map(|it| (&it.name, &it.mount, SourceState::Failed(it.fault.message.clone())));
        let mut notes = Vec::new();
        for (name, mount, state) in unlisted.chain(failed) {
            let cause = if let SourceState::Failed(cause) = &state { cause } else { "it is not listed yet" };
            if mount.policy.required {
                let message = format!("no skill can be invoked without the source `{name}`: {cause}");
                return Err(Error::new(ErrorKind::SourceFailed, message));
            }
            if mount.priority > priority {
                notes.push(format!("the source `{name}` might have a skill of this name, but {cause}"));
            }
        }
        Ok(notes)
    }
}

pub(super) fn sources(snapshot: &Snapshot) -> Vec<SourceInfo> {
    let unloaded = |name: &String, mount: &Mount, state| SourceInfo {
        name: name.clone(),
        id: name.clone(),
        version: None,
        priority: mount.priority,
        trust: mount.trust,
        library: mount.code.file().map(Into::into),
        isolated: mount.isolation().is_some(),
        skills: 0,
        state,
    };
    let loaded = snapshot.layers.iter().map(|layer| {
        let provider = &layer.mounted.instance.provider;
        SourceInfo {
            id: provider.description.id.clone(),
            version: Some(provider.description.version.clone()),
            library: provider.library.clone(),
            skills: layer.records.len(),
            ..unloaded(&layer.mounted.name, &layer.mounted.mount, layer.state())
        }
    });
    let failed = snapshot.plan.failed.iter().map(|it| SourceInfo {
        id: it.id.clone(),
        ..unloaded(&it.name, &it.mount, SourceState::Failed(it.fault.message.clone()))
    });
    let mut sources: Vec<_> = loaded.chain(failed).collect();
    sources.sort_by_key(|source| Reverse(source.priority));
    sources
}

pub(super) fn upgrade_failed(name: &str, fault: Diagnostic) -> Diagnostic {
    let message = format!("`{name}` keeps its old build, since the new one failed: {}", fault.message);
    let mut diagnostic = Diagnostic::error("upgrade-failed", message);
    (diagnostic.path, diagnostic.hint) = (fault.path, fault.hint);
    diagnostic.about_mount(name)
}

pub(super) fn diagnostics(published: &Published, pool: &SourcePool) -> Vec<Diagnostic> {
    let snapshot = published.snapshot();
    let mut all = [&snapshot.setup.diagnostics[..], &snapshot.plan.diagnostics].concat();
    all.extend(snapshot.plan.failed.iter().map(|failed| failed.fault.clone().about_mount(&failed.name)));
    if let Some(file) = &snapshot.setup.settings.unknown_policy {
        let message = "the managed settings are not whole, so no skill or tool may run";
        all.push(
            Diagnostic::error("unknown-policy", message)
                .at(file)
                .with_hint("ask an administrator to mend them"),
        );
    }
    for layer in published.all_layers() {
        if let SourceState::Failed(cause) = layer.state() {
            let mut fault = Diagnostic::error(
                "source-failed",
                format!("the source `{}` failed: {cause}", layer.mounted.name),
            );
            fault.path.clone_from(&layer.mounted.instance.provider.library);
            all.push(fault.about_mount(&layer.mounted.name));
        }
        for diagnostic in layer.listed.iter().flat_map(|listed| &listed.diagnostics).cloned() {
            let is_placed =
                diagnostic.path.is_some() || diagnostic.skill().or(diagnostic.namespace()).is_some();
            all.push(if is_placed { diagnostic } else { diagnostic.about_mount(&layer.mounted.name) });
        }
        if let Some(cause) = layer.upgrade_failure() {
            let mut fault = Diagnostic::error("source-failed", cause);
            fault.path.clone_from(&layer.newest_mount().instance.provider.library);
            all.push(upgrade_failed(&layer.mounted.name, fault));
        }
        // An installed skill is found twice, in its folder and through its link.
        let mut files = foldhash::HashSet::default();
        for record in layer.records.iter().filter(|record| !record.diagnostics.is_empty()) {
            let file = record.entry.real_path.as_ref().or(record.entry.path.as_ref());
            if file.is_none() || files.insert((file, &record.entry.name, &record.entry.namespace)) {
                all.extend_from_slice(&record.diagnostics);
            }
        }
    }
    all.extend(published.nested.diagnostics());
    if let Some(reason) = published.stop_reason.get() {
        let message = format!("changes are no longer followed: {reason}");
        all.push(Diagnostic::error("reload-stopped", message).with_hint("open the rack again"));
    }
    all.extend_from_slice(snapshot.catalog.diagnostics());
    if let Some(reason) = pool.polling_reason() {
        all.push(Diagnostic::warning("polling", format!("changes are found by polling: {reason}")));
    }
    // A file that two mounts reach is reported once.
    let mut seen = foldhash::HashSet::default();
    all.retain(|diagnostic| seen.insert(diagnostic.clone()));
    all
}

//! Puts changes before the settings' `ConfigChange` hooks, and keeps in force what they refuse to replace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use futures_util::{StreamExt, stream};
use serde_json::{Map, Value, json};
use skillrack_catalog::{Record, Sortable};
use skillrack_model::HookEvent;
use skillrack_sdk::Document;

use super::events::is_same;
use super::layer::Guard;
use super::{Core, Event, Layer};
use crate::hooks::{ActiveHook, Occasion};
use crate::settings::{Role, Settings, SettingsFile};
use crate::source::read_document;
use crate::types::Trust;

const SKILLS: &str = "skills";
const HOOKS_AT_ONCE: usize = 8;

/// By settings file, the contents that a hook refused.
pub(super) type RefusedSettings = HashMap<PathBuf, Option<Map<String, Value>>>;

/// One skill before and after. At least one side is there.
struct Change {
    old: Option<Arc<Record>>,
    new: Option<Arc<Record>>,
    either: Arc<Record>,
}

impl Core {
    /// Returns `next`, less what a hook refuses. A source's first listing is no change.
    pub(super) async fn gate_layer(
        &self,
        settings: &Settings,
        previous: Option<&Layer>,
        mut next: Layer,
    ) -> Layer {
        let hooks = hooks_for(settings, SKILLS);
        if hooks.is_empty() {
            return next;
        }
        let mut guard = Guard::default();
        if let Some(previous) = previous.filter(|previous| previous.listed.is_some()) {
            let judged =
                stream::iter(changes(previous, &next)).map(|change| self.judge(&hooks, previous, change));
            let refused: Vec<_> =
                judged.buffered(HOOKS_AT_ONCE).collect::<Vec<_>>().await.into_iter().flatten().collect();
            if !refused.is_empty() {
                guard.refused =
                    refused.iter().map(|it| (it.either.entry.key.clone(), it.revision())).collect();
                let accepted =
                    next.records.iter().filter(|record| !guard.refused.contains_key(&record.entry.key));
                let records = accepted.cloned().chain(refused.into_iter().filter_map(|it| it.old));
                next.records = Sortable::sorted(records.map(Sortable::new).collect());
            }
        }
        if self.pool.is_watching() {
            guard.held = hold(previous, &next).await;
        }
        Layer { guard: Some(guard), ..next }
    }

    /// Returns the change if it is refused. A hook is asked about each revision once.
    async fn judge(&self, hooks: &[Arc<ActiveHook>], previous: &Layer, change: Change) -> Option<Change> {
        let record = &change.either;
        let earlier = previous.guard.as_ref().and_then(|guard| guard.refused.get(&record.entry.key));
        let is_refused = earlier == Some(&change.revision())
            || self.refuses(hooks, SKILLS, Some(&record.name), record.entry.path.as_deref(), true).await;
        is_refused.then_some(change)
    }

    /// Puts back the old contents of each settings file whose change a hook refuses.
    pub(super) async fn gate_settings(
        &self,
        settings: &Settings,
        before: &[SettingsFile],
        files: &mut [SettingsFile],
        refused: &mut RefusedSettings,
    ) {
        for file in files {
            let old = before.iter().find(|old| old.path == file.path).and_then(|old| old.contents.clone());
            let (source, can_refuse) = (file.role.change_source(), file.role != Role::Managed);
            let is_refused = old != file.contents
                && (refused.get(&file.path) == Some(&file.contents)
                    || self
                        .refuses(&hooks_for(settings, source), source, None, Some(&file.path), can_refuse)
                        .await);
            if is_refused {
                refused.insert(file.path.clone(), std::mem::replace(&mut file.contents, old));
            } else {
                refused.remove(&file.path);
            }
        }
    }

    async fn refuses(
        &self,
        hooks: &[Arc<ActiveHook>],
        source: &str,
        name: Option<&str>,
        path: Option<&Path>,
        can_refuse: bool,
    ) -> bool {
        let fields =
            json!({ "source": source, "file_path": path.map(Path::to_string_lossy), "skill_name": name });
        let occasion = Occasion { event: HookEvent::ConfigChange, session_id: "", fields };
        let outcome = self.hooks.run(hooks.to_vec(), occasion).await;
        let Some(reason) = outcome.block.filter(|_| can_refuse) else { return false };
        self.announce(Event::Blocked { name: name.map(Into::into), path: path.map(Into::into), reason });
        true
    }
}

impl Change {
    fn revision(&self) -> Option<String> {
        self.new.as_ref().map(|record| record.entry.revision.clone())
    }
}

fn hooks_for(settings: &Settings, source: &str) -> Vec<Arc<ActiveHook>> {
    let hooks = settings.hooks.iter();
    hooks.filter(|it| it.hook.event == HookEvent::ConfigChange && it.hook.matches(source)).cloned().collect()
}

fn changes(previous: &Layer, next: &Layer) -> Vec<Change> {
    let mut before: HashMap<_, _> =
        previous.records.iter().map(|record| (&record.entry.key, record)).collect();
    let mut changes = Vec::new();
    for record in next.records.iter() {
        let old = before.remove(&record.entry.key);
        if old.is_none_or(|old| !is_same(old, record)) {
            changes.push(Change { old: old.cloned(), new: Some(record.clone()), either: record.clone() });
        }
    }
    changes.extend(before.into_values().map(|old| Change {
        old: Some(old.clone()),
        new: None,
        either: old.clone(),
    }));
    changes
}

/// Returns the files of the records in force, reading those that `previous` does not hold. One that has
/// already changed again is left out, and so is whatever is not on this machine and would have to be fetched.
async fn hold(previous: Option<&Layer>, next: &Layer) -> HashMap<String, Arc<Document>> {
    let mounted = &next.mounted;
    let (mut held, mut unread) = (HashMap::default(), Vec::new());
    for record in
        next.records.iter().filter(|it| mounted.mount.trust != Trust::Remote || it.entry.path.is_some())
    {
        match previous.and_then(|layer| layer.held(&record.entry.key)) {
            Some(document) if document.revision == record.entry.revision => {
                held.insert(record.entry.key.clone(), document.clone());
            }
            _ if record.entry.volatile => {}
            _ => unread.push(record.clone()),
        }
    }
    if !unread.is_empty() {
        let read = mounted.call(move |source| {
            let read_one = |record: &Arc<Record>| {
                let document = read_document(source, &record.entry.key).ok()?;
                (document.revision == record.entry.revision)
                    .then(|| (record.entry.key.clone(), Arc::new(document)))
            };
            Ok(unread.iter().filter_map(read_one).collect::<Vec<_>>())
        });
        held.extend(read.await.unwrap_or_default());
    }
    held
}

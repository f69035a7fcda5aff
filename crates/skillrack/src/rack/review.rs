//! Puts changes before the settings' `ConfigChange` hooks. The old version stays in force until they
//! accept a change, so no reload has to wait for a hook.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use futures_util::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use skillrack_catalog::{Record, Sortable};
use skillrack_model::HookEvent;
use skillrack_sdk::Document;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;

use super::change_hooks::ChangeHooks;
use super::events::{Announcer, is_same};
use super::layer::Guard;
use super::{Event, Layer};
use crate::hooks::ActiveHook;
use crate::settings::{Settings, SettingsFile, SettingsLevel, Setup};
use crate::source::read_document;
use crate::types::Trust;

const SKILLS: &str = "skills";
const SKILL_HOOKS_AT_ONCE: usize = 8;

/// By settings file, the contents that a hook has refused or is still judging.
pub(super) type WithheldSettings = HashMap<PathBuf, (Option<Map<String, Value>>, Arc<Question>)>;

/// Whether one revision of one file may take effect. It is asked once.
pub(super) struct Question {
    hooks: Vec<Arc<ActiveHook>>,
    /// The `source` of the hook's input.
    source: &'static str,
    skill: Option<String>,
    path: Option<PathBuf>,
    can_refuse: bool,
    accepted: AtomicBool,
}

impl Question {
    pub(super) fn is_accepted(&self) -> bool {
        self.accepted.load(Ordering::SeqCst)
    }
}

/// Runs the hooks, in the background.
pub(super) struct ChangeReview {
    judge: Arc<Judge>,
    tasks: Mutex<JoinSet<()>>,
    /// Each task holds a receiver, so the channel is closed exactly when none runs.
    running: watch::Sender<()>,
}

struct Judge {
    runner: ChangeHooks,
    announcer: Announcer,
    skill_permits: Semaphore,
}

impl ChangeReview {
    pub(super) fn new(runner: ChangeHooks, announcer: Announcer) -> Self {
        let judge = Judge { runner, announcer, skill_permits: Semaphore::new(SKILL_HOOKS_AT_ONCE) };
        Self { judge: Arc::new(judge), tasks: Mutex::default(), running: watch::Sender::new(()) }
    }

    /// Starts on the questions of one reload, and calls `answered` once all have their answers.
    pub(super) fn ask(&self, questions: Vec<Arc<Question>>, answered: impl FnOnce() + Send + 'static) {
        if questions.is_empty() {
            return;
        }
        let (judge, running) = (self.judge.clone(), self.running.subscribe());
        let mut tasks = self.tasks.lock();
        while tasks.try_join_next().is_some() {}
        tasks.spawn(async move {
            let answers: Vec<_> = questions.iter().map(|question| judge.accepts(question)).collect();
            let answers: Vec<_> = stream::iter(answers).buffered(SKILL_HOOKS_AT_ONCE).collect().await;
            // All at once, so that one burst of changes stays one event.
            for (question, accepted) in questions.iter().zip(answers) {
                question.accepted.store(accepted, Ordering::SeqCst);
            }
            answered();
            drop(running);
        });
    }

    /// Waits until no question is open.
    pub(super) async fn finished(&self) {
        self.running.closed().await;
    }

    pub(super) fn cancel(&self) {
        self.tasks.lock().abort_all();
    }
}

impl Judge {
    async fn accepts(&self, question: &Question) -> bool {
        // A change to the settings does not queue behind those to skills.
        let _permit = if question.skill.is_some() { self.skill_permits.acquire().await.ok() } else { None };
        let path = question.path.as_ref().map(|path| path.to_string_lossy());
        let fields = json!({ "source": question.source, "file_path": path, "skill_name": question.skill });
        let outcome = AssertUnwindSafe(self.runner.run(question.hooks.clone(), fields)).catch_unwind().await;
        let block = match outcome {
            Ok(outcome) => outcome.block,
            Err(_) => Some("the host's code panicked while it ran a `ConfigChange` hook".into()),
        };
        let Some(reason) = block.filter(|_| question.can_refuse) else { return true };
        self.announcer.announce(Event::Blocked {
            name: question.skill.clone(),
            path: question.path.clone(),
            reason,
        });
        false
    }
}

/// Puts back the old contents of each settings file whose change no hook has accepted, and returns the
/// questions that are new. Managed settings take effect at once, and their hooks are only told.
pub(super) fn withhold_settings(
    before: &Setup,
    files: &mut [SettingsFile],
    withheld: &mut WithheldSettings,
) -> Vec<Arc<Question>> {
    let mut new_questions = Vec::new();
    for file in files {
        let earlier = withheld.remove(&file.path).filter(|(contents, _)| *contents == file.contents);
        let old = before.files.iter().find(|old| old.path == file.path).and_then(|old| old.contents.clone());
        let source = file.level.change_source();
        let hooks = hooks_for(&before.settings, source);
        if old == file.contents || (hooks.is_empty() && earlier.is_none()) {
            continue;
        }
        let question = earlier.map(|(_, question)| question).unwrap_or_else(|| {
            let (path, can_refuse) = (Some(file.path.clone()), file.level != SettingsLevel::Managed);
            let question =
                Arc::new(Question { hooks, source, skill: None, path, can_refuse, accepted: false.into() });
            new_questions.push(question.clone());
            question
        });
        if question.can_refuse && !question.is_accepted() {
            withheld.insert(file.path.clone(), (std::mem::replace(&mut file.contents, old), question));
        }
    }
    new_questions
}

/// Takes out of `next` the changes that no hook has accepted, and returns the questions that are new.
/// A source's first listing is no change. With `holds_files`, the files in force are kept in memory.
pub(super) async fn withhold_skills(
    settings: &Settings,
    previous: Option<&Layer>,
    next: &mut Layer,
    holds_files: bool,
) -> Vec<Arc<Question>> {
    let hooks = hooks_for(settings, SKILLS);
    if hooks.is_empty() {
        return Vec::new();
    }
    let (mut guard, mut new_questions, mut kept) = (Guard::default(), Vec::new(), Vec::new());
    if let Some(previous) = previous.filter(|previous| previous.listed.is_some()) {
        for Change { old, revision, record } in changes(previous, next) {
            let earlier = previous.guard.as_ref().and_then(|guard| guard.withheld.get(&record.entry.key));
            let question = match earlier {
                Some((asked_about, question)) if *asked_about == revision => question.clone(),
                _ => {
                    let question = Arc::new(Question {
                        hooks: hooks.clone(),
                        source: SKILLS,
                        skill: Some(record.name.to_string()),
                        path: record.entry.path.clone(),
                        can_refuse: true,
                        accepted: false.into(),
                    });
                    new_questions.push(question.clone());
                    question
                }
            };
            if !question.is_accepted() {
                guard.withheld.insert(record.entry.key.clone(), (revision, question));
                kept.extend(old);
            }
        }
    }
    if !guard.withheld.is_empty() {
        let accepted = next.records.iter().filter(|record| !guard.withheld.contains_key(&record.entry.key));
        next.records = Sortable::sorted(accepted.cloned().chain(kept).map(Sortable::new).collect());
    }
    if holds_files {
        guard.held = hold(previous, next).await;
    }
    next.guard = Some(Arc::new(guard));
    new_questions
}

/// One skill that was added, edited or removed.
struct Change {
    old: Option<Arc<Record>>,
    /// The new revision, unless it was removed.
    revision: Option<String>,
    /// The new record, or else the old one.
    record: Arc<Record>,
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
            changes.push(Change {
                old: old.cloned(),
                revision: Some(record.entry.revision.clone()),
                record: record.clone(),
            });
        }
    }
    changes.extend(before.into_values().map(|old| Change {
        old: Some(old.clone()),
        revision: None,
        record: old.clone(),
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

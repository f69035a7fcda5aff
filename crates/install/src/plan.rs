//! What a step would change, and whether that would lose anything.

use crate::contents::{Contents, Stamp};
use crate::folders::Slot;
use crate::lock::{self, Entry, Lock};
use crate::receipts::{Guard, Receipts};
use crate::{Error, ErrorKind, Folders, Result, Review, Watcher, commit};

/// How many skills a refusal names.
const MAX_NAMED: usize = 10;

/// The changes that a step would make.
#[non_exhaustive]
pub struct Plan {
    /// The skills that change, by name.
    pub changes: Vec<Change>,
    /// Why other skills are left as they are.
    pub failures: Vec<Error>,
    /// What else the user should know.
    pub notes: Vec<String>,
    /// Whether it brings in anything that no lock has pinned, so that a person must agree.
    pub needs_consent: bool,
    pub(crate) folders: Folders,
    pub(crate) force: bool,
}

/// What happens to one skill.
#[non_exhaustive]
pub struct Change {
    /// The skill.
    pub name: String,
    /// The kind of change.
    pub action: Action,
    /// Its entry in the lock before.
    pub old: Option<Entry>,
    /// Its entry in the lock afterwards.
    pub new: Option<Entry>,
    /// What is new in it, unless the lock already pins that.
    pub review: Option<Review>,
    /// The files of `new`.
    pub(crate) contents: Option<Contents>,
    /// A copy that another installer made, and that nobody has edited.
    pub(crate) replaces: Vec<Stamp>,
}

/// The kinds of [`Change`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// The skill is new to the lock.
    Add,
    /// Its entry changes.
    Update,
    /// Its folders are made to match its entry.
    Restore,
    /// It goes.
    Remove,
}

impl Action {
    /// Returns `add`, `update`, `restore` or `remove`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Update => "update",
            Self::Restore => "restore",
            Self::Remove => "remove",
        }
    }
}

impl Change {
    pub(crate) fn to(old: Option<&Entry>, new: Entry, contents: Contents) -> Self {
        let action = match old {
            None => Action::Add,
            Some(old) if *old == new => Action::Restore,
            Some(_) => Action::Update,
        };
        let removal = Self::removal(&new.name, old);
        Self { action, new: Some(new), contents: Some(contents), ..removal }
    }

    pub(crate) fn removal(name: &str, old: Option<&Entry>) -> Self {
        let (name, old) = (name.to_owned(), old.cloned());
        Self {
            name,
            action: Action::Remove,
            old,
            new: None,
            review: None,
            contents: None,
            replaces: Vec::new(),
        }
    }
}

impl Plan {
    pub(crate) fn new(folders: &Folders, force: bool) -> Self {
        let (changes, failures, notes) = Default::default();
        Self { changes, failures, notes, needs_consent: false, folders: folders.clone(), force }
    }

    /// Makes the changes. If that is cut short, each skill is wholly old or new, and `install` does the rest.
    pub fn apply(&self, watcher: &dyn Watcher) -> Result<()> {
        if self.changes.is_empty() {
            // Receipts only spare a later `--force`, so a folder that cannot be written is no failure.
            let _ = commit::tidy(&self.folders, watcher);
            return Ok(());
        }
        let _guard = Guard::for_writing(&self.folders, watcher)?;
        let lock = lock::read(&self.folders.lock_file())?.unwrap_or_default();
        let receipts = Receipts::read(&self.folders);
        let slots = self.inspect(&lock, &receipts)?;
        commit::run(self, &slots, lock, receipts, watcher)
    }

    pub(crate) fn fail(&mut self, failure: Error) {
        if self.failures.iter().all(|known| known.message != failure.message) {
            self.failures.push(failure);
        }
    }

    /// Refuses now what `apply` would refuse, so that nobody is asked in vain.
    pub(crate) fn checked(mut self, watcher: &dyn Watcher) -> Result<Self> {
        if watcher.must_stop() {
            return Err(Error::cancelled());
        }
        if self.changes.is_empty() && self.failures.len() == 1 {
            return Err(self.failures.remove(0));
        }
        self.changes.sort_by(|a, b| a.name.cmp(&b.name));
        if !self.changes.is_empty() {
            let _guard = Guard::for_reading(&self.folders, watcher)?;
            let lock = lock::read(&self.folders.lock_file())?.unwrap_or_default();
            self.inspect(&lock, &Receipts::read(&self.folders))?;
        }
        Ok(self)
    }

    /// Returns what is in each change's places, if all of it may be replaced.
    fn inspect(&self, lock: &Lock, receipts: &Receipts) -> Result<Vec<[Slot; 2]>> {
        let (mut all, mut edited, mut taken) = (Vec::new(), Vec::new(), Vec::new());
        for change in &self.changes {
            let Change { name, old, new, replaces, .. } = change;
            if lock.get(name) != old.as_ref() && lock.get(name) != new.as_ref() {
                let fault = ErrorKind::Stale.because("its line in the lock changed meanwhile").about(name);
                return Err(fault.with_hint("run the command again"));
            }
            let pinned = old.iter().chain(new).map(Entry::stamp);
            let known: Vec<_> = pinned.chain(replaces.iter().chain(receipts.of(name)).cloned()).collect();
            let slots = self.folders.slots(name);
            for (slot, folder) in slots.iter().zip([&self.folders.skills, &self.folders.links]) {
                if !self.force && !is_replaceable(slot, &known) {
                    let is_ours = old.is_some() || !receipts.of(name).is_empty();
                    let path = folder.join(name);
                    let shown = path.strip_prefix(&self.folders.base).unwrap_or(&path).display().to_string();
                    if is_ours { edited.push(shown) } else { taken.push(shown) }
                }
            }
            all.push(slots);
        }
        let (kind, cause, places) = match (edited.is_empty(), taken.is_empty()) {
            (true, true) => return Ok(all),
            (false, _) => (ErrorKind::LocalEdit, "local edits would be lost", edited),
            (true, false) => {
                (ErrorKind::NameTaken, "files that skillrack did not install are in the way", taken)
            }
        };
        let message = format!("{cause}, so nothing was changed: {}", listed(&places));
        Err(kind.because(message).with_hint("move them away, or pass --force to overwrite them"))
    }
}

pub(crate) fn is_replaceable(slot: &Slot, known: &[Stamp]) -> bool {
    match slot {
        Slot::Empty | Slot::Link | Slot::LinkAsText => true,
        Slot::Folder(stamp) => known.iter().any(|it| it.matches(stamp)),
        Slot::Other => false,
    }
}

/// Whether a place already holds this version of a skill, or the link to it.
pub(crate) fn is_in_place(slot: &Slot, wanted: &Stamp) -> bool {
    matches!(slot, Slot::Link) || matches!(slot, Slot::Folder(stamp) if stamp.matches(wanted))
}

pub(crate) fn listed(names: &[String]) -> String {
    match names.split_at_checked(MAX_NAMED) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

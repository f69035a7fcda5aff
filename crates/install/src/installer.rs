//! Works out what each command has to change.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use skillrack_git::Reference;

use crate::contents::{Contents, Stamp};
use crate::fetch::{self, Snapshot};
use crate::folders::Slot;
use crate::lock::{self, Entry, Lock, check_name};
use crate::plan::{is_in_place, is_replaceable, listed};
use crate::receipts::{Guard, Receipts};
use crate::source::{Location, Source, reference, with_slashes};
use crate::{Change, ErrorKind, Folders, Offered, Plan, Result, Review, Watcher, adopt, find};

/// Plans the steps for one lock.
pub struct Installer<'a> {
    folders: Folders,
    lock: Lock,
    has_lock: bool,
    force: bool,
    watcher: &'a dyn Watcher,
}

/// The skills of a source that has been fetched.
#[non_exhaustive]
pub struct Offer {
    /// The skills, shallowest first.
    pub skills: Vec<Offered>,
    /// The skill that the source's spelling names, as in `owner/repo@NAME`.
    pub named: Option<String>,
    origin: Origin,
    notes: Vec<String>,
}

/// How a skill's folders differ from the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    /// Its folder is not there.
    Missing,
    /// Its link for Claude Code is not there.
    Unlinked,
    /// It is a version that was installed before the lock changed.
    Outdated,
    /// It is no version that was installed.
    Edited,
    /// It was installed, and the lock no longer has it.
    Extra,
}

/// A source as it is now, with its spelling for the lock.
struct Origin {
    snapshot: Snapshot,
    source: String,
    reference: Option<String>,
}

/// A skill's new entry, and its files.
type Pinned = (Entry, Contents);

impl Difference {
    /// Returns its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Unlinked => "unlinked",
            Self::Outdated => "outdated",
            Self::Edited => "edited",
            Self::Extra => "extra",
        }
    }
}

impl Origin {
    fn pin(&self, name: &str, path: &str) -> Result<Pinned> {
        check_name(name)?;
        let contents = self.snapshot.skill(path).map_err(|error| error.about(name))?;
        let Stamp { digest, executables } = contents.stamp();
        let entry = Entry {
            name: name.into(),
            source: self.source.clone(),
            reference: self.reference.clone(),
            commit: self.snapshot.commit.clone(),
            path: path.into(),
            digest,
            executables,
        };
        Ok((entry, contents))
    }
}

impl<'a> Installer<'a> {
    /// Reads the lock. With `force`, its plans overwrite local edits and skills that it did not install.
    pub fn open(folders: Folders, force: bool, watcher: &'a dyn Watcher) -> Result<Self> {
        folders.check_confined()?;
        let lock = lock::read(&folders.lock_file())?;
        Ok(Self { folders, has_lock: lock.is_some(), lock: lock.unwrap_or_default(), force, watcher })
    }

    /// Fetches a source, as a user in `cwd` spelt it, and finds its skills.
    pub fn offer(&self, source: &str, cwd: &Path) -> Result<Offer> {
        let mut source = Source::parse(source, cwd)?;
        fetch::settle_reference(&mut source, self.watcher)?;
        let origin = self.fetch(&source.location, source.reference.as_ref())?;
        let (path, mut notes) = (if source.path.is_empty() { "." } else { &source.path }, Vec::new());
        let skills = find::skills(&origin.snapshot, path, &self.folders, &mut notes)?;
        if skills.is_empty() {
            notes.insert(0, format!("{} has no skill to install", origin.source));
            let hint = "a skill is a folder with a SKILL.md, apart from this project's own skill folders";
            return Err(ErrorKind::UnknownSkill.because(notes.join("\n")).with_hint(hint));
        }
        Ok(Offer { skills, named: source.skill, origin, notes })
    }

    /// Plans to install skills of an offer, each given by its name or its path.
    pub fn add(&self, offer: &Offer, chosen: &[String]) -> Result<Plan> {
        let mut plan = Plan { notes: offer.notes.clone(), ..Plan::new(&self.folders, self.force) };
        let (mut paths, mut pinned) = (BTreeMap::new(), Vec::new());
        for word in chosen {
            let Some(Offered { name, path, .. }) = Offered::named(&offer.skills, word) else {
                let names: Vec<_> = offer.skills.iter().map(|skill| skill.name.clone()).collect();
                let fault = ErrorKind::UnknownSkill.because(format!("the source has no skill `{word}`"));
                return Err(fault.with_hint(format!("it has {}", listed(&names))));
            };
            // Two names that differ only in case are one folder on most disks.
            if let Some(first) = paths.get(&name.to_lowercase()) {
                plan.notes
                    .extend((*first != path).then(|| format!("{path} is left out: {first} has its name")));
                continue;
            }
            paths.insert(name.to_lowercase(), path);
            if let Some(old) =
                self.lock.get(name).filter(|old| old.source != offer.origin.source && !self.force)
            {
                let fault =
                    ErrorKind::NameTaken.because(format!("`{name}` is installed from {}", old.source));
                return Err(fault.with_hint("remove it first, or pass --force to replace it"));
            }
            offer.origin.pin(name, path).map(|it| pinned.push(it)).unwrap_or_else(|it| plan.fail(it));
        }
        if !self.has_lock && self.folders.base.join(adopt::LOCK_FILE).exists() {
            plan.notes.push(format!(
                "to keep the skills of {} too, run `skillrack install` first",
                adopt::LOCK_FILE
            ));
        }
        self.propose(plan, pinned)
    }

    /// Plans to move skills to the newest commit of their references. No names means all.
    pub fn update(&self, names: &[String]) -> Result<Plan> {
        let mut sources = BTreeMap::<_, Vec<&Entry>>::new();
        for entry in self.entries(names)? {
            sources.entry((&entry.source, &entry.reference, entry.commit.is_some())).or_default().push(entry);
        }
        let (mut plan, mut pinned) = (Plan::new(&self.folders, self.force), Vec::new());
        for entries in sources.values() {
            match self.fetch(&entries[0].location(&self.folders.base)?, entries[0].wanted()?.as_ref()) {
                Ok(origin) => {
                    for Entry { name, path, source, .. } in entries {
                        match self.locate(&origin, name, Some(path)).and_then(|path| origin.pin(name, &path))
                        {
                            Ok((entry, contents)) => {
                                pinned.push((Entry { source: source.clone(), ..entry }, contents))
                            }
                            Err(failure) => plan.fail(failure),
                        }
                    }
                }
                Err(failure) => plan.fail(failure),
            }
        }
        self.propose(plan, pinned)
    }

    /// Plans to take skills out.
    pub fn remove(&self, names: &[String]) -> Result<Plan> {
        let changes = self.entries(names)?.into_iter().map(|entry| Change::removal(&entry.name, Some(entry)));
        Plan { changes: changes.collect(), ..Plan::new(&self.folders, self.force) }.checked(self.watcher)
    }

    /// Plans to make the folders match the lock. With no lock, it adopts that of the `skills` program.
    pub fn install(&self) -> Result<Plan> {
        if let Some(records) = if self.has_lock { None } else { adopt::read(&self.folders.base)? } {
            return self.adopt(&records);
        }
        let (mut plan, mut wanted) = (Plan::new(&self.folders, self.force), Vec::new());
        for (name, difference) in self.differences()? {
            let Some(entry) = self.lock.get(&name) else {
                plan.changes.push(Change::removal(&name, None));
                continue;
            };
            let installed = self.installed(&name).filter(|_| difference == Difference::Unlinked);
            match installed.filter(|contents| contents.stamp().matches(&entry.stamp())) {
                Some(contents) => plan.changes.push(Change::to(Some(entry), entry.clone(), contents)),
                None => wanted.push(entry),
            }
        }
        for (name, outcome) in fetch::locked(&wanted, &self.folders.base, self.watcher) {
            let entry = &self.lock[&name];
            match outcome {
                Ok(contents) => plan.changes.push(Change::to(Some(entry), entry.clone(), contents)),
                Err(failure) => plan.fail(failure),
            }
        }
        plan.checked(self.watcher)
    }

    /// Compares the folders with the lock, without fetching or writing.
    pub fn differences(&self) -> Result<Vec<(String, Difference)>> {
        self.entries(&[])?;
        let _guard = Guard::for_reading(&self.folders, self.watcher)?;
        if lock::read(&self.folders.lock_file())?.as_ref() != Some(&self.lock) {
            return Err(ErrorKind::Stale
                .because("the lock changed meanwhile")
                .with_hint("run the command again"));
        }
        let receipts = Receipts::read(&self.folders);
        let locked =
            self.lock.values().filter_map(|it| Some((it.name.clone(), self.compare(it, &receipts)?)));
        // An edited skill that has left the lock is now the user's own.
        let extra = receipts.skills.iter().filter(|(name, known)| {
            let is_leftover = |slots: [Slot; 2]| {
                let is_there = |slot: &Slot| !matches!(slot, Slot::Empty);
                let places = if self.folders.has_links() { &slots[..] } else { &slots[..1] };
                places.iter().any(is_there) && places.iter().all(|slot| is_replaceable(slot, known))
            };
            !self.lock.contains_key(*name) && is_leftover(self.folders.slots(name))
        });
        Ok(locked.chain(extra.map(|(name, _)| (name.clone(), Difference::Extra))).collect())
    }

    fn compare(&self, entry: &Entry, receipts: &Receipts) -> Option<Difference> {
        let (stamp, slots) = (entry.stamp(), self.folders.slots(&entry.name));
        let differs = |slot: &&Slot| !is_in_place(slot, &stamp);
        if slots.iter().filter(differs).any(|slot| !is_replaceable(slot, receipts.of(&entry.name))) {
            return Some(Difference::Edited);
        }
        match &slots {
            [Slot::Empty, _] => Some(Difference::Missing),
            [skill, _] if differs(&skill) => Some(Difference::Outdated),
            [_, link] => differs(&link).then_some(Difference::Unlinked),
        }
    }

    /// Either every skill is adopted or none, since a lock of ours ends the adopting.
    fn adopt(&self, records: &BTreeMap<String, adopt::Record>) -> Result<Plan> {
        let (mut plan, mut origins) = (Plan::new(&self.folders, self.force), BTreeMap::new());
        let mut names = HashSet::new();
        for (own_name, record) in records {
            let name = adopt::folder_name(own_name)?;
            let Some(location) = record.location(&self.folders.base)? else {
                plan.notes
                    .push(format!("`{name}` is not adopted: its `sourceType` is `{}`", record.source_type));
                continue;
            };
            if !names.insert(name.clone()) {
                return Err(ErrorKind::BadLock.because(format!("{} has `{name}` twice", adopt::LOCK_FILE)));
            }
            let key = (location.record(&self.folders.base), &record.reference);
            if !origins.contains_key(&key) {
                let wanted = record.reference.as_deref().map(reference).transpose()?;
                origins.insert(key.clone(), self.fetch(&location, wanted.as_ref())?);
            }
            let origin = &origins[&key];
            let (entry, contents) = origin.pin(&name, &self.locate(origin, own_name, record.path())?)?;
            let installed = self.installed(&name);
            // That program leaves this file out of its copy.
            let mut as_copied = contents.clone();
            as_copied.files.remove("metadata.json");
            let is_unedited =
                |it: &&Contents| record.pins(it) || it.stamp().digest == as_copied.stamp().digest;
            let replaces = installed.iter().filter(is_unedited).map(Contents::stamp).collect();
            let mut review = None;
            if !record.vouches_for(&contents) {
                plan.notes.push(format!("`{name}` may have changed since {} was written", adopt::LOCK_FILE));
                plan.needs_consent = true;
                review = Some(Review::of(installed.as_ref(), &contents).map_err(|it| it.about(&name))?);
            }
            plan.changes.push(Change { review, replaces, ..Change::to(None, entry, contents) });
        }
        if plan.changes.is_empty() && !plan.notes.is_empty() {
            let fault = ErrorKind::SourceFailed.because(plan.notes.join("\n"));
            return Err(fault.with_hint("only skills from git or from a folder can be adopted"));
        }
        plan.checked(self.watcher)
    }

    /// Adds to the plan those of the skills that are not yet as wanted, each with its review.
    fn propose(&self, mut plan: Plan, pinned: Vec<Pinned>) -> Result<Plan> {
        let receipts = Receipts::read(&self.folders);
        let is_new_version = |old: &&Entry, new: &Entry| old.stamp() != new.stamp();
        let replaced = pinned
            .iter()
            .filter_map(|(new, _)| self.lock.get(&new.name).filter(|old| is_new_version(old, new)));
        let absent: Vec<_> = replaced.filter(|old| self.installed(&old.name).is_none()).collect();
        let mut fetched = fetch::locked(&absent, &self.folders.base, self.watcher);
        for (mut new, contents) in pinned {
            let old = self.lock.get(&new.name);
            // A commit that leaves the skill as it was leaves its line as it was.
            if let Some(old) = old.filter(|old| Entry { commit: old.commit.clone(), ..new.clone() } == **old)
            {
                new = old.clone();
                match self.compare(old, &receipts) {
                    None => continue,
                    Some(Difference::Edited) if !self.force => {
                        plan.notes.push(format!("`{}` has local edits, and nothing newer", old.name));
                        continue;
                    }
                    Some(_) => {}
                }
            }
            let mut change = Change::to(old, new, contents);
            if let Some(contents) = change.contents.as_ref().filter(|_| change.old != change.new) {
                let before = old.map(|old| {
                    self.installed(&old.name).or_else(|| fetched.remove(&old.name)?.ok()).unwrap_or_default()
                });
                match Review::of(before.as_ref(), contents) {
                    Ok(review) => change.review = Some(review),
                    Err(failure) => {
                        plan.fail(failure.about(&change.name));
                        continue;
                    }
                }
                plan.needs_consent = true;
            }
            plan.changes.push(change);
        }
        plan.checked(self.watcher)
    }

    fn fetch(&self, location: &Location, reference: Option<&Reference>) -> Result<Origin> {
        Ok(Origin {
            snapshot: Snapshot::newest(location, reference, self.watcher)?,
            source: location.record(&self.folders.base),
            reference: reference.map(|it| it.as_str().to_owned()),
        })
    }

    /// Returns the skill's folder in its source, where it may have moved.
    fn locate(&self, origin: &Origin, name: &str, path: Option<&str>) -> Result<String> {
        match path.map(|path| origin.snapshot.folder(path)) {
            // The author may have left a link in its old place, and a lock holds the real one.
            Some(Ok(folder)) => {
                let path = with_slashes(folder.strip_prefix(&origin.snapshot.root).unwrap_or(&folder));
                return Ok(if path.is_empty() { ".".into() } else { path });
            }
            Some(Err(fault)) if fault.kind != ErrorKind::NotFound => return Err(fault.about(name)),
            _ => {}
        }
        let skills = find::skills(&origin.snapshot, ".", &self.folders, &mut Vec::new())?;
        Offered::named(&skills, name).map(|skill| skill.path.clone()).ok_or_else(|| {
            ErrorKind::UnknownSkill.because(format!("{} no longer has `{name}`", origin.source))
        })
    }

    fn installed(&self, name: &str) -> Option<Contents> {
        let folder = Some(self.folders.skills.join(name)).filter(|folder| !folder.is_symlink())?;
        Contents::read(&folder).ok().filter(|contents| !contents.files.is_empty())
    }

    /// Returns the entries with these names, or all of them.
    fn entries(&self, names: &[String]) -> Result<Vec<&Entry>> {
        let file = self.folders.lock_file();
        if !self.has_lock {
            let hint = match self.folders.base.join(adopt::LOCK_FILE).exists() {
                true => "`skillrack install` makes one from skills-lock.json",
                false => "`skillrack add SOURCE` starts one",
            };
            return Err(ErrorKind::NotFound
                .because(format!("there is no {}", file.display()))
                .with_hint(hint));
        }
        if let Some(name) = names.iter().find(|name| !self.lock.contains_key(*name)) {
            let fault = ErrorKind::UnknownSkill.because(format!("{} has no skill `{name}`", file.display()));
            let known: Vec<_> = self.lock.keys().cloned().collect();
            return Err(if known.is_empty() {
                fault
            } else {
                fault.with_hint(format!("it has {}", listed(&known)))
            });
        }
        Ok(self.lock.values().filter(|entry| names.is_empty() || names.contains(&entry.name)).collect())
    }
}

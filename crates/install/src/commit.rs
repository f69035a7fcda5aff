//! Writes a plan, in an order that a kill or a full disk cannot spoil.
//!
//! 1. Everything that needs space is written to a staging folder.
//! 2. The receipts take in both the old and the new version of each skill.
//! 3. The lock is replaced. From here on, `install` finishes the step.
//! 4. Each folder and link is renamed into its place.
//! 5. The receipts forget the old versions.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::cannot;
use crate::folders::Slot;
use crate::lock::{self, Entry, Lock};
use crate::plan::is_in_place;
use crate::receipts::{Guard, RECEIPTS_FILE, Receipts};
use crate::{Change, Error, Folders, Plan, Result, Watcher};

/// Only the holder of the guard has one, so what is found there was left by a run that was killed.
struct Staging(PathBuf);

/// One place's turn to change.
struct Move<'a> {
    change: &'a Change,
    /// `None` empties the place.
    staged: Option<PathBuf>,
    place: PathBuf,
}

pub(crate) fn run(
    plan: &Plan,
    slots: &[[Slot; 2]],
    old_lock: Lock,
    mut during: Receipts,
    watcher: &dyn Watcher,
) -> Result<()> {
    let folders = &plan.folders;
    let unwritable = cannot("write to", &folders.work);
    let staging = Staging::new(folders).map_err(&unwritable)?;
    let (mut lock, mut after, mut moves) = (old_lock.clone(), during.clone(), Vec::new());
    for (change, slots) in plan.changes.iter().zip(slots) {
        if watcher.must_stop() {
            return Err(Error::cancelled());
        }
        watcher.progress(&format!("Writing {}", change.name));
        staging.stage(folders, change, slots, &mut moves).map_err(&unwritable)?;
        let found =
            slots.iter().filter_map(|slot| if let Slot::Folder(it) = slot { Some(it.clone()) } else { None });
        during
            .skills
            .insert(change.name.clone(), found.chain(change.new.as_ref().map(Entry::stamp)).collect());
        if let Some(entry) = &change.new {
            lock.insert(entry.name.clone(), entry.clone());
            after.skills.insert(entry.name.clone(), vec![entry.stamp()]);
        } else {
            lock.remove(&change.name);
            after.skills.remove(&change.name);
        }
    }
    let new_lock = (lock != old_lock).then(|| staging.lock(&lock)).transpose().map_err(&unwritable)?;
    let during = staging.receipts("during", &during).map_err(&unwritable)?;
    let after = staging.receipts("after", &after).map_err(&unwritable)?;
    folders.make().map_err(cannot("create the folders in", &folders.base))?;

    fs::rename(during, folders.work.join(RECEIPTS_FILE)).map_err(&unwritable)?;
    if let Some(new_lock) = new_lock {
        let file = folders.lock_file();
        let file = dunce::canonicalize(&file).unwrap_or(file);
        fs::rename(new_lock, &file).map_err(cannot("write", &file))?;
    }
    for (index, step) in moves.iter().enumerate() {
        step.make(folders, &staging.0.join(format!("old-{index}"))).map_err(|cause| {
            cannot("replace", &step.place)(cause).with_hint("`skillrack install` finishes the step")
        })?;
    }
    fs::rename(after, folders.work.join(RECEIPTS_FILE)).map_err(&unwritable)
}

/// Brings the receipts up to date where the skills came some other way, as through git.
pub(crate) fn tidy(folders: &Folders, watcher: &dyn Watcher) -> Result<()> {
    let due = || -> Result<Option<Receipts>> {
        let Some(lock) = lock::read(&folders.lock_file())? else { return Ok(None) };
        let old = Receipts::read(folders);
        let mut new = old.clone();
        for (name, stamp) in lock.iter().map(|(name, entry)| (name, entry.stamp())) {
            let is_recorded = old.of(name) == std::slice::from_ref(&stamp);
            if !is_recorded && folders.slots(name).iter().all(|slot| is_in_place(slot, &stamp)) {
                new.skills.insert(name.clone(), vec![stamp]);
            }
        }
        let is_gone = |name: &str| matches!(folders.slots(name), [Slot::Empty, Slot::Empty]);
        new.skills.retain(|name, _| lock.contains_key(name) || !is_gone(name));
        Ok((new != old || Staging::path(folders).exists()).then_some(new))
    };
    if due()?.is_none() {
        return Ok(());
    }
    let _guard = Guard::for_writing(folders, watcher)?;
    let Some(receipts) = due()? else { return Ok(()) };
    let write = || {
        let staging = Staging::new(folders)?;
        fs::rename(staging.receipts("after", &receipts)?, folders.work.join(RECEIPTS_FILE))
    };
    write().map_err(cannot("write to", &folders.work))
}

impl Staging {
    fn path(folders: &Folders) -> PathBuf {
        folders.work.join("staging")
    }

    fn new(folders: &Folders) -> io::Result<Self> {
        let path = Self::path(folders);
        let _ = fs::remove_dir_all(&path);
        fs::create_dir(&path).map(|()| Self(path))
    }

    fn stage<'a>(
        &self,
        folders: &Folders,
        change: &'a Change,
        [skill, link]: &[Slot; 2],
        moves: &mut Vec<Move<'a>>,
    ) -> io::Result<()> {
        let name = &change.name;
        let (folder_place, link_place) = (folders.skills.join(name), folders.links.join(name));
        let Some((entry, contents)) = change.new.as_ref().zip(change.contents.as_ref()) else {
            moves.extend([link_place, folder_place].map(|place| Move { change, staged: None, place }));
            return Ok(());
        };
        if !is_in_place(skill, &entry.stamp()) {
            let staged = self.0.join(format!("skill-{name}"));
            contents.write(&staged)?;
            moves.push(Move { change, staged: Some(staged), place: folder_place });
        }
        if !is_in_place(link, &entry.stamp()) {
            let staged = self.0.join(format!("link-{name}"));
            folders.link_or_copy(name, &staged, contents)?;
            moves.push(Move { change, staged: Some(staged), place: link_place });
        }
        Ok(())
    }

    fn lock(&self, lock: &Lock) -> io::Result<PathBuf> {
        let path = self.0.join("lock");
        let mut file = File::create(&path)?;
        file.write_all(lock::text(lock)?.as_bytes())?;
        file.sync_all().map(|()| path)
    }

    fn receipts(&self, name: &str, receipts: &Receipts) -> io::Result<PathBuf> {
        let path = self.0.join(name);
        fs::write(&path, serde_json::to_vec(receipts)?).map(|()| path)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

impl Move<'_> {
    fn make(&self, folders: &Folders, aside: &Path) -> io::Result<()> {
        match self.by_renaming(aside) {
            // `.claude` may be a volume of its own, as in a container.
            Err(cause)
                if cause.kind() == io::ErrorKind::CrossesDevices
                    && !self.place.starts_with(&folders.skills) =>
            {
                let _ = fs::remove_file(&self.place).or_else(|_| fs::remove_dir_all(&self.place));
                let mut contents = self.change.contents.iter();
                contents.try_for_each(|it| folders.link_or_copy(&self.change.name, &self.place, it))
            }
            outcome => outcome,
        }
    }

    fn by_renaming(&self, aside: &Path) -> io::Result<()> {
        if self.place.symlink_metadata().is_ok() {
            #[cfg(target_os = "linux")]
            if let Some(staged) = &self.staged {
                use rustix::fs::{CWD, RenameFlags, renameat_with};
                // An agent that is reading never finds the skill missing.
                if renameat_with(CWD, staged, CWD, &self.place, RenameFlags::EXCHANGE).is_ok() {
                    return Ok(());
                }
            }
            fs::rename(&self.place, aside)?;
        }
        let Some(staged) = &self.staged else { return Ok(()) };
        fs::rename(staged, &self.place).inspect_err(|_| _ = fs::rename(aside, &self.place))
    }
}

//! Keeps the system's watches in step with the routes. Only this module knows of `notify`.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::event::ModifyKind;
use notify::{Config, ErrorKind, EventKind, EventKindMask, PathOp, RecommendedWatcher, Watcher as _};
use parking_lot::Mutex;

use crate::inbox::{Inbox, Mail, Touch};
use crate::registry::{Hit, Interest};
use crate::routes::Routes;

/// How many watches to change in one request. After each failure the rest of a request is sent again.
const BATCH_SIZE: usize = 256;

/// FSEvents allows a process about 20 roots, and only a recursive watch shares its root with those below it.
/// It reports a root's whole tree either way, so there all watches are recursive, and events are filtered.
const WATCHES_RECURSIVELY: bool = cfg!(target_os = "macos");

/// The folders whose events are wanted. It is kept only where watches are recursive.
type WantedFolders = HashSet<Arc<Path>>;

/// The system's events. Each `Err` here is the reason why polling must take over.
pub(crate) struct Native {
    system: RecommendedWatcher,
    routes: Routes,
    wanted: Arc<Mutex<WantedFolders>>,
    max_watches: Option<usize>,
    inbox: Arc<Inbox>,
}

impl Native {
    pub(crate) fn start(inbox: Arc<Inbox>, max_watches: Option<usize>) -> Result<Self, String> {
        let wanted = Arc::<Mutex<WantedFolders>>::default();
        let handler = {
            let (inbox, wanted) = (inbox.clone(), wanted.clone());
            move |event: notify::Result<notify::Event>| {
                if !WATCHES_RECURSIVELY || event.as_ref().map_or(true, |it| is_wanted(it, &wanted.lock())) {
                    inbox.post(|mail| deliver(event, mail));
                }
            }
        };
        // The core kinds leave out reading, which would make each reload cause the next.
        let system =
            RecommendedWatcher::new(handler, Config::default().with_event_kinds(EventKindMask::CORE))
                .map_err(|error| format!("file events are unavailable: {error}"))?;
        Ok(Self { system, routes: Routes::default(), wanted, max_watches, inbox })
    }

    pub(crate) fn watch_count(&self) -> usize {
        self.routes.watch_count()
    }

    pub(crate) fn update(
        &mut self,
        added: Vec<Arc<Interest>>,
        removed: &[Arc<Interest>],
    ) -> Result<(), String> {
        removed.iter().for_each(|interest| _ = self.routes.remove(interest));
        added.into_iter().for_each(|interest| self.routes.add(interest));
        self.commit()
    }

    /// Follows the changes that the mail tells of, and returns the targets that they concern.
    pub(crate) fn absorb(&mut self, mail: Mail) -> Result<Vec<Hit>, String> {
        if let Some(reason) = mail.failure {
            return Err(reason);
        }
        let hits = if mail.overflowed { self.routes.retrace_all() } else { self.routes.touch(mail.touched) };
        self.commit()?;
        Ok(hits)
    }

    fn commit(&mut self) -> Result<(), String> {
        let plan = self.routes.plan();
        if let Some(limit) = self.max_watches.filter(|limit| self.watch_count() > *limit) {
            return Err(format!("{} folders need watching, and the limit is {limit}", self.watch_count()));
        }
        if WATCHES_RECURSIVELY {
            let mut wanted = self.wanted.lock();
            plan.unwatch.iter().for_each(|folder| _ = wanted.remove(folder));
            wanted.extend(plan.watch.iter().cloned());
        }
        let unwatch = plan.unwatch.iter().map(|folder| PathOp::unwatch(&**folder));
        let watch = plan.watch.iter().map(|folder| match WATCHES_RECURSIVELY {
            true => PathOp::watch_recursive(&**folder),
            false => PathOp::watch_non_recursive(&**folder),
        });
        let mut operations = unwatch.chain(watch).peekable();
        while operations.peek().is_some() {
            self.apply(operations.by_ref().take(BATCH_SIZE).collect())?;
        }

        // Each new name was looked up before its folder was watched, so no event covers the time between.
        for path in plan.looked_up {
            if self.routes.is_hidden(&path) {
                return Err(format!("the folder that holds {} may not be watched", path.display()));
            }
            if self.routes.is_stale(&path) {
                self.inbox.post(|mail| mail.touch(path.to_path_buf(), Touch::Replaced));
            }
        }
        Ok(())
    }

    fn apply(&mut self, mut operations: Vec<PathOp>) -> Result<(), String> {
        while let Err(failure) = self.system.update_paths(operations) {
            match failure.origin {
                // The system drops the watch of a deleted folder by itself.
                Some(PathOp::Unwatch(_)) => {}
                Some(operation) => self.tolerate(operation.as_path(), &failure.source)?,
                None => return Err(format!("file events failed: {}", failure.source)),
            }
            operations = failure.remaining;
        }
        Ok(())
    }

    /// Accepts a failure to watch `folder` if that loses no change.
    fn tolerate(&mut self, folder: &Path, error: &notify::Error) -> Result<(), String> {
        let cause = match &error.kind {
            ErrorKind::MaxFilesWatch => {
                let hint = if cfg!(target_os = "linux") { " (see fs.inotify.max_user_watches)" } else { "" };
                return Err(format!("the system has no more file watches{hint}"));
            }
            ErrorKind::PathNotFound => io::ErrorKind::NotFound,
            ErrorKind::Io(error) => error.kind(),
            _ => io::ErrorKind::Other,
        };
        match cause {
            // It has just gone, which its parent will report.
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {}
            io::ErrorKind::PermissionDenied => self.routes.mark_forbidden(folder),
            _ => return Err(format!("{} cannot be watched: {error}", folder.display())),
        }
        Ok(())
    }
}

/// Whether watches that are not recursive would have given this event.
fn is_wanted(event: &notify::Event, folders: &WantedFolders) -> bool {
    event.need_rescan()
        || event.paths.iter().any(|path| path.ancestors().take(2).any(|it| folders.contains(it)))
}

fn deliver(event: notify::Result<notify::Event>, mail: &mut Mail) {
    let event = match event {
        Ok(event) => event,
        Err(error) => return mail.failure = Some(format!("file events failed: {error}")),
    };
    mail.overflowed |= event.need_rescan();
    let touch = match event.kind {
        EventKind::Access(_) => return,
        EventKind::Modify(ModifyKind::Any | ModifyKind::Data(_) | ModifyKind::Metadata(_)) => Touch::Altered,
        _ => Touch::Replaced,
    };
    event.paths.into_iter().for_each(|path: PathBuf| mail.touch(path, touch));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_a_recursive_watch_only_a_wanted_folder_and_its_own_entries_count() {
        let folders = WantedFolders::from([Path::new("/a/b").into()]);
        let at = |path: &str| notify::Event::new(EventKind::Any).add_path(path.into());
        for (path, expected) in
            [("/a/b", true), ("/a/b/c", true), ("/a/b/c/d", false), ("/a/bc", false), ("/a", false)]
        {
            assert_eq!(is_wanted(&at(path), &folders), expected, "{path}");
        }
        assert!(is_wanted(&at("/a").set_flag(notify::event::Flag::Rescan), &folders));
    }

    #[test]
    fn the_systems_overflow_and_failure_reach_the_mail() {
        let mut mail = Mail::default();
        deliver(Ok(notify::Event::new(EventKind::Other).set_flag(notify::event::Flag::Rescan)), &mut mail);
        assert!(mail.overflowed && mail.failure.is_none());
        deliver(Err(notify::Error::generic("gone")), &mut mail);
        assert_eq!(mail.failure.as_deref(), Some("file events failed: gone"));
    }
}

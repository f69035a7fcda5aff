//! Empty folders that stand where a protected path does not exist yet.
//!
//! Only what exists can be mounted read-only, so without them a command could create `.claude/settings.json`
//! in a project that has no `.claude`. Removing one lifts the mount in every sandbox. So each run holds a shared
//! lock on the writable folder, and the last one to leave removes them.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::layout::Layout;

/// The sticky bit tells a placeholder from a user's own empty folder, even after a crash.
const MARK: u32 = 0o1000;
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// For each writable folder, its lock and the paths in it that may be placeholders.
#[derive(Default)]
pub(super) struct Placeholders(BTreeMap<PathBuf, (File, Vec<PathBuf>)>);

impl Placeholders {
    /// Makes every protected path exist that the command could otherwise create.
    pub(super) fn create(&mut self, layout: &mut Layout) -> io::Result<()> {
        for (root, path) in layout.protected_in_writable() {
            if !self.0.contains_key(&root) {
                self.0.insert(root.clone(), (lock_shared(&root)?, Vec::new()));
            }
            let Some((_, listed)) = self.0.get_mut(&root) else { continue };
            let levels: Vec<_> = path.ancestors().take_while(|level| *level != root).collect();
            for level in levels.into_iter().rev() {
                match DirBuilder::new().mode(MARK | 0o777).create(level) {
                    Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                        // What stands in the way must stay so, or the command could clear it away.
                        layout.protect(level.parent().unwrap_or(&root));
                        break;
                    }
                    _ => listed.push(level.to_owned()),
                }
            }
        }
        Ok(())
    }

    pub(super) fn remove(self) {
        for (lock, mut listed) in self.0.into_values() {
            if lock.unlock().is_err() || lock.try_lock().is_err() {
                continue;
            }
            listed.sort();
            for path in listed.iter().rev() {
                let Ok(found) = path.symlink_metadata() else { continue };
                let mode = found.permissions().mode();
                // A shared folder, such as `/var/tmp`, has the sticky bit for a reason of its own.
                if found.is_dir() && mode & MARK != 0 && fs::remove_dir(path).is_err() && mode & 0o022 == 0 {
                    let _ = fs::set_permissions(path, Permissions::from_mode(mode & !MARK));
                }
            }
            let _ = lock.unlock();
        }
    }
}

fn lock_shared(folder: &Path) -> io::Result<File> {
    let (lock, start) = (File::open(folder)?, Instant::now());
    // Where folders cannot be locked, the lock for removing cannot be had either.
    while let Err(TryLockError::WouldBlock) = lock.try_lock_shared() {
        if start.elapsed() > LOCK_TIMEOUT {
            return Err(io::Error::other(format!("another program holds a lock on {}", folder.display())));
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(lock)
}

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use skillrack_files::{Extractor, MAX_FILES, list_folder};
use skillrack_sdk::{Error, ErrorKind, FileInfo, Result};
use tempfile::{TempDir, tempdir};

fn files(paths: &[&str]) -> Result<Vec<(FileInfo, Vec<u8>)>> {
    let info = |path: &str| FileInfo::new(path, path.len() as u64).with_executable(path.ends_with(".sh"));
    Ok(paths.iter().map(|path| (info(path), path.as_bytes().to_vec())).collect())
}

fn set_up() -> (TempDir, Extractor) {
    let base = tempdir().unwrap();
    let extractor = Extractor::new(base.path().to_owned());
    (base, extractor)
}

fn folder_of(
    extractor: &Extractor,
    id: &str,
    name: &str,
    fetch: impl FnOnce() -> Result<Vec<(FileInfo, Vec<u8>)>>,
) -> Result<PathBuf> {
    extractor.folder(id, Some("1"), name, fetch).map(|folder| folder.path().to_owned())
}

fn extract(extractor: &Extractor, id: &str) -> PathBuf {
    folder_of(extractor, id, "demo", || files(&["a.md", "bin/run.sh"])).unwrap()
}

fn root_of(folder: &Path) -> &Path {
    folder.ancestors().nth(2).unwrap()
}

fn count(folder: impl AsRef<Path>) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn nothing_is_on_disk_before_the_first_call_or_after_the_drop() {
    let scratch = tempdir().unwrap();
    let base = scratch.path().join("base");
    let extractor = Extractor::new(base.clone());
    extractor.remove();
    assert!(!base.exists());

    assert_eq!(fs::read(extract(&extractor, "1").join("bin/run.sh")).unwrap(), b"bin/run.sh");
    drop(extractor);
    assert_eq!(count(base), 0);
}

#[test]
fn fifty_concurrent_calls_extract_once() {
    let (_base, extractor) = set_up();
    let (start, fetches) = (Barrier::new(50), AtomicUsize::new(0));
    let call = || {
        start.wait();
        let fetch = || {
            fetches.fetch_add(1, Ordering::SeqCst);
            files(&["a.md"])
        };
        let folder = folder_of(&extractor, "1", "demo", fetch).unwrap();
        assert_eq!(fs::read(folder.join("a.md")).unwrap(), b"a.md");
        folder
    };
    let folders: Vec<PathBuf> = thread::scope(|scope| {
        let threads: Vec<_> = (0..50).map(|_| scope.spawn(call)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(fetches.into_inner(), 1);
    assert!(folders.iter().all(|folder| *folder == folders[0]));
    assert_eq!(count(root_of(&folders[0])), 1);
}

#[test]
fn a_fetch_under_way_holds_up_no_other_skill() {
    let (_base, extractor) = set_up();
    let slow = folder_of(&extractor, "slow", "demo", || {
        thread::scope(|scope| scope.spawn(|| extract(&extractor, "quick")).join().unwrap());
        files(&[])
    });
    assert_eq!(count(root_of(&slow.unwrap())), 2);
}

#[test]
fn a_failure_leaves_nothing_and_can_be_retried() {
    let (base, extractor) = set_up();
    let attempt = |files| folder_of(&extractor, "1", "demo", || files).unwrap_err();
    assert_eq!(attempt(Err(Error::unavailable("offline"))), Error::unavailable("offline"));
    assert_eq!(attempt(files(&["a"; MAX_FILES + 1])).kind(), ErrorKind::TooLarge);
    for path in ["../x", "a/../../x", "/x", "a\\..\\x", ""] {
        assert_eq!(attempt(files(&["a.md", path])).kind(), ErrorKind::Denied, "{path}");
    }
    assert_eq!(count(&base), 0);

    assert!(attempt(files(&["a", "a"])).to_string().starts_with("cannot extract a:"));
    assert!(attempt(files(&["a", "a/b"])).to_string().starts_with("cannot extract a/b:"));
    assert_eq!(count(root_of(&extract(&extractor, "1"))), 1);
}

#[test]
fn hidden_files_are_left_out() {
    let (_base, extractor) = set_up();
    let folder = folder_of(&extractor, "1", "demo", || files(&[".git/config", "a.md"])).unwrap();
    assert_eq!(count(folder), 1);
}

#[test]
fn any_name_becomes_one_plain_part() {
    let (_base, extractor) = set_up();
    let long = "x".repeat(1000);
    for (name, part) in
        [("a:b", "a-b"), ("../../up", "up"), ("..", "skill"), ("", "skill"), (&long, &long[..64])]
    {
        assert_eq!(folder_of(&extractor, name, name, || files(&[])).unwrap().file_name().unwrap(), part);
    }
}

#[test]
fn what_a_cleaner_removed_is_extracted_again() {
    let (_base, extractor) = set_up();
    let cleaners: [&dyn Fn(&Path); 4] = [
        &|folder| fs::remove_file(folder.join("bin/run.sh")).unwrap(),
        &|folder| fs::remove_dir_all(folder).unwrap(),
        &|folder| fs::remove_dir_all(root_of(folder)).unwrap(),
        &|_| extractor.remove(),
    ];
    for clean in cleaners {
        let folder = extract(&extractor, "1");
        clean(&folder);
        assert!(!folder.join("bin/run.sh").exists());
        assert_eq!(list_folder(extract(&extractor, "1")).unwrap().len(), 2);
    }
}

#[test]
fn kept_files_outlive_the_extractor() {
    let (_base, extractor) = set_up();
    let folder = extract(&extractor, "1");
    extractor.keep();
    extractor.remove();
    drop(extractor);
    assert!(folder.join("a.md").is_file());
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::time::SystemTime;

    use skillrack_files::STALE_AFTER;

    use super::*;
    use crate::write_files;

    fn make_old(path: &Path) {
        fs::File::open(path).unwrap().set_modified(SystemTime::now() - 2 * STALE_AFTER).unwrap();
    }

    #[test]
    fn only_the_owner_has_access() {
        let (_base, extractor) = set_up();
        let folder = extract(&extractor, "1");
        let mode = |path| fs::metadata(folder.join(path)).unwrap().permissions().mode() & 0o777;
        assert_eq!(["../..", "..", ".", "bin", "bin/run.sh"].map(mode), [0o700; 5]);
        assert_eq!(mode("a.md"), 0o600);
    }

    #[test]
    fn a_link_planted_in_the_root_is_not_followed() {
        let ((_base, extractor), outside) = (set_up(), tempdir().unwrap());
        symlink(&outside, root_of(&extract(&extractor, "1")).join("2")).unwrap();
        folder_of(&extractor, "2", "demo", || files(&["a.md"])).unwrap_err();
        assert!(extract(&extractor, "2").join("a.md").is_file());
        assert_eq!(count(&outside), 0);
    }

    #[test]
    fn a_link_planted_in_place_of_the_root_is_not_followed() {
        let ((_base, extractor), outside) = (set_up(), tempdir().unwrap());
        write_files(outside.path(), &["1/demo/a.md", "1/demo/bin/run.sh"]);
        let first = extract(&extractor, "1");
        fs::remove_dir_all(root_of(&first)).unwrap();
        symlink(&outside, root_of(&first)).unwrap();

        assert_eq!(fs::read(extract(&extractor, "1").join("a.md")).unwrap(), b"a.md");
        drop(extractor);
        assert_eq!(list_folder(&outside).unwrap().len(), 2);
    }

    #[test]
    fn a_sweep_takes_only_old_roots_that_nobody_holds() {
        let ((base, running), outside) = (set_up(), tempdir().unwrap());
        write_files(outside.path(), &["precious"]);
        let held = extract(&running, "1");
        let [recent, abandoned] = [(); 2].map(|()| {
            let extractor = Extractor::new(base.path().to_owned());
            extractor.keep();
            extract(&extractor, "1")
        });
        symlink(&outside, abandoned.join("link")).unwrap();
        symlink(&outside, base.path().join(format!("skillrack-files-v1-{:032}", 0))).unwrap();
        let unrelated = base.path().join("skillrack-files-v1-notes");
        fs::create_dir(&unrelated).unwrap();
        for path in [root_of(&held), root_of(&abandoned), &unrelated, outside.path()] {
            make_old(path);
        }

        extract(&Extractor::new(base.path().to_owned()), "1");
        assert!(!root_of(&abandoned).exists());
        for path in [held, recent, unrelated, outside.path().join("precious")] {
            assert!(path.exists(), "{path:?}");
        }
    }
}

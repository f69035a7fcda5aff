//! Reads the layout of a git repository without running git, which an untrusted one can make run anything.

use std::path::{Path, PathBuf};

use crate::read_text;

/// The size of a file that holds one path.
const MAX_POINTER_BYTES: u64 = 64 << 10;

/// Whether a folder is the top of a checkout.
pub fn is_root(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The main checkout, if `root` is a linked worktree of a repository that has one.
pub fn main_checkout(root: &Path) -> Option<PathBuf> {
    let shared = shared_with_worktree(&linked_git_dir(root)?)?;
    shared.parent().filter(|_| shared.ends_with(".git")).map(Path::to_owned)
}

/// The folder of the main checkout that stands for `folder`, which is itself unless it is in a linked worktree.
pub fn in_main_checkout(folder: &Path) -> PathBuf {
    let moved = || {
        let root = folder.ancestors().find(|ancestor| is_root(ancestor))?;
        Some(main_checkout(root)?.join(folder.strip_prefix(root).ok()?))
    };
    moved().unwrap_or_else(|| folder.to_owned())
}

/// The repository's own ignore file, which all of its worktrees share.
pub fn exclude_file(root: &Path) -> PathBuf {
    let git_dir = linked_git_dir(root).map(|linked| shared_with_worktree(&linked).unwrap_or(linked));
    git_dir.unwrap_or_else(|| root.join(".git")).join("info").join("exclude")
}

/// In a worktree or a submodule, `.git` is a file that names the real folder.
fn linked_git_dir(root: &Path) -> Option<PathBuf> {
    let text = read_text(&root.join(".git"), MAX_POINTER_BYTES).ok()?;
    Some(root.join(text.strip_prefix("gitdir:")?.trim()))
}

fn shared_with_worktree(git_dir: &Path) -> Option<PathBuf> {
    let text = read_text(&git_dir.join("commondir"), MAX_POINTER_BYTES).ok()?;
    dunce::canonicalize(git_dir.join(text.trim())).ok()
}

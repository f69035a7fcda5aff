//! What a commit holds, known before any of it is written.

use std::collections::{BTreeMap, HashMap};

/// The most files and folders that a commit may have.
const MAX_FILES: usize = 200_000;

/// The most that a commit's files may add up to.
pub(crate) const MAX_BYTES: u64 = 1 << 30;

/// The size that Git LFS keeps its pointers under.
const MAX_POINTER_BYTES: usize = 1024;

/// A commit's files and folders, by their paths.
#[derive(Debug)]
pub struct Tree {
    /// The id of each file and folder. The root has the empty path.
    pub ids: HashMap<String, String>,
    /// The kind of each file.
    pub modes: BTreeMap<String, Mode>,
    /// The submodules, which are checked out as empty folders.
    pub submodules: Vec<String>,
}

/// The kinds of file that git keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A plain file.
    File,
    /// A file that may be executed.
    Executable,
    /// A symbolic link, whose contents are its target.
    Link,
}

/// One file of a commit.
#[derive(Debug)]
pub struct Blob {
    /// Its path in the folder that was asked for. Nothing has checked it: it may even hold `..`.
    pub path: String,
    /// Its kind.
    pub mode: Mode,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl Tree {
    /// Reads the output of `git ls-tree -r -t -l -z`. Fails if the commit is too large to check out.
    pub(crate) fn parse(root_id: &str, listing: &str) -> Result<Self, String> {
        let ids = HashMap::from([(String::new(), root_id.into())]);
        let mut tree = Self { ids, modes: BTreeMap::new(), submodules: Vec::new() };
        let mut bytes = 0_u64;
        for (fields, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
            let mut fields = fields.split_ascii_whitespace();
            match (fields.next(), fields.next()) {
                (_, Some("commit")) => tree.submodules.push(path.into()),
                (Some("100755"), _) => _ = tree.modes.insert(path.into(), Mode::Executable),
                (Some("120000"), _) => _ = tree.modes.insert(path.into(), Mode::Link),
                (_, Some("blob")) => _ = tree.modes.insert(path.into(), Mode::File),
                _ => {}
            }
            tree.ids.insert(path.into(), fields.next().unwrap_or_default().into());
            bytes = bytes.saturating_add(fields.next().and_then(|size| size.parse().ok()).unwrap_or(0));
            if tree.ids.len() > MAX_FILES + 1 || bytes > MAX_BYTES {
                return Err(format!("the commit has more than {MAX_FILES} files or {MAX_BYTES} bytes"));
            }
        }
        Ok(tree)
    }
}

/// Whether a file only stands in for one that Git LFS stores elsewhere.
pub fn is_lfs_pointer(contents: &[u8]) -> bool {
    contents.len() < MAX_POINTER_BYTES && contents.starts_with(b"version https://git-lfs.github.com/spec/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_past_either_limit_is_refused() {
        let listing = |files: usize, size: u64| -> String {
            (0..files).map(|number| format!("100644 blob abcd {size}\t{number}\0")).collect()
        };
        assert!(Tree::parse("root", &listing(2, MAX_BYTES / 2)).is_ok());
        assert!(Tree::parse("root", &listing(3, MAX_BYTES / 2)).is_err());
        assert!(Tree::parse("root", &listing(MAX_FILES + 1, 1)).is_err());
    }
}

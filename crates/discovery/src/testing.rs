//! Trees of files written from short strings, and listings reduced to strings. Not a stable interface.

// Failing the calling test is what these functions are for.
#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use skillrack_sdk::{Collected, Context, Provider, Watch};

/// A temporary folder, whose path is free of links.
pub struct Tree {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Tree {
    /// Creates a tree of what [`add`](Self::add) takes.
    pub fn new(items: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let tree = Self { root: dunce::canonicalize(folder.path()).unwrap(), _folder: folder };
        items.iter().for_each(|item| tree.add(item));
        tree
    }

    /// Writes `path = text`, `link -> target`, `folder/`, or `path`, which then holds its own name.
    pub fn add(&self, item: &str) {
        let prepare = |relative: &str| {
            let path = self.path(relative);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            path
        };
        if let Some((path, text)) = item.split_once(" = ") {
            fs::write(prepare(path), self.expand(text)).unwrap();
        } else if let Some((path, target)) = item.split_once(" -> ") {
            #[cfg(unix)]
            use std::os::unix::fs::symlink;
            #[cfg(windows)]
            use std::os::windows::fs::symlink_dir as symlink;
            symlink(target, prepare(path)).unwrap();
        } else if item.ends_with('/') {
            fs::create_dir_all(self.path(item)).unwrap();
        } else {
            fs::write(prepare(item), item).unwrap();
        }
    }

    /// The whole path of something in the tree.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative).components().collect()
    }

    /// Replaces `{ROOT}` with the tree's folder, as a JSON string would hold it.
    pub fn expand(&self, text: &str) -> String {
        text.replace("{ROOT}", &self.root.to_string_lossy().replace('\\', "\\\\"))
    }

    /// A context with these options, in which `{ROOT}` is the tree's folder.
    pub fn context(&self, options: &str) -> Context {
        Context::new(self.expand(options))
    }

    /// Opens a source with these options, and lists it.
    pub fn list<P: Provider>(&self, options: &str) -> Collected {
        let source = P::open(self.context(options)).unwrap();
        Collected::gather(|listing| source.list(listing)).unwrap()
    }

    /// Each entry's file, by rank.
    pub fn files(&self, listed: &Collected) -> Vec<String> {
        listed.entries.iter().map(|entry| self.relative(entry.path.as_ref().unwrap())).collect()
    }

    /// Each problem as `code path` or `code path:line`, sorted.
    pub fn problems(&self, listed: &Collected) -> Vec<String> {
        sorted(listed.problems.iter().map(|problem| {
            let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("{} {}{line}", problem.code, self.relative(problem.path.as_ref().unwrap()))
        }))
    }

    /// Each watch once, sorted. A watched folder ends in `/`.
    pub fn watches(&self, listed: &Collected) -> Vec<String> {
        let mut watches = sorted(listed.watches.iter().filter_map(|watch| match watch {
            Watch::File(path) => Some(self.relative(path)),
            Watch::Folder(path) => Some(self.relative(path) + "/"),
            _ => None,
        }));
        watches.dedup();
        watches
    }

    fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().replace('\\', "/")
    }
}

/// Each entry's name with its namespace, by rank.
pub fn names(listed: &Collected) -> Vec<String> {
    let names = listed.entries.iter().map(|entry| match &entry.namespace {
        Some(namespace) => format!("{namespace}:{}", entry.name),
        None => entry.name.clone(),
    });
    names.collect()
}

/// Runs git in a folder, free of this machine's configuration, and returns what it printed.
pub fn git(folder: &Path, arguments: &[&str]) -> String {
    let output = Command::new("git")
        .args(["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "init.defaultBranch=main"])
        .args(arguments)
        .current_dir(folder)
        .env_clear()
        .envs(["PATH", "SYSTEMROOT"].iter().filter_map(|name| Some((name, env::var_os(name)?))))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .output()
        .unwrap();
    assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    lines.sort_unstable();
    lines
}

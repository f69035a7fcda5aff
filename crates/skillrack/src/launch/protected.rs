//! What a confined command may never change, since an agent or git would later run it unconfined.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Surroundings;

/// These can be neither changed nor created in the project's root and on the way to the working directory.
const AGENTS: [&str; 7] = [".claude", ".agents", ".codex", ".gemini", ".cursor", ".opencode", ".mcp.json"];
/// All of it, since new files in it, such as `commondir`, also bring git another configuration.
const GIT: &str = ".git";
/// These cannot be changed where they exist. A stand-in for an absent one would be in the user's way.
const WHERE_PRESENT: [&str; 10] = [
    ".claude.json",
    ".config/git",
    ".gitconfig",
    ".github/hooks",
    ".github/skills",
    ".gitmodules",
    ".husky",
    "opencode.json",
    "opencode.jsonc",
    "skillrack.lock",
];
/// How many folders below a writable one are searched for further projects.
const NESTED_DEPTH: usize = 2;
const NEVER_PROJECTS: [&str; 2] = ["node_modules", "target"];
const MAX_GIT_FILE_BYTES: u64 = 1 << 20;

pub(super) fn paths(surroundings: &Surroundings, writable: &[PathBuf]) -> Vec<PathBuf> {
    if writable.is_empty() {
        return Vec::new();
    }
    let Surroundings { places, setup, .. } = surroundings;
    let (environment, root) = (&places.environment, &places.project_root);
    let mut paths = vec![root.join(GIT)];
    let levels = places.cwd.ancestors().take_while(|level| level.starts_with(root)).map(Path::to_owned);
    for folder in levels.chain(environment.home()).chain(places.added.iter().cloned()) {
        paths.extend(AGENTS.map(|name| folder.join(name)));
        paths.extend(WHERE_PRESENT.iter().map(|name| folder.join(name)).filter(|path| path.exists()));
        for holder in [".claude", ".claude/commands", ".claude/skills", ".agents", ".agents/skills"] {
            paths.extend(links_in(&folder.join(holder)));
        }
    }
    let own = [
        environment.config_dir(),
        environment.data_dir(),
        environment.cache_dir(),
        environment.managed_dir.clone(),
    ];
    paths.extend(own.into_iter().chain([environment.claude_dir()]).flatten());
    let release =
        environment.release_dir.iter().flat_map(|it| [it.join("bin/skillrack"), it.join("lib/skillrack")]);
    let settings = setup.files.iter().map(|file| file.path.clone());
    paths.extend(release.chain(settings).chain(places.named.iter().cloned()).filter(|path| path.exists()));
    paths.extend(named_by_git(surroundings));
    // What a setting makes writable is often a large cache, and holds no project.
    for folder in writable.iter().filter(|folder| folder.starts_with(root) || root.starts_with(folder)) {
        add_nested(folder, NESTED_DEPTH, &mut paths);
    }
    paths
}

/// A link to a skill protects the skill that it leads to.
fn links_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).map(|entry| entry.path())
}

fn add_nested(folder: &Path, depth: usize, paths: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name == GIT || AGENTS.contains(&&*name) {
            paths.push(entry.path());
        } else if depth > 0
            && !name.starts_with('.')
            && !NEVER_PROJECTS.contains(&&*name)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
        {
            add_nested(&entry.path(), depth - 1, paths);
        }
    }
}

/// Returns the repository that a `.git` file leads to, its folder of hooks, the files that its configuration
/// includes, and its submodules' `.git`.
fn named_by_git(surroundings: &Surroundings) -> Vec<PathBuf> {
    let places = &surroundings.places;
    let root = &places.project_root;
    let values = |file: &Path, key: &str, base: &Path| -> Vec<PathBuf> {
        values_in(file, key).iter().map(|value| places.resolve(Path::new(value), base)).collect()
    };
    let git = values(&root.join(GIT), "gitdir", root).pop().unwrap_or_else(|| root.join(GIT));
    // A worktree's own folder is `worktrees/NAME` in that of its repository.
    let common = git.ancestors().nth(2).filter(|_| git.join("commondir").exists()).unwrap_or(&git).to_owned();
    let mut paths = values(&common.join("config"), "hooksPath", root);
    paths.extend(values(&common.join("config"), "path", &common));
    let submodules =
        values(&root.join(".gitmodules"), "path", root).into_iter().map(|folder| folder.join(GIT));
    paths.extend(submodules.filter(|path| path.exists()).chain([common]));
    paths
}

/// Reads `key = value` in any section, since a path too many only protects more.
fn values_in(file: &Path, key: &str) -> Vec<String> {
    let mut bytes = Vec::new();
    if file.is_file() {
        let _ = fs::File::open(file).and_then(|file| file.take(MAX_GIT_FILE_BYTES).read_to_end(&mut bytes));
    }
    let text = String::from_utf8_lossy(&bytes);
    let pairs = text.lines().filter_map(|line| line.split_once(['=', ':']));
    let values = pairs.filter(|(name, _)| name.trim().eq_ignore_ascii_case(key));
    values
        .map(|(_, value)| value.trim().trim_matches('"').to_owned())
        .filter(|value| !value.is_empty())
        .collect()
}

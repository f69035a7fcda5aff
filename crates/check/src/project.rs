//! What a file belongs to, by where it lies.

use std::path::Path;

const AGENT_FOLDERS: [&str; 2] = [".claude", ".agents"];

/// Returns the folder whose `.claude` or `.agents` is, or holds, `path`.
pub(crate) fn owner(path: &Path) -> Option<&Path> {
    agents_folder(path)?.parent()
}

/// Returns the `.claude` or `.agents` that is, or holds, `path`.
pub(crate) fn agents_folder(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| is_agents_folder(folder))
}

pub(crate) fn is_agents_folder(folder: &Path) -> bool {
    AGENT_FOLDERS.iter().any(|name| folder.ends_with(name))
}

pub(crate) fn is_project(folder: &Path) -> bool {
    AGENT_FOLDERS.iter().any(|name| folder.join(name).is_dir())
}

/// Returns the folder of the plugin that holds `file`. A project's own skills are in none.
pub(crate) fn plugin_root(file: &Path) -> Option<&Path> {
    let owner = owner(file);
    let mut folders = file.ancestors().skip(1).take_while(|folder| Some(*folder) != owner);
    folders.find(|folder| folder.join(".claude-plugin").is_dir())
}

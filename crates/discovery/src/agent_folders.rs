//! The folders in which agents keep skills.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

const ALWAYS_READ: [&str; 2] = [".claude", ".agents"];
const OTHERS_IN_A_PROJECT: [&str; 5] = [".codex", ".gemini", ".opencode", ".cursor", ".github"];
const OTHERS_AT_HOME: [&str; 5] = [".codex", ".gemini", ".config/opencode", ".cursor", ".copilot"];

/// Returns the skills folders of Codex, Gemini CLI, opencode, Cursor and Copilot in one folder of a project.
pub fn other_agents_project_folders(folder: &Path) -> [PathBuf; 5] {
    OTHERS_IN_A_PROJECT.map(|name| folder.join(name).join("skills"))
}

/// Returns the skills folders of the same agents in a home folder.
pub fn other_agents_home_folders(home: &Path) -> [PathBuf; 5] {
    OTHERS_AT_HOME.map(|name| home.join(name).join("skills"))
}

/// Whether a folder is a hidden one in an agent's skills or commands folder, where tools put deleted skills.
///
/// A repository's own `skills/.curated` is not, even if the repository was cloned into an agent's folder.
/// `known_root` is an agent's folder whatever its parent is called.
pub(crate) fn is_set_aside(folder: &Path, known_root: Option<&Path>) -> bool {
    let name = folder.file_name().unwrap_or_default();
    if !name.as_encoded_bytes().starts_with(b".") || is_an_agents_own(name) {
        return false;
    }
    let mut above = folder.ancestors().skip(1);
    above.find(|it| it.ends_with("skills") || it.ends_with("commands")).is_some_and(|root| {
        Some(root) == known_root || root.parent().and_then(Path::file_name).is_some_and(is_an_agents_own)
    })
}

fn is_an_agents_own(name: &OsStr) -> bool {
    ALWAYS_READ.iter().chain(&OTHERS_IN_A_PROJECT).any(|own| name == *own)
}

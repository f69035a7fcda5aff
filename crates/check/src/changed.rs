//! What to check when a file has changed.

use std::path::{Path, PathBuf};

use crate::project;

/// Returns the skill, command, plugin or `.claude` folder that a changed or deleted file belongs to.
pub fn affected_by(file: &Path) -> Option<PathBuf> {
    let is_markdown = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
    let is_commands = |folder: &Path| {
        let is_owner = |it: &Path| it.ends_with(".claude") || it.join(".claude-plugin").is_dir();
        folder.ends_with("commands") && folder.parent().is_some_and(is_owner)
    };
    for folder in file.ancestors() {
        if has_skill_file(folder) {
            return Some(folder.to_owned());
        } else if is_commands(folder) {
            return (is_markdown && file.exists()).then(|| file.to_owned());
        } else if folder.ends_with(".claude-plugin") {
            return folder.parent().filter(|_| folder.is_dir()).map(Path::to_owned);
        } else if project::is_agents_folder(folder) || folder.join(".git").exists() {
            break;
        }
    }
    None
}

pub(crate) fn has_skill_file(folder: &Path) -> bool {
    ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"].iter().any(|name| folder.join(name).is_file())
}

//! Finds and reads Claude Code's settings files.

use std::path::{Path, PathBuf};

use skillrack_model::Diagnostic;

use super::Places;
use super::json_file::{Object, Reading, is_absent, read_object, unreadable};
use super::merge::KEYS;

/// Whose settings a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    User,
    Project,
    Local,
    Managed,
}

impl Role {
    /// The `source` that a `ConfigChange` hook is given.
    pub(crate) fn change_source(self) -> &'static str {
        match self {
            Self::User => "user_settings",
            Self::Project => "project_settings",
            Self::Local => "local_settings",
            Self::Managed => "policy_settings",
        }
    }
}

/// One place for settings, and what is there.
#[derive(Clone, Debug)]
pub(crate) struct SettingsFile {
    pub(crate) path: PathBuf,
    pub(crate) role: Role,
    pub(crate) contents: Option<Object>,
    pub(crate) faults: Vec<Diagnostic>,
}

pub(crate) const MANAGED_PARTS: &str = "managed-settings.d";

/// Reads every settings file, weakest first. A file that has broken since `previous` keeps its last
/// good contents, so that a half-saved file drops no deny rule.
pub(crate) fn read_all(places: &Places, previous: &[SettingsFile]) -> Vec<SettingsFile> {
    let mut files = Vec::<SettingsFile>::new();
    let mut add = |path: PathBuf, role: Role, read: &dyn Fn(&Path) -> Result<Reading, Diagnostic>| {
        if files.iter().any(|file| file.path == path) {
            return;
        }
        let last_good = || previous.iter().find(|old| old.path == path)?.contents.as_ref();
        let Reading { contents, faults } =
            read(&path).unwrap_or_else(|fault| Reading::broken(fault, last_good()));
        files.push(SettingsFile { path, role, contents, faults });
    };
    let settings = |path: &Path| read_object(path, KEYS);

    if let Some(claude_dir) = places.environment.claude_dir() {
        add(claude_dir.join("settings.json"), Role::User, &settings);
    }
    for (name, role) in [("settings.json", Role::Project), ("settings.local.json", Role::Local)] {
        for folder in places.project_folders() {
            add(folder.join(".claude").join(name), role, &settings);
        }
    }
    if let Some(managed) = &places.environment.managed_dir {
        add(managed.join("managed-settings.json"), Role::Managed, &settings);
        match json_files_in(&managed.join(MANAGED_PARTS)) {
            Ok(parts) => parts.into_iter().for_each(|part| add(part, Role::Managed, &settings)),
            Err(cause) if is_absent(&cause) => {}
            Err(cause) => {
                add(managed.join(MANAGED_PARTS), Role::Managed, &|path| Err(unreadable(path, &cause)))
            }
        }
    }
    files
}

fn json_files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|item| Ok(item?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".json") && !name.starts_with('.')
    });
    paths.sort();
    Ok(paths)
}

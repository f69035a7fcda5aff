//! Finds and reads Claude Code's settings files.

use std::path::{Path, PathBuf};

use skillrack_json::JsonFile;
use skillrack_model::{Diagnostic, Severity};

use super::Places;
use super::json_file::{Object, Reading, decode, is_absent, open, parse_object, unreadable};
use super::merge::KEYS;
use super::system_policy::SystemPolicy;

/// Whose settings a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SettingsLevel {
    User,
    Project,
    Local,
    Managed,
}

impl SettingsLevel {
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
    pub(crate) level: SettingsLevel,
    /// False for a value in the registry.
    pub(crate) is_on_disk: bool,
    pub(crate) contents: Option<Object>,
    pub(crate) faults: Vec<Diagnostic>,
    /// It cannot be read, and might turn the sandbox on.
    pub(crate) may_ask_for_sandbox: bool,
}

pub(crate) const MANAGED_PARTS: &str = "managed-settings.d";
pub(crate) const MANAGED_SERVERS: &str = "managed-mcp.json";

/// Reads every settings file, weakest first. A file that has broken since `previous` keeps its last
/// good contents, so that a half-saved file drops no deny rule.
pub(crate) fn read_all(places: &Places, previous: &[SettingsFile]) -> Vec<SettingsFile> {
    let mut found = Found { files: Vec::new(), previous };
    if let Some(claude_dir) = places.environment.claude_dir() {
        found.add_file(claude_dir.join("settings.json"), SettingsLevel::User);
    }
    for (name, level) in
        [("settings.json", SettingsLevel::Project), ("settings.local.json", SettingsLevel::Local)]
    {
        for folder in places.project_folders() {
            found.add_file(folder.join(".claude").join(name), level);
        }
    }
    if let Some(managed) = &places.environment.managed_dir {
        found.add_file(managed.join("managed-settings.json"), SettingsLevel::Managed);
        let folder = managed.join(MANAGED_PARTS);
        match json_files_in(&folder) {
            Ok(parts) => parts.into_iter().for_each(|part| found.add_file(part, SettingsLevel::Managed)),
            Err(cause) if is_absent(&cause) => {}
            Err(cause) => {
                found.add(folder.clone(), SettingsLevel::Managed, true, Err(unreadable(&folder, &cause)))
            }
        }
    }
    for policy in &places.environment.system_policies {
        found.add_system_policy(policy);
    }
    found.files
}

struct Found<'a> {
    files: Vec<SettingsFile>,
    previous: &'a [SettingsFile],
}

impl Found<'_> {
    fn add_file(&mut self, path: PathBuf, level: SettingsLevel) {
        if self.files.iter().all(|file| file.path != path) {
            let opened = open(&path);
            self.add(path, level, true, opened);
        }
    }

    fn add_system_policy(&mut self, policy: &SystemPolicy) {
        let is_an_administrator_s = |file: &SettingsFile| {
            file.level == SettingsLevel::Managed && (file.contents.is_some() || !file.faults.is_empty())
        };
        // What the user can write must not loosen what an administrator wrote.
        if *policy == SystemPolicy::UserRegistry && self.files.iter().any(is_an_administrator_s) {
            return;
        }
        let path = policy.path();
        let opened = policy.read().map_err(|cause| unreadable(&path, &cause));
        let opened = opened.and_then(|json| json.map(|json| decode(&json, &path)).transpose());
        self.add(path, SettingsLevel::Managed, matches!(policy, SystemPolicy::Profile(_)), opened);
    }

    fn add(
        &mut self,
        path: PathBuf,
        level: SettingsLevel,
        is_on_disk: bool,
        opened: Result<Option<JsonFile>, Diagnostic>,
    ) {
        let parse = |file: &JsonFile| parse_settings(file, &path, level);
        let reading =
            opened.as_ref().map_err(Clone::clone).and_then(|file| file.as_ref().map(parse).transpose());
        let may_ask_for_sandbox =
            reading.is_err() && opened.ok().flatten().is_none_or(|file| file.mentions("sandbox"));
        let last_good = || self.previous.iter().find(|old| old.path == path)?.contents.as_ref();
        let Reading { contents, faults } =
            reading.map_or_else(|fault| Reading::broken(fault, last_good()), Option::unwrap_or_default);
        self.files.push(SettingsFile { path, level, is_on_disk, contents, faults, may_ask_for_sandbox });
    }
}

fn parse_settings(file: &JsonFile, path: &Path, level: SettingsLevel) -> Result<Reading, Diagnostic> {
    parse_object(file, path, KEYS).map_err(|mut fault| {
        // A user's blank file hides no restriction, but an administrator's may have been delivered in part.
        if file.is_blank() && level != SettingsLevel::Managed {
            fault.severity = Severity::Warning;
        }
        fault
    })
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

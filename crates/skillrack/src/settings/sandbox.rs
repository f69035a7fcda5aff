//! Claude Code's `sandbox` settings.

use std::path::{Path, PathBuf};

use serde_json::Value;
use skillrack_model::Severity;
use skillrack_permission::{Origin, Rule};

use super::Places;
use super::fields::{Fields, as_boolean};
use super::files::SettingsLevel;
use super::json_file::Object;

/// The keys that would let a command do more, by their section, and what holds in their place.
const NOT_FOLLOWED: [(Option<&str>, &str, &str); 6] = [
    (None, "excludedCommands", "every command runs inside"),
    (None, "enableWeakerNestedSandbox", "it has one strength"),
    (Some("filesystem"), "disabled", "files are always confined"),
    (Some("network"), "allowedDomains", "it has no network"),
    (Some("network"), "httpProxyPort", "it has no network"),
    (Some("network"), "socksProxyPort", "it has no network"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SandboxSettings {
    pub(crate) is_enabled: bool,
    pub(crate) writable: Vec<PathBuf>,
    /// `denyRead` and `denyWrite`, as the `Read` and `Edit` rules that cover the same paths.
    pub(crate) denied: Vec<Rule>,
    pub(crate) hidden_variables: Vec<String>,
    pub(crate) unix_sockets: bool,
    /// `allowRead`, each with whether a managed file has it.
    reopened: Vec<(PathBuf, bool)>,
    only_managed_reopen: bool,
}

/// The settings file that is being read.
pub(super) struct SandboxFile<'a, 'f> {
    pub(super) places: &'a Places,
    pub(super) fields: &'a mut Fields<'f>,
    pub(super) level: SettingsLevel,
    /// False for an untrusted project, which may only restrict.
    pub(super) may_widen: bool,
}

impl SandboxSettings {
    /// Returns the exceptions to `denyRead`.
    pub(crate) fn reopened(&self) -> impl Iterator<Item = &PathBuf> {
        let counted = self.reopened.iter().filter(|(_, is_managed)| *is_managed || !self.only_managed_reopen);
        counted.map(|(path, _)| path)
    }

    /// Adds one file's keys. Whatever cannot be read turns the sandbox on.
    pub(super) fn read(&mut self, top: &Object, mut file: SandboxFile<'_, '_>) {
        let Some(sandbox) = file.fields.object(top, "sandbox") else {
            self.is_enabled |= Fields::find(top, "sandbox").is_some();
            return;
        };
        if Fields::find(sandbox, "enabled").is_some() {
            let is_on = file.fields.boolean(sandbox, "enabled").unwrap_or(true);
            self.is_enabled = is_on || (self.is_enabled && !file.may_widen);
        } else if Fields::find(sandbox, "enable").is_some() {
            self.is_enabled = true;
            let message = "`sandbox.enable` turns the sandbox on, but the key is `enabled`".to_owned();
            file.fields.report(Severity::Warning, "bad-setting", message);
        }
        if let Some(filesystem) = file.fields.object(sandbox, "filesystem") {
            self.read_filesystem(filesystem, &mut file);
        }
        if let Some(credentials) = file.fields.object(sandbox, "credentials") {
            // To mask one takes a proxy, so it is hidden whatever its `mode`.
            for path in file.names(credentials, "files", "path") {
                self.denied.extend(file.rule("Read", path));
            }
            self.hidden_variables
                .extend(file.names(credentials, "envVars", "name").into_iter().map(str::to_owned));
        }
        if let Some(network) = file.fields.object(sandbox, "network")
            && let Some(is_allowed) = file.fields.boolean(network, "allowAllUnixSockets")
            && (file.may_widen || !is_allowed)
        {
            self.unix_sockets = is_allowed;
        }
        if self.is_enabled || file.places.sandbox.is_some() {
            file.report_keys_not_followed(sandbox);
        }
    }

    fn read_filesystem(&mut self, filesystem: &Object, file: &mut SandboxFile<'_, '_>) {
        for (key, tool) in [("denyRead", "Read"), ("denyWrite", "Edit")] {
            for path in file.fields.texts(filesystem, key) {
                self.denied.extend(file.rule(tool, path));
            }
        }
        let is_managed = file.level == SettingsLevel::Managed;
        if file.may_widen {
            self.writable.extend(file.folders(filesystem, "allowWrite"));
            self.reopened
                .extend(file.folders(filesystem, "allowRead").into_iter().map(|path| (path, is_managed)));
        }
        if is_managed {
            self.only_managed_reopen |=
                file.fields.boolean(filesystem, "allowManagedReadPathsOnly") == Some(true);
        }
    }
}

impl SandboxFile<'_, '_> {
    /// Where a relative path starts: the project for a project's file, and `~/.claude` for the user's.
    fn base(&self) -> &Path {
        let levels = match self.level {
            SettingsLevel::Project | SettingsLevel::Local => 2,
            SettingsLevel::Managed => return &self.places.project_root,
            _ => 1,
        };
        self.fields.path.ancestors().nth(levels).unwrap_or(&self.places.project_root)
    }

    fn rule(&mut self, tool: &str, path: &str) -> Option<Rule> {
        let path = path.trim();
        let names_variable = ["$HOME", "${"].iter().any(|start| path.starts_with(start));
        let is_list = [", ~", ", /", ", ./"].iter().any(|next| path.contains(next));
        if names_variable || is_list || cfg!(unix) && path.starts_with("~\\") {
            let advice = "write one path in each string, and start with `~/` for the home folder";
            self.fields.report(Severity::Error, "bad-setting", format!("sandbox path `{path}`: {advice}"));
        }
        // In these settings one slash starts an absolute path. In a rule that takes two.
        let start = match path.chars().next() {
            Some('~') => "",
            Some('/') => "/",
            _ => "${BASE}/",
        };
        let base = self.base().to_string_lossy().into_owned();
        let origin = Origin::Settings(self.fields.path.to_owned());
        let lookup = |name: &str| (name == "BASE").then(|| base.clone());
        let rule = Rule::parse_with(&format!("{tool}({start}{path})"), origin, &lookup);
        let report = |fault: &_| {
            self.fields.report(Severity::Error, "bad-setting", format!("sandbox path `{path}`: {fault}"))
        };
        rule.inspect_err(report).ok()
    }

    fn folders(&mut self, section: &Object, key: &str) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for text in self.fields.texts(section, key) {
            let folder = text.trim_end_matches("/**");
            if folder.contains(['*', '?']) {
                let message = format!("`{text}` in `{key}` is ignored: name a folder, without wildcards");
                self.fields.report(Severity::Warning, "bad-setting", message);
            } else {
                folders.push(self.places.resolve(Path::new(folder), self.base()));
            }
        }
        folders
    }

    /// Reads a list whose items are text, or objects with the text under `field`.
    fn names<'v>(&mut self, section: &'v Object, key: &str, field: &str) -> Vec<&'v str> {
        let items = Fields::items(section, key).unwrap_or_default();
        let name =
            |item: &'v Value| item.as_object().map_or(Some(item), |it| Fields::find(it, field))?.as_str();
        let names: Vec<_> = items.iter().filter_map(name).collect();
        if names.len() < items.len() {
            self.fields.report(
                Severity::Error,
                "bad-setting",
                format!("each item of `{key}` needs a `{field}`"),
            );
        }
        names
    }

    fn report_keys_not_followed(&mut self, sandbox: &Object) {
        for (section, key, instead) in NOT_FOLLOWED {
            let holder = section.map_or(Some(sandbox), |name| Fields::find(sandbox, name)?.as_object());
            let says_nothing = |value: &Value| {
                as_boolean(value) == Some(false) || value.as_array().is_some_and(Vec::is_empty)
            };
            if holder.and_then(|it| Fields::find(it, key)).is_some_and(|value| !says_nothing(value)) {
                let message = format!("skillrack's sandbox does not follow `{key}`: {instead}");
                self.fields.report(Severity::Warning, "unenforced-setting", message);
            }
        }
    }
}

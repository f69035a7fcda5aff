//! Which MCP servers the settings let start. The MCP source knows the servers, so it does the matching.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillrack_model::Severity;

use super::Environment;
use super::fields::Fields;
use super::files::{MANAGED_SERVERS, SettingsLevel};
use super::json_file::{Object, is_absent};
use super::merge::{Lock, has_error};

#[derive(Debug, Default)]
pub(crate) struct ServerPolicy {
    allowed: Vec<AllowList>,
    denied: Vec<Value>,
    disabled: Vec<Value>,
    /// `allowManagedMcpServersOnly`.
    pub(super) managed_list_only: Lock,
    /// `strictPluginOnlyCustomization` covers servers.
    pub(super) plugins_only: Lock,
    /// A file that may have forbidden any server.
    pub(super) unknown: Lock,
    /// `managed-mcp.json`, if there is one.
    pub(crate) managed_file: Option<PathBuf>,
}

/// One file's `allowedMcpServers`.
#[derive(Debug)]
struct AllowList {
    file: PathBuf,
    level: SettingsLevel,
    may_widen: bool,
    entries: Vec<Value>,
}

impl ServerPolicy {
    pub(super) fn read(
        &mut self,
        top: &Object,
        level: SettingsLevel,
        may_widen: bool,
        fields: &mut Fields<'_>,
    ) {
        let (file, faults_before) = (fields.path, fields.diagnostics.len());
        // A lost entry of an allow list only allows less.
        if let Some(entries) = entries(top, "allowedMcpServers", Severity::Warning, fields) {
            self.allowed.push(AllowList { file: file.to_owned(), level, may_widen, entries });
        }
        if let Some(entries) = entries(top, "deniedMcpServers", Severity::Error, fields) {
            self.denied.push(list("deniedMcpServers", file, entries));
        }
        let names = fields.texts(top, "disabledMcpjsonServers");
        if !names.is_empty() {
            let entries = names.iter().map(|name| json!({ "name": name })).collect();
            self.disabled.push(list("disabledMcpjsonServers", file, entries));
        }
        if has_error(&fields.diagnostics[faults_before..]) {
            self.unknown = Some(file.to_owned());
        }
    }

    pub(super) fn find_managed_file(&mut self, environment: &Environment) {
        let file = environment.managed_dir.as_ref().map(|folder| folder.join(MANAGED_SERVERS));
        self.managed_file =
            file.filter(|file| !file.symlink_metadata().is_err_and(|cause| is_absent(&cause)));
    }

    /// Says why only an administrator's servers may start, if that is so.
    pub(crate) fn only_managed_cause(&self) -> Option<String> {
        match (&self.managed_file, &self.plugins_only) {
            (Some(file), _) => Some(format!("{} lists the only servers that may start", file.display())),
            (None, Some(file)) => {
                Some(format!("{} forbids it", setting("strictPluginOnlyCustomization", file)))
            }
            (None, None) => None,
        }
    }

    /// Returns the MCP source's `policy` option, unless every server may start.
    pub(crate) fn option(&self, is_managed_mount: bool) -> Option<Value> {
        let unknown =
            self.unknown.as_ref().map(|file| format!("{} has an error, and may forbid it", file.display()));
        let refusal = unknown.or_else(|| self.only_managed_cause().filter(|_| !is_managed_mount));
        let allowed = self.allow_lists();
        let restricts =
            refusal.is_some() || [&allowed, &self.denied, &self.disabled].iter().any(|it| !it.is_empty());
        restricts.then(|| json!({ "refusal": refusal, "allowed": allowed, "denied": self.denied, "disabled": self.disabled }))
    }

    /// Returns the lists that a server must each pass. Files add up to one list, but an untrusted project's
    /// stands alone, so that it can only restrict.
    fn allow_lists(&self) -> Vec<Value> {
        let counts = |it: &&AllowList| it.level == SettingsLevel::Managed || self.managed_list_only.is_none();
        let (joined, alone): (Vec<_>, Vec<_>) =
            self.allowed.iter().filter(counts).partition(|it| it.may_widen);
        let all = joined.iter().flat_map(|it| it.entries.clone()).collect();
        let joined = joined.last().map(|strongest| list("allowedMcpServers", &strongest.file, all));
        let alone = alone.iter().map(|it| list("allowedMcpServers", &it.file, it.entries.clone()));
        joined.into_iter().chain(alone).collect()
    }
}

/// Names a setting and its file, for a message.
pub(crate) fn setting(key: &str, file: &Path) -> String {
    format!("`{key}` in {}", file.display())
}

fn list(key: &str, file: &Path, entries: Vec<Value>) -> Value {
    json!({ "origin": setting(key, file), "entries": entries })
}

fn entries(top: &Object, key: &str, if_lost: Severity, fields: &mut Fields<'_>) -> Option<Vec<Value>> {
    let mut entries = Vec::new();
    for (index, item) in Fields::items(top, key)?.iter().enumerate() {
        match entry(item) {
            Some(entry) => entries.push(entry),
            None => {
                let message = format!(
                    "item {} of `{key}` is ignored: it needs one of `serverName`, `serverUrl`, and `serverCommand` as a list",
                    index + 1
                );
                fields.report(if_lost, "bad-setting", message);
            }
        }
    }
    Some(entries)
}

fn entry(item: &Value) -> Option<Value> {
    let item = item.as_object()?;
    match ["serverName", "serverUrl", "serverCommand"].map(|key| Fields::find(item, key)) {
        [Some(Value::String(name)), None, None] => Some(json!({ "name": name })),
        [None, Some(Value::String(url)), None] => Some(json!({ "url": url })),
        [None, None, Some(Value::Array(words))] if words.iter().all(Value::is_string) => {
            Some(json!({ "command": words }))
        }
        _ => None,
    }
}

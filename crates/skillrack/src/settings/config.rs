//! skillrack's own configuration: sources, flags, agents and MCP servers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use skillrack_model::{Diagnostic, Severity};

use super::Places;
use super::fields::{Fields, as_boolean};
use super::json_file::{Object, Reading, read_versioned};
use crate::types::Trust;

/// The priority of managed skills, which only the managed configuration can match.
pub(crate) const MANAGED_PRIORITY: i32 = 900;

const FORMAT_VERSION: u32 = 1;
const KEYS: &[&str] =
    &["$schema", "version", "sources", "flags", "agents", "fork", "mcpServers", "otherAgents", "search"];
const SOURCE_KEYS: &[&str] = &[
    "name",
    "library",
    "provider",
    "options",
    "priority",
    "trust",
    "sha256",
    "enabled",
    "required",
    "deadlineSeconds",
    "isolated",
    "memoryLimitMiB",
];

/// The user's configuration with the managed one laid over it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub(crate) sources: Vec<SourceConfig>,
    pub(crate) flags: HashMap<String, bool>,
    /// Command lines by agent type.
    pub(crate) agents: HashMap<String, String>,
    pub(crate) fork_tokens: Option<u64>,
    pub(crate) fork_deadline: Option<Duration>,
    pub(crate) mcp_servers: Object,
    /// Those of `mcp_servers` that the managed file gives.
    pub(crate) managed_mcp_servers: Object,
    /// Whether the skills folders of other agents are read.
    pub(crate) other_agents: bool,
    pub(crate) search: super::search::SearchConfig,
    /// The required items that were left out, each with its name and its fault.
    pub(crate) lost_required: Vec<(String, Diagnostic)>,
    /// The managed file, if it has an error.
    pub(super) unknown_policy: Option<PathBuf>,
    last_good: HashMap<PathBuf, Object>,
}

/// One item of `sources`: a new mount if it names a library or a provider, else a change to one.
#[derive(Clone, Debug)]
pub(crate) struct SourceConfig {
    pub(crate) file: PathBuf,
    pub(crate) managed: bool,
    pub(crate) name: Option<String>,
    pub(crate) library: Option<PathBuf>,
    pub(crate) provider: Option<String>,
    pub(crate) options: Option<Object>,
    pub(crate) priority: Option<i32>,
    pub(crate) trust: Option<Trust>,
    pub(crate) sha256: Option<String>,
    pub(crate) enabled: Option<bool>,
    pub(crate) required: Option<bool>,
    pub(crate) deadline: Option<Duration>,
    pub(crate) isolated: Option<bool>,
    /// In bytes.
    pub(crate) memory_limit: Option<u64>,
}

impl Config {
    /// Returns the two files, each with whether it is the managed one.
    pub(crate) fn files(places: &Places) -> impl Iterator<Item = (PathBuf, bool)> {
        let user = places.environment.config_dir().map(|folder| (folder, false));
        let managed = places.environment.managed_dir.as_ref().map(|folder| (folder.join("skillrack"), true));
        user.into_iter().chain(managed).map(|(folder, managed)| (folder.join("config.json"), managed))
    }

    pub(crate) fn read(places: &Places, previous: &Self, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut config = Self::default();
        for (path, managed) in Self::files(places) {
            let Reading { contents, mut faults } = read_versioned(&path, KEYS, FORMAT_VERSION)
                .unwrap_or_else(|fault| Reading::broken(fault, previous.last_good.get(&path)));
            if let Some(top) = contents {
                config.merge(places, &top, managed, &mut Fields { path: &path, diagnostics: &mut faults });
                config.last_good.insert(path.clone(), top);
            }
            if managed && faults.iter().any(|fault| fault.severity == Severity::Error) {
                config.unknown_policy = Some(path);
            }
            diagnostics.append(&mut faults);
        }
        config
    }

    /// An item with any fault is left out whole: the lost key may have been its pin.
    fn source(
        &mut self,
        places: &Places,
        item: &Value,
        number: usize,
        managed: bool,
        fields: &mut Fields<'_>,
    ) {
        let place = format!("item {number} of `sources`");
        let Some(item) = item.as_object() else {
            return fields.report(Severity::Error, "bad-setting", format!("{place} must be an object"));
        };
        let faults_before = fields.diagnostics.len();
        let source = SourceConfig::read(places, item, managed, fields);
        let faults = &mut fields.diagnostics[faults_before..];
        let name =
            ["name", "provider", "library"].into_iter().find_map(|key| Fields::find(item, key)?.as_str());
        let called = name.map(|name| format!(" (`{name}`)")).unwrap_or_default();
        faults.iter_mut().for_each(|fault| fault.message += &format!(", so {place}{called} is left out"));
        let Some(fault) = faults.first() else { return self.sources.push(source) };
        let may_be_required = Fields::find(item, "required").is_some() && source.required != Some(false);
        if may_be_required && source.enabled != Some(false) {
            self.lost_required.push((name.map_or(place, Into::into), fault.clone()));
        }
    }

    fn merge(&mut self, places: &Places, top: &Object, managed: bool, fields: &mut Fields<'_>) {
        report_unknown(top, KEYS, Severity::Warning, fields);
        let items = fields.read(top, "sources", "a list", Value::as_array);
        for (index, item) in items.into_iter().flatten().enumerate() {
            self.source(places, item, index + 1, managed, fields);
        }
        let flags = fields.object(top, "flags");
        for (flag, value) in flags.into_iter().flatten() {
            if as_boolean(value).is_none() {
                fields.report(
                    Severity::Error,
                    "bad-setting",
                    format!("the flag `{flag}` must be true or false"),
                );
            }
            self.flags.insert(flag.clone(), as_boolean(value).unwrap_or(false));
        }
        if let Some(agents) = fields.object(top, "agents") {
            let commands = agents
                .keys()
                .filter_map(|kind| Some((kind.to_lowercase(), fields.text(agents, kind)?.into())));
            self.agents.extend(commands);
        }
        if let Some(fork) = fields.object(top, "fork") {
            report_unknown(fork, &["maxTokens", "deadlineSeconds"], Severity::Warning, fields);
            self.fork_tokens = fields.number(fork, "maxTokens", "a whole number").or(self.fork_tokens);
            self.fork_deadline = deadline(fork, fields).or(self.fork_deadline);
        }
        let servers = fields.object(top, "mcpServers").cloned().unwrap_or_default();
        if managed {
            self.managed_mcp_servers.clone_from(&servers);
        }
        self.mcp_servers.extend(servers);
        self.search.merge(places, top, fields);
        self.other_agents = fields.boolean(top, "otherAgents").unwrap_or(self.other_agents);
    }
}

impl SourceConfig {
    fn read(places: &Places, item: &Object, managed: bool, fields: &mut Fields<'_>) -> Self {
        report_unknown(item, SOURCE_KEYS, Severity::Error, fields);
        let folder = fields.path.parent().unwrap_or(fields.path);
        let source = Self {
            file: fields.path.to_owned(),
            managed,
            name: fields.text(item, "name").map(Into::into),
            library: fields.text(item, "library").map(|path| places.resolve(Path::new(path), folder)),
            provider: fields.text(item, "provider").map(Into::into),
            options: fields.object(item, "options").cloned(),
            priority: fields.number(item, "priority", "a whole number"),
            trust: fields
                .read(item, "trust", "local, project or remote", |value| Trust::named(value.as_str()?)),
            sha256: fields.text(item, "sha256").map(Into::into),
            enabled: fields.boolean(item, "enabled"),
            required: fields.boolean(item, "required"),
            deadline: deadline(item, fields),
            isolated: fields.boolean(item, "isolated"),
            memory_limit: fields.read(item, "memoryLimitMiB", "a whole number above 0", |value| {
                value.as_u64().filter(|mebibytes| *mebibytes > 0)?.checked_mul(1 << 20)
            }),
        };
        let mut refuse = |message| fields.report(Severity::Error, "bad-setting", message);
        if source.library.is_none() && source.provider.is_none() {
            if source.name.is_none() {
                refuse("a source needs a `library`, a `provider` or a `name`".into());
            } else if source.sha256.is_some() {
                refuse("`sha256` needs a `library` beside it".into());
            }
        }
        if !managed && source.priority.is_some_and(|priority| priority >= MANAGED_PRIORITY) {
            refuse(format!(
                "only the managed configuration can give a `priority` of {MANAGED_PRIORITY} or more"
            ));
        }
        source
    }
}

fn deadline(object: &Object, fields: &mut Fields<'_>) -> Option<Duration> {
    fields.read(object, "deadlineSeconds", "a number of seconds", |value| {
        Duration::try_from_secs_f64(value.as_f64()?).ok()
    })
}

pub(super) fn report_unknown(object: &Object, known: &[&str], severity: Severity, fields: &mut Fields<'_>) {
    for (key, value) in object {
        let is_known = known
            .iter()
            .any(|name| Fields::find(object, name).is_some_and(|found| std::ptr::eq(found, value)));
        if !is_known && !value.is_null() {
            fields.report(severity, "bad-setting", format!("`{key}` is not one of {}", known.join(", ")));
        }
    }
}

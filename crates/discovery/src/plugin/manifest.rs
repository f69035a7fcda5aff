//! What `plugin.json` and a marketplace's entry say, and how the two combine.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::Deserialize;
use serde_json::Value;
use skillrack_json::{AnyCase, JsonPart, deserialize_boolean, find};
use skillrack_sdk::Problem;

use super::named_command::{Holder, NamedCommand};
use crate::JsonFile;

/// The keys whose values hold names, of which a map would silently keep the last.
const KEYS_OF_MAPS: &[&str] = &["skills", "commands", "userConfig"];

/// The keys of `plugin.json` that bear on skills.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a plugin manifest")]
pub(super) struct Manifest {
    name: Option<String>,
    skills: Option<Paths>,
    commands: Option<Paths>,
    user_config: Option<BTreeMap<String, AnyCase<DeclaredOption>>>,
    dependencies: Value,
    #[serde(skip)]
    holder: Holder,
}

impl Manifest {
    pub fn read(file: &JsonFile) -> Result<Self, Problem> {
        let manifest = file.parse()?;
        file.refuse_repeats(file.root(), KEYS_OF_MAPS)?;
        Ok(Self { holder: Holder { file: file.path().to_owned(), entry: None }, ..manifest })
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref().map(str::trim).filter(|name| !name.is_empty())
    }
}

/// One of the `plugins` of a `marketplace.json`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a marketplace entry")]
pub struct MarketplaceEntry {
    name: String,
    source: Value,
    #[serde(deserialize_with = "deserialize_boolean")]
    strict: Option<bool>,
    skills: Option<Paths>,
    commands: Option<Paths>,
    user_config: Option<BTreeMap<String, AnyCase<DeclaredOption>>>,
    dependencies: Value,
    #[serde(skip)]
    holder: Holder,
}

impl MarketplaceEntry {
    /// Reads one of [`MarketplaceCatalog::plugins`](crate::MarketplaceCatalog::plugins).
    pub fn read<'a>(file: &'a JsonFile, part: JsonPart<'a>) -> Result<Self, Problem> {
        let entry: Self = file.parse_part(part)?;
        file.refuse_repeats(part, KEYS_OF_MAPS)?;
        Ok(Self { holder: Holder { file: file.path().to_owned(), entry: Some(entry.name.clone()) }, ..entry })
    }

    /// Returns the plugin's folder relative to the marketplace, unless the plugin lives elsewhere.
    pub fn relative_source(&self) -> Option<&str> {
        self.source.as_str()
    }

    /// An entry that names no skills or commands leaves them to the manifest, whatever its `strict`.
    pub(super) fn is_whole_definition(&self) -> bool {
        self.strict == Some(false) && (self.skills.is_some() || self.commands.is_some())
    }

    /// Several plugins may be cut from one marketplace folder, each with a few of its skills.
    fn shares_its_folder(&self) -> bool {
        self.relative_source()
            .is_some_and(|path| Path::new(path).components().all(|part| part == Component::CurDir))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "`skills` and `commands` must each be a path or a list of paths")]
enum Paths {
    One(String),
    Many(Vec<String>),
    Named(BTreeMap<String, AnyCase<NamedCommand>>),
}

/// An option that a plugin declares under `userConfig`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, expecting = "an option's declaration")]
pub(super) struct DeclaredOption {
    #[serde(deserialize_with = "deserialize_boolean")]
    pub sensitive: Option<bool>,
    pub default: Value,
}

/// A place that a manifest or an entry names.
pub(super) enum Declared {
    Path(String),
    /// `"name": {"source": "./path"}` or `"name": {"content": "..."}`.
    Named {
        name: String,
        command: Box<NamedCommand>,
        holder: Holder,
    },
}

fn declared(paths: Option<Paths>, holder: &Holder) -> Vec<Declared> {
    match paths {
        None => Vec::new(),
        Some(Paths::One(path)) => vec![Declared::Path(path)],
        Some(Paths::Many(paths)) => paths.into_iter().map(Declared::Path).collect(),
        Some(Paths::Named(commands)) => commands
            .into_iter()
            .map(|(name, AnyCase(command))| Declared::Named {
                name,
                command: command.into(),
                holder: holder.clone(),
            })
            .collect(),
    }
}

/// Reads `dependencies`, whose items are `"name"`, `"name@marketplace"` or `{"name", "marketplace"}`.
fn dependencies(list: &Value) -> impl Iterator<Item = String> {
    list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice).iter().filter_map(|item| {
        let Some(fields) = item.as_object() else { return item.as_str().map(Into::into) };
        let name = find(fields, "name")?.as_str()?;
        Some(match find(fields, "marketplace").and_then(Value::as_str) {
            Some(marketplace) => format!("{name}@{marketplace}"),
            None => name.to_owned(),
        })
    })
}

/// A plugin's manifest and marketplace entry, combined.
pub(super) struct Definition {
    pub name: Option<String>,
    pub scans_default_skills: bool,
    pub scans_default_commands: bool,
    pub skills: Vec<Declared>,
    pub commands: Vec<Declared>,
    pub options: BTreeMap<String, DeclaredOption>,
    pub dependencies: Vec<String>,
}

impl Definition {
    pub fn merge(manifest: Manifest, entry: Option<&MarketplaceEntry>) -> Self {
        let mut definition = Self {
            name: manifest.name().map(str::to_owned),
            scans_default_skills: true,
            scans_default_commands: manifest.commands.is_none(),
            skills: declared(manifest.skills, &manifest.holder),
            commands: declared(manifest.commands, &manifest.holder),
            dependencies: dependencies(&manifest.dependencies).collect(),
            options: manifest
                .user_config
                .into_iter()
                .flatten()
                .map(|(key, option)| (key, option.0))
                .collect(),
        };
        let Some(entry) = entry else { return definition };
        if entry.skills.is_some() && (entry.is_whole_definition() || entry.shares_its_folder()) {
            definition.scans_default_skills = false;
            definition.skills.clear();
        }
        if entry.commands.is_some() && entry.is_whole_definition() {
            definition.scans_default_commands = false;
        }
        definition.skills.extend(declared(entry.skills.clone(), &entry.holder));
        definition.commands.extend(declared(entry.commands.clone(), &entry.holder));
        definition.dependencies.extend(dependencies(&entry.dependencies));
        for (key, AnyCase(option)) in entry.user_config.iter().flatten() {
            definition.options.entry(key.clone()).or_insert_with(|| option.clone());
        }
        definition
    }
}

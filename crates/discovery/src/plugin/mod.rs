//! Claude Code plugins as they lie on disk.

mod components;
mod manifest;
mod marketplace;
mod named_command;
mod variables;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use skillrack_sdk::{Problem, Watch};

pub use self::manifest::MarketplaceEntry;
pub use self::marketplace::{EntryName, MarketplaceCatalog};
pub(crate) use self::named_command::{INLINE_KEY, read_inline};
pub(crate) use self::variables::Settings;
pub use self::variables::{PluginConfig, PluginConfigs};

use self::components::Components;
use self::manifest::{Definition, Manifest};
use crate::batch::{Label, Output};
use crate::place::{Place, skill_file};
use crate::scanner::open_root;
use crate::{JsonFile, problem};

pub(crate) const MANIFEST_FOLDER: &str = ".claude-plugin";

/// A plugin's folder, and how the plugin came to be loaded.
#[derive(Clone, Debug)]
pub struct Plugin {
    root: PathBuf,
    installed_name: Option<String>,
    marketplace: String,
    entry: Option<MarketplaceEntry>,
    /// The real folder that its links may not leave, if that is not its own.
    boundary: Option<PathBuf>,
}

impl Plugin {
    /// A plugin that the user named by its folder. Its id is `<name>@inline`.
    pub fn inline(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            installed_name: None,
            marketplace: "inline".into(),
            entry: None,
            boundary: None,
        }
    }

    /// A plugin installed as `<name>@<marketplace>`, with what the marketplace says of it.
    pub fn installed(
        root: impl Into<PathBuf>,
        name: &str,
        marketplace: &str,
        entry: Option<MarketplaceEntry>,
    ) -> Self {
        Self {
            root: root.into(),
            installed_name: Some(name.into()),
            marketplace: marketplace.into(),
            entry,
            boundary: None,
        }
    }

    /// Lets its links lead anywhere in a marketplace's folder, where plugins share skills.
    #[must_use]
    pub fn within(mut self, marketplace: &Path) -> Self {
        self.boundary = dunce::canonicalize(marketplace).ok();
        self
    }

    /// Returns its installed name, or else that of its manifest or its folder.
    pub fn name(&self) -> String {
        let declared = || self.definition().ok()?.name;
        let of_folder = || self.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.installed_name.clone().or_else(declared).unwrap_or_else(of_folder)
    }

    /// Returns the plugins that it needs, each as `name` or `name@marketplace`.
    pub fn dependencies(&self) -> Vec<String> {
        self.definition().map(|definition| definition.dependencies).unwrap_or_default()
    }

    fn definition(&self) -> Result<Definition, Problem> {
        let root = Place::resolve(self.root.clone(), None)?;
        Ok(Definition::merge(self.manifest(&root)?.unwrap_or_default(), self.entry.as_ref()))
    }

    fn manifest(&self, root: &Place) -> Result<Option<Manifest>, Problem> {
        if self.entry.as_ref().is_some_and(MarketplaceEntry::is_whole_definition) {
            return Ok(None);
        }
        let boundary = self.boundary.as_deref().unwrap_or(root.real());
        let Some(place) = Place::find(&manifest_path(&root.path), Some(boundary))? else { return Ok(None) };
        JsonFile::read(&place.path)?.map(|file| Manifest::read(&file)).transpose()
    }

    pub(crate) fn in_skills_folder(root: PathBuf) -> Self {
        Self { marketplace: "skills-dir".into(), ..Self::inline(root) }
    }
}

pub(crate) fn has_manifest(folder: &Path) -> bool {
    manifest_path(folder).symlink_metadata().is_ok()
}

fn manifest_path(folder: &Path) -> PathBuf {
    folder.join(MANIFEST_FOLDER).join("plugin.json")
}

/// Lists a plugin's skills and commands, or reports why it has none.
pub(crate) fn load(
    output: Output<'_>,
    plugin: &Plugin,
    settings: Settings<'_>,
    keys: &Mutex<HashSet<String>>,
) {
    output.watch(Watch::Folder, &plugin.root);
    output.watch(Watch::File, &manifest_path(&plugin.root));
    if let Err(mut problem) = try_load(output, plugin, settings, keys) {
        problem.hint.get_or_insert_with(|| "the plugin is left out until this is mended".into());
        output.listing.report(problem.about_namespace(plugin.name()));
    }
}

fn try_load(
    output: Output<'_>,
    plugin: &Plugin,
    settings: Settings<'_>,
    listed_keys: &Mutex<HashSet<String>>,
) -> Result<(), Problem> {
    let (root, children) =
        open_root(&plugin.root, output.boundary)?.ok_or_else(|| problem::missing_folder(&plugin.root))?;
    let manifest = plugin.manifest(&root)?;
    let name_is_missing = manifest.as_ref().is_some_and(|manifest| manifest.name().is_none());
    let definition = Definition::merge(manifest.unwrap_or_default(), plugin.entry.as_ref());

    let namespace = definition.name.clone().or(plugin.installed_name.clone()).unwrap_or_else(|| root.name());
    if name_is_missing {
        let message = format!("the manifest gives no name, so the plugin is called {namespace}");
        let problem = Problem::warning("plugin-unnamed", message).at(manifest_path(&root.path));
        output.listing.report(problem.about_namespace(&namespace));
    }
    let id = format!("{}@{}", plugin.installed_name.as_ref().unwrap_or(&namespace), plugin.marketplace);
    let variables = settings.variables(&id, &root.path, &definition.options);
    let label = Label { namespace, origin: id, variables, listed_keys };
    let boundary = Some(plugin.boundary.as_deref().unwrap_or(root.real()));
    let components = Components {
        output: Output { boundary, label: Some(&label), is_agents_folder: false, ..output },
        root: &root,
        plugin_name: &label.namespace,
        root_skill: skill_file(&children),
    };
    components.list(&definition);
    Ok(())
}

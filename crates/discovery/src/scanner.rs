//! Scans one root after another into a listing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use skillrack_sdk::{Kind, Listing, Problem, Watch};

use crate::batch::Output;
use crate::place::{Child, Place, skill_file};
use crate::plugin::{self, Plugin, PluginConfigs};
use crate::problem;
use crate::walk::{MAX_GROUP_DEPTH, Walk};

/// Leaves room between two roots for the depths within one.
const ORDERS_PER_ROOT: u32 = MAX_GROUP_DEPTH + 2;

/// Adds the skills of several roots to one listing. Where names clash, the root scanned first wins.
///
/// A scan never fails: whatever cannot be read is reported to the listing, and the rest loads.
pub struct Scanner<'a> {
    listing: Listing<'a>,
    next_order: u32,
    scanned: HashSet<PathBuf>,
    excluded: Vec<PathBuf>,
    boundary: Option<&'a Path>,
    in_agents_folders: bool,
    /// Why plugins that lie in a skills folder do not load, if they do not.
    plugins_refusal: Option<&'a str>,
    plugin_settings: plugin::Settings<'a>,
    plugin_keys: Mutex<HashSet<String>>,
}

/// What became of a root.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was searched.
    Scanned,
    /// It does not exist, which is not reported.
    Missing,
    /// It could not be read, for this reason, which has been reported.
    Unreadable(String),
}

impl<'a> Scanner<'a> {
    /// Starts a scan.
    pub fn new(listing: &Listing<'a>) -> Self {
        Self {
            listing: *listing,
            next_order: 0,
            scanned: HashSet::new(),
            excluded: Vec::new(),
            boundary: None,
            in_agents_folders: false,
            plugins_refusal: None,
            plugin_settings: plugin::Settings::default(),
            plugin_keys: Mutex::default(),
        }
    }

    /// Gives plugins the folder that holds their `data` folders, and the values of their options.
    #[must_use]
    pub fn with_plugin_settings(
        mut self,
        plugins_dir: Option<&'a Path>,
        configs: Option<&'a PluginConfigs>,
    ) -> Self {
        self.plugin_settings = plugin::Settings { plugins_dir, configs };
        self
    }

    /// Refuses links that lead out of this folder, whose path must be free of links.
    #[must_use]
    pub fn confined_to(mut self, real_folder: &'a Path) -> Self {
        self.boundary = Some(real_folder);
        self
    }

    /// Does as [`confined_to`](Self::confined_to) for the roots that follow. `None` lets links lead anywhere.
    pub fn set_boundary(&mut self, real_folder: Option<&'a Path>) {
        self.boundary = real_folder;
    }

    /// Says that the roots are agents' own folders, whose hidden groups hold deleted skills and are not searched.
    #[must_use]
    pub fn in_agents_folders(mut self) -> Self {
        self.in_agents_folders = true;
        self
    }

    /// With a reason, reports the plugins that lie in a skills folder in place of loading them.
    #[must_use]
    pub fn refusing_plugins(mut self, reason: Option<&'a str>) -> Self {
        self.plugins_refusal = reason;
        self
    }

    /// Scans a folder of skills.
    pub fn skills(&mut self, root: &Path) -> Outcome {
        self.root(root, Kind::Skill, Layout::Collection)
    }

    /// Scans a folder of skills, and loads each folder with a manifest and no `SKILL.md` as a plugin.
    pub fn skills_and_plugins(&mut self, root: &Path) -> Outcome {
        self.root(root, Kind::Skill, Layout::CollectionWithPlugins)
    }

    /// Scans a folder that is either one skill or a folder of them.
    pub fn skill_or_skills(&mut self, root: &Path) -> Outcome {
        self.root(root, Kind::Skill, Layout::OneOrCollection)
    }

    /// Scans a folder of legacy commands.
    pub fn commands(&mut self, root: &Path) -> Outcome {
        self.root(root, Kind::Command, Layout::Collection)
    }

    /// Loads a plugin's skills and commands.
    pub fn plugin(&mut self, plugin: &Plugin) {
        let output = self.next_output(Kind::Skill);
        plugin::load(output, plugin, self.plugin_settings, &self.plugin_keys);
    }

    /// Keeps later scans from descending into this folder.
    pub(crate) fn exclude(&mut self, folder: &Path) {
        self.excluded.extend(dunce::canonicalize(folder));
    }

    pub(crate) fn next_output(&mut self, kind: Kind) -> Output<'a> {
        let order = self.next_order;
        self.next_order = order.saturating_add(ORDERS_PER_ROOT);
        Output {
            listing: self.listing,
            kind,
            order,
            boundary: self.boundary,
            label: None,
            sidecar: None,
            is_agents_folder: self.in_agents_folders,
        }
    }

    fn root(&mut self, root: &Path, kind: Kind, layout: Layout) -> Outcome {
        if !self.scanned.insert(root.to_owned()) {
            return Outcome::Scanned;
        }
        let output = self.next_output(kind);
        match scan_root(output, root, layout, &self.excluded) {
            Ok(None) => Outcome::Missing,
            Ok(Some(plugins)) => {
                for folder in plugins {
                    let plugin = Plugin::in_skills_folder(folder.clone());
                    match self.plugins_refusal {
                        None => plugin::load(output, &plugin, self.plugin_settings, &self.plugin_keys),
                        Some(reason) => {
                            let problem = Problem::warning(
                                "blocked-by-policy",
                                format!("the plugin is not loaded: {reason}"),
                            );
                            self.listing.report(problem.at(folder).about_namespace(plugin.name()));
                        }
                    }
                }
                Outcome::Scanned
            }
            Err(problem) => {
                let cause = format!("{}: {}", root.display(), problem.message);
                self.listing.report(problem);
                Outcome::Unreadable(cause)
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Collection,
    CollectionWithPlugins,
    OneOrCollection,
}

/// Lists what is below `root`. Returns the plugins that it left out, or `None` if there is no root.
pub(crate) fn scan_root(
    output: Output<'_>,
    root: &Path,
    layout: Layout,
    excluded: &[PathBuf],
) -> Result<Option<Vec<PathBuf>>, Problem> {
    let opened = open_root(root, output.boundary);
    if layout == Layout::OneOrCollection
        && let Ok(Some((place, children))) = &opened
        && let Some(file_name) = skill_file(children)
    {
        let file = place.path.join(file_name);
        output.batch(1, |batch| batch.add_carefully(place.name(), &file, Some(place.path.clone())));
        return Ok(Some(Vec::new()));
    }
    output.watch(Watch::Folder, root);
    let Some((place, children)) = opened? else { return Ok(None) };
    let agents_root = output.is_agents_folder.then(|| place.path.clone());
    let finds_plugins = layout == Layout::CollectionWithPlugins;
    Ok(Some(Walk { output, finds_plugins, excluded, agents_root }.run(place, children)))
}

pub(crate) fn open_root(
    root: &Path,
    boundary: Option<&Path>,
) -> Result<Option<(Place, Vec<Child>)>, Problem> {
    let Some(place) = Place::find(root, boundary)? else { return Ok(None) };
    match place.children() {
        Ok(children) => Ok(Some((place, children))),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => {
            Err(problem::link_as_text(root).unwrap_or_else(|| problem::unreadable_folder(root, &error)))
        }
    }
}

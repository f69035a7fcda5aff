//! What a rack reads before any skill: settings, configuration and trust.

mod config;
mod environment;
mod fields;
mod files;
mod json_file;
mod marketplace_policy;
mod merge;
mod sandbox;
mod search;
mod server_policy;
mod stray_rules;
mod system_policy;
mod trust;
mod unenforced;

use std::path::{Path, PathBuf};

pub(crate) use config::{Config, MANAGED_PRIORITY, SourceConfig};
pub use environment::Environment;
pub(crate) use files::{SettingsFile, SettingsLevel};
pub(crate) use json_file::{is_absent, unreadable};
pub(crate) use merge::{DEFAULT_BUDGET_FRACTION, Override, Settings};
pub(crate) use server_policy::setting;
use skillrack_model::Diagnostic;
use skillrack_permission::Rules;
use skillrack_watch::Target;
use trust::Trusted;
pub(crate) use trust::trust_hint;
pub use trust::{TrustStore, project_root};

use crate::types::{Error, ErrorKind, Result, Sandbox};

/// Where one rack works, and what its host laid down. It never changes.
#[derive(Debug)]
pub(crate) struct Places {
    pub(crate) environment: Environment,
    /// With links resolved.
    pub(crate) cwd: PathBuf,
    /// As the host spelt it.
    pub(crate) given_cwd: PathBuf,
    pub(crate) project_root: PathBuf,
    pub(crate) added: Vec<PathBuf>,
    /// The skills, plugins, libraries and files of servers that options name.
    pub(crate) named: Vec<PathBuf>,
    pub(crate) sandbox: Option<Sandbox>,
    pub(crate) rules: Rules,
    pub(crate) trust_project: bool,
    /// Whether settings, configuration and trust are read at all.
    pub(crate) reads_files: bool,
}

impl Places {
    /// Whether the rack's sandbox keeps all of its skills and settings to their own folders.
    pub(crate) fn is_a_tenants(&self) -> bool {
        self.sandbox.as_ref().is_some_and(|sandbox| sandbox.scope == crate::types::SandboxScope::OwnFolders)
    }

    /// The folders that may hold a project's settings, weakest first. The home folder's are the user's.
    pub(crate) fn project_folders(&self) -> Vec<&Path> {
        let mut folders = vec![self.project_root.as_path(), self.cwd.as_path()];
        folders.dedup();
        let home = self.environment.home().and_then(|home| dunce::canonicalize(home).ok());
        folders.retain(|folder| Some(*folder) != home.as_deref());
        folders
    }

    /// Makes a path from a file absolute, expanding `~`.
    pub(crate) fn resolve(&self, path: &Path, base: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.environment.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => base.join(path),
        }
    }
}

/// Settings, configuration and trust at one moment.
#[derive(Debug, Default)]
pub(crate) struct Setup {
    pub(crate) files: Vec<SettingsFile>,
    pub(crate) settings: Settings,
    pub(crate) config: Config,
    pub(crate) trusted: Trusted,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Setup {
    /// Reads the settings files alone, so that a hook can judge them before [`Setup::with_files`].
    pub(crate) fn read_files(places: &Places, previous: &[SettingsFile]) -> Vec<SettingsFile> {
        if places.reads_files { files::read_all(places, previous) } else { Vec::new() }
    }

    pub(crate) fn with_files(places: &Places, files: Vec<SettingsFile>, previous: &Self) -> Self {
        let mut diagnostics = Vec::new();
        let mut trusted = Trusted { everything: places.trust_project, folders: Vec::new() };
        let mut config = Config::default();
        if places.reads_files {
            match TrustStore::of(&places.environment).map_or(Ok(Vec::new()), |store| store.read()) {
                Ok(folders) => trusted.folders = folders,
                Err(fault) => diagnostics.push(fault),
            }
            config = Config::read(places, &previous.config, &mut diagnostics);
        }
        let settings =
            Settings::merge(places, &files, &trusted, config.unknown_policy.clone(), &mut diagnostics);
        Self { files, settings, config, trusted, diagnostics }
    }

    /// Whether both have the same settings and trust.
    pub(crate) fn has_same_policy(&self, other: &Self) -> bool {
        let has_same_files =
            self.files.iter().map(|it| &it.contents).eq(other.files.iter().map(|it| &it.contents));
        let broken =
            |setup: &Self| (setup.settings.lost_restrictions.clone(), setup.settings.unknown_policy.clone());
        has_same_files && broken(self) == broken(other) && self.trusted == other.trusted
    }

    /// Returns a variable of the `env` setting, or else of the environment.
    pub(crate) fn variable<'a>(&'a self, places: &'a Places, name: &str) -> Option<&'a str> {
        self.settings.variables.get(name).map(String::as_str).or_else(|| places.environment.get(name))
    }

    pub(crate) fn is_on(&self, places: &Places, name: &str) -> bool {
        self.variable(places, name).is_some_and(environment::means_on)
    }

    /// Returns the paths whose change makes this out of date.
    pub(crate) fn targets(&self, places: &Places) -> Vec<Target> {
        if !places.reads_files {
            return Vec::new();
        }
        let settings = self.files.iter().filter(|file| file.is_on_disk).map(|file| file.path.clone());
        let own = Config::files(places)
            .map(|(path, _)| path)
            .chain(TrustStore::of(&places.environment).map(|it| it.file));
        let parts = places.environment.managed_dir.iter().map(|folder| folder.join(files::MANAGED_PARTS));
        let servers = places.environment.managed_dir.iter().map(|folder| folder.join(files::MANAGED_SERVERS));
        let marketplaces = self.settings.marketplaces.records(&places.environment);
        settings
            .chain(own)
            .chain(servers)
            .chain(marketplaces)
            .map(Target::File)
            .chain(parts.map(Target::Folder))
            .collect()
    }
}

/// Returns a folder's real path, or an error that names it.
pub(crate) fn real_folder(folder: &Path) -> Result<PathBuf> {
    match dunce::canonicalize(folder) {
        Ok(real) if real.is_dir() => Ok(real),
        Ok(_) => Err(Error::new(ErrorKind::NotFound, format!("{} is not a folder", folder.display()))),
        Err(cause) => Err(Error::new(
            ErrorKind::NotFound,
            format!("cannot use the folder {}: {cause}", folder.display()),
        )),
    }
}

//! The code behind a mount: a library, a linked provider or a closure.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillrack_loader::{Library, LoadError, LoadOptions};
use skillrack_model::Diagnostic;
use skillrack_sdk::{Context, Description, Document, Listing, SkillSource};

use super::collect::diagnostic_of;
use crate::settings::Environment;

type Open = dyn Fn(Context) -> skillrack_sdk::Result<Arc<dyn SkillSource>> + Send + Sync;

/// Where a mount's code comes from.
#[derive(Clone)]
pub(crate) enum ProviderCode {
    File {
        path: PathBuf,
        sha256: Option<String>,
    },
    Linked {
        type_name: &'static str,
        link: fn() -> Result<Library, LoadError>,
    },
    InProcess {
        description: Description,
        open: Arc<Open>,
        /// The library that this stands in for.
        library: Option<PathBuf>,
    },
    /// The configuration asks for it, and there is no such thing.
    Unresolved {
        id: String,
        fault: Box<Diagnostic>,
    },
}

/// Tells providers apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ProviderKey {
    File(PathBuf, Option<String>),
    Linked(&'static str),
    InProcess(usize),
    Unresolved,
}

/// Code that has been checked and can be opened.
#[derive(Clone)]
pub(crate) struct Provider {
    pub(crate) description: Description,
    /// The real path of its library, unless it is part of this program.
    pub(crate) library: Option<PathBuf>,
    pub(crate) open: Arc<Open>,
}

impl ProviderCode {
    /// Finds one of skillrack's own providers: linked in if a feature put it here, else in the release.
    pub(crate) fn of_release(id: &str, environment: &Environment) -> Option<Self> {
        linked(id).or_else(|| {
            let release = environment.release_dir.as_ref()?;
            let mut paths =
                ["lib/skillrack", "extra"].into_iter().map(|folder| release.join(folder).join(file_name(id)));
            Some(Self::File { path: paths.find(|path| path.symlink_metadata().is_ok())?, sha256: None })
        })
    }

    /// Stands in for one of skillrack's own libraries that has nothing to list, which saves loading it.
    pub(crate) fn idle(self, id: &str) -> Self {
        let Some(real) = self.file().and_then(|path| path.canonicalize().ok()) else { return self };
        Self::InProcess {
            description: Description::new(id, env!("CARGO_PKG_VERSION")),
            open: Arc::new(|_| Ok(Arc::new(NoSkills))),
            library: Some(real),
        }
    }

    pub(crate) fn key(&self) -> ProviderKey {
        match self {
            Self::File { path, sha256 } => ProviderKey::File(path.clone(), sha256.clone()),
            Self::Linked { type_name, .. } => ProviderKey::Linked(type_name),
            Self::InProcess { open, .. } => ProviderKey::InProcess(Arc::as_ptr(open).cast::<()>().addr()),
            Self::Unresolved { .. } => ProviderKey::Unresolved,
        }
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            _ => None,
        }
    }

    /// Returns the id to go by if it does not load. A library then goes by its file's name.
    pub(crate) fn guessed_id(&self) -> String {
        if let Self::Unresolved { id, .. } = self {
            return id.clone();
        }
        let stem = self.file().and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
        stem.trim_start_matches("lib").trim_start_matches("skillrack_").to_owned()
    }

    /// Checks and loads it. This runs a library's code, so it may block.
    pub(crate) fn load(&self) -> Result<Provider, Diagnostic> {
        let library = match self {
            Self::InProcess { description, open, library } => {
                return Ok(Provider {
                    description: description.clone(),
                    library: library.clone(),
                    open: open.clone(),
                });
            }
            Self::Unresolved { fault, .. } => return Err((**fault).clone()),
            Self::Linked { link, .. } => link(),
            Self::File { path, sha256 } => {
                let options = LoadOptions::new(env!("CARGO_PKG_VERSION"));
                Library::load(path, &sha256.iter().fold(options, |options, hex| options.sha256(hex)))
            }
        };
        let library = library.map_err(|fault| {
            let mut diagnostic = Diagnostic::error(fault.code(), fault.cause());
            diagnostic.path = self.file().map(Into::into);
            diagnostic.hint = Some(fault.hint().into());
            diagnostic
        })?;
        Ok(Provider {
            description: library.description().clone(),
            library: library.path().map(Into::into),
            open: Arc::new(move |context| library.open(context)),
        })
    }
}

struct NoSkills;

impl SkillSource for NoSkills {
    fn list(&self, _listing: &Listing<'_>) -> skillrack_sdk::Result<()> {
        Ok(())
    }

    fn get(&self, key: &str) -> skillrack_sdk::Result<Document> {
        Err(skillrack_sdk::Error::not_found(format!("no skill has the key {key:?}")))
    }
}

pub(crate) fn file_name(id: &str) -> String {
    format!("{DLL_PREFIX}skillrack_{id}{DLL_SUFFIX}")
}

fn linked(id: &str) -> Option<ProviderCode> {
    let mount: Option<super::Mount> = match id {
        #[cfg(feature = "linked")]
        "managed" => Some(super::Mount::linked::<skillrack_source_managed::ManagedSource>()),
        #[cfg(feature = "linked")]
        "user" => Some(super::Mount::linked::<skillrack_source_user::UserSource>()),
        #[cfg(feature = "linked")]
        "project" => Some(super::Mount::linked::<skillrack_source_project::ProjectSource>()),
        #[cfg(feature = "linked")]
        "plugin" => Some(super::Mount::linked::<skillrack_source_plugin::PluginSource>()),
        #[cfg(feature = "linked")]
        "bundled" => Some(super::Mount::linked::<skillrack_source_bundled::BundledSource>()),
        #[cfg(feature = "mcp")]
        "mcp" => Some(super::Mount::linked::<skillrack_source_mcp::McpSource>()),
        #[cfg(feature = "git")]
        "git" => Some(super::Mount::linked::<skillrack_source_git::GitSource>()),
        _ => None,
    };
    mount.map(|mount| mount.code)
}

/// Holds a built source library to the SDK's contract, and returns its faults. This loads and runs
/// the library, with `context`, and blocks until it is done.
pub fn check_library(file: &Path, context: Context) -> Vec<Diagnostic> {
    match (ProviderCode::File { path: file.to_owned(), sha256: None }).load() {
        Ok(provider) => {
            let faults = skillrack_sdk::testkit::faults(&provider.description, &*provider.open, context);
            let located = |mut fault: Diagnostic| {
                fault.path.get_or_insert_with(|| file.to_owned());
                fault
            };
            faults.into_iter().map(diagnostic_of).map(located).collect()
        }
        Err(fault) => vec![fault],
    }
}

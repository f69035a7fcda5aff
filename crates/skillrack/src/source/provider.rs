//! The code behind a mount: a library, a linked provider or a closure.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use skillrack_loader::{Isolation, Library, LoadError, LoadOptions, Stamp};
use skillrack_model::Diagnostic;
use skillrack_sdk::{Context, Description, Document, Listing, Problem, SkillSource};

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
    /// With its pin.
    File(PathBuf, Option<String>, Option<Isolation>),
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
    /// That file as it was when it was loaded.
    pub(crate) build: Option<Stamp>,
    pub(crate) is_isolated: bool,
    pub(crate) open: Arc<Open>,
}

/// Why code did not load.
pub(crate) struct LoadFault {
    pub(super) diagnostic: Box<Diagnostic>,
    /// The same file may load another time.
    pub(super) is_transient: bool,
}

impl From<Diagnostic> for LoadFault {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic: diagnostic.into(), is_transient: false }
    }
}

impl From<LoadError> for LoadFault {
    fn from(fault: LoadError) -> Self {
        let mut diagnostic = Diagnostic::error(fault.code(), fault.cause()).with_hint(fault.hint());
        diagnostic.path = fault.path().map(Into::into);
        Self { diagnostic: diagnostic.into(), is_transient: fault.is_transient() }
    }
}

impl ProviderCode {
    /// Finds one of skillrack's own providers: linked in if a feature put it here, else in the release.
    pub(crate) fn of_release(id: &str, environment: &Environment) -> Option<Self> {
        linked(id).or_else(|| Some(Self::File { path: Self::release_file(id, environment)?, sha256: None }))
    }

    /// Stands in for one of skillrack's own libraries that has nothing to list, which saves loading it.
    pub(crate) fn idle(self, id: &str) -> Self {
        let Some(real) = self.file().and_then(|path| dunce::canonicalize(path).ok()) else { return self };
        Self::InProcess {
            description: Description::new(id, env!("CARGO_PKG_VERSION")),
            open: Arc::new(|_| Ok(Arc::new(NoSkills))),
            library: Some(real),
        }
    }

    pub(crate) fn release_file(id: &str, environment: &Environment) -> Option<PathBuf> {
        let release = environment.release_dir.as_ref()?;
        let mut paths =
            ["lib/skillrack", "extra"].into_iter().map(|folder| release.join(folder).join(file_name(id)));
        paths.find(|path| path.symlink_metadata().is_ok())
    }

    pub(super) fn key(&self, isolation: Option<Isolation>) -> ProviderKey {
        match self {
            Self::File { path, sha256 } => ProviderKey::File(path.clone(), sha256.clone(), isolation),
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
    pub(super) fn load(&self, isolation: Option<Isolation>) -> Result<Provider, LoadFault> {
        let is_isolated = isolation.is_some();
        let library = match self {
            Self::InProcess { description, open, library } => {
                let (description, open) = (description.clone(), open.clone());
                return Ok(Provider {
                    description,
                    library: library.clone(),
                    build: None,
                    is_isolated,
                    open,
                });
            }
            Self::Unresolved { fault, .. } => return Err((**fault).clone().into()),
            Self::Linked { link, .. } => link()?,
            Self::File { path, sha256 } => {
                let mut options = load_options();
                if let Some(hex) = sha256 {
                    options = options.sha256(hex);
                }
                if let Some(isolation) = isolation {
                    options = options.isolated(isolation);
                }
                Library::load(path, &options)?
            }
        };
        Ok(Provider {
            description: library.description().clone(),
            library: library.path().map(Into::into),
            build: library.stamp(),
            is_isolated,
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

fn load_options() -> LoadOptions {
    LoadOptions::new(env!("CARGO_PKG_VERSION"))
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
    let faults = Library::load(file, &load_options()).map(|library| {
        skillrack_sdk::testkit::faults(library.description(), &|context| library.open(context), context)
    });
    located(file, faults)
}

/// Does as [`check_library`], with the library in a process of its own, which
/// [`program`](crate::RackBuilder::isolation_program) runs. A crash, or a check that takes longer than
/// `deadline`, is then a fault like any other.
pub fn check_library_isolated(
    file: &Path,
    context: Context,
    program: &Path,
    deadline: Duration,
) -> Vec<Diagnostic> {
    let isolation = Isolation::new(program).deadline(deadline);
    located(file, skillrack_loader::check_isolated(file, &load_options(), isolation, context))
}

fn located(file: &Path, faults: Result<Vec<Problem>, LoadError>) -> Vec<Diagnostic> {
    let mut faults = match faults {
        Ok(faults) => faults.into_iter().map(diagnostic_of).collect(),
        Err(refusal) => vec![*LoadFault::from(refusal).diagnostic],
    };
    for fault in &mut faults {
        fault.path.get_or_insert_with(|| file.to_owned());
    }
    faults
}

//! A source library, loaded or linked.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use skillrack_abi::{C_ENTRY, RUST_ENTRY, RUST_FINGERPRINT};
use skillrack_sdk::{Context, Description, Problem, Provider, SkillSource, testkit};

use crate::binary;
use crate::c::CProvider;
use crate::error::{Cause, LoadError};
use crate::file::{LibraryFile, Stamp};
use crate::isolated::{IsolatedProvider, Isolation};
use crate::rust::RustProvider;

/// What a library must satisfy.
#[derive(Clone, Debug)]
pub struct LoadOptions {
    host_version: String,
    sha256: Option<String>,
    isolation: Option<Isolation>,
}

impl LoadOptions {
    /// Accepts a library whose `requires_host` allows this version (semver) of skillrack.
    pub fn new(host_version: impl Into<String>) -> Self {
        Self { host_version: host_version.into(), sha256: None, isolation: None }
    }

    /// Accepts only the file with this SHA-256, in hexadecimal.
    #[must_use]
    pub fn sha256(mut self, hex: impl Into<String>) -> Self {
        self.sha256 = Some(hex.into());
        self
    }

    /// Runs each instance in a process of its own. None of the library's code then enters this one.
    #[must_use]
    pub fn isolated(mut self, isolation: Isolation) -> Self {
        self.isolation = Some(isolation);
        self
    }
}

/// A factory of sources. Cheap to clone.
#[derive(Clone)]
pub struct Library(Arc<Inner>);

struct Inner {
    file: Option<(PathBuf, Stamp)>,
    description: Description,
    provider: AnyProvider,
}

enum AnyProvider {
    Rust(RustProvider),
    C(CProvider),
    Isolated(Arc<IsolatedProvider>),
}

/// What came of giving a path to the system's loader, which would answer the same ever after.
type Slot = Arc<Mutex<Option<(Stamp, Result<Library, Cause>)>>>;

/// One lock a path, so that a library whose entry function hangs does not hold up others.
static LOADED: Mutex<BTreeMap<PathBuf, Slot>> = Mutex::new(BTreeMap::new());

impl Library {
    /// Checks the file at `path` and loads it, whether it has the Rust or the C entry.
    ///
    /// This runs the library's code. Unless it is isolated, that code stays in the process, and loading
    /// the same file again gives the same library, even if the file has been replaced since.
    pub fn load(path: &Path, options: &LoadOptions) -> Result<Self, LoadError> {
        Self::check_and_load(path, options).map_err(|cause| LoadError::new(Some(path), cause))
    }

    /// Puts a provider that is compiled into the host behind the same ABI object as a loaded one.
    pub fn linked<P: Provider>() -> Result<Self, LoadError> {
        let provider = RustProvider::linked::<P>();
        Self::new(None, provider.describe(), AnyProvider::Rust(provider))
            .map_err(|cause| LoadError::new(None, cause))
    }

    /// Returns what the source says about itself.
    pub fn description(&self) -> &Description {
        &self.0.description
    }

    /// Returns the file, with links resolved, unless the source is linked in.
    pub fn path(&self) -> Option<&Path> {
        self.0.file.as_ref().map(|(path, _)| &**path)
    }

    /// Returns the stamp that its file had when it was loaded.
    #[doc(hidden)]
    pub fn stamp(&self) -> Option<Stamp> {
        self.0.file.as_ref().map(|(_, stamp)| *stamp)
    }

    /// Creates one instance of the source.
    ///
    /// Its entries come as the library made them: see [`skillrack_sdk::entry_fault`].
    pub fn open(&self, context: Context) -> skillrack_sdk::Result<Arc<dyn SkillSource>> {
        let id = &self.description().id;
        match &self.0.provider {
            AnyProvider::Rust(provider) => provider.open(id, context),
            AnyProvider::C(provider) => provider.open(id, context),
            AnyProvider::Isolated(provider) => provider.open(id, context),
        }
    }

    /// Loads, in a child, the file that its host has checked.
    pub(crate) fn load_checked(path: &Path) -> Result<Self, Cause> {
        Self::from_code(map_into_process(path)?, path, None)
    }

    fn new(
        file: Option<(PathBuf, Stamp)>,
        description: skillrack_sdk::Result<Description>,
        provider: AnyProvider,
    ) -> Result<Self, Cause> {
        let description = description.map_err(|error| Cause::Description(error.to_string()))?;
        match description.fault() {
            Some(fault) => Err(Cause::Description(fault)),
            None => Ok(Self(Arc::new(Inner { file, description, provider }))),
        }
    }

    fn check_and_load(path: &Path, options: &LoadOptions) -> Result<Self, Cause> {
        let mut file = LibraryFile::open(path)?;
        if let Some(pin) = &options.sha256 {
            file.check_pin(pin)?;
        }
        let library = match &options.isolation {
            Some(isolation) => Self::in_child(file, isolation.clone())?,
            None => Self::in_this_process(&file, options)?,
        };
        check_host_version(&library.description().requires_host, &options.host_version)?;
        Ok(library)
    }

    fn in_child(file: LibraryFile, isolation: Isolation) -> Result<Self, Cause> {
        binary::check(&file.file, file.stamp.length)?;
        let origin = (file.real_path.clone(), file.stamp);
        let (provider, description) = IsolatedProvider::load(file, isolation)?;
        Self::new(Some(origin), Ok(description), AnyProvider::Isolated(provider))
    }

    fn in_this_process(file: &LibraryFile, options: &LoadOptions) -> Result<Self, Cause> {
        let slot = Arc::clone(lock(&LOADED).entry(file.real_path.clone()).or_default());
        let mut slot = lock(&slot);
        let (stamp, library) = match &*slot {
            Some(loaded) => loaded,
            None => {
                binary::check(&file.file, file.stamp.length)?;
                let code = map_into_process(&file.real_path)?;
                slot.insert((file.stamp, Self::from_code(code, &file.real_path, Some(file.stamp))))
            }
        };
        if options.sha256.is_some() && *stamp != file.stamp {
            return Err(Cause::Replaced);
        }
        library.clone()
    }

    #[allow(unsafe_code)]
    fn from_code(
        code: &'static libloading::Library,
        path: &Path,
        stamp: Option<Stamp>,
    ) -> Result<Self, Cause> {
        // SAFETY: the ABI gives each of these names its type, and `code` is never unloaded.
        let (description, provider) = unsafe {
            if let Ok(header) = code.get(RUST_ENTRY) {
                let fingerprint = code.get::<&u64>(RUST_FINGERPRINT).ok().map(|symbol| **symbol);
                let provider = RustProvider::loaded(*header, fingerprint, path)?;
                (provider.describe(), AnyProvider::Rust(provider))
            } else if let Ok(entry) = code.get(C_ENTRY) {
                let provider = CProvider::loaded(*entry)?;
                (provider.describe(), AnyProvider::C(provider))
            } else {
                return Err(Cause::NotASource);
            }
        };
        Self::new(stamp.map(|stamp| (path.to_owned(), stamp)), description, provider)
    }
}

/// Runs the SDK's test kit on a library in a process of its own, and returns its faults. The deadline of
/// `isolation` is that of the whole check, and what the library prints goes to standard error.
///
/// # Errors
///
/// If the library is refused, or its process crashes or passes a limit.
pub fn check_isolated(
    path: &Path,
    options: &LoadOptions,
    isolation: Isolation,
    context: Context,
) -> Result<Vec<Problem>, LoadError> {
    let library = Library::load(path, &options.clone().isolated(isolation.for_check()))?;
    let faults = testkit::faults(library.description(), &|context| library.open(context), context);
    if let AnyProvider::Isolated(provider) = &library.0.provider
        && let Some(cause) = provider.first_failure()
    {
        return Err(LoadError::new(Some(path), cause));
    }
    Ok(faults)
}

impl fmt::Debug for Library {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Library")
            .field("path", &self.path())
            .field("description", self.description())
            .finish()
    }
}

#[allow(unsafe_code)]
fn map_into_process(path: &Path) -> Result<&'static libloading::Library, Cause> {
    // Binding at once makes a missing symbol an error now, and not the end of the process later.
    #[cfg(unix)]
    let open = |path| {
        use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
        // SAFETY: this runs the library's constructors, and a library is trusted code.
        unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map(libloading::Library::from)
    };
    #[cfg(not(unix))]
    // SAFETY: this runs the library's constructors, and a library is trusted code.
    let open = |path| unsafe { libloading::Library::new(path) };

    let code = open(path).map_err(|error| {
        let detail = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        Cause::Unloadable(detail.trim_start_matches(&format!("{}: ", path.display())).to_owned())
    })?;
    // Threads and thread-local destructors can outlive any handle, so nothing is ever unloaded.
    let mut mapped = lock(&MAPPED);
    let code = &*Box::leak(Box::new(code));
    mapped.push(code);
    Ok(code)
}

/// Keeps the handles reachable, so that a leak checker does not report them.
static MAPPED: Mutex<Vec<&'static libloading::Library>> = Mutex::new(Vec::new());

fn check_host_version(required: &str, host: &str) -> Result<(), Cause> {
    // A pre-release counts as its release: semver would have it match almost no requirement, not even `*`.
    let release =
        semver::Version::parse(host).map(|host| semver::Version::new(host.major, host.minor, host.patch));
    match (semver::VersionReq::parse(required), release) {
        (Ok(requirement), Ok(release)) if requirement.matches(&release) => Ok(()),
        _ => Err(Cause::HostVersion { required: required.to_owned(), host: host.to_owned() }),
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

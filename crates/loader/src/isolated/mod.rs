//! Runs a library in a child process, behind the same [`SkillSource`] as one in the host's own.

mod child;
mod process;
mod protocol;
mod source;
mod system;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use skillrack_abi::level;
use skillrack_sdk::{Context, Description, Error, SkillSource};

pub(crate) use self::child::host_link;
pub use self::child::serve_if_child;
use self::process::{Process, Terms};
use self::protocol::{Reply, Request, Sent};
use self::source::IsolatedSource;
use crate::error::{Cause, LoadError};
use crate::file::{LibraryFile, Stamp};
use crate::host::Host;

/// How a library runs in a process of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Isolation {
    program: PathBuf,
    deadline: Duration,
    memory_limit: u64,
    /// When a check's time is up. A check shows what the library prints, and starts no child after a failure.
    check_ends: Option<Instant>,
}

impl Isolation {
    /// The bytes of memory that a child may use, unless [`memory_limit`](Self::memory_limit) is called.
    pub const DEFAULT_MEMORY_LIMIT: u64 = 1 << 30;

    /// Runs the library in `program`, which is `skillrack` or another that calls [`serve_if_child`].
    pub fn new(program: impl Into<PathBuf>) -> Self {
        let (deadline, memory_limit) = (Duration::from_secs(30), Self::DEFAULT_MEMORY_LIMIT);
        Self { program: program.into(), deadline, memory_limit, check_ends: None }
    }

    /// Sets how long one call may take before the child is killed. The default is 30 seconds.
    #[must_use]
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// Sets the bytes of memory past which the child is killed, on Linux. They also bound one listing.
    #[must_use]
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.memory_limit = bytes;
        self
    }

    /// Makes the deadline that of all calls together, starting now.
    pub(crate) fn for_check(mut self) -> Self {
        self.check_ends = Instant::now().checked_add(self.deadline);
        self
    }
}

/// One build of a library. Its file stays open, so that it can start again after another has taken its path.
pub(crate) struct IsolatedProvider {
    file: LibraryFile,
    isolation: Isolation,
    /// Why the first of its children that ended unasked did so.
    first_failure: Arc<OnceLock<Cause>>,
}

impl IsolatedProvider {
    /// Loads a checked file in a child that only describes it.
    pub(crate) fn load(file: LibraryFile, isolation: Isolation) -> Result<(Arc<Self>, Description), Cause> {
        let provider = Self { file, isolation, first_failure: Arc::default() };
        let name = provider.file.real_path.file_name().unwrap_or_default().to_string_lossy();
        let (_, description) = provider.start(&Host::new(&name, None))?;
        Ok((Arc::new(provider), description))
    }

    pub(crate) fn open(
        self: &Arc<Self>,
        id: &str,
        context: Context,
    ) -> skillrack_sdk::Result<Arc<dyn SkillSource>> {
        Ok(Arc::new(IsolatedSource::open(self.clone(), id, context)?))
    }

    pub(crate) fn first_failure(&self) -> Option<Cause> {
        self.first_failure.get().cloned()
    }

    /// Names the library and the cause, as the failure of a call.
    fn failure(&self, cause: Cause) -> Error {
        Error::unavailable(LoadError::new(Some(&self.file.real_path), cause).to_string())
    }

    /// Starts a child that has loaded this build.
    fn start(&self, host: &Host) -> Result<(Process, Description), Cause> {
        if let Some(cause) = self.first_failure().filter(|_| self.isolation.check_ends.is_some()) {
            return Err(cause);
        }
        let is_this_build = |path: &Path| Stamp::of_path(path) == Some(self.file.stamp);
        // Its own path comes first, since a library may look for its dependencies beside itself.
        let paths = [Some(self.file.real_path.clone()), system::path_of_open_file(&self.file.file)];
        for path in paths.into_iter().flatten().filter(|path| is_this_build(path)) {
            let outcome = self.start_from(&path, host);
            // Otherwise a new build was renamed over it meanwhile, and the child may have loaded that.
            if is_this_build(&path) {
                return outcome;
            }
        }
        Err(Cause::Overwritten)
    }

    fn start_from(&self, path: &Path, host: &Host) -> Result<(Process, Description), Cause> {
        let (library, first_failure) = (self.file.real_path.clone(), self.first_failure.clone());
        let process = Process::start(
            Terms { library, isolation: self.isolation.clone(), first_failure },
            host.clone(),
        )?;
        let log_level = (level::ERROR..=level::TRACE).rfind(|level| host.logs(*level)).unwrap_or(0);
        let memory_limit = self.isolation.memory_limit;
        let request = Request::Load { path: Sent::new(path.to_owned()), log_level, memory_limit };
        let mut loaded = Err(Cause::Garbled);
        let take = |reply| {
            if let Reply::Loaded(outcome) = reply {
                loaded = outcome;
            }
        };
        process
            .call(&request, self.isolation.deadline, take)?
            .map_err(|it| Cause::Unloadable(it.to_string()))?;
        Ok((process, loaded?.take()))
    }
}

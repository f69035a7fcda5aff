//! A source, with what the host decides about it.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::Value;
use skillrack_loader::{Isolation, Library};
use skillrack_sdk::{Context, Description, Provider, SkillSource};

use super::HostSkill;
use super::host_skill::HostSource;
use super::provider::{ProviderCode, ProviderKey};
use crate::types::{Sandbox, Trust};

/// Below plugins, above bundled skills.
const DEFAULT_PRIORITY: i32 = 250;
const DEFAULT_DEADLINE: Duration = Duration::from_secs(30);

/// When a source is first listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// At once, and opening the rack waits for it, up to its deadline.
    #[default]
    Eager,
    /// At once, and nothing waits: its skills arrive as a change.
    Background,
    /// When a name is not found elsewhere, or on [`Rack::load_all`](crate::Rack::load_all).
    OnDemand,
}

/// One instance of a source, with its options and what the host decides: trust, rank and policy.
///
/// ```
/// use skillrack::{Mount, Trust};
///
/// let team = Mount::library("/opt/acme/libacme.so")
///     .options(serde_json::json!({ "team": "payments" }))
///     .priority(750)
///     .trust(Trust::Local);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Mount {
    /// Tells it from every mount but its own clones.
    pub(crate) serial: u64,
    pub(crate) code: ProviderCode,
    /// It was given a SHA-256, and has no file to check.
    pub(crate) has_stray_pin: bool,
    pub(crate) name: Option<String>,
    pub(crate) options: Value,
    pub(crate) priority: i32,
    /// How far below its skills its legacy commands rank.
    pub(crate) command_drop: i32,
    pub(crate) trust: Trust,
    pub(crate) qualifier: Option<String>,
    pub(crate) start: Start,
    pub(crate) deadline: Duration,
    /// `None` leaves it to the rack.
    pub(crate) isolated: Option<bool>,
    /// `None` stands for the `skillrack` on the path.
    pub(crate) isolation_program: Option<PathBuf>,
    pub(crate) memory_limit: u64,
    pub(crate) policy: MountPolicy,
    pub(crate) sandbox: Option<Sandbox>,
    pub(crate) host_skills: Arc<HashMap<String, HostSkill>>,
}

/// The flags of a mount, so that the core never asks which provider it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MountPolicy {
    /// No skill may be invoked while this source is not listed.
    pub(crate) required: bool,
    /// It does not depend on the working directory, so racks can share it.
    pub(crate) shared: bool,
    pub(crate) never_cut: bool,
    /// The managed locks on shell, grants, hooks and sources do not bind it.
    pub(crate) exempt: bool,
    /// It survives `strictPluginOnlyCustomization`, and `skillOverrides` does not reach it.
    pub(crate) packaged: bool,
    /// `disableBundledSkills` turns it off.
    pub(crate) built_in: bool,
    /// It takes only names that no other source wants.
    pub(crate) yields: bool,
}

impl Mount {
    /// Mounts a shared library, in Rust or C. It is native code, run with the host's rights; its
    /// skills are [`Trust::Remote`] unless [`trust`](Self::trust) says otherwise.
    pub fn library(file: impl Into<PathBuf>) -> Self {
        Self::new(ProviderCode::File { path: file.into(), sha256: None })
    }

    /// Mounts a provider that is linked into this program, behind the same ABI as a library.
    pub fn linked<P: Provider>() -> Self {
        Self::new(ProviderCode::Linked { type_name: std::any::type_name::<P>(), link: Library::linked::<P> })
    }

    /// Mounts a source that `open` builds in this process.
    pub fn in_process<S: SkillSource>(
        description: Description,
        open: impl Fn(Context) -> skillrack_sdk::Result<S> + Send + Sync + 'static,
    ) -> Self {
        let open = move |context| Ok(Arc::new(open(context)?) as Arc<dyn SkillSource>);
        Self::new(ProviderCode::InProcess { description, open: Arc::new(open), library: None })
    }

    /// Mounts skills that the host defines in code, as the source `id`, with [`Trust::Local`].
    pub fn skills(id: impl Into<String>, skills: impl IntoIterator<Item = HostSkill>) -> Self {
        let skills: Arc<HashMap<_, _>> =
            Arc::new(skills.into_iter().map(|it| (it.name.clone(), it)).collect());
        let listed = skills.clone();
        let description = Description::new(id, env!("CARGO_PKG_VERSION"));
        let mount = Self::in_process(description, move |_| Ok(HostSource(listed.clone())));
        Self { host_skills: skills, ..mount }.trust(Trust::Local).shared()
    }

    pub(crate) fn library_file(&self) -> Option<&PathBuf> {
        match &self.code {
            ProviderCode::File { path, .. } => Some(path),
            _ => None,
        }
    }

    pub(crate) fn new(code: ProviderCode) -> Self {
        Self {
            serial: next_serial(),
            code,
            has_stray_pin: false,
            name: None,
            options: Value::Object(serde_json::Map::new()),
            priority: DEFAULT_PRIORITY,
            command_drop: 0,
            trust: Trust::Remote,
            qualifier: None,
            start: Start::Eager,
            deadline: DEFAULT_DEADLINE,
            isolated: None,
            isolation_program: None,
            memory_limit: Isolation::DEFAULT_MEMORY_LIMIT,
            policy: MountPolicy::default(),
            sandbox: None,
            host_skills: Arc::default(),
        }
    }

    pub(crate) fn with_new_serial(self) -> Self {
        Self { serial: next_serial(), ..self }
    }

    pub(crate) fn isolation(&self) -> Option<Isolation> {
        let program = self.isolation_program.as_deref().unwrap_or(Path::new("skillrack"));
        (self.isolated == Some(true) && self.code.file().is_some())
            .then(|| Isolation::new(program).deadline(self.deadline).memory_limit(self.memory_limit))
    }

    pub(crate) fn provider_key(&self) -> ProviderKey {
        self.code.key(self.isolation())
    }

    /// Takes a library's relative path from `folder`.
    pub(crate) fn relative_to(mut self, folder: &Path) -> Self {
        if let ProviderCode::File { path, .. } = &mut self.code {
            *path = folder.join(&path);
        }
        self
    }

    /// Names the mount, which is needed to mount one provider twice. The default is the provider's id.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Sets the options that the source is opened with: a JSON object.
    pub fn options(mut self, options: Value) -> Self {
        self.options = options;
        self
    }

    /// Refuses the library unless it has this SHA-256, in hex. Only a library file has one to check:
    /// any other mount with a pin fails.
    pub fn sha256(mut self, hex: impl Into<String>) -> Self {
        match &mut self.code {
            ProviderCode::File { sha256, .. } => *sha256 = Some(hex.into()),
            _ => self.has_stray_pin = true,
        }
        self
    }

    /// Sets the priority: the higher keeps a contested name. Managed skills have 900, the user's 800,
    /// the project's 700, plugins 300, bundled skills 200 and MCP 100. The default is 250.
    pub fn priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    /// Sets what its skills may do.
    pub fn trust(mut self, trust: Trust) -> Self {
        self.trust = trust;
        self
    }

    /// Confines its skills' embedded commands and hooks, which run only if it is also [trusted](Self::trust).
    /// Their grants then hold only for those commands, and their hooks cannot allow or change a tool call.
    pub fn sandbox(mut self, sandbox: Sandbox) -> Self {
        self.sandbox = Some(sandbox);
        self
    }

    /// Keeps a skill that loses its name to another source, as `qualifier:name`.
    pub fn qualify_clashes(mut self, qualifier: impl Into<String>) -> Self {
        self.qualifier = Some(qualifier.into());
        self
    }

    /// Sets when it is first listed.
    pub fn start(mut self, start: Start) -> Self {
        self.start = start;
        self
    }

    /// Sets how long any one call to it may take. The default is 30 seconds.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// Says whether the library runs in a process of its own, so that the host survives its crash and a new
    /// build can take over. Only a library file can: any other isolated mount fails. The default is
    /// [the rack's](crate::RackBuilder::isolate_libraries).
    pub fn isolated(mut self, isolated: bool) -> Self {
        self.isolated = Some(isolated);
        self
    }

    /// Sets the bytes of memory past which an isolated library's process is killed, on Linux. The default is 1 GiB.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.memory_limit = bytes;
        self
    }

    /// Refuses every invocation while this source has not been listed, since its skills might win.
    pub fn required(mut self) -> Self {
        self.policy.required = true;
        self
    }

    /// Opens it with no working directory, so that the racks of a [`SourcePool`](crate::SourcePool)
    /// share one instance.
    pub fn shared(mut self) -> Self {
        self.policy.shared = true;
        self
    }

    /// Keeps its descriptions whole when the listing is over budget.
    pub fn never_cut(mut self) -> Self {
        self.policy.never_cut = true;
        self
    }

    /// Exempts its skills from the settings that lock shell, grants, hooks and sources.
    pub fn exempt_from_locks(mut self) -> Self {
        self.policy.exempt = true;
        self
    }
}

fn next_serial() -> u64 {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    SERIAL.fetch_add(1, Ordering::Relaxed)
}

impl fmt::Debug for Mount {
    // Options may hold credentials, so they are left out.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Mount")
            .field("origin", &self.provider_key())
            .field("name", &self.name)
            .field("priority", &self.priority)
            .field("trust", &self.trust)
            .finish_non_exhaustive()
    }
}

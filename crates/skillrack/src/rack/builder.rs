//! The options of a rack.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use skillrack_exec::{Executor, LocalExecutor};
use skillrack_files::Extractor;
use skillrack_permission::{LocalResolver, Origin, Resolver, Rule, Rules};

use super::index::SearchOptions;
use super::{Core, CoreParts, Flags, Rack, Ranker, Skill};
use crate::hooks::HookHandler;
use crate::launch::Surroundings;
use crate::plan::Composition;
use crate::settings::{Environment, Places, Setup, project_root, real_folder};
use crate::source::{Mount, SourcePool, Start, Watch};
use crate::types::{Attributes, AuditEvent, Error, ErrorKind, Result, Sandbox, Trust};

type Filter = dyn Fn(&Skill, &Attributes) -> bool + Send + Sync;
type AuditSink = dyn Fn(&AuditEvent) + Send + Sync;

/// What a host may supply in place of skillrack's own.
pub(crate) struct Services {
    pub(crate) executor: Arc<dyn Executor>,
    pub(crate) resolver: Arc<dyn Resolver + Send>,
    pub(crate) hook_handler: Option<Arc<dyn HookHandler>>,
    pub(crate) flags: Option<Box<dyn Flags>>,
    pub(crate) filters: Vec<Box<Filter>>,
    pub(crate) ranker: Option<Box<dyn Ranker>>,
    pub(crate) audit: Option<Box<AuditSink>>,
}

impl Services {
    /// Returns the surroundings of what runs outside any session.
    pub(crate) fn surroundings(&self, places: &Arc<Places>, setup: Arc<Setup>) -> Surroundings {
        let (executor, resolver, places) = (self.executor.clone(), self.resolver.clone(), places.clone());
        Surroundings { executor, resolver, places, setup, removals: Vec::new(), exported: Default::default() }
    }
}

/// The options of a [`Rack`]. A relative path is taken from the rack's working directory.
///
/// ```no_run
/// # async fn open() -> skillrack::Result<()> {
/// use skillrack::{Rack, Watch};
///
/// let rack = Rack::builder("/srv/shop")
///     .standard_sources()
///     .provider_file("/opt/acme/libacme.so")
///     .deny("Bash(rm:*)")
///     .watch(Watch::Events)
///     .open()
///     .await?;
/// # Ok(()) }
/// ```
#[must_use]
pub struct RackBuilder {
    cwd: PathBuf,
    environment: Option<Environment>,
    composition: Composition,
    bare: bool,
    added_dirs: Vec<PathBuf>,
    allow: Vec<String>,
    deny: Vec<String>,
    trust_project: bool,
    sandbox: Option<Sandbox>,
    keep_extracted: bool,
    watch: Watch,
    pool: Option<SourcePool>,
    services: Services,
    search: SearchOptions,
}

impl RackBuilder {
    pub(super) fn new(cwd: PathBuf) -> Self {
        Self {
            cwd,
            environment: None,
            composition: Composition::default(),
            bare: false,
            added_dirs: Vec::new(),
            allow: Vec::new(),
            deny: Vec::new(),
            trust_project: false,
            sandbox: None,
            keep_extracted: false,
            watch: Watch::Off,
            pool: None,
            search: SearchOptions::default(),
            services: Services {
                executor: Arc::new(LocalExecutor::new()),
                resolver: Arc::new(LocalResolver),
                hook_handler: None,
                flags: None,
                filters: Vec::new(),
                ranker: None,
                audit: None,
            },
        }
    }

    /// Reads the settings, skillrack's configuration and trust, and mounts the managed, user, project,
    /// plugin, bundled and MCP sources and the libraries in the provider folders.
    pub fn standard_sources(mut self) -> Self {
        self.composition.standard.enabled = true;
        self
    }

    /// Has the standard sources also read the skills folders of Codex, Gemini CLI, opencode, Cursor and Copilot.
    pub fn other_agents(mut self) -> Self {
        self.composition.standard.other_agents = true;
        self
    }

    /// Cuts the standard sources down to the bundled skills and what other options name. Settings still hold.
    pub fn bare(mut self) -> Self {
        self.bare = true;
        self
    }

    /// Says where to look for things. The default, with the standard sources, is [`Environment::of_process`].
    pub fn environment(mut self, environment: Environment) -> Self {
        self.environment = Some(environment);
        self
    }

    /// Also loads this folder's `.claude/skills` and commands, trusted, and lets commands read it.
    pub fn add_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.added_dirs.push(folder.into());
        self
    }

    /// Also loads this folder of skills, trusted.
    pub fn skills_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.composition.standard.skills_dirs.push(folder.into());
        self
    }

    /// Also loads the Claude Code plugin in this folder.
    pub fn plugin_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.composition.standard.plugin_dirs.push(folder.into());
        self
    }

    /// Also connects to the servers in this file, which has the form of `.mcp.json`.
    pub fn mcp_config(mut self, file: impl Into<PathBuf>) -> Self {
        self.composition.standard.mcp_configs.push(file.into());
        self
    }

    /// Also connects to this server, given as an entry of `.mcp.json`. It replaces a configured server
    /// of the same name.
    pub fn mcp_server(mut self, name: impl Into<String>, entry: Value) -> Self {
        self.composition.standard.mcp_servers.insert(name.into(), entry);
        self
    }

    /// Says when MCP servers are connected to. The default is [`Start::Background`].
    pub fn mcp_start(mut self, start: Start) -> Self {
        self.composition.standard.mcp_start = Some(start);
        self
    }

    /// Mounts a source library with [`Trust::Local`]. [`Mount::library`] has more options.
    pub fn provider_file(self, file: impl Into<PathBuf>) -> Self {
        self.mount(Mount::library(file).trust(Trust::Local))
    }

    /// Runs each library that is not skillrack's own in a process of its own, unless
    /// [its mount](Mount::isolated) says otherwise. The default is `false`.
    pub fn isolate_libraries(mut self, isolated: bool) -> Self {
        self.composition.isolation.is_on = isolated;
        self
    }

    /// Names the file of the program that runs isolated libraries: `skillrack`, or one that calls
    /// [`serve_if_child`](crate::serve_if_child). The default is the
    /// [release](Environment::release_dir)'s `bin/skillrack`, or else the `skillrack` on the path.
    pub fn isolation_program(mut self, program: impl Into<PathBuf>) -> Self {
        self.composition.isolation.program = Some(program.into());
        self
    }

    /// Mounts a source.
    pub fn mount(mut self, mount: Mount) -> Self {
        self.composition.added.push(mount);
        self
    }

    /// Leaves out the mount with this name, or every mount of the provider with this id.
    pub fn without(mut self, name: impl Into<String>) -> Self {
        self.composition.without.insert(name.into());
        self
    }

    /// Trusts the project, whatever the [`TrustStore`](crate::TrustStore) says.
    pub fn trust_project(mut self) -> Self {
        self.trust_project = true;
        self
    }

    /// Adds an allow rule, such as `Bash(git log:*)`.
    pub fn allow(mut self, rule: impl Into<String>) -> Self {
        self.allow.push(rule.into());
        self
    }

    /// Adds a deny rule.
    pub fn deny(mut self, rule: impl Into<String>) -> Self {
        self.deny.push(rule.into());
        self
    }

    /// Reloads skills and settings as they change. With a [`pool`](Self::pool), that decides instead.
    pub fn watch(mut self, watch: Watch) -> Self {
        self.watch = watch;
        self
    }

    /// Shares sources with the other racks of this pool.
    pub fn pool(mut self, pool: &SourcePool) -> Self {
        self.pool = Some(pool.clone());
        self
    }

    /// Confines every skill's embedded commands and hooks.
    pub fn sandbox(mut self, sandbox: Sandbox) -> Self {
        self.sandbox = Some(sandbox);
        self
    }

    /// Runs embedded shell and command hooks through this, in place of local processes.
    pub fn executor(mut self, executor: impl Executor + 'static) -> Self {
        self.services.executor = Arc::new(executor);
        self
    }

    /// Judges the paths in commands by this, for an executor whose files are not this machine's.
    pub fn resolver(mut self, resolver: impl Resolver + Send + 'static) -> Self {
        self.services.resolver = Arc::new(resolver);
        self
    }

    /// Passes hooks whose type is not `command` to this.
    pub fn hook_handler(mut self, handler: impl HookHandler + 'static) -> Self {
        self.services.hook_handler = Some(Arc::new(handler));
        self
    }

    /// Judges feature flags by this, before skillrack's configuration.
    pub fn flags(mut self, flags: impl Flags + 'static) -> Self {
        self.services.flags = Some(Box::new(flags));
        self
    }

    /// Disables a skill for each session whose attributes fail `keep`. It is asked often, so keep it cheap.
    pub fn filter(mut self, keep: impl Fn(&Skill, &Attributes) -> bool + Send + Sync + 'static) -> Self {
        self.services.filters.push(Box::new(keep));
        self
    }

    /// Says whether searches also rank by meaning, whatever the configuration says. It needs the feature
    /// `semantic`. The default model is downloaded by the first search, or by [`Rack::prepare_search`].
    pub fn semantic_search(mut self, is_on: bool) -> Self {
        self.search.semantic = Some(is_on);
        self
    }

    /// Also ranks by meaning, with the model in this folder. Nothing is downloaded.
    pub fn search_model(mut self, folder: impl Into<PathBuf>) -> Self {
        self.search.model = Some(folder.into());
        self
    }

    /// Says whether the search index and the vectors are kept in the cache folder, where other processes
    /// find them. They tell which words each skill holds, so by default they stay in memory.
    pub fn search_cache(mut self, is_on: bool) -> Self {
        self.search.uses_cache = is_on;
        self
    }

    /// Lets this adjust or replace the built-in ranking.
    pub fn ranker(mut self, ranker: impl Ranker + 'static) -> Self {
        self.services.ranker = Some(Box::new(ranker));
        self
    }

    /// Tells `record` of all that the rack's sessions list, invoke, ask, refuse and run. No event is dropped,
    /// so the session waits for it: keep it quick.
    pub fn audit(mut self, record: impl Fn(&AuditEvent) + Send + Sync + 'static) -> Self {
        self.services.audit = Some(Box::new(record));
        self
    }

    /// Leaves extracted files on disk when the rack closes, for prompts that outlive this process. A later
    /// process sweeps them away.
    pub fn keep_extracted_files(mut self) -> Self {
        self.keep_extracted = true;
        self
    }

    /// Loads the sources, in parallel. A source that fails costs only itself: see [`Rack::diagnostics`].
    ///
    /// # Errors
    ///
    /// If the working directory or a named folder is not there, or a rule cannot be read.
    pub async fn open(mut self) -> Result<Rack> {
        let mut places = self.places()?;
        let standard = &mut self.composition.standard;
        standard.discover = standard.enabled && !self.bare;
        for folder in standard.skills_dirs.iter_mut().chain(&mut standard.plugin_dirs) {
            *folder = named_folder(&places.cwd, folder)?;
        }
        standard.mcp_configs.iter_mut().for_each(|file| *file = places.cwd.join(&file));
        places.named = [&standard.skills_dirs[..], &standard.plugin_dirs, &standard.mcp_configs].concat();
        let libraries = self.composition.added.iter().filter_map(Mount::library_file);
        places.named.extend(libraries.map(|file| places.cwd.join(file)));

        let extractor = Arc::new(Extractor::new(places.environment.temp_dir()));
        if self.keep_extracted {
            extractor.keep();
        }
        let (composition, services, pool, watch) = (self.composition, self.services, self.pool, self.watch);
        Ok(Rack(
            Core::open(CoreParts {
                places,
                composition,
                services,
                extractor,
                pool,
                watch,
                search: self.search,
            })
            .await,
        ))
    }

    fn places(&mut self) -> Result<Places> {
        let cwd = real_folder(&self.cwd)?;
        let reads_files = self.composition.standard.enabled;
        let default = if reads_files { Environment::of_process } else { Environment::only_for_commands };
        Ok(Places {
            environment: self.environment.take().unwrap_or_else(default),
            given_cwd: std::path::absolute(&self.cwd).unwrap_or_else(|_| cwd.clone()),
            project_root: project_root(&cwd).to_owned(),
            added: self.added_dirs.iter().map(|folder| named_folder(&cwd, folder)).collect::<Result<_>>()?,
            rules: Rules { allow: rules(&self.allow)?, ask: Vec::new(), deny: rules(&self.deny)? },
            trust_project: self.trust_project,
            named: Vec::new(),
            sandbox: self.sandbox.take(),
            reads_files,
            cwd,
        })
    }
}

fn named_folder(cwd: &Path, folder: &Path) -> Result<PathBuf> {
    real_folder(&cwd.join(folder))
}

fn rules(texts: &[String]) -> Result<Vec<Rule>> {
    let unreadable =
        |text, cause| Error::new(ErrorKind::InvalidInput, format!("`{text}` is not a rule: {cause}"));
    texts
        .iter()
        .map(|text| Rule::parse(text, Origin::Option).map_err(|cause| unreadable(text, cause)))
        .collect()
}

impl fmt::Debug for RackBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RackBuilder").field("cwd", &self.cwd).finish_non_exhaustive()
    }
}

//! The source itself: keeps the servers in step with the configuration, and routes calls to them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use skillrack_sdk::{
    Context, Description, Document, Entry, Error, ErrorKind, FileInfo, Listing, Problem, Provider, Result,
    SkillSource, Watch,
};

use crate::cache::FileCache;
use crate::config::ConfigReader;
use crate::connection::Target;
use crate::options::Options;
use crate::runtime::{Runtime, closed};
use crate::server::{PendingListing, Server};
use crate::skill::{is_skill_uri, split_key};

const BATCH: usize = 100;

/// Skills from MCP servers. The [crate's documentation](crate) has its options.
///
/// Dropping it ends every connection and process, and is safe inside an async runtime.
pub struct McpSource {
    context: Context,
    options: Arc<Options>,
    configured: Mutex<ConfiguredServers>,
    cache: Mutex<FileCache>,
}

#[derive(Default)]
struct ConfiguredServers {
    reader: ConfigReader,
    servers: BTreeMap<String, Arc<Server>>,
    /// Started with the first server.
    runtime: Option<Runtime>,
    closed: bool,
}

impl Provider for McpSource {
    fn describe() -> Description {
        Description::new("mcp", env!("CARGO_PKG_VERSION"))
    }

    fn open(context: Context) -> Result<Self> {
        let mut options: Options = context.options()?;
        let folder: PathBuf = context.working_dir().into_iter().chain(options.cwd.as_deref()).collect();
        if !folder.as_os_str().is_empty() {
            options.files.iter_mut().for_each(|file| file.path = folder.join(&file.path));
            options.cwd = Some(folder);
        }
        Ok(Self {
            context,
            options: Arc::new(options),
            configured: Mutex::default(),
            cache: Mutex::default(),
        })
    }
}

impl SkillSource for McpSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        listing.watch(self.options.files.iter().map(|file| Watch::File(file.path.clone())).collect());
        let (mut problems, servers) = {
            let mut configured = self.configured.lock();
            (self.reconfigure(&mut configured)?, Vec::from_iter(configured.servers.values().cloned()))
        };

        // All are asked before any is waited for.
        let pending = Vec::from_iter(servers.iter().map(|server| server.begin_listing()));
        pending.iter().for_each(PendingListing::wait);
        let outcomes = Vec::from_iter(pending.into_iter().map(PendingListing::finish));
        if self.configured.lock().closed {
            return Err(closed());
        }
        for (server, (offer, problem)) in servers.iter().zip(outcomes) {
            let mut entries = offer.entries(server.label()).peekable();
            while entries.peek().is_some() {
                listing.add_all(entries.by_ref().take(BATCH).collect());
            }
            let own = problem.into_iter().chain(offer.problems.iter().cloned());
            problems.extend(own.map(|problem| problem.about_namespace(server.label())));
        }
        problems.into_iter().for_each(|problem| listing.report(problem));
        Ok(())
    }

    fn get(&self, key: &str) -> Result<Document> {
        let (server, uri) = self.route(key)?;
        server.load(uri)
    }

    fn find(&self, name: &str) -> Result<Option<Entry>> {
        // A mistyped name of a local skill must not start a server.
        if !split_key(name).is_some_and(|(_, uri)| is_skill_uri(uri)) {
            return Ok(None);
        }
        match self.route(name).and_then(|(server, uri)| server.find(uri)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn files(&self, key: &str) -> Result<Vec<FileInfo>> {
        let (server, uri) = self.route(key)?;
        server.files(uri)
    }

    fn read_file(&self, key: &str, revision: &str, path: &str) -> Result<Vec<u8>> {
        let (server, uri) = self.route(key)?;
        server.read_file(uri, revision, path, &self.cache)
    }

    fn close(&self) {
        let configured = std::mem::replace(
            &mut *self.configured.lock(),
            ConfiguredServers { closed: true, ..ConfiguredServers::default() },
        );
        configured.servers.values().for_each(|server| server.stop());
        *self.cache.lock() = FileCache::default();
    }
}

impl Drop for McpSource {
    fn drop(&mut self) {
        self.close();
    }
}

impl McpSource {
    /// Reads the configuration, stops the servers that have left it and adds those that are new.
    fn reconfigure(&self, configured: &mut ConfiguredServers) -> Result<Vec<Problem>> {
        if configured.closed {
            return Err(closed());
        }
        let configuration = configured.reader.read(&self.options);
        configured.servers.retain(|label, server| {
            let unchanged = configuration.servers.get(label) == Some(server.spec());
            if !unchanged {
                server.stop();
                self.cache.lock().forget(label);
            }
            unchanged
        });
        for (label, spec) in configuration.servers {
            if configured.servers.contains_key(&label) {
                continue;
            }
            let runtime = match &configured.runtime {
                Some(runtime) => runtime,
                None => configured.runtime.insert(Runtime::start()?),
            };
            let (options, tasks) = (Arc::clone(&self.options), runtime.tasks().scope());
            let target = Target { label: label.clone(), spec, options, tasks, busy_until: Mutex::default() };
            configured.servers.insert(label, Server::new(target, self.context.clone()));
        }
        Ok(configuration.problems)
    }

    /// Returns the one server that a key belongs to, and the URI to ask it for.
    fn route<'k>(&self, key: &'k str) -> Result<(Arc<Server>, &'k str)> {
        let unknown = || Error::not_found(format!("no MCP server has the skill {key:?}"));
        let (label, uri) = split_key(key).ok_or_else(unknown)?;
        let mut configured = self.configured.lock();
        if !configured.servers.contains_key(label) {
            self.reconfigure(&mut configured)?;
        }
        Ok((configured.servers.get(label).cloned().ok_or_else(unknown)?, uri))
    }
}

//! A source that serves a team's skills from a git repository, through a cache.
//!
//! The first use fetches. Later ones list from the cache at once, while a thread looks for a newer
//! commit and tells the host when it has one.

mod cache;
mod checkout;
mod listing;
mod manifest;
mod options;
mod refresh;
mod shutdown;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use skillrack_discovery::read_document;
use skillrack_sdk::{Context, Description, Document, Error, Listing, Provider, Result, SkillSource};

use crate::cache::Cache;
use crate::options::Options;
use crate::refresh::Refresher;

/// Lists the skills of a git repository.
///
/// | Option | Meaning |
/// |---|---|
/// | `url` | An `https`, `http`, `ssh`, `git` or `file` URL, `host:path`, or an absolute path |
/// | `ref` | A branch, tag or commit; by default the repository's default branch |
/// | `path` | The folder to search; by default the whole repository |
/// | `namespace` | Makes each name `namespace:name` |
/// | `refresh_seconds` | How old the cache may be before it is refreshed; 300 by default |
pub struct GitSource {
    options: Arc<Options>,
    refresher: Arc<Refresher>,
    worker: Mutex<Option<JoinHandle<()>>>,
}

impl Provider for GitSource {
    fn describe() -> Description {
        Description::new("git", env!("CARGO_PKG_VERSION"))
    }

    fn open(context: Context) -> Result<Self> {
        let options = Arc::new(Options::read(&context)?);
        let cache_dir =
            context.cache_dir().ok_or_else(|| Error::failed("the git source needs a cache folder"))?;
        let cache = Cache::new(&std::path::absolute(cache_dir)?, &options);
        let refresher = Arc::new(Refresher::new(Arc::clone(&options), cache, context));
        Ok(Self { options, refresher, worker: Mutex::new(None) })
    }
}

impl SkillSource for GitSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        let view = self.refresher.latest();
        // A first fetch that failed is tried again too, so that a host that started offline recovers.
        let is_final = self.options.reference.is_commit()
            && view.as_ref().is_ok_and(|it| it.checkout.manifest.is_some());
        let listed = view.map(|view| listing::list(&view, &self.options, listing));
        let mut worker = lock(&self.worker);
        if worker.is_none() && !is_final && !self.refresher.is_closing() {
            let refresher = Arc::clone(&self.refresher);
            *worker =
                Some(thread::Builder::new().name("skillrack-git".into()).spawn(move || refresher.run())?);
        }
        listed
    }

    fn get(&self, key: &str) -> Result<Document> {
        // The commit that was listed, so that the text belongs to the folder that the host knows.
        let view = self.refresher.listed()?;
        let (path, revision) = view
            .checkout
            .skill(key)
            .ok_or_else(|| Error::not_found(format!("no skill has the key {key:?}")))?;
        self.refresher.verify(&view, checkout::split(key).0)?;
        Ok(read_document(&path.to_string_lossy())?.with_revision(revision))
    }

    fn close(&self) {
        self.refresher.close();
        let worker = lock(&self.worker).take();
        // The host's `changed` callback runs on the worker, and may drop this source.
        if let Some(worker) = worker.filter(|worker| worker.thread().id() != thread::current().id()) {
            let _ = worker.join();
        }
    }
}

impl Drop for GitSource {
    fn drop(&mut self) {
        self.close();
    }
}

impl std::fmt::Debug for GitSource {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("GitSource").field("url", &self.options.remote.shown()).finish_non_exhaustive()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A short name for some texts, which is the same in every release.
fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    digest_bytes(&parts.into_iter().flat_map(|part| part.bytes().chain([0])).collect::<Vec<_>>())
}

fn digest_bytes(bytes: &[u8]) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(bytes).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

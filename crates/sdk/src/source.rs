//! The two traits that a source implements.

use std::path::Path;
use std::sync::Arc;

use crate::{Context, Document, Entry, Error, FileInfo, Listing, Result};

/// A place that skills come from. It says where they are and hands over bytes; the host parses.
///
/// Calls arrive on plain threads, several at once, and may block: the host keeps the deadline.
pub trait SkillSource: Send + Sync + 'static {
    /// Adds every skill to `listing`. A fault in one skill is a [`Listing::report`], not an error.
    fn list(&self, listing: &Listing<'_>) -> Result<()>;

    /// Returns the whole `SKILL.md` of the entry with this key.
    fn get(&self, key: &str) -> Result<Document>;

    /// Adds the skills that belong to `folder`, which lies below the working directory and holds a
    /// file that a conversation touched. Called only if [`Description::nested`] is set.
    fn list_nested(&self, _folder: &Path, _listing: &Listing<'_>) -> Result<()> {
        Ok(())
    }

    /// Looks for a skill that `list` leaves out, by the name that a caller gave.
    fn find(&self, _name: &str) -> Result<Option<Entry>> {
        Ok(None)
    }

    /// Lists a skill's files other than its `SKILL.md`. Not called for an entry with a folder.
    /// The host extracts them when a folder is needed, so that no source has to do that safely itself.
    fn files(&self, _key: &str) -> Result<Vec<FileInfo>> {
        Ok(Vec::new())
    }

    /// Returns one of [`files`](Self::files). `revision` is that of the [`Document`] in use; a
    /// source whose skill has changed since may answer [`Error::stale`].
    fn read_file(&self, _key: &str, _revision: &str, path: &str) -> Result<Vec<u8>> {
        Err(Error::not_found(format!("the skill has no file {path}")))
    }

    /// Ends processes and threads. It may be called twice, and while other calls are under way.
    fn close(&self) {}

    /// Gives `take` the outcome of `get` for each key, in order. An isolated source saves a round trip for each.
    #[doc(hidden)]
    fn get_each(&self, keys: &[String], take: &mut dyn FnMut(Result<Document>)) {
        keys.iter().for_each(|key| take(self.get(key)));
    }

    /// Returns how often an isolated source's process has failed, and why it last did.
    #[doc(hidden)]
    fn interruptions(&self) -> Option<(u64, Error)> {
        None
    }

    /// Closes, and lets the loader hand the test kit a panic that it caught in a library's `close`.
    #[doc(hidden)]
    fn try_close(&self) -> Result<()> {
        self.close();
        Ok(())
    }

    /// Drops the source, and does the same for a panic in a library's `Drop`.
    #[doc(hidden)]
    fn try_drop(self: Arc<Self>) -> Result<()> {
        Ok(())
    }
}

/// A source that a host can create from its configuration.
pub trait Provider: SkillSource + Sized {
    /// Names the source.
    fn describe() -> Description;

    /// Creates one instance. A host may create several, with different options.
    fn open(context: Context) -> Result<Self>;
}

/// What a source says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// Lower-case letters, digits and hyphens.
    pub id: String,
    /// The source's own version (semver).
    pub version: String,
    /// The skillrack versions that it needs (a semver requirement).
    pub requires_host: String,
    /// Whether it implements [`SkillSource::list_nested`].
    pub nested: bool,
}

impl Description {
    /// Describes a source that works with any host.
    pub fn new(id: impl Into<String>, version: impl Into<String>) -> Self {
        Self { id: id.into(), version: version.into(), requires_host: "*".into(), nested: false }
    }

    /// Sets the skillrack versions that the source needs, such as `>=0.1`.
    #[must_use]
    pub fn requires_host(mut self, requirement: impl Into<String>) -> Self {
        self.requires_host = requirement.into();
        self
    }

    /// Asks for [`SkillSource::list_nested`] calls.
    #[must_use]
    pub fn nested(mut self) -> Self {
        self.nested = true;
        self
    }
}

//! What a source hands over: entries, documents and files.

use std::path::PathBuf;

/// The largest `SKILL.md` that a host accepts.
pub const MAX_SKILL_BYTES: u64 = 16 << 20;

/// Whether an entry is a skill or a legacy command. Any skill outranks any command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A `SKILL.md`.
    #[default]
    Skill,
    /// A file under `commands/`.
    Command,
}

/// One skill in a listing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// What the host passes to `get`. Unique within the source, and the same in every listing.
    pub key: String,
    /// The name that callers use, less the namespace.
    pub name: String,
    /// Makes the name `namespace:name`.
    pub namespace: Option<String>,
    /// Skill or command.
    pub kind: Kind,
    /// Of two entries with one name, the lower order wins.
    pub order: u32,
    /// Changes whenever the skill does, so that the host can skip what it has read. Empty if unknown.
    pub revision: String,
    /// The content is generated, so an approval of it holds for one call only.
    pub volatile: bool,
    /// The skill's file, if it is on this machine.
    pub path: Option<PathBuf>,
    /// `path` with links resolved, if that differs. Entries with one real path load once.
    pub real_path: Option<PathBuf>,
    /// The folder that holds the skill's other files, if it is on this machine.
    pub folder: Option<PathBuf>,
    /// Where the skill came from, for people and for the model: a server, a repository, a plugin.
    pub origin: Option<String>,
    /// Values for `${NAME}` in the body, in grants and in hooks.
    pub variables: Vec<(String, String)>,
    /// The start of the file. If it does not reach the end of the header, the host calls `get`.
    pub head: Vec<u8>,
    /// `head` is the whole file.
    pub complete: bool,
    /// What other files say about the skill.
    pub sidecar: Option<Box<Sidecar>>,
}

/// What files other than its own say about a skill. The host lays it over the header.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sidecar {
    /// Replaces the header's `description`.
    pub description: Option<String>,
    /// Replaces the header's `argument-hint`.
    pub argument_hint: Option<String>,
    /// The text of Codex's `agents/openai.yaml`, which can withhold the skill from the model.
    pub openai_yaml: Option<String>,
}

impl Entry {
    /// Creates an entry for a skill.
    pub fn new(key: impl Into<String>, name: impl Into<String>) -> Self {
        Self { key: key.into(), name: name.into(), ..Self::default() }
    }

    /// Supplies the whole file, which saves the host a call to `get`.
    #[must_use]
    pub fn with_text(mut self, text: impl Into<Vec<u8>>) -> Self {
        self.head = text.into();
        self.complete = true;
        self
    }

    /// Sets the revision.
    #[must_use]
    pub fn with_revision(mut self, revision: impl Into<String>) -> Self {
        self.revision = revision.into();
        self
    }

    /// Sets the namespace.
    #[must_use]
    pub fn with_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = Some(namespace.into());
        self
    }
}

/// A whole `SKILL.md`, as read at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Document {
    /// The file, undecoded.
    pub bytes: Vec<u8>,
    /// The revision of these bytes, as [`Entry::revision`] would give it.
    pub revision: String,
}

impl Document {
    /// Wraps a file's bytes.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), revision: String::new() }
    }

    /// Sets the revision.
    #[must_use]
    pub fn with_revision(mut self, revision: impl Into<String>) -> Self {
        self.revision = revision.into();
        self
    }
}

/// One of a skill's other files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileInfo {
    /// Relative to the skill, with `/` between its parts.
    pub path: String,
    /// In bytes.
    pub size: u64,
    /// The file is a script or a program.
    pub executable: bool,
}

impl FileInfo {
    /// Describes a file that is not executable.
    pub fn new(path: impl Into<String>, size: u64) -> Self {
        Self { path: path.into(), size, executable: false }
    }

    /// Sets whether the file is executable.
    #[must_use]
    pub fn with_executable(mut self, executable: bool) -> Self {
        self.executable = executable;
        self
    }
}

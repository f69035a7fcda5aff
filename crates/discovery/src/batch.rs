//! Turns found files into entries, and hands them to the host in batches.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use skillrack_sdk::{Entry, Kind, Listing, Problem, Sidecar, Watch};

use crate::file::{Head, is_markdown};
use crate::place::Place;
use crate::{problem, read_text};

/// The folder in a skill in which Codex looks for its `openai.yaml`.
pub(crate) const CODEX_FOLDER: &str = "agents";
const MAX_OPENAI_YAML_BYTES: u64 = 64 << 10;
/// Stands in for an `openai.yaml` that cannot be read, since it may have said this.
const EXPLICIT_ONLY: &str = "policy: {allow_implicit_invocation: false}";

/// What all entries from one root have in common.
#[derive(Clone, Copy)]
pub(crate) struct Output<'a> {
    pub listing: Listing<'a>,
    pub kind: Kind,
    pub order: u32,
    /// The real folder that no link may leave.
    pub boundary: Option<&'a Path>,
    pub label: Option<&'a Label<'a>>,
    /// What a manifest says of the one file that is listed.
    pub sidecar: Option<&'a Sidecar>,
    /// The root is an agent's own skills or commands folder.
    pub is_agents_folder: bool,
}

/// What a plugin puts on its entries.
pub(crate) struct Label<'a> {
    pub namespace: String,
    pub origin: String,
    pub variables: Vec<(String, String)>,
    /// A manifest's paths may overlap, and plugins may share a folder, but a key is listed once.
    pub listed_keys: &'a Mutex<HashSet<String>>,
}

impl Label<'_> {
    fn apply(&self, mut entry: Entry) -> Option<Entry> {
        if !self.listed_keys.lock().unwrap_or_else(PoisonError::into_inner).insert(entry.key.clone()) {
            return None;
        }
        entry.namespace = Some(self.namespace.clone());
        entry.origin = Some(self.origin.clone());
        entry.variables.clone_from(&self.variables);
        Some(entry)
    }
}

impl<'a> Output<'a> {
    /// Runs `fill`, then hands over what it added. `capacity` is how many entries to expect.
    pub fn batch<R>(self, capacity: usize, fill: impl FnOnce(&mut Batch<'a>) -> R) -> R {
        let mut batch = Batch { output: self, entries: Vec::with_capacity(capacity), watches: Vec::new() };
        let result = fill(&mut batch);
        if !batch.watches.is_empty() {
            self.listing.watch(batch.watches);
        }
        if !batch.entries.is_empty() {
            self.listing.add_all(batch.entries);
        }
        result
    }

    pub fn watch(&self, kind: fn(PathBuf) -> Watch, path: &Path) {
        self.batch(0, |batch| batch.watch(kind, path));
    }

    pub fn report(&self, problem: Problem) {
        self.listing.report(match self.label {
            Some(label) => problem.about_namespace(&label.namespace),
            None => problem,
        });
    }
}

pub(crate) struct Batch<'a> {
    output: Output<'a>,
    entries: Vec<Entry>,
    watches: Vec<Watch>,
}

impl Batch<'_> {
    pub fn watch(&mut self, kind: fn(PathBuf) -> Watch, path: &Path) {
        if self.output.listing.wants_watches() {
            self.watches.push(kind(path.to_owned()));
        }
    }

    /// Reports what keeps a skill of this name from loading.
    pub fn report(&self, name: &str, problem: Problem) {
        self.output.report(problem.about_skill(name));
    }

    /// Reads the `openai.yaml` of a skill that has a [`CODEX_FOLDER`]. A skill's folder is not watched, so a
    /// new `agents` folder is found only at the source's next reload.
    pub fn openai_yaml(&mut self, name: &str, folder: &Path) -> Option<String> {
        let path = folder.join(CODEX_FOLDER).join("openai.yaml");
        self.watch(Watch::File, &path);
        let read = |_| {
            read_text(&path, MAX_OPENAI_YAML_BYTES).map_err(|error| problem::unreadable_file(&path, &error))
        };
        let text = Place::find(&path, self.output.boundary).and_then(|found| found.map(read).transpose());
        text.unwrap_or_else(|problem| {
            self.report(name, problem.with_hint("the skill is withheld from the model until this is mended"));
            Some(EXPLICIT_ONLY.to_owned())
        })
    }

    /// Adds a file whose head has been read.
    pub fn add(
        &mut self,
        name: String,
        file: Place,
        folder: Option<PathBuf>,
        head: Head,
        openai_yaml: Option<String>,
    ) {
        let Some(key) = file.path.to_str() else {
            return self.report(&name, problem::name_not_utf8(&file.path));
        };
        self.watch(Watch::File, &file.path);
        let mut entry = Entry::new(key, name);
        entry.revision = head.stamp.revision();
        entry.head = head.bytes;
        entry.complete = head.complete;
        entry.path = Some(file.path);
        entry.real_path = file.real;
        entry.folder = folder;
        self.add_entry(entry, openai_yaml);
    }

    pub fn add_entry(&mut self, mut entry: Entry, openai_yaml: Option<String>) {
        entry.kind = self.output.kind;
        entry.order = self.output.order;
        entry.sidecar = self.output.sidecar.cloned().map(Box::new);
        if openai_yaml.is_some() {
            entry.sidecar.get_or_insert_default().openai_yaml = openai_yaml;
        }
        match self.output.label {
            Some(label) => self.entries.extend(label.apply(entry)),
            None => self.entries.push(entry),
        }
    }

    /// Adds a file that a user or a manifest named, if it is Markdown.
    pub fn add_named_file(&mut self, name: String, path: &Path, folder: Option<PathBuf>) {
        if is_markdown(path.as_os_str()) {
            self.add_carefully(name, path, folder);
        } else {
            self.report(&name, Problem::error("not-markdown", "a skill or command is a .md file").at(path));
        }
    }

    /// Adds a file of which nothing is known yet, or reports what is wrong with it.
    pub fn add_carefully(&mut self, name: String, path: &Path, folder: Option<PathBuf>) {
        let wants_bytes = self.output.listing.wants_heads();
        let found = Place::find(path, self.output.boundary).and_then(|file| {
            let Some(file) = file else { return Ok(None) };
            // A boundary also holds files that its author never saw, such as a user's `.env`.
            if self.output.boundary.is_some() && !is_markdown(file.real().as_os_str()) {
                let message = format!("the link leads to {}, which is no .md file", file.real().display());
                return Err(Problem::error("not-markdown", message).at(path));
            }
            match Head::read(&file.path, wants_bytes) {
                Ok(head) => Ok(Some((file, head))),
                Err(error) if problem::is_absent(&error) => Ok(None),
                Err(error) => Err(problem::unreadable_file(path, &error)),
            }
        });
        match found {
            Ok(Some((file, head))) => {
                let for_codex = folder.as_deref().filter(|folder| folder.join(CODEX_FOLDER).exists());
                let openai_yaml = for_codex.and_then(|folder| self.openai_yaml(&name, folder));
                return self.add(name, file, folder, head, openai_yaml);
            }
            // It was removed while the scan ran.
            Ok(None) => {}
            Err(problem) => self.report(&name, problem),
        }
        self.watch(Watch::File, path);
    }
}

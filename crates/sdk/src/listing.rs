//! Where a source puts what it finds.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use crate::Entry;

/// Receives a source's skills. Several threads may add at once, and the host parses each batch on
/// the thread that adds it.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    sink: &'a dyn Sink,
    wants_heads: bool,
    wants_watches: bool,
}

impl<'a> Listing<'a> {
    /// Creates a listing that wants heads and watches, and hands all that it gets to `sink`.
    pub fn new(sink: &'a dyn Sink) -> Self {
        Self { sink, wants_heads: true, wants_watches: true }
    }

    /// Sets [`wants_heads`](Self::wants_heads).
    #[must_use]
    pub fn with_heads(mut self, wanted: bool) -> Self {
        self.wants_heads = wanted;
        self
    }

    /// Sets [`wants_watches`](Self::wants_watches).
    #[must_use]
    pub fn with_watches(mut self, wanted: bool) -> Self {
        self.wants_watches = wanted;
        self
    }

    /// Adds one skill.
    pub fn add(&self, entry: Entry) {
        self.sink.entries(vec![entry]);
    }

    /// Adds a batch of skills. About a hundred at a time is fastest.
    pub fn add_all(&self, entries: Vec<Entry>) {
        self.sink.entries(entries);
    }

    /// Reports something that could not be listed.
    pub fn report(&self, problem: Problem) {
        self.sink.problem(problem);
    }

    /// Asks to be listed again when one of these paths changes. They need not exist yet.
    pub fn watch(&self, watches: Vec<Watch>) {
        if self.wants_watches {
            self.sink.watches(watches);
        }
    }

    /// False on a reload: the host has most headers already, and calls `get` for each entry whose
    /// revision is new. A source that must read to fill [`Entry::head`] can then leave it empty.
    pub fn wants_heads(&self) -> bool {
        self.wants_heads
    }

    /// False if the host does not watch, so that a source need not work out what to watch.
    pub fn wants_watches(&self) -> bool {
        self.wants_watches
    }
}

/// The receiving end of a [`Listing`]. A source that wraps another implements it to change entries on
/// their way to the host, and on the threads that found them. A test needs only [`Collected`].
pub trait Sink: Sync {
    /// Takes a batch of entries.
    fn entries(&self, entries: Vec<Entry>);
    /// Takes a problem.
    fn problem(&self, problem: Problem);
    /// Takes a batch of watches.
    fn watches(&self, watches: Vec<Watch>);
}

/// A path whose change makes a listing out of date.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Watch {
    /// This path appears, disappears or is written to.
    File(PathBuf),
    /// The same for this folder and for anything directly in it.
    Folder(PathBuf),
}

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// Something did not load.
    Error,
    /// It loaded, but perhaps not as meant.
    Warning,
    /// Advice.
    Hint,
}

/// A fault that a source met, which the host shows as a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// A stable name in kebab case, such as `dangling-link`.
    pub code: String,
    /// How much it matters.
    pub severity: Severity,
    /// The cause, on one line.
    pub message: String,
    /// The file or folder at fault.
    pub path: Option<PathBuf>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// What to do about it.
    pub hint: Option<String>,
    /// Boxed, since a problem is the error of many results.
    subject: Option<Box<Subject>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Subject {
    namespace: Option<String>,
    skill: Option<String>,
}

impl Problem {
    /// Creates a problem.
    pub fn new(severity: Severity, code: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            severity,
            message: message.into(),
            path: None,
            line: None,
            hint: None,
            subject: None,
        }
    }

    /// Creates a [`Severity::Error`].
    pub fn error(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    /// Creates a [`Severity::Warning`].
    pub fn warning(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Sets the path.
    #[must_use]
    pub fn at(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Sets the line.
    #[must_use]
    pub fn on_line(mut self, line: u32) -> Self {
        self.line = Some(line);
        self
    }

    /// Sets the hint.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Names the skill at fault, as [`Entry::name`] would. The host then shows this to whoever asks for it.
    #[must_use]
    pub fn about_skill(mut self, name: impl Into<String>) -> Self {
        self.subject.get_or_insert_default().skill = Some(name.into());
        self
    }

    /// Names the [`Entry::namespace`] of the skill at fault or, with no skill, the one at fault as a whole.
    #[must_use]
    pub fn about_namespace(mut self, name: impl Into<String>) -> Self {
        self.subject.get_or_insert_default().namespace = Some(name.into());
        self
    }

    /// Returns what [`about_skill`](Self::about_skill) set.
    pub fn skill(&self) -> Option<&str> {
        self.subject.as_ref()?.skill.as_deref()
    }

    /// Returns what [`about_namespace`](Self::about_namespace) set.
    pub fn namespace(&self) -> Option<&str> {
        self.subject.as_ref()?.namespace.as_deref()
    }
}

/// All that one listing gave, for tests.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Collected {
    /// Sorted by order, namespace and name.
    pub entries: Vec<Entry>,
    /// As reported.
    pub problems: Vec<Problem>,
    /// As asked for.
    pub watches: Vec<Watch>,
}

impl Collected {
    /// Runs `list` and keeps what it adds.
    pub fn gather(list: impl FnOnce(&Listing<'_>) -> crate::Result<()>) -> crate::Result<Self> {
        let collector = Collector::default();
        list(&Listing::new(&collector))?;
        let mut all = collector.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        all.entries.sort_by(|a, b| (a.order, &a.namespace, &a.name).cmp(&(b.order, &b.namespace, &b.name)));
        Ok(all)
    }
}

#[derive(Default)]
struct Collector(Mutex<Collected>);

impl Collector {
    fn update(&self, change: impl FnOnce(&mut Collected)) {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

impl Sink for Collector {
    fn entries(&self, entries: Vec<Entry>) {
        self.update(|all| all.entries.extend(entries));
    }

    fn problem(&self, problem: Problem) {
        self.update(|all| all.problems.push(problem));
    }

    fn watches(&self, watches: Vec<Watch>) {
        self.update(|all| all.watches.extend(watches));
    }
}

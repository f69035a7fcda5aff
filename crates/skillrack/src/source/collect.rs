//! Turns what a source lists into records, reading only what is new.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use skillrack_catalog::{Record, Sortable};
use skillrack_model::{Diagnostic, Head, Severity, read_head};
use skillrack_sdk::{
    Document, Entry, Error, ErrorKind, Listing, MAX_SKILL_BYTES, Problem, Result, Sink, SkillSource,
    entry_fault,
};
use skillrack_watch::Target;

use crate::types::digest;

/// One listing of one source.
#[derive(Debug, Default)]
pub(crate) struct SourceListing {
    /// In [`Sortable`] order.
    pub(crate) records: Arc<[Arc<Record>]>,
    /// What did not become a record.
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// Lists a source, and returns with it the paths to watch. What has not changed since `previous`
/// is shared with it, and if nothing has, the result is `previous` itself.
pub(super) fn list(
    source: &dyn SkillSource,
    nested: Option<&Path>,
    previous: Option<&Arc<SourceListing>>,
    watching: bool,
) -> (Result<Arc<SourceListing>>, Vec<Target>) {
    let known = previous.iter().flat_map(|listed| listed.records.iter());
    let collector =
        Collector { known: known.map(|it| (it.entry.key.as_str(), it)).collect(), found: Mutex::default() };
    let listing = Listing::new(&collector).with_heads(collector.known.is_empty()).with_watches(watching);
    let outcome = match nested {
        Some(folder) => source.list_nested(folder, &listing),
        None => source.list(&listing),
    };
    let mut found = std::mem::take(&mut *collector.found.lock());
    let mut targets = std::mem::take(&mut found.targets);
    // Batches arrive in any order, and the watcher does least when it gets the same list again.
    targets.sort_unstable_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    let listed = outcome.map(|()| match (found.finish(source, |it| collector.known_or_new(it)), previous) {
        (listed, Some(previous)) if is_same(&listed, previous) => previous.clone(),
        (listed, _) => Arc::new(listed),
    });
    (listed, targets)
}

/// Reads just these files again. Returns `None` if any is not a loaded skill that still loads, since
/// only a new listing can tell what that means.
pub(super) fn reread(
    source: &dyn SkillSource,
    previous: &Arc<SourceListing>,
    files: &[PathBuf],
) -> Option<Arc<SourceListing>> {
    let mut unseen: HashSet<&OsStr> = files.iter().map(|path| path.as_os_str()).collect();
    let mut records = previous.records.to_vec();
    for record in &mut records {
        let Some(path) = record.entry.path.as_ref().filter(|path| unseen.remove(path.as_os_str())) else {
            continue;
        };
        // A file that has become a link, or has stopped being one, may now be the same as another.
        if record.entry.real_path.is_some() || path.is_symlink() {
            return None;
        }
        let fresh = read_record(source, record.entry.clone()).ok()?;
        if fresh.entry != record.entry || fresh.header != record.header {
            *record = Arc::new(fresh);
        }
    }
    let listed = SourceListing { records: records.into(), diagnostics: previous.diagnostics.clone() };
    unseen.is_empty().then(|| if is_same(&listed, previous) { previous.clone() } else { Arc::new(listed) })
}

/// Fetches a whole skill, bounded, and with a revision even if its source keeps none.
pub(crate) fn read_document(source: &dyn SkillSource, key: &str) -> Result<Document> {
    with_revision(source.get(key)?)
}

fn with_revision(mut document: Document) -> Result<Document> {
    if document.bytes.len() as u64 > MAX_SKILL_BYTES {
        return Err(too_large());
    }
    if document.revision.is_empty() {
        document.revision = digest(&[&document.bytes]);
    }
    Ok(document)
}

/// Makes a record of an entry whose head did not suffice.
pub(crate) fn read_record(source: &dyn SkillSource, entry: Entry) -> Result<Record, Diagnostic> {
    let document = source.get(&entry.key);
    record_of(entry, document)
}

fn record_of(mut entry: Entry, document: Result<Document>) -> Result<Record, Diagnostic> {
    let document = document.and_then(with_revision).map_err(|cause| unreadable(&entry, &cause))?;
    (entry.head, entry.complete, entry.revision) = (document.bytes, true, document.revision);
    match parse(entry) {
        Parsed::Record(record) => Ok(record),
        Parsed::Failed(fault) => Err(fault),
        Parsed::NeedsMore(entry) => Err(unreadable(&entry, &Error::failed("its header has no end"))),
    }
}

pub(super) fn diagnostic_of(problem: Problem) -> Diagnostic {
    let severity = match problem.severity {
        skillrack_sdk::Severity::Warning => Severity::Warning,
        skillrack_sdk::Severity::Hint => Severity::Hint,
        _ => Severity::Error,
    };
    let mut diagnostic = Diagnostic::new(severity, problem.code.clone(), &problem.message);
    diagnostic = match (problem.namespace(), problem.skill()) {
        (Some(namespace), Some(skill)) => diagnostic.about_skill(format!("{namespace}:{skill}")),
        (None, Some(skill)) => diagnostic.about_skill(skill),
        (Some(namespace), None) => diagnostic.about_namespace(namespace),
        (None, None) => diagnostic,
    };
    (diagnostic.path, diagnostic.line, diagnostic.hint) = (problem.path, problem.line, problem.hint);
    diagnostic
}

fn is_same(new: &SourceListing, old: &SourceListing) -> bool {
    new.diagnostics == old.diagnostics
        && new.records.iter().map(Arc::as_ptr).eq(old.records.iter().map(Arc::as_ptr))
}

fn too_large() -> Error {
    Error::new(ErrorKind::TooLarge, format!("it is larger than the limit of {} MiB", MAX_SKILL_BYTES >> 20))
}

fn unreadable(entry: &Entry, cause: &Error) -> Diagnostic {
    let code = if cause.kind() == ErrorKind::TooLarge { "too-large" } else { "unreadable" };
    Record::locate(entry, Diagnostic::error(code, format!("the skill cannot be read: {cause}")))
}

#[expect(clippy::large_enum_variant, reason = "it lives only on the stack, and a box would cost each skill")]
enum Parsed {
    Record(Record),
    NeedsMore(Entry),
    Failed(Diagnostic),
}

fn parse(entry: Entry) -> Parsed {
    if entry.head.len() as u64 > MAX_SKILL_BYTES {
        return Parsed::Failed(unreadable(&entry, &too_large()));
    }
    match read_head(&entry.head, entry.complete) {
        Head::Read(header, diagnostics) => Parsed::Record(Record::new(entry, header, diagnostics)),
        Head::Failed(fault) => Parsed::Failed(Record::locate(&entry, fault)),
        Head::NeedMore => Parsed::NeedsMore(entry),
    }
}

/// The host's end of a listing. Each batch is parsed on the thread that brings it.
struct Collector<'a> {
    known: HashMap<&'a str, &'a Arc<Record>>,
    found: Mutex<Found>,
}

#[derive(Default)]
struct Found {
    records: Vec<Sortable>,
    /// The records of whole batches, each sorted.
    runs: Vec<Vec<Sortable>>,
    /// Left until the listing is over, so that a source is never called from inside its own call.
    unread: Vec<Entry>,
    diagnostics: Vec<Diagnostic>,
    targets: Vec<Target>,
}

impl Collector<'_> {
    fn take(&self, mut entry: Entry, batch: &mut Found) {
        if let Some(fault) = entry_fault(&entry) {
            let message = format!("a source listed {:?}, which is left out: {fault}", entry.name);
            let mut diagnostic = Diagnostic::error("malformed-entry", message);
            diagnostic.path = entry.path;
            return batch.diagnostics.push(diagnostic);
        }
        if entry.revision.is_empty() && entry.complete {
            entry.revision = digest(&[&entry.head]);
        }
        // With no revision, only the whole file can show an edit to the body.
        if entry.revision.is_empty() && !entry.volatile {
            return batch.unread.push(entry);
        }
        if let Some(known) = self.known.get(entry.key.as_str())
            && known.entry.revision == entry.revision
            && !entry.volatile
        {
            let head = (std::mem::take(&mut entry.head), std::mem::take(&mut entry.complete));
            if known.entry == entry {
                return batch.add(Arc::clone(known));
            }
            (entry.head, entry.complete) = head;
        }
        match parse(entry) {
            Parsed::Record(record) => batch.add(self.known_or_new(record)),
            Parsed::NeedsMore(entry) => batch.unread.push(entry),
            Parsed::Failed(fault) => batch.diagnostics.push(fault),
        }
    }

    fn known_or_new(&self, record: Record) -> Arc<Record> {
        let known = self.known.get(record.entry.key.as_str());
        let same = known.filter(|known| known.entry == record.entry && known.header == record.header);
        same.map_or_else(|| Arc::new(record), |known| Arc::clone(known))
    }
}

impl Sink for Collector<'_> {
    fn entries(&self, entries: Vec<Entry>) {
        let mut batch = Found { records: Vec::with_capacity(entries.len()), ..Found::default() };
        entries.into_iter().for_each(|entry| self.take(entry, &mut batch));
        batch.records.sort();
        let mut found = self.found.lock();
        found.runs.push(batch.records);
        found.unread.append(&mut batch.unread);
        found.diagnostics.append(&mut batch.diagnostics);
    }

    fn problem(&self, problem: Problem) {
        self.found.lock().diagnostics.push(diagnostic_of(problem));
    }

    fn watches(&self, watches: Vec<skillrack_sdk::Watch>) {
        self.found.lock().targets.extend(watches.into_iter().filter_map(|watch| match watch {
            skillrack_sdk::Watch::File(path) => Some(Target::File(path)),
            skillrack_sdk::Watch::Folder(path) => Some(Target::Folder(path)),
            _ => None,
        }));
    }
}

impl Found {
    fn add(&mut self, record: Arc<Record>) {
        self.records.push(Sortable::new(record));
    }

    fn finish(mut self, source: &dyn SkillSource, known: impl Fn(Record) -> Arc<Record>) -> SourceListing {
        let keys: Vec<_> = self.unread.iter().map(|entry| entry.key.clone()).collect();
        let mut unread = std::mem::take(&mut self.unread).into_iter();
        source.get_each(&keys, &mut |document| match unread.next().map(|entry| record_of(entry, document)) {
            Some(Ok(record)) => self.add(known(record)),
            Some(Err(fault)) => self.diagnostics.push(fault),
            None => {}
        });
        // Batches seldom overlap, so with them in order the sort has only to check.
        self.runs.sort_by(|a, b| a.first().cmp(&b.first()));
        self.records.reserve_exact(self.runs.iter().map(Vec::len).sum());
        self.records.extend(self.runs.into_iter().flatten());
        // Batches arrive in any order, and the same listing must give the same report.
        self.diagnostics.sort_by(|a, b| (&a.path, a.line, &a.message).cmp(&(&b.path, b.line, &b.message)));
        SourceListing { records: Sortable::sorted(self.records), diagnostics: self.diagnostics }
    }
}

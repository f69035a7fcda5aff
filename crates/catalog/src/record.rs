//! A skill as its source listed it, with its header read.

use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::sync::Arc;

use foldhash::fast::FixedState;
use skillrack_model::text::normal_form;
use skillrack_model::{Diagnostic, Header, allows_implicit_invocation};
use skillrack_sdk::Entry;

use crate::paths::{Condition, TouchedPath, TouchedText};

/// A skill as its source listed it, with its header read. Catalogs share it until the skill changes.
///
/// A pass over thousands of records waits on memory, so what every pass needs is worked out while the
/// record is new, and comes first, in one cache line.
#[derive(Debug)]
#[repr(C)]
pub struct Record {
    /// `namespace:name`, or the name alone, in its [normal form](normal_form).
    pub name: Arc<str>,
    condition: Option<Box<Condition>>,
    pub(crate) real_file_hash: Option<NonZeroU32>,
    pub(crate) may_have_aliases: bool,
    has_flag: bool,
    /// What reading the header found.
    pub diagnostics: Vec<Diagnostic>,
    /// The entry, less its head.
    pub entry: Entry,
    /// The header.
    pub header: Header,
}

impl Record {
    /// Joins an entry to its header, and points the header's diagnostics at the entry.
    pub fn new(mut entry: Entry, mut header: Header, mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.extend(Self::apply_sidecar(&entry, &mut header));
        entry.head = Vec::new();
        entry.complete = false;
        let condition =
            (!header.paths.is_empty()).then(|| Box::new(Condition::new(&header.paths, &mut diagnostics)));
        let diagnostics = diagnostics.into_iter().map(|found| Self::locate(&entry, found)).collect();
        let hash = |file| NonZeroU32::MIN | FixedState::default().hash_one(file) as u32;
        let mut aliases = header.name.as_deref().into_iter().chain(header.aliases());
        let may_have_aliases = entry.namespace.is_some() || aliases.any(|alias| alias != entry.name);
        drop(aliases);
        Self {
            name: Self::name_of(&entry),
            real_file_hash: real_file(&entry).map(hash),
            has_flag: header.flag().is_some(),
            may_have_aliases,
            condition,
            diagnostics,
            entry,
            header,
        }
    }

    /// Lays over a header what other files say about its skill, and returns what is wrong with them.
    pub fn apply_sidecar(entry: &Entry, header: &mut Header) -> Option<Diagnostic> {
        let sidecar = entry.sidecar.as_deref()?;
        if let Some(description) = sidecar.description.as_deref().map(str::trim).filter(|it| !it.is_empty()) {
            (header.description, header.has_description) = (description.to_owned(), true);
        }
        if sidecar.argument_hint.is_some() {
            header.argument_hint.clone_from(&sidecar.argument_hint);
        }
        let allows = allows_implicit_invocation(sidecar.openai_yaml.as_deref()?);
        header.disable_model_invocation |= allows != Ok(true);
        allows.err()
    }

    /// Points a diagnostic at an entry. Its message gets the name of one that has no path to show.
    pub fn locate(entry: &Entry, mut diagnostic: Diagnostic) -> Diagnostic {
        let name = Self::name_of(entry);
        match &entry.path {
            Some(path) => diagnostic.path = Some(path.clone()),
            None => diagnostic.message = format!("skill `{name}`: {}", diagnostic.message),
        }
        diagnostic.about_skill(&*name)
    }

    fn name_of(entry: &Entry) -> Arc<str> {
        match &entry.namespace {
            Some(namespace) => normal_form(&format!("{namespace}:{}", entry.name)).into(),
            None => normal_form(&entry.name).into(),
        }
    }

    /// Whether the skill sleeps until a file that matches its `paths` is touched.
    pub fn is_conditional(&self) -> bool {
        self.condition.is_some()
    }

    /// Whether touching `path` wakes the skill.
    pub fn wakes_on(&self, path: &TouchedPath) -> bool {
        self.condition.as_ref().is_some_and(|condition| condition.matches(&self.header.paths, path))
    }

    /// Returns false if none of these files can wake it.
    pub fn may_wake_on(&self, files: &TouchedText) -> bool {
        self.condition.as_ref().is_some_and(|condition| condition.may_match(files))
    }

    /// Returns the header's flag.
    pub fn flag(&self) -> Option<&str> {
        self.has_flag.then(|| self.header.flag())?
    }
}

pub(crate) fn real_file(entry: &Entry) -> Option<&OsStr> {
    entry.real_path.as_ref().or(entry.path.as_ref()).map(|path| path.as_os_str())
}

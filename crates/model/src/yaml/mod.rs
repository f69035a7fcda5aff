//! Turns a header's text into entries.
//!
//! [`fast`] takes the simple forms and declines the rest. [`full`] takes any YAML. What is not YAML is
//! read key by key in [`recover`].

pub(crate) mod fast;
pub(crate) mod full;
mod merge;
mod node;
mod recover;
mod shape;

use std::borrow::Cow;

pub(crate) use node::Node;
pub(crate) use shape::{is_printable, starts_key};

use crate::Diagnostic;
use crate::key::Key;
use full::{Fault, Reader};

/// A top-level key with its value.
#[derive(Debug)]
pub(crate) struct Entry<'a> {
    pub(crate) key: Cow<'a, str>,
    /// The key's line in the file.
    pub(crate) line: u32,
    pub(crate) value: Node<'a>,
    /// The value as written, to the end of its last line.
    pub(crate) source: Cow<'a, str>,
    /// A comment that may have been meant as part of the value, from its `#`.
    pub(crate) comment: Option<Cow<'a, str>>,
    /// A key that is repeated inside the value.
    pub(crate) repeated: Option<Cow<'a, str>>,
    /// A tag inside the value, whose `!` may have been meant as text.
    pub(crate) tag: Option<String>,
}

impl<'a> Entry<'a> {
    fn new(key: impl Into<Cow<'a, str>>, line: u32, value: Node<'a>, source: &'a str) -> Self {
        Self {
            key: key.into(),
            line,
            value,
            source: source.trim().into(),
            comment: None,
            repeated: None,
            tag: None,
        }
    }

    fn into_owned(self) -> Entry<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        Entry {
            key: own(self.key),
            line: self.line,
            value: self.value.into_owned(),
            source: own(self.source),
            comment: self.comment.map(own),
            repeated: self.repeated.map(own),
            tag: self.tag,
        }
    }
}

/// Reads a header of any quality. Only a limit makes it fail.
pub(crate) fn read<'a>(
    yaml: &'a str,
    first_line: u32,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Entry<'a>>, Diagnostic> {
    match Reader::default().read(yaml, first_line) {
        Ok(entries) if !entries.iter().any(swallows_key) => Ok(entries),
        Err(Fault::Limit(diagnostic)) => Err(diagnostic),
        Ok(_) | Err(Fault::Syntax(_)) => recover::read(yaml, first_line, diagnostics),
    }
}

/// Tells whether an open quote or bracket ran on over a line that was meant as a key.
fn swallows_key(entry: &Entry<'_>) -> bool {
    let unindented = entry.source.lines().skip(1).filter(|line| !line.starts_with(' '));
    unindented.filter_map(shape::key_and_value).any(|(key, _)| Key::named(key).is_some())
}

//! Reads a JSON file that people edit.

use std::io::{self, Read};
use std::path::Path;

use serde_json::{Map, Value};
use skillrack_model::{Diagnostic, read_json};

use super::fields::Fields;
use super::repeats::repeated_keys;

const MAX_BYTES: u64 = 4 << 20;

pub(crate) type Object = Map<String, Value>;

/// What a file gave.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    /// Its top-level object, or `None` if there is no such file.
    pub(crate) contents: Option<Object>,
    pub(crate) faults: Vec<Diagnostic>,
}

impl Reading {
    /// A file that has broken keeps its last good contents, so that a half-saved one drops no restriction.
    pub(crate) fn broken(fault: Diagnostic, last_good: Option<&Object>) -> Self {
        Self { contents: last_good.cloned(), faults: vec![fault] }
    }
}

/// Reads a file, of whose top-level keys the caller uses `keys`.
pub(crate) fn read_object(path: &Path, keys: &[&str]) -> Result<Reading, Diagnostic> {
    let bytes = match read_bounded(path) {
        Ok(bytes) => bytes,
        Err(cause) if is_absent(&cause) && path.symlink_metadata().is_err() => return Ok(Reading::default()),
        Err(cause) => return Err(unreadable(path, &cause)),
    };
    match read_json(&bytes).map_err(|fault| fault.at(path))? {
        Value::Object(object) => {
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            Ok(Reading { contents: Some(object), faults: repeated_keys(path, &text, keys) })
        }
        _ => Err(Diagnostic::error("invalid-json", "the file is not a JSON object").at(path).on_line(1)),
    }
}

pub(crate) fn is_absent(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::error("unreadable", format!("it cannot be read: {cause}")).at(path)
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a FIFO would wait for a writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

/// Reads one of skillrack's own files, which carry a format version.
pub(crate) fn read_versioned(path: &Path, keys: &[&str], supported: u32) -> Result<Reading, Diagnostic> {
    let reading = read_object(path, keys)?;
    let Some(object) = &reading.contents else { return Ok(reading) };
    let written = Fields::find(object, "version");
    let number = written.and_then(|value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()));
    let mend = format!("write \"version\": {supported}");
    let (message, hint) = match number.filter(|number: &f64| number.fract() == 0.0 && *number >= 1.0) {
        Some(version) if version <= f64::from(supported) => return Ok(reading),
        Some(version) => (
            format!("its format version is {version}, and this skillrack reads {supported}"),
            "upgrade skillrack".into(),
        ),
        None if written.is_some() => (format!("`version` must be the number {supported}"), mend),
        None => ("it names no format version".to_owned(), mend),
    };
    Err(Diagnostic::error("format-version", message).at(path).with_hint(hint))
}

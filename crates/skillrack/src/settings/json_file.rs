//! Reads a JSON file that people edit.

use std::io;
use std::path::Path;

use serde_json::Value;
use skillrack_json::{Invalid, JsonFile, ReadError, same_key};
pub(crate) use skillrack_json::{Object, is_absent};
use skillrack_model::{Diagnostic, Severity};

use super::fields::Fields;

const MAX_BYTES: u64 = 4 << 20;

/// A key that stands twice within one of these cannot have cost a restriction.
const NEVER_RESTRICT: [&str; 3] = ["env", "effortLevel", "pluginConfigs"];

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
    open(path)?.map_or_else(|| Ok(Reading::default()), |file| parse_object(&file, path, keys))
}

/// Returns `None` if there is no such file.
pub(super) fn open(path: &Path) -> Result<Option<JsonFile>, Diagnostic> {
    JsonFile::read(path, MAX_BYTES).map_err(|error| match error {
        ReadError::Unreadable(cause) => unreadable(path, &cause),
        ReadError::Invalid(fault) => located(Severity::Error, "invalid-json", path, fault),
    })
}

pub(super) fn decode(bytes: &[u8], path: &Path) -> Result<JsonFile, Diagnostic> {
    JsonFile::decode(bytes).map_err(|fault| located(Severity::Error, "invalid-json", path, fault))
}

pub(super) fn parse_object(file: &JsonFile, path: &Path, keys: &[&str]) -> Result<Reading, Diagnostic> {
    let value =
        file.value(file.root()).map_err(|fault| located(Severity::Error, "invalid-json", path, fault))?;
    let Value::Object(object) = value else {
        return Err(Diagnostic::error("invalid-json", "the file is not a JSON object").at(path).on_line(1));
    };
    let faults = file.repeated_keys(file.root(), keys, &["permissions"]).into_iter().map(|repeat| {
        let is_harmless = NEVER_RESTRICT.iter().any(|key| same_key(key, &repeat.within));
        let severity = if is_harmless { Severity::Warning } else { Severity::Error };
        located(severity, "repeated-key", path, repeat.fault)
    });
    Ok(Reading { contents: Some(object), faults: faults.collect() })
}

pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::error("unreadable", format!("it cannot be read: {cause}")).at(path)
}

fn located(severity: Severity, code: &'static str, path: &Path, fault: Invalid) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(severity, code, fault.message).at(path).on_line(fault.line);
    diagnostic.hint = fault.hint.map(Into::into);
    diagnostic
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

//! Typed access to the keys of a settings file, where a bad key costs only itself.

use std::path::Path;

use serde_json::Value;
pub(crate) use skillrack_json::{boolean as as_boolean, letters};
use skillrack_model::{Diagnostic, Severity};

use super::json_file::Object;

/// Reads keys of one file, and reports those of the wrong type.
pub(crate) struct Fields<'a> {
    pub(crate) path: &'a Path,
    pub(crate) diagnostics: &'a mut Vec<Diagnostic>,
}

impl Fields<'_> {
    /// Finds a key whatever its case and separators, as in a skill's header.
    pub(crate) fn find<'v>(object: &'v Object, key: &str) -> Option<&'v Value> {
        skillrack_json::find(object, key)
    }

    pub(crate) fn read<'v, T>(
        &mut self,
        object: &'v Object,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'v Value) -> Option<T>,
    ) -> Option<T> {
        let converted = convert(Self::find(object, key)?);
        if converted.is_none() {
            self.report(Severity::Error, "bad-setting", format!("`{key}` must be {expected}"));
        }
        converted
    }

    pub(crate) fn object<'v>(&mut self, object: &'v Object, key: &str) -> Option<&'v Object> {
        self.read(object, key, "an object", Value::as_object)
    }

    pub(crate) fn text<'v>(&mut self, object: &'v Object, key: &str) -> Option<&'v str> {
        self.read(object, key, "text", Value::as_str)
    }

    pub(crate) fn boolean(&mut self, object: &Object, key: &str) -> Option<bool> {
        self.read(object, key, "true or false", as_boolean)
    }

    pub(crate) fn number<T: std::str::FromStr>(
        &mut self,
        object: &Object,
        key: &str,
        expected: &str,
    ) -> Option<T> {
        self.read(object, key, expected, |value| match value {
            Value::Number(number) => number.to_string().parse().ok(),
            Value::String(text) => text.trim().parse().ok(),
            _ => None,
        })
    }

    /// Reads a list. A lone item is a list of one.
    pub(crate) fn items<'v>(object: &'v Object, key: &str) -> Option<&'v [Value]> {
        let value = Self::find(object, key)?;
        Some(value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
    }

    /// Reads a list of text. A lone text is a list of one, and a bad item costs only itself.
    pub(crate) fn texts<'v>(&mut self, object: &'v Object, key: &str) -> Vec<&'v str> {
        let items = Self::items(object, key).unwrap_or_default();
        if !items.iter().all(Value::is_string) {
            self.report(Severity::Error, "bad-setting", format!("`{key}` must be a list of text"));
        }
        items.iter().filter_map(Value::as_str).collect()
    }

    pub(crate) fn report(&mut self, severity: Severity, code: &'static str, message: String) {
        self.diagnostics.push(Diagnostic::new(severity, code, message).at(self.path));
    }
}

//! Reading what the host's language sends.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};
use skillrack::ToolCall;

use crate::{Error, Result};

/// A JSON object whose keys are taken one by one, so that an error names the key at fault.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Args(Map<String, Value>);

impl Args {
    pub(crate) fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json)
            .map_err(|cause| Error::invalid(format!("cannot read the arguments: {cause}")))
    }

    pub(crate) fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.0.remove(key).unwrap_or_default();
        serde_json::from_value(value).map_err(|cause| Error::invalid(format!("`{key}`: {cause}")))
    }

    pub(crate) fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T> {
        self.optional(key)?.ok_or_else(|| Error::invalid(format!("`{key}` is missing")))
    }

    pub(crate) fn or_default<T: DeserializeOwned + Default>(&mut self, key: &str) -> Result<T> {
        Ok(self.optional(key)?.unwrap_or_default())
    }

    /// Takes one of a few words, and returns what it stands for.
    pub(crate) fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(word) = self.optional::<String>(key)? else { return Ok(None) };
        let chosen = choices.iter().find(|(name, _)| *name == word).map(|(_, meaning)| Some(*meaning));
        chosen.ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            Error::invalid(format!("`{key}` is {word:?}, and must be one of: {}", words.join(", ")))
        })
    }

    pub(crate) fn seconds(&mut self, key: &str) -> Result<Option<Duration>> {
        let duration = self.optional(key)?.map(Duration::try_from_secs_f64).transpose();
        duration.map_err(|cause| Error::invalid(format!("`{key}`: {cause}")))
    }

    /// Takes `tool`, `input` and `call_id`.
    pub(crate) fn tool_call(&mut self) -> Result<ToolCall> {
        let input = self.optional("input")?.unwrap_or_else(|| json!({}));
        let mut call = ToolCall::new(self.required::<String>("tool")?, input);
        call.id = self.optional("call_id")?;
        Ok(call)
    }

    /// Reads all the keys, and refuses any that `read` leaves: a misspelt option may be a restriction.
    pub(crate) fn read<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let taken = read(&mut self)?;
        match self.0.iter().find(|(_, value)| !value.is_null()) {
            Some((key, _)) => Err(Error::invalid(format!("`{}` is not an option here", key.escape_debug()))),
            None => Ok(taken),
        }
    }

    /// Reads a method's only argument.
    pub(crate) fn only<T: DeserializeOwned>(self, key: &str) -> Result<T> {
        self.read(|args| args.required(key))
    }
}

/// Bytes, written as a string if they are text and otherwise as `{"base64": "..."}`.
#[derive(Default, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Bytes(pub(crate) Vec<u8>);

impl TryFrom<Value> for Bytes {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let bytes = match value {
            Value::String(text) => Some(text.into_bytes()),
            other => other["base64"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok()),
        };
        bytes.map(Self).ok_or("expected text or bytes")
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(&self.0) {
            Ok(text) => text.serialize(serializer),
            Err(_) => json!({ "base64": BASE64_STANDARD.encode(&self.0) }).serialize(serializer),
        }
    }
}

//! The JSON forms of this crate's types, as the command line prints them. Scripts depend on every field.

use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::{Map, json};

use crate::{Context, Diagnostic, Effort, Header, Hook, HookAction, HookEvent, Severity, Shell};

macro_rules! serialize_as_word {
    ($($name:ty),*) => {$(
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }
    )*};
}

serialize_as_word!(Context, Effort, HookEvent, Severity, Shell);

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let form = json!({
            "code": self.code,
            "severity": self.severity.as_str(),
            "message": self.message,
            "path": self.path.as_deref().map(Path::to_string_lossy),
            "line": self.line,
            "hint": self.hint,
            "skill": self.skill(),
            "namespace": self.namespace(),
            "mount": self.mount(),
        });
        form.serialize(serializer)
    }
}

impl Serialize for Hook {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, action) = match &self.action {
            HookAction::Command { command, args, .. } => {
                let words = [std::slice::from_ref(command), args.as_deref().unwrap_or_default()];
                ("command", words.concat().join(" "))
            }
            HookAction::Other { kind, config } => (kind.as_str(), config.to_string()),
        };
        let form = json!({
            "event": self.event,
            "matcher": self.matcher,
            "if": self.condition,
            "once": self.once,
            "type": kind,
            "action": action,
        });
        form.serialize(serializer)
    }
}

impl Serialize for Header {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let form = json!({
            "mode": self.context,
            "agent": self.agent,
            "model": self.model,
            "effort": self.effort,
            "shell": self.shell,
            "arguments": self.arguments,
            "paths": self.paths,
            "allowed_tools": self.allowed_tools,
            "disallowed_tools": self.disallowed_tools,
            "hooks": self.hooks,
            "version": self.version,
            "license": self.license,
            "compatibility": self.compatibility,
            "metadata": Map::from_iter(self.metadata.iter().cloned()),
            "unknown": Map::from_iter(self.unknown.iter().cloned()),
        });
        form.serialize(serializer)
    }
}

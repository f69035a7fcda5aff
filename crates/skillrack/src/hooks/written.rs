//! A hook in the form in which a settings file has it, which is also how a saved session keeps it.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use skillrack_model::{Hook, HookAction, read_hooks};

/// Returns a value for a `hooks` key that holds this hook alone.
pub(crate) fn as_written(hook: &Hook) -> Value {
    let entry = match &hook.action {
        HookAction::Command { command, args, shell, background, .. } => json!({
            "type": "command",
            "command": command,
            "args": args,
            "shell": shell.as_str(),
            "async": background,
            "if": hook.condition,
            "timeout": hook.timeout.map(|timeout| timeout.as_secs_f64()),
            "once": hook.once,
            "statusMessage": hook.status_message,
        }),
        HookAction::Other { config, .. } => config.clone(),
        // It cannot be read back, so a session that holds it is refused rather than left unguarded.
        _ => Value::Null,
    };
    json!({ hook.event.as_str(): [{ "matcher": hook.matcher, "hooks": [entry] }] })
}

pub(crate) fn serialize<S: Serializer>(hook: &Hook, serializer: S) -> Result<S::Ok, S::Error> {
    as_written(hook).serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Hook, D::Error> {
    let (hooks, faults) = read_hooks(&Value::deserialize(deserializer)?);
    match (<[Hook; 1]>::try_from(hooks), faults.first()) {
        (Ok([hook]), _) => Ok(hook),
        (Err(_), Some(fault)) => Err(D::Error::custom(&fault.message)),
        (Err(_), None) => Err(D::Error::custom("it is not one hook")),
    }
}

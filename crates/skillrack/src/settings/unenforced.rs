//! Managed restrictions that stop Claude Code, and that skillrack does not enforce.

use serde_json::Value;
use skillrack_json::same_key;
use skillrack_model::Severity;

use super::fields::{Fields, as_boolean, letters};
use super::json_file::Object;
use super::merge::KEYS;

/// Each with the boolean that makes it restrict nothing, and with what happens here.
const UNENFORCED: [(&str, bool, &str); 8] = [
    ("allowedHttpHookUrls", false, "the host runs `http` hooks, and must check their URLs"),
    ("httpHookAllowedEnvVars", false, "the host runs `http` hooks, and must check their variables"),
    ("disableCommandPluginSources", false, "a plugin loads however it was installed"),
    ("syncClaudeAiSkills", true, "skills that were synced earlier still load"),
    ("policyHelper", false, "the helper is not run, so its policy is not read"),
    ("forceRemoteSettingsRefresh", false, "settings from a server are not read"),
    ("wslInheritsWindowsSettings", false, "the policy of Windows is not read from Linux"),
    ("processWrapper", false, "commands, hooks and servers are started without it"),
];

/// These restrict something that skillrack never does, or they only allow.
const MOOT: [&str; 3] =
    ["allowedChannelPlugins", "allowAllClaudeAiMcps", "allowClaudeInChromeWithManagedMcp"];

/// A key of a later Claude Code is taken for a restriction if it starts with one of these and has a subject.
const VERBS: [&str; 8] = ["allow", "block", "denied", "deny", "disable", "disallow", "require", "strict"];
const SUBJECTS: [&str; 5] = ["skill", "hook", "plugin", "marketplace", "mcp"];

pub(super) fn report(top: &Object, fields: &mut Fields<'_>) {
    for (key, value) in top {
        if let Some(effect) = effect(key, value) {
            let message = format!("skillrack does not enforce `{key}`: {effect}");
            fields.report(Severity::Warning, "unenforced-setting", message);
        }
    }
}

fn effect(key: &str, value: &Value) -> Option<&'static str> {
    let restricts = |unless| !value.is_null() && as_boolean(value) != Some(unless);
    if let Some((_, unless, effect)) = UNENFORCED.iter().find(|(name, ..)| same_key(name, key)) {
        return restricts(*unless).then_some(*effect);
    }
    let name = letters(key);
    let sounds_like_one = VERBS.iter().any(|verb| name.starts_with(verb))
        && SUBJECTS.iter().any(|subject| name.contains(subject));
    let is_known = KEYS.iter().chain(&MOOT).any(|known| same_key(known, key));
    (sounds_like_one && !is_known && restricts(false)).then_some("it does not know this key")
}

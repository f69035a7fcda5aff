//! Rules and other restrictions that are written where, or in a way that, they would not hold.

use serde_json::Value;
use skillrack_model::{HookEvent, Severity};
use skillrack_permission::{Origin, Rule};

use super::fields::{Fields, letters};
use super::json_file::Object;
use crate::hooks::GUARD_EVENTS;

const LISTS: [&str; 3] = ["allow", "ask", "deny"];
/// Claude Code's other keys of `permissions` that hold free text.
const OTHER_PERMISSIONS: [&str; 2] = ["additionaldirectories", "defaultmode"];
/// How a key that is meant for rules starts.
const STEMS: [&str; 6] = ["allow", "ask", "deny", "denied", "disallow", "block"];

/// Restrictions as they are misplaced: the section that they are in, if any, their key, and their right place.
const MISPLACED: [(Option<&str>, &str, &str); 6] = [
    (Some("permissions"), "sandbox", "at the top level"),
    (Some("permissions"), "hooks", "at the top level"),
    (Some("sandbox"), "denyRead", "inside `filesystem`"),
    (Some("sandbox"), "denyWrite", "inside `filesystem`"),
    (None, "sandbox.enabled", "as `enabled`, inside `sandbox`"),
    (None, "hook", "as `hooks`"),
];

/// Reports hooks and sandbox settings where nothing reads them.
pub(super) fn report_misplaced(top: &Object, fields: &mut Fields<'_>) {
    for (section, key, place) in MISPLACED {
        let holder = section.map_or(Some(top), |name| Fields::find(top, name)?.as_object());
        if holder.is_some_and(|holder| Fields::find(holder, key).is_some()) {
            fields.report(Severity::Error, "bad-setting", format!("`{key}` is ignored: write it {place}"));
        }
    }
    for event in HookEvent::ALL {
        if Fields::find(top, event.as_str()).is_some_and(|groups| groups[0].is_object()) {
            let severity = if GUARD_EVENTS.contains(event) { Severity::Error } else { Severity::Warning };
            fields.report(severity, "bad-setting", format!("`{event}` is ignored: write it inside `hooks`"));
        }
    }
}

/// Reports rules under keys that nothing reads. It goes by what a key holds, so that the many
/// settings that only Claude Code knows stay silent.
pub(super) fn report(top: &Object, fields: &mut Fields<'_>) {
    for (key, value) in top {
        let name = letters(key);
        if name.contains("mcp") && name.contains("servers") {
            continue;
        }
        if name != "permissions" {
            let is_for_rules = STEMS.iter().any(|stem| name.starts_with(stem));
            if is_stray_list(&name, value) || (is_for_rules && holds_rules(value)) || holds_lists(value) {
                stray(key, &name, fields);
            }
            continue;
        }
        for (key, value) in value.as_object().into_iter().flatten() {
            let name = letters(key);
            let is_known = LISTS.contains(&&*name) || OTHER_PERMISSIONS.contains(&&*name);
            if !is_known && (is_stray_list(&name, value) || holds_rules(value) || holds_lists(value)) {
                stray(&format!("permissions.{key}"), &name, fields);
            }
        }
    }
}

/// Splits `Bash(a), Bash(b)`, which would otherwise be one rule that matches nothing.
pub(super) fn several(text: &str, origin: &Origin) -> Option<Vec<Rule>> {
    let (mut pieces, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (index, character) in text.char_indices() {
        match character {
            '(' => depth += 1,
            ')' => {
                depth = depth.checked_sub(1)?;
                if depth == 0 {
                    pieces.push(&text[start..=index]);
                    start = index + 1;
                }
            }
            ',' | ';' | '|' | '&' if depth == 0 => {
                pieces.push(&text[start..index]);
                start = index + 1;
            }
            _ => {}
        }
    }
    pieces.push(&text[start..]);
    pieces.retain(|piece| !piece.trim().is_empty());
    if pieces.len() < 2 {
        return None;
    }
    let words = pieces.into_iter().flat_map(|piece| {
        // Whole tools may stand before a rule, as in `Write Bash(a)`.
        let head = piece.split('(').next().unwrap_or_default().trim_end();
        let (tools, rule) = piece.split_at(head.rfind(' ').unwrap_or(0));
        tools.split_whitespace().chain([rule])
    });
    words.map(|word| Rule::parse(word, origin.clone()).ok()).collect()
}

fn stray(key: &str, name: &str, fields: &mut Fields<'_>) {
    // A lost allow rule only asks more; a lost restriction is an error.
    let severity = if name.starts_with("allow") { Severity::Warning } else { Severity::Error };
    let message = format!(
        "the rules in `{key}` are ignored: they belong in `allow`, `ask` or `deny`, inside `permissions`"
    );
    fields.report(severity, "bad-setting", message);
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

fn is_stray_list(name: &str, value: &Value) -> bool {
    (LISTS.contains(&name) || name == "denied") && texts(value).next().is_some()
}

fn holds_rules(value: &Value) -> bool {
    texts(value).any(|text| {
        let is_like_one =
            text.starts_with(char::is_uppercase) || text.starts_with("mcp__") || text.contains('(');
        is_like_one && Rule::parse(text, Origin::Option).is_ok()
    })
}

/// Whether it is `permissions` under another name.
fn holds_lists(value: &Value) -> bool {
    let list = |key| Fields::find(value.as_object()?, key);
    ["ask", "deny"].into_iter().filter_map(list).any(holds_rules)
}

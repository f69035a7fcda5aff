//! Validates the value of a `hooks` key.

use std::collections::BTreeMap;
use std::slice;
use std::time::Duration;

use serde_json::{Map, Value};

use super::{Hook, HookAction, HookEvent, matcher};
use crate::spelling::{boolean, excerpt, nearest, same_word};
use crate::yaml::Node;
use crate::{Diagnostic, Shell};

const SHAPE: &str = "write `hooks: {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: ...}]}]}`";

/// The types that a host runs, each with the keys that it cannot do without.
const HOST_TYPES: [(&str, &[&str]); 4] =
    [("http", &["url"]), ("mcp_tool", &["server", "tool"]), ("prompt", &["prompt"]), ("agent", &["prompt"])];

type Entry = Map<String, Value>;

/// Something wrong in a `hooks` key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookFault {
    /// A warning, which has no path or line yet.
    pub diagnostic: Diagnostic,
    /// What will not run because of it.
    pub lost: LostHooks,
}

/// The hooks that a [`HookFault`] costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LostHooks {
    /// The entry was repaired, or its event is another agent's and would never be raised here.
    None,
    /// One or more hooks of this event.
    Of(HookEvent),
    /// Every hook.
    All,
}

/// Reads the value of a `hooks` key. The hooks come in the order of their events' names.
///
/// A bad entry is skipped with a warning, which has no path or line yet, and the rest work.
pub fn read_hooks(value: &Value) -> (Vec<Hook>, Vec<Diagnostic>) {
    let (hooks, faults) = read_hooks_with_faults(value);
    (hooks, faults.into_iter().map(|fault| fault.diagnostic).collect())
}

/// Does as [`read_hooks`], and says of each warning what it costs.
pub fn read_hooks_with_faults(value: &Value) -> (Vec<Hook>, Vec<HookFault>) {
    let mut reader = Reader::default();
    match value {
        Value::Null => {}
        Value::Array(items) if items.is_empty() => {}
        Value::Object(events) => {
            // A map's own order depends on a feature of serde_json, which the host chooses.
            for (name, groups) in BTreeMap::from_iter(events) {
                reader.event(name, groups);
            }
        }
        _ => reader.warn(LostHooks::All, "`hooks` is not a map of events, so no hook runs".to_owned(), SHAPE),
    }
    (reader.hooks, reader.faults)
}

/// Does as [`read_hooks`] for a header, whose events keep the order in which they are written.
pub(crate) fn read_events(node: &Node<'_>) -> (Vec<Hook>, Vec<Diagnostic>) {
    let Node::Map(events) = node else { return read_hooks(&node.to_json()) };
    let mut reader = Reader::default();
    for (name, groups) in events {
        reader.event(name, &groups.to_json());
    }
    (reader.hooks, reader.faults.into_iter().map(|fault| fault.diagnostic).collect())
}

#[derive(Default)]
struct Reader {
    hooks: Vec<Hook>,
    faults: Vec<HookFault>,
}

impl Reader {
    fn event(&mut self, name: &str, groups: &Value) {
        let Ok(event) = name.parse::<HookEvent>() else {
            let meant = nearest(name, HookEvent::ALL.iter().map(|event| event.as_str()));
            let hint = match meant {
                Some(event) => format!("did you mean `{event}`?"),
                None => "events have names such as PreToolUse, PostToolUse and Stop".to_owned(),
            };
            let message = format!("{} is not a hook event, so its hooks are skipped", excerpt(name));
            self.faults.push(HookFault {
                diagnostic: Diagnostic::warning("unknown-hook-event", message).with_hint(hint),
                lost: meant.and_then(|name| name.parse().ok()).map_or(LostHooks::None, LostHooks::Of),
            });
            return;
        };
        for (index, group) in one_or_many(groups).iter().enumerate() {
            self.group(event, &format!("{event} entry {}", index + 1), group);
        }
    }

    fn group(&mut self, event: HookEvent, place: &str, group: &Value) {
        let lost = LostHooks::Of(event);
        let Some(fields) = group.as_object() else {
            return self.warn(lost, format!("{place} is skipped: it is not a map"), SHAPE);
        };
        let matcher = match read_matcher(fields) {
            Ok(matcher) => matcher,
            Err(cause) => {
                let hint = "write names, as in `Edit|Write`, or a regular expression";
                return self.warn(lost, format!("{place} is skipped: {cause}"), hint);
            }
        };
        let entries = match field(fields, "hooks") {
            Some(entries) => one_or_many(entries),
            None if field(fields, "type").or(field(fields, "command")).is_some() => {
                self.warn(
                    LostHooks::None,
                    format!("{place} has no `hooks` list; it runs here, but not in other agents"),
                    SHAPE,
                );
                slice::from_ref(group)
            }
            None => return self.warn(lost, format!("{place} is skipped: it has no `hooks` list"), SHAPE),
        };
        for (index, entry) in entries.iter().enumerate() {
            match read_hook(event, matcher.as_deref(), entry) {
                Ok(hook) => self.hooks.push(hook),
                Err(cause) => {
                    self.warn(lost, format!("hook {} of {place} is skipped: {cause}", index + 1), SHAPE)
                }
            }
        }
    }

    fn warn(&mut self, lost: LostHooks, message: String, hint: &str) {
        self.faults
            .push(HookFault { diagnostic: Diagnostic::warning("bad-hook", message).with_hint(hint), lost });
    }
}

fn read_matcher(group: &Entry) -> Result<Option<String>, String> {
    let matcher = match field(group, "matcher") {
        Some(Value::Array(names)) => Some(texts(names, "matcher")?.join("|")),
        _ => text_field(group, "matcher")?,
    };
    let Some(matcher) = matcher.filter(|matcher| !matches!(matcher.as_str(), "" | "*")) else {
        return Ok(None);
    };
    match matcher::fault(&matcher) {
        Some(cause) => Err(format!("its matcher {} cannot be used: {cause}", excerpt(&matcher))),
        None => Ok(Some(matcher)),
    }
}

fn read_hook(event: HookEvent, matcher: Option<&str>, entry: &Value) -> Result<Hook, String> {
    let entry = entry.as_object().ok_or("it is not a map")?;
    Ok(Hook {
        event,
        matcher: matcher.map(str::to_owned),
        condition: text_field(entry, "if")?,
        timeout: text_field(entry, "timeout")?.map(|seconds| read_timeout(&seconds)).transpose()?,
        once: flag_field(entry, "once")?,
        status_message: text_field(entry, "statusMessage")?,
        action: read_action(entry)?,
    })
}

fn read_timeout(seconds: &str) -> Result<Duration, String> {
    // The upper bound keeps a deadline computed from it from overflowing.
    let number = seconds.parse().ok().filter(|number| *number > 0.0 && *number <= f64::from(u32::MAX));
    number
        .and_then(|number| Duration::try_from_secs_f64(number).ok())
        .ok_or_else(|| format!("its `timeout`, {}, is not a usable number of seconds", excerpt(seconds)))
}

fn read_action(entry: &Entry) -> Result<HookAction, String> {
    let Some(kind) = text_field(entry, "type")?.filter(|kind| !same_word(kind, "command")) else {
        return read_command(entry);
    };
    let kind = match HOST_TYPES.iter().find(|(name, _)| same_word(name, &kind)) {
        Some((name, required)) => match required.iter().find(|key| field(entry, key).is_none()) {
            Some(missing) => return Err(format!("it has no `{missing}`")),
            None => (*name).to_owned(),
        },
        None if nearest(&kind, ["command"]).is_some() => {
            return Err(format!("its type, {}, looks like a misspelt `command`", excerpt(&kind)));
        }
        None => kind,
    };
    Ok(HookAction::Other { kind, config: Value::Object(entry.clone()) })
}

fn read_command(entry: &Entry) -> Result<HookAction, String> {
    let command = text_field(entry, "command")?.ok_or("it has no `command`")?;
    let args = match field(entry, "args") {
        None => None,
        Some(Value::Array(args)) => Some(texts(args, "args")?),
        Some(_) => return Err("its `args` is not a list".to_owned()),
    };
    let shell = text_field(entry, "shell")?.map_or(Shell::Bash, |name| Shell::named(&name));
    if shell == Shell::Unreadable {
        return Err("its `shell` is neither bash nor powershell".to_owned());
    }
    let background = flag_field(entry, "async")? || flag_field(entry, "asyncRewake")?;
    Ok(HookAction::Command { command, args, shell, background })
}

fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        single => slice::from_ref(single),
    }
}

/// Of several spellings of a key, the usual one wins, whatever the order of the map.
fn field<'a>(entry: &'a Entry, key: &str) -> Option<&'a Value> {
    entry
        .iter()
        .filter(|(name, _)| same_word(name, key))
        .min_by_key(|(name, _)| (*name != key, *name))
        .map(|(_, value)| value)
        .filter(|value| !value.is_null())
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

fn texts(items: &[Value], key: &str) -> Result<Vec<String>, String> {
    items.iter().map(|item| text(item).ok_or_else(|| format!("an item of its `{key}` is not text"))).collect()
}

fn text_field(entry: &Entry, key: &str) -> Result<Option<String>, String> {
    let Some(value) = field(entry, key) else { return Ok(None) };
    let text = text(value).ok_or_else(|| format!("its `{key}` is not text"))?;
    Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
}

fn flag_field(entry: &Entry, key: &str) -> Result<bool, String> {
    match text_field(entry, key)? {
        Some(text) => boolean(&text).ok_or_else(|| format!("its `{key}` is neither true nor false")),
        None => Ok(false),
    }
}

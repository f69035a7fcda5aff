//! Follows an agent's tool calls, and puts them in the terms that rules and hooks use.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use agent_client_protocol_schema::v1 as acp;
use serde_json::{Map, Value, json};

use crate::AgentError;

/// How much may be held for calls that have not finished, in bytes.
const MAX_OPEN_BYTES: usize = 64 << 20;
/// What a call costs before its text is counted.
const CALL_OVERHEAD: usize = 1024;

/// The keys under which agents give the files of a call, in lower case and without `_`.
const PATH_KEYS: &[&str] = &[
    "filepath",
    "path",
    "absolutepath",
    "abspath",
    "source",
    "destination",
    "oldpath",
    "newpath",
    "movepath",
];
const DIRECTORY_KEYS: &[&str] = &["workdir", "cwd", "directory", "dirpath"];
const RENAMED_KEYS: &[(&str, &str)] =
    &[("oldString", "old_string"), ("newString", "new_string"), ("replaceAll", "replace_all")];

/// A tool's name and its input.
pub(super) type ToolUse = (String, Value);

#[derive(Default)]
pub(super) struct OpenCalls {
    calls: HashMap<acp::ToolCallId, Call>,
    bytes: usize,
    /// Gemini CLI sends no input. A command is its call's title, and the call's first text names its folder.
    pub(super) titles_are_commands: bool,
}

pub(super) struct Finished {
    pub(super) title: String,
    pub(super) uses: Vec<ToolUse>,
    pub(super) response: Value,
    /// How much of its text the model wrote or will read.
    pub(super) bytes: usize,
}

/// All that has been said about one call. A request for permission seldom repeats it.
#[derive(Default)]
struct Call {
    kind: acp::ToolKind,
    /// The agent's name for the tool or, failing that, its first title, which is usually the same.
    name: String,
    title: String,
    input: Map<String, Value>,
    /// Whether the agent has sent an input, even an empty one.
    has_input: bool,
    paths: BTreeSet<PathBuf>,
    response: Value,
    /// The length of the result as text. The raw result often holds that twice.
    shown_bytes: usize,
    has_begun: bool,
    bytes: usize,
}

impl OpenCalls {
    pub(super) fn is_open(&self, id: &acp::ToolCallId) -> bool {
        self.calls.contains_key(id)
    }

    /// Whether a request shows that the agent has yet to send the input of a call that it announced.
    pub(super) fn is_behind(&self, asked: &acp::ToolCallUpdate) -> bool {
        let mut keys = asked.fields.raw_input.iter().filter_map(Value::as_object).flat_map(Map::keys);
        let call = self.calls.get(&asked.tool_call_id).filter(|call| !call.has_begun);
        call.is_some_and(|call| keys.any(|key| !call.input.contains_key(key)))
    }

    /// Opens a call or adds to it, and returns its title.
    pub(super) fn merge(&mut self, update: acp::ToolCallUpdate) -> Result<String, AgentError> {
        let id_bytes = update.tool_call_id.0.len();
        let call = self.calls.entry(update.tool_call_id).or_default();
        call.merge(update.fields);
        if self.titles_are_commands && call.kind == acp::ToolKind::Execute && !call.has_input {
            call.take_title_as_command();
        }
        self.bytes -= call.bytes;
        call.bytes = CALL_OVERHEAD + id_bytes + call.text_bytes();
        self.bytes += call.bytes;
        if self.bytes > MAX_OPEN_BYTES {
            let limit = MAX_OPEN_BYTES >> 20;
            return Err(AgentError::Protocol(format!("its unfinished tool calls are over {limit} MiB")));
        }
        Ok(call.title.clone())
    }

    /// What must be permitted for a call to run. It is empty if the agent has not said enough to judge.
    pub(super) fn uses(&self, id: &acp::ToolCallId, cwd: &Path) -> Vec<ToolUse> {
        self.calls.get(id).map(|call| call.uses(cwd)).unwrap_or_default()
    }

    /// Stands for a call that has no [`uses`](Self::uses), if it has a title to show to the user.
    pub(super) fn use_by_title(&self, id: &acp::ToolCallId) -> Option<ToolUse> {
        let call = self.calls.get(id).filter(|call| !call.title.is_empty())?;
        let (tool, key) = match call.kind {
            acp::ToolKind::Execute => ("Bash", "command"),
            acp::ToolKind::Read => ("Read", "description"),
            acp::ToolKind::Edit | acp::ToolKind::Delete | acp::ToolKind::Move => ("Edit", "description"),
            acp::ToolKind::Search => ("Grep", "description"),
            acp::ToolKind::Fetch => ("WebFetch", "description"),
            _ => (call.name.as_str(), "description"),
        };
        Some((tool.to_owned(), json!({ key: call.title })))
    }

    pub(super) fn finish(&mut self, id: &acp::ToolCallId, cwd: &Path) -> Option<Finished> {
        let call = self.calls.remove(id)?;
        self.bytes -= call.bytes;
        let bytes = call.input_bytes() + call.shown_bytes;
        Some(Finished { uses: call.uses(cwd), title: call.title, response: call.response, bytes })
    }
}

impl Call {
    fn merge(&mut self, fields: acp::ToolCallUpdateFields) {
        // An agent that asks about one side of a call, such as a folder outside the project, calls that
        // "other"; the call is still what it was.
        self.kind = fields.kind.filter(|kind| *kind != acp::ToolKind::Other).unwrap_or(self.kind);
        self.has_begun |= fields.status == Some(acp::ToolCallStatus::InProgress);
        if let Some(title) = fields.title.filter(|title| !title.is_empty()) {
            self.title = title;
        }
        if let Some(name) = fields.name.or_else(|| self.name.is_empty().then(|| self.title.clone())) {
            self.name = name;
        }
        if let Some(Value::Object(input)) = fields.raw_input {
            self.input.extend(input);
            self.has_input = true;
        }
        self.paths.extend(fields.locations.into_iter().flatten().map(|location| location.path));

        let mut text = String::new();
        for content in fields.content.into_iter().flatten() {
            match content {
                acp::ToolCallContent::Diff(diff) => _ = self.paths.insert(diff.path),
                acp::ToolCallContent::Content(acp::Content {
                    content: acp::ContentBlock::Text(it), ..
                }) => {
                    text.push_str(&it.text);
                }
                _ => {}
            }
        }
        self.shown_bytes = self.shown_bytes.max(text.len());
        if let Some(response) = fields.raw_output.or_else(|| (!text.is_empty()).then(|| text.into())) {
            self.response = response;
        }
    }

    /// The text is `[current working directory FOLDER]` or `[in FOLDER]`, and then words of the model's.
    fn take_title_as_command(&mut self) {
        let text = self.response.as_str().unwrap_or_default();
        let folder = match (text.strip_prefix("[current working directory "), text.strip_prefix("[in ")) {
            (Some(_), _) => Some("."),
            // The model names the folder, so a second bracket leaves its end in doubt.
            (_, Some(rest)) => {
                let rest = rest.strip_suffix(" [background]").unwrap_or(rest);
                rest.split_once(']').filter(|(_, after)| !after.contains(']')).map(|(folder, _)| folder)
            }
            _ => None,
        };
        if let Some(folder) = folder {
            self.input.insert("command".into(), json!(self.title));
            self.input.extend((folder != ".").then(|| ("dir_path".into(), json!(folder))));
            self.has_input = true;
        }
    }

    fn text_bytes(&self) -> usize {
        let paths: usize = self.paths.iter().map(|path| path.as_os_str().len()).sum();
        self.name.len() + self.title.len() + paths + self.input_bytes() + self.response.to_string().len()
    }

    fn input_bytes(&self) -> usize {
        self.input.iter().map(|(key, value)| key.len() + value.to_string().len()).sum()
    }

    fn uses(&self, cwd: &Path) -> Vec<ToolUse> {
        let has = |key: &str| self.input.get(key).is_some_and(Value::is_string);
        let as_given = |tool: &str| vec![(tool.to_owned(), self.input_with([]))];
        match self.kind {
            acp::ToolKind::Execute => {
                let input = self.command(cwd).map(|command| self.input_with([("command", json!(command))]));
                input.map(|input| ("Bash".to_owned(), input)).into_iter().collect()
            }
            acp::ToolKind::Read => self.for_each_path("Read", "file_path", cwd),
            acp::ToolKind::Edit if has("content") => self.for_each_path("Write", "file_path", cwd),
            acp::ToolKind::Edit | acp::ToolKind::Delete | acp::ToolKind::Move => {
                self.for_each_path("Edit", "file_path", cwd)
            }
            acp::ToolKind::Search => {
                let tool = if self.name.eq_ignore_ascii_case("glob") { "Glob" } else { "Grep" };
                let uses = self.for_each_path(tool, "path", cwd);
                if uses.is_empty() && self.has_input { as_given(tool) } else { uses }
            }
            acp::ToolKind::Fetch if has("url") => as_given("WebFetch"),
            acp::ToolKind::Fetch if has("query") => as_given("WebSearch"),
            acp::ToolKind::Fetch => Vec::new(),
            _ if self.name.is_empty() || !self.has_input => Vec::new(),
            _ => as_given(&self.name),
        }
    }

    /// The command as one line of shell that would do the same from `cwd`.
    fn command(&self, cwd: &Path) -> Option<String> {
        let command = match self.input.get("command").or_else(|| self.input.get("cmd"))? {
            Value::String(line) => line.clone(),
            Value::Array(argv) => match argv.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?[..] {
                ["bash" | "/bin/bash" | "/usr/bin/bash", "-c" | "-lc", script] => script.to_owned(),
                ref argv => shlex::try_join(argv.iter().copied()).ok()?,
            },
            _ => return None,
        };
        if command.trim().is_empty() {
            return None;
        }
        // Relative paths in the command must be judged from where it really runs.
        match self.texts(DIRECTORY_KEYS).map(|folder| cwd.join(folder)).find(|folder| folder != cwd) {
            Some(folder) => Some(format!("cd {} && {command}", shlex::try_quote(folder.to_str()?).ok()?)),
            None => Some(command),
        }
    }

    fn for_each_path(&self, tool: &str, key: &str, cwd: &Path) -> Vec<ToolUse> {
        let named = self.texts(PATH_KEYS).map(Path::new).chain(self.paths.iter().map(PathBuf::as_path));
        let paths: BTreeSet<_> = named.map(|path| cwd.join(path)).collect();
        paths.iter().map(|path| (tool.to_owned(), self.input_with([(key, json!(path.to_str()))]))).collect()
    }

    /// The input's texts under any of `keys`, in any spelling.
    fn texts(&self, keys: &'static [&str]) -> impl Iterator<Item = &str> {
        let is_listed = move |key: &str| keys.contains(&key.replace('_', "").to_ascii_lowercase().as_str());
        let values = self.input.iter().filter(move |(key, _)| is_listed(key));
        values.filter_map(|(_, value)| value.as_str()).filter(|text| !text.is_empty())
    }

    fn input_with<const N: usize>(&self, fields: [(&str, Value); N]) -> Value {
        let given = self.input.iter().map(|(key, value)| {
            let renamed = RENAMED_KEYS.iter().find(|(theirs, _)| theirs == key);
            (renamed.map_or(key.as_str(), |(_, ours)| ours), value.clone())
        });
        given.chain(fields).collect()
    }
}

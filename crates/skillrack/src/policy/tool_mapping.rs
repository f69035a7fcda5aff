//! A host's own tool, in the terms that rules and hooks are written in.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::types::{ToolCall, stored};

/// The inputs in which rules look for a path.
const PATH_FIELDS: [&str; 3] = ["file_path", "notebook_path", "path"];
/// These search the working directory when they are given no path.
const SEARCH_TOOLS: [&str; 2] = ["Glob", "Grep"];

/// Says which of Claude Code's tools one of the host's own stands for. Rules and hooks then see that name
/// and those inputs, and the host gets the call back in its own terms.
///
/// ```
/// use skillrack::ToolMapping;
///
/// let shell = ToolMapping::new("execute", "Bash").field("cmd", "command");
/// let read = ToolMapping::new("read_file", "Read").field("file", "file_path").rooted_at("/srv/ada");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct ToolMapping {
    pub(crate) tool: String,
    stands_for: String,
    /// By the host's name for an input, the rules' name.
    fields: BTreeMap<String, String>,
    #[serde(with = "stored::path")]
    root: Option<PathBuf>,
}

impl ToolMapping {
    /// Maps the host's `tool` to the one that it stands for, such as `Bash`, `Read`, `Edit` or `WebFetch`.
    pub fn new(tool: impl Into<String>, stands_for: impl Into<String>) -> Self {
        Self { tool: tool.into(), stands_for: stands_for.into(), fields: BTreeMap::new(), root: None }
    }

    /// Renames one input. The others keep their names.
    pub fn field(mut self, own: impl Into<String>, stands_for: impl Into<String>) -> Self {
        self.fields.insert(own.into(), stands_for.into());
        self
    }

    /// Says that the tool's paths are virtual, with `/` at this folder. A path with `..` in it is denied.
    pub fn rooted_at(mut self, folder: impl Into<PathBuf>) -> Self {
        self.root = Some(folder.into());
        self
    }

    /// Returns the call as rules and hooks see it, or why it has no such form.
    pub(crate) fn to_rules(&self, call: &ToolCall) -> Result<ToolCall, String> {
        let mut call = renamed(call, &self.stands_for, self.fields.iter());
        let Some(root) = &self.root else { return Ok(call) };
        if let Some(input) = call.input.as_object_mut().filter(|_| SEARCH_TOOLS.contains(&&*self.stands_for))
        {
            let path = input.entry("path").or_insert(Value::Null);
            if path.is_null() {
                *path = "/".into();
            }
        }
        // Hosts differ on whether `..` can leave the root, so where it leads is not known.
        convert_paths(&mut call, |path| {
            path.components().try_fold(root.clone(), |real, part| match part {
                Component::Normal(name) => Some(real.join(name)),
                Component::RootDir | Component::CurDir => Some(real),
                Component::ParentDir | Component::Prefix(_) => None,
            })
        })?;
        Ok(call)
    }

    /// Returns a call that a hook has rewritten in the host's terms, or why it has no such form.
    pub(crate) fn to_host(&self, call: &ToolCall) -> Result<ToolCall, String> {
        let mut call = call.clone();
        if let Some(root) = &self.root {
            convert_paths(&mut call, |path| {
                let inside = path.strip_prefix(root).ok()?;
                inside
                    .components()
                    .all(|part| part != Component::ParentDir)
                    .then(|| Path::new("/").join(inside))
            })?;
        }
        Ok(renamed(&call, &self.tool, self.fields.iter().map(|(own, theirs)| (theirs, own))))
    }
}

/// An input that already has one of the new names is dropped, so that it is not judged in the real one's place.
fn renamed<'a>(
    call: &ToolCall,
    tool: &str,
    names: impl Iterator<Item = (&'a String, &'a String)>,
) -> ToolCall {
    let mut call = call.clone();
    call.name = tool.to_owned();
    if let Some(input) = call.input.as_object_mut() {
        let moved: Vec<_> = names.map(|(old, new)| (new, input.remove(old))).collect();
        for (name, value) in moved {
            match value {
                Some(value) => input.insert(name.clone(), value),
                None => input.remove(name),
            };
        }
    }
    call
}

fn convert_paths(call: &mut ToolCall, convert: impl Fn(&Path) -> Option<PathBuf>) -> Result<(), String> {
    for field in PATH_FIELDS {
        if let Some(Value::String(path)) = call.input.get_mut(field) {
            let converted = convert(Path::new(path));
            let converted =
                converted.ok_or_else(|| format!("the path {path:?} may leave the tool's root"))?;
            *path = converted.to_string_lossy().into_owned();
        }
    }
    Ok(())
}

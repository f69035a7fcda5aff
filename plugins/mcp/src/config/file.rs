//! One `.mcp.json`.

use serde_json::Value;
use skillrack_json::{Invalid, JsonFile, ReadError, same_key};
use skillrack_sdk::Problem;

use super::Declaration;
use crate::limits::{MAX_CONFIG_BYTES, MAX_SERVERS};
use crate::options::ConfigFile;

const CODE: &str = "mcp-bad-config";
const SERVERS: &str = "mcpServers";

/// Returns the file's entries in order, and the keys that it repeats. No problem has a path yet.
pub(super) fn read(config: &ConfigFile) -> Result<(Vec<Declaration>, Vec<Problem>), Problem> {
    let unreadable = |cause: &str| Problem::error(CODE, format!("the file cannot be read: {cause}"));
    let file = match JsonFile::read(&config.path, MAX_CONFIG_BYTES) {
        Ok(None) if config.required => return Err(unreadable("it does not exist")),
        Ok(Some(file)) if !file.is_blank() => file,
        Ok(_) => return Ok(Default::default()),
        // The sandbox holds the name with an empty folder while a command runs.
        Err(_) if !config.required && config.path.read_dir().is_ok_and(|mut it| it.next().is_none()) => {
            return Ok(Default::default());
        }
        Err(ReadError::Unreadable(error)) => return Err(unreadable(&error.to_string())),
        Err(ReadError::Invalid(fault)) => return Err(invalid(fault)),
    };
    let document = file.value(file.root()).map_err(invalid)?;
    if document.as_object().is_some_and(|fields| fields.keys().all(|key| key == "$schema")) {
        return Ok(Default::default());
    }
    let top = file.members(file.root()).unwrap_or_default();
    let servers = top.iter().filter(|it| same_key(&it.key, SERVERS)).max_by_key(|it| it.key == SERVERS);
    let Some((servers, entries)) = servers.and_then(|it| Some((&document[&it.key], file.members(it.part)?)))
    else {
        return Err(Problem::error(CODE, "the file has no `mcpServers` object")
            .with_hint(r#"write {"mcpServers": {"label": {"command": "program"}}}"#));
    };
    // One past the limit is enough to show that there are too many.
    let declarations = entries.into_iter().take(MAX_SERVERS + 1).map(|member| Declaration {
        entry: servers.get(&member.key).cloned().unwrap_or(Value::Null),
        label: member.key,
        line: Some(member.line),
    });
    let repeats = file.repeated_keys(file.root(), &[SERVERS], &[]).into_iter().take(MAX_SERVERS);
    Ok((declarations.collect(), repeats.map(|repeat| invalid(repeat.fault)).collect()))
}

fn invalid(fault: Invalid) -> Problem {
    let mut problem = Problem::error(CODE, fault.message).on_line(fault.line);
    problem.hint = fault.hint.map(Into::into);
    problem
}

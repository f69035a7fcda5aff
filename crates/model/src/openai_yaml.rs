//! Codex's `agents/openai.yaml`, which lies beside a `SKILL.md`.

use crate::Diagnostic;
use crate::lines::is_blank_or_comment;
use crate::spelling::{boolean, same_word};
use crate::yaml::{self, Node};

const KEY: &str = "allow_implicit_invocation";

/// Reads `policy.allow_implicit_invocation`, which says whether the model may invoke the skill by itself.
///
/// # Errors
///
/// Fails if the file may set it to false, but cannot be read. The warning has no path or line.
pub fn allows_implicit_invocation(text: &str) -> Result<bool, Diagnostic> {
    // The rest of the file is for Codex's interface, and a fault in it is no concern here.
    if !text.to_ascii_lowercase().contains("implicit") {
        return Ok(true);
    }
    let unclear = || {
        let message = format!(
            "`policy.{KEY}` in agents/openai.yaml cannot be read, so the skill is withheld from the model"
        );
        Diagnostic::warning("bad-boolean", message)
            .with_hint(format!("write `{KEY}: false` or `true` under `policy:`"))
    };
    let document = text.trim_start().strip_prefix("---").unwrap_or(text);
    let entries = yaml::read(document, 1, &mut Vec::new()).map_err(|_| unclear())?;
    let mut values = Vec::new();
    for entry in &entries {
        match &entry.value {
            value if same_word(&entry.key, KEY) => values.push(value),
            _ if !same_word(&entry.key, "policy") => {}
            _ if entry.repeated.is_some() => return Err(unclear()),
            Node::Map(pairs) => {
                values.extend(pairs.iter().filter(|(key, _)| same_word(key, KEY)).map(|(_, value)| value));
            }
            value if value.is_null() => {}
            _ => return Err(unclear()),
        }
    }
    let sets_key = |line: &str| {
        let key = line.split_once(':').and_then(|(key, _)| key.trim().rsplit('.').next());
        key.is_some_and(|key| same_word(key, KEY))
    };
    if values.is_empty() && document.lines().filter(|line| !is_blank_or_comment(line)).any(sets_key) {
        return Err(unclear());
    }
    let choices: Option<Vec<bool>> = values.into_iter().map(|value| boolean(value.scalar()?)).collect();
    Ok(!choices.ok_or_else(unclear)?.contains(&false))
}

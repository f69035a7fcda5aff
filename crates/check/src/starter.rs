//! The first text of a skill, which passes every lint.

use skillrack_model::{read_skill, standard_name_fault, strict_header_json};

use crate::lints::{MAX_DESCRIPTION_CHARS, has_hidden};

const MAX_NAME_CHARS: usize = 64;
const DESCRIPTION: &str =
    "Say what this skill does and when to use it. The model chooses a skill by this text alone.";
const BODY: &str = "\
The request: $ARGUMENTS

## Steps

1. Replace these lines with what the agent should do, in order.
2. Keep long reference text in files beside this one, and link to them.

## Done when

Say how the agent can tell that it has finished.
";

/// Why [`starter`] refuses.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StarterError {
    /// The name is outside the Agent Skills standard.
    #[error("the name {fault}")]
    #[non_exhaustive]
    Name {
        /// How, in words that follow "the name".
        fault: &'static str,
        /// The nearest name within the standard, if any of it can be kept.
        suggestion: Option<String>,
    },
    /// The description is empty, too long, or has invisible characters.
    #[error("the description {0}")]
    Description(&'static str),
}

/// Returns the `SKILL.md` of a new skill, for a folder called `name`.
///
/// # Errors
///
/// If the name or the description would not pass a check.
pub fn starter(name: &str, description: Option<&str>) -> Result<String, StarterError> {
    if let Some(fault) = standard_name_fault(name) {
        return Err(StarterError::Name { fault, suggestion: nearest_name(name) });
    }
    let description = description.unwrap_or(DESCRIPTION).split_whitespace().collect::<Vec<_>>().join(" ");
    if !(1..=MAX_DESCRIPTION_CHARS).contains(&description.chars().count()) {
        return Err(StarterError::Description("must have 1 to 1024 characters"));
    }
    if has_hidden(&description) {
        return Err(StarterError::Description("has invisible characters"));
    }
    Ok(format!("---\nname: {}\ndescription: {}\n---\n\n{BODY}", scalar(name), scalar(&description)))
}

/// Writes text bare where every reader gives it back as it is, and else in quotes.
pub(crate) fn scalar(text: &str) -> String {
    let header = format!("---\ndescription: {text}\n---\n");
    let is_strict =
        strict_header_json(&header).is_some_and(|values| values.get("description") == Some(&text.into()));
    let is_quiet = read_skill(header.as_bytes()).is_ok_and(|file| file.diagnostics.is_empty());
    // To YAML 1.1 these are booleans, and what starts with a digit may be a date.
    let is_text = text.starts_with(char::is_alphabetic)
        && !["yes", "no", "on", "off", "y", "n"].contains(&&*text.to_lowercase());
    if is_strict && is_quiet && is_text && !text.contains("---") {
        return text.to_owned();
    }
    // Some readers end a header at any `---`.
    serde_json::Value::from(text).to_string().replace("---", "--\\u002d")
}

fn nearest_name(name: &str) -> Option<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        let starts_word =
            character.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase());
        spaced.extend(starts_word.then_some(' ').into_iter().chain([character]));
    }
    let words =
        spaced.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut nearest = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    nearest.truncate(MAX_NAME_CHARS);
    Some(nearest.trim_end_matches('-').to_owned()).filter(|name| !name.is_empty())
}

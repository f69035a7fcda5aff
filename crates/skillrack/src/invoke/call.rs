//! A request to invoke a skill.

use serde_json::Value;
use skillrack_render::Arguments;

use crate::types::{Caller, Error, ErrorKind, Result};

/// A request to invoke a skill.
///
/// ```
/// use skillrack::{Call, Caller};
///
/// let typed = Call::parse("/review 42 --fast").unwrap();
/// assert_eq!((typed.caller(), typed.name(), typed.arguments()), (Caller::User, "review", "42 --fast"));
///
/// let called = Call::from_tool_input(&serde_json::json!({ "skill": "review", "args": "42" }))?;
/// assert_eq!(called.caller(), Caller::Model);
/// # Ok::<(), skillrack::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Call {
    pub(crate) caller: Caller,
    pub(crate) name: String,
    pub(crate) arguments: Arguments,
    pub(crate) id: Option<String>,
}

impl Call {
    /// A call with no arguments. Blanks and one `/` around the name are ignored.
    pub fn new(caller: Caller, name: impl AsRef<str>) -> Self {
        let name = name.as_ref().trim();
        Self {
            caller,
            name: name.strip_prefix('/').unwrap_or(name).to_owned(),
            arguments: Arguments::parse(""),
            id: None,
        }
    }

    /// A call by a person.
    pub fn by_user(name: impl AsRef<str>) -> Self {
        Self::new(Caller::User, name)
    }

    /// A call by the model.
    pub fn by_model(name: impl AsRef<str>) -> Self {
        Self::new(Caller::Model, name)
    }

    /// Reads `/name args` as a person types it, or returns `None` if the line is no such thing.
    pub fn parse(line: &str) -> Option<Self> {
        let command = line.trim_start().strip_prefix('/')?;
        let (name, arguments) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        (!name.is_empty()).then(|| Self::by_user(name).args(arguments))
    }

    /// Reads the input of the [Skill tool](crate::ToolDefinition::skill).
    ///
    /// # Errors
    ///
    /// If `skill` is not a string, or `args` is a list or an object.
    pub fn from_tool_input(input: &Value) -> Result<Self> {
        let name = input["skill"].as_str();
        let call = Self::by_model(
            name.ok_or_else(|| Error::new(ErrorKind::InvalidName, "`skill` must be a skill's name"))?,
        );
        match &input["args"] {
            Value::Null => Ok(call),
            Value::String(text) => Ok(call.args(text)),
            // Models do send `42` for "42".
            scalar @ (Value::Number(_) | Value::Bool(_)) => Ok(call.args(scalar.to_string())),
            _ => Err(Error::new(ErrorKind::InvalidInput, "`args` must be a string")),
        }
    }

    /// Sets the arguments as one string, which is split at blanks; quotes group.
    pub fn args(mut self, text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        self.arguments = Arguments::parse(if self.caller == Caller::User { text.trim() } else { text });
        self
    }

    /// Sets the arguments as tokens that are already split.
    pub fn tokens(mut self, tokens: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments = Arguments::from_tokens(tokens.into_iter().map(Into::into).collect());
        self
    }

    /// Sets the id of the tool call. A call that is made again with the same id fires no hook twice.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Returns who calls.
    pub fn caller(&self) -> Caller {
        self.caller
    }

    /// Returns the name that is called.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the value of `$ARGUMENTS`.
    pub fn arguments(&self) -> &str {
        self.arguments.raw()
    }
}

//! A skill's header, with every field typed.

use serde_json::Value;

use crate::Hook;
use crate::spelling::same_word;

/// What a skill says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// Another name for the skill, beside that of its folder.
    pub name: Option<String>,
    /// What the skill does, trimmed; the first line of the body if the header does not say.
    pub description: String,
    /// Whether the description comes from the header.
    pub has_description: bool,
    /// When the model should use the skill.
    pub when_to_use: Option<String>,
    /// The arguments to show in a completion, as written.
    pub argument_hint: Option<String>,
    /// The model for the turn; `None` inherits the caller's.
    pub model: Option<String>,
    /// The type of agent that runs a fork.
    pub agent: Option<String>,
    /// The skill's version, as spelt.
    pub version: Option<String>,
    /// The skill's licence.
    pub license: Option<String>,
    /// What the skill needs from its surroundings.
    pub compatibility: Option<String>,
    /// The permission rules that it grants, one rule each.
    pub allowed_tools: Vec<String>,
    /// The permission rules that it denies, one rule each.
    pub disallowed_tools: Vec<String>,
    /// The names of its positional arguments.
    pub arguments: Vec<String>,
    /// The reasoning effort for the turn.
    pub effort: Option<Effort>,
    /// Where it runs.
    pub context: Context,
    /// Whether a host may run a fork in the background. When false, the caller should wait for it.
    pub background: bool,
    /// Whether the user may invoke it.
    pub user_invocable: bool,
    /// Whether it is withheld from the model, as it also is when the header never closes.
    pub disable_model_invocation: bool,
    /// The hooks that an invocation registers.
    pub hooks: Vec<Hook>,
    /// Gitignore patterns, with braces expanded, for the files that wake it; empty if it is always awake.
    pub paths: Vec<String>,
    /// The shell for its embedded commands.
    pub shell: Shell,
    /// The entries of `metadata`, in order. A scalar is a string, as spelt.
    pub metadata: Vec<(String, Value)>,
    /// The keys that mean nothing here, in order. A scalar whose spelling JSON would change is a string.
    pub unknown: Vec<(String, Value)>,
}

impl Default for Header {
    fn default() -> Self {
        Self {
            name: None,
            description: String::new(),
            has_description: false,
            when_to_use: None,
            argument_hint: None,
            model: None,
            agent: None,
            version: None,
            license: None,
            compatibility: None,
            allowed_tools: Vec::new(),
            disallowed_tools: Vec::new(),
            arguments: Vec::new(),
            effort: None,
            context: Context::Inline,
            background: true,
            user_invocable: true,
            disable_model_invocation: false,
            hooks: Vec::new(),
            paths: Vec::new(),
            shell: Shell::Bash,
            metadata: Vec::new(),
            unknown: Vec::new(),
        }
    }
}

impl Header {
    /// Returns the further names in `metadata.aliases`: words, or a list of them.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        let values = match self.metadata_value("aliases") {
            Some(Value::Array(items)) => items.as_slice(),
            other => other.map(std::slice::from_ref).unwrap_or_default(),
        };
        values
            .iter()
            .filter_map(Value::as_str)
            .flat_map(|words| words.split(|character: char| character == ',' || character.is_whitespace()))
            .filter(|alias| !alias.is_empty())
    }

    /// Returns the feature flag in `metadata.flag`, which must be on for the skill to be offered.
    pub fn flag(&self) -> Option<&str> {
        self.metadata_value("flag")?.as_str().map(str::trim).filter(|flag| !flag.is_empty())
    }

    /// Returns the first key that keeps the model from invoking the skill without a rule or an approval.
    pub fn needs_approval(&self) -> Option<&'static str> {
        // No `..` here: a new field must not compile until it is either called safe or checked.
        let Self {
            name: _,
            description: _,
            has_description: _,
            when_to_use: _,
            argument_hint: _,
            model: _,
            agent: _,
            version: _,
            license: _,
            compatibility: _,
            arguments: _,
            effort: _,
            context: _,
            background: _,
            user_invocable: _,
            disable_model_invocation: _,
            paths: _,
            shell: _,
            metadata: _,
            unknown: _,
            allowed_tools,
            disallowed_tools,
            hooks,
        } = self;
        [
            ("allowed-tools", !allowed_tools.is_empty()),
            ("disallowed-tools", !disallowed_tools.is_empty()),
            ("hooks", !hooks.is_empty()),
        ]
        .into_iter()
        .find_map(|(key, is_set)| is_set.then_some(key))
    }

    fn metadata_value(&self, key: &str) -> Option<&Value> {
        self.metadata.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }
}

/// How hard the model should think.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Effort {
    /// `low`.
    Low,
    /// `medium`.
    Medium,
    /// `high`.
    High,
    /// `xhigh`.
    XHigh,
    /// `max`.
    Max,
}

impl Effort {
    /// Returns the value as a header spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::XHigh => "xhigh",
            Self::Max => "max",
        }
    }

    /// Reads the value as a header spells it.
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Low, Self::Medium, Self::High, Self::XHigh, Self::Max];
        all.into_iter().find(|effort| same_word(effort.as_str(), name))
    }
}

/// Where a skill runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Context {
    /// In the caller's conversation.
    #[default]
    Inline,
    /// In an agent of its own.
    Fork,
}

impl Context {
    /// Returns `inline` or `fork`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Inline => "inline",
            Self::Fork => "fork",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        // `inherit` is how many authors say "the caller's conversation".
        let words = [("inline", Self::Inline), ("inherit", Self::Inline), ("fork", Self::Fork)];
        words.into_iter().find(|(word, _)| same_word(word, name)).map(|(_, context)| context)
    }
}

/// The shell that runs a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shell {
    /// `bash`.
    #[default]
    Bash,
    /// `powershell`.
    PowerShell,
    /// A value that names neither, under which commands are refused.
    Unreadable,
}

impl Shell {
    /// Returns `bash`, `powershell` or `unreadable`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::PowerShell => "powershell",
            Self::Unreadable => "unreadable",
        }
    }

    pub(crate) fn named(name: &str) -> Self {
        if same_word(name, "bash") {
            Self::Bash
        } else if same_word(name, "powershell") || same_word(name, "pwsh") {
            Self::PowerShell
        } else {
            Self::Unreadable
        }
    }
}

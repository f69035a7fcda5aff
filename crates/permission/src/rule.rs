//! Rules: their syntax and where they come from.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::command_pattern::CommandPattern;
use crate::decision::Line;
use crate::path_pattern::PathPattern;
use crate::tool::Family;
use crate::wildcard::Wildcard;

/// The longest rule, in bytes, once its variables are filled in.
pub const MAX_RULE_BYTES: usize = 64 * 1024;

/// Where a rule was written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// An administrator's settings file.
    Managed(PathBuf),
    /// A user's or a project's settings file.
    Settings(PathBuf),
    /// A command-line option, or the host's configuration.
    Option,
    /// The header of the skill with this name.
    Skill(String),
    /// An approval given in this conversation.
    User,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Managed(path) => write!(f, "managed settings {}", path.display()),
            Self::Settings(path) => write!(f, "{}", path.display()),
            Self::Option => f.write_str("an option"),
            Self::Skill(name) => write!(f, "the skill {name}"),
            Self::User => f.write_str("an approval in this conversation"),
        }
    }
}

/// Why a text is not a rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// There is no tool name.
    #[error("a rule starts with a tool's name, as in `Bash(git status)`")]
    NoTool,
    /// What stands for the tool cannot be a tool's name.
    #[error("`{}` is not a tool's name; write `Tool` or `Tool(pattern)`", Line(.0))]
    BadTool(String),
    /// The rule has a `(` but does not end in `)`.
    #[error("the rule has a `(` but does not end with `)`")]
    Unclosed,
    /// The path pattern cannot be read.
    #[error("the path pattern cannot be read: {}", Line(.0))]
    BadPattern(String),
    /// The rule is longer than [`MAX_RULE_BYTES`].
    #[error("the rule is longer than {MAX_RULE_BYTES} bytes")]
    TooLong,
}

/// Rules by what they do. Deny is tried first, then ask, then allow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// What may run without asking.
    pub allow: Vec<Rule>,
    /// What always needs approval.
    pub ask: Vec<Rule>,
    /// What never runs.
    pub deny: Vec<Rule>,
}

/// One rule, `Tool` or `Tool(pattern)`, with its origin. Cheap to clone.
#[derive(Clone)]
pub struct Rule(Arc<Parsed>);

struct Parsed {
    text: String,
    tool: String,
    /// The tool's name in lower case, as restrictions compare it.
    loose_tool: Wildcard,
    family: Family,
    pattern: String,
    spec: Spec,
    origin: Origin,
}

/// What stands in a rule's parentheses.
#[derive(Debug)]
pub(crate) enum Spec {
    WholeTool,
    Command(Box<CommandPattern>),
    Path(PathPattern),
    /// A skill's or an agent's name.
    Name(Wildcard),
    Domain(Wildcard),
    /// A pattern that means nothing for this tool: it grants nothing, and restricts every call.
    Unknown,
}

/// One character of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symbol {
    /// Written by the rule's author, so it may be syntax.
    Written(char),
    /// From a variable's value, so it stands for itself.
    Value(char),
}

impl Symbol {
    pub fn char(self) -> char {
        let (Self::Written(c) | Self::Value(c)) = self;
        c
    }
}

impl Rule {
    /// Reads one rule.
    pub fn parse(text: &str, origin: Origin) -> Result<Self, RuleError> {
        Self::parse_with(text, origin, &|_| None)
    }

    /// Reads one rule, replacing each `${NAME}` in its pattern for which `variables("NAME")` has a value.
    ///
    /// A value is literal text, and matches however a command quotes it.
    pub fn parse_with(
        text: &str,
        origin: Origin,
        variables: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, RuleError> {
        if text.len() > MAX_RULE_BYTES {
            return Err(RuleError::TooLong);
        }
        let text = text.trim();
        let (tool, written) = match text.split_once('(') {
            Some((tool, rest)) => (tool.trim_end(), Some(rest.strip_suffix(')').ok_or(RuleError::Unclosed)?)),
            None => (text, None),
        };
        if tool.is_empty() {
            return Err(RuleError::NoTool);
        }
        if !tool.chars().all(|c| c.is_alphanumeric() || "_-.:*".contains(c)) {
            return Err(RuleError::BadTool(tool.to_owned()));
        }
        let symbols = substitute(written.unwrap_or("").trim_ascii(), variables)?;
        let pattern: String = symbols.iter().map(|symbol| symbol.char()).collect();
        let family = Family::of(tool);
        Ok(Self(Arc::new(Parsed {
            text: if written.is_some() { format!("{tool}({pattern})") } else { tool.to_owned() },
            tool: tool.to_owned(),
            loose_tool: Wildcard::new(&tool.to_ascii_lowercase()),
            spec: Spec::new(family, &symbols, &pattern)?,
            family,
            pattern,
            origin,
        })))
    }

    /// Where the rule was written.
    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }

    /// The tool's name, as written.
    pub fn tool(&self) -> &str {
        &self.0.tool
    }

    /// Whether the rule covers every call of its tool, as `Bash` and `Bash(*)` do.
    pub fn is_whole_tool(&self) -> bool {
        matches!(self.0.spec, Spec::WholeTool)
    }

    pub(crate) fn family(&self) -> Family {
        self.0.family
    }

    pub(crate) fn pattern(&self) -> &str {
        &self.0.pattern
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.0.spec
    }

    pub(crate) fn command_pattern(&self) -> Option<&CommandPattern> {
        match self.spec() {
            Spec::Command(pattern) => Some(pattern),
            _ => None,
        }
    }

    /// Whether, as an allow rule, this is about `tool`. Only one MCP server's tools can be granted at once.
    pub(crate) fn grants_tool(&self, tool: &str) -> bool {
        let own = self.tool();
        match own.strip_prefix("mcp__").map(|rest| rest.split_once("__")) {
            Some(Some((server, _))) => !server.contains('*') && Wildcard::new(own).matches(tool),
            Some(None) => {
                tool.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with("__"))
            }
            None => own == tool,
        }
    }

    /// Whether, as a deny or ask rule, this is about the tool with this lower-case name.
    pub(crate) fn restricts_tool(&self, tool: &str) -> bool {
        let server = tool.strip_prefix("mcp__").and_then(|rest| rest.find("__")).map(|end| &tool[..end + 5]);
        self.0.loose_tool.matches(tool) || server.is_some_and(|server| self.0.loose_tool.matches(server))
    }
}

impl Spec {
    fn new(family: Family, symbols: &[Symbol], pattern: &str) -> Result<Self, RuleError> {
        if matches!(symbols, [] | [Symbol::Written('*')]) {
            return Ok(Self::WholeTool);
        }
        Ok(match family {
            Family::Shell(_) => Self::Command(Box::new(CommandPattern::new(symbols))),
            Family::Read | Family::Edit => Self::Path(
                PathPattern::new(symbols).map_err(|error| RuleError::BadPattern(error.kind().to_string()))?,
            ),
            Family::Skill | Family::Agent => {
                let name = pattern.strip_prefix('/').unwrap_or(pattern);
                let prefix = name.strip_suffix(" *").or_else(|| name.strip_suffix(":*"));
                let name = prefix.map_or_else(|| name.to_owned(), |prefix| format!("{prefix}*"));
                Self::Name(Wildcard::new(&name).normalized())
            }
            Family::WebFetch => match pattern.to_lowercase().strip_prefix("domain:") {
                Some(domain) => Self::Domain(Wildcard::new(domain.trim().trim_end_matches('.'))),
                None => Self::Unknown,
            },
            Family::Other => Self::Unknown,
        })
    }
}

fn substitute(mut text: &str, variables: &dyn Fn(&str) -> Option<String>) -> Result<Vec<Symbol>, RuleError> {
    let mut symbols = Vec::new();
    while let Some((before, after)) = text.split_once("${") {
        symbols.extend(before.chars().map(Symbol::Written));
        let (name, rest) =
            after.split_at(after.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0));
        text = match rest.strip_prefix('}').and_then(|rest| Some((variables(name)?, rest))) {
            Some((value, _)) if symbols.len() + value.len() > MAX_RULE_BYTES => {
                return Err(RuleError::TooLong);
            }
            // An empty value would leave `Bash(${X}*)` as all of Bash.
            Some((value, rest)) if !value.is_empty() => {
                symbols.extend(value.chars().map(Symbol::Value));
                rest
            }
            _ => {
                symbols.extend("${".chars().map(Symbol::Written));
                after
            }
        };
    }
    symbols.extend(text.chars().map(Symbol::Written));
    Ok(symbols)
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.text)
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rule").field(&self.0.text).field(&self.0.origin).finish()
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.0.text == other.0.text && self.0.origin == other.0.origin
    }
}

impl Eq for Rule {}

//! Advice on rules that parse but cannot do what they look like.

use std::fmt;

use crate::Rule;
use crate::decision::Line;
use crate::rule::Spec;
use crate::tool::{Family, KNOWN_TOOLS};

/// A rule path that starts like this was almost surely meant to be absolute.
const SYSTEM_FOLDERS: [&str; 7] = ["/Users/", "/home/", "/etc/", "/tmp/", "/var/", "/usr/", "/opt/"];

/// Why a rule cannot do what it looks like.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleFault {
    /// What the rule does instead.
    pub cause: String,
    /// What to write, where that is clear.
    pub fix: Option<String>,
}

impl RuleFault {
    fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: None }
    }

    fn with_fix(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: Some(fix.into()) }
    }
}

impl fmt::Display for RuleFault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fix {
            Some(fix) => write!(formatter, "{}; {fix}", self.cause),
            None => formatter.write_str(&self.cause),
        }
    }
}

impl Rule {
    /// Says why the rule cannot do what it looks like, and what to write instead.
    pub fn fault(&self) -> Option<String> {
        self.fault_with_fix().map(|fault| fault.to_string())
    }

    /// Does as [`fault`](Self::fault), with the cause and the fix apart.
    pub fn fault_with_fix(&self) -> Option<RuleFault> {
        self.tool_fault().or_else(|| self.pattern_fault())
    }

    fn tool_fault(&self) -> Option<RuleFault> {
        let tool = self.tool();
        if tool.contains('*') && !self.grants_tool(tool.trim_end_matches('*')) || tool == "mcp__*" {
            return Some(RuleFault::with_fix(
                format!("`{tool}` can deny or ask but grants nothing"),
                "name each tool, or one server as `mcp__server__*`",
            ));
        }
        let (known, _) = KNOWN_TOOLS.iter().find(|(known, _)| known.eq_ignore_ascii_case(tool))?;
        (*known != tool)
            .then(|| RuleFault::new(format!("`{tool}` grants nothing, since the tool is spelt `{known}`")))
    }

    fn pattern_fault(&self) -> Option<RuleFault> {
        let (tool, pattern) = (self.tool(), self.pattern());
        match (self.family(), self.spec()) {
            (Family::WebFetch, Spec::Unknown) => Some(RuleFault::with_fix(
                "this grants nothing and restricts every fetch",
                format!("write `{tool}(domain:example.com)`"),
            )),
            (_, Spec::Unknown) => Some(RuleFault::with_fix(
                format!("`{tool}` takes no pattern, so this grants nothing and restricts every call"),
                format!("write `{tool}`"),
            )),
            (_, Spec::Domain(_)) if pattern.contains('/') => {
                Some(RuleFault::new("a domain has no scheme or path, so this matches nothing"))
            }
            (Family::Skill, Spec::Name(name)) if name.head().contains(' ') => {
                Some(RuleFault::with_fix("a skill's arguments are never matched", "give only its name"))
            }
            (_, Spec::Path(_)) if SYSTEM_FOLDERS.iter().any(|folder| pattern.starts_with(folder)) => {
                let fix = format!("for an absolute path write `{tool}(/{})`", Line(pattern));
                Some(RuleFault::with_fix("one `/` starts at the project", fix))
            }
            (_, Spec::Path(_)) if ["$HOME", "${HOME}"].iter().any(|home| pattern.starts_with(home)) => Some(
                RuleFault::with_fix("a rule does not read the environment", "write `~` for the home folder"),
            ),
            (_, Spec::Command(_)) => command_fault(tool, pattern),
            _ => None,
        }
    }
}

fn command_fault(tool: &str, pattern: &str) -> Option<RuleFault> {
    if pattern.contains(":*,") || pattern.contains(" *,") {
        return Some(RuleFault::with_fix(
            "a rule holds one pattern",
            format!("write a `{tool}(...)` for each command"),
        ));
    }
    if pattern.contains(":* ") {
        return Some(RuleFault::new(
            "`:*` means \"any arguments\" only at the end; here the colon must be in the command",
        ));
    }
    if let Some(program) = pattern.strip_suffix(": *").filter(|program| !program.contains(' ')) {
        return Some(RuleFault::with_fix(
            "with the space, the colon is part of the command's name",
            format!("write `{tool}({}:*)`", Line(program)),
        ));
    }
    let joins = [" && ", " || ", " | ", "; "].iter().any(|operator| pattern.contains(operator));
    let is_prefix = pattern.ends_with(":*") || pattern.ends_with(" *");
    (joins && is_prefix && !pattern.contains(['\'', '"'])).then(|| {
        RuleFault::with_fix(
            "a wildcard grants one command at a time, never a list or a pipeline",
            "write a rule for each",
        )
    })
}

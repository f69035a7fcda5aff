//! Decisions on tool calls.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::path_rules::{MAX_LISTED_ENTRIES, PathRules};
use crate::policy::restricts_skill;
use crate::read_only::Search;
use crate::rule::Spec;
use crate::{Decision, Dialect, Policy, Rule, SkillNames, Verdict};

/// Tools whose rules take the same kind of pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Shell(Dialect),
    Read,
    Edit,
    WebFetch,
    Skill,
    Agent,
    Other,
}

pub(crate) const KNOWN_TOOLS: [(&str, Family); 15] = [
    ("Bash", Family::Shell(Dialect::Bash)),
    ("PowerShell", Family::Shell(Dialect::PowerShell)),
    ("Read", Family::Read),
    ("Glob", Family::Read),
    ("Grep", Family::Read),
    ("Edit", Family::Edit),
    ("Write", Family::Edit),
    ("MultiEdit", Family::Edit),
    ("NotebookEdit", Family::Edit),
    ("WebFetch", Family::WebFetch),
    ("Skill", Family::Skill),
    ("Agent", Family::Agent),
    ("Task", Family::Agent),
    ("WebSearch", Family::Other),
    ("TodoWrite", Family::Other),
];

impl Family {
    pub fn of(tool: &str) -> Self {
        let known = KNOWN_TOOLS.iter().find(|(name, _)| name.eq_ignore_ascii_case(tool));
        known.map_or(Self::Other, |(_, family)| *family)
    }
}

/// The part of a tool's input that rules are about.
enum Subject<'i> {
    Command(&'i str, Dialect),
    File(PathBuf),
    Host(String),
    Skill(&'i str),
    Agent(&'i str),
    /// The tool takes no pattern, or the input lacks what patterns are compared with.
    Unknown,
}

impl Policy<'_> {
    /// Whether this is one of the tools that rules take a pattern for, such as `Bash` or `Read`. Frameworks
    /// have a `task` or a `grep` of their own, so a tool that only reads or delegates must be spelt the same.
    pub fn is_standard_tool(tool: &str) -> bool {
        match Family::of(tool) {
            Family::Other => false,
            Family::Read | Family::Agent => KNOWN_TOOLS.iter().any(|(name, _)| *name == tool),
            _ => true,
        }
    }

    /// Judges a call of any tool, given its name and its JSON input.
    pub fn tool(&self, name: &str, input: &Value) -> Decision {
        match self.subject(name, input) {
            Subject::Command(command, dialect) => self.shell(command, dialect),
            Subject::File(path) => self.file_tool(name, &path),
            Subject::Skill(skill) => {
                self.skill(names_of(skill)).unwrap_or_else(|| unruled(name, Some(skill)))
            }
            Subject::Host(host) => self.named_tool(name, Some(&host), Some(&format!("domain:{host}"))),
            Subject::Agent(agent) => self.named_tool(name, Some(agent), Some(agent)),
            Subject::Unknown => self.named_tool(name, None, None),
        }
    }

    /// Whether a rule is about this call, as a hook's `if` asks.
    ///
    /// Any part of a compound command counts, and a call that cannot be taken apart matches.
    pub fn matches(&self, rule: &Rule, tool: &str, input: &Value) -> bool {
        let same_files = matches!(rule.spec(), Spec::Path(_)) && rule.family() == Family::of(tool);
        let is_general = ["Read", "Edit"].iter().any(|name| name.eq_ignore_ascii_case(rule.tool()));
        if !(rule.restricts_tool(&tool.to_ascii_lowercase()) || (same_files && is_general)) {
            return false;
        }
        match (self.subject(tool, input), rule.spec()) {
            (Subject::Command(command, dialect), Spec::Command(pattern)) => {
                dialect.may_match(pattern, command)
            }
            (Subject::File(path), Spec::Path(_)) => {
                self.place(rule, Verdict::Ask).is_some_and(|placed| placed.touches(&self.target(&path)))
            }
            (Subject::Skill(skill), _) => restricts_skill(rule, names_of(skill)),
            (Subject::Host(host), Spec::Domain(pattern)) => pattern.matches(&host),
            (Subject::Agent(agent), Spec::Name(pattern)) => pattern.matches_name(agent),
            _ => true,
        }
    }

    fn subject<'i>(&self, tool: &str, input: &'i Value) -> Subject<'i> {
        let field = |name: &str| input.get(name).and_then(Value::as_str);
        let subject = match Family::of(tool) {
            Family::Shell(dialect) => field("command").map(|command| Subject::Command(command, dialect)),
            Family::Read if tool.eq_ignore_ascii_case("Glob") => {
                let folder = self.absolute(field("path").unwrap_or("."));
                folder.and_then(|folder| glob_root(folder, field("pattern").unwrap_or(""))).map(Subject::File)
            }
            Family::Read if tool.eq_ignore_ascii_case("Grep") => {
                self.absolute(field("path").unwrap_or(".")).map(Subject::File)
            }
            Family::Read | Family::Edit => ["file_path", "notebook_path", "path"]
                .into_iter()
                .find_map(field)
                .and_then(|path| self.absolute(path))
                .map(Subject::File),
            Family::WebFetch => field("url").and_then(host_of).map(Subject::Host),
            Family::Skill => field("skill").map(|name| Subject::Skill(name.trim().trim_start_matches('/'))),
            Family::Agent => Some(Subject::Agent(field("subagent_type").unwrap_or("general-purpose"))),
            Family::Other => None,
        };
        subject.unwrap_or(Subject::Unknown)
    }

    fn absolute(&self, path: &str) -> Option<PathBuf> {
        match Path::new(path).strip_prefix("~") {
            Ok(rest) => Some(self.home.as_ref()?.join(rest)),
            Err(_) => Some(self.cwd.join(path)),
        }
    }

    fn file_tool(&self, tool: &str, path: &Path) -> Decision {
        let (family, lower) = (Family::of(tool), tool.to_ascii_lowercase());
        let path_rules = PathRules::new(self, family, tool);
        let target = self.target(path);
        let whole = self.restriction(|rule| {
            let every_edit = family == Family::Edit && rule.restricts_tool("edit");
            !matches!(rule.spec(), Spec::Path(_)) && (every_edit || rule.restricts_tool(&lower))
        });
        let restrictions = [whole, path_rules.restriction(&target)].into_iter().flatten();
        if let Some(decision) = restrictions.min_by_key(|decision| decision.verdict != Verdict::Deny) {
            return decision;
        }
        if target.real.is_none() && path_rules.is_restricted() {
            return Decision::unanalysable(format!("where {} leads is not known", target.written.display()));
        }
        let mut budget = MAX_LISTED_ENTRIES;
        if let Some(decision) = (lower == "grep")
            .then(|| path_rules.protected_below(&target, Search::Files, &mut budget))
            .flatten()
        {
            return decision;
        }
        if let Some(cause) = path_rules.permission(&target) {
            return Decision::new(Verdict::Allow, cause);
        }
        let (general, why) = match family {
            Family::Read => ("Read", "it is outside the readable folders"),
            _ => ("Edit", "changing a file needs a rule"),
        };
        self.grant(|rule| rule.is_whole_tool() && (rule.tool() == tool || rule.tool() == general))
            .unwrap_or_else(|| {
                Decision::no_rule(&target.written.to_string_lossy(), why)
                    .suggesting(target.suggestions(general))
            })
    }

    /// Judges a tool whose patterns, if it has any, are compared with one name.
    fn named_tool(&self, tool: &str, name: Option<&str>, suggested: Option<&str>) -> Decision {
        let (family, lower) = (Family::of(tool), tool.to_ascii_lowercase());
        // `None` where the pattern cannot be compared with this call.
        let compare = |rule: &Rule| match rule.spec() {
            Spec::WholeTool => Some(true),
            Spec::Name(pattern) | Spec::Domain(pattern) => name.map(|name| pattern.matches_name(name)),
            Spec::Command(_) | Spec::Path(_) | Spec::Unknown => None,
        };
        let is_about =
            |rule: &Rule| rule.restricts_tool(&lower) || (family == Family::Agent && rule.family() == family);
        let certain = |rule: &Rule| compare(rule).unwrap_or(matches!(rule.spec(), Spec::Unknown));
        if let Some(decision) = self.restriction(|rule| is_about(rule) && certain(rule)) {
            return decision;
        }
        let is_related = |rule: &Rule| family != Family::Other && rule.family() == family;
        if self.restrictions().any(|(_, rule)| is_related(rule) && compare(rule).is_none()) {
            return Decision::unanalysable(format!("the input of {tool} cannot be compared with the rules"));
        }
        self.grant(|rule| rule.grants_tool(tool) && compare(rule) == Some(true))
            .unwrap_or_else(|| unruled(tool, suggested))
    }
}

fn names_of(skill: &str) -> SkillNames<'_> {
    SkillNames { name: skill, aliases: &[], called_as: skill }
}

fn unruled(tool: &str, pattern: Option<&str>) -> Decision {
    let rule = pattern.map_or_else(|| tool.to_owned(), |pattern| format!("{tool}({pattern})"));
    let decision = Decision::no_rule(&rule, "the tool needs a rule");
    let is_narrow = !rule.contains('*') && Rule::parse(&rule, crate::Origin::User).is_ok();
    decision.suggesting(is_narrow.then_some(rule))
}

/// The folder that a Glob call searches, unless its pattern can climb out of it.
fn glob_root(folder: PathBuf, pattern: &str) -> Option<PathBuf> {
    let Some(wildcard) = pattern.find(['*', '?', '[', '{']) else { return Some(folder.join(pattern)) };
    let (fixed, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
    let climbs = ["..", "{/", ",/"].iter().any(|way| rest.contains(way)) || pattern.starts_with('~');
    (!climbs).then(|| folder.join(fixed))
}

/// The host of a plain web address. Whatever URL parsers might disagree on has none.
fn host_of(url: &str) -> Option<String> {
    let url = url.trim().to_ascii_lowercase();
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    let authority = rest.split(['/', '?', '#']).next()?;
    let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
    let host = host.trim_end_matches('.');
    let is_plain = host.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b));
    // A host that ends in a number is an IPv4 address, which has many spellings.
    let is_numeric = host.rsplit('.').next()?.starts_with(|c: char| c.is_ascii_digit());
    let is_canonical = !is_numeric || host.parse::<std::net::Ipv4Addr>().is_ok();
    (is_plain && is_canonical && !host.is_empty() && port.bytes().all(|b| b.is_ascii_digit()))
        .then(|| host.to_owned())
}

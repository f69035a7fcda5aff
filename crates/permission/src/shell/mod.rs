//! Decisions on shell commands.

mod command;
mod cover;
mod exit_status;
mod expansion;
mod files;
mod folders;
mod fragments;
mod limits;
mod screen;
mod script;
mod syntax;
mod untrusted;
mod variables;
pub(crate) mod word;
mod wrappers;

pub use exit_status::exit_is_failure;
pub use limits::{MAX_COMMAND_CHARS, MAX_COMMAND_NESTING};

use self::command::Command;
use self::cover::cover;
use self::files::Files;
use self::word::written;
use crate::command_pattern::CommandPattern;
use crate::{Cause, Decision, Policy, Verdict};

/// The language of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// Bash, governed by `Bash` rules.
    Bash,
    /// PowerShell, governed by `PowerShell` rules.
    PowerShell,
}

impl Dialect {
    fn tool(self) -> &'static str {
        match self {
            Self::Bash => "Bash",
            Self::PowerShell => "PowerShell",
        }
    }

    /// Whether any part of a command matches, or might.
    pub(crate) fn may_match(self, pattern: &CommandPattern, command: &str) -> bool {
        let command = Command::new(command, self);
        command.is_restricted_by(pattern) || command.doubt(pattern).is_some()
    }
}

impl Policy<'_> {
    /// Judges a shell command. Every part of it must be allowed by a rule, or only read.
    pub fn shell(&self, command: &str, dialect: Dialect) -> Decision {
        let command = Command::new(command, dialect);
        let lower = dialect.tool().to_ascii_lowercase();
        let mut files = Files::new(self, &command.script.parts);
        let mut examined = Vec::new();
        for (index, part) in command.script.parts.iter().enumerate() {
            let layers: Vec<_> =
                std::iter::successors(Some(part.words.clone()), |words| wrappers::look_through(words))
                    .take(MAX_COMMAND_NESTING + 1)
                    .collect();
            let findings = files.examine(index, part, layers.last().map_or(&[], Vec::as_slice));
            examined.push((part, layers, findings));
        }

        let by_text = self.restriction(|rule| {
            rule.restricts_tool(&lower)
                && rule.command_pattern().is_none_or(|pattern| command.is_restricted_by(pattern))
        });
        let restrictions = [by_text, files.restriction.take()].into_iter().flatten();
        if let Some(decision) = restrictions.min_by_key(|decision| decision.verdict != Verdict::Deny) {
            return decision;
        }

        let visits = examined.iter().filter_map(|(.., findings)| findings.git_visit.as_ref());
        if let Some(decision) = self.project_program(command.text, &command.script, visits) {
            return decision;
        }

        let grants: Vec<_> = self.grants().filter(|rule| rule.tool() == dialect.tool()).collect();
        let exact_grant = |text: &str| {
            grants.iter().find(|rule| rule.command_pattern().is_some_and(|p| p.is_exactly(text)))
        };
        if let Some(rule) = exact_grant(command.text) {
            return Decision::by_rule(Verdict::Allow, rule);
        }
        let whole_line = command.exact_rule(command.text);
        let mut restrictions = self.restrictions().filter(|(_, rule)| rule.restricts_tool(&lower));
        let doubt = restrictions.find_map(|(_, rule)| command.doubt(rule.command_pattern()?));
        let is_plain_powershell =
            dialect == Dialect::PowerShell && fragments::is_plain_powershell(command.text);
        if let Some(why) = doubt.filter(|_| !is_plain_powershell) {
            return Decision::unanalysable(why).suggesting(whole_line);
        }
        // A wrapped part follows its wrapper, whose exact rule is for both.
        let mut is_spelt_out = false;
        let about_files = examined.iter_mut().find_map(|(part, layers, findings)| {
            if !part.place.wrapped {
                is_spelt_out = layers.iter().any(|words| exact_grant(&written(words)).is_some());
            }
            findings.doubt.take().filter(|_| !is_spelt_out)
        });
        let is_unparsed = command.script.hidden.or(command.script.opaque).is_some();
        if let Some(decision) =
            about_files.or_else(|| is_unparsed.then(|| files.protected_in_text(command.searched))?)
        {
            return decision.suggesting(whole_line);
        }
        if let Some(rule) = grants.iter().find(|rule| rule.is_whole_tool()) {
            return Decision::by_rule(Verdict::Allow, rule);
        }
        if command.script.is_invalid {
            return Decision::new(Verdict::Ask, Cause::InvalidBash).suggesting(whole_line);
        }
        if let Some(why) =
            command.script.hidden.or(command.script.defines_function.then_some("it defines a function"))
        {
            return Decision::unanalysable(why).suggesting(whole_line);
        }

        let (mut cause, mut gaps) = (Cause::ReadOnly, Vec::new());
        for (part, layers, findings) in examined.into_iter().filter(|(part, ..)| !part.place.wrapped) {
            match cover(part, &layers, findings, &grants) {
                Ok(found) if cause == Cause::ReadOnly => cause = found,
                Ok(_) => {}
                Err(gap) => gaps.push(gap),
            }
        }
        let Some(first) = gaps.first() else { return Decision::new(Verdict::Allow, cause) };
        let by_part = gaps.iter().map(|gap| command.exact_rule(&gap.part).filter(|_| gap.is_grantable));
        let mut suggestions: Vec<_> =
            by_part.collect::<Option<_>>().unwrap_or_else(|| Vec::from_iter(whole_line));
        let mut seen = std::collections::HashSet::new();
        suggestions.retain(|rule| seen.insert(rule.clone()));
        let part = if first.part.is_empty() { command.text } else { &first.part };
        Decision::no_rule(part, &first.why).suggesting(suggestions)
    }
}

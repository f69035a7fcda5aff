//! Permission rules that cannot be read, or cannot do what they look like.

use skillrack::Diagnostic;
use skillrack_permission::{Origin, Rule, RuleError, RuleFault};

use crate::finding::quoted;
use crate::subject::{Mark, Subject};

pub(super) const TOOLS: [&str; 11] = [
    "Bash",
    "PowerShell",
    "Read",
    "Write",
    "Edit",
    "Glob",
    "Grep",
    "WebFetch",
    "WebSearch",
    "Skill",
    "Agent",
];
const OTHER_TOOLS: [&str; 5] = ["AskUserQuestion", "MultiEdit", "NotebookEdit", "Task", "TodoWrite"];
pub(super) const FORM: &str = "write `Tool` or `Tool(pattern)`, such as `Bash(git log *)`";

pub(super) fn check(subject: &Subject<'_>) {
    let header = &subject.file.header;
    for (key, texts) in
        [("allowed-tools", &header.allowed_tools), ("disallowed-tools", &header.disallowed_tools)]
    {
        let grants = key == "allowed-tools";
        for text in texts {
            let fault = match parse(subject, text) {
                Ok(rule) if meant_tool(rule.tool()).is_some() => {
                    let message = format!("the rule {} has no effect: there is no such tool", quoted(text));
                    let meant = meant_tool(rule.tool()).unwrap_or_default();
                    Diagnostic::warning("bad-rule", message).with_hint(format!("did you mean `{meant}`?"))
                }
                Ok(rule) if grants || has_pattern(&rule) => match rule.fault_with_fix() {
                    Some(fault) => explained("bad-rule", text, &fault),
                    None => continue,
                },
                Ok(_) => continue,
                Err(cause) => {
                    // A lost grant only asks more; a lost restriction is an error.
                    let new = if grants { Diagnostic::warning } else { Diagnostic::error };
                    new("bad-rule", format!("the rule {} is ignored: {cause}", quoted(text))).with_hint(FORM)
                }
            };
            subject.report(fault, Mark::Value(key, text));
        }
    }
}

/// Returns the tool that a name misses by one slip. Any other name may be a tool of the host's own.
fn meant_tool(written: &str) -> Option<&'static str> {
    let known = TOOLS.iter().chain(&OTHER_TOOLS).filter(|tool| tool.len().abs_diff(written.len()) <= 1);
    let written = written.to_ascii_lowercase();
    let nearest = known.map(|tool| (strsim::osa_distance(&written, &tool.to_ascii_lowercase()), *tool)).min();
    nearest.filter(|(distance, _)| *distance == 1 && !written.contains('*')).map(|(_, tool)| tool)
}

pub(super) fn parse(subject: &Subject<'_>, text: &str) -> Result<Rule, RuleError> {
    Rule::parse_with(text, Origin::Skill(subject.skill.name().to_owned()), &|name| subject.variable(name))
}

/// A tool's name that grants nothing may still restrict, or match.
pub(super) fn has_pattern(rule: &Rule) -> bool {
    !rule.is_whole_tool() && !rule.tool().contains('*')
}

/// Makes a warning of a rule's fault.
pub(super) fn explained(code: &'static str, text: &str, fault: &RuleFault) -> Diagnostic {
    let (cause, fix) = (&fault.cause, fault.fix.as_deref().unwrap_or("mend the rule, or remove it"));
    Diagnostic::warning(code, format!("the rule {} is faulty: {cause}", quoted(text))).with_hint(fix)
}

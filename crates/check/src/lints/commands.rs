//! Embedded commands that run by accident, or that cannot take their arguments.

use skillrack::{Diagnostic, Severity, Shell};
use skillrack_model::SkillFile;
use skillrack_render::PlaceholderKind::{Indexed, Named, Shorthand};
use skillrack_render::{Arguments, Command, Dialect, Enclosure, Hazard, RenderError, Syntax, Template};

use super::grants::{Grants, Sample};
use super::links;
use crate::subject::{Mark, Subject};

/// What no shell would leave alone, unquoted.
const AWKWARD_ARGUMENT: &str = "it's \"a\"; b";
const MAX_SAMPLE_ARGUMENTS: usize = 32;

/// Returns each command that a skill runs where it is trusted, with its line in the file.
///
/// # Errors
///
/// If the body is past a limit.
pub fn embedded_commands(file: &SkillFile) -> Result<Vec<(u32, String)>, RenderError> {
    let dialect = if file.header.shell == Shell::PowerShell { Dialect::PowerShell } else { Dialect::Bash };
    let template = Template::parse(&file.body, &Syntax::new().shell(Some(dialect)))?;
    let line = |command: &Command| {
        file.body_line.saturating_add(u32::try_from(command.line()).unwrap_or(u32::MAX)) - 1
    };
    Ok(template.commands().iter().map(|command| (line(command), command.source().to_owned())).collect())
}

pub(super) fn check(subject: &Subject<'_>, template: &Template) {
    if template.commands().is_empty() {
        return;
    }
    let grants = Grants::of(subject);
    for command in template.commands() {
        let line = subject.line_of_body(command.line());
        let mark = || Mark::Text(line, command.source());
        if let Some(enclosure) = command.enclosure() {
            subject.report(in_example(command, enclosure), mark());
            continue;
        }
        for (script, fault) in links::script_faults(subject, command.source(), false) {
            subject.report(fault, Mark::Text(line, script));
        }
        // The header's own diagnostic says that these are refused.
        if subject.file.header.shell == Shell::Unreadable {
            continue;
        }
        let faults = match unset_variable(subject, command) {
            Some(fault) => vec![fault],
            None => try_out(subject, &grants, command),
        };
        faults.into_iter().for_each(|fault| subject.report(fault, mark()));
    }
}

fn unset_variable(subject: &Subject<'_>, command: &Command) -> Option<Diagnostic> {
    let is_unset = |name| subject.variable(name).is_none();
    let (name, hint) = command.placeholders().find_map(|placeholder| match placeholder.name()? {
        name @ ("CLAUDE_PLUGIN_ROOT" | "CLAUDE_PLUGIN_DATA") if is_unset(name) => {
            Some((name, "only a plugin has it: add .claude-plugin/plugin.json, or use `${CLAUDE_SKILL_DIR}`"))
        }
        name @ "CLAUDE_SKILL_DIR" if is_unset(name) => {
            Some((name, "only a SKILL.md in a folder of its own has it"))
        }
        _ => None,
    })?;
    Some(Diagnostic::warning("unset-variable", format!("`${{{name}}}` has no value here")).with_hint(hint))
}

fn try_out(subject: &Subject<'_>, grants: &Grants<'_>, command: &Command) -> Vec<Diagnostic> {
    let fill = |argument| fill(subject, command, argument);
    let filled = match fill(Sample::NUMBER).or_else(|_| fill(Sample::WORD)) {
        Ok(filled) => filled,
        Err(cause) => return vec![refused(&cause, Severity::Error)],
    };
    match fill(AWKWARD_ARGUMENT).err().map(|cause| refused(&cause, Severity::Warning)) {
        // A rule that covers it would grant any code, so none is suggested until it is mended.
        Some(fault) if fault.severity != Severity::Hint => vec![fault],
        advice => advice.into_iter().chain(grants.fault(&filled)).collect(),
    }
}

/// Fills in one command on its own, so that a fault in it hides none in the others.
fn fill(subject: &Subject<'_>, command: &Command, argument: &str) -> Result<String, RenderError> {
    let alone = Template::parse(&format!("```!\n{}\n```", command.source()), &subject.inspection.syntax)?;
    let positions = alone.placeholders().filter_map(|placeholder| match placeholder.kind() {
        Indexed(position) | Shorthand(position) | Named(position) => Some(position),
        _ => None,
    });
    let count = positions.filter(|position| *position < MAX_SAMPLE_ARGUMENTS).max().unwrap_or(0) + 1;
    let filled = alone
        .fill(&Arguments::from_tokens(vec![argument.to_owned(); count]), &|name| subject.variable(name))?;
    Ok(filled.commands().concat())
}

fn in_example(command: &Command, enclosure: Enclosure) -> Diagnostic {
    let place = match enclosure {
        Enclosure::HtmlComment => "an HTML comment",
        Enclosure::CodeSpan => "a code span",
        _ => "a code block",
    };
    let hint = match command.is_block() {
        true => "if it is an example, put a space between the backticks and the `!`; if not, move it out",
        false => "if it is an example, put a backslash before the `!`; if not, move it out",
    };
    let message = format!("this command runs on every call, although it stands in {place}");
    Diagnostic::warning("command-in-example", message).with_hint(hint)
}

fn refused(cause: &RenderError, severity: Severity) -> Diagnostic {
    let RenderError::UnsafePlace { hazard, .. } = cause else {
        return Diagnostic::error("too-large", format!("every call is refused: {cause}"))
            .with_hint("move it into a script");
    };
    // Here the refusal is the check of the argument that its author would want.
    let is_typed =
        severity == Severity::Warning && matches!(hazard, Hazard::Arithmetic | Hazard::VariableName);
    let calls = if severity == Severity::Error { "every call is" } else { "some calls are" };
    Diagnostic::new(
        if is_typed { Severity::Hint } else { severity },
        "unsafe-argument",
        format!("{calls} refused: {cause}"),
    )
    .with_hint("pass the value as a word of its own, to a program or to a script of the skill")
}

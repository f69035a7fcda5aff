//! Knows the programs for which exit code 1 is an answer and not a failure.

use brush_parser::ast::{AndOr, Command, CompoundCommand, CompoundList};
use skillrack_model::runners::program_name;

use super::script::Script;
use super::syntax;
use super::word::Word;
use super::wrappers::{self, Inner};
use crate::options::is_listed;

/// Programs whose exit code 1 means "no match", "false", "they differ" or "partly unreadable".
const ANSWER_WITH_ONE: &str = "grep egrep fgrep rg find diff test [ pgrep";
/// Programs that exit as the command after their options does. To `git`, that command is a subcommand.
const PASS_STATUS_ON: &str = "command env exec git nice time timeout";

/// Whether the bash script `command` did its job, given that it exited with `status`.
///
/// That is so for 0, and for 1 when the last command is one such as `grep`, `test` or `git diff`. This
/// only judges a result: it has no say in what may run.
///
/// ```
/// use skillrack_permission::exit_is_fine;
///
/// assert!(exit_is_fine("git log | grep fixup", 1));
/// assert!(!exit_is_fine("grep -l fixup * | xargs cat", 1));
/// ```
pub fn exit_is_fine(command: &str, status: i32) -> bool {
    let ends_in_answer = || {
        let program = syntax::parse_loosely(command).ok()?;
        program.complete_commands.last().map(list_answers)
    };
    status == 0 || (status == 1 && ends_in_answer() == Some(true))
}

fn list_answers(list: &CompoundList) -> bool {
    let Some(item) = list.0.last() else { return false };
    let pipeline = match item.0.additional.last() {
        Some(AndOr::And(pipeline) | AndOr::Or(pipeline)) => pipeline,
        None => &item.0.first,
    };
    match pipeline.seq.last() {
        Some(Command::ExtendedTest(..)) => true,
        Some(Command::Compound(CompoundCommand::BraceGroup(group), _)) => list_answers(&group.list),
        Some(Command::Compound(CompoundCommand::Subshell(group), _)) => list_answers(&group.list),
        Some(Command::Simple(simple)) => answers(Script::words_of(simple)),
        _ => false,
    }
}

fn answers(mut words: Vec<Word>) -> bool {
    let name = |words: &[Word]| words.first().map(|program| program_name(&program.value)).unwrap_or_default();
    for _ in 0..super::MAX_COMMAND_NESTING {
        match wrappers::inner(&words).ok().and_then(|mut inner| inner.pop()) {
            Some(Inner::Command(inner)) if is_listed(PASS_STATUS_ON, &name(&words)) => words = inner,
            _ => break,
        }
    }
    match name(&words).as_str() {
        "git" => words.get(1).is_some_and(|subcommand| is_listed("diff grep", &subcommand.value)),
        program => is_listed(ANSWER_WITH_ONE, program),
    }
}

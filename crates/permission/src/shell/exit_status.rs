//! Tells an exit status that is an answer from one that is a failure.

use brush_parser::ast::{AndOr, AndOrList, Command, CompoundCommand, CompoundList, Pipeline};
use skillrack_model::runners::program_name;

use super::script::Script;
use super::word::Word;
use super::wrappers::{self, Inner};
use super::{MAX_COMMAND_NESTING, syntax};
use crate::options::is_listed;

/// Programs whose status 1 means "no match", "false", "they differ" or "partly unreadable".
const ANSWER_WITH_ONE: &str = "grep egrep fgrep rg find diff test [ pgrep";
/// Programs that exit as the command after their options does. To `git`, that command is a subcommand.
const PASS_STATUS_ON: &str = "command env exec git nice time timeout";
const NEVER_FAIL: &str = ": echo printf pwd true";
/// Programs that print an error whenever they fail.
const FAIL_ALOUD: &str = "cat cd git ls mkdir pushd";

/// Whether the bash script `command` failed, given its exit status and what it printed on both streams.
///
/// Status 1 is no failure if it can only have come from a program such as `grep`, `test` or `git diff`.
///
/// ```
/// use skillrack_permission::exit_is_failure;
///
/// assert!(!exit_is_failure("git log | grep fixup", 1, ""));
/// assert!(!exit_is_failure("cd src && grep -r fixup .", 1, ""));
/// assert!(exit_is_failure("cd src && grep -r fixup .", 1, "bash: cd: src: No such file or directory"));
/// ```
pub fn exit_is_failure(command: &str, status: i32, output: &str) -> bool {
    if status != 1 {
        return status != 0;
    }
    let Ok(program) = syntax::parse_loosely(command) else { return true };
    let script = Script::parse(command);
    let programs = || script.parts.iter().filter(|part| !part.place.sealed).map(|part| &part.words[..]);
    // An error that is thrown away leaves no trace in the output.
    let is_silent = output.trim().is_empty() && script.parts.iter().all(|part| part.outputs.is_empty());
    let ending = Ending { is_silent };
    let ends_early = |words: &[Word]| match words {
        [exit, status] if exit.value == "exit" => status.value != "0",
        [program, ..] => is_listed("exit set", &program.value),
        [] => false,
    };
    // After `set -e`, or through `exit`, any command may have ended the script.
    let may_have_ended = |words: &[Word]| {
        words.first().is_some_and(|set| set.value != "set") && !answers(words) && !ending.has_succeeded(words)
    };
    (programs().any(ends_early) && programs().any(may_have_ended))
        || !program.complete_commands.last().is_some_and(|list| ending.list_answers(list))
}

struct Ending {
    is_silent: bool,
}

impl Ending {
    fn list_answers(&self, list: &CompoundList) -> bool {
        list.0.last().is_some_and(|item| self.chain_answers(&item.0))
    }

    /// The status of `a || b && c` is that of `c`, or of `b` if it failed.
    fn chain_answers(&self, chain: &AndOrList) -> bool {
        let mut pipelines = vec![&chain.first];
        for link in &chain.additional {
            let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = link;
            if matches!(link, AndOr::Or(_)) {
                pipelines.clear();
            }
            pipelines.push(pipeline);
        }
        let has_succeeded = |pipeline| last_words(pipeline).is_some_and(|words| self.has_succeeded(&words));
        pipelines.pop().is_some_and(|last| self.pipeline_answers(last))
            && pipelines.into_iter().all(|earlier| self.pipeline_answers(earlier) || has_succeeded(earlier))
    }

    fn pipeline_answers(&self, pipeline: &Pipeline) -> bool {
        match pipeline.seq.last() {
            Some(Command::ExtendedTest(..)) => true,
            Some(Command::Compound(CompoundCommand::BraceGroup(group), _)) => self.list_answers(&group.list),
            Some(Command::Compound(CompoundCommand::Subshell(group), _)) => self.list_answers(&group.list),
            _ => last_words(pipeline).is_some_and(|words| answers(&words)),
        }
    }

    fn has_succeeded(&self, words: &[Word]) -> bool {
        let name = words.first().map_or("", |program| &program.value);
        is_listed(NEVER_FAIL, name) || (self.is_silent && is_listed(FAIL_ALOUD, name))
    }
}

/// The words of the simple command that ends a pipeline.
fn last_words(pipeline: &Pipeline) -> Option<Vec<Word>> {
    let Command::Simple(simple) = pipeline.seq.last()? else { return None };
    Some(Script::words_of(simple))
}

fn answers(words: &[Word]) -> bool {
    let name = |words: &[Word]| words.first().map(|program| program_name(&program.value)).unwrap_or_default();
    let mut words = words.to_vec();
    for _ in 0..MAX_COMMAND_NESTING {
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

//! Commands that read an argument as code, as arithmetic or as a variable's name, whatever its quotes.

use super::commands::WordPurpose;
use super::scanner::{Quoting, Scanner};
use super::words::{UNKNOWN, Word};
use crate::Hazard;
use crate::quote::HOLE;

const DECLARATIONS: [&str; 5] = ["declare", "export", "local", "readonly", "typeset"];
/// Bash's own variables that evaluate what they are given as arithmetic.
const NUMBER_VARIABLES: [&str; 5] = ["HISTCMD", "OPTIND", "RANDOM", "SECONDS", "SRANDOM"];
/// Bash's own variables in which it runs substitutions.
const CODE_VARIABLES: [&str; 2] = ["BASH_ENV", "PS4"];
/// Variables that other programs give to a shell.
const COMMAND_VARIABLES: [&str; 9] = [
    "EDITOR",
    "GIT_EDITOR",
    "GIT_EXTERNAL_DIFF",
    "GIT_PAGER",
    "GIT_SEQUENCE_EDITOR",
    "GIT_SSH_COMMAND",
    "MANPAGER",
    "PAGER",
    "VISUAL",
];

impl<'a> Scanner<'a> {
    /// Decides how the holes of a simple command are written, and what they accept.
    pub fn judge(&mut self, words: &[Word<'a>]) {
        let is_wrapper =
            |word: &Word<'_>| matches!(&*word.text, "builtin" | "command" | "exec" | "-p" | "--");
        let name_index = words.iter().take_while(|word| is_wrapper(word)).count();
        let Some((name, arguments)) = words[name_index..].split_first() else { return };
        let declares = DECLARATIONS.contains(&&*name.text);
        self.settle(name, WordPurpose::CommandName);
        for word in arguments {
            self.settle(
                word,
                if declares && word.text.contains('=') {
                    WordPurpose::Operand
                } else {
                    WordPurpose::Argument
                },
            );
        }
        let has_unknown = arguments.iter().any(|word| word.text.contains(UNKNOWN));
        match &*name.text {
            _ if declares => self.judge_declaration(arguments),
            "alias" | "compgen" | "complete" | "eval" | "trap" => {
                arguments.iter().for_each(|word| self.judge_code(word))
            }
            "." | "source" => arguments.iter().take(1).for_each(|word| self.judge_script_file(word)),
            "set" => {
                self.flow.sets_variable |= arguments.iter().any(|word| word.text.contains([HOLE, UNKNOWN]))
            }
            "let" => {
                self.evaluates_variables = true;
                self.restrict_words(arguments, Hazard::Arithmetic);
            }
            "mapfile" | "read" | "readarray" | "unset" => {
                self.evaluates_variables |= has_unknown;
                self.flow.sets_variable = true;
                arguments.iter().for_each(|word| self.judge_assignment(word));
                self.restrict_words(arguments, Hazard::VariableName);
            }
            // A value among these arguments could be the option that takes a name, or the name after it.
            "getopts" | "wait" => {
                self.flow.sets_variable = true;
                self.evaluates_variables |= has_unknown || arguments.iter().any(|word| !word.holes.is_empty())
            }
            "printf" => {
                let may_assign =
                    arguments.first().is_some_and(|word| word.text.starts_with(['-', HOLE, UNKNOWN]));
                self.evaluates_variables |= may_assign;
                self.flow.sets_variable |= may_assign;
            }
            "[" | "test" => {
                let filled = arguments.iter().filter(|word| !word.holes.is_empty()).count();
                let is_bare = |hole: usize| matches!(self.places[hole].quoting, Quoting::Bare(_));
                let may_split = arguments.iter().flat_map(Word::hole_numbers).any(is_bare);
                self.evaluates_variables |=
                    filled > 1 || may_split || has_unknown || arguments.iter().any(|word| word.text == "-v");
            }
            _ => self.judge_evaluators(&words[name_index..]),
        }
    }

    /// Looks at the variable that `word`, a name or an assignment, sets.
    pub fn judge_assignment(&mut self, word: &Word<'a>) {
        let name = word.text.split(['=', '+']).next().unwrap_or_default();
        self.evaluates_variables |= NUMBER_VARIABLES.contains(&name) || name.contains(UNKNOWN);
        if COMMAND_VARIABLES.contains(&name) {
            self.judge_foreign_code(word, Hazard::Evaluated);
        }
        self.flow.runs_any_value |= CODE_VARIABLES.contains(&name);
        self.flow.sets_variable = true;
    }

    /// Restricts whatever can reach `word`, which is parsed a second time.
    pub fn judge_code(&mut self, word: &Word<'a>) {
        self.restrict(word.all_holes.clone(), Hazard::Evaluated);
        self.flow.runs_any_value |= word.has_variable();
        self.flow.runs_output |= word.text.contains(UNKNOWN);
        // That code is not scanned, so it may start a shell on the input.
        self.flow.note_input_is_code();
    }

    fn judge_declaration(&mut self, arguments: &[Word<'a>]) {
        let is_typed =
            |word: &Word<'_>| word.text.starts_with('-') && word.text.contains(['a', 'A', 'i', 'n']);
        let typed = arguments.iter().any(is_typed);
        self.evaluates_variables |= typed;
        self.has_arrays |= typed;
        for word in arguments {
            self.judge_assignment(word);
            let equals = word.text.find('=').unwrap_or(usize::MAX);
            let in_name = word.holes.iter().filter(|hole| hole.offset < equals);
            self.restrict(in_name.map(|hole| hole.number), Hazard::VariableName);
            // Given to an array, even a quoted `(...)` is parsed as a list. A bare one was scanned as such.
            let is_list = word.raw.split_once('=').is_some_and(|(_, value)| value.starts_with('('));
            if self.has_arrays && !is_list {
                self.judge_code(word);
            }
        }
    }

    pub fn restrict_words(&mut self, words: &[Word<'a>], hazard: Hazard) {
        self.restrict(words.iter().flat_map(Word::hole_numbers), hazard);
    }
}

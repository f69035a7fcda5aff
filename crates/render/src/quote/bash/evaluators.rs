//! Finds the programs in a simple command that run text as code.
//!
//! Any program may be a wrapper, so an evaluator counts wherever it stands among the words.

use skillrack_model::runners::{Runner, Wrapper, program_name, runners, wrapper_named};

use super::scanner::Scanner;
use super::words::{UNKNOWN, Word};
use crate::quote::{HOLE, is_name_char};
use crate::{Hazard, MAX_SHELL_NESTING};

/// Programs that run none of their words, so that `grep ssh` names no evaluator.
const TAKE_ONLY_TEXT: [&str; 24] = [
    ":", "basename", "cat", "cd", "cp", "dirname", "echo", "egrep", "fgrep", "grep", "head", "jq", "ls",
    "man", "mkdir", "mv", "pgrep", "printf", "rg", "tail", "touch", "type", "wc", "which",
];

impl<'a> Scanner<'a> {
    /// Restricts the values that can reach an evaluator among `words`.
    pub fn judge_evaluators(&mut self, words: &[Word<'a>]) {
        // Where the next program's name is known to stand, and whether an unknown program has come before it.
        let (mut program_at, mut may_be_wrapped) = (0, false);
        let (mut runner_count, mut input_gives_words) = (0, false);
        for (at, word) in words.iter().enumerate() {
            let (name, rest) = (program_name(&word.text), &words[at + 1..]);
            let is_program = at == program_at;
            if is_program && matches!(&*name, "cp" | "install" | "ln" | "mv") {
                rest.last().into_iter().for_each(|file| self.flow.note_written_file(file));
            }
            if is_program && !may_be_wrapped && TAKE_ONLY_TEXT.contains(&&*name) {
                return;
            }
            if name.contains([UNKNOWN, HOLE, '{', '*', '?'])
                && (is_program || (at > program_at && looks_like_shell(word, rest)))
            {
                self.flow.runs_variable |= word.has_variable();
                return self.judge_evaluated_words(rest);
            }
            if is_program && word.text.contains('/') {
                self.flow.note_run_file(word);
            }
            may_be_wrapped |= is_program && wrapper_named(&name).is_none();
            if matches!(&*word.text, "-exec" | "-execdir" | "-ok" | "-okdir") {
                program_at = at + 1;
            } else if name == "chmod" {
                rest.iter().for_each(|file| self.flow.note_run_file(file));
                runner_count += 1;
            } else if name == "tee" {
                rest.iter().for_each(|file| self.flow.note_written_file(file));
                if is_program {
                    return;
                }
                runner_count += 1;
            }
            for runner in runners(&name) {
                runner_count += 1;
                match runner {
                    Runner::Wrapper(wrapper) if at >= program_at => {
                        program_at = at + 1 + command_start(wrapper, rest);
                        let own_words = rest.iter().take(program_at - at - 1);
                        let assignments =
                            own_words.filter(|word| word.text.contains('=') && !word.all_holes.is_empty());
                        assignments.for_each(|word| self.judge_assignment(word));
                        // With no command, `chroot` starts a shell, and `xargs env` runs its input.
                        if program_at >= words.len() && (input_gives_words || name == "chroot") {
                            self.flow.note_input_is_code();
                        }
                        input_gives_words |= name == "xargs";
                    }
                    Runner::Wrapper(_) | Runner::Launcher => {}
                    _ => {
                        let code = self.judge_runner(runner, &name, rest);
                        if input_gives_words && (code.is_some() || matches!(runner, Runner::Shell)) {
                            self.flow.note_input_is_code();
                        }
                        // `find` writes its own operands in place of `{}`.
                        if code.is_some_and(|code| code.text.contains("{}")) {
                            self.restrict_words(&words[..at], Hazard::Evaluated);
                        }
                    }
                }
            }
            // Each runner looks at the words after it, so their number needs a bound.
            if runner_count > MAX_SHELL_NESTING {
                return self.judge_evaluated_words(words);
            }
        }
    }

    /// Returns the word that is a shell's or an interpreter's code, if one is.
    fn judge_runner<'w>(
        &mut self,
        runner: Runner,
        name: &str,
        words: &'w [Word<'a>],
    ) -> Option<&'w Word<'a>> {
        let mut evaluate_after = |options: &[&str], searched: &[Word<'a>]| {
            if let Some(at) = searched.iter().position(|word| is_any_option(word, options)) {
                self.judge_evaluated_words(&words[at..]);
            }
        };
        match runner {
            Runner::EvaluatesAfter(options) => evaluate_after(options, words),
            Runner::EvaluatesAfterOwnOption(options) => {
                let start = command_start(wrapper_named(name).unwrap_or(PLAIN_WRAPPER), words);
                evaluate_after(options, &words[..words.len().min(start + 1)]);
            }
            Runner::EvaluatesWords => self.judge_evaluated_words(words),
            Runner::EvaluatesInput => self.flow.note_input_is_code(),
            Runner::Shell => return self.judge_shell(words),
            Runner::Interpreter(options) => return self.judge_interpreter(name, options, words),
            Runner::Awk => self.judge_awk(words),
            Runner::Git => self.judge_git(words),
            Runner::Sed => self.judge_sed(words),
            Runner::Wrapper(_) | Runner::Launcher => {}
        }
        None
    }

    fn judge_git(&mut self, words: &[Word<'a>]) {
        let subcommand_at = command_start(Wrapper { short: "C:c:", ..PLAIN_WRAPPER }, words);
        let takes_command =
            words.get(subcommand_at).is_some_and(|word| matches!(&*word.text, "difftool" | "rebase"));
        for (at, pair) in words.windows(2).enumerate() {
            let is_setting = at < subcommand_at && pair[0].text == "-c" && !pair[1].text.starts_with("user.");
            if is_setting || (takes_command && matches!(&*pair[0].text, "-x" | "--extcmd")) {
                self.judge_foreign_code(&pair[1], Hazard::Evaluated);
            }
        }
    }

    fn judge_evaluated_words(&mut self, words: &[Word<'a>]) {
        words.iter().for_each(|word| self.judge_foreign_code(word, Hazard::Evaluated));
        words.iter().for_each(|word| self.flow.note_run_file(word));
        self.flow.note_input_is_code();
    }

    /// Restricts what can reach a word that another process runs.
    pub fn judge_foreign_code(&mut self, word: &Word<'a>, hazard: Hazard) {
        self.restrict(word.all_holes.clone(), hazard);
        self.flow.runs_variable |= word.has_variable();
        self.flow.runs_output |= word.raw.contains("$(") || word.raw.contains('`');
    }

    fn judge_shell<'w>(&mut self, words: &'w [Word<'a>]) -> Option<&'w Word<'a>> {
        let mut words = words.iter();
        let (mut takes_script, mut reads_input) = (false, false);
        while let Some(word) = words.next() {
            let Some(letters) = word.text.strip_prefix(['-', '+']) else {
                if takes_script {
                    self.judge_script(word);
                    return Some(word);
                }
                // A variable here may hold `-c`.
                if word.text == UNKNOWN.to_string() && !word.raw.starts_with(['"', '<']) {
                    self.judge_evaluated_words(words.as_slice());
                }
                self.judge_script_file(word);
                if reads_input {
                    break;
                }
                return None;
            };
            self.restrict(word.hole_numbers(), Hazard::Evaluated);
            if matches!(letters, "-rcfile" | "-init-file") {
                words.next().into_iter().for_each(|file| self.judge_script_file(file));
            } else if !letters.starts_with('-') {
                takes_script |= letters.contains(['c', HOLE, UNKNOWN]);
                reads_input |= letters.contains('s');
                if letters.ends_with(['o', 'O']) {
                    words.next();
                }
            } else if letters == "-version" {
                return None;
            }
        }
        self.flow.note_input_is_code();
        None
    }

    /// A fixed script, as in `bash -c 'ls "$1"' name VALUE`, is as safe as what it does with its variables.
    fn judge_script(&mut self, word: &Word<'a>) {
        let quoted = word.raw.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
        match quoted.filter(|script| !script.contains(['\'', HOLE])).map(Scanner::scan) {
            Some(Ok(script)) => {
                self.evaluates_variables |= script.evaluates_variables;
                self.flow.include_script(script.flow);
            }
            _ => self.judge_code(word),
        }
    }

    /// Looks at the word that names the file which a shell or an interpreter runs.
    pub fn judge_script_file(&mut self, word: &Word<'a>) {
        if word.raw.starts_with("<(") {
            self.judge_code(word);
        }
        if word.text == "/dev/stdin" || word.text.contains("/fd/") {
            self.flow.note_input_is_code();
        }
        let leading = word.holes.iter().filter(|hole| hole.offset == 0);
        self.restrict(leading.map(|hole| hole.number), Hazard::ScriptName);
        self.flow.note_run_file(word);
    }
}

pub(super) const PLAIN_WRAPPER: Wrapper = Wrapper { short: "", long: "", operands: 0, is_transparent: false };

/// Where the wrapped command starts among the words after a wrapper's name. It may be past their end.
pub(super) fn command_start(wrapper: Wrapper, words: &[Word<'_>]) -> usize {
    let mut at = 0;
    while let Some(word) = words.get(at) {
        if word.text.starts_with('-') {
            at += 1 + usize::from(wrapper.takes_value(&word.text));
        } else if word.text.split_once('=').is_some_and(|(name, _)| name.chars().all(is_name_char)) {
            at += 1;
        } else {
            break;
        }
    }
    at + wrapper.operands
}

/// Whether a word is one of these options: alone, with its value, or among other letters as in `-ec`.
pub(super) fn is_any_option(word: &Word<'_>, options: &[&str]) -> bool {
    let name = word.text.split('=').next().unwrap_or_default();
    let letters =
        name.strip_prefix('-').and_then(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next());
    options.iter().any(|option| match option.strip_prefix('-') {
        Some(letter) if letter.len() == 1 => letters.is_some_and(|letters| letters.contains(letter)),
        // PowerShell writes `-Command`.
        _ => {
            name.eq_ignore_ascii_case(option) || option.strip_prefix('-') == Some(&*name.to_ascii_lowercase())
        }
    })
}

/// Whether a variable among another program's words seems to name an evaluator, by its name or by a `-c`.
fn looks_like_shell(word: &Word<'_>, rest: &[Word<'_>]) -> bool {
    let variable = word.raw.trim_matches(['"', '$', '{', '}']).split(':').next().unwrap_or_default();
    let variable = variable.to_ascii_lowercase();
    let evaluates = |runner| matches!(runner, Runner::Shell | Runner::EvaluatesWords);
    let is_code_option = |word: &Word<'_>| {
        let letters = word.text.strip_prefix('-').and_then(|letters| letters.strip_suffix('c'));
        letters.is_some_and(|letters| letters.chars().all(|letter| "eilux".contains(letter)))
    };
    variable.split('_').any(|part| part == "shell" || runners(part).any(evaluates))
        || (word.text.contains(UNKNOWN) && rest.first().is_some_and(is_code_option))
}

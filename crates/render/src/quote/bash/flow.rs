//! Whether a value can travel to an evaluator: through a pipe, a variable or a file.
//!
//! Values are not followed one by one. If a script has both ends of such a route, every value in it counts.

use std::collections::HashSet;

use super::words::Word;

/// What the simple command that is being scanned has on its standard input.
#[derive(Clone, Copy, Default)]
pub(super) struct Input {
    /// A pipe, a here-string or a file feeds it.
    pub is_fed: bool,
    /// It has a here-document of its own.
    pub has_document: bool,
    /// That here-document is a program in another language.
    pub document_is_code: bool,
}

#[derive(Default)]
pub(super) struct Flow {
    pub input: Input,
    /// A route is complete, whatever else the script holds.
    pub runs_any_value: bool,
    /// Some command runs its input as code, but was not seen to be given any.
    runs_inherited_input: bool,
    /// A group, a loop or a function is given input, which the commands in it inherit.
    pub shares_input: bool,
    /// A variable is expanded into code, or names a program.
    pub runs_variable: bool,
    /// The script sets some variable or parameter.
    pub sets_variable: bool,
    /// The names of the files that the script writes and runs, without their folders.
    written_files: HashSet<String>,
    run_files: HashSet<String>,
    /// Code is made from a command's output, which may be any file's text.
    pub runs_output: bool,
}

impl Flow {
    pub fn carries_values_into_code(&self) -> bool {
        self.runs_any_value
            || (self.runs_inherited_input && self.shares_input)
            || (self.runs_variable && self.sets_variable)
            || (self.runs_output && !self.written_files.is_empty())
            || !self.written_files.is_disjoint(&self.run_files)
    }

    /// The present command may give its input to a shell.
    pub fn note_input_is_code(&mut self) {
        self.runs_any_value |= self.input.is_fed || self.input.has_document;
        self.runs_inherited_input = true;
    }

    /// The present command is an interpreter that reads its program from its input.
    ///
    /// As in `python3 - VALUE <<'END'`, a here-document keeps that program apart from the command's words.
    pub fn note_input_is_other_language(&mut self) {
        if self.input.has_document {
            self.input.document_is_code = true;
        } else {
            self.note_input_is_code();
        }
    }

    pub fn note_written_file(&mut self, file: &Word<'_>) {
        if !file.text.starts_with("/dev/") {
            self.written_files.insert(file_name(file));
        }
    }

    pub fn note_run_file(&mut self, file: &Word<'_>) {
        self.run_files.insert(file_name(file));
    }

    /// Adds a script that the present command runs, with its own input and with values for parameters.
    pub fn include_script(&mut self, script: Self) {
        self.runs_any_value |= script.carries_values_into_code() || script.runs_variable;
        if script.runs_inherited_input {
            self.note_input_is_code();
        }
        self.runs_output |= script.runs_output;
        self.written_files.extend(script.written_files);
        self.run_files.extend(script.run_files);
    }
}

fn file_name(file: &Word<'_>) -> String {
    file.text.rsplit('/').next().unwrap_or_default().to_owned()
}

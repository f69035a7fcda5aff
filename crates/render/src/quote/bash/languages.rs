//! Finds the words that are code in another language, from which a value could start a program.

use skillrack_model::runners::Wrapper;

use super::evaluators::{PLAIN_WRAPPER, command_start, is_any_option};
use super::scanner::Scanner;
use super::words::Word;
use crate::{Hazard, MAX_SHELL_NESTING};

/// The options of interpreters whose value is neither code nor the script's file.
const INTERPRETER_OPTIONS_WITH_VALUE: [&str; 7] =
    ["-W", "-X", "-I", "-r", "--require", "--import", "--input-type"];

impl<'a> Scanner<'a> {
    /// Returns the word that is the interpreter's code, if one is.
    pub fn judge_interpreter<'w>(
        &mut self,
        name: &str,
        options: &[&str],
        words: &'w [Word<'a>],
    ) -> Option<&'w Word<'a>> {
        let (mut words, mut code) = (words.iter(), None);
        while let Some(word) = words.next() {
            if is_any_option(word, options) {
                // The code may be attached to its option.
                let is_attached = word.text.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-');
                code = if is_attached { Some(word) } else { words.next() };
                code.into_iter().for_each(|code| self.judge_foreign_code(code, Hazard::OtherLanguage));
                // These two call a function without brackets, so outside a string plain words are a program.
                if let Some(code) = code.filter(|_| name.starts_with("perl") || name.starts_with("ruby")) {
                    self.judge_holes(code, |before| {
                        let in_string =
                            ['\'', '"'].iter().any(|&quote| before.matches(quote).count() % 2 == 1);
                        let in_pattern = open_delimiter(before).filter(|&it| it != '\n').map(Hazard::Pattern);
                        in_pattern.unwrap_or(if in_string {
                            Hazard::OtherLanguage
                        } else {
                            Hazard::ScriptCommand
                        })
                    });
                }
                // Only after Python's code are the remaining words never options.
                if options == ["-c"] {
                    return code;
                }
            } else if INTERPRETER_OPTIONS_WITH_VALUE.contains(&&*word.text) {
                words.next();
            } else if word.text == "-" || (word.text == "--" && code.is_some()) {
                break;
            } else if word.text.starts_with('-') {
                self.restrict(word.hole_numbers(), Hazard::OtherLanguage);
            } else {
                self.judge_script_file(word);
                return code;
            }
        }
        if code.is_none() {
            self.flow.note_input_is_other_language();
        }
        code
    }

    pub fn judge_awk(&mut self, words: &[Word<'a>]) {
        let start = command_start(Wrapper { short: "F:v:f:", ..PLAIN_WRAPPER }, words).min(words.len());
        let has_file = words[..start].iter().any(|word| word.text.starts_with("-f"));
        if let Some(code) = words.get(start).filter(|_| !has_file) {
            self.judge_foreign_code(code, Hazard::OtherLanguage);
        }
    }

    pub fn judge_sed(&mut self, words: &[Word<'a>]) {
        let is_named = |word: &Word<'_>| is_any_option(word, &["-e", "--expression", "-f", "--file"]);
        let mut expects_script = !words.iter().any(is_named);
        for word in words {
            let is_option = word.text.starts_with('-');
            let is_attached = is_option && is_any_option(word, &["-e", "--expression"]);
            // On macOS, `-i` is followed by an empty word.
            if is_attached || (expects_script && !is_option && !word.text.is_empty()) {
                self.judge_holes(word, |before| {
                    let script = before.strip_prefix("--expression=").or(before.strip_prefix("-e"));
                    open_delimiter(script.unwrap_or(before)).map_or(Hazard::ScriptCommand, Hazard::Pattern)
                });
                // These run each line that `sed` reads.
                if word.text == "e" || word.text.ends_with("/e") {
                    self.flow.note_input_is_code();
                }
                expects_script = is_attached && (word.text.ends_with('e') || word.text == "--expression");
            }
        }
    }

    /// Restricts each of a word's own holes according to the text before it.
    fn judge_holes(&mut self, word: &Word<'a>, hazard_after: impl Fn(&str) -> Hazard) {
        for (index, hole) in word.holes.iter().enumerate() {
            // Each hole reads the text before it, so their number needs a bound.
            let is_judged = index < MAX_SHELL_NESTING;
            let hazard =
                if is_judged { hazard_after(&word.text[..hole.offset]) } else { Hazard::ScriptCommand };
            self.restrict([hole.number], hazard);
        }
    }
}

/// The delimiter of the `/address/` or the `s/pattern/replacement/` that is still open at the end of `script`.
fn open_delimiter(script: &str) -> Option<char> {
    let mut chars = script.chars();
    while let Some(c) = chars.next() {
        let (delimiter, sections) = match c {
            '/' => ('/', 1),
            's' | 'y' => (chars.next().filter(char::is_ascii_punctuation)?, 2),
            // The text to append, insert or change to runs to the end of its line.
            'a' | 'c' | 'i' => return (!chars.as_str().replace("\\\n", "").contains('\n')).then_some('\n'),
            // Addresses, flags, and the commands that take no text.
            _ if c.is_ascii_digit() || " \n;,!${}~+dDgGhHInNpPqx=".contains(c) => continue,
            _ => return None,
        };
        for _ in 0..sections {
            loop {
                match chars.next() {
                    None => return Some(delimiter),
                    Some('\\') => _ = chars.next()?,
                    Some(c) if c == delimiter => break,
                    Some(_) => {}
                }
            }
        }
    }
    None
}

//! Scans what follows a `$` or a backtick.

use super::scanner::{Lost, Quoting, Scanned, Scanner};
use super::words::{UNKNOWN, Word};
use crate::Hazard;
use crate::quote::{HOLE, is_name_char};

impl<'a> Scanner<'a> {
    pub fn dollar(&mut self, is_bare: bool, word: &mut Word<'a>) -> Scanned {
        word.text.push(UNKNOWN);
        // `$_` holds the last word of the command before.
        self.flow.sets_variable |= self.rest().starts_with('_') || self.rest().starts_with("{_");
        if self.eat("((") {
            self.double_parentheses()
        } else if self.eat("(") {
            self.substitution(word)
        } else if self.eat("[") {
            self.arithmetic('[', ']', word)
        } else if self.eat("{") {
            self.parameter(is_bare)
        } else {
            if !self.refuse_hole(word) && !self.eat("$") {
                self.at = self.code.len() - self.rest().trim_start_matches(is_name_char).len();
                self.name_end = Some(self.at);
            }
            Ok(())
        }
    }

    /// Reads the rest of `((...))`. Had it been two subshells, its inside would be read otherwise.
    pub fn double_parentheses(&mut self) -> Scanned {
        self.arithmetic('(', ')', &mut Word::default())?;
        if self.eat(")") { Ok(()) } else { Err(Lost) }
    }

    pub fn arithmetic(&mut self, open: char, close: char, word: &mut Word<'a>) -> Scanned {
        self.evaluates_variables = true;
        word.text.push(UNKNOWN);
        let (first, mut inside) = (self.places.len(), Word::default());
        self.group(open, close, &mut inside)?;
        self.confine(&inside, first, Hazard::Arithmetic);
        Ok(())
    }

    /// Reads up to the `close` that matches an `open` just read.
    pub fn group(&mut self, open: char, close: char, word: &mut Word<'a>) -> Scanned {
        self.nested(|scanner| {
            let mut depth = 1;
            while depth > 0 {
                let c = scanner.peek().ok_or(Lost)?;
                depth += i32::from(c == open) - i32::from(c == close);
                scanner.unquoted_part(word)?;
            }
            Ok(())
        })
    }

    /// Reads the rest of `${...}`.
    fn parameter(&mut self, is_bare: bool) -> Scanned {
        // `${ list; }` runs commands, from bash 5.3 on.
        if self.rest().starts_with([' ', '\t', '\n', '|']) {
            return Err(Lost);
        }
        let operator = self.rest().trim_start_matches('#').trim_start_matches(is_name_char);
        let operator =
            ["[@]", "[*]", "@", "*"].iter().find_map(|all| operator.strip_prefix(all)).unwrap_or(operator);
        let takes_text = operator.starts_with(['}', '#', '%', '/', '^', ','])
            || operator.strip_prefix(':').unwrap_or(operator).starts_with(['-', '=', '+', '?']);
        self.evaluates_variables |= !takes_text;
        self.flow.sets_variable |= operator.starts_with('=') || operator.starts_with(":=");
        // `${name@P}` runs the substitutions in the variable, as in a prompt.
        self.flow.runs_any_value |= operator.starts_with("P}") || operator.starts_with("@P}");

        let (first, mut inside) = (self.places.len(), Word::default());
        self.nested(|scanner| {
            while !scanner.eat("}") {
                let rest = scanner.rest();
                // In double quotes, whether a single quote quotes depends on the operator and on POSIX mode.
                let quoted = rest.strip_prefix('\'').and_then(|quoted| quoted.split('\'').next());
                let is_ambiguous =
                    !is_bare && quoted.is_some_and(|text| text.contains(['}', '"', '$', '`', '\\']));
                if rest.is_empty() || is_ambiguous || rest.starts_with("<(") || rest.starts_with(">(") {
                    return Err(Lost);
                }
                scanner.unquoted_part(&mut inside)?;
            }
            Ok(())
        })?;
        self.confine(&inside, first, if takes_text { Hazard::Expansion } else { Hazard::Arithmetic });
        Ok(())
    }

    /// Limits the holes of `inside` by `hazard`, and those of the commands in it to plain words.
    fn confine(&mut self, inside: &Word<'a>, first: usize, hazard: Hazard) {
        for hole in inside.hole_numbers() {
            self.places[hole].quoting = Quoting::Verbatim;
        }
        self.restrict(inside.hole_numbers(), hazard);
        self.restrict(first..self.places.len(), Hazard::Expansion);
    }

    /// Reads the rest of a command in backticks, which end wherever the next one stands, quoted or not.
    pub fn backticks(&mut self, word: &mut Word<'a>) -> Scanned {
        word.text.push(UNKNOWN);
        let mut escaped = false;
        let length = self.rest().find(|c| {
            let closes = c == '`' && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        });
        let inside = &self.rest()[..length.ok_or(Lost)?];
        let (first, end) = (self.places.len(), self.at + inside.len());
        // These lose a backslash before the command is parsed, so it is not the command that is seen here.
        if ![r"\\", r"\`", r"\$", "\\\""].iter().any(|pair| inside.contains(pair)) {
            self.until(end, |scanner| scanner.apart(Self::script))?;
        } else if inside.contains(HOLE) {
            return Err(Lost);
        }
        self.at = end + 1;
        self.restrict(first..self.places.len(), Hazard::Expansion);
        Ok(())
    }
}

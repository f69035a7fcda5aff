//! Scans lists of commands, and tells what each word is for.

use super::flow::Input;
use super::scanner::{Bare, Lost, Quoting, Scanned, Scanner, Style};
use super::words::{Position, UNKNOWN, Word, ends_word};
use crate::Hazard;
use crate::quote::HOLE;

/// Keywords after which a command can start.
const BEFORE_COMMAND: [&str; 13] =
    ["!", "{", "}", "do", "done", "elif", "else", "fi", "if", "then", "time", "until", "while"];

const NUMERIC_TESTS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];

/// What a word is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WordPurpose {
    CommandName,
    /// One of any number of words.
    Argument,
    /// Exactly one word: an assignment, or the target of a redirection.
    Operand,
}

/// What ended a list.
#[derive(PartialEq, Eq)]
enum End {
    Code,
    Parenthesis,
    CaseItem,
}

impl<'a> Scanner<'a> {
    pub fn script(&mut self) -> Scanned {
        if self.list()? == End::Code { Ok(()) } else { Err(Lost) }
    }

    /// Reads the rest of `$(...)` or `<(...)`.
    pub fn substitution(&mut self, word: &mut Word<'a>) -> Scanned {
        word.text.push(UNKNOWN);
        self.apart(Self::parenthesised)
    }

    /// Scans a command substitution. Bash's versions differ on here-documents that cross its edge.
    pub fn apart(&mut self, scan: impl FnOnce(&mut Self) -> Scanned) -> Scanned {
        let (start, outer) = (self.at, std::mem::take(&mut self.pending));
        let was_inside = std::mem::replace(&mut self.in_substitution, true);
        scan(self)?;
        if !self.pending.is_empty() || (!outer.is_empty() && self.code[start..self.at].contains('\n')) {
            return Err(Lost);
        }
        (self.pending, self.in_substitution) = (outer, was_inside);
        Ok(())
    }

    fn parenthesised(&mut self) -> Scanned {
        if self.nested(Self::list)? == End::Parenthesis { Ok(()) } else { Err(Lost) }
    }

    fn list(&mut self) -> Scanned<End> {
        let mut after_pipe = false;
        loop {
            self.skip_space()?;
            let is_piped = std::mem::take(&mut after_pipe);
            let shared_before = self.flow.shares_input;
            // Only a simple command keeps its input to itself.
            self.flow.shares_input |= is_piped;
            if self.peek().is_none() {
                return Ok(End::Code);
            } else if self.eat(")") {
                return Ok(End::Parenthesis);
            } else if self.eat(";;&") || self.eat(";;") || self.eat(";&") || self.is_at("esac") {
                return Ok(End::CaseItem);
            } else if self.eat("((") {
                self.double_parentheses()?;
            } else if self.eat("(") {
                self.skip_blanks();
                if self.peek() == Some(')') {
                    self.note_function();
                }
                self.parenthesised()?;
            } else if self.eat_keyword("[[") {
                self.condition()?;
            } else if self.eat_keyword("case") {
                self.nested(Self::case)?;
            } else if self.eat_keyword("for") || self.eat_keyword("select") {
                self.loop_head()?;
            } else if self.eat_keyword("function") {
                self.note_function();
                self.word(Position::Other)?;
            } else if self.is_at("coproc") || self.rest().starts_with("!(") {
                return Err(Lost);
            } else if !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
                after_pipe = true;
            } else if !(self.eat(";") || self.eat("||") || self.eat_ampersand() || self.eat_opening_keyword())
            {
                self.flow.shares_input = shared_before;
                self.simple_command(is_piped)?;
            }
        }
    }

    fn eat_ampersand(&mut self) -> bool {
        !self.rest().starts_with("&>") && self.eat("&")
    }

    /// A function gets its input and its parameters from wherever it is called.
    fn note_function(&mut self) {
        (self.flow.shares_input, self.flow.sets_variable) = (true, true);
    }

    fn eat_opening_keyword(&mut self) -> bool {
        let keyword = BEFORE_COMMAND.into_iter().find(|keyword| self.eat_keyword(keyword));
        if keyword == Some("time") {
            self.eat_keyword("-p");
        }
        keyword.is_some()
    }

    fn is_at(&self, keyword: &str) -> bool {
        self.rest().strip_prefix(keyword).is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.is_at(keyword) && self.eat(keyword);
        if found {
            self.skip_blanks();
        }
        found
    }

    /// Skips to the next token on this line.
    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.peek() == Some('#') {
            self.skip_to(
                self.rest().find('\n').map_or(self.code.len(), |end| self.at + end),
                Quoting::Comment,
            );
        }
    }

    /// Skips to the next token on any line.
    fn skip_space(&mut self) -> Scanned {
        self.skip_blanks();
        while self.eat("\n") {
            self.here_documents()?;
            self.skip_blanks();
        }
        Ok(())
    }

    /// The next word on this line, if a word is next.
    fn next_word(&mut self, position: Position) -> Scanned<Option<Word<'a>>> {
        self.skip_blanks();
        self.word(position).map(|word| (!word.raw.is_empty()).then_some(word))
    }

    fn simple_command(&mut self, is_piped: bool) -> Scanned {
        let (outer, documents_before) = (self.flow.input, self.pending.len());
        self.flow.input = Input { is_fed: is_piped || outer.is_fed, ..Input::default() };
        let mut words = Vec::new();
        loop {
            match self.next_word(if words.is_empty() { Position::Start } else { Position::Other })? {
                Some(word) if word.before_redirect && is_descriptor(word.raw) => {}
                Some(word) if words.is_empty() && word.is_assignment() => {
                    self.judge_assignment(&word);
                    self.settle(&word, WordPurpose::Operand);
                }
                Some(word) => words.push(word),
                None if self.redirection()? => {}
                None => break,
            }
        }
        self.judge(&words);
        let input = std::mem::replace(&mut self.flow.input, outer);
        self.pending.iter_mut().skip(documents_before).for_each(|body| body.is_code = input.document_is_code);
        // A redirection after `done`, `}` or `exec` is for other commands.
        let redirects_others = words.iter().all(|word| word.text == "exec");
        self.flow.shares_input |= redirects_others && ((input.is_fed && !outer.is_fed) || input.has_document);
        Ok(())
    }

    fn redirection(&mut self) -> Scanned<bool> {
        let operators = ["<<<", "<<-", "<<", "&>>", "&>", ">&", "<&", ">>", ">|", "<>", "<", ">"];
        let Some(operator) = operators.into_iter().find(|operator| self.eat(operator)) else {
            return Ok(false);
        };
        let target = self.next_word(Position::Other)?.ok_or(Lost)?;
        match operator {
            "<<" | "<<-" => self.flow.input.has_document = true,
            "<<<" | "<&" | "<>" => self.flow.input.is_fed = true,
            "<" => self.flow.input.is_fed |= target.text != "/dev/null",
            ">&" if is_descriptor(target.raw) => {}
            _ => self.flow.note_written_file(&target),
        }
        match operator {
            "<<" | "<<-" => self.expect_here_document(&target, operator == "<<-")?,
            // Bash expands this word twice when it turns out to name a file.
            ">&" | "<&" if is_descriptor(target.raw) => {}
            ">&" | "<&" => self.judge_code(&target),
            _ => self.settle(&target, WordPurpose::Operand),
        }
        Ok(true)
    }

    /// Reads the rest of `[[ ... ]]`. Values stay quoted there, so none becomes an operator or a pattern.
    fn condition(&mut self) -> Scanned {
        let mut previous = Word::default();
        loop {
            self.skip_space()?;
            if self.eat_keyword("]]") {
                return Ok(());
            }
            self.flow.sets_variable |= previous.raw == "=~";
            let position = if previous.raw == "=~" { Position::Regex } else { Position::Other };
            let Some(word) = self.next_word(position)? else {
                self.bump().ok_or(Lost)?;
                continue;
            };
            for (operator, operand) in [(&previous, &word), (&word, &previous)] {
                if NUMERIC_TESTS.contains(&operator.raw) {
                    self.evaluates_variables = true;
                    self.restrict(operand.hole_numbers(), Hazard::Arithmetic);
                }
            }
            if previous.raw == "-v" {
                self.evaluates_variables = true;
                self.restrict(word.hole_numbers(), Hazard::VariableName);
            }
            previous = word;
        }
    }

    /// Reads the rest of `case ... esac`, whose patterns end in a `)` that closes nothing.
    fn case(&mut self) -> Scanned {
        self.word(Position::Other)?;
        self.skip_space()?;
        if !self.eat_keyword("in") {
            return Err(Lost);
        }
        loop {
            self.skip_space()?;
            if self.eat_keyword("esac") {
                return Ok(());
            }
            self.eat("(");
            while self.next_word(Position::Other)?.is_some() || self.eat("|") {}
            if !self.eat(")") || self.list()? != End::CaseItem {
                return Err(Lost);
            }
        }
    }

    /// Reads `name in words` after `for` or `select`. A `((` is left for the caller.
    fn loop_head(&mut self) -> Scanned {
        if let Some(name) = self.next_word(Position::Other)? {
            self.judge_assignment(&name);
            self.skip_space()?;
            if self.eat_keyword("in") {
                while let Some(word) = self.next_word(Position::Other)? {
                    self.settle(&word, WordPurpose::Argument);
                }
            }
        }
        Ok(())
    }

    /// Reads the `(...)` of an array assignment.
    pub fn array(&mut self) -> Scanned {
        self.bump();
        self.has_arrays = true;
        self.nested(|scanner| {
            loop {
                scanner.skip_space()?;
                match scanner.next_word(Position::ArrayItem)? {
                    // Bash's versions disagree on whether this backslash escapes.
                    Some(word) if scanner.in_substitution && word.raw.contains('\\') => return Err(Lost),
                    Some(word) if word.raw.starts_with('[') => scanner.settle(&word, WordPurpose::Operand),
                    Some(word) => scanner.settle(&word, WordPurpose::Argument),
                    None => return if scanner.eat(")") { Ok(()) } else { Err(Lost) },
                }
            }
        })
    }

    /// Relaxes the quoting of a word's bare holes as far as its purpose allows.
    pub fn settle(&mut self, word: &Word<'a>, purpose: WordPurpose) {
        let alone = word.raw.len() == HOLE.len_utf8();
        let first_slash = word.text.find('/').unwrap_or(usize::MAX);
        for hole in &word.holes {
            let Quoting::Bare(bare) = &mut self.places[hole.number].quoting else { continue };
            let style = match hole.style {
                _ if word.before_redirect => Style::Always,
                Style::AsNeeded if purpose == WordPurpose::CommandName && hole.offset < first_slash => {
                    Style::CommandName { alone }
                }
                style => style,
            };
            let splits = purpose != WordPurpose::Operand && hole.style == Style::AsNeeded;
            *bare = Bare {
                splits,
                may_vanish: alone && purpose == WordPurpose::Argument && !word.before_redirect,
                style,
            };
        }
    }
}

fn is_descriptor(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

//! A bash command as the list of simple commands that it may run.

use brush_parser::ast::{
    self, AndOr, BinaryPredicate, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand,
    ExtendedTestExpr, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect, UnaryPredicate,
};

use super::limits::{MAX_COMMAND_NESTING, MAX_PART_BYTES, MAX_PARTS};
use super::screen::NOT_BASH;
use super::syntax::{self, ARITHMETIC, TOO_DEEP};
use super::variables;
use super::word::{Obstacle, Word};
use super::wrappers::{self, Inner};

const TOO_LARGE: Obstacle = "it has more than 1,000 parts, or 100,000 bytes in them";

/// Where a part stands.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    /// In a substitution or a subshell, or in the background, where wildcard rules do not reach.
    pub sealed: bool,
    /// Run by another part, as in `sudo x`. Restrictions apply to it; the grant is for the outer part.
    pub wrapped: bool,
    pub in_loop: bool,
    depth: usize,
}

/// One simple command.
#[derive(Debug, Default)]
pub(super) struct Part {
    /// Each variable's name, with the whole `name=value`.
    pub assignments: Vec<(String, Word)>,
    pub words: Vec<Word>,
    /// Files that redirections read and write.
    pub inputs: Vec<Word>,
    pub outputs: Vec<Word>,
    /// Whether a here-document or here-string holds a variable that may be secret.
    pub reads_environment: bool,
    pub place: Place,
    /// The parts after this one and before this index run only if it succeeded.
    pub guards_until: usize,
}

impl Part {
    /// Whether it may set this variable: by an assignment, or through `export`, `env` and the like.
    pub fn sets(&self, variable: &str) -> bool {
        let mut words = self.assignments.iter().map(|(_, word)| word).chain(&self.words);
        words.any(|word| word.value.strip_prefix(variable).is_some_and(|rest| rest.starts_with('=')))
    }
}

#[derive(Debug, Default)]
pub(super) struct Script {
    pub parts: Vec<Part>,
    /// Why it may run programs that are not among the parts.
    pub hidden: Option<Obstacle>,
    /// Why a program in it, such as `sh`, may run others that are not among the parts.
    pub opaque: Option<Obstacle>,
    /// Whether it defines a function, after which a name no longer says what runs.
    pub defines_function: bool,
    /// Whether what hides them is text that is not valid bash.
    pub is_invalid: bool,
    bytes: usize,
}

impl Script {
    pub fn parse(text: &str) -> Self {
        let mut script = Self::default();
        script.text(text, Place::default());
        script.is_invalid = script.hidden == Some(NOT_BASH);
        script
    }

    /// A command in a language that is not parsed.
    pub fn unparsed(why: Obstacle) -> Self {
        Self { hidden: Some(why), ..Self::default() }
    }

    /// The words of one simple command, without its assignments and redirections.
    pub fn words_of(command: &ast::SimpleCommand) -> Vec<Word> {
        Self::default().part_of(command, Place::default()).words
    }

    fn hide(&mut self, why: Obstacle) {
        self.hidden.get_or_insert(why);
    }

    fn text(&mut self, text: &str, place: Place) {
        if place.depth > MAX_COMMAND_NESTING {
            return self.hide(TOO_DEEP);
        }
        if self.bytes > MAX_PART_BYTES {
            return self.hide(TOO_LARGE);
        }
        match syntax::parse(text) {
            Ok(program) => program.complete_commands.iter().for_each(|list| self.list(list, place)),
            Err(why) => self.hide(why),
        }
    }

    fn list(&mut self, list: &ast::CompoundList, place: Place) {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            let sealed = place.sealed || matches!(separator, ast::SeparatorOperator::Async);
            self.chain(chain, Place { sealed, ..place });
        }
    }

    fn chain(&mut self, chain: &ast::AndOrList, place: Place) {
        let start = self.parts.len();
        chain.first.seq.iter().for_each(|command| self.command(command, place));
        let is_alone = matches!(chain.first.seq[..], [Command::Simple(_)]) && self.parts.len() == start + 1;
        let mut guards = is_alone && !chain.first.bang;
        for link in &chain.additional {
            let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = link;
            guards &= matches!(link, AndOr::And(_));
            pipeline.seq.iter().for_each(|command| self.command(command, place));
            if guards {
                self.parts[start].guards_until = self.parts.len();
            }
        }
    }

    fn command(&mut self, command: &Command, place: Place) {
        match command {
            Command::Simple(simple) => {
                let part = self.part_of(simple, place);
                self.push(part);
            }
            Command::Compound(compound, redirects) => {
                self.redirects(redirects.as_ref(), place);
                self.compound(compound, place);
            }
            Command::Function(function) => {
                self.defines_function = true;
                self.compared(&function.fname, place);
                self.redirects(function.body.1.as_ref(), place);
                self.compound(&function.body.0, place);
            }
            Command::ExtendedTest(test, redirects) => {
                self.redirects(redirects.as_ref(), place);
                self.test(&test.expr, place);
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, place: Place) {
        let in_loop = Place { in_loop: true, ..place };
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, place),
            CompoundCommand::Subshell(group) => self.list(&group.list, Place { sealed: true, ..place }),
            CompoundCommand::IfClause(clause) => {
                self.list(&clause.condition, place);
                self.list(&clause.then, place);
                for other in clause.elses.iter().flatten() {
                    other.condition.iter().chain([&other.body]).for_each(|list| self.list(list, place));
                }
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0, in_loop);
                self.list(&clause.1.list, in_loop);
            }
            CompoundCommand::ForClause(clause) => {
                let name = &clause.variable_name;
                if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                    self.hide("a loop's variable has no plain name");
                }
                let assignments = vec![(name.clone(), Word::unknown(&format!("{name}=")))];
                self.push(Part { assignments, place, ..Part::default() });
                self.implied(&[":"], clause.values.iter().flatten(), place);
                self.list(&clause.body.list, in_loop);
            }
            CompoundCommand::CaseClause(clause) => {
                self.compared(&clause.value, place);
                for item in &clause.cases {
                    item.patterns.iter().for_each(|pattern| self.compared(pattern, place));
                    item.cmd.iter().for_each(|list| self.list(list, place));
                }
            }
            // brush also takes `( ( x ) )` for arithmetic, though bash runs `x`.
            CompoundCommand::Arithmetic(_) | CompoundCommand::ArithmeticForClause(_) => {
                self.hide(ARITHMETIC);
            }
            CompoundCommand::Coprocess(_) => self.hide("it starts a coprocess"),
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr, place: Place) {
        use BinaryPredicate as Binary;
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.test(left, place);
                self.test(right, place);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => self.test(inner, place),
            ExtendedTestExpr::UnaryTest(predicate, word) => match predicate {
                UnaryPredicate::StringHasZeroLength | UnaryPredicate::StringHasNonZeroLength => {
                    self.compared(word, place);
                }
                _ => self.implied(&["test", &predicate.to_string()], [word], place),
            },
            ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                for word in [left, right] {
                    let is_number = word.value.trim_matches('"').chars().all(|c| c.is_ascii_digit());
                    match predicate {
                        Binary::FilesReferToSameDeviceAndInodeNumbers
                        | Binary::LeftFileIsNewerOrExistsWhenRightDoesNot
                        | Binary::LeftFileIsOlderOrDoesNotExistWhenRightDoes => {
                            self.implied(&["test", "-e"], [word], place);
                        }
                        Binary::StringExactlyMatchesPattern
                        | Binary::StringDoesNotExactlyMatchPattern
                        | Binary::StringMatchesRegex
                        | Binary::StringExactlyMatchesString
                        | Binary::StringDoesNotExactlyMatchString
                        | Binary::StringContainsSubstring
                        | Binary::LeftSortsBeforeRight
                        | Binary::LeftSortsAfterRight => self.compared(word, place),
                        _ if is_number || word.value == "$?" => {}
                        _ => self.hide("it has arithmetic on variables"),
                    }
                }
            }
        }
    }

    /// Notes a word that is only compared, so that nothing but its substitutions matters.
    fn compared(&mut self, word: &ast::Word, place: Place) {
        self.word(&word.value, &mut Part { place, ..Part::default() });
    }

    /// Notes syntax that does with its words what this simple command would.
    fn implied<'w>(
        &mut self,
        program: &[&str],
        words: impl IntoIterator<Item = &'w ast::Word>,
        place: Place,
    ) {
        let mut part =
            Part { words: program.iter().map(|w| Word::literal(w)).collect(), place, ..Part::default() };
        for word in words {
            let word = self.word(&word.value, &mut part);
            part.words.push(word);
        }
        self.push(part);
    }

    fn part_of(&mut self, command: &ast::SimpleCommand, place: Place) -> Part {
        let mut part = Part { place, ..Part::default() };
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            if let Item::AssignmentWord(assignment, whole) = item {
                let word = self.word(&whole.value, &mut part);
                part.assignments.push((assignment.name.to_string(), word));
            } else {
                self.item(item, &mut part);
            }
        }
        if let Some(name) = &command.word_or_name {
            let word = self.word(&name.value, &mut part);
            part.words.push(word);
        }
        command.suffix.iter().flat_map(|suffix| &suffix.0).for_each(|item| self.item(item, &mut part));
        part
    }

    fn item(&mut self, item: &Item, part: &mut Part) {
        let word = match item {
            Item::IoRedirect(redirect) => {
                // To brush, the `{name}` of `{name}>file` is an argument. Bash assigns to it.
                if part
                    .words
                    .last()
                    .is_some_and(|w| w.text.len() > 2 && w.text.starts_with('{') && w.text.ends_with('}'))
                {
                    self.hide("a redirection may assign to a variable");
                }
                return self.redirect(redirect, part);
            }
            Item::Word(word) | Item::AssignmentWord(_, word) => self.word(&word.value, part),
            Item::ProcessSubstitution(_, group) => {
                part.place.sealed = true;
                self.list(&group.list, part.place);
                Word::unknown(&item.to_string())
            }
        };
        part.words.push(word);
    }

    fn redirects(&mut self, redirects: Option<&ast::RedirectList>, place: Place) {
        let Some(redirects) = redirects else { return };
        let mut part = Part { place, ..Part::default() };
        redirects.0.iter().for_each(|redirect| self.redirect(redirect, &mut part));
        self.push(part);
    }

    fn redirect(&mut self, redirect: &IoRedirect, part: &mut Part) {
        match redirect {
            IoRedirect::File(descriptor, kind, IoFileRedirectTarget::Filename(file)) => {
                let file = self.word(&file.value, part);
                if matches!(kind, IoFileRedirectKind::Read | IoFileRedirectKind::ReadAndWrite) {
                    part.inputs.push(file.clone());
                }
                // After `1<file`, `>/dev/stdout` opens that file for writing.
                if !matches!(kind, IoFileRedirectKind::Read) || matches!(descriptor, Some(1 | 2)) {
                    part.outputs.push(file);
                }
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Duplicate(target)) => {
                if matches!(target.value.as_str(), "1" | "2" | "-") {
                    return;
                }
                // Bash takes `>&word` as a file if it is no number, and then expands the word again.
                let file = self.word(&target.value, part);
                let is_number = file.value.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit());
                let is_plain = file.value.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
                if is_number || !is_plain {
                    self.hide("it redirects to an unusual descriptor");
                }
                if !is_number {
                    part.outputs.push(if is_plain { file } else { Word::unknown(&file.value) });
                }
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_)) => {}
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, group)) => {
                part.place.sealed = true;
                self.list(&group.list, part.place);
            }
            IoRedirect::OutputAndError(file, _) => {
                let file = self.word(&file.value, part);
                part.outputs.push(file);
            }
            IoRedirect::HereString(_, text) => {
                part.reads_environment |= self.word(&text.value, part).reads_environment
            }
            IoRedirect::HereDocument(_, document) if document.requires_expansion => {
                let text = &document.doc.value;
                part.reads_environment |=
                    self.expanded(text, Word::read_document(text), part).reads_environment;
            }
            IoRedirect::HereDocument(..) => {}
        }
    }

    fn word(&mut self, text: &str, part: &mut Part) -> Word {
        self.expanded(text, Word::read(text), part)
    }

    fn expanded(&mut self, text: &str, word: Result<Word, Obstacle>, part: &mut Part) -> Word {
        let mut word = word.unwrap_or_else(|why| {
            self.hide(why);
            Word::unknown(text)
        });
        for script in std::mem::take(&mut word.scripts) {
            part.place.sealed = true;
            self.text(&script, Place { depth: part.place.depth + 1, ..part.place });
        }
        word
    }

    /// Adds a part, then whatever it runs in turn.
    fn push(&mut self, part: Part) {
        self.bytes += part.words.iter().map(|word| word.text.len() + 1).sum::<usize>();
        if self.parts.len() >= MAX_PARTS || self.bytes > MAX_PART_BYTES {
            return self.hide(TOO_LARGE);
        }
        if part.assignments.iter().any(|(name, _)| variables::is_evaluated(name)) {
            self.hide("it sets a variable that bash evaluates");
        }
        let place = Place { wrapped: true, depth: part.place.depth + 1, ..part.place };
        let inner = wrappers::inner(&part.words);
        let is_launcher = wrappers::is_launcher(&part.words);
        let hidden_before = self.hidden;
        self.parts.push(part);
        match inner {
            Ok(inner) if !inner.is_empty() && place.depth > MAX_COMMAND_NESTING => self.hide(TOO_DEEP),
            Ok(inner) => inner.into_iter().for_each(|inner| match inner {
                Inner::Command(words) => self.push(Part { words, place, ..Part::default() }),
                Inner::Script(text) => self.text(&text, place),
            }),
            Err(why) => self.hide(why),
        }
        // A rule on a launcher covers whatever it runs, understood or not.
        if is_launcher && hidden_before.is_none() && self.hidden != Some(TOO_LARGE) {
            self.opaque = self.opaque.or(self.hidden.take());
        }
    }
}

//! Which commands only read, judged on their options. Whatever is not listed needs a rule.

mod find;
mod git;
mod sed;
mod table;
mod writers;

use skillrack_model::runners::program_name;

use self::table::{Operands, PROGRAMS};
use crate::options::{Arguments, Options, is_listed};
use crate::repository::GitUse;
use crate::shell::word::{Kind, Word};

/// Programs for which `--version` alone is known to do nothing else.
const VERSIONED: &str = "bash find git grep jq rg sed";
/// The same, but version managers let a file in the project choose which program answers.
const VERSIONED_BY_PROJECT: &str = "node python python3";
/// Programs that tell of files without showing what is in them.
const SHOW_NO_CONTENTS: &str = "[ cd du find git ls readlink realpath stat test tree";

/// How much a program reads below the folders that it is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Search {
    #[default]
    None,
    Files,
    /// It also follows links, to files and to folders.
    FilesAndLinks,
}

/// How a command uses git.
#[derive(Debug)]
pub(crate) struct Git {
    pub git_use: GitUse,
    /// Where it looks for its repository, if that is known.
    pub folder: Option<Word>,
}

/// What a simple command reads, and why it may do more than that.
#[derive(Debug, Default)]
pub(crate) struct Reading {
    /// Whether the program is one of those described here.
    pub is_known: bool,
    /// Why it is not read-only, wherever its paths lead.
    pub objection: Option<String>,
    /// The files and folders that it reads.
    pub paths: Vec<Word>,
    /// Whether it may print what those files hold.
    pub shows_contents: bool,
    pub search: Search,
    /// Whether it opens the entries of those folders, following links.
    pub opens_entries: bool,
    /// Words that may be paths, to which restrictions apply.
    pub mentions: Vec<Word>,
    /// Whether it opens files at all, so that any word that is not understood may name one.
    pub may_open_any_word: bool,
    /// The files that it writes or removes.
    pub changed_files: Vec<Word>,
    /// Whether it only reads in a trusted project.
    pub needs_trust: bool,
    pub git: Option<Git>,
}

impl Reading {
    pub fn of(words: &[Word]) -> Self {
        let mut reading = Self { is_known: true, ..Self::default() };
        let [program, arguments @ ..] = words else { return reading };
        // `./cat` is not cat, but a restriction on what it is handed still holds.
        let name = program.value.rsplit('/').next().unwrap_or("");
        if name != program.value || !program.is_literal() || (name != "git" && program_name(name) == "git") {
            reading.object("a program given by its path needs a rule");
        }
        reading.shows_contents = !is_listed(SHOW_NO_CONTENTS, name);
        reading.may_open_any_word = true;
        reading.changed_files = writers::changed_files(name, arguments);
        match (name, arguments) {
            (_, [only]) if only.value == "--version" && is_listed(VERSIONED, name) => {}
            (_, [only]) if is_listed(VERSIONED_BY_PROJECT, name) && is_version_option(name, only) => {
                reading.needs_trust = true
            }
            ("docker", [listing, rest @ ..]) if is_listed("ps images", &listing.value) => {
                reading.listed(name, table::DOCKER_LISTING, Operands::Text, rest)
            }
            ("echo" | "printf" | "true" | "false" | ":" | "basename" | "dirname", _) => {
                reading.text(name, arguments)
            }
            ("test" | "[", _) => reading.test(arguments),
            ("cd", [folder]) if folder.is_literal() && !folder.value.starts_with('-') => {
                reading.paths.push(folder.clone())
            }
            ("find", _) => find::read(arguments, &mut reading),
            _ if program_name(name) == "git" => git::read(arguments, &mut reading),
            _ => match PROGRAMS.iter().find(|(known, ..)| *known == name) {
                Some((_, options, operands)) => reading.listed(name, *options, *operands, arguments),
                None => {
                    reading.is_known = false;
                    reading.object(format!("{name} is not known to only read"));
                }
            },
        }
        reading
    }

    fn object(&mut self, why: impl Into<String>) {
        self.objection.get_or_insert_with(|| why.into());
    }

    fn object_to(&mut self, word: &Word) {
        self.object(format!("with {} it is not known to only read", word.text));
    }

    fn arguments<'w>(&mut self, options: Options, words: &'w [Word]) -> Arguments<'w> {
        let mut arguments = options.read(words);
        if let Some(word) = arguments.unknown {
            self.object_to(word);
        }
        self.paths.append(&mut arguments.files);
        arguments
    }

    /// A program that only prints its arguments.
    fn text(&mut self, name: &str, words: &[Word]) {
        self.may_open_any_word = false;
        // `printf -v` and `%n` assign to a variable.
        if let ("printf", [format, rest @ ..]) = (name, words) {
            let format = if format.value == "--" { rest.first().unwrap_or(format) } else { format };
            let mut conversions = format.value.split('%').skip(1);
            let assigns = conversions
                .any(|c| c.trim_start_matches(|c| "0123456789.*#'+- hjlLtz".contains(c)).starts_with('n'));
            if assigns || format.value.starts_with("-v") || !format.is_literal() {
                self.object_to(format);
            }
        }
        for word in words {
            if word.reads_environment {
                self.object("it reads the environment");
            } else if word.kind == Kind::UnknownMany {
                self.object(format!("{} is not quoted, so it may expand to the names of files", word.text));
            }
        }
    }

    fn test(&mut self, words: &[Word]) {
        // In any other form, an error message may show the variable's value.
        let values: Vec<_> =
            words.iter().map(|word| word.value.as_str()).filter(|&value| value != "]").collect();
        let only_compares = matches!(values[..], [_] | ["-n" | "-z", _] | [_, "=" | "==" | "!=", _]);
        if !only_compares && words.iter().any(|word| word.reads_environment) {
            self.object("it reads the environment");
        }
        for (at, word) in words.iter().enumerate() {
            let operator = word.value.strip_prefix('-').unwrap_or("");
            if !word.is_literal() && word.kind != Kind::Unknown || matches!(operator, "v" | "R") {
                self.object_to(word);
            } else if matches!(operator, "nt" | "ot" | "ef") {
                self.paths
                    .extend(words.get(at.saturating_sub(1)).into_iter().chain(words.get(at + 1)).cloned());
            } else if operator.len() == 1 && !"nzot".contains(operator) {
                self.paths.extend(words.get(at + 1).cloned());
            }
        }
    }

    fn listed(&mut self, name: &str, options: Options, kind: Operands, words: &[Word]) {
        let arguments = self.arguments(options, words);
        let mut operands = &arguments.operands[..];
        let mut script = None;
        if matches!(kind, Operands::ScriptThenFiles) && !arguments.has(table::script_options(name)) {
            script = operands.split_off_first().copied();
            script.iter().filter(|word| !word.is_literal()).for_each(|word| self.object_to(word));
        }
        let is_allowed = |word: &Word| match kind {
            Operands::Files | Operands::ScriptThenFiles => true,
            Operands::OneFile => {
                word.is_literal()
                    && words.last().is_some_and(|last| std::ptr::eq(last, word))
                    && operands.len() == 1
            }
            Operands::Text => word.is_literal(),
            Operands::Names => word.is_literal() && !word.value.contains('/'),
            Operands::Format => word.is_literal() && word.value.starts_with('+'),
            Operands::Letters(letters) => {
                word.is_literal() && word.value.chars().all(|c| letters.contains(c))
            }
            Operands::None => false,
        };
        operands.iter().filter(|word| !is_allowed(word)).for_each(|word| self.object_to(word));
        if matches!(kind, Operands::Files | Operands::OneFile | Operands::ScriptThenFiles) {
            self.paths.extend(operands.iter().map(|&word| word.clone()));
            // Wherever it stands, a word that may split may add files.
            self.paths.extend(words.iter().filter(|word| word.kind == Kind::UnknownMany).cloned());
        }
        let script = script.map(|word| word.value.as_str());
        match name {
            "grep" | "egrep" | "fgrep" | "rg" | "diff" => {
                self.search = search_of(name, &arguments, words);
                self.opens_entries = name == "diff";
            }
            "strings" if words.iter().any(|word| word.value.starts_with('@')) => {
                self.object("it takes its options from a file")
            }
            "lsof" if !arguments.has("i") => self.object("it lists the files of other programs"),
            "command" if !arguments.has("v V") => self.object("it runs another program"),
            "sed" if !arguments.values("e expression").chain(script).all(sed::only_prints) => {
                self.object("its script is not known to only print");
            }
            "jq" if script.is_some_and(reaches_beyond_input) => {
                self.object("its filter may read the environment or a module")
            }
            _ => {}
        }
        // An option that is not known may have taken what looks like an operand.
        let searches = self.search != Search::None && name != "diff";
        if (operands.is_empty() || (searches && arguments.may_hide_operands))
            && (searches || matches!(name, "ls" | "du" | "tree"))
        {
            self.paths.push(Word::literal("."));
        }
    }
}

fn is_version_option(program: &str, word: &Word) -> bool {
    word.value == "--version" || word.value == if program == "node" { "-v" } else { "-V" }
}

/// How far `grep`, `rg` or `diff` searches. Options that are not known count for what they may be.
fn search_of(name: &str, arguments: &Arguments<'_>, words: &[Word]) -> Search {
    let has = |letters: &[char], long_starts: &[&str]| {
        let options = words.iter().map(|word| word.value.as_str()).take_while(|word| *word != "--");
        arguments.unknown.is_some()
            && options.filter_map(|word| word.strip_prefix('-')).any(|option| {
                match option.strip_prefix('-') {
                    Some(long) => long_starts.iter().any(|start| long.starts_with(start)),
                    None => option.contains(letters),
                }
            })
    };
    match name {
        "diff" if has(&['r'], &["rec"]) => Search::FilesAndLinks,
        "diff" => Search::None,
        "rg" if has(&['L'], &["follow"]) => Search::FilesAndLinks,
        "rg" => Search::Files,
        _ if has(&['R', 'S'], &["der"]) => Search::FilesAndLinks,
        _ if arguments.has("r recursive") || has(&['r', 'd'], &["rec", "di"]) => Search::Files,
        _ => Search::None,
    }
}

/// Whether a jq filter names a builtin that reads anything but its input.
fn reaches_beyond_input(filter: &str) -> bool {
    let mut names = filter.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.');
    names.any(|name| {
        matches!(name.split('.').next(), Some("env" | "ENV" | "import" | "include" | "modulemeta"))
    })
}

//! Programs and builtins that run other commands.

use skillrack_model::runners::{Runner, Wrapper, is_shell, program_name, runners, wrapper_named};

use super::limits::MAX_COMMAND_NESTING;
use super::variables;
use super::word::{Kind, Obstacle, Word};
use crate::options::{Options, is_listed};

const UNKNOWN_PROGRAM: Obstacle = "which program it runs is known only when it runs";
const EVALUATES: Obstacle = "a builtin in it evaluates text as code";

/// What a command runs in turn.
pub(super) enum Inner {
    Command(Vec<Word>),
    Script(String),
}

/// Builtins that run or store code in ways that are not followed, and keywords that were not parsed as such.
const NOT_FOLLOWED: &str = "alias bind compgen complete enable fc hash let mapfile readarray jobs \
    -- ! [[ case coproc do elif else for function if select then until while";

/// The commands that a simple command runs in turn, or why they cannot be known.
pub(super) fn inner(words: &[Word]) -> Result<Vec<Inner>, Obstacle> {
    let [program, arguments @ ..] = words else { return Ok(Vec::new()) };
    // Bash reads on from `name[` to a `]`, across blanks, and evaluates what is between.
    if !program.is_literal()
        || (program.value.contains('[') && program.text.starts_with(|c: char| c.is_alphabetic() || c == '_'))
    {
        return Err(UNKNOWN_PROGRAM);
    }
    let name = program_name(&program.value);
    if let Some(wrapper) = wrapper_named(&name) {
        return wrapped(&name, wrapper, arguments);
    }
    match name.as_str() {
        "eval" => joined(arguments.iter().skip_while(|word| word.value == "--")),
        "trap" => joined(arguments.iter().find(|word| word.value != "--")),
        "find" => find_actions(arguments),
        "git" => Ok(git_subcommand(program, arguments)),
        "source" | "." => {
            script_file(&arguments[arguments.iter().take_while(|word| word.value == "--").count()..])
        }
        _ if is_shell(&name) => shell(arguments),
        _ if is_listed(NOT_FOLLOWED, &name)
            || runners(&name).any(|runner| matches!(runner, Runner::Launcher)) =>
        {
            Err("it runs commands in a way that is not followed")
        }
        _ if variables::evaluates_names(&name, arguments) => Err(EVALUATES),
        _ => Ok(Vec::new()),
    }
}

/// Whether this is a program, not a builtin, whose job is to run others and that always needs a rule of its own.
pub(super) fn is_launcher(words: &[Word]) -> bool {
    let Some(program) = words.first().filter(|word| word.is_literal() && !word.value.contains('[')) else {
        return false;
    };
    let name = program_name(&program.value);
    runners(&name).any(|runner| matches!(runner, Runner::Wrapper(_) | Runner::Shell | Runner::Launcher))
        && !is_listed("builtin command exec time", &name)
        && look_through(words).is_none()
}

/// The command behind a wrapper that a grant looks through.
pub(super) fn look_through(words: &[Word]) -> Option<Vec<Word>> {
    let [program, first, ..] = words else { return None };
    // `timeout2` may be any program, which is a reason to restrict what follows it but not to grant it.
    let is_transparent = wrapper_named(&program.value).is_some_and(|wrapper| wrapper.is_transparent)
        && program.value.chars().all(char::is_alphabetic);
    let has_options = first.value.starts_with('-');
    if !is_transparent || (program.value == "xargs" && has_options) {
        return None;
    }
    let Inner::Command(command) = inner(words).ok()?.pop()? else { return None };
    // The keyword `time` may be followed by assignments.
    let skipped = &words[..words.len().saturating_sub(command.len())];
    (program.value != "time" || !skipped.iter().any(|word| word.value.contains('='))).then_some(command)
}

/// Whether this runs or deletes things that a wildcard rule on its name was surely not meant to cover.
pub(super) fn needs_exact_rule(words: &[Word]) -> bool {
    let [program, arguments @ ..] = words else { return false };
    match program_name(&program.value).as_str() {
        "flock" | "ionice" | "setsid" | "watch" => true,
        "find" => arguments.iter().any(|word| is_find_action(word) || word.value == "-delete"),
        _ => false,
    }
}

fn wrapped(name: &str, wrapper: Wrapper, words: &[Word]) -> Result<Vec<Inner>, Obstacle> {
    let (arguments, rest) = Options::new(wrapper.short, wrapper.long).read_leading(words);
    if name == "command" && arguments.has("v V") {
        return Ok(Vec::new());
    }
    let is_assignment = |word: &&Word| word.value.contains('=') || word.value == "-";
    let assignments = if matches!(name, "env" | "sudo" | "time") {
        rest.iter().take_while(is_assignment).count()
    } else {
        0
    };
    let (skipped, command) = rest.split_at(rest.len().min(wrapper.operands + assignments));
    let is_one_known_word = |word: &Word| {
        let variable = word.value.split('=').next().unwrap_or("");
        word.is_literal() || (word.kind == Kind::Unknown && assignments > 0 && !variable.contains(['$', '`']))
    };
    let is_option = command.first().is_some_and(|word| word.value.starts_with('-'));
    if arguments.unknown.is_some() || is_option || !skipped.iter().all(is_one_known_word) {
        return Err(UNKNOWN_PROGRAM);
    }
    if skipped.iter().any(|word| variables::is_evaluated(word.value.split('=').next().unwrap_or(""))) {
        return Err(EVALUATES);
    }
    let command = match (name, arguments.values("I").last()) {
        _ if command.is_empty() => return Ok(Vec::new()),
        ("watch", _) => return joined(command),
        // A later option can cancel `-I`, and then the input is appended after all.
        ("xargs", Some(placeholder)) => [filled(command, placeholder), vec![Word::unknown("$@")]].concat(),
        ("xargs", None) => [command, &[Word::unknown("$@")]].concat(),
        _ => command.to_vec(),
    };
    Ok(vec![Inner::Command(command)])
}

/// Marks the words in which a placeholder will be replaced.
fn filled(command: &[Word], placeholder: &str) -> Vec<Word> {
    let fill =
        |word: &Word| if word.value.contains(placeholder) { Word::unknown(&word.text) } else { word.clone() };
    command.iter().map(fill).collect()
}

fn joined<'w>(words: impl IntoIterator<Item = &'w Word>) -> Result<Vec<Inner>, Obstacle> {
    let values = words.into_iter().map(|word| word.is_literal().then_some(word.value.as_str()));
    let values: Vec<_> = values.collect::<Option<_>>().ok_or(UNKNOWN_PROGRAM)?;
    Ok(vec![Inner::Script(values.join(" "))])
}

fn shell(words: &[Word]) -> Result<Vec<Inner>, Obstacle> {
    let (arguments, rest) =
        Options::new("ceflnuvxo:", "login noprofile norc posix version").read_leading(words);
    match rest.first() {
        _ if arguments.unknown.is_some() => Err(UNKNOWN_PROGRAM),
        Some(word) if word.value.starts_with(['+', '-']) => Err(UNKNOWN_PROGRAM),
        _ if arguments.has("version") => Ok(Vec::new()),
        script if arguments.has("c") => joined(script),
        _ => script_file(rest),
    }
}

/// A script file is a program like any other, but one that arrives through a pipe is not.
fn script_file(words: &[Word]) -> Result<Vec<Inner>, Obstacle> {
    let is_pipe = |path: &str| path.split('/').any(|name| matches!(name, "stdin" | "fd"));
    let file = words.first().filter(|file| file.is_literal() && !is_pipe(&file.value));
    file.map(|_| vec![Inner::Command(words.to_vec())])
        .ok_or("a shell in it reads its commands from a pipe or an unknown file")
}

fn is_find_action(word: &Word) -> bool {
    matches!(word.value.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir")
}

fn find_actions(words: &[Word]) -> Result<Vec<Inner>, Obstacle> {
    let is_pattern = |pair: &[Word]| {
        pair[1].kind == Kind::Unknown && matches!(pair[0].value.as_str(), "-name" | "-iname" | "-path")
    };
    // An unknown word may be `-exec`.
    if words.first().is_some_and(Word::is_unknown)
        || words.windows(2).any(|pair| pair[1].is_unknown() && !is_pattern(pair))
    {
        return Err(UNKNOWN_PROGRAM);
    }
    let starts: Vec<_> = (0..words.len()).filter(|&at| is_find_action(&words[at])).collect();
    if starts.len() > MAX_COMMAND_NESTING {
        return Err(UNKNOWN_PROGRAM);
    }
    let action = |start: usize| {
        let ends =
            |&at: &usize| words[at].value == ";" || (words[at].value == "+" && words[at - 1].value == "{}");
        let end = (start + 1..words.len()).find(ends).unwrap_or(words.len());
        Inner::Command(filled(&words[start + 1..end], "{}"))
    };
    Ok(starts.into_iter().map(action).collect())
}

/// `git -C x push` as `git push`, so that a restriction on the subcommand holds.
fn git_subcommand(git: &Word, words: &[Word]) -> Vec<Inner> {
    let mut rest = words;
    while let [option, after @ ..] = rest
        && option.value.starts_with('-')
    {
        let takes_value = matches!(
            option.value.as_str(),
            "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace" | "--config-env"
        );
        let (value, after) = after.split_at(after.len().min(takes_value.into()));
        // A word that may split may hold the subcommand.
        if value.iter().chain([option]).any(|word| word.kind == Kind::UnknownMany) {
            return vec![Inner::Command(vec![git.clone(), Word::unknown("$@")])];
        }
        rest = after;
    }
    let had_options = rest.len() < words.len();
    had_options.then(|| Inner::Command([std::slice::from_ref(git), rest].concat())).into_iter().collect()
}

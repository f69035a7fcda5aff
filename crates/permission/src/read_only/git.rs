//! The forms of `git` that only read the repository.

use super::{Git, Reading, Search};
use crate::options::{Arguments, Options};
use crate::repository::GitUse;
use crate::shell::word::Word;

/// Choosing commits and showing changes, for `log`, `show`, `diff` and their kin.
const HISTORY: Options = Options::new(
    "#psuwbzirgRWEFn:U?M?C?S:G:",
    "oneline graph all branches? tags? remotes? decorate? no-decorate format? pretty? abbrev? abbrev-commit date: \
     relative-date max-count: skip: since: after: until: before: author: committer: grep: invert-grep all-match \
     regexp-ignore-case merges no-merges first-parent reverse topo-order date-order follow left-right cherry-pick \
     ancestry-path not count parents no-walk? simplify-by-decoration patch no-patch stat? shortstat numstat dirstat? \
     compact-summary summary name-only name-status raw diff-filter: unified? cached staged merge-base check quiet \
     exit-code color? no-color color-words? word-diff? find-renames? no-renames ignore-all-space ignore-space-change \
     ignore-blank-lines function-context minimal patience histogram relative? no-ext-diff no-textconv no-prefix \
     no-commit-id root",
);

const BRANCH: Options = Options::new(
    "arvli",
    "all remotes verbose list show-current contains: no-contains: merged? no-merged? points-at: sort: format: color? no-color column?",
);
const TAG: Options =
    Options::new("lin?", "list contains: no-contains: merged? no-merged? points-at: sort: format: column?");
const CONFIG: Options = Options::new(
    "lz",
    "get get-all get-regexp list local bool int type: default: null name-only show-origin show-scope",
);

/// Subcommands that only read, whatever their operands.
const READERS: &[(&str, Options)] = &[
    ("blame", Options::new("bceflnpstwL:M?C?", "porcelain line-porcelain date: show-email")),
    ("cat-file", Options::new("tspe", "")),
    ("check-ignore", Options::new("qvn", "quiet verbose")),
    ("count-objects", Options::new("vH", "verbose human-readable")),
    (
        "describe",
        Options::new(
            "",
            "tags all always long abbrev? dirty? exact-match first-parent contains match: exclude:",
        ),
    ),
    ("diff", HISTORY),
    ("diff-tree", HISTORY),
    ("for-each-ref", Options::new("", "format: sort: count: contains: merged? no-merged? points-at:")),
    (
        "grep",
        Options::new(
            "inlLcwvhHIEFPoqe:A:B:C:",
            "cached count line-number ignore-case name-only files-with-matches",
        ),
    ),
    ("log", HISTORY),
    (
        "ls-files",
        Options::new(
            "cdmoiskutvz",
            "cached deleted modified others ignored stage unmerged exclude-standard directory error-unmatch full-name eol",
        ),
    ),
    ("ls-tree", Options::new("drtlz", "name-only long full-name full-tree abbrev?")),
    ("merge-base", Options::new("a", "all is-ancestor fork-point octopus")),
    ("name-rev", Options::new("", "name-only tags always")),
    ("rev-list", HISTORY),
    (
        "rev-parse",
        Options::new(
            "q",
            "abbrev-ref? short? verify quiet symbolic symbolic-full-name show-toplevel show-prefix show-cdup git-dir git-common-dir absolute-git-dir is-inside-work-tree is-inside-git-dir is-bare-repository is-shallow-repository",
        ),
    ),
    (
        "shortlog",
        Options::new("#sne", "summary numbered email all since: after: until: before: author: no-merges"),
    ),
    ("show", HISTORY),
    ("show-ref", Options::new("dsq", "heads tags head verify hash? quiet")),
    (
        "status",
        Options::new(
            "sbzu?",
            "short branch long porcelain? untracked-files? ignored? show-stash ahead-behind no-renames",
        ),
    ),
    ("version", Options::new("", "")),
];

pub(super) fn read(words: &[Word], reading: &mut Reading) {
    let (global, rest) = Options::new("PC<c:", "no-pager no-optional-locks").read_leading(words);
    global.unknown.into_iter().for_each(|word| reading.object_to(word));
    if global.has("c") {
        reading.object("`-c` can make git run a program");
    }
    let is_elsewhere = global.unknown.is_some() || global.values("c").any(|it| it.starts_with("safe."));
    let folder = match &global.files[..] {
        _ if is_elsewhere => None,
        [] => Some(Word::literal(".")),
        [folder] => Some(folder.clone()).filter(|folder| !folder.is_unknown()),
        _ => None,
    };
    read_subcommand(rest, reading);
    let is_reader = |word: &Word| READERS.iter().any(|(name, _)| *name == word.value);
    let only_reads = reading.objection.is_none() || rest.first().is_some_and(is_reader);
    reading.git = Some(Git { git_use: if only_reads { GitUse::Reading } else { GitUse::Changing }, folder });
}

fn read_subcommand(rest: &[Word], reading: &mut Reading) {
    let [subcommand, rest @ ..] = rest else { return reading.object("git has no subcommand") };
    // These formats run gpg.
    let verifies = |word: &&Word| {
        ["%G", "%+G", "%-G", "% G", "signature"]
            .iter()
            .any(|code| word.value.contains(code) && word.value.contains('%'))
    };
    rest.iter().filter(|word| verifies(word) || word.is_unknown()).for_each(|word| reading.object_to(word));

    let name = subcommand.value.as_str();
    if let Some((_, options)) = READERS.iter().find(|(known, _)| *known == name) {
        let arguments = reading.arguments(*options, rest);
        if name == "grep" || rest.iter().any(|word| word.value == "--no-index") {
            (reading.search, reading.shows_contents) = (Search::Files, true);
        }
        return operands(&arguments, reading);
    }
    let verb = rest.first().map_or("", |word| word.value.as_str());
    let only_reads = match (name, verb) {
        ("branch" | "tag", _) => {
            let arguments = reading.arguments(if name == "branch" { BRANCH } else { TAG }, rest);
            arguments.operands.is_empty() || arguments.has("l list merged no-merged")
        }
        ("config", _) => {
            let arguments = reading.arguments(CONFIG, rest);
            // git takes any option after the key for a value to set.
            let is_key_last = |key: &Word| rest.last().is_some_and(|last| std::ptr::eq(last, key));
            match arguments.operands[..] {
                // The user's own configuration lies outside the readable folders, and may hold tokens.
                _ if arguments.has("l list get-regexp") && !arguments.has("local") => false,
                [] => arguments.has("l list"),
                [key] => {
                    key.is_literal()
                        && is_key_last(key)
                        && (key.value.contains('.') || arguments.has("get-regexp"))
                }
                _ => false,
            }
        }
        ("remote", "get-url") => {
            reading.arguments(Options::new("", "push all"), &rest[1..]).operands.len() == 1
        }
        ("remote", _) => reading.arguments(Options::new("v", "verbose"), rest).operands.is_empty(),
        ("symbolic-ref", _) => {
            matches!(reading.arguments(Options::new("q", "short quiet"), rest).operands[..], [name] if name.is_literal())
        }
        ("stash", "list" | "show") | ("reflog", "show") => {
            let arguments = reading.arguments(HISTORY, &rest[1..]);
            operands(&arguments, reading);
            true
        }
        ("reflog", _) => reading.arguments(HISTORY, rest).operands.is_empty(),
        ("worktree", "list") => {
            reading.arguments(Options::new("v", "porcelain"), &rest[1..]).operands.is_empty()
        }
        ("bisect", "log") => rest.len() == 1,
        _ => false,
    };
    if !only_reads {
        reading.object(format!("this form of git {name} is not known to only read"));
    }
}

/// Any operand may be a path: given one outside the repository, `git diff` compares plain files.
fn operands(arguments: &Arguments<'_>, reading: &mut Reading) {
    for &word in arguments.operands.iter().filter(|word| !word.is_unknown()) {
        reading.paths.push(word.clone());
        reading.mentions.extend(word.value.rsplit_once(':').map(|(_, path)| Word::literal(path)));
    }
    // Git expands a pattern among its paths by itself, at any depth.
    let is_pattern = |word: &&Word| word.is_unknown() || word.value.contains(['*', '?', '[', ':']);
    let names_files = arguments.operands.len() > 1 && !arguments.operands[1..].iter().any(is_pattern);
    if reading.search != Search::None && !names_files {
        reading.paths.push(Word::literal("."));
    }
}

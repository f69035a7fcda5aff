//! Links and commands that name a file which the skill does not have.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use skillrack::{Diagnostic, Session};

use super::markdown::Markdown;
use crate::finding::quoted;
use crate::subject::{Mark, Subject};

const CODE: &str = "missing-file";
const SKILL_DIR: &str = "CLAUDE_SKILL_DIR";
const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";
const SCRIPT_EXTENSIONS: [&str; 9] = ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "ps1"];
/// How many names of a folder are compared with a missing one.
const MAX_NEIGHBOURS: usize = 1000;

pub(super) async fn check(subject: &Subject<'_>, markdown: &Markdown, session: &Session) {
    // A command has no folder, so its links are about whichever project it runs in.
    if markdown.links.is_empty() || subject.inspection.folder.is_none() && subject.skill.folder().is_none() {
        return;
    }
    let listed = match subject.skill.folder() {
        Some(_) => None,
        None => Some(session.files(subject.skill).await.unwrap_or_default()),
    };
    let listed: HashSet<_> =
        listed.iter().flatten().flat_map(|file| Path::new(&file.path).ancestors()).collect();
    let mut seen = HashSet::new();
    for (target, span) in &markdown.links {
        let Some(path) = local_path(subject, target).filter(|path| seen.insert(path.clone())) else {
            continue;
        };
        let file = subject.skill.folder().map(|folder| folder.join(&path));
        let is_there = match &file {
            Some(file) => file.exists() || subject.project.join(&path).exists(),
            None => listed.contains(path.strip_prefix(".").unwrap_or(&path)) || path.ends_with("SKILL.md"),
        };
        if !is_there {
            let fault = missing(subject, target, file.as_deref());
            subject.report(fault, Mark::Bytes(span.clone()));
        }
    }
}

/// Returns the file that a link's target means, unless that is a URL, an anchor or a blank to fill in.
fn local_path(subject: &Subject<'_>, target: &str) -> Option<PathBuf> {
    let target = percent_decode_str(target.split(['#', '?']).next()?).decode_utf8().ok()?;
    let (base, path) = match after_variable(&target, PLUGIN_ROOT) {
        Some(path) => (subject.variable(PLUGIN_ROOT)?, path),
        None => (String::new(), after_variable(&target, SKILL_DIR).unwrap_or(&target)),
    };
    let is_elsewhere = path.starts_with(['/', '~']) || path.starts_with("www.") || path.contains(':');
    let is_blank =
        path.contains(['{', '<', '[', '$', '*', '…']) || path.contains("...") || path.contains("path/to");
    // `[text](url)` shows a form.
    (path.contains(['.', '/']) && !is_elsewhere && !is_blank).then(|| Path::new(&base).join(path))
}

fn after_variable<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.strip_prefix("${")?.strip_prefix(name)?.strip_prefix("}/")
}

/// Finds the scripts that a command names in the skill's or the plugin's folder, and that cannot run.
pub(super) fn script_faults<'a>(
    subject: &Subject<'_>,
    command: &'a str,
    is_hook: bool,
) -> Vec<(&'a str, Diagnostic)> {
    let own_folder = || subject.skill.folder().map(Path::to_owned);
    let place = |word: &'a str| {
        Some(match after_variable(word, PLUGIN_ROOT) {
            // Outside plugins, a hook finds its skill's folder under this name.
            Some(path) => (
                subject
                    .variable(PLUGIN_ROOT)
                    .map(PathBuf::from)
                    .or_else(|| own_folder().filter(|_| is_hook))?,
                path,
            ),
            None => (own_folder()?, after_variable(word, SKILL_DIR)?),
        })
    };
    let missing_script = |word: &'a str| {
        let (base, path) = place(word)?;
        let is_script =
            path.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension));
        let file = base.join(path);
        (is_script && !path.contains(['$', '*', '{', '\\']) && !file.exists())
            .then(|| (word, missing(subject, word, None)))
    };
    let words =
        command.split(|character: char| character.is_whitespace() || "\"';|&()<>".contains(character));
    let cannot_start = |word: &'a str| {
        let (base, path) = place(word)?;
        let fault = Diagnostic::warning("not-executable", format!("{} is not executable", quoted(word)));
        let hint = "run `chmod +x` on it, or put its interpreter before it";
        lacks_execute_bit(&base.join(path)).then(|| (word, fault.with_hint(hint)))
    };
    let programs =
        command.split([';', '|', '&', '(', '\n']).filter_map(|part| part.split_whitespace().next());
    let programs = programs.map(|word| word.trim_matches(['"', '\'', ')']));
    words.filter_map(missing_script).chain(programs.filter_map(cannot_start)).collect()
}

#[cfg(unix)]
fn lacks_execute_bit(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| it.is_file() && std::os::unix::fs::MetadataExt::mode(&it) & 0o111 == 0)
}

#[cfg(not(unix))]
fn lacks_execute_bit(_: &Path) -> bool {
    false
}

fn missing(subject: &Subject<'_>, written: &str, file: Option<&Path>) -> Diagnostic {
    let hint = match file.filter(|_| !subject.has_enough(CODE)).and_then(neighbour) {
        Some(name) => format!("did you mean {}?", quoted(&name)),
        None => "add the file, or mend the path".to_owned(),
    };
    Diagnostic::warning(CODE, format!("there is no file {}", quoted(written))).with_hint(hint)
}

/// Returns a name in the same folder that differs in case, or by one slip.
fn neighbour(file: &Path) -> Option<String> {
    let wanted = file.file_name().filter(|name| name.len() < 256)?.to_string_lossy().to_lowercase();
    let entries = file.parent()?.read_dir().ok()?.take(MAX_NEIGHBOURS).flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let distances = names.map(|name| (strsim::osa_distance(&wanted, &name.to_lowercase()), name));
    distances.filter(|(distance, _)| *distance <= 1).min().map(|(_, name)| name)
}

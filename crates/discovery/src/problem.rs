//! The problems that a scan reports.

use std::io;
use std::path::Path;

pub(crate) use skillrack_json::is_absent;
use skillrack_sdk::{Problem, Severity};

use crate::read_text;

/// The longest target of a link.
const MAX_LINK_BYTES: u64 = 4096;

/// Reports a folder that an option or a record names, and that is not there.
pub fn missing_folder(path: &Path) -> Problem {
    Problem::error("missing-folder", "the folder does not exist").at(path)
}

pub(crate) fn unreadable_file(path: &Path, error: &io::Error) -> Problem {
    let code = match error.kind() {
        io::ErrorKind::FileTooLarge => "file-too-large",
        io::ErrorKind::InvalidInput => "not-a-file",
        _ => "unreadable-file",
    };
    Problem::error(code, format!("cannot read the file: {error}")).at(path)
}

pub(crate) fn unreadable_folder(path: &Path, error: &io::Error) -> Problem {
    Problem::error("unreadable-folder", format!("cannot read the folder: {error}")).at(path)
}

pub(crate) fn broken_link(path: &Path, error: &io::Error) -> Problem {
    let target = std::fs::read_link(path).unwrap_or_default();
    let target = target.display();
    let problem = if is_absent(error) {
        Problem::error("dangling-link", format!("the link leads to {target}, which does not exist"))
    } else if is_link_loop(error) {
        Problem::error("link-loop", format!("the link to {target} is part of a loop of links"))
    } else {
        Problem::error("unreadable-link", format!("cannot follow the link to {target}: {error}"))
    };
    problem.at(path).with_hint("repair the link or remove it")
}

#[cfg(unix)]
fn is_link_loop(error: &io::Error) -> bool {
    rustix::io::Errno::from_io_error(error) == Some(rustix::io::Errno::LOOP)
}

#[cfg(not(unix))]
fn is_link_loop(error: &io::Error) -> bool {
    const ERROR_CANT_RESOLVE_FILENAME: i32 = 1921;
    error.raw_os_error() == Some(ERROR_CANT_RESOLVE_FILENAME)
}

pub(crate) fn link_to_ancestor(path: &Path) -> Problem {
    Problem::warning("link-loop", "the link leads to a folder that holds it, so it is not searched").at(path)
}

pub(crate) fn escapes(path: &Path, real: &Path, boundary: &Path) -> Problem {
    let message = format!("the path leads to {}, outside {}", real.display(), boundary.display());
    Problem::error("path-escapes", message)
        .at(path)
        .with_hint("copy the files inside or, if this is a project, trust it")
}

/// Reports a file that holds only the path of a folder. Where links cannot be made, git writes that.
pub(crate) fn link_as_text(path: &Path) -> Option<Problem> {
    let target =
        read_text(path, MAX_LINK_BYTES).ok().filter(|text| !text.is_empty() && !text.contains('\n'))?;
    (target.starts_with("../") || path.with_file_name(&target).is_dir()).then(|| {
        let message =
            format!("the file is a link to {target:?} that was saved as text, so it is not followed");
        Problem::warning("link-as-text", message)
            .at(path)
            .with_hint("turn on git's `core.symlinks` and check the file out again, or copy its target here")
    })
}

pub(crate) fn hidden_group(path: &Path) -> Problem {
    Problem::new(Severity::Hint, "hidden-group", "a hidden folder here is not searched for skills")
        .at(path)
        .with_hint("if its skills should load, take the dot off its name")
}

pub(crate) fn name_not_utf8(path: &Path) -> Problem {
    Problem::error("name-not-utf8", "the path is not valid UTF-8").at(path).with_hint("rename it")
}

pub(crate) fn too_deep(path: &Path, limit: u32) -> Problem {
    let message = format!("folders nest more than {limit} deep here, so this one is not searched");
    Problem::warning("too-deep", message).at(path).with_hint("move its skills higher up")
}

pub(crate) fn too_many_folders(root: &Path, limit: usize) -> Problem {
    let message = format!("the search stopped after {limit} folders that have no SKILL.md");
    Problem::error("too-many-folders", message)
        .at(root)
        .with_hint("look for a link to a large tree, and link its skills one by one")
}

pub(crate) fn loose_file(path: &Path, others: usize) -> Problem {
    let message = match others {
        0 => "this file is not loaded: a skill is a folder with a SKILL.md".to_owned(),
        _ => format!(
            "this file and {others} more beside it are not loaded: a skill is a folder with a SKILL.md"
        ),
    };
    let stem = path.file_stem().filter(|stem| !stem.eq_ignore_ascii_case("skill"));
    let folder = stem.unwrap_or("NAME".as_ref()).display();
    Problem::new(Severity::Hint, "loose-file", message)
        .at(path)
        .with_hint(format!("if it is a skill, move it to {folder}/SKILL.md"))
}

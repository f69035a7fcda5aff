//! A skill whose name goes to another.

use std::path::Path;

use skillrack::sdk::MAX_SKILL_BYTES;
use skillrack::{Diagnostic, Severity};
use skillrack_discovery::read_text;

use crate::finding::quoted;
use crate::project;
use crate::subject::{Mark, Subject};

/// Which of a rack's skills compete for names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Names {
    Shared,
    /// The rack holds a whole tree, whose projects are never loaded as one.
    ByProject,
}

pub(super) fn check(subject: &Subject<'_>, names: Names) {
    let (skill, Some((mount, winner))) = (subject.skill, &subject.inspection.winner) else { return };
    // A named project is also loaded for what it is, and that rack knows better who wins.
    let folders = [skill.path(), winner.as_deref()].map(|file| file.and_then(project::agents_folder));
    let projects = folders.map(|folder| folder.and_then(Path::parent));
    if names == Names::ByProject && folders[0] != folders[1] {
        return;
    }
    // No agent reads both folders, so a copy in each is the way to reach them all.
    let is_copy = |file: &Path| {
        read_text(file, MAX_SKILL_BYTES).is_ok_and(|text| text.lines().eq(subject.file.text.lines()))
    };
    if projects[0] == projects[1] && folders[0] != folders[1] && winner.as_deref().is_some_and(is_copy) {
        return;
    }
    let winner = winner.as_ref().map_or(format!("a skill from `{mount}`"), |file| file.display().to_string());
    let message = format!("this is never used: the name {} goes to {winner}", quoted(skill.name()));
    // To replace a skill that is compiled in is no accident.
    let (severity, hint) = match skill.path() {
        Some(_) => (Severity::Warning, "rename or remove one of the two"),
        None => (Severity::Hint, "rename the other to have both"),
    };
    subject.report(Diagnostic::new(severity, "shadowed", message).with_hint(hint), Mark::File);
}

//! The lints, a topic a file.

mod agents;
mod commands;
mod grants;
mod hooks;
mod invisible;
mod keys;
mod links;
mod markdown;
mod positions;
mod risks;
mod rules;
mod shadowing;
mod standard;

pub use commands::embedded_commands;
pub(crate) use invisible::has_hidden;
pub(crate) use keys::ALSO_READ;
pub use risks::{is_script, second_looks};
pub(crate) use shadowing::Names;
use skillrack::{Diagnostic, ErrorKind, Session, Skill};
use skillrack_render::Template;
pub(crate) use standard::MAX_DESCRIPTION_CHARS;

use self::markdown::Markdown;
use crate::Finding;
use crate::subject::{Mark, Subject, about};

/// What the lints say of one skill.
#[derive(Default)]
pub(crate) struct Linted {
    pub findings: Vec<Finding>,
    pub unseen: Vec<agents::Unseen>,
    /// The codes that the skill asks to be left out.
    pub ignored: Vec<String>,
}

pub(crate) async fn all(session: &Session, skill: &Skill, names: Names) -> Linted {
    let inspection = match session.inspect(skill).await {
        Ok(inspection) => inspection,
        Err(error) => {
            return Linted { findings: vec![about(skill, unreadable(&error)).into()], ..Linted::default() };
        }
    };
    let subject = Subject::new(skill, &inspection, session.rack().cwd());
    // Without a file, the rack's copy of these is worded differently, and would not count as the same.
    let is_listed = |it: &Diagnostic| skill.diagnostics().iter().any(|listed| listed.code == it.code);
    for diagnostic in subject.file.diagnostics.iter().filter(|it| skill.path().is_some() || !is_listed(it)) {
        subject.keep(diagnostic.clone(), diagnostic.line.map_or(Mark::File, Mark::Line));
    }
    keys::check(&subject);
    standard::check(&subject);
    rules::check(&subject);
    hooks::check(&subject);
    invisible::check(&subject);
    shadowing::check(&subject, names);
    risks::check(&subject, session).await;

    // A body past a limit is not read as Markdown, which can take thirty times its size.
    match Template::parse(&subject.file.body, &inspection.syntax) {
        Ok(template) => {
            let markdown = Markdown::of(&subject);
            links::check(&subject, &markdown, session).await;
            commands::check(&subject, &template);
            positions::check(&subject, &template, &markdown);
        }
        Err(cause) => {
            let fault = Diagnostic::error("too-large", format!("every call is refused: {cause}"));
            subject.report(fault.with_hint("move part of it into files beside the skill"), Mark::File);
        }
    }
    Linted { unseen: agents::causes(&subject), ignored: subject.ignored_codes(), findings: subject.finish() }
}

/// For a skill that has had the other lints in another rack.
pub(crate) async fn shadowing_only(session: &Session, skill: &Skill) -> Vec<Finding> {
    let Ok(inspection) = session.inspect(skill).await else { return Vec::new() };
    let subject = Subject::new(skill, &inspection, session.rack().cwd());
    shadowing::check(&subject, Names::Shared);
    subject.finish()
}

fn unreadable(error: &skillrack::Error) -> Diagnostic {
    let mut fault = match error.kind() {
        ErrorKind::TooLarge => Diagnostic::error("too-large", error.to_string()),
        _ => Diagnostic::error("unreadable", error.to_string()),
    };
    fault.hint = error.hint().map(Into::into);
    fault
}

//! Which diagnostics bear on one skill.

use skillrack::{Diagnostic, Session, Skill};

/// Whether a diagnostic is about a skill that a user may mean by `name`, or about its plugin, server or mount.
pub fn is_about_name(diagnostic: &Diagnostic, name: &str) -> bool {
    let is_meant = |skill: &str| {
        let short = skill.split_once(':').map_or(skill, |(_, short)| short);
        skill.eq_ignore_ascii_case(name) || short.eq_ignore_ascii_case(name)
    };
    let prefix = name.split_once(':').map_or(name, |(prefix, _)| prefix);
    diagnostic.skill().is_some_and(is_meant)
        || [diagnostic.namespace(), diagnostic.mount()].contains(&Some(prefix))
}

/// Whether a diagnostic is about this skill, or another that wanted its name.
pub fn is_about_skill(diagnostic: &Diagnostic, skill: &Skill) -> bool {
    // A skill that lost its name to another goes by a qualified one.
    diagnostic.skill() == Some(skill.name())
        || skill.diagnostics().contains(diagnostic)
        || skill.path().is_some_and(|path| diagnostic.path.as_deref() == Some(path))
}

/// Returns the diagnostics of settings, configuration and sources, and those of `skill`.
pub fn for_running(session: &Session, skill: Option<&Skill>) -> Vec<Diagnostic> {
    let mut all = session.rack().diagnostics();
    all.retain(|it| it.skill().is_none() || skill.is_some_and(|skill| is_about_skill(it, skill)));
    all
}

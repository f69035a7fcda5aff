//! Answers "why is my skill not there?" for a name that means no skill.

use std::path::PathBuf;

use skillrack::{Caller, ErrorKind, Rack, Session};
use skillrack_discovery::{other_agents_home_folders, other_agents_project_folders};

use super::skill_diagnostics::is_about_name;
use crate::failure::Failure;
use crate::output;

pub fn failure(session: &Session, name: &str) -> Failure {
    let near: Vec<_> =
        session.near_names(name, Caller::User).iter().map(|name| format!("`{name}`")).collect();
    let hint = if let Some(hint) = other_agents_hint(session.rack(), name) {
        hint
    } else if near.is_empty() && name.contains(':') {
        "a plugin's skills load once `enabledPlugins` in the settings has it, or with `--plugin-dir`; \
         `skillrack sources` shows what was loaded"
            .to_owned()
    } else if near.is_empty() {
        "a skill is a folder with a SKILL.md, in .claude/skills here or in your home; one in a subfolder of the \
         project appears with `--touch FILE`; `skillrack sources` shows what was loaded"
            .to_owned()
    } else {
        format!("did you mean {}?", near.join(" or "))
    };
    unloaded(session.rack(), name).unwrap_or_else(|| {
        Failure::new(ErrorKind::UnknownSkill, format!("there is no skill `{name}`")).with_hint(hint)
    })
}

/// Replaces "there is no such skill" with the cause, where one is known.
pub fn explain(rack: &Rack, name: &str, error: skillrack::Error) -> Failure {
    if error.kind() != ErrorKind::UnknownSkill {
        return error.into();
    }
    let skills = rack.session().skills();
    let causes = skills.iter().find(|skill| skill.name() == name).map(|skill| skill.causes().join("; "));
    match causes.filter(|causes| !causes.is_empty()).or_else(|| other_agents_hint(rack, name)) {
        Some(causes) => Failure::from(error).with_hint(causes),
        None => unloaded(rack, name).unwrap_or_else(|| error.into()),
    }
}

fn unloaded(rack: &Rack, name: &str) -> Option<Failure> {
    let causes: Vec<_> =
        rack.diagnostics().iter().filter(|it| is_about_name(it, name)).map(output::describe).collect();
    let message = format!("the skill `{name}` is not loaded:\n{}", causes.join("\n"));
    (!causes.is_empty()).then(|| Failure::new(ErrorKind::UnknownSkill, message))
}

/// Points to a skill of this name in a folder that only another agent reads.
fn other_agents_hint(rack: &Rack, name: &str) -> Option<String> {
    let home = std::env::home_dir();
    let root = skillrack::project_root(rack.cwd());
    let levels = rack.cwd().ancestors().take_while(|level| level.starts_with(root));
    let folders =
        levels.map(other_agents_project_folders).chain(home.as_deref().map(other_agents_home_folders));
    let found: PathBuf =
        folders.flatten().map(|it| it.join(name)).find(|it| it.join("SKILL.md").is_file())?;
    Some(format!(
        "another agent has it in {}; load such folders with `--other-agents`, or with `\"otherAgents\": true` in config.json",
        found.display()
    ))
}

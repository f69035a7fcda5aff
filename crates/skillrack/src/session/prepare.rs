//! Fills a skill in, up to the point where its commands would run.

use std::path::PathBuf;

use skillrack_model::SkillFile;
use skillrack_permission::{Origin, Rule};
use skillrack_render::{Dialect, Filled, RenderError, Syntax, Template, expand_variables};

use super::load::Loaded;
use super::{Call, Session};
use crate::hooks::value_of;
use crate::rack::Skill;
use crate::types::{Effort, Error, ErrorKind, Result, Shell, Trust};

/// What a skill's text may refer to.
pub(super) struct Scope {
    pub(super) folder: Option<PathBuf>,
    pub(super) effort: Effort,
    pub(super) variables: Vec<(String, String)>,
    pub(super) grants: Vec<Rule>,
    pub(super) removals: Vec<Rule>,
}

/// A body with its arguments and variables in place.
pub(super) enum Body {
    Done(String),
    /// With the line of the file on which each command stands.
    WithCommands(Filled, Vec<u32>),
}

impl Scope {
    pub(super) fn expand(&self, texts: &[String]) -> Vec<String> {
        texts.iter().map(|text| expand_variables(text, &|name| value_of(&self.variables, name))).collect()
    }
}

impl Session {
    pub(super) fn runs_shell(&self, skill: &Skill) -> bool {
        let is_locked = self.core().snapshot().setup.settings.no_shell.is_some();
        !self.0.options.without_shell && (!is_locked || skill.layer().mounted.mount.policy.exempt)
    }

    pub(super) fn scope(&self, loaded: &mut Loaded, folder: Option<PathBuf>) -> Scope {
        let Loaded { skill, file, notes, .. } = loaded;
        let effort = file.header.effort.or(self.0.state.lock().turn.effort).unwrap_or(self.0.options.effort);
        let mut variables = Vec::new();
        if skill.trust() != Trust::Remote {
            let own = [
                ("CLAUDE_SKILL_DIR", folder.as_ref().map(|folder| folder.to_string_lossy())),
                ("CLAUDE_PROJECT_DIR", Some(self.rack().cwd().to_string_lossy())),
                ("CLAUDE_SESSION_ID", Some(self.id().into())),
                ("CLAUDE_EFFORT", Some(effort.as_str().into())),
            ];
            variables.clone_from(&skill.entry().variables);
            variables.extend(
                own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into_owned()))),
            );
        }
        let mut rules = |texts: &[String]| {
            let origin = Origin::Skill(skill.name().to_owned());
            let parse = |text: &String| {
                let rule = Rule::parse_with(text, origin.clone(), &|name| value_of(&variables, name));
                rule.inspect_err(|cause| notes.push(format!("its rule `{text}` is ignored: {cause}"))).ok()
            };
            texts.iter().filter_map(parse).collect()
        };
        let (grants, removals) = (rules(&file.header.allowed_tools), rules(&file.header.disallowed_tools));
        Scope { folder, effort, variables, grants, removals }
    }

    pub(super) fn fill(&self, loaded: &Loaded, scope: &Scope, call: &Call) -> Result<Body> {
        let Loaded { skill, file, .. } = loaded;
        let template = template(skill, file)?;
        let variables = |name: &str| value_of(&scope.variables, name);
        let failure = |cause| render_failure(skill, cause);
        if template.commands().is_empty() || !self.runs_shell(skill) {
            return template.fill_without_shell(&call.arguments, &variables).map(Body::Done).map_err(failure);
        }
        if file.header.shell == Shell::Unreadable {
            let error = skill.refusal(ErrorKind::ShellPermission, "its `shell` names no known shell");
            return Err(error.with_hint("write `shell: bash` or `shell: powershell`".to_owned()));
        }
        let lines = template.commands().iter().map(|command| line_in_file(file, command.line())).collect();
        Ok(Body::WithCommands(template.fill(&call.arguments, &variables).map_err(failure)?, lines))
    }
}

pub(super) fn template(skill: &Skill, file: &SkillFile) -> Result<Template> {
    Template::parse(&file.body, &syntax(skill, file)).map_err(|cause| render_failure(skill, cause))
}

pub(super) fn syntax(skill: &Skill, file: &SkillFile) -> Syntax {
    let header = &file.header;
    let dialect = if header.shell == Shell::PowerShell { Dialect::PowerShell } else { Dialect::Bash };
    Syntax::new()
        .names(&header.arguments)
        .protect_fenced(!skill.is_command() && header.arguments.is_empty() && header.argument_hint.is_none())
        .shell((skill.trust() != Trust::Remote).then_some(dialect))
}

pub(super) fn line_in_file(file: &SkillFile, line_in_body: usize) -> u32 {
    file.body_line.saturating_add(u32::try_from(line_in_body).unwrap_or(u32::MAX)).saturating_sub(1)
}

fn render_failure(skill: &Skill, cause: RenderError) -> Error {
    let is_unsafe = matches!(cause, RenderError::UnsafePlace { .. });
    skill.refusal(if is_unsafe { ErrorKind::ShellPermission } else { ErrorKind::TooLarge }, cause)
}

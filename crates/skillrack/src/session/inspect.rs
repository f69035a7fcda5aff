//! What an invocation would start from, for `skillrack-check`. Not part of the public API.

use std::path::PathBuf;

use skillrack_catalog::Loss;
use skillrack_model::SkillFile;
use skillrack_render::Syntax;

use super::Session;
use super::load::{Loaded, parse};
use super::prepare::syntax;
use crate::rack::Skill;
use crate::types::Result;

#[doc(hidden)]
#[non_exhaustive]
pub struct Inspection {
    pub file: SkillFile,
    pub syntax: Syntax,
    /// Of two with one name, the later counts.
    pub variables: Vec<(String, String)>,
    /// The value of `${CLAUDE_SKILL_DIR}`. Nothing is extracted into it.
    pub folder: Option<PathBuf>,
    pub home: Option<PathBuf>,
    /// The mount and the file of the skill that has taken this one's name.
    pub winner: Option<(String, Option<PathBuf>)>,
}

impl Session {
    /// Reads a skill as an invocation would, whether or not anyone may invoke it.
    #[doc(hidden)]
    pub async fn inspect(&self, skill: &Skill) -> Result<Inspection> {
        let document = self.read(skill).await?;
        let file = parse(skill, &document)?;
        let mut loaded = Loaded { skill: skill.clone(), document, file, notes: Vec::new() };
        let scope = self.scope(&mut loaded, self.folder_to_be(skill).await?);
        let winner = match skill.placed.loss.as_deref() {
            Some(Loss::Name(record, layer)) => Some((layer.mounted.name.clone(), record.entry.path.clone())),
            _ => None,
        };
        Ok(Inspection {
            syntax: syntax(skill, &loaded.file),
            file: loaded.file,
            variables: scope.variables,
            folder: scope.folder,
            home: self.core().places.environment.home(),
            winner,
        })
    }
}

//! Keeps a project that is not trusted from running its own programs through git.

use std::path::PathBuf;

use skillrack_model::runners::program_name;

use super::script::Script;
use crate::repository::GitUse;
use crate::{Cause, Decision, Policy, Verdict};

/// A part that runs git, or that might.
#[derive(Debug)]
pub(super) struct GitVisit {
    pub git_use: GitUse,
    /// Whether the program is git itself. Any script might run `git status`, so other programs count too.
    pub is_git: bool,
    /// The folders in which it may look for a repository, or `None` if they are not known.
    pub folders: Option<Vec<PathBuf>>,
}

impl Policy<'_> {
    /// Asks if a command could make git run a program that the project names. No allow rule answers this.
    pub(super) fn project_program<'v>(
        &self,
        text: &str,
        script: &Script,
        mut visits: impl Iterator<Item = &'v GitVisit>,
    ) -> Option<Decision> {
        if self.trusts_project {
            return None;
        }
        let mut words = text.split(|c: char| !c.is_alphanumeric() && !"_-./\\".contains(c));
        let is_git = words.any(|word| program_name(word) == "git");
        let unparsed = script.hidden.or(script.opaque).map(|_| GitVisit {
            git_use: if is_git { GitUse::Changing } else { GitUse::Reading },
            is_git,
            folders: Some(vec![self.cwd.clone()]),
        });
        let why = visits.find_map(|visit| self.risk(visit)).or_else(|| self.risk(&unparsed?))?;
        Some(Decision::new(Verdict::Ask, Cause::UntrustedProject { why }))
    }

    fn risk(&self, visit: &GitVisit) -> Option<String> {
        let Some(folders) = &visit.folders else {
            return visit.is_git.then(|| "which repository git would use is not known".to_owned());
        };
        folders.iter().find_map(|folder| {
            let mut known = self.repositories.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            match known.entry(folder.clone()).or_insert_with(|| self.resolver.repository_risks(folder)) {
                Some(risks) => risks.of(visit.git_use).map(str::to_owned),
                None => {
                    visit.is_git.then(|| format!("the repository at {} cannot be checked", folder.display()))
                }
            }
        })
    }
}

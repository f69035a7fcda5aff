//! Whose command or hook something is, which decides how it starts.

use std::path::PathBuf;

use super::Sandbox;

#[derive(Clone, Debug)]
pub(crate) enum Owner {
    ManagedSettings,
    Settings,
    Skill(SkillPlace),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SkillPlace {
    pub(crate) folder: Option<PathBuf>,
    /// Among them are the folders of its plugin.
    pub(crate) variables: Vec<(String, String)>,
    /// That of its mount.
    pub(crate) sandbox: Option<Sandbox>,
}

impl Owner {
    pub(crate) fn skill(&self) -> Option<&SkillPlace> {
        match self {
            Self::Skill(skill) => Some(skill),
            Self::ManagedSettings | Self::Settings => None,
        }
    }
}

//! How far a source is trusted.

use serde::{Deserialize, Serialize};

/// What a source's skills may do. The host assigns it; no content can claim it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trust {
    /// Everything works, under the permission rules.
    Local,
    /// As `Local` in a trusted folder. Elsewhere a skill with shell, grants or hooks is refused.
    Project,
    /// Shell markers and local variables stay text. Grants, hooks and forks need approval of that
    /// exact content.
    Remote,
}

impl Trust {
    /// Returns `local`, `project` or `remote`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Project => "project",
            Self::Remote => "remote",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::Local, Self::Project, Self::Remote]
            .into_iter()
            .find(|it| it.as_str().eq_ignore_ascii_case(name.trim()))
    }
}

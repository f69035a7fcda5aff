//! Who invokes a skill.

use serde::{Deserialize, Serialize};

/// Who invokes a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Caller {
    /// A person, by `/name`.
    User,
    /// The model, by the Skill tool.
    Model,
}

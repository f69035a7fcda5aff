//! Who invokes a skill.

/// Who invokes a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Caller {
    /// A person, by `/name`.
    User,
    /// The model, by the Skill tool.
    Model,
}

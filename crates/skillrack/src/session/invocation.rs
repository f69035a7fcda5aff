//! What invoking a skill gives.

use super::Fork;
use crate::invoke::{ContextChange, Inline, Rendered};

/// What invoking a skill gives. A skill runs in the conversation or outside it, so this will not grow.
#[derive(Debug)]
#[must_use]
pub enum Invocation {
    /// The skill goes into this conversation.
    Inline(Inline),
    /// The skill is for an agent of its own.
    Fork(Fork),
}

impl Invocation {
    /// Returns the skill's text, in either case.
    pub fn rendered(&self) -> &Rendered {
        match self {
            Self::Inline(inline) => inline.rendered(),
            Self::Fork(fork) => fork.rendered(),
        }
    }

    /// Returns what the skill changes, for the caller's turn or for the fork.
    pub fn context_change(&self) -> &ContextChange {
        match self {
            Self::Inline(inline) => inline.context_change(),
            Self::Fork(fork) => fork.context_change(),
        }
    }
}

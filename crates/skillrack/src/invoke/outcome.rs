//! What invoking a skill gives, or would give.

use std::path::PathBuf;

use crate::rack::Skill;
use crate::types::{Decision, Effort, PlannedCommand};

/// A skill with its arguments, variables and command output in place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// The skill.
    pub skill: Skill,
    /// The folder of its other files, if the model may be told of one.
    pub skill_dir: Option<PathBuf>,
    /// The text alone.
    pub body: String,
    /// The text for the model: the body, with its folder or its remote origin, and what hooks added.
    pub prompt: String,
    /// What the user should know, such as a grant that was dropped or a hook that failed.
    pub notes: Vec<String>,
}

/// What a skill changes until the turn ends. The session applies the rules; the host applies the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContextChange {
    /// The rules that it grants.
    pub allowed_tools: Vec<String>,
    /// The rules that it denies.
    pub disallowed_tools: Vec<String>,
    /// The model to go on with.
    pub model: Option<String>,
    /// The reasoning effort to go on with.
    pub effort: Option<Effort>,
}

/// A skill that goes into the conversation.
#[derive(Clone, Debug)]
pub struct Inline {
    pub(super) rendered: Rendered,
    pub(super) change: ContextChange,
    pub(super) messages: Vec<Message>,
}

impl Inline {
    /// Returns the messages to add, in order. For a call by the model, the first is the tool's result.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Returns what the skill changes until the turn ends.
    pub fn context_change(&self) -> &ContextChange {
        &self.change
    }

    /// Returns the skill's text, in full even where the messages only say that it is a repeat.
    pub fn rendered(&self) -> &Rendered {
        &self.rendered
    }
}

/// Text to add to the conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Where it goes.
    pub role: Role,
    /// The text.
    pub text: String,
}

/// Where a [`Message`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// In the result of the Skill tool's call.
    ToolResult,
    /// In a message with the user's role.
    User,
}

/// What a call would do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DryRun {
    /// The text, with a notice in place of each command's output.
    pub rendered: Rendered,
    /// Whether it would run in an agent of its own.
    pub is_fork: bool,
    /// What it would change.
    pub context_change: ContextChange,
    /// Whether the call itself may go ahead, hooks aside.
    pub decision: Decision,
    /// Its embedded commands.
    pub commands: Vec<PlannedCommand>,
}

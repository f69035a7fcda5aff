//! Hooks, in the one shape that skills and settings share.

mod event;
mod matcher;
mod read;

use std::time::Duration;

pub use event::{HookEvent, UnknownEvent};
pub(crate) use read::read_events;
pub use read::{HookFault, LostHooks, read_hooks, read_hooks_with_faults};
use serde_json::Value;

use crate::Shell;

/// One thing to do at one event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Hook {
    /// When it runs.
    pub event: HookEvent,
    /// The subjects, usually tool names, that it runs for. `None` is all of them.
    pub matcher: Option<String>,
    /// The `if` key: a permission rule that the tool call must match.
    pub condition: Option<String>,
    /// How long it may run.
    pub timeout: Option<Duration>,
    /// Whether it is removed after its first successful run.
    pub once: bool,
    /// What to show while it runs.
    pub status_message: Option<String>,
    /// What it does.
    pub action: HookAction,
}

impl Hook {
    /// Tells whether the matcher covers `subject`. One that needs too much work to decide does.
    pub fn matches(&self, subject: &str) -> bool {
        self.matcher.as_deref().is_none_or(|matcher| matcher::matches(matcher, subject))
    }
}

/// What a [`Hook`] does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HookAction {
    /// Runs a command.
    #[non_exhaustive]
    Command {
        /// A shell command, or the program if there are `args`.
        command: String,
        /// The program's arguments. With them, no shell is used.
        args: Option<Vec<String>>,
        /// The shell for `command`; never [`Shell::Unreadable`].
        shell: Shell,
        /// The `async` key: nothing waits for the command.
        background: bool,
    },
    /// A type that the host runs: `http`, `mcp_tool`, `prompt`, `agent`, or one of its own.
    #[non_exhaustive]
    Other {
        /// The `type` key.
        kind: String,
        /// The whole entry, as written.
        config: Value,
    },
}

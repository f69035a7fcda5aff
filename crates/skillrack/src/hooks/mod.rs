//! Hooks that are in force.

mod env_file;
mod once;
mod outcome;
mod run;
pub(crate) mod written;

use std::sync::Arc;

pub(crate) use env_file::variables_set_by;
pub(crate) use once::Once;
pub use outcome::HookOutcome;
pub(crate) use outcome::HookVerdict;
pub(crate) use run::{HookExecutor, HookLauncher, Occasion, Runner};
use serde_json::{Value, json};
use skillrack_model::Hook;
use skillrack_permission::{Origin, Rule};

use crate::types::{BoxFuture, HookEvent, Owner, digest_json};

/// The events whose hooks can stop a skill, a command or a tool.
pub(crate) const GUARD_EVENTS: [HookEvent; 3] =
    [HookEvent::PreToolUse, HookEvent::PermissionRequest, HookEvent::UserPromptExpansion];

/// Runs the hooks whose type is not `command`: `http`, `mcp_tool`, `prompt`, `agent` or a host's own.
pub trait HookHandler: Send + Sync {
    /// Runs one hook. `input` is what a command hook would read, and the answer is the JSON that it
    /// would print; `{}` has no opinion. An error is reported, and blocks nothing.
    fn run<'a>(&'a self, hook: &'a Hook, input: &'a Value) -> BoxFuture<'a, Result<Value, String>>;
}

/// A hook from a settings file, or from a skill that has been invoked.
#[derive(Clone, Debug)]
pub(crate) struct ActiveHook {
    pub(crate) hook: Hook,
    /// The file or the skill, in words for the user.
    pub(crate) owner: String,
    belongs_to: Owner,
    /// An `if` that is no rule holds for every call, so that a guard with a slip in it still guards.
    pub(crate) condition: Option<Rule>,
    /// For a `once` hook, its session's count.
    spent: Option<Arc<Once>>,
    obstacle: Option<Obstacle>,
}

/// Why a registered hook can no longer run. A guard then lets nothing through unasked.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Obstacle {
    /// It names its skill's extracted files, which a restart has lost.
    FilesGone,
    /// Its skill has lost its trust.
    Untrusted,
}

impl ActiveHook {
    pub(crate) fn new(hook: Hook, owner: &str, belongs_to: Owner) -> Arc<Self> {
        let variables = belongs_to.skill().map_or(&[][..], |skill| &skill.variables);
        let lookup = |name: &str| value_of(variables, name);
        let condition =
            hook.condition.as_ref().and_then(|text| Rule::parse_with(text, Origin::Option, &lookup).ok());
        Arc::new(Self { hook, owner: owner.to_owned(), belongs_to, condition, spent: None, obstacle: None })
    }

    /// Returns a copy that runs only until it has succeeded, if it is a `once` hook.
    pub(crate) fn counted_by(&self, spent: Arc<Once>) -> Arc<Self> {
        Arc::new(Self { spent: self.hook.once.then_some(spent), ..self.clone() })
    }

    pub(crate) fn held_up_by(self: Arc<Self>, obstacle: Option<Obstacle>) -> Arc<Self> {
        Arc::new(Self { obstacle, ..Arc::unwrap_or_clone(self) })
    }

    /// Names it in a way that outlasts a reload and a restart.
    pub(crate) fn identity(&self) -> String {
        digest_json(json!([self.owner, written::as_written(&self.hook)]))
    }
}

/// Leaves the last of the hooks that would do the very same, since managed settings come last.
pub(crate) fn without_repeats(hooks: Vec<Arc<ActiveHook>>) -> Vec<Arc<ActiveHook>> {
    let is_repeated_later = |index: usize, one: &ActiveHook| {
        let does_the_same = |other: &Arc<ActiveHook>| {
            // A `once` hook may be used up, and then stands for no other.
            !other.hook.once
                && other.obstacle.is_none()
                && other.hook.action == one.hook.action
                && other.belongs_to.skill() == one.belongs_to.skill()
        };
        hooks[index + 1..].iter().any(does_the_same)
    };
    hooks
        .iter()
        .enumerate()
        .filter(|(index, hook)| !is_repeated_later(*index, hook))
        .map(|(_, it)| it.clone())
        .collect()
}

/// Of two variables with one name, the later counts.
pub(crate) fn value_of(variables: &[(String, String)], name: &str) -> Option<String> {
    variables.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone())
}

//! Hooks that are in force, and what running them came to.

mod run;

use std::sync::Arc;

pub(crate) use run::{Occasion, Runner};
use serde_json::Value;
use skillrack_exec::{HookPermission, HookReply};
use skillrack_model::Hook;
use skillrack_permission::{Origin, Rule};
use tokio::sync::Mutex;

use crate::types::BoxFuture;

/// Runs the hooks whose type is not `command`: `http`, `mcp_tool`, `prompt`, `agent` or a host's own.
pub trait HookHandler: Send + Sync {
    /// Runs one hook. `input` is what a command hook would read, and the answer is the JSON that it
    /// would print; `{}` has no opinion. An error is reported, and blocks nothing.
    fn run<'a>(&'a self, hook: &'a Hook, input: &'a Value) -> BoxFuture<'a, Result<Value, String>>;
}

/// A hook from a settings file, or from a skill that has been invoked.
#[derive(Debug)]
pub(crate) struct ActiveHook {
    pub(crate) hook: Hook,
    /// The file or the skill, in words for the user.
    pub(crate) owner: String,
    variables: Vec<(String, String)>,
    /// An `if` that is no rule holds for every call, so that a guard with a slip in it still guards.
    pub(crate) condition: Option<Rule>,
    /// For a `once` hook that is [armed](Self::armed), whether it has succeeded. It is held while the hook
    /// runs, so that of two calls side by side the second neither repeats it nor slips past it.
    spent: Option<Mutex<bool>>,
}

impl ActiveHook {
    pub(crate) fn new(hook: Hook, owner: &str, variables: Vec<(String, String)>) -> Arc<Self> {
        let lookup = |name: &str| value_of(&variables, name);
        let condition =
            hook.condition.as_ref().and_then(|text| Rule::parse_with(text, Origin::Option, &lookup).ok());
        Arc::new(Self { hook, owner: owner.to_owned(), variables, condition, spent: None })
    }

    /// Returns a copy that keeps count of its own runs. A settings file's hook is shared by all sessions.
    pub(crate) fn armed(&self) -> Arc<Self> {
        Arc::new(Self {
            hook: self.hook.clone(),
            owner: self.owner.clone(),
            variables: self.variables.clone(),
            condition: self.condition.clone(),
            spent: self.hook.once.then(Mutex::default),
        })
    }
}

/// Of two variables with one name, the later counts.
pub(crate) fn value_of(variables: &[(String, String)], name: &str) -> Option<String> {
    variables.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone())
}

/// What the hooks of one event said, taken together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookOutcome {
    /// Why the event is blocked, for the model.
    pub block: Option<String>,
    /// Why the whole turn should stop, for the user.
    pub stop: Option<String>,
    /// Text to add for the model.
    pub context: Vec<String>,
    /// Messages for the user.
    pub messages: Vec<String>,
    /// Hooks that failed, timed out or had no handler, each with its owner. They block nothing.
    pub errors: Vec<String>,
    pub(crate) permission: Option<(HookPermission, String)>,
    pub(crate) updated_input: Option<Value>,
}

impl HookOutcome {
    fn add(&mut self, hook: &ActiveHook, reply: HookReply) {
        self.merge(Self {
            block: reply.block,
            stop: reply.stop,
            context: reply.context.into_iter().collect(),
            messages: reply.system_message.into_iter().collect(),
            errors: reply
                .error
                .iter()
                .map(|it| format!("{} hook of {}: {it}", hook.hook.event, hook.owner))
                .collect(),
            permission: reply.permission,
            updated_input: reply.updated_input,
        });
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.block =
            [self.block.take(), other.block].into_iter().flatten().reduce(|a, b| format!("{a}\n{b}"));
        self.stop = self.stop.take().or(other.stop);
        self.context.extend(other.context);
        self.messages.extend(other.messages);
        self.errors.extend(other.errors);
        self.permission = self.permission.take().max(other.permission);
        self.updated_input = other.updated_input.or(self.updated_input.take());
    }

    /// Says why a hook forbids what it was asked about, if one does.
    pub(crate) fn veto(&self) -> Option<String> {
        let denial = self.permission.as_ref().filter(|(verdict, _)| *verdict >= HookPermission::Defer);
        let reason = self.block.as_ref().or(denial.map(|(_, reason)| reason)).or(self.stop.as_ref())?;
        Some(if reason.is_empty() {
            "a hook refused it".into()
        } else {
            format!("a hook refused it: {reason}")
        })
    }
}

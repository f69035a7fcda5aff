//! What running hooks came to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillrack_exec::{HookPermission, HookReply};

use super::ActiveHook;

/// What the hooks of one event said, taken together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Hooks that failed, timed out or had no handler, each with its owner. Of these, only a guard that
    /// could not start blocks anything.
    pub errors: Vec<String>,
    /// After `PostToolUse`, what the model should see in place of the tool's output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated_tool_output: Option<Value>,
    /// After `SessionStart`, the variables that its hooks exported. The session's commands and hooks get them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// What each hook wrote to `CLAUDE_ENV_FILE`, after the hook's identity.
    #[serde(skip)]
    pub(crate) env_scripts: Vec<(String, Vec<u8>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) permission: Option<(HookVerdict, String)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) updated_input: Option<Value>,
}

/// A hook's verdict on a tool call. Of several, the greatest stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HookVerdict {
    Allow,
    Ask,
    Deny,
}

impl HookOutcome {
    pub(super) fn of(hook: &ActiveHook, reply: HookReply) -> Self {
        let verdict = |permission| match permission {
            HookPermission::Allow => HookVerdict::Allow,
            HookPermission::Ask => HookVerdict::Ask,
            _ => HookVerdict::Deny,
        };
        let error = reply.error.map(|error| format!("{} hook of {}: {error}", hook.hook.event, hook.owner));
        Self {
            block: reply.block,
            stop: reply.stop,
            context: reply.context.into_iter().collect(),
            messages: reply.system_message.into_iter().collect(),
            errors: error.into_iter().collect(),
            permission: reply.permission.map(|(permission, reason)| (verdict(permission), reason)),
            updated_input: reply.updated_input,
            updated_tool_output: reply.updated_tool_output,
            ..Self::default()
        }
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
        self.updated_tool_output = other.updated_tool_output.or(self.updated_tool_output.take());
        self.variables.extend(other.variables);
        self.env_scripts.extend(other.env_scripts);
    }

    /// Leaves what restricts or informs.
    pub(super) fn withdraw_consent(&mut self) {
        self.permission.take_if(|(verdict, _)| *verdict == HookVerdict::Allow);
        (self.updated_input, self.updated_tool_output) = (None, None);
    }

    pub(crate) fn verdict(&self) -> Option<HookVerdict> {
        self.permission.as_ref().map(|(verdict, _)| *verdict)
    }

    /// Says why a hook forbids what it was asked about, if one does.
    pub(crate) fn veto(&self) -> Option<String> {
        let denial = self.permission.as_ref().filter(|(verdict, _)| *verdict == HookVerdict::Deny);
        let reason = self.block.as_ref().or(denial.map(|(_, reason)| reason)).or(self.stop.as_ref())?;
        Some(if reason.is_empty() {
            "a hook refused it".into()
        } else {
            format!("a hook refused it: {reason}")
        })
    }
}

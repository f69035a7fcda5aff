//! What a host chose for one session.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::policy::ToolMapping;
use crate::types::{Attributes, Effort, Verdict, VerdictForm, stored};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Options {
    pub(crate) id: String,
    pub(crate) attributes: Attributes,
    #[serde(with = "stored::effort")]
    pub(crate) effort: Option<Effort>,
    pub(crate) without_shell: bool,
    pub(crate) relayed: bool,
    pub(crate) defers_approvals: bool,
    #[serde(deserialize_with = "stored::present")]
    pub(crate) unnamed_tools: Option<UnnamedTools>,
    /// Of two for one tool, the later counts.
    pub(crate) tool_mappings: Vec<ToolMapping>,
    pub(crate) hook_fields: Map<String, Value>,
    /// The forked skills that this session runs inside, outermost first.
    pub(crate) fork_chain: Vec<String>,
    pub(crate) fork_id: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct UnnamedTools(#[serde(with = "VerdictForm")] pub(crate) Verdict);

impl Options {
    pub(crate) fn set_unnamed_tools(&mut self, verdict: Verdict) {
        self.unnamed_tools = Some(UnnamedTools(verdict));
    }

    pub(crate) fn mapping_for(&self, tool: &str) -> Option<&ToolMapping> {
        self.tool_mappings.iter().rfind(|mapping| mapping.tool == tool)
    }

    /// Lays what the host chooses today over these saved options.
    pub(crate) fn updated_by(mut self, today: Self) -> Self {
        self.attributes.extend(today.attributes);
        self.hook_fields.extend(today.hook_fields);
        self.tool_mappings.retain(|saved| today.tool_mappings.iter().all(|it| it.tool != saved.tool));
        self.tool_mappings.extend(today.tool_mappings);
        self.effort = today.effort.or(self.effort);
        self.unnamed_tools = today.unnamed_tools.or(self.unnamed_tools);
        self.without_shell |= today.without_shell;
        self.defers_approvals |= today.defers_approvals;
        // `relayed` stays as it was saved, since it would turn off the hooks that guard the session.
        if today.fork_chain.len() > self.fork_chain.len() {
            self.fork_chain = today.fork_chain;
        }
        self
    }
}

//! Keeps a remote skill that nobody has approved from steering the model into running code.

use serde::{Deserialize, Serialize};

use crate::types::{Decision, Reason, Verdict};

/// The tools that run code.
const COMMAND_TOOLS: [&str; 2] = ["Bash", "PowerShell"];

/// The unapproved remote skills that the model has at one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct RemoteGate(pub(crate) Vec<RemoteVersion>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RemoteVersion {
    pub(crate) name: String,
    pub(crate) revision: String,
}

impl RemoteGate {
    /// Returns the gate that a call of this tool meets.
    pub(crate) fn for_tool(self, tool: &str) -> Self {
        let runs_code = COMMAND_TOOLS.iter().any(|name| name.eq_ignore_ascii_case(tool));
        if runs_code { self } else { Self::default() }
    }

    /// Turns a yes into a question, if the model has such a skill.
    pub(crate) fn apply(&self, decision: Decision) -> Decision {
        if self.0.is_empty() || !decision.is_allowed() {
            return decision;
        }
        let names: Vec<_> = self.0.iter().map(|skill| skill.name.as_str()).collect();
        let cause = format!("the model is following `{}`, from a remote source", names.join("`, `"));
        Decision::new(Verdict::Ask, Reason::FollowingRemoteSkill, cause)
    }

    /// Returns the versions that a yes for the session approves: none, unless the question was the gate's.
    pub(crate) fn approved_by(&self, question: &Decision) -> Vec<RemoteVersion> {
        if question.reason == Reason::FollowingRemoteSkill { self.0.clone() } else { Vec::new() }
    }
}

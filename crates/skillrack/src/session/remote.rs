//! Keeps a remote skill that nobody has approved from steering the model into running code.

use super::Session;
use crate::rack::Skill;
use crate::types::{Decision, Trust, Verdict};

/// The tools that run code.
const COMMAND_TOOLS: [&str; 2] = ["Bash", "PowerShell"];

/// The unapproved remote skills that the model had at one moment, each by name and revision.
#[derive(Default)]
pub(super) struct RemoteGate(Vec<(String, String)>);

impl RemoteGate {
    /// Turns a yes into a question, if there is such a skill.
    pub(super) fn apply(&self, decision: Decision) -> Decision {
        self.question().filter(|_| decision.is_allowed()).unwrap_or(decision)
    }

    fn question(&self) -> Option<Decision> {
        let names: Vec<_> = self.0.iter().map(|(name, _)| name.as_str()).collect();
        let cause = || format!("the model is following `{}`, from a remote source", names.join("`, `"));
        (!names.is_empty()).then(|| Decision::new(Verdict::Ask, cause()))
    }
}

impl Session {
    pub(super) fn remote_gate(&self) -> RemoteGate {
        let state = self.0.state.lock();
        let gating = state.in_context.iter().filter(|(_, present)| present.gates_commands);
        let mut skills: Vec<_> =
            gating.map(|(name, present)| (name.clone(), present.revision.clone())).collect();
        skills.sort_unstable();
        RemoteGate(skills)
    }

    pub(super) fn remote_gate_for(&self, tool: &str) -> RemoteGate {
        let runs_code = COMMAND_TOOLS.iter().any(|name| name.eq_ignore_ascii_case(tool));
        if runs_code { self.remote_gate() } else { RemoteGate::default() }
    }

    /// Takes a yes for the session. If the question was the gate's, that approves the versions that it
    /// named, but for generated ones.
    pub(super) fn approve_for_session(&self, question: &Decision, gate: &RemoteGate) {
        self.approve_rules(&question.suggestions);
        if gate.question().as_ref() != Some(question) {
            return;
        }
        let mut state = self.0.state.lock();
        for (name, revision) in &gate.0 {
            if let Some(present) = state.in_context.get_mut(name).filter(|it| it.revision == *revision) {
                present.gates_commands &= present.skill.entry().volatile;
            }
        }
    }

    /// Returns the version of a remote skill that the model was given, under this name or else another.
    pub(super) fn revision_in_context(&self, skill: &Skill) -> Option<String> {
        let state = self.0.state.lock();
        let mut all = state.in_context.get(skill.name()).into_iter().chain(state.in_context.values());
        let same =
            all.find(|it| it.skill.mount() == skill.mount() && it.skill.entry().key == skill.entry().key)?;
        (skill.trust() == Trust::Remote).then(|| same.revision.clone())
    }
}

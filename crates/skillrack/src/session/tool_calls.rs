//! The model's tool calls, put to the session's rules and hooks.

use serde_json::{Value, json};
use skillrack_exec::HookPermission;

use super::remote::RemoteGate;
use super::{Approval, ApprovalRequest, Session, Subject};
use crate::hooks::HookOutcome;
use crate::types::{Decision, HookEvent, ToolCall, Verdict};

/// The answer to "may this tool call run?".
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolCheck {
    /// The verdict and its cause. It is [`Verdict::Ask`] only in a session with no approver.
    pub decision: Decision,
    /// The call that was judged, and is the one to run: a hook may have changed its input.
    pub call: ToolCall,
    /// What the `PreToolUse` and `PermissionRequest` hooks said. If they say to stop, end the turn.
    pub hooks: HookOutcome,
}

impl Session {
    /// Says whether a tool call may run, by the `PreToolUse` hooks, the rules, this turn's grants, the
    /// `PermissionRequest` hooks and the approver. A call of the Skill tool needs no check:
    /// [`invoke`](Self::invoke) makes it.
    pub async fn check_tool(&self, mut call: ToolCall) -> ToolCheck {
        let mut hooks = HookOutcome::default();
        let mut decision = self.hear(HookEvent::PreToolUse, &mut call, &mut hooks).await;
        if decision.verdict == Verdict::Ask {
            decision = self.hear(HookEvent::PermissionRequest, &mut call, &mut hooks).await;
        }
        let gate = self.remote_gate_for(&call.name);
        let decision = self.ask_about_tool(&call.name, &call.input, gate.apply(decision), &gate).await;
        ToolCheck { decision, call, hooks }
    }

    /// Runs the `PostToolUse` hooks for a call that has succeeded.
    pub async fn after_tool(&self, call: ToolCall, response: Value) -> HookOutcome {
        self.fire(HookEvent::PostToolUse, finished_fields(&call, response)).await
    }

    /// Adds what one event's hooks say to `heard`, and judges the input as they leave it.
    async fn hear(&self, event: HookEvent, call: &mut ToolCall, heard: &mut HookOutcome) -> Decision {
        heard.merge(self.fire(event, hook_fields(call)).await);
        if let Some(updated) = heard.updated_input.take() {
            call.input = updated;
        }
        self.judge_tool(&call.name, &call.input, heard)
    }

    fn judge_tool(&self, name: &str, input: &Value, hooks: &HookOutcome) -> Decision {
        let access = self.access();
        if let Some(cause) = access.snapshot.setup.settings.unknown_policy_cause().or_else(|| hooks.veto()) {
            return Decision::new(Verdict::Deny, cause);
        }
        let decision = Decision::of(access.policy(self).tool(name, input));
        match (decision.verdict, &hooks.permission) {
            (Verdict::Ask, Some((HookPermission::Allow, _))) if decision.rule.is_none() => {
                Decision::new(Verdict::Allow, "a hook allows it")
            }
            (Verdict::Allow, Some((HookPermission::Ask, reason))) => Decision::new(
                Verdict::Ask,
                format!("a hook asks for approval: {reason}").trim_end_matches([':', ' ']),
            ),
            _ => decision,
        }
    }

    async fn ask_about_tool(
        &self,
        name: &str,
        input: &Value,
        decision: Decision,
        gate: &RemoteGate,
    ) -> Decision {
        let Some(approver) = self.0.options.approver.as_ref().filter(|_| decision.verdict == Verdict::Ask)
        else {
            return decision;
        };
        let subject = Subject::Tool { name: name.to_owned(), input: input.clone() };
        let approval = approver.approve(ApprovalRequest { subject, decision: decision.clone() }).await;
        if approval == Approval::ForSession {
            self.approve_for_session(&decision, gate);
        }
        match approval {
            Approval::Refused => Decision::new(Verdict::Deny, "the user refused it"),
            Approval::Once | Approval::ForSession => Decision::new(Verdict::Allow, "the user approved it"),
        }
    }
}

fn hook_fields(call: &ToolCall) -> Value {
    let mut fields = json!({ "tool_name": call.name, "tool_input": call.input });
    if let Some(id) = &call.id {
        fields["tool_use_id"] = json!(id);
    }
    fields
}

pub(super) fn finished_fields(call: &ToolCall, response: Value) -> Value {
    let mut fields = hook_fields(call);
    fields["tool_response"] = response;
    fields
}

//! One try at a call that the host may make again, after a question or a restart.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};

use super::{Call, Hooks};
use crate::hooks::HookOutcome;
use crate::rack::Snapshot;
use crate::state::{ApprovalRequest, Conversation, HookResults, LastingApproval, Question, Subject};
use crate::types::{
    Approval, AuditAction, Caller, HookEvent, OpenRequest, RequestedSkill, ToolCall, digest, digest_json,
};

pub(super) struct Attempt<'a> {
    pub(super) conversation: &'a Conversation,
    /// The digest of the skill, once that is known.
    pub(super) digest: Option<String>,
    /// The call as the host made it.
    call: ToolCall,
    caller: Caller,
    /// Its name among the turn's calls. An id that comes again with another input is another call.
    key: String,
    hook_results: HookResults,
    /// The keys of the questions to which the user has said yes.
    approved: BTreeSet<String>,
}

/// One thing that needs approval.
pub(super) struct Need {
    /// Changes with whatever the user would be agreeing to.
    pub(super) key: String,
    pub(super) request: ApprovalRequest,
    pub(super) lasting: LastingApproval,
}

/// How asking went. A number is the place of the need at fault.
pub(super) enum Consent {
    Given {
        has_waited: bool,
    },
    /// There is no number if a rule has allowed the call since the user refused it.
    Refused(Option<usize>),
    /// Nobody is there to ask, or the request is open.
    Missing(usize, Option<Box<OpenRequest>>),
}

impl<'a> Attempt<'a> {
    pub(super) fn of_tool(conversation: &'a Conversation, call: &ToolCall) -> Self {
        Self::new(conversation, call.clone(), Caller::Model, &[])
    }

    pub(super) fn of_skill(conversation: &'a Conversation, call: &Call) -> Self {
        let mut tool_call = ToolCall::new("Skill", json!({ "skill": call.name, "args": call.arguments() }));
        tool_call.id.clone_from(&call.id);
        Self::new(conversation, tool_call, call.caller, call.arguments.tokens())
    }

    fn new(conversation: &'a Conversation, call: ToolCall, caller: Caller, tokens: &[String]) -> Self {
        let prefix = call.id.as_deref().map(key_prefix).unwrap_or_default();
        let key = format!("{prefix}/{}", digest_json(json!([caller, call.name, call.input, tokens])));
        let hook_results = conversation.state.lock().turn.calls.hook_results(&key);
        Self { conversation, digest: None, call, caller, key, hook_results, approved: BTreeSet::new() }
    }

    /// Runs the hooks that have not yet spoken about this call, and returns what all have said.
    pub(super) async fn fire(
        &mut self,
        snapshot: &Arc<Snapshot>,
        event: HookEvent,
        fields: Value,
    ) -> HookOutcome {
        let hooks = Hooks::new(self.conversation, snapshot, self.call.id.as_deref());
        let outcome = hooks.fire_remembering(event, fields, &mut self.hook_results).await;
        if self.call.id.is_some() {
            self.conversation.state.lock().turn.calls.add_hook_results(&self.key, &self.hook_results);
        }
        outcome
    }

    /// Gets the user's yes to every need: from an answer given earlier, by leaving a request open, or from
    /// the approver. `input` is what would run.
    pub(super) async fn obtain(
        &mut self,
        needs: &[Need],
        input: &Value,
        skill: Option<RequestedSkill>,
    ) -> Consent {
        // The host runs a tool itself, and may check it several times first. A skill runs here, and once.
        let uses_it_up = skill.is_some() || self.call.id.is_none();
        let answer = self.conversation.state.lock().turn.calls.answer_for(&self.key, uses_it_up);
        match answer {
            Some(answer) if answer.approval == Approval::Refused => {
                return Consent::Refused(needs.iter().position(|need| answer.covers.contains(&need.key)));
            }
            Some(answer) => self.approved.extend(answer.covers),
            None => {}
        }
        let Some(first) = needs.iter().position(|need| !self.approved.contains(&need.key)) else {
            self.withdraw_question();
            return Consent::Given { has_waited: false };
        };
        if self.conversation.options.defers_approvals {
            return Consent::Missing(
                first,
                Some(Box::new(self.leave_open(needs, &needs[first], input, skill))),
            );
        }
        let Some(approver) = &self.conversation.callbacks.approver else {
            return Consent::Missing(first, None);
        };
        for (index, need) in needs.iter().enumerate() {
            if self.approved.contains(&need.key) {
                continue;
            }
            let began = Instant::now();
            self.audit_question(need, None);
            let approval = approver.approve(need.request.clone()).await;
            self.conversation.audit(began, self.call.id.as_deref(), || AuditAction::Answered {
                subject: subject_of(need),
                request: None,
                digest: need.request.digest.clone(),
                approval,
            });
            match approval {
                Approval::Refused => return Consent::Refused(Some(index)),
                Approval::ForSession => self.conversation.state.lock().approve_for_session(&need.lasting),
                Approval::Once => {}
            }
            self.approved.insert(need.key.clone());
        }
        Consent::Given { has_waited: true }
    }

    pub(super) fn withdraw_question(&self) {
        self.conversation.state.lock().turn.calls.withdraw_question(&self.key);
    }

    /// Says that the call has run, so that the same one later is a new call.
    pub(super) fn forget(&self) {
        self.conversation.state.lock().turn.calls.forget(&self.key);
    }

    fn leave_open(
        &self,
        needs: &[Need],
        first: &Need,
        input: &Value,
        skill: Option<RequestedSkill>,
    ) -> OpenRequest {
        let id = uuid::Uuid::new_v4().to_string();
        let request = OpenRequest {
            id: id.clone(),
            session: self.conversation.options.id.clone(),
            call_id: self.call.id.clone(),
            caller: self.caller,
            tool: self.call.name.clone(),
            input: input.clone(),
            decision: first.request.decision.clone(),
            skill,
            original_input: self.call.input.clone(),
        };
        let mut lasting = LastingApproval::default();
        needs.iter().for_each(|need| lasting.add(&need.lasting));
        let question =
            Question { request, covers: needs.iter().map(|need| need.key.clone()).collect(), lasting };
        let request = {
            let calls = &mut self.conversation.state.lock().turn.calls;
            calls.add_hook_results(&self.key, &self.hook_results);
            calls.ask(&self.key, question)
        };
        if request.id == id {
            needs.iter().for_each(|need| self.audit_question(need, Some(&id)));
        }
        request
    }

    fn audit_question(&self, need: &Need, request: Option<&str>) {
        self.conversation.audit(Instant::now(), self.call.id.as_deref(), || AuditAction::Asked {
            subject: subject_of(need),
            request: request.map(Into::into),
            digest: need.request.digest.clone(),
            decision: need.request.decision.clone(),
        });
    }
}

/// Returns what the keys of all calls with this id start with.
pub(super) fn key_prefix(id: &str) -> String {
    digest(&[id.as_bytes()])
}

fn subject_of(need: &Need) -> String {
    match &need.request.subject {
        Subject::Skill { skill, .. } => skill.name().to_owned(),
        Subject::Command { command, .. } => command.clone(),
        Subject::Tool { name, .. } => name.clone(),
    }
}

//! The model's tool calls, put to the session's rules and hooks.

use std::time::Instant;

use serde_json::{Value, json};
use skillrack_permission::Policy;
use tracing::Instrument;

use super::Hooks;
use super::approve::approved;
use super::attempt::{Attempt, Consent, Need, key_prefix};
use crate::hooks::HookOutcome;
use crate::policy::{RemoteGate, ToolFacts};
use crate::state::{ApprovalRequest, ApprovedRule, Conversation, LastingApproval, Permissions, Subject};
use crate::types::{AuditAction, Decision, HookEvent, OpenRequest, Reason, ToolCall, Verdict, digest_json};

/// The answer to "may this tool call run?".
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolCheck {
    /// The verdict and its cause. It is [`Verdict::Ask`] only if no approver was asked.
    pub decision: Decision,
    /// The call that was judged, and is the one to run: a hook may have changed its input.
    pub call: ToolCall,
    /// What the `PreToolUse` and `PermissionRequest` hooks said. If they say to stop, end the turn.
    pub hooks: HookOutcome,
    /// The question that the call waits on, in a session that
    /// [defers approvals](crate::SessionBuilder::defer_approvals).
    pub request: Option<OpenRequest>,
}

/// `when_unnamed` is the verdict for a tool that no rule names, in place of the session's own.
pub(crate) async fn check_tool(
    conversation: &Conversation,
    call: ToolCall,
    when_unnamed: Option<Verdict>,
) -> ToolCheck {
    check(conversation, call, when_unnamed, Input::Exact).await
}

/// Checks a call of which an agent gave only the title. Rules and hooks can refuse it, and only the user allow it.
pub(crate) async fn check_by_title(conversation: &Conversation, call: ToolCall) -> ToolCheck {
    check(conversation, call, None, Input::Title).await
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Exact,
    Title,
}

async fn check(
    conversation: &Conversation,
    call: ToolCall,
    when_unnamed: Option<Verdict>,
    input: Input,
) -> ToolCheck {
    let (began, span) = (Instant::now(), conversation.span("check_tool", &call.name, call.id.as_deref()));
    let mut attempt = Attempt::of_tool(conversation, &call);
    let unjudged = Decision::new(Verdict::Deny, Reason::Unanalysable, "it could not be judged");
    let mut check = ToolCheck { decision: unjudged, call, hooks: HookOutcome::default(), request: None };
    if let Err(cause) = judge_and_ask(&mut attempt, &mut check, when_unnamed, input).instrument(span).await {
        check.decision = Decision::new(Verdict::Deny, Reason::Unanalysable, cause);
    }
    if check.request.is_none() {
        attempt.withdraw_question();
    }
    conversation.audit(began, check.call.id.as_deref(), || AuditAction::ToolChecked {
        tool: check.call.name.clone(),
        input: check.call.input.clone(),
        decision: check.decision.clone(),
    });
    check
}

async fn judge_and_ask(
    attempt: &mut Attempt<'_>,
    check: &mut ToolCheck,
    when_unnamed: Option<Verdict>,
    input: Input,
) -> Result<(), String> {
    let options = &attempt.conversation.options;
    let mapping = options.mapping_for(&check.call.name);
    let given = mapping.map_or_else(|| Ok(check.call.clone()), |mapping| mapping.to_rules(&check.call))?;
    let is_named = mapping.is_some() || Policy::is_standard_tool(&given.name);
    let when_unnamed =
        when_unnamed.or(options.unnamed_tools.map(|it| it.0)).filter(|_| !is_named).unwrap_or(Verdict::Ask);

    let mut call = given.clone();
    let mut decision = check.decision.clone();
    for event in [HookEvent::PreToolUse, HookEvent::PermissionRequest] {
        let snapshot = attempt.conversation.core().snapshot();
        check.hooks.merge(attempt.fire(&snapshot, event, hook_fields(&call)).await);
        call.input = check.hooks.updated_input.take().unwrap_or(call.input);
        decision = judge(attempt.conversation, &call, &check.hooks, when_unnamed).await?;
        if decision.verdict != Verdict::Ask {
            break;
        }
    }
    if call != given {
        check.call = mapping.map_or_else(|| Ok(call.clone()), |mapping| mapping.to_host(&call))?;
    }
    let gate = attempt.conversation.state.lock().remote_gate().for_tool(&call.name);
    check.decision = gate.apply(decision);
    if check.decision.verdict == Verdict::Deny {
        return Ok(());
    }
    if input == Input::Title {
        let cause = "the agent gave only a title, which may not be what it would do";
        check.decision = Decision::new(Verdict::Ask, Reason::Unanalysable, cause);
    }

    let need = (check.decision.verdict == Verdict::Ask).then(|| need_of(&call, &check.decision, &gate));
    match attempt.obtain(need.as_slice(), &check.call.input, None).await {
        Consent::Given { .. } if need.is_none() => {}
        Consent::Given { has_waited: false } => check.decision = approved(),
        // A deny rule may have arrived while the user was thinking.
        Consent::Given { has_waited: true } => {
            let today = judge(attempt.conversation, &call, &check.hooks, when_unnamed).await?;
            check.decision = if today.verdict == Verdict::Deny { today } else { approved() };
        }
        Consent::Refused(_) => {
            check.decision = Decision::new(Verdict::Deny, Reason::User, "the user refused it")
        }
        Consent::Missing(_, request) => check.request = request.map(|request| *request),
    }
    Ok(())
}

async fn judge(
    conversation: &Conversation,
    call: &ToolCall,
    hooks: &HookOutcome,
    when_unnamed: Verdict,
) -> Result<Decision, String> {
    let (snapshot, tool, call) = (conversation.core().snapshot(), &call.name, call.clone());
    let by_rules =
        Permissions::new(conversation, &snapshot).judge(move |policy| policy.tool(&call.name, &call.input));
    let by_rules = Decision::of(by_rules.await.ok_or("it could not be judged")?);
    Ok(ToolFacts { tool, by_rules, hooks, when_unnamed }.decide(&snapshot.setup.settings))
}

fn need_of(call: &ToolCall, decision: &Decision, gate: &RemoteGate) -> Need {
    let mut lasting = LastingApproval { remote: gate.approved_by(decision), ..LastingApproval::default() };
    let rules = decision.suggestions.iter().map(|rule| ApprovedRule { rule: rule.clone(), for_skill: None });
    lasting.approved.rules.extend(rules);
    let subject = Subject::Tool { name: call.name.clone(), input: call.input.clone() };
    let request = ApprovalRequest { subject, decision: decision.clone(), digest: None };
    Need { key: digest_json(json!([call.name, call.input])), request, lasting }
}

pub(crate) async fn after_tool(conversation: &Conversation, call: ToolCall, response: Value) -> HookOutcome {
    if let Some(id) = &call.id {
        conversation.state.lock().turn.calls.forget_all(&key_prefix(id));
    }
    let mapped =
        conversation.options.mapping_for(&call.name).and_then(|mapping| mapping.to_rules(&call).ok());
    let fields = finished_fields(mapped.as_ref().unwrap_or(&call), response);
    Hooks::new(conversation, &conversation.core().snapshot(), call.id.as_deref())
        .fire(HookEvent::PostToolUse, fields)
        .await
}

pub(super) fn hook_fields(call: &ToolCall) -> Value {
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

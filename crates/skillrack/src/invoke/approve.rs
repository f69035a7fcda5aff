//! What the user must approve before a skill runs, and taking an answer that comes later.

use std::time::Instant;

use serde_json::json;

use super::attempt::{Attempt, Consent, Need};
use super::commands::command_failure;
use super::load::Loaded;
use super::prepare::Prepared;
use super::{Call, files, tool_call};
use crate::hooks::written::as_written;
use crate::state::{ApprovalRequest, ApprovedRule, Conversation, LastingApproval, Subject};
use crate::types::{
    Approval, AuditAction, Decision, Error, ErrorKind, OpenRequest, PlannedCommand, Reason, RequestedSkill,
    Result, Verdict, digest_json,
};

/// A yes to an invocation.
pub(super) struct Approved {
    /// The user has approved this very content, now or earlier in the session.
    pub(super) is_skill_approved: bool,
    /// An approver was asked, so time has passed.
    pub(super) has_waited: bool,
}

pub(super) fn approved() -> Decision {
    Decision::new(Verdict::Allow, Reason::User, "the user approved it")
}

/// Refuses what no answer could allow, before any file is extracted.
pub(super) fn refuse_outright(loaded: &Loaded, decision: &Decision) -> Result<()> {
    if decision.verdict != Verdict::Deny {
        return Ok(());
    }
    Err(loaded.skill.refusal(ErrorKind::PermissionDenied, format_args!("it is denied by {}", decision.cause)))
}

/// Gets approval for the skill and for each of its commands that needs it.
pub(super) async fn invocation(attempt: &mut Attempt<'_>, prepared: &mut Prepared) -> Result<Approved> {
    let conversation = attempt.conversation;
    let asks_about_skill = prepared.decision.verdict == Verdict::Ask;
    let with = |verdict| move |command: &&PlannedCommand| command.decision.verdict == verdict;
    if asks_about_skill || prepared.commands.iter().any(|it| with(Verdict::Ask)(&it)) {
        prepared.digest = Some(prepared.digest().await?);
    } else if conversation.is_audited() {
        prepared.digest = prepared.digest().await.ok();
    }
    attempt.digest.clone_from(&prepared.digest);

    let (prepared, skill) = (&*prepared, &prepared.loaded.skill);
    let of_skill = asks_about_skill.then(|| need_of_skill(conversation, prepared)).flatten();
    // Nobody is asked about one thing when another is denied anyway.
    let can_go_on = of_skill.is_none() || prepared.loaded.capabilities.limits.can_ask;
    if let Some(denied) = prepared.commands.iter().find(with(Verdict::Deny)).filter(|_| can_go_on) {
        let why = format!("is denied by {}", denied.decision.cause);
        return Err(command_failure(skill, denied, ErrorKind::ShellPermission, &why));
    }
    let open = prepared.commands.iter().enumerate().filter(|(_, it)| with(Verdict::Ask)(it));
    let of_commands = open.map(|(index, command)| (need_of_command(prepared, index, command), Some(command)));
    let (needs, commands): (Vec<_>, Vec<_>) =
        of_skill.map(|need| (need, None)).into_iter().chain(of_commands).unzip();

    let requested = RequestedSkill {
        name: skill.name().to_owned(),
        digest: prepared.digest.clone().unwrap_or_default(),
        allowed_tools: prepared.context_change().allowed_tools,
        hooks: prepared.loaded.effects.hooks.iter().map(as_written).collect(),
        commands: commands.iter().flatten().map(|command| (*command).clone()).collect(),
    };
    match attempt.obtain(&needs, &tool_call(skill, &prepared.call).input, Some(requested)).await {
        Consent::Given { has_waited } => Ok(Approved { is_skill_approved: asks_about_skill, has_waited }),
        Consent::Refused(index) => Err(match index.and_then(|index| commands[index]) {
            Some(command) => {
                command_failure(skill, command, ErrorKind::ShellPermission, "was refused by the user")
            }
            None => skill.refusal(ErrorKind::PermissionDenied, "the user refused it"),
        }),
        Consent::Missing(index, request) => {
            let question = &needs[index].request.decision;
            let why = format!("needs approval: {}", question.cause);
            let error = match commands[index] {
                Some(command) if request.is_some() => {
                    command_failure(skill, command, ErrorKind::PermissionRequired, &why)
                }
                Some(command) => command_failure(skill, command, ErrorKind::ShellPermission, &why),
                None => skill.refusal(ErrorKind::PermissionRequired, format_args!("it {why}")),
            };
            Err(error.suggesting(question).with_request(request.map(|request| *request)))
        }
    }
}

/// Names the skill's exact content, with the part of its header that the user is shown.
fn content_key(prepared: &Prepared) -> String {
    let Loaded { skill, effects, .. } = &prepared.loaded;
    let shown = [effects.allowed_tools.is_empty(), effects.hooks.is_empty()];
    digest_json(json!([skill.mount(), skill.entry().key, skill.trust(), shown, prepared.digest]))
}

/// A command is known by its place and what fills it in, since its text may hold a temporary folder.
fn question_key(prepared: &Prepared, command: Option<usize>) -> String {
    let (call, variables) = (&prepared.call, &prepared.loaded.skill.entry().variables);
    digest_json(json!([content_key(prepared), call.arguments(), call.arguments.tokens(), variables, command]))
}

/// Returns nothing if the user has approved this content for the session.
fn need_of_skill(conversation: &Conversation, prepared: &Prepared) -> Option<Need> {
    let Loaded { skill, effects, file, .. } = &prepared.loaded;
    // A generated skill's other files may differ under the same revision.
    let content = (!skill.is_volatile()).then(|| content_key(prepared));
    if content.as_ref().is_some_and(|content| conversation.state.lock().approved.skills.contains(content)) {
        return None;
    }
    let mut lasting = LastingApproval::default();
    lasting.approved.skills.extend(content);
    let (header, arguments) =
        (Box::new(effects.applied_to(&file.header)), prepared.call.arguments().to_owned());
    let subject = Subject::Skill { skill: skill.clone(), header, arguments };
    let request =
        ApprovalRequest { subject, decision: prepared.decision.clone(), digest: prepared.digest.clone() };
    Some(Need { key: question_key(prepared, None), request, lasting })
}

fn need_of_command(prepared: &Prepared, index: usize, planned: &PlannedCommand) -> Need {
    let (skill, decision) = (&prepared.loaded.skill, planned.decision.clone());
    let for_skill = prepared.digest.clone().map(|digest| (skill.name().to_owned(), digest));
    let mut lasting = LastingApproval { remote: prepared.gate.approved_by(&decision), ..Default::default() };
    let rules = decision
        .suggestions
        .iter()
        .map(|rule| ApprovedRule { rule: rule.clone(), for_skill: for_skill.clone() });
    lasting.approved.rules.extend(rules);
    let subject = Subject::Command { skill: skill.clone(), command: planned.command.clone() };
    let request = ApprovalRequest { subject, decision, digest: prepared.digest.clone() };
    Need { key: question_key(prepared, Some(index)), request, lasting }
}

/// Takes the answer to an open request, which the same call then finds when it is made again.
pub(crate) async fn answer(conversation: &Conversation, id: &str, approval: Approval) -> Result<OpenRequest> {
    let began = Instant::now();
    let unknown = || {
        Error::new(ErrorKind::NotFound, "there is no such open request in this session")
            .with_hint("a request is answered once, and ends with its turn".to_owned())
    };
    let request = conversation.state.lock().turn.calls.open_requests().find(|it| it.id == id).cloned();
    let request = request.ok_or_else(unknown)?;
    if let Some(skill) = &request.skill
        && !is_unchanged(conversation, &request, skill).await?
    {
        conversation.state.lock().turn.calls.close(id, None);
        let message = format!("the request is outdated: `{}` has changed since it was made", skill.name);
        return Err(Error::new(ErrorKind::Stale, message).with_hint("make the call again".to_owned()));
    }
    {
        let mut state = conversation.state.lock();
        let question = state.turn.calls.close(id, Some(approval)).ok_or_else(unknown)?;
        if approval == Approval::ForSession {
            state.approve_for_session(&question.lasting);
        }
    }
    conversation.audit(began, request.call_id.as_deref(), || AuditAction::Answered {
        subject: request.skill.as_ref().map_or(&request.tool, |skill| &skill.name).clone(),
        request: Some(id.to_owned()),
        digest: request.skill.as_ref().map(|skill| skill.digest.clone()),
        approval,
    });
    Ok(request)
}

/// An error leaves the request open, since its source may only be down for now.
async fn is_unchanged(
    conversation: &Conversation,
    request: &OpenRequest,
    asked: &RequestedSkill,
) -> Result<bool> {
    let Loaded { skill, document, .. } =
        match Loaded::for_call(conversation, &Call::new(request.caller, &asked.name)).await {
            Err(error) if error.kind() != ErrorKind::SourceFailed => return Ok(false),
            outcome => outcome?,
        };
    let folder = files::folder(conversation, &skill, &document).await?;
    Ok(files::content_digest(&skill, &document, &folder).await? == asked.digest)
}

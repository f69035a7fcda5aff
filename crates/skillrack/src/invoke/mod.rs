//! The steps of an invocation: load, let hooks speak, prepare, approve, run, and put in force. A tool
//! call's check shares the steps that apply to it.

mod approve;
mod attempt;
mod call;
mod commands;
pub(crate) mod files;
mod hooks;
pub(crate) mod load;
mod outcome;
mod prepare;
mod prompt;
mod tool_check;

use std::time::Instant;

pub(crate) use approve::answer;
pub use call::Call;
pub(crate) use hooks::Hooks;
pub use outcome::{ContextChange, DryRun, Inline, Message, Rendered, Role};
pub use prepare::Inspection;
pub(crate) use prepare::{inspect, line_in_file, template};
use serde_json::{Value, json};
pub use tool_check::ToolCheck;
pub(crate) use tool_check::{after_tool, check_by_title, check_tool};
use tracing::Instrument;

use self::attempt::Attempt;
use self::load::Loaded;
use self::prepare::{Body, Prepared};
use crate::hooks::HookOutcome;
use crate::launch::Plugin;
use crate::rack::Skill;
use crate::source::BodyRequest;
use crate::state::Conversation;
use crate::types::{
    AuditAction, Caller, Decision, Error, ErrorKind, HookEvent, Reason, Result, ToolCall, Verdict,
};

const NOT_RUN: &str = "(not run: this is a dry run)";
/// How often a call starts again because its files or the settings changed while it waited.
const MAX_ROUNDS: usize = 3;

/// A skill that has been invoked.
pub(crate) enum Delivered {
    Inline(Box<Inline>),
    Fork(Box<Forked>),
}

pub(crate) struct Forked {
    pub(crate) conversation: Conversation,
    pub(crate) rendered: Rendered,
    pub(crate) change: ContextChange,
    pub(crate) agent_type: Option<String>,
    pub(crate) background: bool,
}

pub(crate) async fn invoke(conversation: &Conversation, call: Call) -> Result<Delivered> {
    let (began, id) = (Instant::now(), call.id.as_deref());
    let mut attempt = Attempt::of_skill(conversation, &call);
    let steps = async {
        let (prepared, said, is_approved) = admit(&mut attempt, &call).await?;
        let action = conversation.is_audited().then(|| AuditAction::Invoked {
            skill: prepared.loaded.skill.name().to_owned(),
            caller: call.caller,
            arguments: prepared.call.arguments().to_owned(),
            digest: prepared.digest.clone(),
            decision: if is_approved { approve::approved() } else { prepared.decision.clone() },
        });
        let delivered = deliver(conversation, prepared, said, is_approved).await?;
        action.into_iter().for_each(|action| conversation.audit(began, id, || action));
        Ok::<_, Error>(delivered)
    };
    let outcome = steps.instrument(conversation.span("invoke", &call.name, id)).await;
    match &outcome {
        Ok(_) => attempt.forget(),
        Err(error) if error.request().is_some() => {}
        Err(error) => {
            attempt.withdraw_question();
            let (subject, digest) = (call.name.clone(), attempt.digest.take());
            let error = error.clone();
            conversation.audit(began, id, || AuditAction::Refused {
                subject,
                caller: call.caller,
                digest,
                error,
            });
        }
    }
    outcome
}

/// Takes a call up to the point where it may run. Also returns what its hooks said, and whether the user
/// has approved this very content.
async fn admit(attempt: &mut Attempt<'_>, call: &Call) -> Result<(Prepared, HookOutcome, bool)> {
    let conversation = attempt.conversation;
    for _ in 0..MAX_ROUNDS {
        let mut loaded = Loaded::for_call(conversation, call).await?;
        loaded.check_trust(conversation)?;
        let (event, fields) = announcement(&loaded.skill, call);
        let mut said = attempt.fire(&loaded.view.snapshot, event, fields).await;
        if let Some(reason) = said.veto() {
            return Err(loaded.skill.refusal(ErrorKind::PermissionDenied, reason));
        }
        let call = match said.updated_input.take() {
            Some(input) => rewritten(&loaded.skill, call, &input)?,
            None => call.clone(),
        };
        let decision = loaded.decide(conversation, &call, said.verdict());
        approve::refuse_outright(&loaded, &decision)?;
        let folder = files::folder(conversation, &loaded.skill, &loaded.document).await?;
        let mut prepared = Prepared::new(conversation, loaded, call, decision, folder).await?;
        let consent = approve::invocation(attempt, &mut prepared).await?;
        if !prepared.is_outdated(conversation, consent.has_waited).await {
            return Ok((prepared, said, consent.is_skill_approved));
        }
    }
    Err(Error::new(
        ErrorKind::Stale,
        format!("cannot invoke `{}`: its files or the settings keep changing", call.name),
    ))
}

async fn deliver(
    conversation: &Conversation,
    prepared: Prepared,
    mut said: HookOutcome,
    is_approved: bool,
) -> Result<Delivered> {
    let (Loaded { skill, view, effects, file, .. }, call) = (&prepared.loaded, &prepared.call);
    if let Some(folder) = Plugin::named_by(&prepared.variables, &conversation.core().places).data {
        let creating = tokio::task::spawn_blocking(move || std::fs::create_dir_all(folder));
        if let Ok(Err(cause)) = creating.await {
            said.messages.push(format!("its plugin's data folder cannot be created: {cause}"));
        }
    }
    let body = match &prepared.body {
        Body::Done(body) => body.clone(),
        Body::WithCommands(filled) => filled.finish(&commands::run_all(conversation, &prepared).await?),
        Body::Computed => computed_body(conversation, skill, call).await?,
    };
    let invoked = prepared.invoked_skill(&body, is_approved);
    let fork = effects.is_fork.then(|| conversation.fork(skill.name()));
    if call.caller == Caller::Model {
        let response = json!({ "success": true, "commandName": skill.name() });
        let fields = tool_check::finished_fields(&tool_call(skill, call), response);
        let hooks = Hooks::new(conversation, &view.snapshot, call.id.as_deref());
        let after =
            hooks.with_pending(fork.is_none().then_some(&invoked)).fire(HookEvent::PostToolUse, fields).await;
        said.context.extend(after.block.clone());
        said.merge(after);
    }

    // Nothing is awaited from here on, so a dropped call leaves no grant or hook and does not count as seen.
    let target = fork.as_ref().unwrap_or(conversation);
    let is_repeat = target.state.lock().add_invocation(invoked, prepared.rules.clone(), file.header.effort);
    let (rendered, change) = (prepared.rendered(body, &said), prepared.context_change());
    Ok(match fork {
        Some(conversation) => {
            let (agent_type, background) = (file.header.agent.clone(), file.header.background);
            Delivered::Fork(Box::new(Forked { conversation, rendered, change, agent_type, background }))
        }
        None => {
            let repeat = is_repeat.then_some(&said.context[..]);
            let messages = prompt::messages(call, skill.name(), &rendered.prompt, repeat);
            Delivered::Inline(Box::new(Inline { rendered, change, messages }))
        }
    })
}

pub(crate) async fn dry_run(conversation: &Conversation, call: Call) -> Result<DryRun> {
    let mut loaded = Loaded::for_call(conversation, &call).await?;
    // Seeing what a project would run is how a user comes to trust it.
    let decision = match loaded.check_trust(conversation) {
        Ok(()) => loaded.decide(conversation, &call, None),
        Err(untrusted) => Decision::new(Verdict::Deny, Reason::UntrustedProject, untrusted.to_string()),
    };
    let folder = files::folder_without_extracting(conversation, &loaded.skill).await?;
    let prepared = Prepared::new(conversation, loaded, call, decision, folder).await?;
    let body = match &prepared.body {
        Body::Done(body) => body.clone(),
        Body::WithCommands(filled) => filled.finish(&vec![NOT_RUN.to_owned(); prepared.commands.len()]),
        Body::Computed => NOT_RUN.to_owned(),
    };
    Ok(DryRun {
        rendered: prepared.rendered(body, &HookOutcome::default()),
        is_fork: prepared.loaded.effects.is_fork,
        context_change: prepared.context_change(),
        decision: prepared.decision,
        commands: prepared.commands,
    })
}

/// Returns the event by which hooks hear of a call.
fn announcement(skill: &Skill, call: &Call) -> (HookEvent, Value) {
    if call.caller == Caller::Model {
        return (HookEvent::PreToolUse, tool_check::hook_fields(&tool_call(skill, call)));
    }
    let fields = json!({
        "expansion_type": "slash_command",
        "command_name": skill.name(),
        "command_args": call.arguments(),
        "command_source": skill.source(),
        "prompt": format!("/{} {}", call.name, call.arguments()).trim_end(),
    });
    (HookEvent::UserPromptExpansion, fields)
}

/// It has the skill's own name, so that an alias does not get past a hook that guards that name.
fn tool_call(skill: &Skill, call: &Call) -> ToolCall {
    let mut tool_call = ToolCall::new("Skill", json!({ "skill": skill.name(), "args": call.arguments() }));
    tool_call.id.clone_from(&call.id);
    tool_call
}

/// A hook may change the arguments. Another skill would not have been through the checks so far.
fn rewritten(skill: &Skill, call: &Call, input: &Value) -> Result<Call> {
    let updated = Call::from_tool_input(input).ok().filter(|updated| updated.name == skill.name());
    let refusal =
        || skill.refusal(ErrorKind::PermissionDenied, "a hook changed more of the call than its arguments");
    Ok(Call { arguments: updated.ok_or_else(refusal)?.arguments, ..call.clone() })
}

async fn computed_body(conversation: &Conversation, skill: &Skill, call: &Call) -> Result<String> {
    let Some(compute) = skill.host_skill().and_then(|skill| skill.compute.as_ref()) else {
        return Err(skill.refusal(ErrorKind::SourceFailed, "it has no body"));
    };
    let request = BodyRequest {
        arguments: call.arguments().to_owned(),
        caller: call.caller,
        session_id: conversation.options.id.clone(),
        attributes: conversation.options.attributes.clone(),
    };
    compute(request).await.map_err(|cause| skill.refusal(ErrorKind::SourceFailed, cause))
}

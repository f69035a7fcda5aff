//! What every framework's adapter does: the text for the system prompt, and the steps around a tool call.
//!
//! They work alike on a conversation's session and on a fork's, whose supervisor then checks the calls.

use serde::Serialize;
use serde_json::{Value, json};
use skillrack::{
    Approval, Budget, Call, ErrorKind, HookOutcome, Invocation, OpenRequest, ToolCall, ToolContent,
    ToolDefinition, Verdict,
};

use crate::object::Returned;
use crate::session::Session;
use crate::{Error, Result};

/// What an adapter does with one of the model's tool calls.
#[derive(Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Step {
    /// Run the app's tool with this input, call `after_step`, and add `context` to the result.
    /// Unless it `is_rewritten`, prefer the original input, whose numbers have not been through JSON.
    Run { input: Value, is_rewritten: bool, context: Vec<String> },
    /// Give the model this text as the tool's result.
    Reply { text: String, is_error: bool },
    /// Pause, and make the step again with the user's `approval`. `question` is the request in words.
    Ask { request: Box<OpenRequest>, question: String },
    /// Run the fork that comes with this step, and give the model its last message.
    Fork { invocation: Value },
}

/// Returns nothing if the model has no skill to use.
pub(crate) fn system_prompt(session: &skillrack::Session, budget: Budget) -> String {
    let listing = session.listing(budget).text;
    if listing.is_empty() {
        return listing;
    }
    format!(
        "A skill is a set of instructions for one kind of task. When one fits the task, load it with the Skill \
         tool before you start, and follow it. SkillFile reads the files that it mentions, and SkillSearch finds \
         skills that this list leaves out.\n\nAvailable skills:\n{listing}"
    )
}

/// Answers a skill tool, or checks any other. `approval` answers the request that this call left open.
pub(crate) async fn before_step(
    session: &Session,
    call: ToolCall,
    approval: Option<Approval>,
) -> Result<Returned> {
    if let Some(approval) = approval {
        answer(&session.inner, &call, approval).await?;
    }
    if ToolDefinition::all().iter().any(|tool| tool.name == call.name) {
        return skill_tool(session, call).await;
    }
    let given = call.input.clone();
    let run = |input: Value, context| Step::Run { is_rewritten: input != given, input, context };
    if let Some(supervisor) = &session.supervisor {
        let permit = supervisor.permit(call).await?;
        return Returned::value(
            permit.refusal.map_or_else(|| run(permit.call.input, Vec::new()), |cause| refused(&cause)),
        );
    }
    let check = session.inner.check_tool(call).await;
    go_on(&check.hooks)?;
    Returned::value(match (check.decision.verdict, check.request) {
        (Verdict::Allow, _) => run(check.call.input, check.hooks.context),
        (_, Some(request)) => ask(request),
        _ => refused(&check.decision.cause),
    })
}

/// Runs the hooks for a tool that has succeeded, and touches its file. Returns the texts that are `added` to
/// its result, and any `output` that replaces it.
pub(crate) async fn after_step(
    session: &skillrack::Session,
    call: ToolCall,
    response: Value,
) -> Result<Value> {
    session.touch_file_of(&call).await;
    let outcome = session.after_tool(call, response).await;
    go_on(&outcome)?;
    let added: Vec<_> = outcome.context.iter().chain(&outcome.block).collect();
    Ok(json!({ "added": added, "output": outcome.updated_tool_output }))
}

async fn answer(session: &skillrack::Session, call: &ToolCall, approval: Approval) -> Result<()> {
    let is_for_call =
        |request: &OpenRequest| request.tool_call() == *call || is_same_skill_call(request, call);
    let Some(request) = session.open_requests().into_iter().rfind(is_for_call) else { return Ok(()) };
    match session.answer(&request.id, approval).await {
        // If the skill has changed since the user was asked, the call asks again.
        Err(error) if error.kind() != ErrorKind::Stale => Err(error.into()),
        _ => Ok(()),
    }
}

/// A request has a skill's call in its plain form, where the model may have left `args` out.
fn is_same_skill_call(request: &OpenRequest, call: &ToolCall) -> bool {
    let plain = |call: &ToolCall| {
        let skill_call = Call::from_tool_input(&call.input).ok().filter(|_| call.name == "Skill")?;
        Some((call.id.clone(), skill_call.name().to_owned(), skill_call.arguments().to_owned()))
    };
    plain(call).is_some_and(|call| Some(call) == plain(&request.tool_call()))
}

async fn skill_tool(session: &Session, call: ToolCall) -> Result<Returned> {
    if let Some(supervisor) = &session.supervisor {
        supervisor.check_running().await?;
    }
    // Frameworks trim and summarise the history without saying so, so a repeated skill is sent in full.
    session.inner.forget_prompts();
    let answer = match session.inner.call_tool(call).await {
        Ok(answer) => answer,
        Err(error) => return Returned::value(error.request().cloned().map_or_else(|| failed(&error), ask)),
    };
    match answer.content {
        ToolContent::Skill(invocation) if matches!(*invocation, Invocation::Fork(_)) => {
            let (invocation, fork) = session.invocation(*invocation);
            Returned::with(Step::Fork { invocation }, fork)
        }
        _ => Returned::value(Step::Reply { text: answer.text, is_error: false }),
    }
}

fn go_on(hooks: &HookOutcome) -> Result<()> {
    hooks.stop.as_deref().map_or(Ok(()), |reason| Err(Error::stopped_by_hook(reason)))
}

fn ask(request: OpenRequest) -> Step {
    let question = format!("{} {} needs approval: {}", request.tool, request.input, request.decision.cause);
    Step::Ask { request: Box::new(request), question }
}

fn refused(cause: &str) -> Step {
    Step::Reply { text: format!("This call was refused: {cause}"), is_error: true }
}

fn failed(error: &skillrack::Error) -> Step {
    let hint = error.hint().map(|hint| format!("\nHint: {hint}")).unwrap_or_default();
    Step::Reply { text: format!("Error: {error}{hint}"), is_error: true }
}

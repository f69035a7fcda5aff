//! Prompts, which clients show as slash commands. They are the user's route, and are judged as the user's.

use rmcp::ErrorData;
use rmcp::model::{
    GetPromptResult, JsonObject, ListPromptsResult, Prompt, PromptArgument, PromptMessage, Role,
};
use serde_json::Value;
use skillrack::{Call, Caller, ErrorKind, Skill};

use crate::handler::{ListRequest, explain, quoted};
use crate::page::page;
use crate::served_skills::ServedSkills;
use crate::tools::text_of;

/// The one argument of a skill that names none.
const WHOLE_LINE: &str = "args";

pub(crate) fn list(served: &ServedSkills, request: &ListRequest) -> Result<ListPromptsResult, ErrorData> {
    let table = served.table();
    let page = page(table.offered_to(Caller::User), Skill::name, request.cursor.as_deref())?;
    let prompts = page.items.iter().filter(|skill| request.wants(skill)).map(prompt).collect();
    Ok(ListPromptsResult { next_cursor: page.next, ..ListPromptsResult::with_all_items(prompts) })
}

pub(crate) async fn get(
    served: &ServedSkills,
    name: &str,
    given: &JsonObject,
) -> Result<GetPromptResult, ErrorData> {
    let missing = || ErrorData::invalid_params(format!("there is no prompt {}", quoted(name)), None);
    let skill = served.offered(name, Caller::User).ok_or_else(missing)?;
    let call = call(&skill, given).map_err(|message| ErrorData::invalid_params(message, None))?;
    let invocation = served.session().await.invoke(call).await.map_err(|cause| match cause.kind() {
        ErrorKind::SourceFailed | ErrorKind::Stale | ErrorKind::ShellFailed | ErrorKind::ShellTimeout => {
            ErrorData::internal_error(explain(&cause), None)
        }
        _ => ErrorData::invalid_params(explain(&cause), None),
    })?;
    let message = PromptMessage::new_text(Role::User, text_of(invocation.rendered(), served));
    Ok(GetPromptResult::new(vec![message]).with_description(&skill.header().description))
}

fn prompt(skill: &Skill) -> Prompt {
    let header = skill.header();
    let mut arguments: Vec<_> = header.arguments.iter().map(PromptArgument::new).collect();
    if arguments.is_empty() {
        let hint = header.argument_hint.as_deref().unwrap_or("Whatever follows the skill's name");
        arguments.push(PromptArgument::new(WHOLE_LINE).with_description(hint));
    }
    let optional = arguments.into_iter().map(|argument| argument.with_required(false)).collect();
    Prompt::new(skill.name(), Some(&header.description), Some(optional))
}

fn call(skill: &Skill, given: &JsonObject) -> Result<Call, String> {
    let (call, names) = (Call::by_user(skill.name()), &skill.header().arguments);
    let is_known = |key: &String| if names.is_empty() { key == WHOLE_LINE } else { names.contains(key) };
    if let Some(unknown) = given.keys().find(|key| !is_known(key)) {
        return Err(format!("{} has no argument {}", quoted(skill.name()), quoted(unknown)));
    }
    let value = |name: &str| match given.get(name) {
        None | Some(Value::Null) => Ok(""),
        Some(value) => value.as_str().ok_or_else(|| format!("{} must be a string", quoted(name))),
    };
    if names.is_empty() {
        return Ok(call.args(value(WHOLE_LINE)?));
    }
    let mut tokens = names.iter().map(|name| value(name)).collect::<Result<Vec<_>, _>>()?;
    while tokens.pop_if(|token| token.is_empty()).is_some() {}
    Ok(call.tokens(tokens))
}

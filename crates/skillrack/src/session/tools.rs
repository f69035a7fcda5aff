//! Answers the model's calls of the three skill tools.

use std::time::Instant;

use serde_json::{Value, json};
use skillrack_render::escape_markup;

use super::{Hit, Invocation, Session};
use crate::invoke::{Call, after_tool, check_tool};
use crate::rack::{Skill, Status};
use crate::state::{Conversation, Permissions, View};
use crate::types::{AuditAction, Caller, Decision, Error, ErrorKind, Reason, Result, ToolCall, Verdict};

const SEARCH_RESULTS: usize = 10;
const MAX_FILE_BYTES: usize = 16 << 20;
/// How many of a skill's files are named when the one asked for is not there.
const NAMED_FILES: usize = 100;

/// The answer to a call of one of the [skill tools](crate::ToolDefinition::all).
#[derive(Debug)]
#[non_exhaustive]
#[must_use]
pub struct ToolAnswer {
    /// The tool's result, for the model. For a fork it is the prompt: run the fork, and send what it returns.
    pub text: String,
    /// What the text was made from.
    pub content: ToolContent,
}

/// What a skill tool found.
#[derive(Debug)]
#[non_exhaustive]
pub enum ToolContent {
    /// The skill that was invoked.
    Skill(Box<Invocation>),
    /// The results of a search, best first.
    Hits(Vec<Hit>),
    /// One of a skill's files.
    #[non_exhaustive]
    File {
        /// The skill.
        skill: Skill,
        /// The file's path inside the skill.
        path: String,
        /// Its contents.
        bytes: Vec<u8>,
    },
}

pub(super) async fn call_tool(session: &Session, call: ToolCall) -> Result<ToolAnswer> {
    if call.name == "Skill" {
        let mut skill_call = Call::from_tool_input(&call.input)?;
        skill_call.id = call.id;
        let invocation = session.invoke(skill_call).await?;
        let text = match &invocation {
            Invocation::Inline(inline) => {
                inline.messages().iter().map(|it| &*it.text).collect::<Vec<_>>().join("\n\n")
            }
            Invocation::Fork(fork) => fork.rendered().prompt.clone(),
        };
        return Ok(ToolAnswer { text, content: ToolContent::Skill(Box::new(invocation)) });
    }
    let (began, subject, id) = (Instant::now(), call.name.clone(), call.id.clone());
    let answer = search_or_read(session, call).await;
    if let Some(error) = answer.as_ref().err().filter(|error| error.request().is_none()) {
        let (caller, error) = (Caller::Model, error.clone());
        session.0.audit(began, id.as_deref(), || AuditAction::Refused {
            subject,
            caller,
            digest: None,
            error,
        });
    }
    answer
}

/// Where nobody is asked and grants are dropped, such a command needs an allow rule: for itself, for the file
/// that it writes, or for a skill that grants it.
pub(super) fn allows_commands_with_effects(conversation: &Conversation) -> bool {
    let (limits, snapshot) = (conversation.limits(), conversation.core().snapshot());
    let of_session = Permissions::new(conversation, &snapshot).rules;
    let mut allowed =
        snapshot.setup.settings.rules.allow.iter().chain(&of_session.allow).map(|rule| rule.tool());
    let allows_no_command = |tool: &str| {
        tool.starts_with("mcp__") || matches!(tool, "Read" | "Glob" | "Grep" | "WebFetch" | "WebSearch")
    };
    !limits.without_shell && (!limits.relayed || limits.can_ask || !allowed.all(allows_no_command))
}

async fn search_or_read(session: &Session, call: ToolCall) -> Result<ToolAnswer> {
    if !matches!(&*call.name, "SkillSearch" | "SkillFile") {
        return Err(Error::new(
            ErrorKind::NotFound,
            format!("there is no tool `{}`", escape_markup(&call.name)),
        ));
    }
    // They only read what the model is offered, so they need no rule. A rule or a hook can still stop them.
    let check = check_tool(&session.0, call, Some(Verdict::Allow)).await;
    let (call, decision) = (check.call, check.decision);
    if !decision.is_allowed() {
        return Err(refusal(&call.name, &decision).with_request(check.request));
    }
    let mut answer = if call.name == "SkillSearch" {
        let hits = session.search(Caller::Model, text(&call.input, "query")?, SEARCH_RESULTS).await;
        let text = if hits.is_empty() { "No skill matches.".into() } else { session.listing_of(&hits) };
        ToolAnswer { text, content: ToolContent::Hits(hits) }
    } else {
        read_file(session, &call).await?
    };
    let after = after_tool(&session.0, call, json!({ "success": true })).await;
    for added in check.hooks.context.iter().chain(&after.context).chain(&after.block) {
        answer.text.extend(["\n\n", added]);
    }
    Ok(answer)
}

async fn read_file(session: &Session, call: &ToolCall) -> Result<ToolAnswer> {
    let (began, conversation) = (Instant::now(), &*session.0);
    let (view, name) = (conversation.view(), Call::by_model(text(&call.input, "skill")?));
    let skill = view.skill(conversation, name.name()).filter(|skill| is_known_to_model(conversation, skill));
    // A skill that is kept from the model gets the same answer as one that is not there.
    let skill = skill.ok_or_else(|| {
        Error::new(ErrorKind::UnknownSkill, format!("there is no skill `{}`", escape_markup(name.name())))
            .with_hint("SkillSearch finds those that there are".to_owned())
    })?;
    let path = inside(conversation, &skill, text(&call.input, "path")?);
    let withheld = withheld_inside(conversation, &view, &skill);
    let is_withheld =
        |path: &str| withheld.iter().any(|it| std::path::Path::new(&path.to_lowercase()).starts_with(it));
    check_read_rules(conversation, &view, &skill, &path).await?;

    let read = if is_withheld(&path) { None } else { Some(session.read_file(&skill, &path).await) };
    let Some(bytes) = read.filter(|read| !read.as_ref().is_err_and(|it| it.kind() == ErrorKind::NotFound))
    else {
        let files = session.files(&skill).await.unwrap_or_default();
        return Err(no_such_file(
            &skill,
            &path,
            files.iter().map(|it| &*it.path).filter(|it| !is_withheld(it)),
        ));
    };
    let bytes = bytes?;
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("`{}` is larger than {} MiB", escape_markup(&path), MAX_FILE_BYTES >> 20);
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    conversation.audit(began, call.id.as_deref(), || AuditAction::FileRead {
        skill: skill.name().into(),
        path: path.clone(),
    });
    let text = str::from_utf8(&bytes)
        .map_or_else(|_| format!("The file has {} bytes, and is not text.", bytes.len()), Into::into);
    Ok(ToolAnswer { text, content: ToolContent::File { skill, path, bytes } })
}

/// The model also follows a skill that only the user may invoke, once the user has.
fn is_known_to_model(conversation: &Conversation, skill: &Skill) -> bool {
    let was_invoked = || conversation.state.lock().skills.iter().any(|invoked| invoked.id.is_of(skill));
    skill.is_offered_to(Caller::Model)
        || skill.status() != Status::Disabled && skill.is_offered_to(Caller::User) && was_invoked()
}

/// A model also writes the path as the skill's text gave it: below the skill's folder.
fn inside(conversation: &Conversation, skill: &Skill, path: &str) -> String {
    let invoked = conversation
        .state
        .lock()
        .skills
        .iter()
        .find(|it| it.id.is_of(skill))
        .and_then(|it| it.folder.path.clone());
    let folders =
        [skill.folder(), invoked.as_deref()].into_iter().flatten().filter_map(|folder| folder.to_str());
    let below = |path, folder| {
        str::strip_prefix(path, folder).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
    };
    folders.chain(["."]).fold(path, below).to_owned()
}

/// Returns, in lower case, the places in a skill's folder that hold other skills which the model may not have.
fn withheld_inside(conversation: &Conversation, view: &View, skill: &Skill) -> Vec<String> {
    let Some(folder) = skill.folder() else { return Vec::new() };
    let place = |entry: &skillrack_sdk::Entry| {
        let place = entry.folder.as_deref().or(entry.path.as_deref())?;
        // Comparing bytes first is several times faster than comparing parts.
        place.as_os_str().as_encoded_bytes().strip_prefix(folder.as_os_str().as_encoded_bytes())?;
        Some(place.strip_prefix(folder).ok()?.to_string_lossy().to_lowercase()).filter(|it| !it.is_empty())
    };
    let inner = view.skills_of(conversation, view.placed().filter(|it| place(&it.record.entry).is_some()));
    inner.iter().filter(|it| !it.is_invocable_by(Caller::Model)).filter_map(|it| place(it.entry())).collect()
}

/// A file that the Read tool may not have is not to be had this way either.
async fn check_read_rules(conversation: &Conversation, view: &View, skill: &Skill, path: &str) -> Result<()> {
    let Some(folder) = skill.folder() else { return Ok(()) };
    let input = json!({ "file_path": folder.join(path).to_string_lossy() });
    let judged =
        Permissions::new(conversation, &view.snapshot).judge(move |policy| policy.tool("Read", &input));
    let unjudged = || Decision::new(Verdict::Deny, Reason::Unanalysable, "it could not be judged");
    let decision = judged.await.map_or_else(unjudged, Decision::of);
    let is_restricted =
        decision.verdict == Verdict::Deny || decision.verdict == Verdict::Ask && decision.rule.is_some();
    if is_restricted { Err(refusal("SkillFile", &decision)) } else { Ok(()) }
}

fn refusal(tool: &str, decision: &Decision) -> Error {
    let (kind, what) = match decision.verdict {
        Verdict::Ask => (ErrorKind::PermissionRequired, "needs approval"),
        _ => (ErrorKind::PermissionDenied, "is refused"),
    };
    Error::new(kind, format!("this call of {tool} {what}: {}", decision.cause)).suggesting(decision)
}

fn no_such_file<'a>(skill: &Skill, path: &str, others: impl Iterator<Item = &'a str>) -> Error {
    let quoted = |path: &str| format!("`{}`", escape_markup(path));
    let mut names: Vec<_> =
        ["SKILL.md"].into_iter().chain(others).map(quoted).take(NAMED_FILES + 1).collect();
    if let Some(past_the_limit) = names.get_mut(NAMED_FILES) {
        *past_the_limit = "and more".into();
    }
    Error::new(ErrorKind::NotFound, format!("{} has no file {}", quoted(skill.name()), quoted(path)))
        .with_hint(format!("it has {}", names.join(", ")))
}

fn text<'a>(input: &'a Value, key: &str) -> Result<&'a str> {
    input[key]
        .as_str()
        .ok_or_else(|| Error::new(ErrorKind::InvalidInput, format!("`{key}` must be a string")))
}

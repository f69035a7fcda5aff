//! Tools for the model of a client that lacks the extension: load a skill, search, and read a file.

use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, MetaObject, ResourceContents, Tool, ToolAnnotations};
use skillrack::{Call, Caller, Rendered, Skill, ToolCall, ToolContent, ToolDefinition, Trust};

use crate::extension::{contents, document};
use crate::handler::{explain, quoted};
use crate::served_skills::ServedSkills;
use crate::uri::{self, SKILL_FILE};

/// Codex shows its model the first 250 characters of this, and nothing else of the server.
pub(crate) const INSTRUCTIONS: &str = "Skills are instructions for particular tasks. Before you start a task, \
    call SkillSearch with a description of it. If a skill fits, load it with Skill and follow it. \
    SkillFile reads a skill's other files.";

/// The most that Claude Code lets a tool ask for.
const MAX_CLAUDE_RESULT_CHARS: u32 = 500_000;
const IMAGES: [&str; 4] = ["image/gif", "image/jpeg", "image/png", "image/webp"];

/// The error is for the model, which can act on it.
type Answer = Result<ContentBlock, String>;

pub(crate) fn list(served: &ServedSkills, listing: &str) -> Vec<Tool> {
    let mut load = ToolDefinition::skill();
    load.description += &match listing {
        "" => "\n\nNo skill is listed here. SkillSearch finds those that there are.".to_owned(),
        listing => format!("\n\nAvailable skills:\n{listing}"),
    };
    let tool = |definition: ToolDefinition, is_read_only| {
        let schema = definition.input_schema.as_object().cloned().unwrap_or_default();
        let hints = ToolAnnotations::new().read_only(is_read_only).open_world(!is_read_only);
        // Claude Code would otherwise show its model the bare name, and only the start of a long result.
        let meta = [
            ("anthropic/alwaysLoad".to_owned(), true.into()),
            ("anthropic/maxResultSizeChars".to_owned(), MAX_CLAUDE_RESULT_CHARS.into()),
        ];
        let tool = Tool::new(definition.name, definition.description, schema).with_annotations(hints);
        tool.with_meta(MetaObject(meta.into_iter().collect()))
    };
    let loading_only_reads = !served.reader.allows_commands_with_effects();
    vec![
        tool(load, loading_only_reads),
        tool(ToolDefinition::search(), true),
        tool(ToolDefinition::file(), true),
    ]
}

pub(crate) async fn call(served: &ServedSkills, call: ToolCall) -> Result<CallToolResult, ErrorData> {
    if ToolDefinition::all().iter().all(|tool| tool.name != call.name) {
        return Err(ErrorData::invalid_params(format!("there is no tool {}", quoted(&call.name)), None));
    }
    Ok(match answer(served, call).await {
        Ok(content) => CallToolResult::success(vec![content]),
        Err(message) => CallToolResult::error(vec![ContentBlock::text(message)]),
    })
}

/// Returns the text for a model. One on another machine gets no path of this one for the skill's files.
pub(crate) fn text_of(rendered: &Rendered, served: &ServedSkills) -> String {
    let Rendered { skill, skill_dir, body, prompt, notes, .. } = rendered;
    notes.iter().for_each(|note| tracing::debug!(skill = skill.name(), "{note}"));
    let root = uri::root(skill.name());
    let pointer = format!("This skill's files are in {root}. Read them with the SkillFile tool.");
    match skill_dir {
        Some(folder) if !served.shows_paths() => {
            format!("{pointer}\n\n{}", body.replace(&*folder.to_string_lossy(), &root))
        }
        None if skill.trust() == Trust::Remote => format!("{pointer}\n\n{prompt}"),
        _ => prompt.clone(),
    }
}

async fn answer(served: &ServedSkills, mut call: ToolCall) -> Answer {
    if let Some(name) = call.input["skill"].as_str().filter(|_| call.name != "SkillSearch") {
        let root = uri::root(offered(served, Call::by_model(name).name())?.name());
        // A model also writes a path as the skill's text gave it: below the folder's URI.
        if let Some(path) =
            call.input["path"].as_str().and_then(|path| path.strip_prefix(&format!("{root}/")))
        {
            call.input["path"] = path.to_owned().into();
        }
    }
    let session = served.session().await;
    let answer = session.call_tool(call).await.map_err(|cause| explain(&cause))?;
    Ok(match answer.content {
        ToolContent::Skill(invocation) => ContentBlock::text(text_of(invocation.rendered(), served)),
        // Every route gives the same `SKILL.md`.
        ToolContent::File { skill, path, .. } if path.eq_ignore_ascii_case(SKILL_FILE) => {
            file_block(&skill, &path, &document(&session, &skill).await.map_err(|fault| fault.cause)?.0)
        }
        ToolContent::File { skill, path, bytes, .. } => file_block(&skill, &path, &bytes),
        _ => ContentBlock::text(answer.text),
    })
}

fn file_block(skill: &Skill, path: &str, bytes: &[u8]) -> ContentBlock {
    match contents(&uri::below(&uri::root(skill.name()), path), bytes) {
        ResourceContents::TextResourceContents { text, .. } => ContentBlock::text(text),
        ResourceContents::BlobResourceContents { blob, mime_type: Some(kind), .. }
            if IMAGES.contains(&&*kind) =>
        {
            ContentBlock::image(blob, kind)
        }
        other => ContentBlock::resource(other),
    }
}

/// A skill that is kept from the model gets the same answer as one that is not there.
fn offered(served: &ServedSkills, name: &str) -> Result<Skill, String> {
    let missing = || format!("There is no skill {}. SkillSearch finds those that there are.", quoted(name));
    served.offered(name, Caller::Model).ok_or_else(missing)
}

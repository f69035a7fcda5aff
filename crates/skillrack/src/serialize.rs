//! The JSON forms of the public types, as the command line prints them. Scripts depend on every field.

use std::borrow::Cow;
use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::invoke::files::{Contents, EmbeddedCommand};
use crate::invoke::{ContextChange, DryRun, Message, Rendered, Role, ToolCheck};
use crate::rack::{Changes, Event, Skill, SourceInfo, SourceState};
use crate::session::{Hit, Invocation, ToolAnswer, ToolContent, ToolDefinition};
use crate::state::{ApprovalRequest, Subject};
use crate::types::{AuditEvent, Caller, Error, ErrorKind};

/// A listing writes thousands of these, so this one borrows in place of building a `Value`.
#[derive(Serialize)]
struct SkillForm<'a> {
    name: &'a str,
    alias: Option<&'a str>,
    description: Option<&'a str>,
    when_to_use: Option<&'a str>,
    argument_hint: Option<&'a str>,
    source: &'a str,
    path: Option<Cow<'a, str>>,
    status: &'static str,
    user_invocable: bool,
    model_invocable: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<String>,
}

impl Serialize for Skill {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let header = self.header();
        let form = SkillForm {
            name: self.name(),
            alias: self.alias(),
            description: Some(&*header.description).filter(|text| !text.is_empty()),
            when_to_use: header.when_to_use.as_deref(),
            argument_hint: header.argument_hint.as_deref(),
            source: self.source(),
            // `to_str` is several times faster.
            path: self.path().map(|path| path.to_str().map_or_else(|| path.to_string_lossy(), Cow::from)),
            status: self.status().as_str(),
            user_invocable: self.is_invocable_by(Caller::User),
            model_invocable: self.is_invocable_by(Caller::Model),
            causes: self.causes(),
        };
        form.serialize(serializer)
    }
}

macro_rules! forms {
    ($($name:ty: |$it:ident| $form:expr;)*) => {$(
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $it = self;
                $form.serialize(serializer)
            }
        }
    )*};
}

forms! {
    ErrorKind: |it| it.as_str();
    Error: |it| {
        let error = json!({ "kind": it.kind(), "message": it.to_string(), "hint": it.hint() });
        joined([error, it.request().map_or(Value::Null, |request| json!({ "request": request }))])
    };
    Rendered: |it| joined([json!({ "name": it.skill.name() }), texts(it), json!({ "notes": it.notes })]);
    ContextChange: |it| json!({
        "allowed_tools": it.allowed_tools,
        "disallowed_tools": it.disallowed_tools,
        "model": it.model,
        "effort": it.effort,
    });
    Role: |it| match it {
        Role::ToolResult => "tool_result",
        Role::User => "user",
    };
    Message: |it| json!({ "role": it.role, "text": it.text });
    Invocation: |it| invocation(it.rendered(), it.context_change(), matches!(it, Invocation::Fork(_)));
    DryRun: |it| joined([
        invocation(&it.rendered, &it.context_change, it.is_fork),
        json!({ "decision": it.decision, "commands": it.commands }),
    ]);
    ToolCheck: |it| joined([
        json!(it.decision),
        json!({ "tool": it.call.name, "input": it.call.input, "call_id": it.call.id }),
        json!({ "hooks": it.hooks, "request": it.request }),
    ]);
    ToolAnswer: |it| match &it.content {
        ToolContent::Skill(invocation) => json!({ "text": it.text, "invocation": invocation }),
        ToolContent::Hits(hits) => json!({ "text": it.text, "results": hits }),
        ToolContent::File { skill, path, .. } => json!({ "text": it.text, "skill": skill.name(), "path": path }),
    };
    ToolDefinition: |it| json!({ "name": it.name, "description": it.description, "input_schema": it.input_schema });
    ApprovalRequest: |it| joined([json!(it.subject), json!({ "decision": it.decision, "digest": it.digest })]);
    Subject: |it| match it {
        Subject::Skill { skill, header, arguments } => {
            json!({ "subject": "skill", "skill": skill, "header": header, "arguments": arguments })
        }
        Subject::Command { skill, command } => json!({ "subject": "command", "skill": skill, "command": command }),
        Subject::Tool { name, input } => json!({ "subject": "tool", "tool": name, "input": input }),
    };
    Hit: |it| json!({ "name": it.skill.name(), "score": it.score });
    EmbeddedCommand: |it| json!({ "command": it.source, "line": it.line });
    Contents: |it| joined([json!(it.header), json!({ "body": it.body, "commands": it.commands })]);
    SourceInfo: |it| {
        let (state, error) = match &it.state {
            SourceState::Idle => ("idle", None),
            SourceState::Pending => ("pending", None),
            SourceState::Ready => ("ready", None),
            SourceState::Failed(cause) => ("failed", Some(cause)),
        };
        json!({
            "name": it.name,
            "id": it.id,
            "version": it.version,
            "priority": it.priority,
            "trust": it.trust,
            "library": it.library.as_deref().map(Path::to_string_lossy),
            "isolated": it.isolated,
            "skills": it.skills,
            "state": state,
            "error": error,
        })
    };
    Changes: |it| json!({ "added": it.added, "changed": it.changed, "removed": it.removed });
    Event: |it| match it {
        Event::Changed(changes) => joined([json!({ "event": "changed" }), json!(changes)]),
        Event::Discovered { session, names } => json!({ "event": "discovered", "session": session, "names": names }),
        Event::ReloadStopped { reason } => json!({ "event": "reload_stopped", "reason": reason }),
        Event::Flags => json!({ "event": "flags" }),
        Event::Settings => json!({ "event": "settings" }),
        Event::Blocked { name, path, reason } => {
            let path = path.as_deref().map(Path::to_string_lossy);
            json!({ "event": "blocked", "name": name, "path": path, "reason": reason })
        }
        Event::Diagnostics(diagnostics) => json!({ "event": "diagnostics", "diagnostics": diagnostics }),
        Event::Missed => json!({ "event": "missed" }),
    };
    AuditEvent: |it| joined([
        json!(it.action),
        json!({ "session": it.session, "fork": it.fork, "call_id": it.call_id }),
        json!({ "duration_ms": it.duration.as_secs_f64() * 1000.0 }),
    ]);
}

/// `result` is where the command line puts a fork's answer.
fn invocation(rendered: &Rendered, change: &ContextChange, is_fork: bool) -> Value {
    joined([
        json!({ "name": rendered.skill.name(), "mode": if is_fork { "fork" } else { "inline" } }),
        texts(rendered),
        json!(change),
        json!({ "result": null, "notes": rendered.notes }),
    ])
}

fn texts(rendered: &Rendered) -> Value {
    let skill_dir = rendered.skill_dir.as_deref().map(Path::to_string_lossy);
    json!({ "skill_dir": skill_dir, "body": rendered.body, "prompt": rendered.prompt })
}

/// Returns one object with the keys of all.
fn joined(objects: impl IntoIterator<Item = Value>) -> Value {
    let entries = |object| if let Value::Object(entries) = object { entries } else { Default::default() };
    Value::Object(objects.into_iter().flat_map(entries).collect())
}

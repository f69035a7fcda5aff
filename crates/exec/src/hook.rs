//! Reads a hook's answer from its exit code and output.

use serde_json::{Map, Value};

use crate::Output;

/// The exit code with which a hook blocks.
const BLOCKING_STATUS: i32 = 2;
const NO_REASON: &str = "blocked by a hook that gave no reason";

/// A hook's verdict on a tool call, ordered by strength: of several, the greatest stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum HookPermission {
    /// Run it without asking, unless a rule denies it or asks.
    Allow,
    /// Ask the user.
    Ask,
    /// Do not run it now; the host may take it up later.
    Defer,
    /// Do not run it.
    Deny,
}

/// What one hook said. The default is a hook that did not run: no success and no opinion.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookReply {
    /// Why the event is blocked, from exit code 2 or `"decision": "block"`. Never empty.
    pub block: Option<String>,
    /// Whether it exited with 0 and was understood, which is what uses up a `once` hook.
    pub succeeded: bool,
    /// Why the whole turn should stop, from `"continue": false`. Never empty.
    pub stop: Option<String>,
    /// A message for the user.
    pub system_message: Option<String>,
    /// Text for the model.
    pub context: Option<String>,
    /// Its verdict on a tool call, and the reason, which may be empty. A denial does not set `block`.
    pub permission: Option<(HookPermission, String)>,
    /// The tool input to use instead. Always an object.
    pub updated_input: Option<Value>,
    /// What the model should see in place of a tool's output.
    pub updated_tool_output: Option<Value>,
    /// What went wrong with the hook itself. This blocks nothing.
    pub error: Option<String>,
}

impl HookReply {
    /// The reply of a hook that could not run, or timed out.
    pub fn failed(error: impl Into<String>) -> Self {
        Self { error: Some(error.into()), ..Self::default() }
    }

    /// Reads a command hook's result. Output that starts with `{` is JSON; other output is context for
    /// the model if the event takes that, and is otherwise ignored.
    ///
    /// A hook that exits with anything but 0 can still restrict, but cannot allow or rewrite a call.
    pub fn from_output(output: &Output, plain_stdout_is_context: bool) -> Self {
        let stdout = text_of(&output.stdout);
        let mut reply = if stdout.starts_with('{') {
            match serde_json::from_str(&stdout) {
                Ok(json) => Self::from_json(&json),
                Err(_) if output.cut => Self::failed("the hook's JSON is longer than the output limit"),
                Err(error) => Self::failed(format!("the hook's output is not valid JSON: {error}")),
            }
        } else {
            let is_context = plain_stdout_is_context && output.status == Some(0) && !stdout.is_empty();
            Self { succeeded: true, context: is_context.then_some(stdout), ..Self::default() }
        };
        if output.status == Some(0) {
            return reply;
        }

        reply.withdraw_consent();
        let stderr = text_of(&output.stderr);
        if output.status == Some(BLOCKING_STATUS) {
            let said = if stderr.is_empty() { reply.block.take() } else { Some(stderr) };
            reply.block = Some(said.unwrap_or_else(|| NO_REASON.to_owned()));
        } else {
            let ending = match output.status {
                Some(code) => format!("the hook exited with status {code}"),
                None => "the hook was ended by a signal".to_owned(),
            };
            reply.error = Some(if stderr.is_empty() { ending } else { format!("{ending}: {stderr}") });
        }
        reply
    }

    /// Reads a hook's JSON answer. Unknown keys are ignored. A known key with a wrong value sets `error`,
    /// and the restrictions in the other keys still hold.
    pub fn from_json(json: &Value) -> Self {
        let Some(top) = json.as_object() else {
            return Self::failed("the hook's answer is not a JSON object");
        };
        let mut reader = Reader::default();
        let mut reply = Self { system_message: reader.text(top, "systemMessage"), ..Self::default() };

        if reader.read(top, "continue", "true or false", Value::as_bool) == Some(false) {
            reply.stop = Some(reader.text(top, "stopReason").unwrap_or_else(|| "stopped by a hook".into()));
        }
        let reason = reader.text(top, "reason");
        match reader.read(top, "decision", "`block` or `approve`", verdict) {
            Some(HookPermission::Deny) => reply.block = Some(reason.unwrap_or_else(|| NO_REASON.into())),
            Some(other) => reply.permission = Some((other, reason.unwrap_or_default())),
            None => {}
        }
        if let Some(specific) = reader.object(top, "hookSpecificOutput") {
            reply.context = reader.text(specific, "additionalContext");
            let outputs = ["updatedToolOutput", "updatedMCPToolOutput"].map(|key| specific.get(key));
            reply.updated_tool_output = outputs.into_iter().flatten().find(|it| !it.is_null()).cloned();
            reply.take_verdict(&mut reader, specific, "permissionDecision", "permissionDecisionReason");
            // A `PermissionRequest` hook answers one level further down.
            if let Some(decision) = reader.object(specific, "decision") {
                reply.take_verdict(&mut reader, decision, "behavior", "message");
            }
        }

        reply.succeeded = true;
        if !reader.problems.is_empty() {
            reply.withdraw_consent();
            reply.error = Some(format!("in the hook's answer, {}", reader.problems.join("; ")));
        }
        reply
    }

    fn take_verdict(&mut self, reader: &mut Reader, object: &Object, verdict_key: &str, reason_key: &str) {
        let reason = reader.text(object, reason_key).unwrap_or_default();
        if let Some(verdict) = reader.read(object, verdict_key, "`allow`, `ask`, `defer` or `deny`", verdict)
            && self.permission.as_ref().is_none_or(|(earlier, _)| verdict >= *earlier)
        {
            self.permission = Some((verdict, reason));
        }
        if let Some(input) = reader.object(object, "updatedInput") {
            self.updated_input = Some(Value::Object(input.clone()));
        }
    }

    /// Leaves only what restricts or informs, since a hook that went wrong may not have meant the rest.
    fn withdraw_consent(&mut self) {
        self.succeeded = false;
        self.updated_input = None;
        self.permission.take_if(|(verdict, _)| *verdict == HookPermission::Allow);
    }
}

type Object = Map<String, Value>;

/// Reads optional keys, and remembers those that hold the wrong thing.
#[derive(Default)]
struct Reader {
    problems: Vec<String>,
}

impl Reader {
    fn read<'a, T>(
        &mut self,
        object: &'a Object,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Option<T> {
        let converted = convert(object.get(key).filter(|value| !value.is_null())?);
        if converted.is_none() {
            self.problems.push(format!("`{key}` must be {expected}"));
        }
        converted
    }

    fn text(&mut self, object: &Object, key: &str) -> Option<String> {
        self.read(object, key, "text", Value::as_str).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn object<'a>(&mut self, object: &'a Object, key: &str) -> Option<&'a Object> {
        self.read(object, key, "an object", Value::as_object)
    }
}

fn verdict(value: &Value) -> Option<HookPermission> {
    match value.as_str()?.trim().to_ascii_lowercase().as_str() {
        "allow" | "approve" => Some(HookPermission::Allow),
        "ask" => Some(HookPermission::Ask),
        "defer" => Some(HookPermission::Defer),
        "deny" | "block" => Some(HookPermission::Deny),
        _ => None,
    }
}

fn text_of(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.trim().to_owned()
}

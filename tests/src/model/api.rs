//! Writes a scripted reply in the form of each model API.

use serde_json::{Value, json};

use super::Reply;

/// A status, a content type and a body.
type Answer = (u16, &'static str, String);

#[derive(Clone, Copy)]
pub(super) enum Api {
    /// OpenAI's chat completions, for opencode.
    ChatCompletions,
    /// OpenAI's responses, for Codex.
    Responses,
    /// Anthropic's messages, for Claude Code.
    Messages,
    /// Google's, for Gemini CLI.
    GenerateContent { is_streamed: bool },
}

impl Api {
    pub(super) fn at(path_and_query: &str) -> Option<Self> {
        match path_and_query.split('?').next()?.rsplit(':').next()? {
            "/v1/chat/completions" => Some(Self::ChatCompletions),
            "/v1/responses" => Some(Self::Responses),
            "/v1/messages" => Some(Self::Messages),
            "generateContent" => Some(Self::GenerateContent { is_streamed: false }),
            "streamGenerateContent" => Some(Self::GenerateContent { is_streamed: true }),
            _ => None,
        }
    }

    pub(super) fn takes_bearer_token(self) -> bool {
        matches!(self, Self::ChatCompletions | Self::Responses)
    }

    /// `number` makes the ids in this answer unique.
    pub(super) fn answer(self, request: &Value, reply: &Reply, number: usize) -> Answer {
        match self {
            Self::ChatCompletions => chat_completion(request, reply, number),
            Self::Responses => named_events(&response(reply, number)),
            Self::Messages => named_events(&message(request, reply, number)),
            Self::GenerateContent { is_streamed: true } => {
                (200, "text/event-stream", format!("data: {}\n\n", generated_content(reply)))
            }
            Self::GenerateContent { is_streamed: false } => {
                (200, "application/json", generated_content(reply).to_string())
            }
        }
    }
}

fn named_events(events: &[Value]) -> Answer {
    let event = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    (200, "text/event-stream", events.iter().map(event).collect())
}

fn response(reply: &Reply, number: usize) -> [Value; 2] {
    let item = match reply {
        Reply::Text(text) => {
            json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] })
        }
        // Codex's model calls tools from a script, which it gives to the tool `exec`.
        Reply::Tool(name, input) => json!({
            "type": "custom_tool_call", "call_id": format!("call_{number}"), "name": "exec",
            "input": format!("text(await tools.{name}({input}))"),
        }),
    };
    [
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": format!("reply_{number}") } }),
    ]
}

fn message(request: &Value, reply: &Reply, number: usize) -> [Value; 6] {
    let (block, delta, reason) = match reply {
        Reply::Text(text) => {
            (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text }), "end_turn")
        }
        Reply::Tool(name, input) => (
            json!({ "type": "tool_use", "id": format!("call_{number}"), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
    };
    let start = json!({
        "id": format!("reply_{number}"), "type": "message", "role": "assistant", "model": request["model"],
        "content": [], "usage": { "input_tokens": 100, "output_tokens": 1 },
    });
    [
        json!({ "type": "message_start", "message": start }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": 10 } }),
        json!({ "type": "message_stop" }),
    ]
}

fn generated_content(reply: &Reply) -> Value {
    let part = match reply {
        Reply::Text(text) => json!({ "text": text }),
        Reply::Tool(name, input) => json!({ "functionCall": { "name": name, "args": input } }),
    };
    json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] })
}

fn chat_completion(request: &Value, reply: &Reply, number: usize) -> Answer {
    let (message, reason) = match reply {
        Reply::Text(text) => (json!({ "role": "assistant", "content": text }), "stop"),
        Reply::Tool(name, input) => {
            let function = json!({ "name": name, "arguments": input.to_string() });
            let call = json!({ "index": 0, "id": format!("call_{number}"), "type": "function", "function": function });
            (json!({ "role": "assistant", "content": null, "tool_calls": [call] }), "tool_calls")
        }
    };
    let wrap = |object: &str, key: &str| {
        json!({
            "id": format!("reply_{number}"), "object": object, "created": 0, "model": request["model"],
            "choices": [{ "index": 0, key: message, "finish_reason": reason }],
            "usage": { "prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110 },
        })
    };
    if request["stream"] == true {
        (
            200,
            "text/event-stream",
            format!("data: {}\n\ndata: [DONE]\n\n", wrap("chat.completion.chunk", "delta")),
        )
    } else {
        (200, "application/json", wrap("chat.completion", "message").to_string())
    }
}

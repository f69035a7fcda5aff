//! A scripted model, behind the APIs that the agents under test speak.

mod api;

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use self::api::Api;
use crate::HttpServer;

/// The key to give an agent. A [`ModelServer`] takes no other bearer token.
pub const DUMMY_KEY: &str = "dummy";

/// One answer of the model.
#[derive(Clone, Debug)]
pub enum Reply {
    /// A message that ends its turn.
    Text(String),
    /// A call of this tool, with this input.
    Tool(String, Value),
}

impl Reply {
    /// Short for [`Reply::Text`].
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// Short for [`Reply::Tool`].
    pub fn tool(name: &str, input: Value) -> Self {
        Self::Tool(name.into(), input)
    }
}

/// Gives the next reply of its script to each request that offers tools, streamed if that is asked for.
/// A request with no tools is an agent's side question, such as for a title, and is not counted.
pub struct ModelServer {
    server: HttpServer,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl ModelServer {
    /// Starts on loopback. Past the end of the script, requests get a 400.
    pub fn start(script: impl IntoIterator<Item = Reply>) -> Self {
        let script: Vec<_> = script.into_iter().collect();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        let server = HttpServer::start(move |request| {
            let Some(api) = Api::at(&request.path) else {
                return refusal(404, "there is no such endpoint");
            };
            if api.takes_bearer_token() && request.authorization != Some(format!("Bearer {DUMMY_KEY}")) {
                return refusal(401, "the key is wrong");
            }
            let Ok(body) = serde_json::from_str::<Value>(&request.body) else {
                return refusal(400, "the body is not JSON");
            };
            if !offers_tools(&body) {
                return api.answer(&body, &Reply::text("A test"), 0);
            }
            let mut log = log.lock().unwrap();
            log.push(body.clone());
            match script.get(log.len() - 1) {
                Some(reply) => api.answer(&body, reply, log.len()),
                None => refusal(400, "the script has ended"),
            }
        });
        Self { server, requests }
    }

    /// Returns `http://127.0.0.1:PORT/v1`.
    pub fn base_url(&self) -> String {
        format!("{}/v1", self.server.url())
    }

    /// Returns `http://127.0.0.1:PORT`, for the agents that add the API's version themselves.
    pub fn origin(&self) -> String {
        self.server.url()
    }

    /// Returns every text of the first request, a line each: all that the agent tells the model unasked.
    pub fn first_request_text(&self) -> String {
        texts_in(self.requests().first().expect("the model was never asked")).join("\n")
    }

    /// Returns the text of each tool result in the last request, oldest first, whatever the API.
    pub fn tool_results(&self) -> Vec<String> {
        let last = self.requests().pop().expect("the model was never asked");
        tool_results_in(&last).into_iter().map(|result| texts_in(result).join("\n")).collect()
    }

    /// Returns the bodies of the counted requests so far.
    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    /// Returns the texts of the last chat completion's messages with this role, such as `user`, oldest first.
    pub fn heard(&self, role: &str) -> Vec<String> {
        let last = self.requests().pop().expect("the model was never asked");
        let text = |content: &Value| match content {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let messages = last["messages"].as_array().unwrap().iter();
        messages.filter(|message| message["role"] == role).map(|message| text(&message["content"])).collect()
    }
}

fn refusal(status: u16, message: &str) -> (u16, &'static str, String) {
    (status, "application/json", json!({ "error": { "message": message } }).to_string())
}

/// Codex sends its tools as an item of the input.
fn offers_tools(request: &Value) -> bool {
    let items = request["input"].as_array().into_iter().flatten();
    items.chain([request]).any(|holder| holder["tools"].as_array().is_some_and(|tools| !tools.is_empty()))
}

fn children(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(fields) => fields.values().collect(),
        _ => Vec::new(),
    }
}

fn texts_in(value: &Value) -> Vec<&str> {
    value.as_str().into_iter().chain(children(value).into_iter().flat_map(texts_in)).collect()
}

fn tool_results_in(value: &Value) -> Vec<&Value> {
    if value["role"] == "tool" || value["type"] == "tool_result" {
        vec![&value["content"]]
    } else if value["type"] == "custom_tool_call_output" {
        vec![&value["output"]]
    } else if value["functionResponse"].is_object() {
        vec![&value["functionResponse"]["response"]]
    } else {
        children(value).into_iter().flat_map(tool_results_in).collect()
    }
}

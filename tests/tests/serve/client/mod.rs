//! Clients that write the protocol out by hand, so that they share no fault with the server's library.

mod http;
mod stdio;

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use base64::Engine;
pub use http::{Listening, Response};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillrack_tests::Sandbox;
pub use stdio::Piped;

const PATIENCE: Duration = Duration::from_secs(30);
pub const INVALID_PARAMS: i64 = -32602;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Era {
    /// Opens with `initialize`.
    Older,
    /// Says who it is in each request.
    Current,
}

impl Era {
    pub const BOTH: [Self; 2] = [Self::Older, Self::Current];

    pub fn version(self) -> &'static str {
        match self {
            Self::Older => "2025-06-18",
            Self::Current => "2026-07-28",
        }
    }

    pub fn request(self, id: u64, method: &str, mut params: Value) -> Value {
        if self == Self::Current {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = self.version().into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
        }
        json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
    }
}

pub trait Client {
    /// Returns the whole response.
    fn ask(&mut self, method: &str, params: Value) -> Value;

    #[track_caller]
    fn result(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.ask(method, params);
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    #[track_caller]
    fn error(&mut self, method: &str, params: Value) -> (i64, String) {
        let response = self.ask(method, params);
        let code = response["error"]["code"].as_i64().unwrap_or_else(|| panic!("no error: {response}"));
        (code, text(&response["error"]["message"]))
    }

    /// Returns the items of every page.
    fn all(&mut self, method: &str, key: &str) -> Vec<Value> {
        let (mut items, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.result(method, params);
            items.extend(page[key].as_array().unwrap().clone());
            let Some(cursor) = page.get("nextCursor") else { return items };
            params = json!({ "cursor": cursor });
        }
    }

    fn skill_uris(&mut self) -> Vec<String> {
        column(&self.all("skills/list", "skills"), "uri")
    }

    #[track_caller]
    fn entry(&mut self, uri: &str) -> Value {
        self.result("skills/get", json!({ "uri": uri }))["skill"].take()
    }

    #[track_caller]
    fn read(&mut self, uri: &str) -> Vec<u8> {
        let contents = self.result("resources/read", json!({ "uri": uri }))["contents"][0].take();
        match contents["blob"].as_str() {
            Some(blob) => base64::engine::general_purpose::STANDARD.decode(blob).unwrap(),
            None => text(&contents["text"]).into(),
        }
    }

    /// Reads each file of a skill and checks it against the manifest. Returns their URIs.
    #[track_caller]
    fn verify(&mut self, uri: &str) -> Vec<String> {
        let files = self.entry(uri)["resources"].as_array().unwrap().clone();
        for file in &files {
            let bytes = self.read(&text(&file["uri"]));
            assert_eq!(
                (text(&file["digest"]), &file["size"]),
                (digest(&bytes), &json!(bytes.len())),
                "{file}"
            );
        }
        column(&files, "uri")
    }

    #[track_caller]
    fn tool(&mut self, name: &str, input: Value) -> Result<String, String> {
        let result = self.result("tools/call", json!({ "name": name, "arguments": input }));
        let said = text(&result["content"][0]["text"]);
        if result["isError"] == true { Err(said) } else { Ok(said) }
    }

    #[track_caller]
    fn prompt(&mut self, name: &str, arguments: Value) -> String {
        let result = self.result("prompts/get", json!({ "name": name, "arguments": arguments }));
        text(&result["messages"][0]["content"]["text"])
    }
}

/// Prepares `skillrack serve` with only the sandbox's own skills.
pub fn serve(sandbox: &Sandbox, options: &[&str]) -> Command {
    let mut command = sandbox.command();
    command.args(["serve", "--without", "bundled"]).args(options);
    command
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string")).to_owned()
}

pub fn column(items: &[Value], key: &str) -> Vec<String> {
    items.iter().map(|item| text(&item[key])).collect()
}

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".into(), |hex, byte| format!("{hex}{byte:02x}"))
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

/// A server, which ends with this value.
pub struct Process {
    pub child: Child,
    stderr: Receiver<String>,
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        Self { stderr: lines(child.stderr.take().unwrap()), child }
    }

    /// Waits for a line of standard error that has these words.
    #[track_caller]
    pub fn said(&self, words: &str) -> String {
        let mut before = Vec::new();
        loop {
            match self.stderr.recv_timeout(PATIENCE) {
                Ok(line) if line.contains(words) => return line,
                Ok(line) => before.push(line),
                Err(_) => panic!("it never said {words:?}, only {before:#?}"),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn lines(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = channel();
    thread::spawn(move || {
        BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    receiver
}

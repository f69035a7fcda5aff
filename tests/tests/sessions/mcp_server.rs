//! An MCP server on loopback, whose skills a test can change.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillrack_tests::HttpServer;

#[derive(Default)]
struct Shelf {
    /// By name, each skill's entry.
    entries: BTreeMap<String, Value>,
    /// By URI.
    files: BTreeMap<String, String>,
    reads: Vec<String>,
}

/// Serves every skill, and lists those whose name does not start with `unlisted`. One whose name starts
/// with `dynamic` has no manifest.
pub struct McpServer {
    server: HttpServer,
    shelf: Arc<Mutex<Shelf>>,
    /// It answers nothing while this is held.
    pub stall: Arc<tokio::sync::Mutex<()>>,
}

impl McpServer {
    pub fn start() -> Self {
        let shelf = Arc::<Mutex<Shelf>>::default();
        let served = shelf.clone();
        let stall = Arc::<tokio::sync::Mutex<()>>::default();
        let stalled = stall.clone();
        let server = HttpServer::start(move |request| {
            drop(stalled.blocking_lock());
            let Ok(message) = serde_json::from_str::<Value>(&request.body) else {
                return (405, "text/plain", "".into());
            };
            let Some(id) = message.get("id") else { return (202, "text/plain", "".into()) };
            let reply = match served.lock().unwrap().answer(&message) {
                Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
                Err(code) => {
                    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": "no" } })
                }
            };
            (200, "application/json", reply.to_string())
        });
        Self { server, shelf, stall }
    }

    /// Returns its entry for `.mcp.json`.
    pub fn entry(&self) -> Value {
        json!({ "type": "http", "url": self.server.url() })
    }

    /// Adds or replaces a skill.
    pub fn put(&self, name: &str, mut header: Value, body: &str, files: &[(&str, &str)]) {
        (header["name"], header["description"]) = (name.into(), "A remote skill.".into());
        let lines: String =
            header.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
        let text = format!("---\n{lines}---\n{body}");
        let mut shelf = self.shelf.lock().unwrap();
        let mut manifest = Vec::new();
        for (path, text) in [("SKILL.md", &*text)].iter().chain(files) {
            let uri = format!("skill://{name}/{path}");
            let hex: String = Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect();
            manifest.push(json!({ "uri": uri, "digest": format!("sha256:{hex}"), "size": text.len() }));
            shelf.files.insert(uri, (*text).to_owned());
        }
        let resources = if name.starts_with("dynamic") { json!("dynamic") } else { json!(manifest) };
        let entry = json!({ "uri": format!("skill://{name}/SKILL.md"), "frontmatter": header, "resources": resources });
        shelf.entries.insert(name.into(), entry);
    }

    /// Changes a file and not its skill's entry.
    pub fn tamper(&self, uri: &str, text: &str) {
        self.shelf.lock().unwrap().files.insert(uri.into(), text.into());
    }

    /// Returns the URIs read so far.
    pub fn reads(&self) -> Vec<String> {
        self.shelf.lock().unwrap().reads.clone()
    }
}

impl Shelf {
    fn answer(&mut self, message: &Value) -> Result<Value, i32> {
        const UNKNOWN_METHOD: i32 = -32601;
        const UNKNOWN_URI: i32 = -32602;
        let uri = message["params"]["uri"].as_str().unwrap_or_default();
        match message["method"].as_str().unwrap() {
            "initialize" => Ok(json!({
                "protocolVersion": "2025-11-25",
                "serverInfo": { "name": "the-same-for-all", "version": "1" },
                "capabilities": { "resources": {}, "extensions": { "io.modelcontextprotocol/skills": {} } },
            })),
            "skills/list" => {
                let listed = self.entries.iter().filter(|(name, _)| !name.starts_with("unlisted"));
                Ok(json!({ "skills": listed.map(|(_, entry)| entry).collect::<Vec<_>>() }))
            }
            "skills/get" => {
                Ok(json!({ "skill": self.entries.values().find(|it| it["uri"] == uri).ok_or(UNKNOWN_URI)? }))
            }
            "resources/read" => {
                self.reads.push(uri.into());
                Ok(json!({ "contents": [{ "uri": uri, "text": self.files.get(uri).ok_or(UNKNOWN_URI)? }] }))
            }
            _ => Err(UNKNOWN_METHOD),
        }
    }
}

//! What the fake server holds, and how it answers.

use std::collections::{BTreeMap, HashMap};
use std::net::TcpStream;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Era;

const PAGE: usize = 2;

type Answer = Box<dyn FnMut(&Value) -> Option<Value> + Send>;

pub struct Script {
    pub era: Era,
    pub capabilities: Value,
    pub entries: Vec<Value>,
    /// Entries that only `skills/get` knows.
    pub unlisted: Vec<Value>,
    /// By URI.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Requests of this method wait until it is cleared.
    pub stalled: Option<&'static str>,
    /// A status line, with any headers, to give in place of every HTTP answer.
    pub refusal: Option<String>,
    /// The same, for the next HTTP request only.
    pub next_refusal: Option<String>,
    pub requests: Vec<Value>,
    /// The head of each HTTP request, in lower case.
    pub heads: Vec<String>,
    pub connections: usize,
    pub(super) open: usize,
    /// Where notifications go, and their parameters.
    pub(super) listener: Option<(TcpStream, Value)>,
    answers: HashMap<&'static str, Answer>,
}

pub fn skill_md(name: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}\n---\nDo {name}.\n")
}

impl Script {
    pub(super) fn new(era: Era) -> Self {
        Self {
            era,
            capabilities: json!({
                "resources": {"listChanged": true},
                "extensions": {"io.modelcontextprotocol/skills": {"directoryRead": true}},
            }),
            entries: Vec::new(),
            unlisted: Vec::new(),
            files: BTreeMap::new(),
            stalled: None,
            refusal: None,
            next_refusal: None,
            requests: Vec::new(),
            heads: Vec::new(),
            connections: 0,
            open: 0,
            listener: None,
            answers: HashMap::new(),
        }
    }

    /// Adds or replaces a skill, and returns its entry. `files` may bring a `SKILL.md` of its own.
    pub fn put(&mut self, folder: &str, files: &[(&str, &[u8])]) -> &mut Value {
        let name = folder.rsplit('/').next().unwrap();
        let document = skill_md(name);
        let files =
            BTreeMap::from_iter([("SKILL.md", document.as_bytes())].into_iter().chain(files.iter().copied()));
        let resources = Vec::from_iter(files.into_iter().map(|(path, bytes)| {
            let uri = format!("skill://{folder}/{path}");
            self.files.insert(uri.clone(), bytes.to_vec());
            let hex = String::from_iter(Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")));
            json!({"uri": uri, "digest": format!("sha256:{hex}"), "size": bytes.len()})
        }));
        let uri = format!("skill://{folder}/SKILL.md");
        self.entries.retain(|entry| entry["uri"] != uri);
        let frontmatter = json!({"name": name, "description": format!("About {name}")});
        self.entries.push(json!({"uri": uri, "frontmatter": frontmatter, "resources": resources}));
        self.entries.last_mut().unwrap()
    }

    /// Changes a file and leaves its entry as it is.
    pub fn tamper(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(format!("skill://{path}"), bytes.into());
    }

    /// Takes over a method. `answer` gets the parameters, and returns nothing for "not found".
    pub fn on(&mut self, method: &'static str, answer: impl FnMut(&Value) -> Option<Value> + Send + 'static) {
        self.answers.insert(method, Box::new(answer));
    }

    pub(super) fn respond(&mut self, request: &Value) -> Value {
        let (method, params) = (request["method"].as_str().unwrap(), &request["params"]);
        let is_modern = self.era == Era::Discover;
        let claims_modern = params["_meta"]["io.modelcontextprotocol/protocolVersion"] == "2026-07-28";
        let error = |code: i32, message: &str| json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": code, "message": message}});
        if is_modern != claims_modern {
            return error(-32601, "wrong era");
        }
        let result = match self.answers.get_mut(method) {
            Some(answer) => answer(params),
            None => self.honest(method, params),
        };
        let Some(mut result) = result else { return error(-32602, "no such thing") };
        if is_modern {
            result["resultType"] = json!("complete");
            result["cacheScope"] = json!("private");
            result["ttlMs"] = json!(result["ttlMs"].as_u64().unwrap_or(0));
            result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": {"name": "fake", "version": "1"}});
        }
        json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
    }

    fn honest(&self, method: &str, params: &Value) -> Option<Value> {
        let uri = params["uri"].as_str().unwrap_or_default();
        Some(match method {
            "server/discover" => {
                json!({"supportedVersions": ["2026-07-28"], "capabilities": self.capabilities})
            }
            "initialize" => json!({
                "protocolVersion": "2025-06-18",
                "capabilities": self.capabilities,
                "serverInfo": {"name": "fake", "version": "1"},
            }),
            "skills/list" => {
                // The first cursor is the empty string, which is a cursor like any other.
                let start = params["cursor"].as_str().map_or(0, |cursor| (cursor.len() + 1) * PAGE);
                let mut page = json!({"skills": Vec::from_iter(self.entries.iter().skip(start).take(PAGE))});
                if start + PAGE < self.entries.len() {
                    page["nextCursor"] = json!("+".repeat(start / PAGE));
                }
                page
            }
            "skills/get" => {
                json!({"skill": self.entries.iter().chain(&self.unlisted).find(|it| it["uri"] == uri)?})
            }
            "resources/list" => {
                let resource = |uri| json!({"uri": uri, "name": uri, "description": "A resource"});
                json!({"resources": Vec::from_iter(self.files.keys().map(resource))})
            }
            "resources/read" => match str::from_utf8(self.files.get(uri)?) {
                Ok(text) => json!({"contents": [{"uri": uri, "text": text}]}),
                Err(_) => json!({"contents": [{"uri": uri, "blob": STANDARD.encode(&self.files[uri])}]}),
            },
            "resources/directory/read" => {
                let children = self.files.iter().filter_map(|(file, bytes)| {
                    let path = file.strip_prefix(uri)?.strip_prefix('/')?;
                    Some(match path.split_once('/') {
                        Some((name, _)) => {
                            json!({"uri": format!("{uri}/{name}"), "name": name, "mimeType": "inode/directory"})
                        }
                        None => json!({"uri": file, "name": path, "size": bytes.len()}),
                    })
                });
                json!({"resources": Vec::from_iter(children)})
            }
            _ => return None,
        })
    }
}

//! Serves many users from one pool, and keeps each conversation in a file, so that it can be stopped at any time.
//!
//! `server DIR` prints its address. `DIR/shared` holds everybody's skills. `DIR/users/NAME` is one user's working
//! directory, with their own skills in `skills`. `DIR/sessions` gets the conversations.
//!
//! | Request | Body | Reply |
//! |---|---|---|
//! | `POST /NAME/turn` | `{"message": "..."}` | The listing |
//! | `POST /NAME/call` | `{"id": "...", "tool": "Skill", "input": {...}}` | The tool's result, or an open request |
//! | `POST /NAME/answer` | `{"request": "...", "approval": "once"}` | The same, for the call that waited |
//!
//! It listens on loopback and signs nobody in. A real server takes the user's name from its own sign-in.
#![allow(clippy::print_stdout, reason = "it is a program")]

use std::collections::HashMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use skillrack::blocking::{Rack, Session};
use skillrack::{Budget, Environment, SourcePool, ToolCall, ToolDefinition, Watch};

struct Server {
    folder: PathBuf,
    pool: SourcePool,
    racks: HashMap<String, Rack>,
}

fn main() -> Result<()> {
    let folder = fs::canonicalize(env::args().nth(1).context("usage: server DIR")?)?;
    fs::create_dir_all(folder.join("sessions"))?;
    let mut server = Server { folder, pool: SourcePool::new(Watch::Events), racks: HashMap::new() };
    let listener = tiny_http::Server::http("127.0.0.1:0").map_err(|cause| anyhow!(cause))?;
    println!("http://{}", listener.server_addr());
    for mut request in listener.incoming_requests() {
        let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let (status, reply) = match server.handle(request.url(), body) {
            Ok(reply) => (200, reply),
            Err(error) => (400, json!({ "error": format!("{error:#}") })),
        };
        let _client_has_left =
            request.respond(tiny_http::Response::from_string(format!("{reply}\n")).with_status_code(status));
    }
    Ok(())
}

impl Server {
    fn handle(&mut self, url: &str, body: Value) -> Result<Value> {
        let (user, action) = url.trim_start_matches('/').split_once('/').context("there is no such page")?;
        let (rack, sessions) = (self.rack_of(user)?, self.folder.join("sessions"));
        let file = sessions.join(format!("{user}.json"));
        // A session that cannot be read is an error. A new one in its place would have lost its restrictions.
        let session = match fs::read_to_string(&file) {
            Ok(saved) => rack.restore(&saved)?,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                rack.start(rack.session_builder().defer_approvals())
            }
            Err(error) => bail!(error),
        };
        let reply = act(&session, action, body);

        // Save before replying, so that no user sees a question that a restart would forget.
        let mut saved = tempfile::NamedTempFile::new_in(sessions)?;
        saved.write_all(session.save().as_bytes())?;
        saved.persist(file)?;
        reply
    }

    fn rack_of(&mut self, user: &str) -> Result<Rack> {
        let cwd = self.folder.join("users").join(user);
        ensure!(
            !user.is_empty() && user.chars().all(char::is_alphanumeric) && cwd.is_dir(),
            "there is no such user"
        );
        if let Some(rack) = self.racks.get(user) {
            return Ok(rack.clone());
        }
        // Commands get these variables, and none of the server's own.
        let mut environment =
            Environment::empty().var("HOME", cwd.to_string_lossy()).var("PATH", "/usr/bin:/bin");
        // Only a build without the feature `linked` needs to be told where the source libraries are.
        if let Ok(release) = env::var("SKILLRACK_RELEASE") {
            environment = environment.release_dir(release);
        }
        let builder = skillrack::Rack::builder(&cwd).environment(environment).pool(&self.pool);
        let rack = Rack::open(builder.skills_dir(cwd.join("skills")).skills_dir(self.folder.join("shared")))?;
        self.racks.insert(user.to_owned(), rack.clone());
        Ok(rack)
    }
}

fn act(session: &Session, action: &str, body: Value) -> Result<Value> {
    let text = |key: &str| body[key].as_str().with_context(|| format!("`{key}` must be a string"));
    match action {
        "turn" => {
            session.begin_turn(text("message")?);
            Ok(json!({ "listing": session.listing(Budget::for_context(200_000)).text }))
        }
        "call" => {
            let mut call = ToolCall::new(text("tool")?, body["input"].clone());
            call.id = Some(text("id")?.to_owned());
            use_tool(session, call)
        }
        "answer" => {
            let request =
                session.answer(text("request")?, serde_json::from_value(body["approval"].clone())?)?;
            use_tool(session, request.tool_call())
        }
        _ => bail!("there is no such page"),
    }
}

/// Answers a skill tool. For any other tool, it says whether the client may run it.
fn use_tool(session: &Session, call: ToolCall) -> Result<Value> {
    if ToolDefinition::all().iter().all(|tool| tool.name != call.name) {
        return Ok(json!(session.check_tool(call)));
    }
    match session.call_tool(call) {
        Ok(answer) => Ok(json!({ "text": answer.text })),
        Err(error) => Ok(json!({ "request": error.request().ok_or_else(|| error.clone())? })),
    }
}

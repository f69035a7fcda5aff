//! An MCP server that shares no code with the client, and that a test can make misbehave.
//!
//! Its logic runs in the test. Over stdio the source starts a shell that relays to it through a
//! socket, so the socket closes only once that shell and all its children have gone.

mod script;
mod wire;

use std::net::{Shutdown, TcpListener};
use std::sync::Arc;
use std::thread;

use parking_lot::{Condvar, Mutex, MutexGuard};
use serde_json::{Value, json};

pub use self::script::{Script, skill_md};
pub use self::wire::{FLOOD, MANY_VALUES};
use crate::host::GIVE_UP;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    Stdio,
    /// HTTP, answering with JSON bodies.
    Json,
    /// HTTP, answering with event streams.
    Events,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Era {
    Discover,
    Initialize,
}

pub struct Fake {
    shared: Arc<Shared>,
    port: u16,
}

struct Shared {
    wire: Wire,
    script: Mutex<Script>,
    progress: Condvar,
}

impl Shared {
    fn edit<T>(&self, change: impl FnOnce(&mut Script) -> T) -> T {
        let outcome = change(&mut self.script.lock());
        self.progress.notify_all();
        outcome
    }
}

impl Fake {
    /// Starts a server with one skill, `greet`, which has one other file, `notes/tone.md`.
    pub fn start(wire: Wire, era: Era) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared =
            Arc::new(Shared { wire, script: Mutex::new(Script::new(era)), progress: Condvar::new() });
        let fake = Self { shared: Arc::clone(&shared), port };
        fake.put("greet", &[("notes/tone.md", b"Be warm.")]);
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || wire::serve(&shared, &socket));
            }
        });
        fake
    }

    pub fn stdio() -> Self {
        Self::start(Wire::Stdio, Era::Discover)
    }

    pub fn http() -> Self {
        Self::start(Wire::Json, Era::Discover)
    }

    /// One server for each transport in each era.
    pub fn of_every_kind() -> impl Iterator<Item = Self> {
        let wires = [Wire::Stdio, Wire::Json, Wire::Events].into_iter();
        wires.flat_map(|wire| [Era::Discover, Era::Initialize].map(|era| (wire, era))).map(|(wire, era)| {
            println!("{wire:?}, {era:?}");
            Self::start(wire, era)
        })
    }

    /// Its entry in a `.mcp.json`.
    pub fn entry(&self) -> Value {
        match self.shared.wire {
            Wire::Stdio => self.entry_with_shell("", ""),
            Wire::Json | Wire::Events => json!({"type": "http", "url": self.url()}),
        }
    }

    /// An entry whose shell runs `before` the relay, and `after` its input has ended.
    pub fn entry_with_shell(&self, before: &str, after: &str) -> Value {
        let relay =
            format!("exec 3<>/dev/tcp/127.0.0.1/{}\n{before}\ncat <&3 &\nexec >&3\ncat\n{after}", self.port);
        json!({"command": "/usr/bin/env", "args": ["bash", "-c", relay]})
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.port)
    }

    pub fn edit<T>(&self, change: impl FnOnce(&mut Script) -> T) -> T {
        self.shared.edit(change)
    }

    /// Adds or replaces a skill.
    pub fn put(&self, folder: &str, files: &[(&str, &[u8])]) {
        self.shared.script.lock().put(folder, files);
    }

    #[track_caller]
    pub fn wait_until(&self, holds: impl Fn(&Script) -> bool) -> MutexGuard<'_, Script> {
        let mut script = self.shared.script.lock();
        let waited = self.shared.progress.wait_while_for(&mut script, |script| !holds(script), GIVE_UP);
        assert!(!waited.timed_out(), "the server waited in vain, after {:?}", script.requests);
        script
    }

    /// The `uri` of each request of this method so far.
    pub fn asked(&self, method: &str) -> Vec<String> {
        let script = self.shared.script.lock();
        let requests = script.requests.iter().filter(|request| request["method"] == method);
        requests.map(|request| request["params"]["uri"].as_str().unwrap_or_default().to_owned()).collect()
    }

    /// Says that the skills have changed, as soon as a client listens.
    pub fn notify(&self) {
        let mut script = self.wait_until(|script| script.listener.is_some());
        let (socket, params) = script.listener.as_mut().unwrap();
        let notice =
            json!({"jsonrpc": "2.0", "method": "notifications/resources/list_changed", "params": params});
        wire::send(self.shared.wire, socket, &notice).unwrap();
    }

    /// Sends a request of the server's own, as soon as a client listens.
    pub fn ask(&self, id: &str, method: &str) {
        let mut script = self.wait_until(|script| script.listener.is_some());
        let (socket, _) = script.listener.as_mut().unwrap();
        wire::send(self.shared.wire, socket, &json!({"jsonrpc": "2.0", "id": id, "method": method})).unwrap();
    }

    /// Ends the stream that notifications go to, which over stdio is the whole connection.
    pub fn hang_up(&self) {
        let (socket, _) = self.wait_until(|script| script.listener.is_some()).listener.take().unwrap();
        socket.shutdown(Shutdown::Both).unwrap();
    }

    #[track_caller]
    pub fn assert_nothing_left(&self) {
        drop(self.wait_until(|script| script.connections > 0 && script.open == 0));
    }
}

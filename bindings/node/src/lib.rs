//! The native module of the npm package. `js/native.ts` is its other half.
//!
//! Everything goes to JavaScript as a [`Message`] through one weak function. So an open rack does not keep
//! Node alive, and no callback can throw into Rust.
#![allow(unsafe_code, reason = "napi's macros write the boundary with Node")]

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use napi::bindgen_prelude::External;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Status};
use napi_derive::napi;
use parking_lot::Mutex;
use skillrack_binding::{BoxFuture, Canceller, Engine, Host, Object, Reply};
use tokio::sync::oneshot;

type Receiver = ThreadsafeFunction<Message, (), Message, Status, false, true>;
type Answer = Result<String, String>;

/// What JavaScript is told.
#[napi(object, object_from_js = false)]
#[derive(Default)]
pub struct Message {
    /// `done` or `failed` for a call, `callback` or `cancel` for a callback, or `release` for a host.
    pub kind: String,
    /// The number of that call, callback or host.
    pub id: u32,
    /// A call's value or error, or a callback's request.
    pub json: String,
    /// The object that a call made.
    pub object: Option<External<Object>>,
    /// The host that a callback belongs to.
    pub host: u32,
    /// The callback's name.
    pub name: String,
}

impl Message {
    fn new(kind: &str, id: u32) -> Self {
        Self { kind: kind.to_owned(), id, ..Self::default() }
    }

    fn of_outcome(id: u32, outcome: skillrack_binding::Result<Reply>) -> Self {
        match outcome {
            Ok(Reply { json, object }) => {
                Self { json, object: object.map(External::new), ..Self::new("done", id) }
            }
            Err(error) => Self { json: error.to_json(), ..Self::new("failed", id) },
        }
    }
}

struct Channel {
    receiver: Receiver,
    last_callback: AtomicU32,
    waiting: Mutex<HashMap<u32, oneshot::Sender<Answer>>>,
}

impl Channel {
    fn send(&self, message: Message) {
        let _node_may_be_exiting = self.receiver.call(message, ThreadsafeFunctionCallMode::NonBlocking);
    }
}

/// The engine of one Node thread.
#[napi]
pub struct Bridge {
    engine: Arc<Engine>,
    channel: Arc<Channel>,
}

#[napi]
impl Bridge {
    /// Starts the engine. `receiver` gets every message.
    #[napi(constructor)]
    pub fn new(env: Env, receiver: Receiver) -> napi::Result<Self> {
        let engine = Arc::new(Engine::new().map_err(|error| napi::Error::from_reason(error.to_json()))?);
        // A worker that is terminated runs no `exit` listener.
        env.add_env_cleanup_hook(engine.clone(), |engine| engine.stop())?;
        let channel = Channel { receiver, last_callback: AtomicU32::default(), waiting: Mutex::default() };
        Ok(Self { engine, channel: Arc::new(channel) })
    }

    /// Returns the object that opens racks and pools.
    #[napi]
    pub fn root(&self) -> External<Object> {
        External::new(self.engine.root())
    }

    /// Calls a method that never waits.
    #[napi]
    pub fn call_now(
        &self,
        object: &External<Object>,
        method: String,
        args: String,
        host: Option<u32>,
    ) -> Message {
        Message::of_outcome(0, object.call_now(&method, &args, self.host(host)))
    }

    /// Starts a call, whose outcome comes as a message with this id.
    #[napi]
    pub fn call(
        &self,
        object: &External<Object>,
        method: String,
        args: String,
        host: Option<u32>,
        id: u32,
    ) -> External<Canceller> {
        let channel = self.channel.clone();
        let done = move |outcome| channel.send(Message::of_outcome(id, outcome));
        External::new(object.call(method, args, self.host(host), done))
    }

    /// Ends a call.
    #[napi]
    pub fn cancel(&self, call: &External<Canceller>) {
        call.cancel();
    }

    /// Takes a callback's answer as JSON, or in words what it threw.
    #[napi]
    pub fn answer(&self, id: u32, has_thrown: bool, text: String) {
        if let Some(waiting) = self.channel.waiting.lock().remove(&id) {
            let _no_longer_wanted = waiting.send(if has_thrown { Err(text) } else { Ok(text) });
        }
    }

    /// Closes every rack, so that no process outlives Node.
    #[napi]
    pub fn stop(&self) {
        self.engine.stop();
    }
}

impl Bridge {
    fn host(&self, id: Option<u32>) -> Option<Arc<dyn Host>> {
        Some(Arc::new(ScriptHost { id: id?, channel: self.channel.clone() }))
    }
}

/// A set of callbacks that JavaScript keeps under a number.
struct ScriptHost {
    id: u32,
    channel: Arc<Channel>,
}

impl Host for ScriptHost {
    fn call(&self, name: &'static str, json: String) -> BoxFuture<'static, Answer> {
        let (id, (sender, answer)) =
            (self.channel.last_callback.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.channel.waiting.lock().insert(id, sender);
        self.channel.send(Message {
            json,
            host: self.id,
            name: name.to_owned(),
            ..Message::new("callback", id)
        });
        let running = RunningCallback { id, channel: self.channel.clone() };
        Box::pin(async move {
            let _cancels_when_dropped = running;
            answer.await.unwrap_or_else(|_| Err("nothing, since Node is exiting".into()))
        })
    }
}

impl Drop for ScriptHost {
    fn drop(&mut self) {
        self.channel.send(Message::new("release", self.id));
    }
}

struct RunningCallback {
    id: u32,
    channel: Arc<Channel>,
}

impl Drop for RunningCallback {
    fn drop(&mut self) {
        let is_unanswered = self.channel.waiting.lock().remove(&self.id).is_some();
        if is_unanswered {
            self.channel.send(Message::new("cancel", self.id));
        }
    }
}

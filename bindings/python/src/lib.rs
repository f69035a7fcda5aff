//! `skillrack._native`: the shared core, as Python's `skillrack._engine` drives it.
//!
//! No Rust thread ever takes the GIL, so none can meet an interpreter that is exiting. They leave messages
//! instead, which one Python thread receives.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use skillrack_binding as binding;
use skillrack_binding::{BoxFuture, Host};
use tokio::sync::oneshot;

pyo3::create_exception!(skillrack._native, Failure, PyException, "An error of the core, as JSON.");

/// What happened, the id of the call, callback or host that it concerns, JSON, and a new object.
type Message = (&'static str, u64, String, Option<Object>);
type Answer = Result<String, String>;

#[pyclass(frozen, module = "skillrack._native")]
struct Object(binding::Object);

#[pyclass(frozen, module = "skillrack._native")]
struct Canceller(binding::Canceller);

#[pymethods]
impl Canceller {
    fn cancel(&self) {
        self.0.cancel();
    }
}

#[pyclass(frozen, module = "skillrack._native")]
struct Engine {
    inner: binding::Engine,
    mailbox: Arc<Mailbox>,
    messages: Mutex<mpsc::Receiver<Message>>,
}

struct Mailbox {
    sender: mpsc::Sender<Message>,
    next_callback: AtomicU64,
    unanswered: Mutex<HashMap<u64, oneshot::Sender<Answer>>>,
}

#[pymethods]
impl Engine {
    #[new]
    fn new() -> PyResult<Self> {
        let (sender, messages) = mpsc::channel();
        let mailbox =
            Arc::new(Mailbox { sender, next_callback: AtomicU64::new(0), unanswered: Mutex::default() });
        Ok(Self { inner: binding::Engine::new().map_err(failure)?, mailbox, messages: Mutex::new(messages) })
    }

    fn root(&self) -> Object {
        Object(self.inner.root())
    }

    fn call_now(
        &self,
        py: Python<'_>,
        object: &Object,
        method: String,
        args: String,
        host: Option<u64>,
    ) -> PyResult<(String, Option<Object>)> {
        let reply = py.detach(|| object.0.call_now(&method, &args, self.host(host))).map_err(failure)?;
        Ok((reply.json, reply.object.map(Object)))
    }

    fn call(&self, id: u64, object: &Object, method: String, args: String, host: Option<u64>) -> Canceller {
        let mailbox = self.mailbox.clone();
        Canceller(object.0.call(method, args, self.host(host), move |outcome| match outcome {
            Ok(reply) => mailbox.send(("returned", id, reply.json, reply.object.map(Object))),
            Err(error) => mailbox.send(("failed", id, error.to_json(), None)),
        }))
    }

    fn receive(&self, py: Python<'_>) -> Option<Message> {
        py.detach(|| self.messages.lock().recv().ok()).filter(|message| message.0 != "stopped")
    }

    fn answer(&self, id: u64, has_returned: bool, text: String) {
        if let Some(sender) = self.mailbox.unanswered.lock().remove(&id) {
            let _no_longer_wanted = sender.send(if has_returned { Ok(text) } else { Err(text) });
        }
    }

    fn stop(&self, py: Python<'_>) {
        py.detach(|| self.inner.stop());
        self.mailbox.notify("stopped", 0);
    }
}

impl Engine {
    fn host(&self, id: Option<u64>) -> Option<Arc<dyn Host>> {
        id.map(|id| Arc::new(PythonHost { id, mailbox: self.mailbox.clone() }) as _)
    }
}

impl Mailbox {
    fn send(&self, message: Message) {
        let _engine_is_gone = self.sender.send(message).is_err();
    }

    fn notify(&self, what: &'static str, id: u64) {
        self.send((what, id, String::new(), None));
    }
}

/// Stands for the callbacks that Python keeps under this id.
struct PythonHost {
    id: u64,
    mailbox: Arc<Mailbox>,
}

impl Host for PythonHost {
    fn call(&self, name: &'static str, request: String) -> BoxFuture<'static, Answer> {
        let (id, (sender, answer)) =
            (self.mailbox.next_callback.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.mailbox.unanswered.lock().insert(id, sender);
        self.mailbox.send(("callback", id, format!(r#"[{},"{name}",{request}]"#, self.id), None));
        let wanted = Wanted { id, mailbox: self.mailbox.clone() };
        Box::pin(async move {
            let _until_answered = wanted;
            answer.await.unwrap_or_else(|cause| Err(cause.to_string()))
        })
    }
}

impl Drop for PythonHost {
    fn drop(&mut self) {
        self.mailbox.notify("released", self.id);
    }
}

/// Tells Python to cancel a callback whose answer nobody waits for any more.
struct Wanted {
    id: u64,
    mailbox: Arc<Mailbox>,
}

impl Drop for Wanted {
    fn drop(&mut self) {
        if self.mailbox.unanswered.lock().remove(&self.id).is_some() {
            self.mailbox.notify("abandoned", self.id);
        }
    }
}

fn failure(error: binding::Error) -> PyErr {
    Failure::new_err(error.to_json())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Engine>()?;
    module.add_class::<Object>()?;
    module.add_class::<Canceller>()?;
    module.add("Failure", module.py().get_type::<Failure>())
}

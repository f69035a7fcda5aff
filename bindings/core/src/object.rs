//! The objects that the host's language holds, and calling their methods by name.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use futures_util::FutureExt;
use serde::Serialize;
use skillrack::ToolDefinition;
use tokio::runtime::Handle;

use crate::callbacks::{self, Callbacks, Host};
use crate::engine::{Latch, Shared};
use crate::fork::Fork;
use crate::json::Args;
use crate::rack::{Closable, Events, Pool, Rack};
use crate::session::Session;
use crate::{Error, Result};

/// A rack, a session, a pool, a fork or a stream of events. Clones are the same object.
#[derive(Clone)]
pub struct Object {
    engine: Arc<Shared>,
    kind: Kind,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Root,
    Pool(Arc<Pool>),
    Rack(Arc<Rack>),
    Events(Arc<Events>),
    Session(Session),
    Fork(Arc<Fork>),
}

/// What a method returns.
pub struct Reply {
    /// Its value.
    pub json: String,
    /// The object that it made, if any. An invocation comes with one if it is a fork.
    pub object: Option<Object>,
}

/// A [`Reply`] whose object is not yet tied to the engine.
pub(crate) struct Returned(String, Option<Kind>);

impl Returned {
    pub(crate) fn value(value: impl Serialize) -> Result<Self> {
        Self::with(value, None)
    }

    pub(crate) fn with(value: impl Serialize, object: impl Into<Option<Kind>>) -> Result<Self> {
        let json = serde_json::to_string(&value).map_err(|cause| Error::internal(cause.to_string()))?;
        Ok(Self(json, object.into()))
    }
}

/// Ends one pending call. Dropping it does nothing.
#[derive(Clone)]
pub struct Canceller(Arc<Shared>, Latch);

impl Canceller {
    /// Ends the call with the kind `cancelled`, unless it has ended. Its processes and callbacks end with it.
    pub fn cancel(&self) {
        if !self.0.is_inherited() {
            self.1.set();
        }
    }
}

impl Object {
    pub(crate) fn new(engine: Arc<Shared>, kind: Kind) -> Self {
        Self { engine, kind }
    }

    /// Calls a method that never waits. `host` answers the callbacks that `args` asks for.
    pub fn call_now(&self, method: &str, args: &str, host: Option<Arc<dyn Host>>) -> Result<Reply> {
        self.check_usable(method)?;
        let (args, callbacks, _runtime) =
            (Args::parse(args)?, Callbacks::new(host), self.engine.handle.enter());
        let call = AssertUnwindSafe(|| match (&self.kind, method) {
            (Kind::Root, "pool") => Pool::create(&self.engine, args),
            (Kind::Root, "tools") => Returned::value(ToolDefinition::all()),
            (Kind::Root, "version") => Returned::value(env!("CARGO_PKG_VERSION")),
            (Kind::Rack(rack), _) => rack.call_now(method, args, &callbacks),
            (Kind::Events(events), "close") => events.close(),
            (Kind::Session(session), _) => session.call_now(method, args),
            (Kind::Fork(fork), _) => fork.call_now(method),
            _ => Err(Error::no_method(method)),
        });
        catch_unwind(call).unwrap_or_else(|_| Err(panicked(method))).map(|it| self.reply(it))
    }

    /// Starts a method that may wait. `done` is called exactly once, on any thread, and perhaps before this
    /// returns. `host` answers the callbacks that `args` asks for, and is kept as long as they may be needed.
    pub fn call(
        &self,
        method: String,
        args: String,
        host: Option<Arc<dyn Host>>,
        done: impl FnOnce(Result<Reply>) + Send + 'static,
    ) -> Canceller {
        let canceller = Canceller(self.engine.clone(), Latch::default());
        if let Err(error) = self.check_usable(&method) {
            done(Err(error));
            return canceller;
        }
        let (this, cancelled, done) = (self.clone(), canceller.1.clone(), Done(Some(done)));
        self.engine.handle.spawn(async move {
            let work = callbacks::ending_on_fault(this.dispatch(&method, &args, Callbacks::new(host)));
            let outcome = tokio::select! {
                biased;
                () = cancelled.wait() => Err(Error::cancelled()),
                () = this.engine.stopped.wait() => Err(exiting()),
                error = this.closing(&method) => Err(error),
                outcome = AssertUnwindSafe(work).catch_unwind() => outcome.unwrap_or_else(|_| Err(panicked(&method))),
            };
            done.call(outcome.map(|it| this.reply(it)));
        });
        canceller
    }

    async fn dispatch(&self, method: &str, args: &str, callbacks: Callbacks) -> Result<Returned> {
        let args = Args::parse(args)?;
        match (&self.kind, method) {
            (Kind::Root, "open") => Rack::open(&self.engine, None, args, &callbacks).await,
            (Kind::Pool(pool), "open") => Rack::open(&self.engine, Some(pool), args, &callbacks).await,
            (Kind::Pool(pool), "close") => {
                pool.close().await;
                Returned::value(())
            }
            (Kind::Rack(rack), _) => rack.call(method, args, &callbacks).await,
            (Kind::Events(events), "next") => events.next().await,
            (Kind::Session(session), _) => session.call(method, args).await,
            (Kind::Fork(fork), _) => fork.call(method, args, &callbacks).await,
            _ => Err(Error::no_method(method)),
        }
    }

    fn check_usable(&self, method: &str) -> Result<()> {
        if self.engine.is_inherited() {
            return Err(Error::forked_process());
        }
        if self.engine.stopped.is_set() {
            return Err(exiting());
        }
        match self.closed(method) {
            Some((closed, message)) if closed.is_set() => Err(Error::closed(message)),
            _ => Ok(()),
        }
    }

    async fn closing(&self, method: &str) -> Error {
        let Some((closed, message)) = self.closed(method) else { return std::future::pending().await };
        closed.wait().await;
        Error::closed(message)
    }

    /// Returns what ends this method. Closing twice is no error, and a stream of events just ends.
    fn closed(&self, method: &str) -> Option<(&Latch, &'static str)> {
        let rack = match &self.kind {
            _ if method == "close" => return None,
            Kind::Root | Kind::Events(_) => return None,
            Kind::Pool(pool) => return Some((&pool.closed, "the pool is closed")),
            Kind::Rack(rack) => rack,
            Kind::Session(session) => &session.rack,
            Kind::Fork(fork) => &fork.session.rack,
        };
        Some((&rack.closed, "the rack is closed"))
    }

    fn reply(&self, Returned(json, kind): Returned) -> Reply {
        Reply { json, object: kind.map(|kind| Self::new(self.engine.clone(), kind)) }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        let kind = std::mem::replace(&mut self.kind, Kind::Root);
        if self.engine.is_inherited() {
            // Dropping a rack would remove the parent's extracted files, and end the parent's servers.
            std::mem::forget(kind);
        } else if Handle::try_current().is_err() {
            // Freeing thousands of skills would hold up the interpreter.
            self.engine.handle.spawn(async move { drop(kind) });
        }
    }
}

/// Answers a call whose task the runtime drops as it stops.
struct Done<F: FnOnce(Result<Reply>)>(Option<F>);

impl<F: FnOnce(Result<Reply>)> Done<F> {
    fn call(mut self, outcome: Result<Reply>) {
        if let Some(done) = self.0.take() {
            done(outcome);
        }
    }
}

impl<F: FnOnce(Result<Reply>)> Drop for Done<F> {
    fn drop(&mut self) {
        if let Some(done) = self.0.take() {
            done(Err(exiting()));
        }
    }
}

fn exiting() -> Error {
    Error::closed("the process is exiting")
}

fn panicked(method: &str) -> Error {
    Error::internal(format!("`{method}` met a bug in skillrack"))
}

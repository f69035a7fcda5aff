//! A rack and its sessions for a host with no async runtime.
//!
//! The rack owns a small runtime, on which it reloads and runs commands. Each method here waits for its
//! namesake, and the methods that never wait are reached through `Deref`.
//!
//! ```
//! use skillrack::{Call, HostSkill, Mount, blocking};
//!
//! let skills = Mount::skills("app", [HostSkill::new("greet", "Greet $0.")]);
//! let rack = blocking::Rack::open(skillrack::Rack::builder(".").mount(skills))?;
//! assert_eq!(rack.session().invoke(Call::by_user("greet").args("Ada"))?.rendered().body, "Greet Ada.");
//! # Ok::<(), skillrack::Error>(())
//! ```

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use futures_util::FutureExt;
use serde_json::Value;
use skillrack_exec::{Agent, AgentResult, Progress};
use skillrack_sdk::FileInfo;

use crate::hooks::HookOutcome;
use crate::invoke::files::Contents;
use crate::invoke::{Call, DryRun, ToolCheck};
use crate::rack::{self, Event, RackBuilder, SearchWork, Skill};
use crate::session::{self, Budget, Fork, Hit, Invocation, SessionBuilder, ToolAnswer};
use crate::source::Mount;
use crate::types::{
    Approval, Caller, Error, ErrorKind, HookEvent, Listing, ListingFormat, OpenRequest, Result, ToolCall,
};

/// Lives as long as any rack, session or subscriber that uses it.
#[derive(Debug)]
struct Runtime {
    handle: tokio::runtime::Handle,
    owned: Option<tokio::runtime::Runtime>,
}

impl Runtime {
    /// Tokio's own `block_on` panics on a thread of another runtime, where a host's code may well be.
    fn wait<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> T {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.handle.spawn(async move { _ = sender.send(AssertUnwindSafe(work).catch_unwind().await) });
        // A host's callback may itself wait here, on the runtime's only thread.
        let is_own_thread = std::thread::current().name() == Some(THREAD_NAME);
        let outcome =
            if is_own_thread { tokio::task::block_in_place(|| receiver.recv()) } else { receiver.recv() };
        // The task ends only by sending, since `self` keeps its runtime going. A panic is the host's own.
        outcome.unwrap_or_else(|cause| Err(Box::new(cause))).unwrap_or_else(|panic| resume_unwind(panic))
    }
}

const THREAD_NAME: &str = "skillrack-async";

impl Drop for Runtime {
    fn drop(&mut self) {
        self.owned.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}

/// A [`Rack`](crate::Rack) whose methods wait. Clones are the same rack.
#[derive(Clone, Debug)]
pub struct Rack {
    inner: rack::Rack,
    runtime: Arc<Runtime>,
}

/// A [`Session`](crate::Session) whose methods wait. Clones are the same session.
#[derive(Clone, Debug)]
pub struct Session {
    inner: session::Session,
    runtime: Arc<Runtime>,
}

/// Writes methods that wait for their namesakes. A task cannot borrow, so it owns what follows the `;`.
macro_rules! waiting {
    ($owner:ident: $(fn $name:ident($($argument:ident: $kind:ty),* $(; $($borrowed:ident),*)?) $(-> $output:ty)?;)*) => {$(
        #[doc = concat!("Waits for [`crate::", stringify!($owner), "::", stringify!($name), "`].")]
        pub fn $name(&self, $($argument: $kind),*) $(-> $output)? {
            let inner = self.inner.clone();
            $($(let $borrowed = $borrowed.to_owned();)*)?
            self.runtime.wait(async move {
                $($(let $borrowed = &$borrowed;)*)?
                inner.$name($($argument),*).await
            })
        }
    )*};
}

impl Rack {
    /// Starts a runtime, and [opens](RackBuilder::open) the rack on it.
    pub fn open(builder: RackBuilder) -> Result<Self> {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).thread_name(THREAD_NAME).enable_all().build();
        let runtime = runtime.map_err(|cause| {
            Error::new(ErrorKind::SourceFailed, format!("cannot start a runtime: {cause}"))
        })?;
        let runtime = Arc::new(Runtime { handle: runtime.handle().clone(), owned: Some(runtime) });
        Ok(Self { inner: runtime.wait(builder.open())?, runtime })
    }

    /// Starts a conversation with no approver and no attributes.
    pub fn session(&self) -> Session {
        self.start(self.inner.session_builder())
    }

    /// Starts a conversation with options, which come from [`session_builder`](crate::Rack::session_builder).
    pub fn start(&self, options: SessionBuilder) -> Session {
        Session { inner: options.start(), runtime: self.runtime.clone() }
    }

    /// Waits for [`Rack::restore`](crate::Rack::restore).
    pub fn restore(&self, saved: &str) -> Result<Session> {
        self.restore_with(self.inner.session_builder(), saved)
    }

    /// Waits for [`SessionBuilder::restore`].
    pub fn restore_with(&self, options: SessionBuilder, saved: &str) -> Result<Session> {
        let saved = saved.to_owned();
        let inner = self.runtime.wait(async move { options.restore(&saved).await })?;
        Ok(Session { inner, runtime: self.runtime.clone() })
    }

    /// Returns the events from now on. The iterator waits for each, and ends once the rack is gone.
    pub fn subscribe(&self) -> impl Iterator<Item = Event> + Send + use<> {
        let (runtime, mut idle) = (self.runtime.clone(), Some(self.inner.subscribe()));
        std::iter::from_fn(move || {
            let mut events = idle.take()?;
            let (event, events) = runtime.wait(async move { (events.next().await, events) });
            idle = Some(events);
            event
        })
    }

    /// Waits for any other work on the rack's runtime, such as connecting a feature-flag client.
    pub fn wait<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> T {
        self.runtime.wait(work)
    }

    waiting! { Rack:
        fn load_all();
        fn reload();
        fn add_source(mount: Mount) -> Result<()>;
        fn replace_source(mount: Mount) -> Result<()>;
        fn remove_source(name: &str; name) -> Result<()>;
        fn set_priority(name: &str, priority: i32; name) -> Result<()>;
        fn prepare_search() -> Result<SearchWork>;
        fn close();
    }
}

impl Session {
    /// Waits for [`Session::touch`](crate::Session::touch).
    pub fn touch(&self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<Skill> {
        let (inner, files) =
            (self.inner.clone(), files.into_iter().map(|it| it.as_ref().into()).collect::<Vec<PathBuf>>());
        self.runtime.wait(async move { inner.touch(files).await })
    }

    /// Waits for [`Session::touch_file_of`](crate::Session::touch_file_of).
    pub fn touch_file_of(&self, call: &ToolCall) -> Vec<Skill> {
        let (inner, call) = (self.inner.clone(), call.clone());
        self.runtime.wait(async move { inner.touch_file_of(&call).await })
    }

    /// Waits for [`Fork::run`].
    pub fn run_fork(
        &self,
        fork: Fork,
        agent: impl Agent + 'static,
        on_progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<AgentResult> {
        self.runtime.wait(async move { fork.run(&agent, on_progress).await })
    }

    /// Returns [the session of a fork](Fork::session).
    pub fn of_fork(&self, fork: &Fork) -> Self {
        Self { inner: fork.session().clone(), runtime: self.runtime.clone() }
    }

    waiting! { Session:
        fn invoke(call: Call) -> Result<Invocation>;
        fn dry_run(call: Call) -> Result<DryRun>;
        fn call_tool(call: ToolCall) -> Result<ToolAnswer>;
        fn check_tool(call: ToolCall) -> ToolCheck;
        fn after_tool(call: ToolCall, response: Value) -> HookOutcome;
        fn answer(request: &str, approval: Approval; request) -> Result<OpenRequest>;
        fn fire(event: HookEvent, fields: Value) -> HookOutcome;
        fn find(name: &str; name) -> Option<Skill>;
        fn search(caller: Caller, query: &str, limit: usize; query) -> Vec<Hit>;
        fn suggest(message: &str; message) -> Vec<Hit>;
        fn listing_for(message: &str, budget: Budget, format: ListingFormat; message) -> Listing;
        fn contents(skill: &Skill; skill) -> Result<Contents>;
        fn files(skill: &Skill; skill) -> Result<Vec<FileInfo>>;
        fn read_file(skill: &Skill, path: &str; skill, path) -> Result<Vec<u8>>;
    }
}

impl Deref for Rack {
    type Target = rack::Rack;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl Deref for Session {
    type Target = session::Session;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

//! One instance of an isolated library. It outlives its children: the next call after one ends starts another.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use skillrack_sdk::{Context, Document, Entry, Error, FileInfo, Listing, Result, SkillSource};

use super::IsolatedProvider;
use super::process::Process;
use super::protocol::{Reply, Request, Sent};
use crate::error::Cause;
use crate::host::{Host, Receiver};
use crate::library::lock;

/// The pause after the second child in a row that fails. It doubles with each further one.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// A child that has lived this long, or has handed over a skill, ends a row of failures.
const HEALTHY_AGE: Duration = Duration::from_secs(60);
const CLOSE_DEADLINE: Duration = Duration::from_secs(4);
const KEYS_PER_REQUEST: usize = 4096;

pub(super) struct IsolatedSource {
    provider: Arc<IsolatedProvider>,
    context: Context,
    host: Host,
    state: Mutex<State>,
    starting: Mutex<()>,
}

#[derive(Default)]
struct State {
    child: Option<Arc<OpenChild>>,
    is_closed: bool,
    /// How many children have failed, and why the last did.
    failures: Option<(u64, Error)>,
    failures_in_a_row: u32,
    next_start: Option<Instant>,
}

/// A child in which the source is open.
struct OpenChild {
    process: Process,
    started: Instant,
    has_served: AtomicBool,
}

impl State {
    fn note_failure(&mut self, failure: Error, when: Instant) {
        let pause = match self.failures_in_a_row.checked_sub(1) {
            Some(doublings) => FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(doublings)).min(MAX_PAUSE),
            None => Duration::ZERO,
        };
        self.failures = Some((self.failures.as_ref().map_or(1, |(count, _)| count + 1), failure));
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
        self.next_start = Some(when + pause);
    }
}

impl IsolatedSource {
    pub(super) fn open(provider: Arc<IsolatedProvider>, id: &str, context: Context) -> Result<Self> {
        let host = Host::new(id, Some(context.clone()));
        let source = Self { provider, context, host, state: Mutex::default(), starting: Mutex::new(()) };
        source.child()?;
        Ok(source)
    }

    /// Returns the state, with a child that has ended counted as a failure.
    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        if let Some(child) = state.child.take_if(|child| child.process.end().is_some())
            && let Some((cause, when)) = child.process.end()
        {
            if child.has_served.load(Ordering::Relaxed) || when.duration_since(child.started) >= HEALTHY_AGE {
                state.failures_in_a_row = 0;
            }
            state.note_failure(self.provider.failure(cause.clone()), *when);
        }
        state
    }

    /// Returns the running child, or `None` if one may be started now.
    fn running_child(&self) -> Result<Option<Arc<OpenChild>>> {
        let state = self.state();
        match (&state.child, &state.failures) {
            (Some(child), _) => Ok(Some(child.clone())),
            _ if state.is_closed => Err(self.provider.failure(Cause::Closed)),
            (_, Some((_, failure))) if state.next_start.is_some_and(|time| time > Instant::now()) => {
                Err(failure.clone())
            }
            _ => Ok(None),
        }
    }

    fn child(&self) -> Result<Arc<OpenChild>> {
        if let Some(child) = self.running_child()? {
            return Ok(child);
        }
        let _one_at_a_time = lock(&self.starting);
        if let Some(child) = self.running_child()? {
            return Ok(child);
        }
        let started = self.start_child();
        let mut state = self.state();
        match &started {
            _ if state.is_closed => return Err(self.provider.failure(Cause::Closed)),
            Ok(child) => state.child = Some(child.clone()),
            Err(failure) => state.note_failure(failure.clone(), Instant::now()),
        }
        started
    }

    fn start_child(&self) -> Result<Arc<OpenChild>> {
        let (process, _) = self.provider.start(&self.host).map_err(|cause| self.provider.failure(cause))?;
        let child = OpenChild { process, started: Instant::now(), has_served: false.into() };
        self.call_in(&child, &Request::Open(Sent::new(self.context.clone())), drop)?;
        Ok(Arc::new(child))
    }

    fn call(&self, request: &Request, take: impl FnMut(Reply)) -> Result<()> {
        self.call_in(&*self.child()?, request, take)
    }

    fn call_in(&self, child: &OpenChild, request: &Request, take: impl FnMut(Reply)) -> Result<()> {
        let deadline = match (request, self.provider.isolation.deadline) {
            (Request::Close | Request::Destroy, deadline) => deadline.min(CLOSE_DEADLINE),
            (_, deadline) => deadline,
        };
        let outcome = child.process.call(request, deadline, take).map_err(|it| self.provider.failure(it))?;
        if matches!(request, Request::Get(_)) {
            child.has_served.store(true, Ordering::Relaxed);
        }
        outcome
    }

    fn list_into(&self, nested: Option<&Path>, listing: &Listing<'_>) -> Result<()> {
        let (wants_heads, wants_watches) = (listing.wants_heads(), listing.wants_watches());
        let nested = nested.map(|folder| Sent::new(folder.to_owned()));
        let receiver = Receiver::new(listing);
        self.call(&Request::List { nested, wants_heads, wants_watches }, |reply| {
            receiver.deliver(|listing| match reply {
                Reply::Entries(entries) => listing.add_all(Sent::take_all(entries)),
                Reply::Problem(problem) => listing.report(problem.take()),
                Reply::Watches(watches) => listing.watch(Sent::take_all(watches)),
                _ => {}
            });
        })?;
        receiver.finish()
    }

    fn document(&self, request: &Request) -> Result<Document> {
        let mut document = None;
        self.call(request, |reply| document = document_in(reply))?;
        document.unwrap_or_else(|| Err(self.provider.failure(Cause::Garbled)))
    }

    fn destroy(&self) -> Result<()> {
        let Some(child) = self.state().child.take() else { return Ok(()) };
        let outcome = self.call_in(&child, &Request::Destroy, drop);
        child.process.kill();
        outcome
    }
}

fn document_in(reply: Reply) -> Option<Result<Document>> {
    match reply {
        Reply::Document(document) => Some(Ok(document.take())),
        Reply::NoDocument(failure) => Some(Err(failure.take())),
        _ => None,
    }
}

impl SkillSource for IsolatedSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        self.list_into(None, listing)
    }

    fn list_nested(&self, folder: &Path, listing: &Listing<'_>) -> Result<()> {
        self.list_into(Some(folder), listing)
    }

    fn get(&self, key: &str) -> Result<Document> {
        self.document(&Request::Get(vec![key.to_owned()]))
    }

    fn get_each(&self, keys: &[String], take: &mut dyn FnMut(Result<Document>)) {
        let mut answered = 0;
        let outcome = keys.chunks(KEYS_PER_REQUEST).try_for_each(|keys| {
            self.call(&Request::Get(keys.to_vec()), |reply| {
                if let Some(document) = document_in(reply) {
                    answered += 1;
                    take(document);
                }
            })
        });
        let failure = outcome.err().unwrap_or_else(|| self.provider.failure(Cause::Garbled));
        (answered..keys.len()).for_each(|_| take(Err(failure.clone())));
    }

    fn find(&self, name: &str) -> Result<Option<Entry>> {
        let mut found = None;
        self.call(&Request::Find(name.to_owned()), |reply| {
            if let Reply::Entries(mut entries) = reply {
                found = entries.pop().map(Sent::take);
            }
        })?;
        Ok(found)
    }

    fn files(&self, key: &str) -> Result<Vec<FileInfo>> {
        let mut all = Vec::new();
        self.call(&Request::Files(key.to_owned()), |reply| {
            if let Reply::Files(files) = reply {
                all = Sent::take_all(files);
            }
        })?;
        Ok(all)
    }

    fn read_file(&self, key: &str, revision: &str, path: &str) -> Result<Vec<u8>> {
        let request = Request::ReadFile { key: key.into(), revision: revision.into(), path: path.into() };
        self.document(&request).map(|document| document.bytes)
    }

    fn interruptions(&self) -> Option<(u64, Error)> {
        self.state().failures.clone()
    }

    fn close(&self) {
        self.host.log_failure(self.try_close());
    }

    fn try_close(&self) -> Result<()> {
        let child = {
            let mut state = self.state();
            state.is_closed = true;
            state.child.clone()
        };
        let Some(child) = child else { return Ok(()) };
        let outcome = self.call_in(&child, &Request::Close, drop);
        // A call that outlasts `close` would keep the child until its deadline.
        if child.process.has_calls() {
            child.process.kill();
        }
        outcome
    }

    fn try_drop(self: Arc<Self>) -> Result<()> {
        Arc::into_inner(self).map_or(Ok(()), |this| this.destroy())
    }
}

impl Drop for IsolatedSource {
    fn drop(&mut self) {
        self.host.log_failure(self.destroy());
    }
}

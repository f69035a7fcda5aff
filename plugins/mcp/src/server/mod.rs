//! One configured server, as the host's threads see it. A task on the runtime does the talking.

mod connection_task;
mod held;
mod load;
mod read;
mod state;

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use serde_json::Value;
use skillrack_sdk::{Context, Error, ErrorKind, Problem, Result, Severity};
use tokio::sync::Notify;

use self::held::Held;
use self::state::{State, Status};
use crate::config::{Spec, Transport};
use crate::connection::{Failure, FailureKind, Session, Target};
use crate::offer::Offer;
use crate::runtime::closed;

/// Loading a skill refreshes a listing that expired this long ago. That is how changes arrive from
/// a server that sends no notifications, without a listing for every load.
const STALENESS_TOLERATED: Duration = Duration::from_secs(30);

pub(crate) struct Server {
    target: Arc<Target>,
    context: Context,
    state: Mutex<State>,
    /// Signals the connection task that `asked_at` is set.
    asked: Notify,
    /// Signals callers that `asked_at` is cleared.
    answered: Condvar,
    held: Mutex<Held>,
}

impl Server {
    /// Creates a server, which is not contacted before its first use.
    pub(crate) fn new(target: Target, context: Context) -> Arc<Self> {
        let server = Arc::new(Self {
            target: Arc::new(target),
            context,
            state: Mutex::default(),
            asked: Notify::new(),
            answered: Condvar::new(),
            held: Mutex::default(),
        });
        server.target.tasks.spawn(connection_task::run(Arc::clone(&server)));
        server
    }

    pub(crate) fn label(&self) -> &str {
        &self.target.label
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.target.spec
    }

    /// Disconnects for good.
    pub(crate) fn stop(&self) {
        self.target.tasks.stop();
        self.abandon();
    }

    /// Starts a listing if one is due, and returns at once.
    pub(crate) fn begin_listing(&self) -> PendingListing<'_> {
        let mut state = self.state.lock();
        state.listers += 1;
        // The host has come for news that it was just told of. Asking again could go round for ever.
        if state.announced_at.take().is_none_or(|at| at.elapsed() > self.deadline()) {
            self.ask_if_due(&mut state, Duration::ZERO);
        }
        PendingListing { server: self }
    }

    fn deadline(&self) -> Duration {
        self.target.options.deadline()
    }

    fn ask_if_due(&self, state: &mut State, tolerance: Duration) {
        let now = Instant::now();
        if state.is_due(now, tolerance) {
            state.asked_at = Some(now);
            self.asked.notify_one();
        }
    }

    fn wait_for_answer(&self, state: &mut MutexGuard<'_, State>, until: Instant) {
        self.answered.wait_while_until(state, |state| state.asked_at.is_some(), until);
    }

    /// Returns the session, connecting first if there is none and the back-off allows.
    fn session(&self) -> Result<Session> {
        let mut state = self.state.lock();
        self.ask_if_due(&mut state, STALENESS_TOLERATED);
        if !matches!(state.status, Status::Connected { .. }) {
            self.wait_for_answer(&mut state, Instant::now() + self.deadline());
        }
        match &state.status {
            Status::Connected { session, .. } => Ok(session.clone()),
            Status::Retired if self.target.tasks.is_stopped() => Err(closed()),
            Status::Retired => Err(self.error(ErrorKind::NotFound, "it serves no skills")),
            Status::Failed { failure, .. } if state.asked_at.is_none() => {
                let denied = failure.kind == FailureKind::Unauthorized;
                Err(self
                    .error(if denied { ErrorKind::Denied } else { ErrorKind::Unavailable }, &failure.cause))
            }
            _ => Err(self.error(ErrorKind::Unavailable, &Failure::timed_out(self.deadline()).cause)),
        }
    }

    /// Sends one request about `subject`, and blocks until the answer or the deadline.
    fn request(&self, method: &'static str, params: Value, subject: &str) -> Result<Value> {
        let (session, deadline) = (self.session()?, self.deadline());
        let answer =
            self.target.tasks.wait_for(async move { session.request(method, params, deadline).await })?;
        answer.map_err(|failure| self.request_error(&failure, subject))
    }

    fn request_error(&self, failure: &Failure, subject: &str) -> Error {
        let kind = match failure.kind {
            FailureKind::Unreachable => {
                // A listing finds out whether the server has gone, and reconnects if it can.
                self.expire();
                self.ask_if_due(&mut self.state.lock(), Duration::ZERO);
                ErrorKind::Unavailable
            }
            FailureKind::Unauthorized => ErrorKind::Denied,
            FailureKind::NotFound => ErrorKind::NotFound,
            FailureKind::TooLarge => ErrorKind::TooLarge,
            FailureKind::BadAnswer => ErrorKind::Failed,
        };
        self.error(kind, &format!("{subject} cannot be read: {}", failure.cause))
    }

    fn error(&self, kind: ErrorKind, cause: &str) -> Error {
        Error::new(kind, self.target.message(cause))
    }

    /// Marks the listing as out of date.
    fn expire(&self) {
        if let Status::Connected { fresh_until, .. } = &mut self.state.lock().status {
            *fresh_until = Instant::now().min(*fresh_until);
        }
    }

    /// Ends the listing under way with `record`, which returns whether there is news.
    fn publish(&self, record: impl FnOnce(&mut State, Instant) -> bool) -> bool {
        let now = Instant::now();
        let mut state = self.state.lock();
        if self.target.tasks.is_stopped() {
            return false;
        }
        let is_news = record(&mut state, now);
        state.slow = state.asked_at.take().is_some_and(|asked_at| now - asked_at > self.deadline());
        let announce = (std::mem::take(&mut state.reported_late) || is_news) && state.listers == 0;
        if announce {
            // A connection that ended is worth trying again at once; the back-off stops a loop.
            let worth_retrying = matches!(state.status, Status::Failed { .. }) && !state.slow;
            state.announced_at = (!worth_retrying).then_some(now);
        }
        drop(state);
        self.answered.notify_all();
        if announce {
            self.context.changed();
        }
        is_news
    }

    fn abandon(&self) {
        let mut state = self.state.lock();
        state.retire();
        state.asked_at = None;
        self.answered.notify_all();
    }

    fn problem(&self, failure: &Failure, has_skills: bool) -> Problem {
        let mut message = self.target.message(&failure.cause);
        if has_skills {
            message += "; its skills are as last listed";
        }
        if failure.kind != FailureKind::Unauthorized {
            return Problem::error("mcp-unavailable", message)
                .with_hint(r#"if the server has no skills, "skills": false in its entry leaves it alone"#);
        }
        // With no headers it is most likely a tool server that the agent signs in to by OAuth.
        let sent_headers = matches!(&self.spec().transport, Transport::Http(it) if !it.headers.is_empty());
        let severity = if sent_headers || has_skills { Severity::Error } else { Severity::Hint };
        Problem::new(severity, "mcp-unauthorized", message)
            .with_hint(r#"give a token under `headers`, or add "skills": false; OAuth is not supported"#)
    }
}

/// One server's part in a call of `list`.
pub(crate) struct PendingListing<'a> {
    server: &'a Server,
}

impl PendingListing<'_> {
    /// Waits for the server, but not past its deadline: a second call does not wait for it anew.
    pub(crate) fn wait(&self) {
        let mut state = self.server.state.lock();
        if let Some(asked_at) = state.asked_at.filter(|_| !state.slow) {
            self.server.wait_for_answer(&mut state, asked_at + self.server.deadline());
        }
    }

    /// Returns what there is now. Anything later is announced with `changed`.
    pub(crate) fn finish(self) -> (Arc<Offer>, Option<Problem>) {
        let server = self.server;
        let mut state = server.state.lock();
        state.listers -= 1;
        let is_late = state.asked_at.is_some_and(|asked_at| asked_at.elapsed() >= server.deadline());
        let problem = match &state.status {
            Status::Failed { failure, .. } => Some(server.problem(failure, !state.offer.skills.is_empty())),
            _ if is_late => {
                state.reported_late = true;
                let cause = Failure::timed_out(server.deadline()).cause + "; its skills follow when it does";
                Some(Problem::warning("mcp-slow", server.target.message(&cause)))
            }
            _ => None,
        };
        (Arc::clone(&state.offer), problem)
    }
}

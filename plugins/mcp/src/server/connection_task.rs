//! The task that owns a server's connection, and lists it when asked or notified.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::{sleep_until, timeout};

use super::Server;
use crate::config::Transport;
use crate::connection::{Connection, Event, Failure, FailureKind};
use crate::limits::FIRST_BACK_OFF;
use crate::offer::{Convention, Offer};

/// Notifications come in bursts, so the listing waits this long after the first. The wait doubles
/// while they bring no news, which slows a server that notifies without end.
const SHORTEST_QUIET: Duration = Duration::from_millis(25);
const LONGEST_QUIET: Duration = Duration::from_secs(2);

pub(super) async fn run(server: Arc<Server>) {
    let mut task = ConnectionTask { server, connection: None };
    let mut quiet = SHORTEST_QUIET;
    loop {
        match task.wait(quiet).await {
            WakeCause::Asked => drop(task.refresh().await),
            WakeCause::Notified => {
                quiet = if task.refresh().await { SHORTEST_QUIET } else { (quiet * 2).min(LONGEST_QUIET) };
            }
            WakeCause::Ended => {
                let failure = task.disconnect(Failure::hung_up()).await;
                task.server.publish(|state, now| state.fail(now, failure));
            }
        }
    }
}

enum WakeCause {
    Asked,
    Notified,
    Ended,
}

struct ConnectionTask {
    server: Arc<Server>,
    connection: Option<Connection>,
}

impl Drop for ConnectionTask {
    /// Releases whoever still waits for this server.
    fn drop(&mut self) {
        self.server.abandon();
    }
}

impl ConnectionTask {
    async fn wait(&self, quiet: Duration) -> WakeCause {
        let unasked = async {
            let Some(connection) = &self.connection else { return self.time_to_retry().await };
            if let Event::Ended = connection.next_event().await {
                return WakeCause::Ended;
            }
            self.server.expire();
            let mut settled = std::pin::pin!(sleep_until(tokio::time::Instant::now() + quiet));
            loop {
                tokio::select! {
                    biased;
                    () = &mut settled => return WakeCause::Notified,
                    event = connection.next_event() => if let Event::Ended = event { return WakeCause::Ended },
                }
            }
        };
        let asked = async {
            // A request that an earlier outcome has answered leaves its signal behind.
            while self.server.state.lock().asked_at.is_none() {
                self.server.asked.notified().await;
            }
        };
        tokio::select! {
            biased;
            () = asked => WakeCause::Asked,
            cause = unasked => cause,
        }
    }

    /// An HTTP server that is down comes back without a word, and asking costs it one request. A
    /// program that fails is not run again until something needs it.
    async fn time_to_retry(&self) -> WakeCause {
        let is_http = matches!(self.server.spec().transport, Transport::Http(_));
        let retry_at = self.server.state.lock().unreachable_until().filter(|_| is_http);
        let Some(retry_at) = retry_at else { return std::future::pending().await };
        sleep_until(retry_at.max(Instant::now() + FIRST_BACK_OFF).into()).await;
        WakeCause::Asked
    }

    /// Lists the server and publishes the outcome. Returns whether that was news.
    async fn refresh(&mut self) -> bool {
        self.server.state.lock().asked_at.get_or_insert_with(Instant::now);
        let was_connected = self.connection.is_some();
        let mut outcome = self.list().await;
        // An idle connection can die unnoticed while the server is fine.
        if was_connected && outcome.as_ref().is_err_and(|failure| failure.kind == FailureKind::Unreachable) {
            outcome = self.list().await;
        }
        let session = self.connection.as_ref().map(|connection| connection.session.clone());
        self.server.publish(|state, now| match (outcome, session) {
            (Ok(Some((offer, fresh_for))), Some(session)) => state.succeed(now, session, offer, fresh_for),
            (Ok(_), _) => state.retire(),
            (Err(failure), _) => state.fail(now, failure),
        })
    }

    /// Returns nothing for a server that does not deal in skills. Only success keeps the connection.
    async fn list(&mut self) -> Result<Option<(Offer, Duration)>, Failure> {
        let target = &self.server.target;
        let connection = match &self.connection {
            Some(connection) => connection,
            None => {
                let connection = Connection::open(target).await?;
                if Convention::all_for(&connection.session, target.spec.fallbacks).is_empty() {
                    return Ok(None);
                }
                connection.subscribe(target).await;
                self.connection.insert(connection)
            }
        };
        let patience = target.patience();
        let listing = timeout(patience, Offer::fetch(&connection.session, target)).await;
        match listing.unwrap_or_else(|_| Err(Failure::timed_out(patience))) {
            Ok(listing) => Ok(Some(listing)),
            Err(failure) => Err(self.disconnect(failure).await),
        }
    }

    async fn disconnect(&mut self, failure: Failure) -> Failure {
        match self.connection.take() {
            Some(connection) => connection.fail(failure).await,
            None => failure,
        }
    }
}

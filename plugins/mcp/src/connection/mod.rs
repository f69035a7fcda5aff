//! One connection to one server, over either transport and in either era.

mod child;
mod failure;
mod http;
mod http_client;
mod message_size;
mod notices;
mod server_requests;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{ClientRequest, CustomRequest, ProtocolVersion, ServerCapabilities, SubscriptionFilter};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, PeerRequestOptions};
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::child::Process;
pub(crate) use self::failure::{Failure, FailureKind};
use self::notices::Handler;
use self::server_requests::AnsweringTransport;
use crate::config::{Spec, Transport};
use crate::limits::PATIENCE;
use crate::options::Options;
use crate::runtime::Tasks;

/// How long the first listing waits for the subscription, so that no change falls between them.
const SUBSCRIPTION_WAIT: Duration = Duration::from_secs(1);

/// All that it takes to connect to a server.
pub(crate) struct Target {
    pub(crate) label: String,
    pub(crate) spec: Spec,
    pub(crate) options: Arc<Options>,
    pub(crate) tasks: Tasks,
    /// Until when the server has asked to be left alone. It outlasts a connection.
    pub(crate) busy_until: Mutex<Option<Instant>>,
}

impl Target {
    /// Turns a cause, which may repeat the server's words, into a message that is safe to show.
    pub(crate) fn message(&self, cause: &str) -> String {
        format!("MCP server {:?}: {}", self.label, self.spec.secrets.scrub(cause))
    }

    /// How long a greeting or a listing may take before the server is given up.
    pub(crate) fn patience(&self) -> Duration {
        self.options.deadline().max(PATIENCE)
    }
}

/// Sends requests over a connection, for as long as that lasts.
#[derive(Clone)]
pub(crate) struct Session {
    peer: Peer<RoleClient>,
    pub(crate) capabilities: Arc<ServerCapabilities>,
}

impl Session {
    /// Sends a request and returns its result as plain JSON. rmcp's typed calls would lose a whole
    /// page to one bad entry, and answer reads from a cache that knows nothing of digests.
    pub(crate) async fn request(
        &self,
        method: &str,
        params: Value,
        limit: Duration,
    ) -> Result<Value, Failure> {
        let request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        let sending = self.peer.send_request_with_option(request, PeerRequestOptions::with_timeout(limit));
        let pending = timeout(limit, sending).await.map_err(|_| Failure::timed_out(limit))??;
        serde_json::to_value(pending.await_response().await?)
            .map_err(|error| Failure::bad_answer(error.to_string()))
    }
}

/// Dropping a connection ends its session and its process.
pub(crate) struct Connection {
    pub(crate) session: Session,
    notices: Arc<Notify>,
    ended: CancellationToken,
    hang_up: DropGuard,
    process: Option<Process>,
}

/// What happened on an idle connection.
pub(crate) enum Event {
    Changed,
    Ended,
}

impl Connection {
    pub(crate) async fn open(target: &Arc<Target>) -> Result<Self, Failure> {
        // The newer greeting goes first: FastMCP serves skills only after that one.
        let either = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: None,
        };
        let started = Instant::now();
        match Self::greet(target, either).await {
            // Some older servers exit, or answer nonsense, unless `initialize` comes first.
            Err(failure)
                if failure.kind != FailureKind::Unauthorized && started.elapsed() < target.patience() =>
            {
                Self::greet(target, ClientLifecycleMode::Initialize).await
            }
            outcome => outcome,
        }
    }

    async fn greet(target: &Arc<Target>, lifecycle: ClientLifecycleMode) -> Result<Self, Failure> {
        let notices = Arc::new(Notify::new());
        let handler = Handler { notices: Arc::clone(&notices) };
        let patience = target.patience();
        let (process, greeting) = match &target.spec.transport {
            Transport::Stdio(program) => {
                let (process, pipes) = Process::start(program, target)?;
                let pipes = AnsweringTransport::new(pipes);
                (Some(process), timeout(patience, handler.serve_with_lifecycle(pipes, lifecycle)).await)
            }
            Transport::Http(endpoint) => {
                let transport = AnsweringTransport::new(http::transport(endpoint, target)?);
                (None, timeout(patience, handler.serve_with_lifecycle(transport, lifecycle)).await)
            }
        };
        let service = match greeting {
            Ok(Ok(service)) => service,
            Ok(Err(error)) => return Err(explain(process, error.into()).await),
            Err(_) => return Err(explain(process, Failure::timed_out(patience)).await),
        };

        let peer = service.peer().clone();
        let capabilities =
            Arc::new(peer.peer_info().map(|info| info.capabilities.clone()).unwrap_or_default());
        let ended = CancellationToken::new();
        let hang_up = ended.clone().drop_guard();
        let stop_service = service.cancellation_token();
        target.tasks.spawn_to_end({
            let ended = ended.clone();
            async move {
                let mut serving = std::pin::pin!(service.waiting());
                if ended.run_until_cancelled(&mut serving).await.is_none() {
                    stop_service.cancel();
                    let _ = serving.await;
                }
                ended.cancel();
            }
        });
        Ok(Self { session: Session { peer, capabilities }, notices, ended, hang_up, process })
    }

    /// Asks for notifications, if the server is of the era in which one has to ask.
    pub(crate) async fn subscribe(&self, target: &Target) {
        let Session { peer, capabilities } = &self.session;
        let mut filter = SubscriptionFilter::new();
        filter.resources_list_changed = Some(true);
        filter.prompts_list_changed = target.spec.fallbacks.prompts.then_some(true);
        let filter = filter.supported_by(capabilities);
        let is_older = peer.peer_info().is_none_or(|info| info.protocol_version.has_initialize());
        if is_older || filter == SubscriptionFilter::new() {
            return;
        }
        let (subscribed, subscription) = oneshot::channel();
        let listening = notices::listen(peer.clone(), filter, Arc::clone(&self.notices), subscribed);
        let ended = self.ended.clone();
        target.tasks.spawn(async move {
            ended.run_until_cancelled(listening).await;
        });
        let _ = timeout(SUBSCRIPTION_WAIT, subscription).await;
    }

    pub(crate) async fn next_event(&self) -> Event {
        tokio::select! {
            biased;
            () = self.ended.cancelled() => Event::Ended,
            () = self.notices.notified() => Event::Changed,
        }
    }

    /// Ends the connection, and adds to `failure` what its process had to say.
    pub(crate) async fn fail(self, failure: Failure) -> Failure {
        drop(self.hang_up);
        explain(self.process, failure).await
    }
}

async fn explain(process: Option<Process>, failure: Failure) -> Failure {
    match process {
        Some(process) => process.explain(failure).await,
        None => failure,
    }
}

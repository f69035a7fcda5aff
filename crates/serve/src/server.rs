//! The options of a server, and its two transports.

use std::convert::Infallible;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use skillrack::{Budget, Diagnostic, Rack};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::handler::Handler;
use crate::line_transport::LineTransport;
use crate::served_skills::{Options, ServedSkills, Transport};
use crate::{Error, Listener, notices, owned_work};

/// An MCP server for a rack's skills. Open the rack with [`Watch`](skillrack::Watch), and clients hear
/// of changes. Dropping the future that serves stops the server.
#[must_use]
pub struct Server(Options);

impl Server {
    /// Serves every skill of the rack, except those that came over MCP.
    pub fn new(rack: &Rack) -> Self {
        Self(Options {
            rack: rack.clone(),
            include_mcp: false,
            touched: Vec::new(),
            budget: None,
            local_paths: false,
            report: Box::new(|diagnostic| tracing::warn!("{}", diagnostic.message)),
        })
    }

    /// Also serves the skills that came over MCP.
    pub fn include_mcp(mut self) -> Self {
        self.0.include_mcp = true;
        self
    }

    /// Also serves the nested skills that [touching](skillrack::Session::touch) this file brings.
    pub fn touch(mut self, file: impl Into<PathBuf>) -> Self {
        self.0.touched.push(file.into());
        self
    }

    /// Sets the room for the listing in the `Skill` tool. The default is what the client is known to keep.
    pub fn budget(mut self, budget: Budget) -> Self {
        self.0.budget = Some(budget);
        self
    }

    /// Says that HTTP clients are on this machine, so that their models are told each skill's folder and can
    /// run its scripts. A client on a stream always is.
    pub fn local_paths(mut self) -> Self {
        self.0.local_paths = true;
        self
    }

    /// Tells `report` of each skill that the extension cannot carry. The default is to log it.
    pub fn on_diagnostic(mut self, report: impl Fn(Diagnostic) + Send + Sync + 'static) -> Self {
        self.0.report = Box::new(report);
        self
    }

    /// Serves one client on this machine, a JSON message a line, until `input` ends. Embedded shell
    /// runs where the rules allow it.
    ///
    /// # Errors
    ///
    /// If the client's greeting breaks the protocol.
    pub async fn serve_stream(
        self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Result<(), Error> {
        let (served, follow) = ServedSkills::open(self.0, Transport::Stream).await;
        let transport = LineTransport::new(input, output);
        let (owner, invocations) = owned_work::channel();
        let serve = async {
            let changes = served.changes();
            let running = match Handler::new(served, Some(owner)).serve(transport).await {
                Ok(running) => running,
                Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
                Err(cause) => return Err(Error::Protocol(cause.to_string())),
            };
            let peer = running.peer().clone();
            tokio::select! {
                end = running.waiting() => end.map(drop).map_err(|cause| Error::Protocol(cause.to_string())),
                never = notices::tell_peer(peer, changes) => match never {},
            }
        };
        tokio::select! {
            outcome = serve => outcome,
            never = invocations => match never {},
            never = follow => match never {},
        }
    }

    /// Serves any number of clients, and keeps no state for any. Embedded shell never runs.
    pub async fn serve_http(self, listener: Listener) -> Infallible {
        let (served, follow) = ServedSkills::open(self.0, Transport::Http).await;
        tokio::select! {
            never = listener.serve(Arc::clone(&served)) => never,
            never = follow => never,
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("rack", &self.0.rack).finish_non_exhaustive()
    }
}

//! Accepts connections.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio_io_timeout::TimeoutWriter;

use super::AllowedClients;
use super::endpoint::{Endpoint, MCP_PATH};
use crate::served_skills::ServedSkills;

const BACKLOG: u32 = 1024;
/// More wait in the backlog.
const MAX_CONNECTIONS: usize = 10_000;
const MAX_HEADER_BYTES: usize = 64 << 10;
/// Longer than the minute for which common load balancers keep an idle connection, so that they close first.
const IDLE: Duration = Duration::from_secs(75);
/// Accepting fails for want of file descriptors, which trying again at once would not mend.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A bound address, for [`Server::serve_http`](crate::Server::serve_http).
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    access: AllowedClients,
}

impl Listener {
    pub(super) fn bind(address: SocketAddr, access: AllowedClients) -> io::Result<Self> {
        let socket = if address.is_ipv6() { TcpSocket::new_v6() } else { TcpSocket::new_v4() }?;
        // On Windows this option would let another program take the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        Ok(Self { address: socket.local_addr()?, socket: socket.listen(BACKLOG)?, access })
    }

    /// Returns the address, with the port that it got.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns the URL to give to clients.
    pub fn url(&self) -> String {
        format!("http://{}{MCP_PATH}", self.address)
    }

    pub(crate) async fn serve(self, served: Arc<ServedSkills>) -> Infallible {
        let endpoint = Arc::new(Endpoint::new(served, self.access));
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.socket.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((stream, _)) => drop(connections.spawn(converse(stream, endpoint.clone()))),
                    Err(cause) => {
                        tracing::warn!("cannot accept a connection: {cause}");
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                },
                Some(_ended) = connections.join_next() => {}
            }
        }
    }
}

async fn converse(stream: TcpStream, endpoint: Arc<Endpoint>) {
    let _only_costs_latency = stream.set_nodelay(true);
    let service = service_fn(|request| async { Ok::<_, Infallible>(endpoint.answer(request).await) });
    let mut stream = TimeoutWriter::new(stream);
    // A client that stops reading would otherwise keep its connection, and its response in memory.
    stream.set_timeout(Some(IDLE));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(MAX_HEADER_BYTES);
    if let Err(cause) = builder.serve_connection(TokioIo::new(Box::pin(stream)), service).await {
        tracing::debug!("a connection ended: {cause}");
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Listener").field("address", &self.address).finish_non_exhaustive()
    }
}

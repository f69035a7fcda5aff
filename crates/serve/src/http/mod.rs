//! Where an HTTP server listens, and whom it lets in.

mod endpoint;
mod listener;
mod shortcut;
mod token;

use std::fmt;
use std::net::SocketAddr;

use hyper::http::uri::Authority;
pub use listener::Listener;
use token::Token;

use crate::Error;

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// Where an HTTP server listens, and whom it lets in.
///
/// ```
/// use skillrack_serve::{Error, Http};
///
/// let open_to_all = Http::new("0.0.0.0:8080".parse()?).allow_host("skills.example.com");
/// assert!(matches!(open_to_all.bind(), Err(Error::TokenRequired(_))));
/// # Ok::<(), std::net::AddrParseError>(())
/// ```
#[must_use]
pub struct Http {
    address: SocketAddr,
    token: Option<String>,
    hosts: Vec<String>,
}

/// Who is let in.
struct AllowedClients {
    token: Option<Token>,
    hosts: Vec<Authority>,
}

impl Http {
    /// Takes requests whose `Host` is this address or a loopback name. Port 0 stands for any free one.
    pub fn new(address: SocketAddr) -> Self {
        Self { address, token: None, hosts: Vec::new() }
    }

    /// Refuses requests without `Authorization: Bearer` and this token.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }

    /// Also takes this name as `Host` and in `Origin`, on any port unless it has one.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Finds what [`bind`](Self::bind) would refuse in these options, without listening.
    ///
    /// # Errors
    ///
    /// If a token is needed and missing, or the token or a host is not of its form.
    pub fn check(&self) -> Result<(), Error> {
        self.access().map(drop)
    }

    /// Starts to listen. It needs a Tokio runtime with I/O enabled.
    ///
    /// # Errors
    ///
    /// As [`check`](Self::check), and if the address cannot be had.
    pub fn bind(self) -> Result<Listener, Error> {
        Listener::bind(self.address, self.access()?).map_err(|cause| Error::Listen(self.address, cause))
    }

    fn access(&self) -> Result<AllowedClients, Error> {
        if self.token.is_none() && !self.address.ip().to_canonical().is_loopback() {
            return Err(Error::TokenRequired(self.address));
        }
        let ip = self.address.ip();
        let own = if ip.is_ipv6() { format!("[{ip}]") } else { ip.to_string() };
        let hosts =
            LOOPBACK_HOSTS.into_iter().chain([own.as_str()]).chain(self.hosts.iter().map(String::as_str));
        Ok(AllowedClients {
            token: self.token.as_deref().map(Token::new).transpose()?,
            hosts: hosts.map(host).collect::<Result<_, _>>()?,
        })
    }
}

fn host(text: &str) -> Result<Authority, Error> {
    let is_plain = |host: &Authority| {
        !host.host().is_empty()
            && !text.contains(['*', '@', ','])
            && (host.port().is_some() || host.host() == text)
    };
    text.parse().ok().filter(is_plain).ok_or_else(|| Error::InvalidHost(text.to_owned()))
}

impl fmt::Debug for Http {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Http")
            .field("address", &self.address)
            .field("hosts", &self.hosts)
            .finish_non_exhaustive()
    }
}

//! The MCP server.

use super::outside::*;
use skillrack::*;
use skillrack_serve::{Error, Http, Listener, Server};

is!(Error: Debug + std::error::Error + Send + Sync);

fn error_variants(it: Error) {
    match it {
        Error::TokenRequired(a) => {
            let _: SocketAddr = a;
        }
        Error::InvalidHost(a) => {
            let _: String = a;
        }
        Error::Listen(a, b) => {
            let _: SocketAddr = a;
            let _: io::Error = b;
        }
        Error::Protocol(a) => {
            let _: String = a;
        }
        Error::InvalidToken => {}
        _ => {}
    }
}

is!(Http: Debug + Send + Sync);

fn http_new(address: SocketAddr) -> Http {
    Http::new(address)
}

fn http_token(it: Http, token: impl Into<String>) -> Http {
    Http::token(it, token)
}

fn http_allow_host(it: Http, host: impl Into<String>) -> Http {
    Http::allow_host(it, host)
}

fn http_check(it: &Http) -> Result<(), Error> {
    Http::check(it)
}

fn http_bind(it: Http) -> Result<Listener, Error> {
    Http::bind(it)
}

is!(Listener: Debug + Send + Sync);

fn listener_address(it: &Listener) -> SocketAddr {
    Listener::address(it)
}

fn listener_url(it: &Listener) -> String {
    Listener::url(it)
}

is!(Server: Debug + Send + Sync);

fn server_new(rack: &Rack) -> Server {
    Server::new(rack)
}

fn server_include_mcp(it: Server) -> Server {
    Server::include_mcp(it)
}

fn server_touch(it: Server, file: impl Into<PathBuf>) -> Server {
    Server::touch(it, file)
}

fn server_budget(it: Server, budget: Budget) -> Server {
    Server::budget(it, budget)
}

fn server_on_diagnostic(it: Server, report: impl Fn(Diagnostic) + Send + Sync + 'static) -> Server {
    Server::on_diagnostic(it, report)
}

async fn server_serve_stream(
    it: Server,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> Result<(), Error> {
    Server::serve_stream(it, input, output).await
}

fn server_serve_http(it: Server, listener: Listener) -> impl Future<Output = Infallible> + Send {
    Server::serve_http(it, listener)
}

//! `skillrack serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs, io};

use clap::{Args, ValueHint};
use skillrack::{ErrorKind, Event, Rack, Watch};
use skillrack_serve::{Error, Http, Server};

use super::semantic::{SemanticOptions, prepare_in_background};
use crate::app::App;
use crate::failure::{Failure, Outcome};
use crate::output;

const TOKEN_VARIABLE: &str = "SKILLRACK_SERVE_TOKEN";
/// The MCP source sets it for the servers that it starts.
const CHILD_VARIABLE: &str = "SKILLRACK_MCP_CHILD";

#[derive(Args)]
pub struct Serve {
    /// Listen for HTTP, as in 127.0.0.1:8080, in place of using standard input and output
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// Require the bearer token in FILE [default: that in SKILLRACK_SERVE_TOKEN, if set]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "http")]
    token_file: Option<PathBuf>,
    /// Also answer to this host name, such as a load balancer's
    #[arg(long, value_name = "HOST", requires = "http")]
    allow_host: Vec<String>,
    /// Tell HTTP clients each skill's folder, so that an agent on this machine can run its scripts
    #[arg(long, requires = "http")]
    local_paths: bool,
    /// Also connect to MCP servers, and serve their skills
    #[arg(long)]
    include_mcp: bool,
    /// Look for changes every two seconds in place of waiting for events, as network mounts need
    #[arg(long)]
    poll: bool,
    #[command(flatten)]
    semantic: SemanticOptions,
}

impl Serve {
    pub async fn run(self, app: &App) -> Outcome {
        let http = self.http.map(|address| self.http_options(app, address)).transpose()?;
        // A server that skillrack started would otherwise find the same `.mcp.json`, and start another.
        let include_mcp = self.include_mcp && env::var_os(CHILD_VARIABLE).is_none_or(|value| value != "1");
        if !self.include_mcp && !app.options.mcp_config.is_empty() {
            output::note("--mcp-config has no effect without --include-mcp");
        }
        let watch = if self.poll { Watch::Poll } else { Watch::Events };
        let rack = app
            .open(|rack| {
                self.semantic.apply(if include_mcp { rack } else { rack.without("mcp") }.watch(watch))
            })
            .await?;
        report_diagnostics(rack);
        prepare_in_background(rack);

        let mut server =
            Server::new(rack).on_diagnostic(|diagnostic| output::tell_diagnostics(&[diagnostic]));
        for file in &app.options.touch {
            server = server.touch(file);
        }
        if include_mcp {
            server = server.include_mcp();
        }
        if self.local_paths {
            server = server.local_paths();
        }
        let Some(http) = http else {
            let rack = rack.clone();
            tokio::spawn(async move { rack.load_all().await });
            server.serve_stream(tokio::io::stdin(), tokio::io::stdout()).await.map_err(failure)?;
            return Ok(ExitCode::SUCCESS);
        };
        // A replica that listened before it had its skills would tell clients that there are none.
        app.spinner.during("Waiting for sources", rack.load_all()).await;
        let listener = http.bind().map_err(failure)?;
        output::note(&format!("listening on {}", listener.url()));
        match server.serve_http(listener).await {}
    }

    fn http_options(&self, app: &App, address: SocketAddr) -> Result<Http, Failure> {
        let token = match &self.token_file {
            Some(file) => {
                let bytes = fs::read(app.options.cwd().join(file)).map_err(|cause| {
                    Failure::new(ErrorKind::InvalidInput, format!("cannot read {}: {cause}", file.display()))
                })?;
                Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
            }
            None => env::var_os(TOKEN_VARIABLE).map(|token| token.to_string_lossy().into_owned()),
        };
        let mut http = Http::new(address);
        if let Some(token) = token {
            http = http.token(token.trim());
        }
        for host in &self.allow_host {
            http = http.allow_host(host);
        }
        http.check().map_err(failure)?;
        Ok(http)
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.map_err(|_| "write a port, or an address and a port, as in 127.0.0.1:8080")
}

fn report_diagnostics(rack: &Rack) {
    let mut events = rack.subscribe();
    output::tell_diagnostics(&rack.diagnostics());
    tokio::spawn(async move {
        while let Some(event) = events.next().await {
            if let Event::Diagnostics(diagnostics) = event {
                output::tell_diagnostics(&diagnostics);
            }
        }
    });
}

fn failure(error: Error) -> Failure {
    let misuse = Failure::new(ErrorKind::InvalidInput, error.to_string());
    match error {
        Error::TokenRequired(_) | Error::InvalidToken => {
            misuse.with_hint(format!("put one in {TOKEN_VARIABLE}, or in the file that --token-file names"))
        }
        Error::InvalidHost(_) => misuse,
        _ => io::Error::other(error).into(),
    }
}

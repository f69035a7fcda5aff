//! `serve --http` under 200 clients, beside the Python SDK's server.
//!
//! A skill's first request reads and hashes all of its files, so the measurement follows a warm-up.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use http_body_util::BodyExt;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::task::JoinSet;

use super::report::percentile;
use super::{Bench, Library};

const CLIENTS: u64 = 200;
const WARM_UP: Duration = Duration::from_secs(5);
const MEASURED: Duration = Duration::from_secs(15);
const VERSION: &str = "2026-07-28";

struct Server {
    child: Child,
    address: String,
}

struct Load {
    rate: f64,
    p99: f64,
    errors: usize,
}

pub async fn measure(bench: &Bench) -> Result<()> {
    println!(
        "\nHTTP: {CLIENTS} clients for {MEASURED:?}, `skills/get` and `resources/read` of random skills in turn"
    );
    let library = bench.library(10_000)?;
    let mut command = bench.skillrack(&library);
    let mut child = command.args(["serve", "--http", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn()?;
    let ours = Server::of(child.stderr.take(), child)?.load("skillrack, 10,000 skills", &library).await?;
    bench.report.at_most("errors", ours.errors as f64, 0.0, "");

    let peers =
        std::env::var_os("SKILLRACK_PEERS").map_or_else(|| bench.work.with_file_name("peers"), PathBuf::from);
    let python = peers.join("mcp/python/bin/python");
    if !python.exists() {
        println!("The Python SDK is not measured: run `.ci/install-peers {}`.", peers.display());
        return Ok(());
    }
    let library = bench.library(1_000)?;
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.ci/peers-mcp-client/server.py");
    let mut command: Command = bench.sealed(python, &library);
    let mut child =
        command.arg(script).args(["sdk", "--http"]).arg(&library.skills).stdout(Stdio::piped()).spawn()?;
    let theirs = Server::of(child.stdout.take(), child)?.load("Python SDK, 1,000 skills", &library).await?;
    bench.report.at_least("requests a second, to the Python SDK", ours.rate / theirs.rate, 10.0, "x");
    Ok(())
}

impl Server {
    /// Reads the address from the first URL that the server prints.
    fn of(output: Option<impl Read + Send + 'static>, child: Child) -> Result<Self> {
        let mut server = Self { child, address: String::new() };
        let mut lines = BufReader::new(output.context("no pipe")?).lines().map_while(Result::ok);
        let address =
            lines.find_map(|line| Some(line.split_once("http://")?.1.split_once('/')?.0.to_owned()));
        server.address = address.context("the server printed no address")?;
        std::thread::spawn(move || lines.for_each(|line| eprintln!("{line}")));
        Ok(server)
    }

    async fn load(self, title: &str, library: &Library) -> Result<Load> {
        library.warm()?;
        let names: Arc<[String]> = library.names()?.into();
        let start = Instant::now() + WARM_UP;
        let clients: JoinSet<_> =
            (0..CLIENTS).map(|seed| client(self.address.clone(), names.clone(), seed, start)).collect();
        let (mut times, mut errors) = (Vec::new(), 0);
        for outcome in clients.join_all().await {
            let (own_times, own_errors) = outcome?;
            times.extend(own_times);
            errors += own_errors;
        }
        ensure!(!times.is_empty(), "{title}: no request succeeded");
        let load =
            Load { rate: times.len() as f64 / MEASURED.as_secs_f64(), p99: percentile(times, 0.99), errors };
        println!("{title}: {:.0} requests a second, p99 {:.1} ms, {errors} errors", load.rate, load.p99);
        Ok(load)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Returns the times of the right answers after `start`, and the number of wrong ones from the first on.
async fn client(
    address: String,
    names: Arc<[String]>,
    seed: u64,
    start: Instant,
) -> Result<(Vec<Duration>, usize)> {
    let stream = tokio::net::TcpStream::connect(&address).await?;
    stream.set_nodelay(true)?;
    let (mut sender, connection) = handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let (mut random, mut times, mut errors) = (fastrand::Rng::with_seed(seed), Vec::new(), 0);
    for method in ["skills/get", "resources/read"].into_iter().cycle() {
        let sent = Instant::now();
        let is_right = ask(&mut sender, &address, method, &names[random.usize(..names.len())]).await?;
        let now = Instant::now();
        errors += usize::from(!is_right);
        if now >= start + MEASURED {
            break;
        }
        times.extend((is_right && now >= start).then(|| now - sent));
    }
    Ok((times, errors))
}

async fn ask(sender: &mut SendRequest<String>, address: &str, method: &str, name: &str) -> Result<bool> {
    let uri = format!("skill://{name}/SKILL.md");
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": VERSION, "io.modelcontextprotocol/clientCapabilities": {} });
    let body =
        json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": { "uri": uri, "_meta": meta } });
    let is_read = method == "resources/read";
    let request = hyper::Request::post("/mcp")
        .header("host", address)
        .header("content-type", "application/json")
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", VERSION)
        .header("mcp-method", method);
    let request = if is_read { request.header("mcp-name", &uri) } else { request };
    sender.ready().await?;
    let response = sender.send_request(request.body(body.to_string())?).await?;
    let is_success = response.status().is_success();
    let reply = response.into_body().collect().await?.to_bytes();
    // Only the right skill's body, or its whole manifest, has this text.
    let proof = if is_read { format!("# {name}") } else { format!("skill://{name}/scripts/run.py") };
    Ok(is_success && std::str::from_utf8(&reply)?.contains(&proof))
}

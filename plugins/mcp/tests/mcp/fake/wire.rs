//! Carries the fake server's messages, as lines or over HTTP.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::thread;

use serde_json::{Value, json};

use super::{Era, Shared, Wire};

/// Goes out as 51 MiB of text, which would take a debug build seconds to write as JSON.
pub const FLOOD: &str = "<flood>";
/// Goes out as a list of over a million numbers, in 2 MB.
pub const MANY_VALUES: &str = "<many values>";
const EVENT_STREAM: &str = "200 OK\r\nContent-Type: text/event-stream";

pub(super) fn serve(shared: &Arc<Shared>, socket: &TcpStream) {
    shared.edit(|script| (script.connections, script.open) = (script.connections + 1, script.open + 1));
    // A client may go away at any moment.
    let _ = socket.set_nodelay(true);
    let _ = if shared.wire == Wire::Stdio { lines(shared, socket) } else { http(shared, socket) };
    shared.edit(|script| script.open -= 1);
}

pub(super) fn send(wire: Wire, mut socket: &TcpStream, message: &Value) -> io::Result<()> {
    let message = text_of(message);
    let text = if wire == Wire::Stdio { format!("{message}\n") } else { format!("data: {message}\n\n") };
    socket.write_all(text.as_bytes())
}

fn text_of(message: &Value) -> String {
    let text = message.to_string();
    if text.contains(FLOOD) {
        text.replace(FLOOD, &"x".repeat(51 << 20))
    } else if text.contains(MANY_VALUES) {
        text.replace(&format!("{MANY_VALUES:?}"), &format!("[{}0]", "0,".repeat(1_000_000)))
    } else {
        text
    }
}

fn lines(shared: &Arc<Shared>, socket: &TcpStream) -> io::Result<()> {
    for line in BufReader::new(socket).lines() {
        let request: Value = serde_json::from_str(&line?)?;
        shared.edit(|script| script.requests.push(request.clone()));
        match request["method"].as_str() {
            Some("subscriptions/listen") => listen(shared, socket, Some(&request))?,
            Some("notifications/initialized") => listen(shared, socket, None)?,
            Some(_) if !request["id"].is_null() => {
                // A stalled request must not keep this thread from seeing the client go.
                let (shared, socket) = (Arc::clone(shared), socket.try_clone()?);
                thread::spawn(move || {
                    let response = respond(&shared, &request);
                    shared.edit(|_| send(Wire::Stdio, &socket, &response))
                });
            }
            _ => {}
        }
    }
    Ok(())
}

fn http(shared: &Shared, mut socket: &TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(socket);
    let mut head = String::new();
    while reader.read_line(&mut head)? > 2 {}
    let head = head.to_lowercase();
    let header = |name: &str| head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let request: Value = serde_json::from_slice(&body).unwrap_or_default();
    let (era, refusal) = shared.edit(|script| {
        script.heads.push(head.clone());
        script.requests.push(request.clone());
        (script.era, script.next_refusal.take().or(script.refusal.clone()))
    });

    let session = if era == Era::Initialize { "Mcp-Session-Id: one\r\n" } else { "" };
    let begin = |status: &str| {
        let mut socket = socket;
        socket.write_all(format!("HTTP/1.1 {status}\r\n{session}Connection: close\r\n\r\n").as_bytes())
    };
    let is_routed = era == Era::Initialize
        || header("mcp-method") == request["method"].as_str()
            && (request["method"] != "resources/read" || header("mcp-name").is_some());
    if let Some(refusal) = refusal {
        begin(&refusal)
    } else if !head.contains(" /mcp ") {
        begin("307 Temporary Redirect\r\nLocation: /mcp")
    } else if head.starts_with("get") || request["method"] == "subscriptions/listen" {
        begin(EVENT_STREAM)?;
        listen(shared, socket, Some(&request).filter(|request| !request.is_null()))?;
        io::copy(&mut reader, &mut io::sink()).map(drop)
    } else if request["id"].is_null() {
        begin("202 Accepted")
    } else if !is_routed {
        begin("400 Bad Request")
    } else if shared.wire == Wire::Json {
        let response = text_of(&respond(shared, &request));
        begin(&format!("200 OK\r\nContent-Type: application/json\r\nContent-Length: {}", response.len()))?;
        socket.write_all(response.as_bytes())
    } else {
        begin(EVENT_STREAM)?;
        send(shared.wire, socket, &respond(shared, &request))
    }
}

fn respond(shared: &Shared, request: &Value) -> Value {
    let mut script = shared.script.lock();
    shared
        .progress
        .wait_while(&mut script, |script| script.stalled.is_some_and(|it| request["method"] == it));
    script.respond(request)
}

/// Sends notifications to `socket` from now on. The later era has to ask, with `subscription`.
fn listen(shared: &Shared, socket: &TcpStream, subscription: Option<&Value>) -> io::Result<()> {
    shared.edit(|script| {
        let mut params = json!({});
        if let Some(request) = subscription {
            params["_meta"] = json!({"io.modelcontextprotocol/subscriptionId": request["id"]});
            let accepted =
                json!({"_meta": params["_meta"], "notifications": request["params"]["notifications"]});
            let method = "notifications/subscriptions/acknowledged";
            send(shared.wire, socket, &json!({"jsonrpc": "2.0", "method": method, "params": accepted}))?;
        }
        script.listener = Some((socket.try_clone()?, params));
        Ok(())
    })
}

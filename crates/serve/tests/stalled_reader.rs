//! The server runs in this process, so that the test can move its clock.
#![cfg(test)]

use std::time::Duration;

use skillrack::{Environment, HostSkill, Mount, Rack};
use skillrack_serve::{Http, Server};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

#[tokio::test]
async fn a_client_that_stops_reading_is_closed() {
    // More than the buffers of two sockets hold.
    const FILE_BYTES: usize = 15 << 20;
    let skill = HostSkill::new("big", "Read big.txt.").file("big.txt", "x".repeat(FILE_BYTES));
    let rack = Rack::builder(".").environment(Environment::empty()).mount(Mount::skills("app", [skill]));
    let listener = Http::new("127.0.0.1:0".parse().unwrap()).bind().unwrap();
    let mut client = TcpStream::connect(listener.address()).await.unwrap();
    tokio::spawn(Server::new(&rack.open().await.unwrap()).serve_http(listener));

    let params =
        serde_json::json!({ "name": "SkillFile", "arguments": { "skill": "big", "path": "big.txt" } });
    let body = serde_json::json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nConnection: close\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
        body.to_string().len()
    );
    client.write_all(request.as_bytes()).await.unwrap();
    let mut start = [0; 12];
    client.read_exact(&mut start).await.unwrap();
    assert_eq!(&start, b"HTTP/1.1 200");

    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(600)).await;
    tokio::time::resume();
    let received = client.read_to_end(&mut Vec::new()).await.unwrap();
    assert!(received < FILE_BYTES, "the server waited, and then sent all {received} bytes");
}

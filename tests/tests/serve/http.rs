//! Whom the HTTP server lets in, and what it refuses.

use serde_json::json;
use skillrack_tests::{Finished, Sandbox};

use crate::client::{Client, Era, Listening, Response, serve};
use crate::extension::with_greet;

fn list(server: &Listening, headers: &[(&str, &str)]) -> Response {
    server.post("skills/list", json!({}), headers)
}

#[test]
fn host_and_origin_must_be_loopback_or_allowed() {
    let sandbox = Sandbox::new();
    let options = ["--allow-host", "skills.example", "--allow-host", "fixed.example:8443"];
    let server = Listening::start(serve(&sandbox, &options), Era::Older);
    let cases = [
        ("Host", "localhost:1", 200),
        ("Host", "[::1]:1", 200),
        ("Host", "Skills.Example", 200),
        ("Host", "fixed.example:8443", 200),
        ("Host", "fixed.example:80", 403),
        ("Host", "other.example", 403),
        ("Host", "localhost.other.example", 403),
        ("Origin", "http://localhost:6274", 200),
        ("Origin", "https://skills.example", 200),
        ("Origin", "https://fixed.example", 403),
        ("Origin", "https://other.example", 403),
        ("Origin", "null", 403),
    ];
    for (name, value, status) in cases {
        assert_eq!(list(&server, &[(name, value)]).status, status, "{name}: {value}");
        assert_eq!(server.send("GET /mcp", &[(name, value)], "").status, status, "GET with {name}: {value}");
    }
}

#[test]
fn a_token_comes_from_a_variable_or_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("project/token", "\u{feff}open-sesame\r\n");
    let utf16 = "\u{feff}open-sesame\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    sandbox.write("project/wide", Vec::from_iter(utf16));
    let mut by_variable = serve(&sandbox, &[]);
    by_variable.env("SKILLRACK_SERVE_TOKEN", "open-sesame");
    let by_file = |name| serve(&sandbox, &["--token-file", name]);
    for command in [by_variable, by_file("token"), by_file("wide")] {
        let server = Listening::start(command, Era::Older);
        let refusal = list(&server, &[]);
        assert!(
            refusal.status == 401 && refusal.head.contains("www-authenticate: bearer"),
            "{}",
            refusal.head
        );
        assert_eq!(server.send("GET /mcp", &[], "").status, 401);
        for wrong in ["Bearer", "Bearer open", "Bearer open-sesame2", "Basic open-sesame", "open-sesame"] {
            assert_eq!(list(&server, &[("Authorization", wrong)]).status, 401, "{wrong}");
        }
        assert_eq!(list(&server, &[("Authorization", "bearer open-sesame")]).status, 200);
        assert_eq!(server.send("GET /health", &[("Host", "probe.example")], "").text(), "ok\n");
    }
}

#[test]
fn wrong_options_are_refused_before_it_listens() {
    let sandbox = Sandbox::new();
    sandbox.write("project/empty", "\n");
    // Were the first not refused, its missing folder would still keep it from listening.
    let cases: [(&[&str], &str); 6] = [
        (&["--http", "0.0.0.0:0", "--skills-dir", "absent"], "needs a bearer token"),
        (&["--http", "0", "--token-file", "empty"], "one or more visible"),
        (&["--http", "0", "--token-file", "absent"], "cannot read absent"),
        (&["--http", "0", "--allow-host", "https://skills.example"], "is not a host"),
        (&["--http", "0", "--allow-host", "*"], "is not a host"),
        (&["--http", "skills.example"], "write a port"),
    ];
    for (options, cause) in cases {
        let run = Finished::of(&mut serve(&sandbox, options));
        assert!(run.code == Some(2) && run.stderr.contains(cause), "{run:?}");
    }
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let run = Finished::of(&mut serve(&sandbox, &["--http", &taken.local_addr().unwrap().to_string()]));
    assert!(run.code == Some(1) && run.stderr.contains("cannot listen on"), "{run:?}");
}

#[test]
fn bad_requests_are_refused_and_the_server_goes_on() {
    let sandbox = with_greet();
    let mut server = Listening::start(serve(&sandbox, &[]), Era::Older);
    let request = Era::Older.request(1, "ping", json!({})).to_string();
    let at_limit = request.clone() + &" ".repeat((1 << 20) - request.len());

    assert_eq!(server.send("POST /mcp", &[], &at_limit).status, 200);
    assert_eq!(server.send("POST /mcp", &[("Content-Length", "1048577")], "").status, 413);
    let chunked = format!("100001\r\n{at_limit} \r\n0\r\n\r\n");
    assert_eq!(server.send("POST /mcp", &[("Transfer-Encoding", "chunked")], &chunked).status, 413);
    for malformed in ["", "{", &"[".repeat(100_000)] {
        assert_eq!(server.send("POST /mcp", &[], malformed).status / 100, 4);
    }
    assert_eq!(server.send("POST /", &[], &request).status, 404);
    assert_eq!(server.skill_uris().len(), 1);
}

#[test]
fn an_older_client_gets_no_session() {
    let sandbox = with_greet();
    let server = Listening::start(serve(&sandbox, &[]), Era::Older);
    let about = json!({ "name": "test", "version": "1" });
    let params = json!({ "protocolVersion": Era::Older.version(), "capabilities": {}, "clientInfo": about });
    let greeting = server.post("initialize", params, &[]);
    assert!(greeting.status == 200 && !greeting.head.contains("mcp-session-id"), "{}", greeting.head);
}

//! The HTTP server answers plain requests by a shortcut, which must never show.

use serde_json::{Value, json};

use crate::client::{Era, Listening, Response, serve};
use crate::extension::with_greet;

/// A request with this header is allowed, and never takes the shortcut.
const LONG_WAY: (&str, &str) = ("Origin", "http://localhost:1");

fn outcome(response: Response) -> (u16, bool, Value) {
    let (status, is_json) = (response.status, response.head.contains("content-type: application/json"));
    let text = response.text();
    (status, is_json, serde_json::from_str(&text).unwrap_or(text.into()))
}

fn requests() -> [(&'static str, Value); 10] {
    [
        ("skills/list", json!({})),
        ("skills/list", json!({ "cursor": "wrong" })),
        ("skills/get", json!({ "uri": "skill://greet/SKILL.md" })),
        ("skills/get", json!({ "uri": "skill://greet/wave.png" })),
        ("resources/read", json!({ "uri": "skill://greet/SKILL.md" })),
        ("resources/read", json!({ "uri": "skill://greet/wave.png" })),
        ("resources/read", json!({ "uri": "skill://greet/absent" })),
        ("tools/call", json!({ "name": "Skill", "arguments": { "skill": "greet" } })),
        ("tools/call", json!({ "name": "Skill", "arguments": { "skill": "absent" } })),
        ("tools/call", json!({ "name": "Absent", "arguments": {} })),
    ]
}

#[test]
fn any_headers_get_the_same_answer_either_way() {
    let sandbox = with_greet();
    let mut server = Listening::start(serve(&sandbox, &["--allow-host", "fixed.example:1"]), Era::Current);
    let variants: [&[(&str, &str)]; 17] = [
        &[],
        &[("Host", "other.example")],
        &[("Host", "fixed.example:1")],
        &[("Host", "fixed.example:2")],
        &[("Host", "fixed.example")],
        &[("Host", "localhost"), ("Host", "other.example")],
        &[("Accept", "application/json")],
        &[("Accept", "application/json;q=0, text/event-stream")],
        &[("Content-Type", "text/plain")],
        &[("MCP-Protocol-Version", "2025-11-25")],
        &[("MCP-Protocol-Version", "2026-07-28")],
        &[("MCP-Protocol-Version", "2099-01-01")],
        &[("MCP-Protocol-Version", "2025-06-18"), ("MCP-Protocol-Version", "2025-06-18")],
        &[("Mcp-Method", "tools/list")],
        &[("Mcp-Name", "other")],
        &[("Mcp-Param-Skill", "other")],
        &[("Mcp-Session-Id", "a"), ("Mcp-Session-Id", "b")],
    ];
    for era in Era::BOTH {
        server.era = era;
        for (method, params) in requests() {
            for headers in variants {
                let long = outcome(server.post(method, params.clone(), &[headers, &[LONG_WAY]].concat()));
                assert_eq!(
                    outcome(server.post(method, params.clone(), headers)),
                    long,
                    "{params} {headers:?}"
                );
            }
        }
    }
}

#[test]
fn any_body_gets_the_same_answer_either_way() {
    let sandbox = with_greet();
    let mut server = Listening::start(serve(&sandbox, &[]), Era::Current);
    let places = [
        "/jsonrpc",
        "/id",
        "/method",
        "/params",
        "/params/uri",
        "/params/arguments",
        "/params/_meta",
        "/params/_meta/io.modelcontextprotocol~1protocolVersion",
        "/params/_meta/io.modelcontextprotocol~1clientCapabilities",
    ];
    for era in Era::BOTH {
        server.era = era;
        for (method, params) in requests() {
            let name = params.get("name").or(params.get("uri")).and_then(Value::as_str).unwrap_or("none");
            let mut headers = vec![("Mcp-Method", method)];
            headers.extend((!method.starts_with("skills/")).then_some(("Mcp-Name", name)));
            for place in places {
                for other in [Value::Null, json!("other"), json!(1.5), json!([]), json!({})] {
                    let mut body = era.request(1, method, params.clone());
                    let Some(slot) = body.pointer_mut(place) else { continue };
                    *slot = other;
                    let send = |headers| outcome(server.send("POST /mcp", headers, &body.to_string()));
                    assert_eq!(send(&headers), send(&[&headers[..], &[LONG_WAY]].concat()), "{body}");
                }
            }
        }
    }
}

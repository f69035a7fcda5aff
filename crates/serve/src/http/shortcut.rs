//! Answers the common requests directly. For each request, rmcp starts a service of its own, which costs
//! several times what a cached answer does.
//!
//! This only ever says yes, and only to a request in its plainest form. Whatever is unusual or fails goes
//! on to rmcp, which alone refuses. Nothing here has an effect, so doing it again there is harmless.

use hyper::Method;
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use rmcp::model::{
    ClientCapabilities, ContentBlock, Implementation, JsonObject, ProtocolVersion, RequestId,
    ResourceContents,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use skillrack::ToolCall;

use crate::handler::{Handler, ListRequest};
use crate::tools;

const OLDER_VERSIONS: [&str; 2] = ["2025-06-18", "2025-11-25"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request<'a> {
    jsonrpc: &'a str,
    id: RequestId,
    method: &'a str,
    #[serde(default)]
    params: Params,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    uri: Option<String>,
    cursor: Option<String>,
    name: Option<String>,
    arguments: Option<JsonObject>,
    #[serde(rename = "_meta")]
    meta: Option<Meta>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Meta {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    version: String,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    _capabilities: ClientCapabilities,
    #[serde(rename = "io.modelcontextprotocol/clientInfo")]
    client: Option<Implementation>,
}

#[derive(Serialize)]
struct Response<'a> {
    jsonrpc: &'a str,
    id: &'a RequestId,
    result: Outcome<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    result_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ttl_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_scope: Option<&'a str>,
    #[serde(flatten)]
    found: Found<'a>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Found<'a> {
    Entry {
        skill: &'a RawValue,
    },
    Page {
        skills: Vec<&'a RawValue>,
        #[serde(skip_serializing_if = "Option::is_none")]
        next_cursor: Option<String>,
    },
    File {
        contents: Vec<ResourceContents>,
    },
    ToolResult {
        content: Vec<ContentBlock>,
        is_error: Option<bool>,
    },
}

/// Returns the JSON of a successful response, or `None` to leave the request to rmcp.
pub(super) async fn answer(
    handler: &Handler,
    hosts: &[Authority],
    head: &Parts,
    body: &[u8],
) -> Option<Vec<u8>> {
    if !is_plain_post(head, hosts) {
        return None;
    }
    let request: Request<'_> = serde_json::from_slice(body).ok()?;
    if request.jsonrpc != "2.0" || !agrees_with_headers(&request, head) {
        return None;
    }
    let Params { uri, cursor, name, arguments, meta } = request.params;
    let respond = |found| {
        let is_current = meta.is_some();
        let is_cacheable = is_current && !matches!(found, Found::ToolResult { .. });
        let (ttl_ms, cache_scope) = is_cacheable.then_some((0, "private")).unzip();
        let result = Outcome { result_type: is_current.then_some("complete"), ttl_ms, cache_scope, found };
        serde_json::to_vec(&Response { jsonrpc: request.jsonrpc, id: &request.id, result }).ok()
    };
    let (manifest, manifests, next_cursor);
    match (request.method, uri, name) {
        ("skills/get", Some(uri), None) => {
            manifest = handler.extension.manifest(&uri).await.ok()?;
            respond(Found::Entry { skill: manifest.json() })
        }
        ("skills/list", None, None) => {
            let request = ListRequest::of_client(cursor, meta.as_ref().and_then(|meta| meta.client.as_ref()));
            (manifests, next_cursor) = handler.extension.manifests(request).await.ok()?;
            respond(Found::Page { skills: manifests.iter().map(|it| it.json()).collect(), next_cursor })
        }
        ("resources/read", Some(uri), None) => {
            respond(Found::File { contents: handler.extension.read_file(&uri).await.ok()?.contents })
        }
        ("tools/call", None, Some(name)) => {
            let result =
                Box::pin(tools::call(&handler.served, ToolCall::new(name, arguments?.into()))).await.ok()?;
            respond(Found::ToolResult { content: result.content, is_error: result.is_error })
        }
        _ => None,
    }
}

fn is_plain_post(head: &Parts, hosts: &[Authority]) -> bool {
    let is_allowed = |host: Authority| {
        hosts.iter().any(|it| *it == host || (it.port().is_none() && it.host() == host.host()))
    };
    let accepts =
        |kind| only(head, "accept").is_some_and(|kinds| kinds.split(',').any(|it| it.trim() == kind));
    head.method == Method::POST
        && head.uri.authority().is_none()
        && only(head, "host")
            .filter(|host| !host.contains('@'))
            .and_then(|host| host.parse().ok())
            .is_some_and(is_allowed)
        && !["origin", "mcp-session-id"].iter().any(|name| head.headers.contains_key(*name))
        && only(head, "content-type") == Some("application/json")
        && accepts("application/json")
        && accepts("text/event-stream")
}

/// From 2026-07-28, headers repeat parts of the body for the sake of proxies, and must not differ from it.
fn agrees_with_headers(request: &Request<'_>, head: &Parts) -> bool {
    let (Params { uri, name, meta, .. }, version) = (&request.params, only(head, "mcp-protocol-version"));
    let Some(meta) = meta else { return version.is_some_and(|version| OLDER_VERSIONS.contains(&version)) };
    let name_agrees = if head.headers.contains_key("mcp-name") {
        // `=?` starts an encoded value.
        only(head, "mcp-name")
            .is_some_and(|it| !it.starts_with("=?") && Some(it) == uri.as_deref().or(name.as_deref()))
    } else {
        request.method.starts_with("skills/")
    };
    meta.version == ProtocolVersion::V_2026_07_28.as_str()
        && version == Some(&meta.version)
        && only(head, "mcp-method") == Some(request.method)
        && name_agrees
}

/// Returns a header's value if it has exactly one.
fn only<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    let mut values = head.headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

//! Answers one HTTP request.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited, StreamBody};
use hyper::body::{Body, Frame, Incoming};
use hyper::header::{ACCEPT, CACHE_CONTROL, CONTENT_TYPE, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, Method, Request, StatusCode};
use rmcp::model::ProtocolVersion;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::time::timeout;

use super::{AllowedClients, shortcut};
use crate::handler::Handler;
use crate::served_skills::ServedSkills;
use crate::{MAX_REQUEST_BYTES, notices};

pub(super) const MCP_PATH: &str = "/mcp";
const HEALTH_PATH: &str = "/health";
const EVENT_STREAM: &str = "text/event-stream";
const BODY_DEADLINE: Duration = Duration::from_secs(30);
const KEEP_ALIVE: Duration = Duration::from_secs(15);

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

pub(super) struct Endpoint {
    handler: Handler,
    access: AllowedClients,
    /// It checks `Host` and `Origin` before all else.
    mcp: StreamableHttpService<Handler, NeverSessionManager>,
}

impl Endpoint {
    pub(super) fn new(served: Arc<ServedSkills>, access: AllowedClients) -> Self {
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_allowed_hosts(access.hosts.iter().map(Authority::to_string))
            .with_allowed_origins(access.hosts.iter().flat_map(origins));
        let handler = Handler::new(served, None);
        let for_rmcp = handler.clone();
        let mcp = StreamableHttpService::new(move || Ok(for_rmcp.clone()), Arc::default(), config);
        Self { handler, access, mcp }
    }

    pub(super) async fn answer(&self, request: Request<Incoming>) -> Response {
        match request.uri().path().trim_end_matches('/') {
            MCP_PATH => {}
            HEALTH_PATH => return plain(StatusCode::OK, "ok"),
            _ => return plain(StatusCode::NOT_FOUND, &format!("the MCP endpoint is {MCP_PATH}")),
        }
        if self.access.token.as_ref().is_some_and(|token| !token.is_in(request.headers())) {
            let mut response = plain(StatusCode::UNAUTHORIZED, "the bearer token is missing or wrong");
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            return response;
        }
        let wants_notices = request.method() == Method::GET && is_older_stream(request.headers());
        let (head, body) = request.into_parts();
        let body = match read_body(body).await {
            Ok(body) => body,
            Err((status, message)) => return plain(status, &message),
        };
        if let Some(json) = shortcut::answer(&self.handler, &self.access.hosts, &head, &body).await {
            let mut response = Response::new(Full::from(json).boxed());
            response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            return response;
        }
        // Boxed, or the shortcut would pay for moving this large future.
        let mut response = Box::pin(self.mcp.handle(Request::from_parts(head, Full::new(body)))).await;
        // rmcp has this stream only with sessions, which list changes have no need of.
        if wants_notices && response.status() == StatusCode::METHOD_NOT_ALLOWED {
            response = self.notices();
        }
        if response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == EVENT_STREAM) {
            // Or else nginx holds events back.
            response
                .headers_mut()
                .insert(HeaderName::from_static("x-accel-buffering"), HeaderValue::from_static("no"));
        }
        response
    }

    fn notices(&self) -> Response {
        const COMMENT: &str = ":\n\n";
        let events = stream::unfold(self.handler.served.changes(), |mut changes| async move {
            match timeout(KEEP_ALIVE, changes.changed()).await {
                Ok(changed) => changed.ok().map(|()| (notices::EVENTS, changes)),
                Err(_quiet) => Some((COMMENT, changes)),
            }
        });
        let frames = stream::iter([COMMENT])
            .chain(events)
            .map(|text| Ok(Frame::data(Bytes::from_static(text.as_bytes()))));
        let mut response = Response::new(BodyExt::boxed(StreamBody::new(frames)));
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(EVENT_STREAM));
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        response
    }
}

fn origins(host: &Authority) -> [String; 2] {
    let any_port = if host.port().is_some() { "" } else { ":*" };
    ["http", "https"].map(|scheme| format!("{scheme}://{host}{any_port}"))
}

/// Whether a `GET` asks for the stream of notifications that versions before 2026-07-28 have.
fn is_older_stream(headers: &HeaderMap) -> bool {
    let version = headers.get("mcp-protocol-version").and_then(|value| value.to_str().ok());
    let mut accepted = headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok());
    accepted.any(|kinds| kinds.contains(EVENT_STREAM))
        && version.is_none_or(|it| it < ProtocolVersion::V_2026_07_28.as_str())
}

async fn read_body(body: Incoming) -> Result<Bytes, (StatusCode, String)> {
    let too_large =
        || (StatusCode::PAYLOAD_TOO_LARGE, format!("a request has at most {MAX_REQUEST_BYTES} bytes"));
    if body.size_hint().lower() > MAX_REQUEST_BYTES as u64 {
        return Err(too_large());
    }
    match timeout(BODY_DEADLINE, Limited::new(body, MAX_REQUEST_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(cause)) => Err((StatusCode::BAD_REQUEST, format!("cannot read the request: {cause}"))),
        Err(_) => Err((
            StatusCode::REQUEST_TIMEOUT,
            format!("the request took more than {BODY_DEADLINE:?} to arrive"),
        )),
    }
}

fn plain(status: StatusCode, message: &str) -> Response {
    let mut response = Response::new(Full::from(format!("{message}\n")).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response
}

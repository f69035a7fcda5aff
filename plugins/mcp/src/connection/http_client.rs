//! Sends one message over HTTP. rmcp's own client parses a body before its values can be counted, and does
//! not wait when a server asks it to.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use futures_util::StreamExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::common::http_header::{EVENT_STREAM_MIME_TYPE, HEADER_SESSION_ID, JSON_MIME_TYPE};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};
use sse_stream::{Sse, SseStream};
use tokio::time::{Instant, sleep_until};

use super::message_size::{has_too_many_values, refusal, replacement};
use super::{Failure, FailureKind, Target};
use crate::limits::{MAX_MESSAGE_BYTES, MAX_RETRY_AFTER, MIN_RETRY_AFTER};

type Headers = HashMap<HeaderName, HeaderValue>;
type Outcome<T> = Result<T, StreamableHttpError<reqwest::Error>>;

#[derive(Clone)]
pub(super) struct HttpClient {
    pub(super) client: reqwest::Client,
    pub(super) target: Arc<Target>,
}

impl HttpClient {
    /// Waits for as long as the server has asked, unless that would pass the deadline.
    async fn post(
        &self,
        uri: &str,
        headers: &HeaderMap,
        message: &ClientJsonRpcMessage,
    ) -> Outcome<Response> {
        let deadline = Instant::now() + self.target.options.deadline();
        loop {
            let busy_until = *self.target.busy_until.lock();
            if let Some(time) = busy_until {
                if time > deadline {
                    let seconds = (time - Instant::now()).as_secs_f64().ceil();
                    return Err(
                        Failure::unreachable(format!("it is busy, and asks to wait {seconds} s")).into()
                    );
                }
                sleep_until(time).await;
            }
            let response = self.client.post(uri).headers(headers.clone()).json(message).send().await?;
            let Some(pause) = requested_pause(&response) else { return Ok(response) };
            let mut busy_until = self.target.busy_until.lock();
            *busy_until = (*busy_until).max(Some(Instant::now() + pause));
        }
    }
}

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    /// rmcp is given no token to pass in. Credentials are among `headers`.
    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _token: Option<String>,
        headers: Headers,
    ) -> Outcome<StreamableHttpPostResponse> {
        let mut headers = HeaderMap::from_iter(headers);
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream, application/json"));
        if let Some(session) = session.as_deref().and_then(|id| HeaderValue::from_str(id).ok()) {
            headers.insert(HEADER_SESSION_ID, session);
        }
        let response = self.post(&uri, &headers, &message).await?;
        match (response.status(), message) {
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => Err(Failure::unauthorized().into()),
            (StatusCode::NOT_FOUND, _) if session.is_some() => Err(StreamableHttpError::SessionExpired),
            (StatusCode::ACCEPTED | StatusCode::NO_CONTENT, _) => Ok(StreamableHttpPostResponse::Accepted),
            (_, ClientJsonRpcMessage::Request(request)) => read_answer(response, request.id).await,
            (status, _) if status.is_success() => Ok(StreamableHttpPostResponse::Accepted),
            (status, _) => Err(status_failure(status).into()),
        }
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Outcome<()> {
        self.client.delete_session(uri, session, token, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Outcome<BoxedSseResponse> {
        let limit = MAX_MESSAGE_BYTES;
        let events =
            self.client.get_stream_with_max_sse_event_size(uri, session, last_event, token, headers, limit);
        Ok(events.await?.map(|event| event.map(screened)).boxed())
    }
}

/// `Retry-After` is a number of seconds or a date.
fn requested_pause(response: &Response) -> Option<Duration> {
    let is_busy =
        matches!(response.status(), StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
    let text = header(response, RETRY_AFTER.as_str()).filter(|_| is_busy)?;
    let pause = match text.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default(),
    };
    Some(pause.clamp(MIN_RETRY_AFTER, MAX_RETRY_AFTER))
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn status_failure(status: StatusCode) -> Failure {
    let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
    Failure::new(
        if may_pass { FailureKind::Unreachable } else { FailureKind::BadAnswer },
        format!("HTTP {status}"),
    )
}

async fn read_answer(response: Response, id: RequestId) -> Outcome<StreamableHttpPostResponse> {
    let (status, session) = (response.status(), header(&response, HEADER_SESSION_ID).map(str::to_owned));
    let content_type = header(&response, CONTENT_TYPE.as_str()).unwrap_or_default();
    let media_type = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let failure = match media_type.as_str() {
        EVENT_STREAM_MIME_TYPE if status.is_success() => {
            return Ok(StreamableHttpPostResponse::Sse(read_events(response, id), session));
        }
        JSON_MIME_TYPE => match serde_json::from_slice(&read_body(response).await?) {
            // An error that comes with a status often lacks the id, and its request would wait on.
            Ok(ServerJsonRpcMessage::Error(refusal)) if status != StatusCode::TOO_MANY_REQUESTS => {
                let refusal = ServerJsonRpcMessage::error(refusal.error, Some(id));
                return Ok(StreamableHttpPostResponse::Json(refusal, session));
            }
            Ok(answer) if status.is_success() => {
                return Ok(StreamableHttpPostResponse::Json(answer, session));
            }
            Err(cause) if status.is_success() => {
                Failure::bad_answer(format!("its answer is not JSON-RPC: {cause}"))
            }
            _ => status_failure(status),
        },
        other if status.is_success() => Failure::bad_answer(format!("its answer is of the type {other:?}")),
        _ => status_failure(status),
    };
    Err(failure.into())
}

async fn read_body(mut response: Response) -> Outcome<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_MESSAGE_BYTES {
            return Err(Failure::too_large().into());
        }
        body.extend_from_slice(&chunk);
    }
    if has_too_many_values(&body) { Err(Failure::too_large().into()) } else { Ok(body) }
}

/// An event past the limit fails the request `id`, and ends the stream.
fn read_events(response: Response, id: RequestId) -> BoxedSseResponse {
    let bytes_of_event = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&bytes_of_event);
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(io::Error::other)?;
        let before = counter.fetch_add(chunk.len(), Ordering::Relaxed);
        if before + chunk.len() > MAX_MESSAGE_BYTES {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            io::Result::Ok(chunk)
        }
    });
    let events =
        SseStream::from_bytes_stream(chunks).scan(false, move |has_ended, event: Result<Sse, SseError>| {
            let is_too_large = bytes_of_event.swap(0, Ordering::Relaxed) > MAX_MESSAGE_BYTES;
            let event =
                if is_too_large { Ok(Sse::default().data(refusal(&id))) } else { event.map(screened) };
            std::future::ready((!std::mem::replace(has_ended, is_too_large)).then_some(event))
        });
    events.boxed()
}

fn screened(mut event: Sse) -> Sse {
    if let Some(data) = event.data.as_ref().filter(|data| has_too_many_values(data.as_bytes())) {
        event.data = replacement(data.as_bytes());
    }
    event
}

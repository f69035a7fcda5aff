//! Why talking to a server failed, in plain words.

use std::error::Error;
use std::time::Duration;
use std::{fmt, io};

use rmcp::ServiceError;
use rmcp::model::ErrorData;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use super::message_size::TOO_LARGE_CODE;
use crate::limits::{MAX_MESSAGE_BYTES, MAX_MESSAGE_VALUES};

/// The codes for a missing resource in the two eras of the protocol.
const NOT_FOUND_CODES: [i32; 2] = [-32602, -32002];

/// The cause may repeat a server's words: scrub it before it is shown.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) kind: FailureKind,
    pub(crate) cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FailureKind {
    Unreachable,
    Unauthorized,
    NotFound,
    TooLarge,
    /// The server answered, with an error or with nonsense.
    BadAnswer,
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into() }
    }

    pub(crate) fn unreachable(cause: impl Into<String>) -> Self {
        Self::new(FailureKind::Unreachable, cause)
    }

    pub(crate) fn bad_answer(cause: impl Into<String>) -> Self {
        Self::new(FailureKind::BadAnswer, cause)
    }

    pub(crate) fn timed_out(after: Duration) -> Self {
        Self::unreachable(format!("it did not answer within {after:?}"))
    }

    pub(crate) fn hung_up() -> Self {
        Self::unreachable("it closed the connection")
    }

    pub(super) fn unauthorized() -> Self {
        Self::new(FailureKind::Unauthorized, "it wants credentials, or other ones")
    }

    pub(super) fn too_large() -> Self {
        let limits = format!("{} MiB or {MAX_MESSAGE_VALUES} values", MAX_MESSAGE_BYTES >> 20);
        Self::new(FailureKind::TooLarge, format!("it sent a message of over {limits}"))
    }
}

impl From<ErrorData> for Failure {
    fn from(error: ErrorData) -> Self {
        let code = error.code.0;
        if code == TOO_LARGE_CODE {
            return Self::too_large();
        }
        let kind =
            if NOT_FOUND_CODES.contains(&code) { FailureKind::NotFound } else { FailureKind::BadAnswer };
        Self::new(kind, format!("it answered with error {code}: {}", error.message))
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => error.into(),
            ServiceError::TransportSend(error) => error.into(),
            ServiceError::TransportClosed | ServiceError::Cancelled { .. } => Self::hung_up(),
            ServiceError::Timeout { timeout } => Self::timed_out(timeout),
            ServiceError::ResponseTooLarge { .. } => Self::too_large(),
            other => Self::bad_answer(other.to_string()),
        }
    }
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            ClientInitializeError::JsonRpcError(error) => error.into(),
            ClientInitializeError::TransportError { error, .. } => error.into(),
            ClientInitializeError::ConnectionClosed(_) => Self::hung_up(),
            ClientInitializeError::ResponseTooLarge { .. } => Self::too_large(),
            ClientInitializeError::ExpectedInitResponse(_) | ClientInitializeError::ExpectedInitResult(_) => {
                Self::bad_answer("its greeting is not that of an MCP server")
            }
            other => Self::bad_answer(other.to_string()),
        }
    }
}

impl From<DynamicTransportError> for Failure {
    fn from(error: DynamicTransportError) -> Self {
        let Ok(error) = error.error.downcast::<StreamableHttpError<reqwest::Error>>() else {
            return Self::hung_up();
        };
        match *error {
            StreamableHttpError::Client(error) => Self::unreachable(root_cause(&error.without_url())),
            StreamableHttpError::Io(error) => {
                error.downcast().unwrap_or_else(|other| Self::unreachable(other.to_string()))
            }
            other => Self::unreachable(other.to_string()),
        }
    }
}

/// Carries a failure through rmcp's HTTP transport, for the conversion above to take out again.
impl From<Failure> for StreamableHttpError<reqwest::Error> {
    fn from(failure: Failure) -> Self {
        Self::Io(io::Error::other(failure))
    }
}

impl fmt::Display for Failure {
    /// rmcp logs this, so it leaves out the cause, which is not scrubbed yet.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", self.kind)
    }
}

impl Error for Failure {}

/// The outer layers of an HTTP error say only that a request failed.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

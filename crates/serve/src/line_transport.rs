//! One JSON message a line. Unlike rmcp's transport, it answers every line that it cannot use, so that no
//! client waits for ever.

use std::{fmt, io};

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, stream};
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufReader, Empty};

use crate::MAX_REQUEST_BYTES;

/// rmcp drops `receive` midway whenever it has something to send, so all progress is kept in here.
pub(crate) struct LineTransport<W: AsyncWrite> {
    lines: BoxStream<'static, Vec<u8>>,
    output: AsyncRwTransport<RoleServer, Empty, W>,
    refusal_under_way: Option<BoxFuture<'static, io::Result<()>>>,
}

impl<W: AsyncWrite + Send + Unpin + 'static> LineTransport<W> {
    pub(crate) fn new(input: impl AsyncRead + Send + Unpin + 'static, output: W) -> Self {
        let lines = stream::unfold(BufReader::new(input), |mut input| async move {
            Some((read_line(&mut input).await?, input))
        });
        let output = AsyncRwTransport::new_server(tokio::io::empty(), output);
        Self { lines: lines.fuse().boxed(), output, refusal_under_way: None }
    }
}

impl<W: AsyncWrite + Send + Unpin + 'static> Transport<RoleServer> for LineTransport<W> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(refusal) = &mut self.refusal_under_way {
                let sent = refusal.await;
                self.refusal_under_way = None;
                sent.ok()?;
            }
            let line = self.lines.next().await?;
            let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            let envelope = || Envelope::of(json);
            let error = if line.len() > MAX_REQUEST_BYTES {
                ErrorData::invalid_request(format!("a request has at most {MAX_REQUEST_BYTES} bytes"), None)
            } else {
                match serde_json::from_slice(json) {
                    Ok(message) => return Some(message),
                    Err(_) if json.is_empty() => continue,
                    Err(cause) if !cause.is_data() => ErrorData::parse_error(cause.to_string(), None),
                    Err(_) if envelope().is_notification() => continue,
                    Err(_) => ErrorData::invalid_request("the line is not a JSON-RPC request", None),
                }
            };
            let refusal = ServerJsonRpcMessage::error(error, envelope().id);
            self.refusal_under_way = Some(Box::pin(self.output.send(refusal)));
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}

/// Of a line past the limit, returns the start and skips the rest. Returns nothing at the end of the input.
async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> Option<Vec<u8>> {
    let mut start = None;
    loop {
        let mut piece = Vec::new();
        if input.take(MAX_REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut piece).await.ok()? == 0 {
            return start;
        }
        let is_last = piece.ends_with(b"\n");
        start.get_or_insert(piece);
        if is_last {
            return start;
        }
    }
}

/// What can be learned of a message before the place where it breaks.
#[derive(Default)]
struct Envelope {
    id: Option<RequestId>,
    has_id: bool,
    has_method: bool,
}

impl Envelope {
    fn of(json: &[u8]) -> Self {
        let mut envelope = Self::default();
        let _breaks_somewhere = serde_json::Deserializer::from_slice(json).deserialize_map(&mut envelope);
        envelope
    }

    fn is_notification(&self) -> bool {
        self.has_method && !self.has_id
    }
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            self.has_method |= key == "method";
            if key == "id" {
                self.has_id = true;
                self.id = fields.next_value()?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

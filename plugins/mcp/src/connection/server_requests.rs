//! Answers what a server asks of its client. rmcp would queue an answer to each request, without end if the
//! server reads none.

use std::sync::Arc;

use rmcp::model::{
    ClientJsonRpcMessage, ClientResult, ErrorCode, JsonRpcRequest, RequestId, ServerJsonRpcMessage,
    ServerRequest,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleClient};
use tokio::sync::Semaphore;

use crate::limits::{MAX_REQUEST_ID_BYTES, MAX_UNSENT_ANSWERS};

pub(super) struct AnsweringTransport<T> {
    inner: T,
    unsent_answers: Arc<Semaphore>,
}

impl<T: Transport<RoleClient>> AnsweringTransport<T> {
    pub(super) fn new(inner: T) -> Self {
        Self { inner, unsent_answers: Arc::new(Semaphore::new(MAX_UNSENT_ANSWERS)) }
    }

    /// A request past the limits gets no answer.
    fn answer(&mut self, JsonRpcRequest { id, request, .. }: JsonRpcRequest<ServerRequest>) {
        let Ok(permit) = self.unsent_answers.clone().try_acquire_owned() else { return };
        if matches!(&id, RequestId::String(text) if text.len() > MAX_REQUEST_ID_BYTES) {
            return;
        }
        let answer = if matches!(request, ServerRequest::PingRequest(_)) {
            ClientJsonRpcMessage::response(ClientResult::empty(()), id)
        } else {
            let error = ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "this client only reads skills", None);
            ClientJsonRpcMessage::error(error, Some(id))
        };
        let sending = self.inner.send(answer);
        tokio::spawn(async move {
            let _fails_only_as_the_connection_ends = sending.await;
            drop(permit);
        });
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for AnsweringTransport<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            // All servers share one thread. This lets the others, and the last message's task, have it.
            tokio::task::yield_now().await;
            match self.inner.receive().await? {
                ServerJsonRpcMessage::Request(request) => self.answer(request),
                message => return Some(message),
            }
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}

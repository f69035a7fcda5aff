//! Runs work inside the future that serves. rmcp gives each request a detached task, which a program that is
//! told to stop may never drop, and then the commands of that request would live on.

use std::convert::Infallible;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use tokio::sync::{mpsc, oneshot};

#[derive(Clone)]
pub(crate) struct WorkSender(mpsc::UnboundedSender<BoxFuture<'static, ()>>);

/// The future runs all the work that is sent, side by side. Dropping it drops that work at once.
pub(crate) fn channel() -> (WorkSender, impl Future<Output = Infallible>) {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let owner = async move {
        stream::poll_fn(|context| receiver.poll_recv(context))
            .for_each_concurrent(None, std::convert::identity)
            .await;
        std::future::pending().await
    };
    (WorkSender(sender), owner)
}

impl WorkSender {
    /// Returns nothing if the server stops first.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Option<T> {
        let (sender, outcome) = oneshot::channel();
        self.0.send(Box::pin(async move { drop(sender.send(work.await)) })).ok()?;
        outcome.await.ok()
    }
}

//! A server's word that its skills have changed, in both eras of the protocol.

use std::sync::Arc;

use rmcp::model::{
    ClientCapabilities, ClientConfig, Implementation, JsonObject, ProtocolVersion,
    ResourceUpdatedNotificationParam, SKILLS_EXTENSION_ID, SubscriptionFilter,
};
use rmcp::service::NotificationContext;
use rmcp::{ClientHandler, Peer, RoleClient, ServiceError};
use tokio::sync::{Notify, oneshot};
use tokio::time::sleep;

use crate::limits::{FIRST_BACK_OFF, MAX_BACK_OFF};

/// Receives the notifications that a server of the 2025 era sends unasked.
pub(super) struct Handler {
    pub(super) notices: Arc<Notify>,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let name = Implementation::new("skillrack", env!("CARGO_PKG_VERSION"));
        // A server may refuse, or hide its skills from, a client that does not declare the extension.
        let mut capabilities = ClientCapabilities::default();
        capabilities.extensions = Some([(SKILLS_EXTENSION_ID.to_owned(), JsonObject::new())].into());
        ClientConfig::new(capabilities, name).with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.notices.notify_one();
    }

    async fn on_resource_updated(
        &self,
        _: ResourceUpdatedNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        self.notices.notify_one();
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.notices.notify_one();
    }
}

/// Keeps a subscription open, which is how a later server notifies. `subscribed` fires at the first.
pub(super) async fn listen(
    peer: Peer<RoleClient>,
    filter: SubscriptionFilter,
    notices: Arc<Notify>,
    subscribed: oneshot::Sender<()>,
) {
    let mut subscribed = Some(subscribed);
    let mut pause = FIRST_BACK_OFF;
    loop {
        match peer.listen(filter.clone()).await {
            Ok(mut subscription) => {
                // Unless the listing waited for this moment, a change may have gone unheard.
                if subscribed.take().is_none_or(|subscribed| subscribed.send(()).is_err()) {
                    notices.notify_one();
                }
                while let Ok(Some(_)) = subscription.next().await {
                    pause = FIRST_BACK_OFF;
                    notices.notify_one();
                }
                // Listing again shows whether the server has gone.
                notices.notify_one();
            }
            Err(ServiceError::McpError(_)) => return,
            Err(_) => subscribed = None,
        }
        sleep(pause).await;
        pause = (pause * 2).min(MAX_BACK_OFF);
    }
}

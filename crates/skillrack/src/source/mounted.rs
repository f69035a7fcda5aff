//! A mount with its instance.

use std::sync::Arc;

use skillrack_sdk::{Result, SkillSource};

use super::instance::closed;
use super::{Instance, Mount};

/// A mount whose provider has loaded.
pub(crate) struct Mounted {
    pub(crate) name: String,
    pub(crate) mount: Mount,
    pub(crate) instance: Arc<Instance>,
}

impl Mounted {
    /// Whether this is another build of the isolated library that `earlier` runs, with the same options.
    pub(crate) fn is_upgrade_of(&self, earlier: &Self) -> bool {
        let (new, old) = (&self.instance.provider, &earlier.instance.provider);
        new.is_isolated
            && old.is_isolated
            && new.build != old.build
            && self.mount.code.file() == earlier.mount.code.file()
            && self.mount.options == earlier.mount.options
    }

    /// Calls the source on a worker, and gives up at the mount's deadline.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn SkillSource) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.call_for(None, call).await
    }

    /// Does as [`call`](Self::call), within the share of calls that one origin has.
    pub(crate) async fn call_for<T: Send + 'static>(
        &self,
        origin: Option<&str>,
        call: impl FnOnce(&dyn SkillSource) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut ticket = self.instance.admit(self.mount.deadline).ok_or_else(closed)?;
        if let Some(origin) = origin {
            ticket.charge_to(origin);
        }
        self.instance.call(ticket, self.mount.deadline, call).await
    }
}

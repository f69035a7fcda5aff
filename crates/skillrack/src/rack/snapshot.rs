//! A rack at one moment.

use std::sync::Arc;

use super::Layer;
use super::mount_table::MountTable;
use crate::settings::Setup;

pub(crate) type Catalog = skillrack_catalog::Catalog<Layer>;
pub(crate) type Placed = skillrack_catalog::Skill<Layer>;

/// A rack at one moment. It never changes: a reload swaps in another.
#[derive(Default)]
pub(crate) struct Snapshot {
    /// Rises with each snapshot, and so also when a nested folder's skills change.
    pub(crate) generation: u64,
    pub(crate) setup: Arc<Setup>,
    pub(crate) plan: Arc<MountTable>,
    pub(crate) layers: Vec<Arc<Layer>>,
    pub(crate) catalog: Arc<Catalog>,
}

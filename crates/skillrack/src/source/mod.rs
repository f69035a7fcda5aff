//! From a mount to its listing: libraries, instances, and the workers that call them.

mod calls;
mod collect;
mod feed;
mod host_skill;
mod index;
mod instance;
mod mount;
mod mounted;
mod nested_queue;
mod pool;
mod provider;
mod providers;
mod workers;

pub(crate) use collect::{SourceListing, read_document, read_record};
pub(crate) use feed::Feed;
pub use host_skill::{BodyRequest, HostSkill};
pub(crate) use index::{IndexHistory, IndexedRecords};
pub(crate) use instance::{Instance, Lease};
pub(crate) use mount::MountPolicy;
pub use mount::{Mount, Start};
pub(crate) use mounted::Mounted;
pub(crate) use pool::Watched;
pub use pool::{SourcePool, Watch};
pub(crate) use provider::{Provider, ProviderCode, file_name};
pub use provider::{check_library, check_library_isolated};
pub(crate) use providers::LoadOutcome;
pub(crate) use workers::overdue;

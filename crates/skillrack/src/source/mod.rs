//! From a mount to its listing: libraries, instances, and the workers that call them.

mod collect;
mod feed;
mod host_skill;
mod instance;
mod lanes;
mod mount;
mod pool;
mod provider;
mod workers;

pub(crate) use collect::{Listed, read_document, read_record};
pub(crate) use feed::Feed;
pub use host_skill::{BodyRequest, HostSkill};
pub(crate) use instance::Instance;
pub(crate) use mount::MountPolicy;
pub use mount::{Mount, Start};
pub(crate) use pool::Watched;
pub use pool::{SourcePool, Watch};
pub use provider::check_library;
pub(crate) use provider::{Origin, Provider, file_name};
pub(crate) use workers::overdue;

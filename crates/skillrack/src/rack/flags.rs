//! Feature flags, which decide whether a session is offered a skill.

use tokio::sync::broadcast::WeakSender;

use super::Event;
use crate::types::Attributes;

/// Judges the flag that a skill names in `metadata.flag`.
///
/// ```
/// use skillrack::{Attributes, Flags};
///
/// struct StaffOnly;
///
/// impl Flags for StaffOnly {
///     fn is_on(&self, _flag: &str, attributes: &Attributes) -> Option<bool> {
///         attributes.get("staff")?.as_bool()
///     }
/// }
/// let builder = skillrack::Rack::builder(".").flags(StaffOnly);
/// ```
pub trait Flags: Send + Sync {
    /// Answers from memory, since it is asked on every listing. With `None`, the `flags` of
    /// skillrack's configuration decide, and a flag that is not there either is off.
    fn is_on(&self, flag: &str, attributes: &Attributes) -> Option<bool>;

    /// Takes the signal to send whenever the answers change. Called once for each rack.
    fn attach(&self, _signal: FlagSignal) {}
}

impl<T: Flags + ?Sized> Flags for std::sync::Arc<T> {
    fn is_on(&self, flag: &str, attributes: &Attributes) -> Option<bool> {
        (**self).is_on(flag, attributes)
    }

    fn attach(&self, signal: FlagSignal) {
        (**self).attach(signal);
    }
}

/// Tells a rack's subscribers that flags have changed. It does not keep the rack alive.
#[derive(Clone, Debug)]
pub struct FlagSignal(pub(crate) WeakSender<Event>);

impl FlagSignal {
    /// Sends [`Event::Flags`], and says whether the rack is still there.
    pub fn send(&self) -> bool {
        self.0.upgrade().map(|events| events.send(Event::Flags)).is_some()
    }

    /// Whether the rack is still there, so that a list of signals can be pruned without sending any.
    pub fn is_open(&self) -> bool {
        self.0.strong_count() > 0
    }
}

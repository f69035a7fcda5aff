//! What a rack tells its subscribers.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use skillrack_catalog::Record;
use tokio::sync::broadcast::{self, error::RecvError};

use super::Catalog;
use crate::types::Diagnostic;

/// How far a subscriber may fall behind before it is told [`Event::Missed`].
const BACKLOG: usize = 256;

/// Something that may change what a session is offered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Skills have changed at their source, or a source has come or gone.
    Changed(Arc<Changes>),
    /// A touched file has brought one session nested or conditional skills.
    #[non_exhaustive]
    Discovered {
        /// The session's id.
        session: String,
        /// The skills that are new to it.
        names: Vec<String>,
    },
    /// Feature flags have changed.
    Flags,
    /// The settings or the trusted folders have changed.
    Settings,
    /// A `ConfigChange` hook has refused a change, so the old version stays in force.
    #[non_exhaustive]
    Blocked {
        /// The skill, unless the change was to settings.
        name: Option<String>,
        /// The file, if it is on this machine.
        path: Option<PathBuf>,
        /// What the hook said.
        reason: String,
    },
    /// A watching rack has these [diagnostics](crate::Rack::diagnostics), which it did not have before.
    Diagnostics(Vec<Diagnostic>),
    /// The rack no longer follows changes by itself. [`Rack::reload`](crate::Rack::reload) still works.
    #[non_exhaustive]
    ReloadStopped {
        /// Why, in words for the user.
        reason: String,
    },
    /// This subscriber fell behind and events were dropped: take anything to have changed.
    Missed,
}

/// The names that one reload concerns, each list sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// Names that meant no skill before.
    pub added: Vec<String>,
    /// Names whose skill was edited, in its header or its body, or is now another.
    pub changed: Vec<String>,
    /// Names that mean no skill now.
    pub removed: Vec<String>,
}

/// One subscriber's events. A slow subscriber holds up nobody.
#[derive(Debug)]
pub struct Events(pub(super) broadcast::Receiver<Event>);

impl Events {
    /// Waits for the next event, or returns `None` once the rack is gone. Safe to cancel.
    pub async fn next(&mut self) -> Option<Event> {
        match self.0.recv().await {
            Ok(event) => Some(event),
            Err(RecvError::Lagged(_)) => Some(Event::Missed),
            Err(RecvError::Closed) => None,
        }
    }
}

pub(super) fn channel() -> broadcast::Sender<Event> {
    broadcast::Sender::new(BACKLOG)
}

/// Sends a rack's events, and does not keep the rack alive.
#[derive(Clone)]
pub(super) struct Announcer(pub(super) broadcast::WeakSender<Event>);

impl Announcer {
    pub(super) fn announce(&self, event: Event) {
        if let Some(events) = self.0.upgrade() {
            let _nobody_listens = events.send(event);
        }
    }

    pub(super) fn has_subscribers(&self) -> bool {
        self.0.upgrade().is_some_and(|events| events.receiver_count() > 0)
    }
}

impl Changes {
    pub(super) fn note(&mut self, before: &Catalog, after: &Catalog) {
        let mut old: HashMap<_, _> = winners(before).collect();
        for (name, record) in winners(after) {
            match old.remove(name) {
                None => self.added.push(name.to_owned()),
                Some(was) if is_same(was, record) => {}
                Some(_) => self.changed.push(name.to_owned()),
            }
        }
        self.removed.extend(old.into_keys().map(str::to_owned));
    }

    pub(super) fn into_event(mut self) -> Option<Event> {
        for names in [&mut self.added, &mut self.changed, &mut self.removed] {
            names.sort_unstable();
            names.dedup();
        }
        (self != Self::default()).then(|| Event::Changed(Arc::new(self)))
    }
}

fn winners(catalog: &Catalog) -> impl Iterator<Item = (&str, &Arc<Record>)> {
    catalog.skills().iter().filter(|skill| skill.loss.is_none()).map(|skill| (&*skill.name, &skill.record))
}

pub(super) fn is_same(old: &Arc<Record>, new: &Arc<Record>) -> bool {
    Arc::ptr_eq(old, new) || (old.entry == new.entry && old.header == new.header)
}

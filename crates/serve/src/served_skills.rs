//! The rack as clients see it. Whatever costs a pass over all skills is done here, once for each change.

use std::collections::HashSet;
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::RwLock;
use skillrack::{Budget, Caller, Diagnostic, Event, Events, Rack, Session, Skill};
use tokio::sync::watch;

use crate::{MCP_SOURCE, listing};

pub(crate) struct Options {
    pub(crate) rack: Rack,
    pub(crate) include_mcp: bool,
    pub(crate) touched: Vec<PathBuf>,
    pub(crate) budget: Option<Budget>,
    pub(crate) local_paths: bool,
    pub(crate) report: Box<dyn Fn(Diagnostic) + Send + Sync>,
}

/// A stream has one client, on this machine and in this project. HTTP has any number, anywhere.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transport {
    Stream,
    Http,
}

pub(crate) struct ServedSkills {
    pub(crate) options: Options,
    pub(crate) transport: Transport,
    /// Shared by all requests, so it only looks up and reads. It never invokes.
    pub(crate) reader: Session,
    table: RwLock<Arc<SkillTable>>,
    changes: watch::Sender<()>,
}

/// The served skills between two changes.
pub(crate) struct SkillTable {
    /// Rises when `withheld` changes, which is the one way in which a skill bears on another's files.
    pub(crate) withheld_version: u64,
    /// The listing for a client of which nothing is known.
    pub(crate) listing: String,
    /// Each sorted by name.
    for_model: Vec<Skill>,
    for_user: Vec<Skill>,
    /// The files and folders of the skills that are kept from the model.
    withheld: HashSet<PathBuf>,
}

impl ServedSkills {
    /// Also returns the future that keeps it up to date.
    pub(crate) async fn open(
        options: Options,
        transport: Transport,
    ) -> (Arc<Self>, impl Future<Output = Infallible>) {
        let events = options.rack.subscribe();
        let reader = start_session(&options, transport).await;
        let table = RwLock::new(Arc::new(SkillTable::new(&reader, options.budget, None)));
        let served = Arc::new(Self { options, transport, reader, table, changes: watch::Sender::new(()) });
        (served.clone(), served.follow(events))
    }

    pub(crate) fn table(&self) -> Arc<SkillTable> {
        self.table.read().clone()
    }

    /// Whether a client's model is told the folders of this machine.
    pub(crate) fn shows_paths(&self) -> bool {
        self.transport == Transport::Stream || self.options.local_paths
    }

    /// Starts a session for one request, so that no grant outlives its request.
    pub(crate) async fn session(&self) -> Session {
        start_session(&self.options, self.transport).await
    }

    /// Judges by the rack as it is now, which may be ahead of the table.
    pub(crate) fn offered(&self, name: &str, caller: Caller) -> Option<Skill> {
        self.reader.skill(name).filter(|skill| skill.is_offered_to(caller))
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub(crate) fn announce_change(&self) {
        self.changes.send_replace(());
    }

    async fn follow(self: Arc<Self>, mut events: Events) -> Infallible {
        while let Some(event) = events.next().await {
            if matches!(event, Event::Discovered { .. } | Event::Blocked { .. } | Event::Diagnostics(_)) {
                continue;
            }
            // The new table covers the events that are already waiting.
            while events.next().now_or_never().flatten().is_some() {}
            let table = SkillTable::new(&self.reader, self.options.budget, Some(&self.table()));
            let _freed_outside_the_lock = std::mem::replace(&mut *self.table.write(), Arc::new(table));
            self.announce_change();
        }
        std::future::pending().await
    }
}

async fn start_session(options: &Options, transport: Transport) -> Session {
    let mut builder = options.rack.session_builder().relayed();
    if transport == Transport::Http {
        builder = builder.without_shell();
    }
    if !options.include_mcp {
        builder = builder.filter(|skill| skill.source() != MCP_SOURCE);
    }
    let session = builder.start();
    if !options.touched.is_empty() {
        session.touch(&options.touched).await;
    }
    session
}

impl SkillTable {
    fn new(session: &Session, budget: Option<Budget>, before: Option<&Self>) -> Self {
        let mut skills = session.skills();
        let listing = listing::fit(session, &skills, budget, None);
        skills.sort_by(|a, b| a.name().cmp(b.name()));
        let offered_to =
            |caller| skills.iter().filter(|skill| skill.is_offered_to(caller)).cloned().collect();
        let withheld = skills.iter().filter(|skill| !skill.is_invocable_by(Caller::Model));
        let withheld: HashSet<_> =
            withheld.filter_map(|it| it.folder().or(it.path())).map(Into::into).collect();
        Self {
            withheld_version: before.map_or(0, |it| it.withheld_version + u64::from(it.withheld != withheld)),
            listing,
            for_model: offered_to(Caller::Model),
            for_user: offered_to(Caller::User),
            withheld,
        }
    }

    pub(crate) fn offered_to(&self, caller: Caller) -> &[Skill] {
        if caller == Caller::User { &self.for_user } else { &self.for_model }
    }

    /// Whether a file in one skill's folder is also part of another, which the model may not have.
    pub(crate) fn withholds(&self, skill: &Skill, file: &str) -> bool {
        let Some(folder) = skill.folder().filter(|_| !self.withheld.is_empty()) else { return false };
        folder.join(file).ancestors().take_while(|it| *it != folder).any(|it| self.withheld.contains(it))
    }
}

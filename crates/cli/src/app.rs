//! What every command starts from: the options, and the rack that they describe.

use std::sync::OnceLock;

use skillrack::{Rack, RackBuilder, Session, SessionBuilder};

use crate::failure::Failure;
use crate::options::Options;
use crate::output::Spinner;

pub struct App {
    pub options: Options,
    pub spinner: Spinner,
    /// Kept here so that it is closed even when the command is interrupted.
    rack: OnceLock<Rack>,
}

impl App {
    pub fn new(options: Options) -> Self {
        Self { spinner: Spinner::new(!options.verbose), options, rack: OnceLock::new() }
    }

    /// Opens the rack, after `adjust` has added what only this command needs.
    pub async fn open(&self, adjust: impl FnOnce(RackBuilder) -> RackBuilder) -> Result<&Rack, Failure> {
        let rack = self.spinner.during("Loading skills", adjust(self.options.rack_builder()).open()).await?;
        Ok(self.rack.get_or_init(|| rack))
    }

    /// Starts a session in which the files of `--touch` have been read.
    pub async fn start(&self, builder: SessionBuilder) -> Session {
        let session = builder.start();
        session.touch(&self.options.touch).await;
        session
    }

    /// Opens the rack, waits for every source, and starts a session.
    pub async fn whole_session(&self) -> Result<Session, Failure> {
        self.whole_session_with(|builder| builder).await
    }

    /// Does as [`whole_session`](Self::whole_session), after `adjust` has added what only this command needs.
    pub async fn whole_session_with(
        &self,
        adjust: impl FnOnce(RackBuilder) -> RackBuilder,
    ) -> Result<Session, Failure> {
        let rack = self.open(adjust).await?;
        self.spinner.during("Waiting for sources", rack.load_all()).await;
        Ok(self.start(rack.session_builder()).await)
    }

    pub async fn close(&self) {
        if let Some(rack) = self.rack.get() {
            rack.close().await;
            // Freeing every skill one by one would only delay the exit.
            std::mem::forget(rack.clone());
        }
    }
}

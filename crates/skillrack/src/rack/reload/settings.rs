//! The first stage of a reload: settings, configuration and trust.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::StageContext;
use super::follower::Outdated;
use crate::rack::review::{WithheldSettings, withhold_settings};
use crate::settings::Setup;
use crate::source::SourcePool;

pub(super) struct SettingsStage {
    pub(super) outdated: Arc<Outdated>,
    last_read: Mutex<LastRead>,
}

#[derive(Default)]
struct LastRead {
    outdated_count: u64,
    withheld: WithheldSettings,
}

impl SettingsStage {
    pub(super) fn new(pool: &SourcePool) -> Self {
        Self { outdated: Outdated::new(pool), last_read: Mutex::default() }
    }

    /// Reads and publishes the files if they may have changed, and then outdates the next stage.
    pub(super) async fn update(&self, context: &StageContext, next_stage: &Outdated) {
        let mut last_read = self.last_read.lock().await;
        let outdated_count = self.outdated.count();
        if outdated_count == last_read.outdated_count {
            return;
        }
        let (places, pool, outdated) = (context.places.clone(), context.pool.clone(), self.outdated.clone());
        let (before, mut withheld) = (context.published.snapshot().setup.clone(), last_read.withheld.clone());
        let read = move || {
            let mut files = Setup::read_files(&places, &before.files);
            let questions = withhold_settings(&before, &mut files, &mut withheld);
            let setup = Setup::with_files(&places, files, &before);
            // A change between the reading and a new watch would be missed, so look once more.
            if pool.is_watching() && pool.watch(outdated.owner, setup.targets(&places)) {
                outdated.raise();
            }
            (setup, withheld, questions)
        };
        let (setup, withheld, questions) = context.pool.workers().run_or_unwind(read).await;
        *last_read = LastRead { outdated_count, withheld };
        context.published.publish_setup(Arc::new(setup));
        next_stage.raise();
        let outdated = self.outdated.clone();
        context.review.ask(questions, move || outdated.raise());
    }
}

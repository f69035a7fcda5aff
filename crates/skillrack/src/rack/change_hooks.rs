//! Runs the `ConfigChange` hooks, which belong to a rack and to no session.

use std::sync::Arc;

use serde_json::Value;

use super::Services;
use super::published::Published;
use crate::hooks::{ActiveHook, HookOutcome, Occasion, Runner};
use crate::launch::Surroundings;
use crate::settings::Places;
use crate::types::HookEvent;

pub(super) struct ChangeHooks {
    runner: Runner,
    surroundings: Surroundings,
    published: Arc<Published>,
}

impl ChangeHooks {
    pub(super) fn new(services: &Services, places: &Arc<Places>, published: Arc<Published>) -> Self {
        let runner = Runner::new(services.hook_handler.clone(), places.cwd.clone());
        Self { runner, surroundings: services.surroundings(places, Arc::default()), published }
    }

    pub(super) async fn run(&self, hooks: Vec<Arc<ActiveHook>>, fields: Value) -> HookOutcome {
        let launcher =
            Surroundings { setup: self.published.snapshot().setup.clone(), ..self.surroundings.clone() };
        let occasion =
            Occasion { event: HookEvent::ConfigChange, session_id: "", fields, launcher: &launcher };
        self.runner.run(hooks, occasion).await
    }
}

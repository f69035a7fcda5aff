//! The providers that a pool has loaded, and when a library is loaded again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use skillrack_loader::Stamp;
use skillrack_model::Diagnostic;

use super::Mount;
use super::feed::retry_delay;
use super::provider::{LoadFault, Provider, ProviderKey};
use super::workers::Workers;

/// An isolated library's own deadline must come first, since it can say more.
const DEADLINE_MARGIN: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Providers(Mutex<HashMap<ProviderKey, LoadOutcome>>);

/// What came of loading a mount's code.
#[derive(Clone)]
pub(crate) struct LoadOutcome {
    pub(crate) provider: Result<Provider, Diagnostic>,
    /// The library's file when it was last looked at.
    pub(crate) file: Option<Stamp>,
    /// When a library whose process failed as it loaded is tried again.
    pub(crate) retry_at: Option<Instant>,
    failures_in_a_row: u32,
}

impl LoadOutcome {
    /// Whether a library in this process has a newer file, which can never take its place.
    pub(crate) fn needs_restart(&self) -> bool {
        self.provider.as_ref().is_ok_and(|it| !it.is_isolated && self.file.is_some() && self.file != it.build)
    }

    fn new(loaded: Result<Provider, LoadFault>, file: Option<Stamp>, earlier_failures: u32) -> Self {
        let is_transient = loaded.as_ref().is_err_and(|fault| fault.is_transient);
        Self {
            // The file may have been replaced between the look and the load.
            file: loaded.as_ref().ok().filter(|it| it.is_isolated).map_or(file, |it| it.build),
            provider: loaded.map_err(|fault| *fault.diagnostic),
            retry_at: is_transient.then(|| Instant::now() + retry_delay(earlier_failures)),
            failures_in_a_row: if is_transient { earlier_failures.saturating_add(1) } else { 0 },
        }
    }

    fn is_in_use(&self) -> bool {
        self.provider.as_ref().map_or(self.retry_at.is_some(), |it| Arc::strong_count(&it.open) > 1)
    }
}

impl Providers {
    /// Returns what is known without touching the library's file, or else loads it.
    pub(super) async fn known(&self, workers: &Workers, mount: &Mount) -> LoadOutcome {
        let known = self.0.lock().get(&mount.provider_key()).cloned();
        match known {
            Some(known) => known,
            None => self.latest(workers, mount).await,
        }
    }

    /// Looks at the library's file, and loads it if that can give something new.
    pub(super) async fn latest(&self, workers: &Workers, mount: &Mount) -> LoadOutcome {
        let key = mount.provider_key();
        if matches!(key, ProviderKey::InProcess(_) | ProviderKey::Unresolved) {
            return LoadOutcome::new(mount.code.load(None), None, 0);
        }
        let (known, code, isolation) =
            (self.0.lock().get(&key).cloned(), mount.code.clone(), mount.isolation());
        let deadline =
            mount.deadline.saturating_add(isolation.as_ref().map_or(Duration::ZERO, |_| DEADLINE_MARGIN));
        let load = move || {
            let file = code.file().and_then(Stamp::of_path);
            let known = match known {
                Some(known) if known.provider.is_ok() && isolation.is_none() => {
                    return LoadOutcome { file, ..known };
                }
                known => known.filter(|known| known.file == file),
            };
            match known {
                Some(known) if known.provider.is_ok() || known.retry_at > Some(Instant::now()) => known,
                known => {
                    LoadOutcome::new(code.load(isolation), file, known.map_or(0, |it| it.failures_in_a_row))
                }
            }
        };
        let outcome = workers.run_within(deadline, load).await.unwrap_or_else(|cause| {
            let mut fault = Diagnostic::error("source-failed", format!("the library did not load: {cause}"));
            fault.path = mount.code.file().map(Into::into);
            LoadOutcome::new(Err(fault.into()), None, 0)
        });
        let mut all = self.0.lock();
        // An isolated build holds its file open, and each new pin is a new key.
        let is_earlier_pin = |other: &ProviderKey| matches!(other, ProviderKey::File(path, _, Some(_)) if Some(&**path) == mount.code.file());
        all.retain(|other, outcome| !is_earlier_pin(other) || outcome.is_in_use());
        all.insert(key, outcome.clone());
        outcome
    }
}

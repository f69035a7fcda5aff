//! The embedding model. It is loaded once for all the racks of a process that ask for it.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
pub(super) use runtime::Model;
use tokio::sync::OnceCell;

use super::progress::Gauge;
use crate::types::{Error, ErrorKind, Result};

/// How long searches leave a model alone after it has failed, so that they do not hammer the hub.
const RETRY_AFTER: Duration = Duration::from_secs(600);

/// Which model a rack wants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ModelChoice {
    Folder(PathBuf),
    /// The default model, which is kept in `cache` once it has been downloaded from `hub`.
    Default {
        cache: Option<PathBuf>,
        hub: String,
        is_offline: bool,
    },
}

pub(super) struct SharedModel {
    pub(super) choice: ModelChoice,
    pub(super) downloading: Gauge,
    loaded: OnceCell<Arc<Model>>,
    failure: Mutex<Option<(Instant, Error)>>,
}

impl SharedModel {
    pub(super) fn of(choice: ModelChoice) -> Arc<Self> {
        static IN_USE: Mutex<Vec<Weak<SharedModel>>> = Mutex::new(Vec::new());
        let mut in_use = IN_USE.lock();
        in_use.retain(|model| model.strong_count() > 0);
        in_use.iter().filter_map(Weak::upgrade).find(|model| model.choice == choice).unwrap_or_else(|| {
            let (downloading, loaded, failure) = Default::default();
            let model = Arc::new(Self { choice, downloading, loaded, failure });
            in_use.push(Arc::downgrade(&model));
            model
        })
    }

    pub(super) fn loaded(&self) -> Option<&Arc<Model>> {
        self.loaded.get()
    }

    /// Returns why it failed, if that was lately.
    pub(super) fn recent_failure(&self) -> Option<Error> {
        self.failure.lock().clone().filter(|(at, _)| at.elapsed() < RETRY_AFTER).map(|(_, cause)| cause)
    }

    pub(super) fn set_failure(&self, failure: Option<Error>) {
        *self.failure.lock() = failure.map(|cause| (Instant::now(), cause));
    }

    /// Those who wait while one caller loads it share that caller's outcome.
    pub(super) async fn load(&self) -> Result<&Arc<Model>> {
        let load = async || {
            if let Some(cause) = self.recent_failure() {
                return Err(cause);
            }
            let loaded = runtime::load(self).await;
            loaded.map(Arc::new).inspect_err(|cause| self.set_failure(Some(cause.clone())))
        };
        self.loaded.get_or_try_init(load).await
    }
}

pub(super) fn stopped() -> Error {
    Error::new(ErrorKind::Cancelled, "the work on the search index was stopped")
}

fn failure(cause: impl std::fmt::Display, hint: &str) -> Error {
    Error::new(ErrorKind::ModelFailed, format!("cannot rank by meaning: {cause}")).with_hint(hint.to_owned())
}

#[cfg(feature = "semantic")]
mod runtime {
    use std::path::PathBuf;

    pub(crate) use skillrack_search::model::Model;
    use skillrack_search::model::{DEFAULT_MODEL, DOWNLOAD_BYTES, ModelError, download};

    use super::super::indexer::off_thread;
    use super::super::progress::SearchStep;
    use super::{ModelChoice, SharedModel, failure, stopped};
    use crate::types::{Error, Result};

    const NO_HUB: &str =
        "set HF_ENDPOINT to a hub that can be reached, or name a folder that holds the model";

    pub(super) async fn load(shared: &SharedModel) -> Result<Model> {
        let (cache, hub, is_offline) = match &shared.choice {
            ModelChoice::Folder(folder) => return load_folder(folder.clone()).await,
            ModelChoice::Default { cache, hub, is_offline } => (cache, hub, *is_offline),
        };
        let no_cache = || failure("there is no cache folder for the model", "set HOME or XDG_CACHE_HOME");
        let folder = cache.as_ref().ok_or_else(no_cache)?.join("models").join(DEFAULT_MODEL);
        // A copy that is cut or changed is downloaded again.
        if let Some(model) = load_folder(folder.clone()).await.ok().filter(Model::is_default) {
            return Ok(model);
        }
        if is_offline {
            let cause = format!("{} holds no sound copy of the model", folder.display());
            return Err(failure(cause, "unset HF_HUB_OFFLINE, or name a folder that holds the model"));
        }
        let step = shared.downloading.start(SearchStep::Downloading, DOWNLOAD_BYTES as usize);
        download(hub, &folder, |bytes| step.advance(bytes)).await.map_err(|cause| failure(cause, NO_HUB))?;
        drop(step);
        load_folder(folder).await
    }

    async fn load_folder(folder: PathBuf) -> Result<Model> {
        Ok(off_thread(move || Model::load(&folder)).await.ok_or_else(stopped)??)
    }

    impl From<ModelError> for Error {
        fn from(cause: ModelError) -> Self {
            let hint =
                format!("a model's folder holds tokenizer.json and an ONNX file, as {DEFAULT_MODEL} does");
            failure(cause, &hint)
        }
    }
}

/// Stands in when the feature is off, so that a host's options and the configuration mean the same in
/// every build, and one that cannot be met is reported.
#[cfg(not(feature = "semantic"))]
mod runtime {
    use skillrack_search::{Key, Vector};

    use super::{SharedModel, failure};
    use crate::types::Result;

    pub(crate) enum Model {}

    pub(super) async fn load(_shared: &SharedModel) -> Result<Model> {
        Err(failure("this build has no model runtime", "build skillrack with its feature `semantic`"))
    }

    impl Model {
        pub(crate) fn key(&self) -> Key {
            match *self {}
        }

        pub(crate) fn dimensions(&self) -> usize {
            match *self {}
        }

        pub(crate) fn embed(&self, _texts: &[String]) -> Result<Vec<Vector>> {
            match *self {}
        }
    }
}

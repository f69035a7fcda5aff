//! The options that a host mounts the source with.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::config::Policy;

const DEFAULT_DEADLINE: Duration = Duration::from_secs(10);
const MAX_DEADLINE: Duration = Duration::from_secs(3600);

/// Environment variables by name.
pub(crate) type Variables = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Options {
    pub(crate) files: Vec<ConfigFile>,
    pub(crate) servers: Map<String, Value>,
    pub(crate) env: Option<Variables>,
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) policy: Policy,
    deadline_ms: Option<u64>,
}

#[derive(Deserialize)]
pub(crate) struct ConfigFile {
    pub(crate) path: PathBuf,
    #[serde(default)]
    pub(crate) required: bool,
}

impl Options {
    pub(crate) fn deadline(&self) -> Duration {
        self.deadline_ms.map_or(DEFAULT_DEADLINE, Duration::from_millis).min(MAX_DEADLINE)
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.env.as_ref()?.get(name).map(String::as_str)
    }
}

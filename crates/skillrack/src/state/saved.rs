//! A session as versioned JSON.

use serde::{Deserialize, Serialize};

use super::{Conversation, Options, State};
use crate::types::{Error, ErrorKind, Result, SandboxScope, stored};

const FORMAT: &str = "skillrack-session";
const VERSION: u64 = 1;
const MAX_BYTES: usize = 64 << 20;

/// Every key is needed and none may be added, so that no restriction is lost without an error. A change
/// to any type in it needs a new version, and a migration in [`Saved::read`].
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Saved {
    format: String,
    version: u64,
    pub(crate) options: Options,
    /// How many filters the host had given, which it must give again.
    pub(crate) filters: usize,
    /// That of the rack. No rack with a weaker one may take the session, since its hooks would run there.
    #[serde(deserialize_with = "stored::present")]
    pub(crate) sandbox: Option<SandboxScope>,
    pub(crate) state: State,
    /// Relative to the working directory.
    pub(crate) touched: Vec<String>,
    /// The skills that a touched file has woken, which stay awake though their `paths` change.
    pub(crate) woken: Vec<String>,
}

#[derive(Deserialize)]
struct Label {
    format: String,
    version: u64,
}

impl Saved {
    pub(crate) fn write(conversation: &Conversation) -> String {
        let (touched, woken) = conversation.touched.lock().files_and_woken_skills();
        let saved = Self {
            format: FORMAT.into(),
            version: VERSION,
            options: conversation.options.clone(),
            filters: conversation.callbacks.filters.len(),
            sandbox: conversation.core().places.sandbox.as_ref().map(|sandbox| sandbox.scope),
            state: conversation.state.lock().clone(),
            touched,
            woken,
        };
        // Every key is a string and paths are written lossily, so this cannot fail.
        serde_json::to_string(&saved).unwrap_or_default()
    }

    pub(crate) fn read(text: &str) -> Result<Self> {
        let failure = |kind, cause: String| Error::new(kind, format!("cannot restore the session: {cause}"));
        let damaged = |cause: &dyn std::fmt::Display| {
            failure(ErrorKind::DamagedSession, cause.to_string().escape_debug().take(300).collect())
        };
        if text.len() > MAX_BYTES {
            return Err(failure(ErrorKind::TooLarge, format!("it is larger than {} MiB", MAX_BYTES >> 20)));
        }
        let text = text.trim_start_matches('\u{feff}');
        let label: Label = serde_json::from_str(text).map_err(|cause| damaged(&cause))?;
        if label.format != FORMAT || label.version == 0 {
            return Err(damaged(&"it is not a saved session"));
        }
        if label.version > VERSION {
            let cause = format!("it has version {}, and this skillrack reads up to {VERSION}", label.version);
            return Err(failure(ErrorKind::NewerVersion, cause).with_hint("upgrade skillrack".to_owned()));
        }
        let saved: Self = serde_json::from_str(text).map_err(|cause| damaged(&cause))?;
        match saved.state.turn.rules.iter().find_map(|rules| rules.fault()) {
            Some(fault) => Err(damaged(&fault)),
            None => Ok(saved),
        }
    }
}

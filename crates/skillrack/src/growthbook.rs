//! Feature flags from GrowthBook, decrypted and judged by its official SDK.
//!
//! The payload is fetched here and handed to the SDK as its cache. The SDK's own loop never ends, cannot
//! say whether anything changed, and takes any JSON object, such as a proxy's complaint, for no rules.

use std::fmt;
use std::sync::{Arc, PoisonError, Weak};
use std::time::Duration;

use growthbook_rust::cache::FeatureCache;
use growthbook_rust::client::{GrowthBookClient, GrowthBookClientBuilder};
use growthbook_rust::dto::GrowthBookResponse;
use growthbook_rust::model_public::GrowthBookAttribute;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::AbortHandle;

use crate::rack::{FlagSignal, Flags};
use crate::types::{Attributes, BoxFuture, Error, ErrorKind, Result};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(60);
const MIN_INTERVAL: Duration = Duration::from_millis(10);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_PAYLOAD: usize = 16 << 20;

/// [`Flags`] from a GrowthBook SDK connection, judged in this process on each session's attributes.
///
/// A background task fetches the rules, and signals when they change. While the service is unreachable,
/// the last known rules hold. A flag that is not among them is left to skillrack's configuration. Clones
/// share the task, which ends with the last of them.
///
/// HTTPS trusts the public authorities and the system's certificates, or those that `SSL_CERT_FILE` names.
///
/// ```no_run
/// # async fn open() -> skillrack::Result<()> {
/// use skillrack::{GrowthBook, Rack};
///
/// let flags = GrowthBook::builder("https://cdn.growthbook.io", "sdk-abc123").connect().await?;
/// let rack = Rack::builder(".").standard_sources().flags(flags).open().await?;
/// let session = rack.session_builder().attribute("id", "user-7").attribute("plan", "pro").start();
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct GrowthBook(Arc<Shared>);

struct Shared {
    http: reqwest::Client,
    url: reqwest::Url,
    sdk: GrowthBookClient,
    next_payload: Arc<NextPayload>,
    /// The payload in force. It is held during a fetch, so that an old answer never lands last.
    payload: tokio::sync::Mutex<Value>,
    signals: Mutex<Vec<FlagSignal>>,
    last_error: Mutex<Option<Error>>,
    task: Mutex<Option<AbortHandle>>,
}

/// The payload that the SDK is to take next. It always has one, so the SDK never fetches.
#[derive(Default)]
struct NextPayload(Mutex<GrowthBookResponse>);

/// The options of a [`GrowthBook`].
#[must_use]
pub struct GrowthBookBuilder {
    api_host: String,
    client_key: String,
    decryption_key: Option<String>,
    interval: Duration,
}

impl GrowthBook {
    /// Starts with the API host and the client key of an SDK connection.
    pub fn builder(api_host: impl AsRef<str>, client_key: impl AsRef<str>) -> GrowthBookBuilder {
        GrowthBookBuilder {
            api_host: api_host.as_ref().trim().trim_end_matches('/').to_owned(),
            client_key: client_key.as_ref().trim().to_owned(),
            decryption_key: None,
            interval: DEFAULT_INTERVAL,
        }
    }

    /// Fetches the rules now, as on a webhook.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::SourceFailed`] without a good answer of at most 16 MiB in 10 seconds. The rules then
    /// stay as they were.
    pub async fn refresh(&self) -> Result<()> {
        self.0.refresh().await
    }

    /// Says why the latest fetch failed, if it did.
    pub fn last_error(&self) -> Option<Error> {
        self.0.last_error.lock().clone()
    }
}

impl GrowthBookBuilder {
    /// Sets the pause between fetches. The default is a minute, and the least is 10 ms.
    pub fn refresh_interval(mut self, interval: Duration) -> Self {
        self.interval = interval.max(MIN_INTERVAL);
        self
    }

    /// Sets the key of a connection whose payload is encrypted.
    pub fn decryption_key(mut self, key: impl Into<String>) -> Self {
        self.decryption_key = Some(key.into());
        self
    }

    /// Waits up to 10 seconds for the first rules, and starts the background task. A service that is down
    /// is no error here: see [`GrowthBook::last_error`].
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidInput`] if the API host is not an `http` or `https` URL.
    pub async fn connect(self) -> Result<GrowthBook> {
        let url = reqwest::Url::parse(&format!("{}/api/features/{}", self.api_host, self.client_key)).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Error::new(ErrorKind::InvalidInput, "GrowthBook's API host must start with http:// or https://")
        })?;
        let http = reqwest::Client::builder().timeout(FETCH_TIMEOUT);
        let is_loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let next_payload = Arc::<NextPayload>::default();
        let sdk = GrowthBookClientBuilder::new().api_url(self.api_host).client_key(self.client_key);
        let mut sdk = sdk.cache(next_payload.clone()).refresh_interval(self.interval);
        if let Some(key) = self.decryption_key {
            sdk = sdk.decryption_key(key);
        }
        let shared = Arc::new(Shared {
            http: if is_loopback { http.no_proxy() } else { http }.build().map_err(http_failure)?,
            url,
            sdk: sdk.build().await.map_err(failure)?,
            next_payload,
            payload: Default::default(),
            signals: Mutex::default(),
            last_error: Mutex::default(),
            task: Mutex::default(),
        });
        let _kept_as_last_error = shared.refresh().await;
        let task = tokio::spawn(keep_fresh(Arc::downgrade(&shared), self.interval));
        *shared.task.lock() = Some(task.abort_handle());
        Ok(GrowthBook(shared))
    }
}

impl Flags for GrowthBook {
    fn is_on(&self, flag: &str, attributes: &Attributes) -> Option<bool> {
        // The client's own `is_on` copies every rule for each question.
        let rules = self.0.sdk.gb.read().unwrap_or_else(PoisonError::into_inner);
        let attributes = || GrowthBookAttribute::from(attributes.clone().into()).ok();
        rules.features.contains_key(flag).then(|| rules.check(flag, &attributes()).on)
    }

    fn attach(&self, signal: FlagSignal) {
        let mut signals = self.0.signals.lock();
        signals.retain(FlagSignal::is_open);
        signals.push(signal);
    }
}

impl Shared {
    async fn refresh(&self) -> Result<()> {
        let mut payload = self.payload.lock().await;
        let has_changed = self.update(&mut payload).await.inspect_err(|error| tracing::warn!("{error}"));
        *self.last_error.lock() = has_changed.clone().err();
        if has_changed? {
            self.signals.lock().retain(FlagSignal::send);
        }
        Ok(())
    }

    async fn update(&self, in_force: &mut Value) -> Result<bool> {
        let payload: Value = serde_json::from_slice(&self.fetch().await?).map_err(failure)?;
        if !payload["features"].is_object() && !payload["encryptedFeatures"].is_string() {
            return Err(failure("the answer has no `features`"));
        }
        if payload == *in_force {
            return Ok(false);
        }
        *self.next_payload.0.lock() = serde_json::from_value(payload.clone()).map_err(failure)?;
        self.sdk.try_refresh().await.map_err(failure)?;
        *in_force = payload;
        Ok(true)
    }

    async fn fetch(&self) -> Result<Vec<u8>> {
        let response = self.http.get(self.url.clone()).send().await;
        let mut response = response.and_then(reqwest::Response::error_for_status).map_err(http_failure)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(http_failure)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_PAYLOAD {
                return Err(failure(format_args!("the answer is over {} MiB", MAX_PAYLOAD >> 20)));
            }
        }
        Ok(body)
    }
}

impl FeatureCache for NextPayload {
    fn get(&self, _key: &str) -> BoxFuture<'_, Option<GrowthBookResponse>> {
        Box::pin(async { Some(std::mem::take(&mut *self.0.lock())) })
    }

    fn set(&self, _key: &str, _fetched: GrowthBookResponse) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.task.get_mut().iter().for_each(AbortHandle::abort);
    }
}

async fn keep_fresh(shared: Weak<Shared>, interval: Duration) {
    loop {
        tokio::time::sleep(interval).await;
        let Some(shared) = shared.upgrade() else { return };
        let _kept_as_last_error = shared.refresh().await;
    }
}

/// Names the root cause, and not the URL, which holds the client key.
fn http_failure(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let root = std::iter::successors(std::error::Error::source(&error), |cause| cause.source()).last();
    failure(root.unwrap_or(&error))
}

fn failure(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::SourceFailed, format!("cannot fetch flags from GrowthBook: {cause}"))
}

impl fmt::Debug for GrowthBook {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("GrowthBook").field("last_error", &self.last_error()).finish_non_exhaustive()
    }
}

impl fmt::Debug for GrowthBookBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("GrowthBookBuilder").field("interval", &self.interval).finish_non_exhaustive()
    }
}

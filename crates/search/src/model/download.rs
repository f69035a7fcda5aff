//! Fetches the default model from a Hugging Face hub.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use reqwest::{Client, Url};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::{ModelError, NETWORK_FILES, TOKENIZER_FILE};
use crate::Key;

/// The hub's name for the default model: all-MiniLM-L6-v2, as ONNX with weights of one byte.
pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";
const COMMIT: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
/// The size of the whole download.
pub const DOWNLOAD_BYTES: u64 = FILES[0].bytes + FILES[1].bytes;
/// What [`Model::key`](super::Model::key) gives for [`FILES`]. It is far quicker to check than their digests.
pub(super) const DEFAULT_KEY: Key = 0xd9127e3e461277a8e5f636b0bbd65719;
/// How long the hub may take to connect, or stay silent.
const PATIENCE: Duration = Duration::from_secs(30);

struct Pinned {
    name: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const FILES: [Pinned; 2] = [
    Pinned {
        name: TOKENIZER_FILE,
        bytes: 711_661,
        sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
    Pinned {
        name: NETWORK_FILES[0],
        bytes: 22_972_370,
        sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    },
];

/// Downloads the default model into `folder`, telling `progress` of each further count of bytes.
/// A file gets its name only once its digest is right.
pub async fn download(endpoint: &str, folder: &Path, progress: impl Fn(usize)) -> Result<(), ModelError> {
    for file in &FILES {
        let url =
            format!("{}/{DEFAULT_MODEL}/resolve/{COMMIT}/{}", endpoint.trim_end_matches('/'), file.name);
        let not_a_url = |_| ModelError::Download(DEFAULT_MODEL.into(), "HF_ENDPOINT is not a URL".into());
        let url = Url::parse(&url).map_err(not_a_url)?;
        let contents = fetch(&url, file, &progress).await.map_err(|cause| {
            let causes = std::iter::successors(Some(&*cause as &dyn std::error::Error), |it| it.source());
            // Without any password that the endpoint holds.
            let shown = url.origin().ascii_serialization() + url.path();
            ModelError::Download(shown, causes.last().map(ToString::to_string).unwrap_or_default())
        })?;
        let path = folder.join(file.name);
        store(&path, &contents).map_err(|cause| ModelError::File(path, cause))?;
    }
    Ok(())
}

type AnyError = Box<dyn std::error::Error + Send + Sync>;

async fn fetch(url: &Url, file: &Pinned, progress: &impl Fn(usize)) -> Result<Vec<u8>, AnyError> {
    let client = client(url)?;
    let mut response = client.get(url.clone()).send().await?;
    if !response.status().is_success() {
        return Err(format!("the hub answered {}", response.status()).into());
    }
    let mut contents = Vec::with_capacity(file.bytes as usize);
    while contents.len() as u64 <= file.bytes
        && let Some(chunk) = response.chunk().await?
    {
        contents.extend_from_slice(&chunk);
        progress(chunk.len());
    }
    let digest: String = Sha256::digest(&contents).iter().map(|byte| format!("{byte:02x}")).collect();
    if digest != file.sha256 {
        return Err(format!("the hub gave another file than the one with the SHA-256 {}", file.sha256).into());
    }
    Ok(contents)
}

/// Names the TLS provider, since the process-wide default is the host's to choose.
#[allow(deprecated, reason = "`ring` has no post-quantum key exchange, but builds far faster than aws-lc")]
fn client(url: &Url) -> Result<Client, AnyError> {
    let tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()?;
    let tls = match tls.clone().with_platform_verifier() {
        Ok(tls) => tls,
        // A mirror on plain HTTP also serves a machine that has no certificates.
        Err(_) if url.scheme() == "http" => tls.with_root_certificates(RootCertStore::empty()),
        Err(cause) => return Err(cause.into()),
    };
    let builder = Client::builder()
        .user_agent(concat!("skillrack/", env!("CARGO_PKG_VERSION")))
        .tls_backend_preconfigured(tls.with_no_client_auth())
        .connect_timeout(PATIENCE)
        .read_timeout(PATIENCE);
    Ok(builder.build()?)
}

fn store(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}

//! The source's options, checked so that none can become an option of git.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use skillrack_git::{Reference, Remote};
use skillrack_sdk::{Context, Error, Result};

const DEFAULT_REFRESH_SECONDS: u64 = 300;

pub(crate) struct Options {
    pub remote: Remote,
    pub reference: Reference,
    /// Relative to the repository, and inside it. Empty for the whole repository.
    pub path: PathBuf,
    pub namespace: Option<String>,
    pub refresh_after: Duration,
}

// A misspelt `ref` must not quietly serve the default branch.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    url: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    path: Option<String>,
    namespace: Option<String>,
    refresh_seconds: Option<u64>,
}

impl Options {
    pub fn read(context: &Context) -> Result<Self> {
        let written: Written = context.options()?;
        let filled =
            |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let bad = |cause: &str| Error::failed(format!("bad options: {cause}"));
        Ok(Self {
            remote: Remote::parse(written.url.trim()).map_err(bad)?,
            reference: match filled(written.reference) {
                Some(text) => Reference::parse(&text).map_err(|cause| bad(&cause))?,
                None => Reference::head(),
            },
            path: check_path(&filled(written.path).unwrap_or_default())?,
            namespace: filled(written.namespace),
            refresh_after: Duration::from_secs(written.refresh_seconds.unwrap_or(DEFAULT_REFRESH_SECONDS)),
        })
    }
}

fn check_path(written: &str) -> Result<PathBuf> {
    let mut path = PathBuf::new();
    for part in Path::new(&written.replace('\\', "/")).components() {
        match part {
            Component::Normal(name) => path.push(name),
            Component::CurDir | Component::RootDir => {}
            Component::ParentDir | Component::Prefix(_) => {
                return Err(Error::failed(format!(
                    "bad options: the path {written:?} leaves the repository"
                )));
            }
        }
    }
    Ok(path)
}

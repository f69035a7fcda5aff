//! Keeps manifests while their files are unchanged, and files by their digest, each within a budget.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use skillrack::{Caller, Skill};

use super::fault::Fault;
use super::manifest::{Manifest, digest, document};
use super::read_limits::ReadLimits;
use super::stamp::Stamps;
use crate::MCP_SOURCE;
use crate::served_skills::{ServedSkills, SkillTable};
use crate::uri::SKILL_FILE;

const MANIFEST_BUDGET: u64 = 64 << 20;
const FILE_BUDGET: u64 = 64 << 20;
/// What keeping anything costs beside its own bytes.
const OVERHEAD: usize = 256;

/// A manifest is trusted for this long for each skill served, so that checks cost a large catalog no more
/// than a small one.
const TRUST_PER_SKILL: Duration = Duration::from_micros(500);
const MIN_TRUST: Duration = Duration::from_secs(1);
const MAX_TRUST: Duration = Duration::from_secs(10);

pub(super) type Outcome = Result<Arc<Manifest>, Fault>;

pub(super) struct Store {
    served: Arc<ServedSkills>,
    /// By the skill's name.
    manifests: Cache<String, Arc<CachedManifest>, BySize>,
    /// By digest.
    files: Cache<String, Bytes, BySize>,
    read_limits: ReadLimits,
}

struct CachedManifest {
    outcome: Outcome,
    revision: String,
    path: Option<PathBuf>,
    withheld_version: u64,
    stamps: Option<Stamps>,
    checked: Mutex<Instant>,
}

#[derive(Clone)]
struct BySize;

impl Store {
    pub(super) fn new(served: Arc<ServedSkills>) -> Self {
        const EXPECTED_ITEMS: usize = 20_000;
        Self {
            served,
            manifests: Cache::with_weighter(EXPECTED_ITEMS, MANIFEST_BUDGET, BySize),
            files: Cache::with_weighter(EXPECTED_ITEMS, FILE_BUDGET, BySize),
            read_limits: ReadLimits::default(),
        }
    }

    /// Returns what is known of a skill, if that is recent enough to need no look at its files.
    pub(super) fn recent(&self, table: &SkillTable, skill: &Skill) -> Option<Outcome> {
        let count = u32::try_from(table.offered_to(Caller::Model).len()).unwrap_or(u32::MAX);
        let trust = TRUST_PER_SKILL.saturating_mul(count).clamp(MIN_TRUST, MAX_TRUST);
        let kept = self.manifests.get(skill.name())?;
        (kept.is_for(table, skill) && kept.checked.lock().elapsed() < trust).then(|| kept.outcome.clone())
    }

    pub(super) async fn manifest(&self, table: &SkillTable, skill: &Skill) -> Outcome {
        if let Some(outcome) = self.recent(table, skill) {
            return outcome;
        }
        let _permit = self.read_limits.wait_for(skill).await;
        if let Some(outcome) = self.recent(table, skill) {
            return outcome;
        }
        // Stamps come before reading, so that a write in between shows at the next check.
        let (now, stamps) = (Instant::now(), stamps(skill).await);
        let kept =
            self.manifests.get(skill.name()).filter(|kept| kept.is_for(table, skill) && kept.outcome.is_ok());
        // The revision of an MCP skill stands for all its files.
        match kept.filter(|kept| skill.source() == MCP_SOURCE || (stamps.is_some() && kept.stamps == stamps))
        {
            Some(kept) => {
                *kept.checked.lock() = now;
                kept.outcome.clone()
            }
            None => self.read_manifest(table, skill, stamps).await,
        }
    }

    /// Returns a file that the manifest names, with the very bytes that its digest stands for. If those
    /// are gone, the manifest is renewed, so a client that finds a mismatch and asks again gets a match.
    pub(super) async fn file(
        &self,
        table: &SkillTable,
        skill: &Skill,
        path: &str,
    ) -> Result<Option<Bytes>, Fault> {
        let manifest = self.manifest(table, skill).await?;
        let Some(file) = manifest.file(path) else { return Ok(None) };
        if let Some(bytes) = self.files.get(&file.resource.digest) {
            return Ok(Some(bytes));
        }
        let _permit = self.read_limits.wait_for(skill).await;
        if let Some(bytes) = self.files.get(&file.resource.digest) {
            return Ok(Some(bytes));
        }
        let reader = &self.served.reader;
        let bytes = match path {
            SKILL_FILE => document(reader, skill).await.map(|(text, _)| text),
            _ => reader.read_file(skill, path).await.map(Bytes::from).map_err(Fault::from),
        };
        if let Ok(bytes) = &bytes
            && digest(bytes).await == file.resource.digest
        {
            self.files.insert(file.resource.digest.clone(), bytes.clone());
            return Ok(Some(bytes.clone()));
        }
        let renewed = self.read_manifest(table, skill, None).await?;
        renewed.file(path).map(|_| bytes).transpose()
    }

    async fn read_manifest(&self, table: &SkillTable, skill: &Skill, stamps: Option<Stamps>) -> Outcome {
        let checked = Instant::now().into();
        let outcome = Manifest::read(&self.served.reader, table, skill).await;
        let outcome = outcome.map(|(manifest, text)| {
            if let Some(file) = manifest.file(SKILL_FILE) {
                self.files.insert(file.resource.digest.clone(), text);
            }
            Arc::new(manifest)
        });
        let before = self.manifests.get(skill.name());
        let (revision, path) = (skill.revision().to_owned(), skill.path().map(Into::into));
        let kept = CachedManifest {
            outcome: outcome.clone(),
            revision,
            path,
            withheld_version: table.withheld_version,
            stamps,
            checked,
        };
        self.manifests.insert(skill.name().to_owned(), Arc::new(kept));
        if before.as_ref().is_none_or(|before| before.outcome != outcome) {
            // A change that the rack has seen is announced with its table.
            if before.is_some_and(|before| before.is_for(table, skill)) {
                self.served.announce_change();
            }
            if let Err(fault) = &outcome {
                (self.served.options.report)(fault.to_diagnostic(skill));
            }
        }
        outcome
    }
}

impl CachedManifest {
    fn is_for(&self, table: &SkillTable, skill: &Skill) -> bool {
        !skill.is_volatile()
            && self.revision == skill.revision()
            && self.path.as_deref() == skill.path()
            && self.withheld_version == table.withheld_version
    }
}

async fn stamps(skill: &Skill) -> Option<Stamps> {
    skill.path()?;
    let skill = skill.clone();
    tokio::task::spawn_blocking(move || Stamps::take(&skill)).await.ok()?
}

impl Weighter<String, Bytes> for BySize {
    fn weight(&self, _: &String, bytes: &Bytes) -> u64 {
        (OVERHEAD + bytes.len()) as u64
    }
}

impl Weighter<String, Arc<CachedManifest>> for BySize {
    fn weight(&self, _: &String, kept: &Arc<CachedManifest>) -> u64 {
        // The entry is kept as JSON and as values, and paths and stamps take about as much again.
        (OVERHEAD
            + kept.outcome.as_ref().map_or_else(|fault| fault.cause.len(), |manifest| 3 * manifest.weight()))
            as u64
    }
}

//! An example source, which serves the skills in a tar archive. `docs/guides/ship-a-source.md` goes through it.
//!
//! Each folder at the top of the archive is one skill. The option `path` names the archive.

mod archive;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;
use skillrack_sdk::{
    Context, Description, Document, Entry, Error, FileInfo, Listing, Provider, Result, SkillSource, Watch,
};

use crate::archive::{Archive, Skill};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    path: PathBuf,
}

/// The skills of one archive.
pub struct ArchiveSource {
    path: PathBuf,
    /// What the last listing read. The other calls answer from it, so they agree with that listing.
    archive: Mutex<Option<Arc<Archive>>>,
}

impl Provider for ArchiveSource {
    fn describe() -> Description {
        Description::new("archive", env!("CARGO_PKG_VERSION")).requires_host(">=0.1")
    }

    fn open(context: Context) -> Result<Self> {
        let Options { path } = context.options()?;
        let path = std::path::absolute(context.working_dir().unwrap_or(".".as_ref()).join(path))?;
        Ok(Self { path, archive: Mutex::default() })
    }
}

impl SkillSource for ArchiveSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        // Before the reading, so that an archive which is missing now is noticed when it comes.
        listing.watch(vec![Watch::File(self.path.clone())]);
        let archive = self.read_archive()?;
        archive.problems.iter().for_each(|problem| listing.report(problem.clone()));
        let entries = archive.skills.iter().map(|(name, skill)| {
            let entry = Entry::new(name, name).with_revision(&skill.revision);
            if listing.wants_heads() { entry.with_text(&*skill.text) } else { entry }
        });
        listing.add_all(entries.collect());
        Ok(())
    }

    fn get(&self, key: &str) -> Result<Document> {
        self.with_skill(key, |skill| Ok(Document::new(&*skill.text).with_revision(&skill.revision)))
    }

    fn files(&self, key: &str) -> Result<Vec<FileInfo>> {
        self.with_skill(key, |skill| {
            let infos = skill.files.iter().map(|(path, file)| {
                FileInfo::new(path, file.bytes.len() as u64).with_executable(file.is_executable)
            });
            Ok(infos.collect())
        })
    }

    fn read_file(&self, key: &str, revision: &str, path: &str) -> Result<Vec<u8>> {
        self.with_skill(key, |skill| {
            // The host must not run a new script under an old `SKILL.md`.
            if revision != skill.revision {
                return Err(Error::stale(format!("{key} has changed since it was read")));
            }
            let file =
                skill.files.get(path).ok_or_else(|| Error::not_found(format!("{key} has no file {path}")))?;
            Ok(file.bytes.clone())
        })
    }
}

impl ArchiveSource {
    fn read_archive(&self) -> Result<Arc<Archive>> {
        let archive = Arc::new(Archive::read(&self.path)?);
        *self.archive.lock().unwrap_or_else(PoisonError::into_inner) = Some(archive.clone());
        Ok(archive)
    }

    fn with_skill<T>(&self, key: &str, answer: impl FnOnce(&Skill) -> Result<T>) -> Result<T> {
        // A process that has just been restarted is asked for skills that it has not listed.
        let listed = self.archive.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let archive = listed.map_or_else(|| self.read_archive(), Ok)?;
        answer(
            archive
                .skills
                .get(key)
                .ok_or_else(|| Error::not_found(format!("the archive has no skill {key}")))?,
        )
    }
}

//! A skill as the extension carries it: a strict `SKILL.md`, and a digest for each file.

use bytes::Bytes;
use rmcp::model::{Skill as Entry, SkillFrontmatter, SkillResource, SkillResources, sha256_digest};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};
use skillrack::{Session, Skill};
use skillrack_model::{normalised, read_skill, strict_header_json};

use super::fault::Fault;
use crate::served_skills::SkillTable;
use crate::uri::{self, SKILL_FILE};

/// The extension's limits for one skill, `SKILL.md` included.
const MAX_FILES: usize = 512;
const MAX_BYTES: u64 = 16 << 20;
const MAX_DESCRIPTION_CHARS: usize = 1024;
/// Hashing more than this would hold up other requests on the same thread.
const MAX_INLINE_HASH_BYTES: usize = 64 << 10;

pub(crate) struct Manifest {
    pub(super) frontmatter: SkillFrontmatter,
    pub(super) root: String,
    /// `SKILL.md` is the first.
    pub(super) files: Vec<File>,
    /// The text may differ at every read, so no digest is given out.
    is_dynamic: bool,
    /// Its entry, ready to send.
    json: Box<RawValue>,
}

pub(super) struct File {
    pub(super) path: String,
    pub(super) resource: SkillResource,
}

impl Manifest {
    /// Also returns the `SKILL.md` that it describes.
    pub(super) async fn read(
        session: &Session,
        table: &SkillTable,
        skill: &Skill,
    ) -> Result<(Self, Bytes), Fault> {
        let (text, frontmatter) = document(session, skill).await?;
        let mut others = session.files(skill).await?;
        others.retain(|file| !table.withholds(skill, &file.path));
        if others.len() >= MAX_FILES {
            return Err(Fault::in_skill(format!("it has more than {MAX_FILES} files")));
        }
        check_size(others.iter().fold(text.len() as u64, |sum, file| sum.saturating_add(file.size)))?;

        let root = uri::root(skill.name());
        let mut files = vec![File::new(&root, SKILL_FILE.into(), &text).await];
        for file in others {
            let bytes = session.read_file(skill, &file.path).await?;
            files.push(File::new(&root, file.path, &bytes.into()).await);
            // A file may have grown since it was listed.
            check_size(files.iter().map(|file| file.resource.size).sum())?;
        }
        let mut manifest =
            Self { frontmatter, root, files, is_dynamic: skill.is_volatile(), json: Box::default() };
        let entry = manifest.entry();
        // One invalid entry would fail its whole page.
        entry.validate().map_err(Fault::in_skill)?;
        manifest.json = to_raw_value(&entry).map_err(Fault::in_skill)?;
        Ok((manifest, text))
    }

    pub(crate) fn json(&self) -> &RawValue {
        &self.json
    }

    pub(super) fn weight(&self) -> usize {
        self.json.get().len()
    }

    pub(crate) fn entry(&self) -> Entry {
        let resources = if self.is_dynamic {
            SkillResources::Dynamic
        } else {
            SkillResources::Files(self.files.iter().map(|file| file.resource.clone()).collect())
        };
        Entry::new(uri::below(&self.root, SKILL_FILE), self.frontmatter.clone(), resources)
    }

    pub(super) fn file(&self, path: &str) -> Option<&File> {
        self.files.iter().find(|file| file.path == path)
    }
}

impl PartialEq for Manifest {
    fn eq(&self, other: &Self) -> bool {
        self.json.get() == other.json.get()
    }
}

impl File {
    async fn new(root: &str, path: String, bytes: &Bytes) -> Self {
        let resource = SkillResource::new(uri::below(root, &path), digest(bytes).await, bytes.len() as u64);
        Self { path, resource }
    }
}

fn check_size(bytes: u64) -> Result<(), Fault> {
    if bytes > MAX_BYTES {
        Err(Fault::in_skill(format!("its files are larger than {} MiB", MAX_BYTES >> 20)))
    } else {
        Ok(())
    }
}

pub(super) async fn digest(bytes: &Bytes) -> String {
    if bytes.len() > MAX_INLINE_HASH_BYTES {
        let bytes = bytes.clone();
        if let Ok(digest) = tokio::task::spawn_blocking(move || sha256_digest(&bytes)).await {
            return digest;
        }
    }
    sha256_digest(bytes)
}

/// Returns the `SKILL.md` to serve: the author's own bytes if a strict client takes them, or else normalised.
pub(crate) async fn document(session: &Session, skill: &Skill) -> Result<(Bytes, SkillFrontmatter), Fault> {
    let contents = session.contents(skill).await?;
    // The file may be newer than the listing that was judged.
    if contents.header.disable_model_invocation || contents.header.flag() != skill.header().flag() {
        return Err(Fault::in_skill("its header has just changed who may have it"));
    }
    let name = uri::standard_name(skill.name());
    let header = str::from_utf8(&contents.bytes).ok().and_then(strict_header_json);
    if let Some(frontmatter) = header.filter(|it| is_standard(it, &name)).and_then(frontmatter) {
        return Ok((contents.bytes.into(), frontmatter));
    }
    let mut file = read_skill(&contents.bytes).map_err(|fault| Fault::in_skill(fault.message))?;
    if file.header.description.trim().is_empty() {
        file.header.description = skill.name().to_owned();
    }
    let text = normalised(&file, &name);
    let frontmatter = strict_header_json(&text).and_then(frontmatter);
    Ok((
        text.into(),
        frontmatter.ok_or_else(|| Fault::in_skill("its header cannot be written as strict YAML"))?,
    ))
}

fn is_standard(header: &Map<String, Value>, name: &str) -> bool {
    let text = |key| header.get(key).and_then(Value::as_str);
    let fits = |text: &str| !text.trim().is_empty() && text.chars().count() <= MAX_DESCRIPTION_CHARS;
    text("name") == Some(name) && text("description").is_some_and(fits)
}

fn frontmatter(header: Map<String, Value>) -> Option<SkillFrontmatter> {
    serde_json::from_value(header.into()).ok()
}

//! A skill's text and its other files, read without invoking it.

use std::path::Path;

use skillrack_files::{digest_folder, is_hidden, list_folder, path_fault, read_in_folder};
use skillrack_model::text::escaped;
use skillrack_sdk::{Document, Entry, FileInfo, SkillSource};

use super::load::{parse, read};
use super::{line_in_file, template};
use crate::rack::Skill;
use crate::source::read_document;
use crate::state::{Conversation, SkillFolder};
use crate::types::{Error, ErrorKind, Header, Result, Trust, digest};

/// The largest file of a skill that is read, and the most that is extracted for one skill.
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_EXTRACTED_BYTES: u64 = 256 << 20;

/// A skill's `SKILL.md`, unrendered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contents {
    /// The whole file, undecoded.
    pub bytes: Vec<u8>,
    /// The header of these bytes.
    pub header: Header,
    /// What follows the header.
    pub body: String,
    /// The commands that an invocation would run.
    pub commands: Vec<EmbeddedCommand>,
}

/// An embedded command as its author wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EmbeddedCommand {
    /// The command, with its placeholders unfilled.
    pub source: String,
    /// Its line in the skill's file, from 1.
    pub line: u32,
}

pub(crate) async fn contents(skill: &Skill) -> Result<Contents> {
    let document = read(skill).await?;
    let file = parse(skill, &document)?;
    let template = template(skill, &file)?;
    let commands = template.commands().iter();
    let commands = commands
        .map(|it| EmbeddedCommand { source: it.source().into(), line: line_in_file(&file, it.line()) });
    Ok(Contents {
        commands: commands.collect(),
        bytes: document.bytes.clone(),
        header: file.header,
        body: file.body,
    })
}

pub(crate) async fn list(conversation: &Conversation, skill: &Skill) -> Result<Vec<FileInfo>> {
    let record = skill.placed.record.clone();
    let held = conversation.state.lock().revision_in_context(skill).filter(|_| !record.entry.volatile);
    let files = skill.call_source(move |source| {
        let key = &record.entry.key;
        let files = record.entry.folder.as_deref().map_or_else(|| visible_files(source, key), list_folder)?;
        match held {
            Some(held) if read_document(source, key)?.revision != held => {
                Err(skillrack_sdk::Error::stale("it has changed since it was invoked, so invoke it again"))
            }
            _ => Ok(files),
        }
    });
    files
        .await
        .map_err(|cause| Error::from_source(format_args!("list the files of `{}`", skill.name()), &cause))
}

pub(crate) async fn read_file(conversation: &Conversation, skill: &Skill, path: &str) -> Result<Vec<u8>> {
    let path = path.strip_prefix("./").unwrap_or(path).to_owned();
    let action = format!("read `{}` of `{}`", escaped(&path), skill.name());
    if let Some(fault) = path_fault(&path) {
        return Err(Error::new(ErrorKind::NotFound, format!("cannot {action}: it {fault}")));
    }
    let record = skill.placed.record.clone();
    let revision =
        conversation.state.lock().revision_in_context(skill).unwrap_or_else(|| skill.revision().to_owned());
    let bytes = skill.call_source(move |source| match &record.entry.folder {
        _ if is_skill_file(&record.entry, &path) => Ok(None),
        Some(folder) => read_in_folder(folder, &path, MAX_FILE_BYTES).map(Some),
        None => source.read_file(&record.entry.key, &revision, &path).map(Some),
    });
    match bytes.await.map_err(|cause| Error::from_source(action, &cause))? {
        Some(bytes) => Ok(bytes),
        // What is on disk may be a change that a hook has refused.
        None => Ok(read(skill).await?.bytes.clone()),
    }
}

/// Returns the folder of a local skill's files, extracting them if its source has no folder.
pub(crate) async fn folder(
    conversation: &Conversation,
    skill: &Skill,
    document: &Document,
) -> Result<SkillFolder> {
    if !may_need_extraction(skill) {
        return Ok(own_folder(skill));
    }
    let (record, extractor) = (skill.placed.record.clone(), conversation.core().extractor.clone());
    let (mounted, revision) = (&skill.layer().mounted, document.revision.clone());
    let id = format!("{}\0{}", mounted.name, record.entry.key);
    let build = mounted.instance.provider.build;
    // A source with no revisions is given the digest of the text, which says nothing of the other files.
    let version = (revision != digest(&[&document.bytes]))
        .then(|| format!("{}\0{build:?}\0{revision}", mounted.mount.serial));
    let lease = mounted.call(move |source| {
        let key = &record.entry.key;
        let files = visible_files(source, key)?;
        if files.is_empty() {
            return Ok(None);
        }
        let fetch = || fetch_all(source, key, &revision, files);
        extractor.folder(&id, version.as_deref(), &record.entry.name, fetch).map(Some)
    });
    let lease = lease.await.map_err(|cause| {
        Error::from_source(format_args!("extract the files of `{}`", skill.name()), &cause)
    })?;
    Ok(SkillFolder {
        path: lease.as_ref().map(|it| it.path().to_owned()),
        is_extracted: lease.is_some(),
        lease,
    })
}

/// Does as [`folder`], with a made-up path where files would be extracted.
pub(super) async fn folder_without_extracting(
    conversation: &Conversation,
    skill: &Skill,
) -> Result<SkillFolder> {
    if !may_need_extraction(skill) || list(conversation, skill).await?.is_empty() {
        return Ok(own_folder(skill));
    }
    let temporary = conversation.core().places.environment.temp_dir();
    Ok(SkillFolder {
        path: Some(temporary.join("skillrack-XXXXXXXX").join(&skill.entry().name)),
        ..SkillFolder::default()
    })
}

/// Returns the digest that an approval names: that of the text and the files that would run.
pub(super) async fn content_digest(
    skill: &Skill,
    document: &Document,
    folder: &SkillFolder,
) -> Result<String> {
    let files = match folder.path.clone() {
        Some(folder) => {
            let files = skill.layer().mounted.call(move |_| digest_folder(&folder)).await;
            files
                .map_err(|cause| {
                    Error::from_source(format_args!("read the files of `{}`", skill.name()), &cause)
                })?
                .to_vec()
        }
        // A remote revision stands for the skill's other files.
        None if skill.trust() == Trust::Remote => document.revision.clone().into_bytes(),
        None => Vec::new(),
    };
    Ok(digest(&[&document.bytes, &files]))
}

fn is_skill_file(entry: &Entry, path: &str) -> bool {
    let real = |path: &Path| dunce::canonicalize(path).ok();
    let wanted = entry.folder.as_ref().and_then(|folder| real(&folder.join(path)));
    let is_same = wanted.is_some() && wanted == entry.path.as_deref().and_then(real);
    is_same || path.eq_ignore_ascii_case("SKILL.md")
}

fn own_folder(skill: &Skill) -> SkillFolder {
    let path = skill.folder().filter(|_| skill.trust() != Trust::Remote);
    SkillFolder { path: path.map(Into::into), ..SkillFolder::default() }
}

fn may_need_extraction(skill: &Skill) -> bool {
    skill.trust() != Trust::Remote && skill.folder().is_none() && skill.path().is_none()
}

fn visible_files(source: &dyn SkillSource, key: &str) -> skillrack_sdk::Result<Vec<FileInfo>> {
    let mut files = source.files(key)?;
    files.retain(|file| !file.path.split('/').any(|part| part != ".." && is_hidden(part)));
    Ok(files)
}

fn fetch_all(
    source: &dyn SkillSource,
    key: &str,
    revision: &str,
    files: Vec<FileInfo>,
) -> skillrack_sdk::Result<Vec<(FileInfo, Vec<u8>)>> {
    let mut total = 0;
    let fetch = |file: FileInfo| {
        let bytes = source.read_file(key, revision, &file.path)?;
        total += bytes.len() as u64;
        if total > MAX_EXTRACTED_BYTES {
            let message = format!("they are larger than the limit of {} MiB", MAX_EXTRACTED_BYTES >> 20);
            return Err(skillrack_sdk::Error::new(skillrack_sdk::ErrorKind::TooLarge, message));
        }
        Ok((file, bytes))
    };
    files.into_iter().map(fetch).collect()
}

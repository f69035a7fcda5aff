//! The Skills extension, and the resources that it rests on. Skills go out unrendered.

mod fault;
mod manifest;
mod media;
mod read_limits;
mod stamp;
mod store;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
pub(crate) use manifest::document;
use manifest::{File, Manifest};
pub(crate) use media::contents;
use rmcp::ErrorData;
use rmcp::model::{
    DIRECTORY_MIME_TYPE, ErrorCode, ListResourcesResult, ListSkillsResult, ReadResourceResult, Resource,
};
use skillrack::{Caller, Skill};
use store::Store;

use crate::handler::{ListRequest, quoted};
use crate::page::{cursor_after, page};
use crate::served_skills::ServedSkills;
use crate::uri::{self, SKILL_FILE};

/// A page ends early once its entries pass this, to stay below what clients take as one message.
const PAGE_BYTES: usize = 4 << 20;
const READS_PER_PAGE: usize = 8;

pub(crate) struct Extension {
    served: Arc<ServedSkills>,
    store: Store,
}

impl Extension {
    pub(crate) fn new(served: Arc<ServedSkills>) -> Self {
        Self { store: Store::new(served.clone()), served }
    }

    pub(crate) async fn list_skills(&self, request: ListRequest) -> Result<ListSkillsResult, ErrorData> {
        let (manifests, next_cursor) = self.manifests(request).await?;
        let entries = manifests.iter().map(|manifest| manifest.entry()).collect();
        Ok(ListSkillsResult { next_cursor, ..ListSkillsResult::with_all_items(entries) })
    }

    /// Lists each `SKILL.md`. The other files are in manifests and directories.
    pub(crate) async fn list_resources(
        &self,
        request: ListRequest,
    ) -> Result<ListResourcesResult, ErrorData> {
        let (manifests, next_cursor) = self.manifests(request).await?;
        let resources = manifests.iter().filter_map(|it| Some(resource(it, it.file(SKILL_FILE)?))).collect();
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources) })
    }

    /// `uri` is that of a `SKILL.md`, spelled as its entry has it.
    pub(crate) async fn manifest(&self, uri: &str) -> Result<Arc<Manifest>, ErrorData> {
        let missing = || ErrorData::invalid_params(format!("there is no skill {}", quoted(uri)), None);
        let (skill, _) = self.locate(uri).ok_or_else(missing)?;
        let manifest = self.store.manifest(&self.served.table(), &skill).await;
        let manifest = manifest.map_err(|fault| fault.to_error(&skill, ErrorCode::INVALID_PARAMS))?;
        let is_its_own = manifest.file(SKILL_FILE).is_some_and(|file| file.resource.uri == uri);
        if is_its_own { Ok(manifest) } else { Err(missing()) }
    }

    pub(crate) async fn read_file(&self, uri: &str) -> Result<ReadResourceResult, ErrorData> {
        let missing = || ErrorData::resource_not_found(format!("there is no file {}", quoted(uri)), None);
        let (skill, path) = self.locate(uri).ok_or_else(missing)?;
        let bytes = self.store.file(&self.served.table(), &skill, &path).await;
        let bytes = bytes.map_err(|fault| fault.to_error(&skill, ErrorCode::RESOURCE_NOT_FOUND))?;
        Ok(ReadResourceResult::new(vec![contents(uri, &bytes.ok_or_else(missing)?)]))
    }

    pub(crate) async fn read_directory(
        &self,
        uri: &str,
        cursor: Option<&str>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let missing = || ErrorData::invalid_params(format!("there is no directory {}", quoted(uri)), None);
        let (skill, path) = self.locate(uri).ok_or_else(missing)?;
        let manifest = self.store.manifest(&self.served.table(), &skill).await;
        let manifest = manifest.map_err(|fault| fault.to_error(&skill, ErrorCode::INVALID_PARAMS))?;
        let children = children(&manifest, &path);
        if children.is_empty() {
            return Err(missing());
        }
        let page = page(&children, |(name, _)| name, cursor)?;
        let resources = page.items.iter().map(|(_, resource)| resource.clone()).collect();
        Ok(ListResourcesResult { next_cursor: page.next, ..ListResourcesResult::with_all_items(resources) })
    }

    /// An alias has no URI, so that each file has only one.
    fn locate(&self, uri: &str) -> Option<(Skill, String)> {
        let (name, path) = uri::parse(uri)?;
        Some((self.skill_named(&name)?, path))
    }

    fn skill_named(&self, name: &str) -> Option<Skill> {
        self.served.offered(name, Caller::Model).filter(|skill| skill.name() == name && !skill.is_computed())
    }

    /// Returns a page of them, and the cursor of the next.
    pub(crate) async fn manifests(
        &self,
        request: ListRequest,
    ) -> Result<(Vec<Arc<Manifest>>, Option<String>), ErrorData> {
        let table = self.served.table();
        let page = page(table.offered_to(Caller::Model), Skill::name, request.cursor.as_deref())?;
        let wanted = page.items.iter().filter(|skill| request.wants(skill));
        let skills: Vec<_> = wanted.filter_map(|skill| self.skill_named(skill.name())).collect();
        let mut outcomes: Vec<_> = skills.iter().map(|skill| self.store.recent(&table, skill)).collect();
        let unknown = skills.iter().zip(&mut outcomes).filter(|(_, outcome)| outcome.is_none());
        let reads = unknown
            .map(|(skill, outcome)| async { *outcome = Some(self.store.manifest(&table, skill).await) });
        stream::iter(reads.collect::<Vec<_>>()).buffer_unordered(READS_PER_PAGE).count().await;

        let (mut manifests, mut bytes) = (Vec::new(), 0);
        for (skill, outcome) in skills.iter().zip(outcomes) {
            let Some(Ok(manifest)) = outcome else { continue };
            bytes += manifest.weight();
            manifests.push(manifest);
            if bytes > PAGE_BYTES {
                return Ok((manifests, Some(cursor_after(skill.name()))));
            }
        }
        Ok((manifests, page.next))
    }
}

/// Returns what lies directly in a folder, sorted by name.
fn children<'a>(manifest: &'a Manifest, folder: &str) -> Vec<(&'a str, Resource)> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let mut children = BTreeMap::new();
    for file in &manifest.files {
        let Some(rest) = file.path.strip_prefix(&prefix) else { continue };
        match rest.split_once('/') {
            None => children.entry(rest).or_insert_with(|| resource(manifest, file)),
            Some((name, _)) => children.entry(name).or_insert_with(|| {
                let uri = uri::below(&manifest.root, &format!("{prefix}{name}"));
                Resource::new(uri, name).with_mime_type(DIRECTORY_MIME_TYPE)
            }),
        };
    }
    children.into_iter().collect()
}

fn resource(manifest: &Manifest, file: &File) -> Resource {
    let (uri, header) = (&file.resource.uri, &manifest.frontmatter);
    let mut resource = match file.path.as_str() {
        SKILL_FILE => Resource::new(uri, &header.name).with_description(&header.description),
        path => Resource::new(uri, path.rsplit('/').next().unwrap_or(path)),
    };
    resource.mime_type = media::media_type(&file.path).map(Into::into);
    resource.with_size(file.resource.size)
}

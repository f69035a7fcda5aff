//! Loading a skill: its entry, then its `SKILL.md`, checked against that entry.

use std::sync::Arc;

use rmcp::model::SKILL_MD;
use serde_json::{Map, Value, json};
use skillrack_sdk::{Document, Entry, ErrorKind, Result};

use super::Server;
use crate::header;
use crate::manifest::{Manifest, uri_within};
use crate::skill::{Content, Skill, is_skill_uri};

impl Server {
    /// Returns the entry for `uri`, whether or not the server lists it.
    pub(crate) fn find(&self, uri: &str) -> Result<Entry> {
        let skill = self.skill(uri)?;
        let offer = Arc::clone(&self.state.lock().offer);
        Ok(skill.entry(self.label(), offer.name_for(&skill)))
    }

    /// Fetches and checks a `SKILL.md`, and holds its entry for the reads that follow.
    pub(crate) fn load(&self, uri: &str) -> Result<Document> {
        let mut skill = self.current(uri)?;
        let bytes = match self.document(&skill) {
            // The skill may have changed since it was listed.
            Err(error) if matches!(error.kind(), ErrorKind::Failed | ErrorKind::NotFound) => {
                skill = self.newer(&skill)?.ok_or(error)?;
                self.document(&skill)?
            }
            outcome => outcome?,
        };
        let revision = skill.revision.clone();
        self.held.lock().hold(Arc::clone(&skill));
        if skill.content.manifest().is_none() {
            self.admit(&skill, SKILL_MD, &bytes)?;
        }
        Ok(Document::new(bytes).with_revision(revision))
    }

    /// Returns the skill at `uri` with its manifest, if it has one.
    pub(super) fn current(&self, uri: &str) -> Result<Arc<Skill>> {
        let skill = self.skill(uri)?;
        let Content::Resource(_) = skill.content else { return Ok(skill) };
        match self.fetch(&uri_within(uri, "_manifest")).map(|json| Manifest::from_fastmcp(uri, &json)) {
            Ok(Ok(manifest)) => Ok(Arc::new(skill.with_manifest(manifest))),
            Ok(Err(cause)) => {
                Err(self.error(ErrorKind::Failed, &format!("{uri} has a bad manifest: {cause}")))
            }
            // Older servers have no one code for a missing resource.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Failed) => Ok(skill),
            Err(error) => Err(error),
        }
    }

    /// Returns what is known of the skill at `uri`: from the listing, or else from the server.
    fn skill(&self, uri: &str) -> Result<Arc<Skill>> {
        let listed = || self.state.lock().offer.skills.get(uri).cloned();
        if let Some(skill) = listed() {
            return Ok(skill);
        }
        let session = self.session()?;
        match listed() {
            Some(skill) => Ok(skill),
            None if session.capabilities.supports_skills() && is_skill_uri(uri) => self.ask_for_entry(uri),
            None => Err(self.error(ErrorKind::NotFound, &format!("it has no skill {uri}"))),
        }
    }

    /// After a failed check, returns the skill's entry if that has changed, and tells the host.
    pub(super) fn newer(&self, skill: &Skill) -> Result<Option<Arc<Skill>>> {
        match skill.content {
            Content::WithManifest(_) | Content::Dynamic => {}
            // The listing says nothing of these files, so the host has nothing to learn.
            Content::Resource(_) => {
                let is_newer =
                    |it: &Arc<Skill>| it.content.manifest().is_some() && it.revision != skill.revision;
                return Ok(self.current(&skill.uri).ok().filter(is_newer));
            }
            Content::Prompt { .. } => return Ok(None),
        }
        let current = match self.ask_for_entry(&skill.uri) {
            Ok(current) if *current != *skill => Ok(current),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(error),
            // The failed check says more than a failed recovery would.
            _ => return Ok(None),
        };
        if let Ok(current) = &current
            && let Some(listed) = Arc::make_mut(&mut self.state.lock().offer).skills.get_mut(&skill.uri)
        {
            *listed = Arc::clone(current);
        }
        self.expire();
        self.state.lock().announced_at = None;
        self.context.changed();
        current.map(Some)
    }

    fn ask_for_entry(&self, uri: &str) -> Result<Arc<Skill>> {
        let mut answer = self.request("skills/get", json!({"uri": uri}), uri)?;
        let cause = match Skill::from_entry(answer.get_mut("skill").map(Value::take).unwrap_or_default()) {
            Ok(skill) if skill.uri == uri => return Ok(Arc::new(skill)),
            Ok(other) => format!("the server answered with {}", other.uri),
            Err(cause) => cause,
        };
        Err(self.error(ErrorKind::Failed, &format!("{uri} cannot be used: {cause}")))
    }

    fn document(&self, skill: &Skill) -> Result<Vec<u8>> {
        if let Content::Prompt { name, required_arguments } = &skill.content {
            let body = self.prompt_text(name, required_arguments)?;
            return Ok((header::synthesize(&skill.frontmatter) + &body).into_bytes());
        }
        let bytes = match skill.content.manifest() {
            Some(manifest) => self.fetch_verified(self.listed_file(manifest, skill, SKILL_MD)?)?,
            None => self.fetch(&skill.uri)?,
        };
        // The older convention lists no header to compare with.
        if !matches!(skill.content, Content::Resource(_)) {
            header::compare(&skill.frontmatter, &bytes).map_err(|cause| {
                self.error(ErrorKind::Failed, &format!("{} is refused: {cause}", skill.uri))
            })?;
        }
        Ok(bytes)
    }

    /// A source never sees a call's arguments, so the server renders the prompt around the host's
    /// placeholders for them.
    fn prompt_text(&self, name: &str, required_arguments: &[String]) -> Result<String> {
        let placeholder = |index| match required_arguments.len() {
            1 => "$ARGUMENTS".to_owned(),
            _ => format!("$ARGUMENTS[{index}]"),
        };
        let arguments = required_arguments.iter().enumerate();
        let arguments =
            Map::from_iter(arguments.map(|(index, name)| (name.clone(), placeholder(index).into())));
        let subject = format!("the prompt {name}");
        let answer = self.request("prompts/get", json!({"name": name, "arguments": arguments}), &subject)?;
        let messages = answer["messages"]
            .as_array()
            .ok_or_else(|| self.error(ErrorKind::Failed, &format!("{subject} has no messages")))?;
        let texts = messages.iter().map(|message| {
            let content = &message["content"];
            let text = content["text"].as_str().or(content["resource"]["text"].as_str());
            text.or(content["uri"].as_str()).unwrap_or("[content that is not text is left out]")
        });
        Ok(Vec::from_iter(texts).join("\n\n"))
    }
}

//! From a name to the one whole version of a skill that a call will use.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use skillrack_model::{SkillFile, read_skill};
use skillrack_render::escape_markup;
use skillrack_sdk::{Document, entry_fault};

use super::{Call, Session};
use crate::rack::{Catalog, Layer, Placed, Skill};
use crate::source::{read_document, read_record};
use crate::types::{Caller, Error, ErrorKind, Result};

/// A file that differs from its listing is taken as whole once it has stayed the same for this long.
const SETTLE: Duration = Duration::from_millis(25);
const MAX_REREADS: usize = 40;
/// No source may list a longer name, and an error quotes no more.
const MAX_NAME_CHARS: usize = 2048;

/// A skill with the very bytes that are judged and then used.
pub(super) struct Loaded {
    pub(super) skill: Skill,
    pub(super) document: Arc<Document>,
    pub(super) file: SkillFile,
    /// What the user should know about this call.
    pub(super) notes: Vec<String>,
}

impl Session {
    /// Does as [`skill`](Self::skill), and for a name that is not there, starts the sources that
    /// wait for a demand and asks each for a skill that it does not list.
    pub async fn find(&self, name: &str) -> Option<Skill> {
        if let Some(skill) = self.skill(name) {
            return Some(skill);
        }
        self.core().load_all().await;
        if let Some(skill) = self.skill(name) {
            return Some(skill);
        }
        let view = self.view();
        let layers =
            view.snapshot.layers.iter().filter(|it| it.listed.is_some() && it.placement.disabled.is_none());
        let found = join_all(layers.map(|layer| unlisted(layer, name)).collect::<Vec<_>>()).await;
        found.into_iter().flatten().next().map(|placed| view.judged(self, |judge| judge.skill(&placed)))
    }

    /// Returns the names that `name` may be a slip for, among the skills that `caller` may invoke.
    pub fn near_names(&self, name: &str, caller: Caller) -> Vec<String> {
        let skills = self.skills();
        Catalog::near_names(
            name,
            skills.iter().filter(|it| it.is_offered_to(caller)).map(|skill| &skill.placed),
        )
    }

    pub(super) async fn load(&self, call: &Call) -> Result<Loaded> {
        let mut skill = self.resolve(call).await?;
        let document = match self.read(&skill).await {
            // The listing is behind its source, and a reload settles which version is in force.
            Err(error) if matches!(error.kind(), ErrorKind::Stale | ErrorKind::NotFound) => {
                self.core().reload().await;
                skill = self.resolve(call).await?;
                self.read(&skill).await?
            }
            outcome => outcome?,
        };
        let file = parse(&skill, &document)?;
        self.check_header(&skill, &file.header, call.caller)?;
        let notes = self.core().snapshot().check_sources(skill.layer().mounted.mount.priority)?;
        Ok(Loaded { skill, document, file, notes })
    }

    async fn resolve(&self, call: &Call) -> Result<Skill> {
        if call.name.is_empty() || call.name.chars().nth(MAX_NAME_CHARS).is_some() {
            let message = format!("a skill's name has 1 to {MAX_NAME_CHARS} characters");
            return Err(Error::new(ErrorKind::InvalidName, message));
        }
        let found = self.find(&call.name).await.filter(|skill| !skill.dormant || call.caller == Caller::User);
        let Some(skill) = found else {
            self.core().snapshot().check_sources(i32::MAX)?;
            let near: Vec<_> =
                self.near_names(&call.name, call.caller).iter().map(|it| format!("`{it}`")).collect();
            let error = Error::new(
                ErrorKind::UnknownSkill,
                format!("there is no skill `{}`", escape_markup(&call.name)),
            );
            return Err(
                error.with_hint((!near.is_empty()).then(|| format!("did you mean {}?", near.join(" or "))))
            );
        };
        skill.check_bars(call.caller)?;
        // A remote skill that may not be called is not even fetched.
        if skill.path().is_none() {
            self.check_header(&skill, skill.header(), call.caller)?;
        }
        Ok(skill)
    }

    /// `header` may be newer than the listed one.
    fn check_header(&self, skill: &Skill, header: &crate::types::Header, caller: Caller) -> Result<()> {
        let is_asked_for = header.user_invocable && self.0.state.lock().turn.mentioned.contains(skill.name());
        skill.check_header(header, if is_asked_for { Caller::User } else { caller })?;
        let flag = header.flag().filter(|flag| Some(*flag) != skill.header().flag());
        let bar = flag.and_then(|flag| self.view().judged(self, |judge| judge.flag(Some(flag))));
        bar.map_or(Ok(()), |bar| Err(skill.refusal(ErrorKind::DisabledByFlag, bar)))
    }

    /// Returns the version in force.
    pub(super) async fn read(&self, skill: &Skill) -> Result<Arc<Document>> {
        let (layer, entry) = (skill.layer(), skill.entry());
        if let Some(held) = layer.held(&entry.key) {
            return Ok(held.clone());
        }
        let stale =
            |cause: &str| Error::new(ErrorKind::Stale, format!("cannot read `{}`: {cause}", skill.name()));
        let mut document = match fetch(skill).await {
            Ok(document) if layer.accepts(&skill.placed.record, &document) => document,
            Err(error) if !layer.has_refused(&entry.key) => return Err(error),
            _ => return Err(stale("it has changed, and no `ConfigChange` hook has accepted that")),
        };
        if entry.path.is_none() || entry.volatile || document.revision == entry.revision {
            return Ok(Arc::new(document));
        }
        for _ in 0..MAX_REREADS {
            tokio::time::sleep(SETTLE).await;
            let again = fetch(skill).await?;
            if again == document && !again.bytes.is_empty() {
                return Ok(Arc::new(document));
            }
            document = again;
        }
        Err(stale("it is still being written"))
    }
}

async fn fetch(skill: &Skill) -> Result<Document> {
    let key = skill.entry().key.clone();
    let document = skill.layer().mounted.call(move |source| read_document(source, &key)).await;
    document.map_err(|cause| Error::from_source(format_args!("read `{}`", skill.name()), &cause))
}

pub(super) fn parse(skill: &Skill, document: &Document) -> Result<SkillFile> {
    read_skill(&document.bytes).map_err(|fault| {
        let kind = if fault.code == "too-large" { ErrorKind::TooLarge } else { ErrorKind::SourceFailed };
        Error::new(kind, format!("cannot read `{}`: {}", skill.name(), fault.message)).with_hint(fault.hint)
    })
}

async fn unlisted(layer: &Arc<Layer>, name: &str) -> Option<Placed> {
    let wanted = name.to_owned();
    let record = layer.mounted.call(move |source| {
        let entry = source.find(&wanted)?.filter(|entry| entry_fault(entry).is_none());
        Ok(entry.and_then(|entry| read_record(source, entry).ok()))
    });
    let record =
        record.await.inspect_err(|cause| tracing::debug!("cannot look for `{name}`: {cause}")).ok()??;
    // Its own name is an alias, so that rules and overrides on that name reach it.
    let placed = Placed {
        name: name.into(),
        aliases: vec![record.name.clone()],
        record: Arc::new(record),
        layer: layer.clone(),
        loss: None,
    };
    (!layer.has_refused(&placed.record.entry.key)).then_some(placed)
}

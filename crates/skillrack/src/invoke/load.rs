//! From a name to the one whole version of a skill that a call will use.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use skillrack_catalog::Record;
use skillrack_model::{SkillFile, read_skill};
use skillrack_permission::SkillNames;
use skillrack_render::escape_markup;
use skillrack_sdk::{Document, entry_fault};

use super::{Call, template};
use crate::hooks::HookVerdict;
use crate::policy::{Capabilities, Effects, SkillCall, Standing};
use crate::rack::{Catalog, Layer, Placed, Skill};
use crate::settings::{project_root, trust_hint};
use crate::source::{Lease, read_document, read_record};
use crate::state::{Conversation, Permissions, View};
use crate::types::{Caller, Decision, Error, ErrorKind, Header, Result};

/// A file that differs from its listing is taken as whole once it has stayed the same for this long.
const SETTLE: Duration = Duration::from_millis(25);
const MAX_REREADS: usize = 40;
/// No source may list a longer name, and an error quotes no more.
const MAX_NAME_CHARS: usize = 2048;
/// How often a call looks its name up again because the source was replaced under it.
const MAX_REPLACEMENTS: usize = 16;
const MAX_FORK_DEPTH: usize = 8;

/// A skill with the very bytes that are judged and then used, and the snapshot that they are judged under.
pub(super) struct Loaded {
    pub(super) view: View,
    pub(super) skill: Skill,
    pub(super) document: Arc<Document>,
    pub(super) file: SkillFile,
    pub(super) capabilities: Capabilities,
    pub(super) effects: Effects,
    /// For the user, the missing sources that might have had a skill of this name.
    pub(super) source_notes: Vec<String>,
    /// Keeps an isolated library's build running until the call is over, so that an upgrade fails no call.
    _lease: Option<Arc<Lease>>,
}

impl Loaded {
    /// Finds and reads a skill, and refuses one that is not for this caller.
    pub(super) async fn for_call(conversation: &Conversation, call: &Call) -> Result<Self> {
        let (mut replacements, mut has_reloaded) = (0, false);
        let (view, skill, document, lease) = loop {
            let (view, skill) = resolve(conversation, call).await?;
            let instance = skill.layer().mounted.instance.clone();
            let lease = instance.provider.is_isolated.then(|| instance.lease());
            if matches!(lease, Some(None)) && replacements < MAX_REPLACEMENTS {
                replacements += 1;
                continue;
            }
            match read(&skill).await {
                // Its source has been replaced since, and the snapshot already has the next.
                Err(_) if instance.is_closed() && replacements < MAX_REPLACEMENTS => {
                    replacements += 1;
                }
                // The listing is behind its source, and a reload settles which version is in force.
                Err(error)
                    if matches!(error.kind(), ErrorKind::Stale | ErrorKind::NotFound) && !has_reloaded =>
                {
                    conversation.core().reload().await;
                    has_reloaded = true;
                }
                outcome => break (view, skill, outcome?, lease.flatten()),
            }
        };
        let mut loaded = Self::new(conversation, view, skill.clone(), document)?;
        loaded._lease = lease;
        check_header(conversation, &loaded.view, &skill, &loaded.file.header, call.caller)?;
        loaded.source_notes = loaded.view.snapshot.check_sources(skill.layer().mounted.mount.priority)?;
        loaded.check_fork_chain(&conversation.options.fork_chain)?;
        Ok(loaded)
    }

    pub(super) fn new(
        conversation: &Conversation,
        view: View,
        mut skill: Skill,
        document: Arc<Document>,
    ) -> Result<Self> {
        let file = parse(&skill, &document)?;
        // Whoever is shown the skill must see the version that runs, not the one that was listed.
        if document.revision != skill.revision() {
            let mut entry = skill.entry().clone();
            entry.revision.clone_from(&document.revision);
            skill.placed.record = Arc::new(Record::new(entry, file.header.clone(), file.diagnostics.clone()));
        }
        let capabilities = conversation.capabilities(&view.snapshot, &skill);
        let effects = capabilities.effects(&file.header);
        Ok(Self {
            view,
            skill,
            document,
            file,
            capabilities,
            effects,
            source_notes: Vec::new(),
            _lease: None,
        })
    }

    pub(super) fn check_trust(&self, conversation: &Conversation) -> Result<()> {
        let Self { skill, file, capabilities, effects, .. } = self;
        if capabilities.standing != Standing::Untrusted {
            return Ok(());
        }
        let has_commands = !template(skill, file)?.commands().is_empty();
        let Some(need) = capabilities.needs_trust(effects, has_commands) else { return Ok(()) };
        let error = skill
            .refusal(ErrorKind::UntrustedProject, format_args!("it {need}, and its project is not trusted"));
        let cwd = conversation.rack.cwd();
        let holder = skill.path().and_then(|path| cwd.ancestors().find(|folder| path.starts_with(folder)));
        Err(error.with_hint(trust_hint(project_root(holder.unwrap_or(cwd)))))
    }

    /// Says whether the call may go ahead, and settles the effects that it would have.
    pub(super) fn decide(
        &mut self,
        conversation: &Conversation,
        call: &Call,
        by_hook: Option<HookVerdict>,
    ) -> Decision {
        let (name, aliases) =
            (self.skill.name(), self.skill.aliases().map(str::to_owned).collect::<Vec<_>>());
        let names = SkillNames { name, aliases: &aliases, called_as: &call.name };
        let by_rule =
            Permissions::new(conversation, &self.view.snapshot).policy().skill(names).map(Decision::of);
        let facts = SkillCall { name, caller: call.caller, header: &self.file.header, by_rule, by_hook };
        let (decision, effects) = facts.decide(&self.capabilities, std::mem::take(&mut self.effects));
        self.effects = effects;
        decision
    }

    fn check_fork_chain(&self, chain: &[String]) -> Result<()> {
        let refusal = |cause: &str| Err(self.skill.refusal(ErrorKind::ForkFailed, cause));
        if !self.effects.is_fork {
            Ok(())
        } else if chain.iter().any(|name| name == self.skill.name()) {
            refusal("this is its own fork, so carry out its instructions here")
        } else if chain.len() >= MAX_FORK_DEPTH {
            refusal(&format!("forks are already {MAX_FORK_DEPTH} deep"))
        } else {
            Ok(())
        }
    }
}

/// Looks a name up, and if it is not there, starts the sources that wait for a demand and asks each for a
/// skill that it does not list. Also returns the view in which it was found.
pub(crate) async fn find(conversation: &Conversation, name: &str) -> (View, Option<Skill>) {
    let mut view = conversation.view();
    if view.get(name).is_none() {
        conversation.core().load_all().await;
        view = conversation.view();
    }
    if let Some(skill) = view.skill(conversation, name) {
        return (view, Some(skill));
    }
    let layers =
        view.snapshot.layers.iter().filter(|it| it.listed.is_some() && it.placement.disabled.is_none());
    let found = join_all(layers.map(|layer| unlisted(layer, name)).collect::<Vec<_>>()).await;
    let skill = view.skills_of(conversation, found.iter().flatten().take(1)).pop();
    (view, skill)
}

pub(crate) fn near_names(conversation: &Conversation, name: &str, caller: Caller) -> Vec<String> {
    let skills = conversation.view().skills(conversation);
    Catalog::near_names(name, skills.iter().filter(|it| it.is_offered_to(caller)).map(|skill| &skill.placed))
}

async fn resolve(conversation: &Conversation, call: &Call) -> Result<(View, Skill)> {
    if call.name.is_empty() || call.name.chars().nth(MAX_NAME_CHARS).is_some() {
        let message = format!("a skill's name has 1 to {MAX_NAME_CHARS} characters");
        return Err(Error::new(ErrorKind::InvalidName, message));
    }
    let (view, found) = find(conversation, &call.name).await;
    let Some(skill) = found.filter(|skill| !skill.dormant || call.caller == Caller::User) else {
        view.snapshot.check_sources(i32::MAX)?;
        let near: Vec<_> =
            near_names(conversation, &call.name, call.caller).iter().map(|it| format!("`{it}`")).collect();
        let error =
            Error::new(ErrorKind::UnknownSkill, format!("there is no skill `{}`", escape_markup(&call.name)));
        return Err(
            error.with_hint((!near.is_empty()).then(|| format!("did you mean {}?", near.join(" or "))))
        );
    };
    skill.check_restrictions(call.caller)?;
    // A remote skill that may not be called is not even fetched.
    if skill.path().is_none() {
        check_header(conversation, &view, &skill, skill.header(), call.caller)?;
    }
    Ok((view, skill))
}

/// `header` may be newer than the listed one.
fn check_header(
    conversation: &Conversation,
    view: &View,
    skill: &Skill,
    header: &Header,
    caller: Caller,
) -> Result<()> {
    let is_asked_for =
        header.user_invocable && conversation.state.lock().turn.mentioned.contains(skill.name());
    skill.check_header(header, if is_asked_for { Caller::User } else { caller })?;
    let flag = header.flag().filter(|flag| Some(*flag) != skill.header().flag());
    let restriction = flag.and_then(|flag| view.judged(conversation, |judge| judge.flag(Some(flag))));
    restriction.map_or(Ok(()), |restriction| Err(skill.refusal(ErrorKind::DisabledByFlag, restriction)))
}

/// Returns the version in force.
pub(crate) async fn read(skill: &Skill) -> Result<Arc<Document>> {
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

async fn fetch(skill: &Skill) -> Result<Document> {
    let key = skill.entry().key.clone();
    let document = skill.call_source(move |source| read_document(source, &key)).await;
    document.map_err(|cause| Error::from_source(format_args!("read `{}`", skill.name()), &cause))
}

pub(super) fn parse(skill: &Skill, document: &Document) -> Result<SkillFile> {
    let mut file = read_skill(&document.bytes).map_err(|fault| {
        let kind = if fault.code == "too-large" { ErrorKind::TooLarge } else { ErrorKind::SourceFailed };
        Error::new(kind, format!("cannot read `{}`: {}", skill.name(), fault.message)).with_hint(fault.hint)
    })?;
    // The listing has reported what is wrong with the sidecar.
    Record::apply_sidecar(skill.entry(), &mut file.header);
    Ok(file)
}

async fn unlisted(layer: &Arc<Layer>, name: &str) -> Option<Placed> {
    let wanted = name.to_owned();
    // The namespace of a remote name says which server is asked.
    let origin = name.split_once(':').map(|(namespace, _)| namespace);
    let record = layer.mounted.call_for(origin, move |source| {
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

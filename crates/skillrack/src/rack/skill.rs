//! One skill, as one session sees it.

use std::fmt;
use std::path::{Path, PathBuf};

use skillrack_catalog::Loss;
use skillrack_sdk::{Entry, Kind};

use super::{Layer, Placed};
use crate::source::HostSkill;
use crate::types::{Caller, Diagnostic, Error, ErrorKind, Header, Trust};

/// One skill, as one session saw it at one moment. Cheap to clone.
#[derive(Clone)]
pub struct Skill {
    pub(crate) placed: Placed,
    pub(crate) dormant: bool,
    /// What settings, flags and rules hold against it.
    pub(crate) restrictions: Vec<Restriction>,
}

/// Whether a skill is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It answers to its name.
    Active,
    /// It has `paths`, and no file that matches has been touched. Only the user can invoke it.
    Dormant,
    /// Another skill has its name, or is the same file.
    Shadowed,
    /// A setting, a flag or the host has turned it off.
    Disabled,
}

/// Something outside a skill that restricts it.
#[derive(Clone, Debug)]
pub(crate) enum Restriction {
    Flag(String),
    Host,
    Off(PathBuf),
    UserOnly(PathBuf),
    NameOnly(PathBuf),
    Denied { cause: String, binds_user: bool },
}

impl Status {
    /// Returns `active`, `dormant`, `shadowed` or `disabled`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Dormant => "dormant",
            Self::Shadowed => "shadowed",
            Self::Disabled => "disabled",
        }
    }
}

impl Skill {
    /// Returns the name that invokes it, with any namespace.
    pub fn name(&self) -> &str {
        &self.placed.name
    }

    /// Returns the other names that invoke it.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.placed.aliases.iter().map(|alias| &**alias)
    }

    /// Returns the alias that the listing shows.
    pub fn alias(&self) -> Option<&str> {
        self.placed.shown_alias()
    }

    /// Returns its header.
    pub fn header(&self) -> &Header {
        &self.placed.record.header
    }

    /// Returns the id of its provider, such as `user`.
    pub fn source(&self) -> &str {
        &self.layer().mounted.instance.provider.description.id
    }

    /// Returns the name of its mount.
    pub fn mount(&self) -> &str {
        &self.layer().mounted.name
    }

    /// Returns where its source got it: a server, a repository, a plugin.
    pub fn origin(&self) -> Option<&str> {
        self.entry().origin.as_deref()
    }

    /// Returns what its mount lets it do.
    pub fn trust(&self) -> Trust {
        self.layer().mounted.mount.trust
    }

    /// Returns its file, if that is on this machine.
    pub fn path(&self) -> Option<&Path> {
        self.entry().path.as_deref()
    }

    /// Returns the folder of its other files, if that is on this machine.
    pub fn folder(&self) -> Option<&Path> {
        self.entry().folder.as_deref()
    }

    /// Whether it is a legacy command rather than a `SKILL.md`.
    pub fn is_command(&self) -> bool {
        self.entry().kind == Kind::Command
    }

    /// Returns a text that changes whenever its file does.
    pub fn revision(&self) -> &str {
        &self.entry().revision
    }

    /// Whether its text may differ at every read, whatever its revision.
    pub fn is_volatile(&self) -> bool {
        self.entry().volatile
    }

    /// Whether its body is [computed](HostSkill::computed) for each call, and so is not in its file.
    pub fn is_computed(&self) -> bool {
        self.host_skill().is_some_and(|skill| skill.compute.is_some())
    }

    /// Returns what reading its header found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.placed.record.diagnostics
    }

    /// Returns whether it is in use.
    pub fn status(&self) -> Status {
        match self.placed.loss.as_deref() {
            Some(Loss::Disabled(_)) => Status::Disabled,
            Some(_) => Status::Shadowed,
            None if self.restrictions.iter().any(Restriction::disables) => Status::Disabled,
            None if self.dormant => Status::Dormant,
            None => Status::Active,
        }
    }

    /// Whether its header, the settings and the rules let `caller` invoke it, while it is active.
    pub fn is_invocable_by(&self, caller: Caller) -> bool {
        header_allows(self.header(), caller)
            && !self.restrictions.iter().any(|restriction| restriction.binds(caller))
    }

    /// Whether `caller` may invoke it now.
    pub fn is_offered_to(&self, caller: Caller) -> bool {
        self.placed.loss.is_none()
            && (!self.dormant || caller == Caller::User)
            && self.is_invocable_by(caller)
    }

    /// Says, a sentence each, whatever keeps it from being active, invocable by all and listed in full.
    pub fn causes(&self) -> Vec<String> {
        let loss = self.placed.loss.as_deref().map(|loss| match loss {
            Loss::Name(record, layer) => {
                let place = record.entry.path.as_ref().map(|path| format!(" at {}", path.display()));
                format!(
                    "the name goes to the skill from `{}`{}",
                    layer.mounted.name,
                    place.unwrap_or_default()
                )
            }
            Loss::SameFile(name) => format!("the same file is loaded as `{name}`"),
            Loss::Disabled(reason) => reason.to_string(),
        });
        let dormant = self.dormant.then(|| {
            format!("it sleeps until a file that matches {} is touched", self.header().paths.join(", "))
        });
        let refused =
            [Caller::User, Caller::Model].into_iter().filter(|it| !header_allows(self.header(), *it));
        let by_header = refused.map(|caller| header_refusal(self.entry(), caller).1.to_owned());
        loss.into_iter()
            .chain(self.restrictions.iter().map(Restriction::to_string))
            .chain(dormant)
            .chain(by_header)
            .collect()
    }

    /// Refuses a call that a setting, a flag or a rule bars.
    pub(crate) fn check_restrictions(&self, caller: Caller) -> Result<(), Error> {
        let Some(restriction) = self.restrictions.iter().find(|restriction| restriction.binds(caller)) else {
            return Ok(());
        };
        let kind = match restriction {
            Restriction::Flag(_) | Restriction::Host => ErrorKind::DisabledByFlag,
            Restriction::Denied { .. } => ErrorKind::PermissionDenied,
            Restriction::Off(_) | Restriction::UserOnly(_) | Restriction::NameOnly(_) => {
                ErrorKind::DisabledByOverride
            }
        };
        let hint = match restriction {
            Restriction::Flag(flag) => {
                Some(format!("set \"{flag}\": true under \"flags\" in skillrack's config.json"))
            }
            _ => None,
        };
        Err(self.refusal(kind, restriction).with_hint(hint))
    }

    /// Refuses a call that `header`, which may be newer than the listed one, does not take.
    pub(crate) fn check_header(&self, header: &Header, caller: Caller) -> Result<(), Error> {
        let (kind, cause) = header_refusal(self.entry(), caller);
        if header_allows(header, caller) { Ok(()) } else { Err(self.refusal(kind, cause)) }
    }

    pub(crate) fn refusal(&self, kind: ErrorKind, cause: impl fmt::Display) -> Error {
        Error::new(kind, format!("cannot invoke `{}`: {cause}", self.name()))
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.placed.record.entry
    }

    pub(crate) fn host_skill(&self) -> Option<&HostSkill> {
        self.layer().mounted.mount.host_skills.get(&self.entry().key)
    }

    pub(crate) fn layer(&self) -> &Layer {
        &self.placed.layer
    }

    /// Calls its source. Where a remote source has several origins, such as servers, each has a share of the calls.
    pub(crate) async fn call_source<T: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn skillrack_sdk::SkillSource) -> skillrack_sdk::Result<T> + Send + 'static,
    ) -> skillrack_sdk::Result<T> {
        let (layer, origin) = (self.layer(), self.entry().origin.as_deref());
        let shares_its_source = self.trust() == Trust::Remote
            && layer.records.iter().any(|record| record.entry.origin.as_deref() != origin);
        layer.mounted.call_for(origin.filter(|_| shares_its_source), call).await
    }
}

fn header_allows(header: &Header, caller: Caller) -> bool {
    match caller {
        Caller::User => header.user_invocable,
        Caller::Model => !header.disable_model_invocation,
    }
}

fn header_refusal(entry: &Entry, caller: Caller) -> (ErrorKind, &'static str) {
    match caller {
        Caller::User => {
            (ErrorKind::UserInvocationDisabled, "its header keeps it from the user (`user-invocable`)")
        }
        Caller::Model if entry.sidecar.as_ref().is_some_and(|it| it.openai_yaml.is_some()) => (
            ErrorKind::ModelInvocationDisabled,
            "its header (`disable-model-invocation`) or its agents/openai.yaml keeps it from the model",
        ),
        Caller::Model => (
            ErrorKind::ModelInvocationDisabled,
            "its header keeps it from the model (`disable-model-invocation`)",
        ),
    }
}

impl Restriction {
    fn disables(&self) -> bool {
        matches!(self, Self::Flag(_) | Self::Host | Self::Off(_))
    }

    fn binds(&self, caller: Caller) -> bool {
        match self {
            Self::Flag(_) | Self::Host | Self::Off(_) => true,
            Self::UserOnly(_) => caller == Caller::Model,
            Self::NameOnly(_) => false,
            Self::Denied { binds_user, .. } => *binds_user || caller == Caller::Model,
        }
    }
}

impl fmt::Display for Restriction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, effect) = match self {
            Self::Flag(flag) => return write!(formatter, "its flag `{flag}` is off"),
            Self::Host => return formatter.write_str("the host has turned it off"),
            Self::Denied { cause, .. } => return write!(formatter, "it is denied by {cause}"),
            Self::Off(file) => (file, "turns it off"),
            Self::UserOnly(file) => (file, "keeps it from the model"),
            Self::NameOnly(file) => (file, "lists only its name"),
        };
        write!(formatter, "`skillOverrides` in {} {effect}", file.display())
    }
}

impl fmt::Debug for Skill {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Skill")
            .field("name", &self.name())
            .field("mount", &self.mount())
            .field("status", &self.status())
            .finish_non_exhaustive()
    }
}

//! What a session remembers, as plain data that can be saved.

mod approval;
mod calls;
mod conversation;
mod invoked;
mod options;
mod permissions;
mod saved;
mod touched;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use approval::{ApprovalRequest, Approver, Subject};
pub(crate) use calls::{Calls, HookResults, Question};
pub(crate) use conversation::{Callbacks, Conversation};
pub(crate) use invoked::{
    InvokedSkill, LoadedPrompt, RegisteredHook, SkillFolder, SkillId, SkillRules, Variables,
};
pub(crate) use options::Options;
use parking_lot::Mutex;
pub(crate) use permissions::{Permissions, own_folders};
pub(crate) use saved::Saved;
use serde::{Deserialize, Serialize};
pub(crate) use touched::{Touched, touch};
pub(crate) use view::View;

use crate::hooks::Once;
use crate::policy::{RemoteGate, RemoteVersion};
use crate::rack::Skill;
use crate::types::{Effort, Trust, stored};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct State {
    pub(crate) turn: Turn,
    /// The latest invocation of each name, oldest first.
    pub(crate) skills: Vec<InvokedSkill>,
    pub(crate) approved: Approved,
    pub(crate) exported: Exported,
    /// The settings' `once` hooks by their identity, since each reload makes them anew. Forks share this.
    #[serde(with = "shared")]
    pub(crate) once_hooks: Arc<Mutex<BTreeMap<String, Arc<Once>>>>,
}

/// The variables that `SessionStart` hooks have given to later commands.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Exported {
    /// The hooks' identities. One value may build on another, so all end when any hook leaves the settings.
    pub(crate) hooks: BTreeSet<String>,
    pub(crate) variables: BTreeMap<String, String>,
}

/// What ends with the turn.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Turn {
    pub(crate) rules: Vec<SkillRules>,
    #[serde(with = "stored::effort")]
    pub(crate) effort: Option<Effort>,
    /// The skills that the user's message names.
    pub(crate) mentioned: BTreeSet<String>,
    pub(crate) calls: Calls,
}

/// What the user has approved for the rest of the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Approved {
    /// Each names one skill's exact content.
    pub(crate) skills: BTreeSet<String>,
    pub(crate) rules: Vec<ApprovedRule>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ApprovedRule {
    pub(crate) rule: String,
    /// The name and digest of the skill whose command it was approved for. It holds for that content alone.
    #[serde(deserialize_with = "stored::present")]
    pub(crate) for_skill: Option<(String, String)>,
}

/// What a yes for the session leaves behind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LastingApproval {
    pub(crate) approved: Approved,
    pub(crate) remote: Vec<RemoteVersion>,
}

impl Approved {
    pub(crate) fn has_rules_for(&self, skill: &str) -> bool {
        self.rules.iter().filter_map(|rule| rule.for_skill.as_ref()).any(|(name, _)| name == skill)
    }

    fn add(&mut self, other: &Self) {
        self.skills.extend(other.skills.iter().cloned());
        self.rules.retain(|rule| !other.rules.contains(rule));
        self.rules.extend(other.rules.iter().cloned());
    }
}

impl LastingApproval {
    pub(crate) fn add(&mut self, other: &Self) {
        self.approved.add(&other.approved);
        self.remote.extend(other.remote.iter().cloned());
    }
}

impl State {
    pub(crate) fn remote_gate(&self) -> RemoteGate {
        let gating = self.skills.iter().filter_map(|skill| {
            let prompt = skill.prompt.as_ref().filter(|prompt| prompt.gates_commands)?;
            Some(RemoteVersion { name: skill.id.name.clone(), revision: prompt.revision.clone() })
        });
        let mut versions: Vec<_> = gating.collect();
        versions.sort_unstable();
        RemoteGate(versions)
    }

    /// Returns the version of a remote skill that the model was given, under this name or else another.
    pub(crate) fn revision_in_context(&self, skill: &Skill) -> Option<String> {
        let same = self.skills.iter().filter(|it| it.prompt.is_some() && it.id.is_of(skill));
        let prompt = same.max_by_key(|it| it.id.name == skill.name())?.prompt.as_ref()?;
        (skill.trust() == Trust::Remote).then(|| prompt.revision.clone())
    }

    pub(crate) fn approve_for_session(&mut self, lasting: &LastingApproval) {
        self.approved.add(&lasting.approved);
        for skill in &mut self.skills {
            let Some(prompt) = &mut skill.prompt else { continue };
            if lasting.remote.iter().any(|it| it.name == skill.id.name && it.revision == prompt.revision) {
                // A generated text may differ under the same revision.
                prompt.gates_commands &= prompt.is_volatile;
            }
        }
    }

    /// Puts an invocation in force, and says whether the model already has its body.
    pub(crate) fn add_invocation(
        &mut self,
        skill: InvokedSkill,
        rules: SkillRules,
        effort: Option<Effort>,
    ) -> bool {
        self.turn.rules.retain(|known| *known != rules);
        self.turn.rules.extend((!rules.is_empty()).then_some(rules));
        self.turn.effort = effort.or(self.turn.effort);
        let earlier = self.skills.extract_if(.., |earlier| earlier.id.name == skill.id.name).last();
        let body = |skill: &InvokedSkill| skill.prompt.as_ref().and_then(|prompt| prompt.body_digest.clone());
        let is_repeat = earlier.is_some_and(|earlier| body(&earlier) == body(&skill));
        self.skills.push(skill);
        is_repeat
    }

    /// Points a skill's hooks and rules at the folder into which its files have been extracted again.
    pub(crate) fn move_files(&mut self, name: &str, folder: SkillFolder) {
        let Some(skill) = self.skills.iter_mut().find(|skill| skill.id.name == name) else { return };
        let path = folder.path.as_deref().map(|path| path.to_string_lossy().into_owned()).unwrap_or_default();
        let of_rules =
            self.turn.rules.iter_mut().filter(|rules| rules.skill == skill.id).map(SkillRules::variables_mut);
        for (_, value) in
            of_rules.chain([&mut skill.variables]).flatten().filter(|(name, _)| name == "CLAUDE_SKILL_DIR")
        {
            value.clone_from(&path);
        }
        skill.folder = folder;
    }

    /// Returns a fork's first state. It keeps these restrictions, and none of these grants.
    pub(crate) fn for_fork(&self) -> Self {
        let mut state = self.clone();
        let rules = self.turn.rules.iter().map(SkillRules::removals_only).collect();
        state.turn = Turn { rules, effort: self.turn.effort, ..Turn::default() };
        for skill in &mut state.skills {
            // A remote skill may have written the fork's arguments, so it still gates commands.
            let gating = skill.prompt.take().filter(|prompt| prompt.gates_commands);
            skill.prompt = gating.map(|prompt| LoadedPrompt { body_digest: None, ..prompt });
        }
        state
    }
}

mod shared {
    use std::sync::Arc;

    use parking_lot::Mutex;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(super) fn serialize<S: Serializer, T: Serialize>(
        value: &Arc<Mutex<T>>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        value.lock().serialize(serializer)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
        deserializer: D,
    ) -> Result<Arc<Mutex<T>>, D::Error> {
        Ok(Arc::new(Mutex::new(T::deserialize(deserializer)?)))
    }
}

//! What an invocation leaves in a session. It names its skill and holds nothing of the rack, so that it can
//! be saved, and keeps no source open.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use skillrack_files::ExtractedFolder;
use skillrack_permission::{Origin, Rule, RuleError, Rules};

use crate::hooks::{self, ActiveHook, Once, value_of};
use crate::rack::{Skill, Snapshot};
use crate::types::{Hook, Owner, Sandbox, SandboxScope, SkillPlace, Trust, stored};

/// Of two with one name, the later counts.
pub(crate) type Variables = Vec<(String, String)>;

/// Enough of a skill to find it again, and to judge it under a later policy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SkillId {
    pub(crate) name: String,
    pub(crate) mount: String,
    pub(crate) key: String,
    pub(crate) trust: Trust,
    /// That of its mount's sandbox, which holds even once the mount has gone.
    #[serde(deserialize_with = "stored::present")]
    pub(crate) sandbox: Option<SandboxScope>,
    #[serde(with = "stored::path")]
    pub(crate) path: Option<PathBuf>,
}

impl SkillId {
    pub(crate) fn of(skill: &Skill) -> Self {
        Self {
            name: skill.name().to_owned(),
            mount: skill.mount().to_owned(),
            key: skill.entry().key.clone(),
            trust: skill.trust(),
            sandbox: skill.layer().mounted.mount.sandbox.as_ref().map(|sandbox| sandbox.scope),
            path: skill.path().map(Into::into),
        }
    }

    /// Returns its mount's sandbox of today, unless that of its invocation was stricter.
    pub(crate) fn sandbox_in(&self, snapshot: &Snapshot) -> Option<Sandbox> {
        let mounted = snapshot.plan.mounted.iter().find(|it| it.name == self.mount);
        let today = mounted.and_then(|it| it.mount.sandbox.clone());
        self.sandbox.map(Sandbox::of).into_iter().chain(today).reduce(Sandbox::combined_with)
    }

    pub(crate) fn is_of(&self, skill: &Skill) -> bool {
        self.mount == skill.mount() && self.key == skill.entry().key
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct InvokedSkill {
    pub(crate) id: SkillId,
    pub(crate) folder: SkillFolder,
    pub(crate) variables: Variables,
    pub(crate) hooks: Vec<RegisteredHook>,
    /// Present while the model has its text.
    #[serde(deserialize_with = "stored::present")]
    pub(crate) prompt: Option<LoadedPrompt>,
}

/// Where a skill's other files are on this machine, if anywhere.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SkillFolder {
    #[serde(with = "stored::path")]
    pub(crate) path: Option<PathBuf>,
    /// An extracted folder ends with its process, so restoring makes it again.
    pub(crate) is_extracted: bool,
    /// Keeps the extracted files on disk.
    #[serde(skip)]
    pub(crate) lease: Option<Arc<ExtractedFolder>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RegisteredHook {
    #[serde(with = "hooks::written")]
    pub(crate) hook: Hook,
    pub(crate) spent: Arc<Once>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LoadedPrompt {
    pub(crate) revision: String,
    /// Of the body and the folder. There is none in a fork, whose model has not seen them.
    pub(crate) body_digest: Option<String>,
    /// It is remote and the user has not approved it, so the model's commands need approval.
    pub(crate) gates_commands: bool,
    pub(crate) is_volatile: bool,
}

impl InvokedSkill {
    /// Whether the hook names the skill's folder, and that could not be extracted again.
    pub(crate) fn lacks_files_for(&self, hook: &Hook) -> bool {
        let names_folder = || {
            let text = hooks::written::as_written(hook).to_string();
            ["CLAUDE_SKILL_DIR", "CLAUDE_PLUGIN_ROOT"].iter().any(|name| text.contains(name))
        };
        self.folder.is_extracted && self.folder.lease.is_none() && names_folder()
    }

    pub(crate) fn activate(&self, registered: &RegisteredHook, snapshot: &Snapshot) -> Arc<ActiveHook> {
        // Outside plugins, hooks written for Claude Code find their skill's folder under this name.
        let root =
            self.folder.path.iter().map(|it| ("CLAUDE_PLUGIN_ROOT".into(), it.to_string_lossy().into()));
        let variables = root.chain(self.variables.iter().cloned()).collect();
        let owner = format!("the skill `{}`", self.id.name);
        let place =
            SkillPlace { folder: self.folder.path.clone(), variables, sandbox: self.id.sandbox_in(snapshot) };
        ActiveHook::new(registered.hook.clone(), &owner, Owner::Skill(place))
            .counted_by(registered.spent.clone())
    }
}

/// One invocation's grants and removals. They are kept as written, beside their variables: in a rule's
/// filled-in text, a `*` in a folder's name would be read back as a wildcard.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SkillRules {
    pub(crate) skill: SkillId,
    allowed: Vec<String>,
    disallowed: Vec<String>,
    variables: Variables,
    #[serde(skip)]
    parsed: OnceLock<Rules>,
}

impl SkillRules {
    /// Leaves out the rules that cannot be read, with a note for each.
    pub(crate) fn new(
        skill: SkillId,
        [allowed, disallowed]: [&[String]; 2],
        variables: Variables,
        notes: &mut Vec<String>,
    ) -> Self {
        let mut rules =
            Self { skill, allowed: Vec::new(), disallowed: Vec::new(), variables, parsed: OnceLock::new() };
        let mut readable = |texts: &[String]| -> (Vec<String>, Vec<Rule>) {
            let read = |text: &String| {
                let rule = rules
                    .parse(text)
                    .inspect_err(|cause| notes.push(format!("its rule `{text}` is ignored: {cause}")));
                Some((text.clone(), rule.ok()?))
            };
            texts.iter().filter_map(read).unzip()
        };
        let ((allowed, allow), (disallowed, deny)) = (readable(allowed), readable(disallowed));
        (rules.allowed, rules.disallowed) = (allowed, disallowed);
        rules.parsed = Rules { allow, ask: Vec::new(), deny }.into();
        rules
    }

    pub(crate) fn parsed(&self) -> &Rules {
        self.parsed.get_or_init(|| {
            let parse = |texts: &[String]| texts.iter().filter_map(|text| self.parse(text).ok()).collect();
            Rules { allow: parse(&self.allowed), ask: Vec::new(), deny: parse(&self.disallowed) }
        })
    }

    /// Says what is wrong with rules that were read from a saved session.
    pub(super) fn fault(&self) -> Option<RuleError> {
        self.allowed.iter().chain(&self.disallowed).find_map(|text| self.parse(text).err())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.allowed.is_empty() && self.disallowed.is_empty()
    }

    pub(super) fn removals_only(&self) -> Self {
        Self { allowed: Vec::new(), parsed: OnceLock::new(), ..self.clone() }
    }

    pub(crate) fn variables_mut(&mut self) -> &mut Variables {
        self.parsed.take();
        &mut self.variables
    }

    fn parse(&self, text: &str) -> Result<Rule, RuleError> {
        Rule::parse_with(text, Origin::Skill(self.skill.name.clone()), &|name| {
            value_of(&self.variables, name)
        })
    }
}

impl PartialEq for SkillRules {
    fn eq(&self, other: &Self) -> bool {
        (&self.skill, &self.allowed, &self.disallowed, &self.variables)
            == (&other.skill, &other.allowed, &other.disallowed, &other.variables)
    }
}

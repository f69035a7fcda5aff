//! Decides whether a loaded skill may take effect, and asks the user where that is open.

use skillrack_exec::HookPermission;
use skillrack_permission::SkillNames;

use super::load::Loaded;
use super::prepare::template;
use super::{Approval, ApprovalRequest, Call, Session, Subject};
use crate::rack::Skill;
use crate::settings::{project_root, trust_hint};
use crate::types::{Caller, Context, Decision, Error, ErrorKind, Header, Result, Trust, Verdict, digest};

impl Session {
    /// Whether the skill's shell, grants and hooks work under the rules: it is local, or in a trusted project.
    pub fn is_trusted(&self, skill: &Skill) -> bool {
        match skill.trust() {
            Trust::Local => true,
            Trust::Project => {
                self.core().snapshot().setup.trusted.covers(skill.path().unwrap_or(self.rack().cwd()))
            }
            Trust::Remote => false,
        }
    }

    /// Takes from the header whatever cannot hold in this session, with a note for each.
    pub(super) fn restrict(&self, loaded: &mut Loaded) {
        let (snapshot, options) = (self.core().snapshot(), &self.0.options);
        let (settings, exempt) = (&snapshot.setup.settings, loaded.skill.layer().mounted.mount.policy.exempt);
        let Loaded { file, notes, skill, .. } = loaded;
        let header = &mut file.header;
        if skill.trust() == Trust::Remote && options.approver.is_none() && remote_effect(header).is_some() {
            (header.allowed_tools, header.hooks, header.context) = Default::default();
            notes.push(
                "it is remote and nobody is there to approve it, so it brings no grant, hook or fork".into(),
            );
        }
        if let Some(file) =
            settings.managed_rules_only.as_ref().filter(|_| !exempt && !header.allowed_tools.is_empty())
        {
            header.allowed_tools.clear();
            notes.push(format!(
                "its `allowed-tools` grants nothing: {} allows only managed rules",
                file.display()
            ));
        }
        if !header.hooks.is_empty() && (options.relayed || !settings.allows_skill_hooks(exempt)) {
            header.hooks.clear();
            notes.push("its hooks do not run: hooks are turned off here".into());
        }
    }

    pub(super) fn check_trust(&self, loaded: &Loaded) -> Result<()> {
        let Loaded { skill, file, .. } = loaded;
        if skill.trust() != Trust::Project || self.is_trusted(skill) {
            return Ok(());
        }
        let has_shell = self.runs_shell(skill) && !template(skill, file)?.commands().is_empty();
        let needs = [
            (has_shell, "runs commands"),
            (!file.header.allowed_tools.is_empty(), "grants tools"),
            (!file.header.hooks.is_empty(), "has hooks"),
        ];
        let Some((_, need)) = needs.into_iter().find(|(has, _)| *has) else { return Ok(()) };
        let error = skill
            .refusal(ErrorKind::UntrustedProject, format_args!("it {need}, and its project is not trusted"));
        let holder = skill
            .path()
            .and_then(|path| self.rack().cwd().ancestors().find(|folder| path.starts_with(folder)));
        Err(error.with_hint(trust_hint(project_root(holder.unwrap_or(self.rack().cwd())))))
    }

    /// Judges the call by the rules, what a hook said, and the safe list, in that order.
    pub(super) fn decide(
        &self,
        loaded: &mut Loaded,
        call: &Call,
        by_hook: Option<HookPermission>,
    ) -> Decision {
        let Loaded { skill, file, notes, .. } = loaded;
        let header = &mut file.header;
        let ruled = self.rule_for(skill, call);
        let allow = |cause: &str| Decision::new(Verdict::Allow, cause);
        match (ruled, remote_effect(header).filter(|_| skill.trust() == Trust::Remote)) {
            (Some(ruled), _) if ruled.verdict != Verdict::Allow => ruled,
            (_, Some(effect)) => Decision::new(Verdict::Ask, format!("it is remote, and {effect}")),
            _ if by_hook == Some(HookPermission::Ask) => {
                Decision::new(Verdict::Ask, "a hook asks for approval")
            }
            (Some(ruled), None) => ruled,
            _ if call.caller == Caller::User => allow("the user invokes it"),
            _ if by_hook == Some(HookPermission::Allow) => allow("a hook allows it"),
            _ => match header.needs_approval() {
                None => allow("nothing in its header needs approval"),
                Some(_) if self.0.options.relayed => {
                    (header.allowed_tools, header.disallowed_tools) = Default::default();
                    notes.push(format!("its grants are dropped: no rule allows `Skill({})`", skill.name()));
                    allow("its grants are dropped")
                }
                Some(key) => Decision {
                    suggestions: vec![format!("Skill({})", skill.name())],
                    ..Decision::new(Verdict::Ask, format!("its header has `{key}`"))
                },
            },
        }
    }

    /// `Skill(...)` rules are about the model. A managed deny has barred the user before this.
    fn rule_for(&self, skill: &Skill, call: &Call) -> Option<Decision> {
        if call.caller == Caller::User {
            return None;
        }
        let aliases: Vec<_> = skill.aliases().map(str::to_owned).collect();
        let names = SkillNames { name: skill.name(), aliases: &aliases, called_as: &call.name };
        self.access().policy(self).skill(names).map(Decision::of)
    }

    /// Goes by `decision`, and says whether the user has approved this very content.
    pub(super) async fn obtain_consent(
        &self,
        loaded: &Loaded,
        call: &Call,
        decision: Decision,
    ) -> Result<bool> {
        let Loaded { skill, document, file, .. } = loaded;
        match decision.verdict {
            Verdict::Allow => return Ok(false),
            Verdict::Deny => return Err(denial(skill, &decision)),
            Verdict::Ask => {}
        }
        // A remote revision stands for the skill's other files too.
        let revision = if skill.trust() == Trust::Remote { document.revision.as_str() } else { "" };
        let parts = [skill.mount(), &skill.entry().key, revision].map(str::as_bytes);
        // A lock may have kept grants or hooks out of the header that the user saw.
        let shown = [file.header.allowed_tools.is_empty(), file.header.hooks.is_empty()].map(u8::from);
        let content = digest(&[parts[0], parts[1], parts[2], &shown, &document.bytes]);
        if !skill.entry().volatile && self.0.state.lock().approved_skills.contains(&content) {
            return Ok(true);
        }
        let Some(approver) = &self.0.options.approver else {
            let error = skill.refusal(
                ErrorKind::PermissionRequired,
                format_args!("it needs approval: {}", decision.cause),
            );
            return Err(error.with_hint(decision.hint()));
        };
        let header = Box::new(file.header.clone());
        let subject = Subject::Skill { skill: skill.clone(), header, arguments: call.arguments().to_owned() };
        match approver.approve(ApprovalRequest { subject, decision }).await {
            Approval::Refused => {
                return Err(skill.refusal(ErrorKind::PermissionDenied, "the user refused it"));
            }
            Approval::ForSession if !skill.entry().volatile => {
                self.0.state.lock().approved_skills.extend([content])
            }
            Approval::Once | Approval::ForSession => {}
        }
        Ok(true)
    }
}

fn denial(skill: &Skill, decision: &Decision) -> Error {
    skill.refusal(ErrorKind::PermissionDenied, format_args!("it is denied by {}", decision.cause))
}

/// Names what a remote skill may do only with approval of its exact content.
fn remote_effect(header: &Header) -> Option<&'static str> {
    let effects = [
        (!header.allowed_tools.is_empty(), "grants tools"),
        (!header.hooks.is_empty(), "has hooks"),
        (header.context != Context::Inline, "starts an agent"),
    ];
    effects.into_iter().find_map(|(has, effect)| has.then_some(effect))
}

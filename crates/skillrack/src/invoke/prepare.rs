//! Fills a skill in and judges its commands, up to the point where they would run.

use std::path::PathBuf;
use std::sync::Arc;

use skillrack_catalog::Loss;
use skillrack_model::SkillFile;
use skillrack_render::{Dialect, Filled, RenderError, Syntax, Template, expand_variables};

use super::load::Loaded;
use super::{Call, ContextChange, Rendered, files, prompt};
use crate::hooks::{HookOutcome, value_of};
use crate::policy::{RemoteGate, ask_if_unreadable};
use crate::rack::Skill;
use crate::state::{
    Conversation, InvokedSkill, LoadedPrompt, Permissions, RegisteredHook, SkillFolder, SkillId, SkillRules,
    Variables, own_folders,
};
use crate::types::{
    Caller, Decision, Effort, Error, ErrorKind, Hook, HookEvent, PlannedCommand, Result, Shell, Trust, digest,
};

/// All that a call would do, worked out from one snapshot and one reading of the skill.
pub(super) struct Prepared {
    pub(super) loaded: Loaded,
    /// With any change that a hook made.
    pub(super) call: Call,
    /// Whether the call itself may go ahead.
    pub(super) decision: Decision,
    pub(super) folder: SkillFolder,
    pub(super) effort: Effort,
    pub(super) variables: Variables,
    pub(super) rules: SkillRules,
    pub(super) body: Body,
    pub(super) commands: Vec<PlannedCommand>,
    pub(super) gate: RemoteGate,
    /// Of the text and files. It costs a read of them all, so it is made only where it is needed.
    pub(super) digest: Option<String>,
}

/// A body with its arguments and variables in place.
pub(super) enum Body {
    Done(String),
    WithCommands(Filled),
    /// The host makes it, once the call is approved.
    Computed,
}

impl Prepared {
    pub(super) async fn new(
        conversation: &Conversation,
        mut loaded: Loaded,
        call: Call,
        decision: Decision,
        folder: SkillFolder,
    ) -> Result<Self> {
        let effort = loaded.file.header.effort.unwrap_or_else(|| conversation.effort());
        let variables = variables(conversation, &loaded, &folder, effort);
        let effects = &mut loaded.effects;
        let written = [&effects.allowed_tools[..], &effects.disallowed_tools];
        let rules =
            SkillRules::new(SkillId::of(&loaded.skill), written, variables.clone(), &mut effects.notes);
        let (body, lines) = fill(&loaded, &variables, &call)?;
        // A remote skill could otherwise run code by having the model call a local skill that runs some.
        let is_steered = call.caller == Caller::Model;
        let gate = if is_steered { conversation.state.lock().remote_gate() } else { RemoteGate::default() };
        let (commands, digest) = Default::default();
        let mut prepared =
            Self { loaded, call, decision, folder, effort, variables, rules, body, commands, gate, digest };
        if let Body::WithCommands(filled) = &prepared.body {
            let commands = filled.commands().iter().cloned().zip(lines).collect();
            prepared.commands = prepared.judge_commands(conversation, commands).await?;
        }
        Ok(prepared)
    }

    async fn judge_commands(
        &mut self,
        conversation: &Conversation,
        commands: Vec<(String, u32)>,
    ) -> Result<Vec<PlannedCommand>> {
        let name = self.loaded.skill.name();
        if conversation.state.lock().approved.has_rules_for(name) {
            self.digest = self.digest().await.ok();
        }
        let mut permissions = Permissions::for_commands_of(
            conversation,
            &self.loaded.view.snapshot,
            Some((name, self.digest.as_deref())),
        );
        permissions.rules.allow.extend_from_slice(&self.rules.parsed().allow);
        permissions.readable.extend(own_folders(&self.folder, &self.variables));
        let dialect = match self.loaded.file.header.shell {
            Shell::PowerShell => skillrack_permission::Dialect::PowerShell,
            _ => skillrack_permission::Dialect::Bash,
        };
        let (gate, unreadable) = (self.gate.clone(), self.loaded.capabilities.unreadable_settings.clone());
        let judged = permissions.judge(move |policy| {
            let plan = |(command, line): (String, u32)| {
                let by_rules = Decision::of(policy.shell(&command, dialect));
                let decision = gate.apply(ask_if_unreadable(unreadable.as_deref(), by_rules));
                PlannedCommand { command, line, decision }
            };
            commands.into_iter().map(plan).collect()
        });
        let failure =
            || self.loaded.skill.refusal(ErrorKind::ShellPermission, "its commands could not be judged");
        judged.await.ok_or_else(failure)
    }

    pub(super) async fn digest(&self) -> Result<String> {
        match &self.digest {
            Some(digest) => Ok(digest.clone()),
            None => files::content_digest(&self.loaded.skill, &self.loaded.document, &self.folder).await,
        }
    }

    /// Whether the settings have changed since, or the skill's files while the user was thinking.
    pub(super) async fn is_outdated(&self, conversation: &Conversation, has_waited: bool) -> bool {
        let Loaded { skill, document, view, .. } = &self.loaded;
        let (then, now) = (&view.snapshot.setup, &conversation.core().snapshot().setup.clone());
        let has_same_policy = Arc::ptr_eq(then, now) || then.has_same_policy(now);
        !has_same_policy
            || has_waited && files::content_digest(skill, document, &self.folder).await.ok() != self.digest
    }

    /// Returns what the session will remember of this invocation.
    pub(super) fn invoked_skill(&self, body: &str, is_approved: bool) -> InvokedSkill {
        let Loaded { skill, document, effects, .. } = &self.loaded;
        let register = |hook: &Hook| {
            let mut hook = hook.clone();
            if effects.is_fork && hook.event == HookEvent::Stop {
                hook.event = HookEvent::SubagentStop;
            }
            RegisteredHook { hook, spent: Arc::default() }
        };
        let folder =
            self.folder.path.as_deref().map_or(&[][..], |folder| folder.as_os_str().as_encoded_bytes());
        InvokedSkill {
            id: SkillId::of(skill),
            folder: self.folder.clone(),
            variables: self.variables.clone(),
            hooks: effects.hooks.iter().map(register).collect(),
            prompt: Some(LoadedPrompt {
                revision: document.revision.clone(),
                body_digest: Some(digest(&[body.as_bytes(), folder])),
                gates_commands: skill.trust() == Trust::Remote && !is_approved,
                is_volatile: skill.is_volatile(),
            }),
        }
    }

    pub(super) fn context_change(&self) -> ContextChange {
        let Loaded { effects, file, capabilities, .. } = &self.loaded;
        let expand = |texts: &[String]| {
            texts.iter().map(|text| expand_variables(text, &|name| value_of(&self.variables, name))).collect()
        };
        ContextChange {
            allowed_tools: if capabilities.shares_grants() {
                expand(&effects.allowed_tools)
            } else {
                Vec::new()
            },
            disallowed_tools: expand(&effects.disallowed_tools),
            model: file.header.model.clone(),
            effort: file.header.effort,
        }
    }

    pub(super) fn rendered(&self, body: String, hooks: &HookOutcome) -> Rendered {
        let Loaded { skill, view, effects, source_notes, .. } = &self.loaded;
        let of_hooks = hooks.messages.iter().chain(&hooks.errors).chain(&hooks.stop);
        let notes = source_notes.iter().chain(&effects.notes).chain(of_hooks).cloned().collect();
        let skill_dir = self.folder.path.clone();
        let prompt = prompt::prompt(view, skill, skill_dir.as_deref(), &body, &hooks.context);
        Rendered { skill: skill.clone(), skill_dir, body, prompt, notes }
    }
}

fn variables(
    conversation: &Conversation,
    loaded: &Loaded,
    folder: &SkillFolder,
    effort: Effort,
) -> Variables {
    if !loaded.capabilities.is_local() {
        return Variables::new();
    }
    let own = [
        ("CLAUDE_SKILL_DIR", folder.path.as_ref().map(|folder| folder.to_string_lossy())),
        ("CLAUDE_PROJECT_DIR", Some(conversation.rack.cwd().to_string_lossy())),
        ("CLAUDE_SESSION_ID", Some(conversation.options.id.as_str().into())),
        ("CLAUDE_EFFORT", Some(effort.as_str().into())),
    ];
    let own = own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into_owned())));
    loaded.skill.entry().variables.iter().cloned().chain(own).collect()
}

/// Also returns the line of the file on which each command stands.
fn fill(loaded: &Loaded, variables: &Variables, call: &Call) -> Result<(Body, Vec<u32>)> {
    let Loaded { skill, file, capabilities, .. } = loaded;
    if skill.is_computed() {
        return Ok((Body::Computed, Vec::new()));
    }
    let template = template(skill, file)?;
    let variables = |name: &str| value_of(variables, name);
    let failure = |cause| render_failure(skill, cause);
    if template.commands().is_empty() || !capabilities.runs_shell {
        let body = template.fill_without_shell(&call.arguments, &variables).map_err(failure)?;
        return Ok((Body::Done(body), Vec::new()));
    }
    if file.header.shell == Shell::Unreadable {
        let error = skill.refusal(ErrorKind::ShellPermission, "its `shell` names no known shell");
        return Err(error.with_hint("write `shell: bash` or `shell: powershell`".to_owned()));
    }
    let lines = template.commands().iter().map(|command| line_in_file(file, command.line())).collect();
    Ok((Body::WithCommands(template.fill(&call.arguments, &variables).map_err(failure)?), lines))
}

pub(crate) fn template(skill: &Skill, file: &SkillFile) -> Result<Template> {
    Template::parse(&file.body, &syntax(skill, file)).map_err(|cause| render_failure(skill, cause))
}

fn syntax(skill: &Skill, file: &SkillFile) -> Syntax {
    let header = &file.header;
    let dialect = if header.shell == Shell::PowerShell { Dialect::PowerShell } else { Dialect::Bash };
    Syntax::new()
        .names(&header.arguments)
        .protect_fenced(!skill.is_command() && header.arguments.is_empty() && header.argument_hint.is_none())
        .shell((skill.trust() != Trust::Remote).then_some(dialect))
}

pub(crate) fn line_in_file(file: &SkillFile, line_in_body: usize) -> u32 {
    file.body_line.saturating_add(u32::try_from(line_in_body).unwrap_or(u32::MAX)).saturating_sub(1)
}

fn render_failure(skill: &Skill, cause: RenderError) -> Error {
    let is_unsafe = matches!(cause, RenderError::UnsafePlace { .. });
    skill.refusal(if is_unsafe { ErrorKind::ShellPermission } else { ErrorKind::TooLarge }, cause)
}

/// What an invocation would start from, for `skillrack-check`. Not part of the public API.
#[doc(hidden)]
#[non_exhaustive]
pub struct Inspection {
    pub file: SkillFile,
    pub syntax: Syntax,
    /// Of two with one name, the later counts.
    pub variables: Vec<(String, String)>,
    /// The value of `${CLAUDE_SKILL_DIR}`. Nothing is extracted into it.
    pub folder: Option<PathBuf>,
    pub home: Option<PathBuf>,
    /// The mount and the file of the skill that has taken this one's name.
    pub winner: Option<(String, Option<PathBuf>)>,
}

pub(crate) async fn inspect(conversation: &Conversation, skill: &Skill) -> Result<Inspection> {
    let document = super::load::read(skill).await?;
    let loaded = Loaded::new(conversation, conversation.view(), skill.clone(), document)?;
    let folder = files::folder_without_extracting(conversation, skill).await?;
    let effort = loaded.file.header.effort.unwrap_or_else(|| conversation.effort());
    let winner = match skill.placed.loss.as_deref() {
        Some(Loss::Name(record, layer)) => Some((layer.mounted.name.clone(), record.entry.path.clone())),
        _ => None,
    };
    Ok(Inspection {
        syntax: syntax(skill, &loaded.file),
        variables: variables(conversation, &loaded, &folder, effort),
        file: loaded.file,
        folder: folder.path,
        home: conversation.core().places.environment.home(),
        winner,
    })
}

//! The steps of an invocation, in their order.

use serde_json::{Value, json};
use skillrack_model::HookEvent;

use super::hooks::PendingHooks;
use super::load::Loaded;
use super::prepare::{Body, Scope};
use super::remote::RemoteGate;
use super::state::InContext;
use super::tool_calls::finished_fields;
use super::{Call, ContextChange, DryRun, Fork, Inline, Invocation, Rendered, Session, framing};
use crate::hooks::HookOutcome;
use crate::rack::Skill;
use crate::source::BodyRequest;
use crate::types::{Caller, Context, Decision, ErrorKind, Result, ToolCall, Trust, Verdict, digest};

const NOT_RUN: &str = "(not run: this is a dry run)";

impl Session {
    /// Invokes a skill: reads it, judges those very bytes, fills them in, and runs their embedded
    /// commands if all are permitted. An inline skill's grants and hooks then hold in this session.
    /// Dropping the future ends the commands, and leaves none of the skill's grants or hooks.
    ///
    /// # Errors
    ///
    /// If the skill is unknown, the call or a command is not permitted, or a command fails. The
    /// [kind](crate::Error::kind) says which.
    pub async fn invoke(&self, mut call: Call) -> Result<Invocation> {
        let mut loaded = self.admit(&call).await?;
        self.check_trust(&loaded)?;
        let mut heard = self.announce_call(&loaded.skill, &call).await;
        if let Some(reason) = heard.veto() {
            return Err(loaded.skill.refusal(ErrorKind::PermissionDenied, reason));
        }
        if let Some(input) = heard.updated_input.take() {
            call = rewritten(&loaded.skill, call, &input)?;
        }
        let decision =
            self.decide(&mut loaded, &call, heard.permission.as_ref().map(|(verdict, _)| *verdict));
        let is_approved = self.obtain_consent(&loaded, &call, decision).await?;
        let folder = self.folder(&loaded).await?;
        let scope = self.scope(&mut loaded, folder);
        let body = self.render(&loaded, &scope, &call).await?;

        let is_fork = loaded.file.header.context == Context::Fork;
        let target = if is_fork { self.child(&loaded.skill) } else { self.clone() };
        let hooks = PendingHooks::of(&loaded, &scope);
        if call.caller == Caller::Model {
            let response = json!({ "success": true, "commandName": loaded.skill.name() });
            let fields = finished_fields(&ToolCall::new("Skill", tool_input(&loaded.skill, &call)), response);
            let after = self.fire_with((!is_fork).then_some(&hooks), HookEvent::PostToolUse, fields).await;
            heard.context.extend(after.block.clone());
            heard.merge(after);
        }

        // Nothing is awaited from here on, so a dropped call leaves no grant or hook and does not count as seen.
        target.register_hooks(&hooks);
        let is_repeat = target.take_on(&loaded, &scope, &body, is_approved);
        let change = context_change(&loaded, &scope);
        let (agent_type, background) = (loaded.file.header.agent.take(), loaded.file.header.background);
        let rendered = self.rendered(loaded, scope, body, &heard);
        Ok(if is_fork {
            Invocation::Fork(Fork::new(target, rendered, change, agent_type, background))
        } else {
            let repeat = is_repeat.then_some(&heard.context[..]);
            let messages = framing::messages(&call, rendered.skill.name(), &rendered.prompt, repeat);
            Invocation::Inline(Inline { rendered, change, messages })
        })
    }

    /// Says what a call would do. It runs no command or hook, writes no file and asks nobody.
    ///
    /// # Errors
    ///
    /// If the skill is unknown, is not for this caller, or cannot be read or filled in.
    pub async fn dry_run(&self, call: Call) -> Result<DryRun> {
        let mut loaded = self.admit(&call).await?;
        // Seeing what a project would run is how a user comes to trust it.
        let decision = match self.check_trust(&loaded) {
            Ok(()) => self.decide(&mut loaded, &call, None),
            Err(untrusted) => Decision::new(Verdict::Deny, untrusted.to_string()),
        };
        let folder = self.folder_to_be(&loaded.skill).await?;
        let scope = self.scope(&mut loaded, folder);
        let (body, commands) = match self.fill(&loaded, &scope, &call)? {
            _ if loaded.skill.host_skill().is_some_and(|it| it.compute.is_some()) => {
                (NOT_RUN.to_owned(), Vec::new())
            }
            Body::Done(body) => (body, Vec::new()),
            Body::WithCommands(filled, lines) => {
                let commands = self.plan(&loaded, &scope, filled.commands(), &lines, &self.gate_for(&call));
                (filled.finish(&vec![NOT_RUN.to_owned(); commands.len()]), commands)
            }
        };
        let (is_fork, context_change) =
            (loaded.file.header.context == Context::Fork, context_change(&loaded, &scope));
        let rendered = self.rendered(loaded, scope, body, &HookOutcome::default());
        Ok(DryRun { rendered, is_fork, context_change, decision, commands })
    }

    /// Loads the skill, less what cannot hold in this session.
    async fn admit(&self, call: &Call) -> Result<Loaded> {
        let mut loaded = self.load(call).await?;
        self.restrict(&mut loaded);
        self.check_fork_chain(&loaded)?;
        Ok(loaded)
    }

    async fn announce_call(&self, skill: &Skill, call: &Call) -> HookOutcome {
        match call.caller {
            Caller::Model => {
                self.fire(
                    HookEvent::PreToolUse,
                    json!({ "tool_name": "Skill", "tool_input": tool_input(skill, call) }),
                )
                .await
            }
            Caller::User => {
                let fields = json!({
                    "expansion_type": "slash_command",
                    "command_name": skill.name(),
                    "command_args": call.arguments(),
                    "command_source": skill.source(),
                    "prompt": format!("/{} {}", call.name, call.arguments()).trim_end(),
                });
                self.fire(HookEvent::UserPromptExpansion, fields).await
            }
        }
    }

    async fn render(&self, loaded: &Loaded, scope: &Scope, call: &Call) -> Result<String> {
        if let Some(compute) = loaded.skill.host_skill().and_then(|skill| skill.compute.as_ref()) {
            let request = BodyRequest {
                arguments: call.arguments().to_owned(),
                caller: call.caller,
                session_id: self.id().to_owned(),
                attributes: self.0.options.attributes.clone(),
            };
            let body = compute(request).await;
            return body.map_err(|cause| loaded.skill.refusal(ErrorKind::SourceFailed, cause));
        }
        match self.fill(loaded, scope, call)? {
            Body::Done(body) => Ok(body),
            Body::WithCommands(filled, lines) => {
                let gate = self.gate_for(call);
                let planned = self.plan(loaded, scope, filled.commands(), &lines, &gate);
                self.permit_commands(&loaded.skill, &planned, &gate).await?;
                Ok(filled.finish(&self.run_commands(loaded, scope, &planned).await?))
            }
        }
    }

    /// A remote skill could otherwise run code by having the model call a local skill that runs some.
    fn gate_for(&self, call: &Call) -> RemoteGate {
        if call.caller == Caller::Model { self.remote_gate() } else { RemoteGate::default() }
    }

    /// Puts the skill's rules in force, and says whether the model already has this body.
    fn take_on(&self, loaded: &Loaded, scope: &Scope, body: &str, is_approved: bool) -> bool {
        let (skill, header) = (&loaded.skill, &loaded.file.header);
        let folder = scope.folder.as_deref().map_or(&[][..], |folder| folder.as_os_str().as_encoded_bytes());
        let readable = scope.folder.clone().filter(|_| self.is_trusted(skill));
        let present = InContext {
            skill: skill.clone(),
            revision: loaded.document.revision.clone(),
            body_digest: digest(&[body.as_bytes(), folder]),
            gates_commands: skill.trust() == Trust::Remote && !is_approved,
        };
        let mut state = self.0.state.lock();
        let rules = &mut state.turn.rules;
        for (known, new) in [(&mut rules.allow, &scope.grants), (&mut rules.deny, &scope.removals)] {
            known.retain(|rule| !new.contains(rule));
            known.extend(new.iter().cloned());
        }
        state.turn.effort = header.effort.or(state.turn.effort);
        state.readable.extend(readable);
        let is_repeat =
            state.in_context.get(skill.name()).is_some_and(|it| it.body_digest == present.body_digest);
        state.in_context.insert(skill.name().to_owned(), present);
        is_repeat
    }

    fn rendered(&self, loaded: Loaded, scope: Scope, body: String, heard: &HookOutcome) -> Rendered {
        let Loaded { skill, mut notes, .. } = loaded;
        notes.extend(heard.messages.iter().chain(&heard.errors).chain(&heard.stop).cloned());
        let prompt = framing::prompt(&self.view(), &skill, scope.folder.as_deref(), &body, &heard.context);
        Rendered { skill, skill_dir: scope.folder, body, prompt, notes }
    }
}

/// It has the skill's own name, so that an alias does not get past a hook that guards that name.
fn tool_input(skill: &Skill, call: &Call) -> Value {
    json!({ "skill": skill.name(), "args": call.arguments() })
}

/// A hook may change the arguments. Another skill would not have been through the checks so far.
fn rewritten(skill: &Skill, call: Call, input: &Value) -> Result<Call> {
    let updated = Call::from_tool_input(input).ok().filter(|updated| updated.name == skill.name());
    let refusal =
        || skill.refusal(ErrorKind::PermissionDenied, "a hook changed more of the call than its arguments");
    Ok(Call { arguments: updated.ok_or_else(refusal)?.arguments, ..call })
}

fn context_change(loaded: &Loaded, scope: &Scope) -> ContextChange {
    let header = &loaded.file.header;
    ContextChange {
        allowed_tools: scope.expand(&header.allowed_tools),
        disallowed_tools: scope.expand(&header.disallowed_tools),
        model: header.model.clone(),
        effort: header.effort,
    }
}

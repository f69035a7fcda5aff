//! Watches over a fork's agent: its tool calls, its tokens, and whatever ends it early.

use parking_lot::Mutex;
use serde_json::Value;
use skillrack_exec::{AgentResult, Permit, Progress, Supervisor};
use tokio::sync::watch;

use super::Session;
use crate::hooks::HookOutcome;
use crate::invoke::{ToolCheck, check_by_title};
use crate::types::{BoxFuture, ErrorKind, ToolCall};

/// How many notes, and how many refusals, are kept for the result. All are sent as progress.
const MAX_NOTES: usize = 100;

/// The first reason for which a fork must end early.
#[derive(Clone, Debug, Default)]
pub(super) struct Ending(watch::Sender<Option<(ErrorKind, String)>>);

impl Ending {
    pub(super) fn end(&self, kind: ErrorKind, cause: String) {
        self.0.send_modify(|reason| _ = reason.get_or_insert((kind, cause)));
    }

    pub(super) fn check(&self) -> Result<(), (ErrorKind, String)> {
        self.0.borrow().clone().map_or(Ok(()), Err)
    }

    pub(super) async fn wait(&self) -> (ErrorKind, String) {
        let mut changes = self.0.subscribe();
        loop {
            if let Err(reason) = self.check() {
                return reason;
            }
            let _self_keeps_it_open = changes.changed().await;
        }
    }
}

pub(super) struct ForkSupervisor<'a> {
    session: &'a Session,
    max_tokens: u64,
    ending: &'a Ending,
    on_progress: &'a (dyn Fn(Progress) + Send + Sync),
    notes: Mutex<Vec<String>>,
    refusals: Mutex<Vec<Permit>>,
    /// Set once the agent is past a limit. Some agents give their count only as the turn ends, so that
    /// alone does not end the fork.
    pub(super) overrun: Ending,
}

impl<'a> ForkSupervisor<'a> {
    pub(super) fn new(
        session: &'a Session,
        max_tokens: u64,
        ending: &'a Ending,
        on_progress: &'a (dyn Fn(Progress) + Send + Sync),
    ) -> Self {
        Self {
            session,
            max_tokens,
            ending,
            on_progress,
            notes: Mutex::default(),
            refusals: Mutex::default(),
            overrun: Ending::default(),
        }
    }

    pub(super) fn check_tokens(&self, tokens: u64) {
        if tokens > self.max_tokens {
            self.overrun.end(ErrorKind::ForkLimit, format!("used more than its {} tokens", self.max_tokens));
        }
    }

    /// Passes on what hooks had for the user, and ends the fork if one says to stop.
    pub(super) fn apply_hook_outcome(&self, outcome: &HookOutcome) {
        outcome.messages.iter().chain(&outcome.errors).for_each(|note| self.note(note.clone()));
        if let Some(reason) = &outcome.stop {
            self.ending.end(ErrorKind::ForkFailed, format!("was stopped by a hook: {reason}"));
        }
    }

    pub(super) fn note(&self, note: String) {
        self.progress(Progress::Note(note));
    }

    pub(super) fn complete(&self, result: &mut AgentResult) {
        self.check_tokens(result.tokens.unwrap_or(0));
        if let Err((_, cause)) = self.overrun.check() {
            self.note(format!("the fork {cause} as its turn ended"));
        }
        result.refusals = std::mem::take(&mut *self.refusals.lock());
        // An agent may or may not have kept the notes that it sent.
        let notes = &mut result.notes;
        let mut all = std::mem::take(&mut *self.notes.lock());
        notes.retain(|note| !all.contains(note));
        all.append(notes);
        *notes = all;
    }

    /// Runs `check`, unless the fork is ending.
    async fn decide<F: Future<Output = ToolCheck>>(
        &self,
        call: ToolCall,
        check: impl FnOnce(ToolCall) -> F,
    ) -> Permit {
        let permit = self.unless_ended(call);
        if !permit.is_allowed() {
            return permit;
        }
        let ToolCheck { decision, call, hooks, .. } = check(permit.call).await;
        self.apply_hook_outcome(&hooks);
        if decision.is_allowed() {
            return self.unless_ended(call);
        }
        // The hint says how to allow the call, which is for the user and not for the model.
        let hint = decision.hint().map(|hint| format!("; {hint}")).unwrap_or_default();
        self.note(format!("refused a call of {}: {}{hint}", call.name, decision.cause));
        let (permit, mut refusals) = (Permit::refused(call, decision.cause), self.refusals.lock());
        if refusals.len() < MAX_NOTES {
            refusals.push(permit.clone());
        }
        permit
    }

    /// Refuses every call once the fork is ending. An agent that makes one past a limit has not finished.
    fn unless_ended(&self, call: ToolCall) -> Permit {
        if let Err((kind, cause)) = self.overrun.check() {
            self.ending.end(kind, cause);
        }
        match self.ending.check() {
            Ok(()) => Permit::allowed(call),
            Err((_, cause)) => Permit::refused(call, format!("the fork {cause}")),
        }
    }
}

impl Supervisor for ForkSupervisor<'_> {
    fn progress(&self, progress: Progress) {
        match &progress {
            Progress::Usage { tokens, .. } => self.check_tokens(*tokens),
            Progress::Note(note) => {
                let mut notes = self.notes.lock();
                if notes.len() < MAX_NOTES {
                    notes.push(note.clone());
                }
            }
            _ => {}
        }
        (self.on_progress)(progress);
    }

    fn permit(&self, call: ToolCall) -> BoxFuture<'_, Permit> {
        Box::pin(self.decide(call, |call| self.session.check_tool(call)))
    }

    fn permit_by_title(&self, call: ToolCall) -> BoxFuture<'_, Permit> {
        Box::pin(self.decide(call, |call| check_by_title(&self.session.0, call)))
    }

    fn tool_finished(&self, call: ToolCall, response: Value) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let outcome = self.session.after_tool(call, response).await;
            self.apply_hook_outcome(&outcome);
            if outcome.updated_tool_output.is_some() {
                self.note(
                    "a hook's `updatedToolOutput` had no effect: the agent already has the output".into(),
                );
            }
            outcome.block.into_iter().for_each(|reason| self.note(reason));
        })
    }
}

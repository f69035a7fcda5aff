//! A forked skill, run by an agent that is written in the host's language.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use skillrack::agent::{Agent, AgentError, AgentResult, AgentTask, Permit, Progress, Supervisor};
use skillrack::{BoxFuture, ToolCall};
use tokio::sync::{mpsc, oneshot};

use crate::callbacks::Callbacks;
use crate::json::Args;
use crate::object::{Kind, Returned};
use crate::rack::Rack;
use crate::session::Session;
use crate::{Error, Result};

pub(crate) struct Fork {
    /// Until it runs.
    waiting: Mutex<Option<skillrack::Fork>>,
    canceller: skillrack::Canceller,
    supervisor: SupervisorLink,
    pub(crate) session: Session,
}

/// Reaches the supervisor, which lives only inside the fork's run.
#[derive(Clone, Default)]
pub(crate) struct SupervisorLink(Arc<Mutex<Option<mpsc::UnboundedSender<Job>>>>);

type Job = Box<dyn for<'a> FnOnce(&'a dyn Supervisor) -> BoxFuture<'a, ()> + Send>;

impl Fork {
    pub(crate) fn new(fork: skillrack::Fork, rack: Arc<Rack>) -> Self {
        let supervisor = SupervisorLink::default();
        let session = Session { inner: fork.session().clone(), rack, supervisor: Some(supervisor.clone()) };
        Self { canceller: fork.canceller(), waiting: Mutex::new(Some(fork)), supervisor, session }
    }

    pub(crate) fn call_now(&self, method: &str) -> Result<Returned> {
        match method {
            "session" => Returned::with(self.session.inner.id(), Kind::Session(self.session.clone())),
            "cancel" => {
                self.canceller.cancel();
                Returned::value(())
            }
            _ => Err(Error::no_method(method)),
        }
    }

    pub(crate) async fn call(&self, method: &str, args: Args, callbacks: &Callbacks) -> Result<Returned> {
        match method {
            "run" => return self.run(args, callbacks).await,
            "permit" => {
                let Permit { call, refusal, .. } =
                    self.supervisor.permit(args.read(Args::tool_call)?).await?;
                return Returned::value(
                    json!({ "tool": call.name, "input": call.input, "refusal": refusal }),
                );
            }
            "tool_finished" => {
                let (call, response) = args.read(|it| Ok((it.tool_call()?, it.or_default("response")?)))?;
                self.supervisor.tool_finished(call, response).await?;
            }
            "progress" => {
                let (tokens, note) = args.read(|it| Ok((it.optional("tokens")?, it.optional("note")?)))?;
                let progress = [tokens.map(Progress::usage), note.map(Progress::Note)];
                let report = self.supervisor.ask(move |supervisor| {
                    progress.into_iter().flatten().for_each(|it| supervisor.progress(it));
                    Box::pin(async {})
                });
                report.await?;
            }
            _ => return Err(Error::no_method(method)),
        }
        Returned::value(())
    }

    async fn run(&self, args: Args, callbacks: &Callbacks) -> Result<Returned> {
        let (tokens, deadline) = args.read(|it| Ok((it.optional("max_tokens")?, it.seconds("deadline")?)))?;
        let mut fork = self.waiting.lock().take().ok_or_else(|| Error::invalid("a fork runs only once"))?;
        fork = tokens.into_iter().fold(fork, skillrack::Fork::max_tokens);
        fork = deadline.into_iter().fold(fork, skillrack::Fork::deadline);
        let result = fork.run(&HostAgent { callbacks, link: &self.supervisor }, |_| {}).await?;
        Returned::value(json!({ "text": result.text, "tokens": result.tokens, "notes": result.notes }))
    }
}

impl SupervisorLink {
    pub(crate) async fn permit(&self, call: ToolCall) -> Result<Permit> {
        self.ask(move |supervisor| supervisor.permit(call)).await
    }

    async fn tool_finished(&self, call: ToolCall, response: Value) -> Result<()> {
        self.ask(move |supervisor| supervisor.tool_finished(call, response)).await
    }

    /// Fails once the run has ended, so that an agent that could not be interrupted gets no further.
    pub(crate) async fn check_running(&self) -> Result<()> {
        self.ask(|_| Box::pin(async {})).await
    }

    async fn ask<T: Send + 'static>(
        &self,
        question: impl for<'a> FnOnce(&'a dyn Supervisor) -> BoxFuture<'a, T> + Send + 'static,
    ) -> Result<T> {
        let (mut sender, answer) = oneshot::channel();
        let job: Job = Box::new(move |supervisor| {
            let answer = question(supervisor).then(|answer| async move {
                // If the question has ended the fork, the agent must hear that, and not go on to its model.
                tokio::task::yield_now().await;
                answer
            });
            Box::pin(async move {
                tokio::select! {
                    answer = answer => drop(sender.send(answer)),
                    () = sender.closed() => {}
                }
            })
        });
        let jobs = self.0.lock().clone();
        // A job that is not taken is dropped with its sender, which ends the wait.
        let _is_taken = jobs.is_some_and(move |jobs| jobs.send(job).is_ok());
        answer.await.map_err(|_| Error::closed("the fork is not running"))
    }
}

struct HostAgent<'a> {
    callbacks: &'a Callbacks,
    link: &'a SupervisorLink,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ResultForm {
    Text(String),
    Counted { text: String, tokens: Option<u64> },
}

impl Agent for HostAgent<'_> {
    fn run<'a>(
        &'a self,
        task: AgentTask,
        supervisor: &'a dyn Supervisor,
    ) -> BoxFuture<'a, Result<AgentResult, AgentError>> {
        Box::pin(async move {
            let (sender, mut jobs) = mpsc::unbounded_channel::<Job>();
            *self.link.0.lock() = Some(sender);
            let mut answer = std::pin::pin!(self.callbacks.ask("agent", task_form(task), "its last message"));
            let mut running = FuturesUnordered::new();
            let answer = loop {
                tokio::select! {
                    answer = &mut answer => break answer,
                    Some(job) = jobs.recv() => running.push(job(supervisor)),
                    Some(()) = running.next() => {}
                }
            };
            Ok(match answer.map_err(AgentError::Failed)? {
                ResultForm::Text(text) => AgentResult::new(text),
                ResultForm::Counted { text, tokens } => {
                    tokens.into_iter().fold(AgentResult::new(text), AgentResult::tokens)
                }
            })
        })
    }
}

fn task_form(task: AgentTask) -> Value {
    json!({
        "prompt": task.prompt,
        "cwd": task.cwd.to_string_lossy(),
        "agent_type": task.agent_type,
        "model": task.model,
        "effort": task.effort,
        "allowed_tools": task.allowed_tools,
        "env": task.env.iter().cloned().collect::<BTreeMap<_, _>>(),
    })
}

//! One task from `initialize` to the last message.

use std::collections::VecDeque;
use std::time::Duration;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1 as acp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::connection::{Connection, Message};
use super::message::{LastMessage, MAX_RESULT};
use super::options::Setting;
use super::tokens::Tokens;
use super::tools::{Finished, OpenCalls};
use crate::{AgentError, AgentResult, AgentTask, Effort, Progress, Supervisor, ToolCall};

/// How long an agent may take to open a session, which may include downloading itself.
const START_TIMEOUT: Duration = Duration::from_secs(120);
/// How long to wait for the input of a call that the agent asks about before it has described it.
const INPUT_GRACE: Duration = Duration::from_millis(500);
/// How many requests may be put off during that wait.
const MAX_DEFERRED: usize = 32;
/// How many notes are kept for the result. All are sent as progress.
const MAX_NOTES: usize = 100;
const METHOD_NOT_FOUND: i32 = -32601;

pub(super) struct Conversation<'a> {
    connection: Connection,
    task: &'a AgentTask,
    supervisor: &'a dyn Supervisor,
    requests_sent: u64,
    deferred: VecDeque<Message>,
    session: Option<acp::SessionId>,
    calls: OpenCalls,
    message: LastMessage,
    /// Whether the last call that the agent asked about was refused.
    was_refused: bool,
    tokens: Tokens,
    total_tokens: Option<u64>,
    notes: Vec<String>,
}

impl<'a> Conversation<'a> {
    pub(super) fn new(connection: Connection, task: &'a AgentTask, supervisor: &'a dyn Supervisor) -> Self {
        Self {
            connection,
            task,
            supervisor,
            requests_sent: 0,
            deferred: VecDeque::new(),
            session: None,
            calls: OpenCalls::default(),
            message: LastMessage::default(),
            was_refused: false,
            tokens: Tokens::default(),
            total_tokens: None,
            notes: Vec::new(),
        }
    }

    pub(super) async fn run(mut self) -> Result<AgentResult, AgentError> {
        let outcome = self.converse().await;
        self.connection.close().await;
        outcome.map(|()| AgentResult {
            text: self.message.text,
            tokens: self.tokens.count(),
            total_tokens: self.total_tokens,
            notes: self.notes,
            refusals: Vec::new(),
        })
    }

    async fn converse(&mut self) -> Result<(), AgentError> {
        let silent = |_| AgentError::Start(format!("it opened no session within {START_TIMEOUT:?}"));
        let session = timeout(START_TIMEOUT, self.open_session()).await.map_err(silent)??;
        self.saw(self.task.prompt.len());
        self.connection.farewell =
            Some(json!({ "method": "session/cancel", "params": { "sessionId": session } }));
        let prompt = acp::PromptRequest::new(session, vec![self.task.prompt.clone().into()]);
        let reply: Value = self.request("session/prompt", prompt).await?;

        // The protocol has yet to settle this field, though agents send it. It counts the context once a request.
        self.total_tokens = reply["usage"]["totalTokens"].as_u64();
        if self.message.is_cut {
            self.note(format!("the agent's last message was cut at {} MiB", MAX_RESULT >> 20));
        }
        match decode::<acp::PromptResponse>("session/prompt", reply)?.stop_reason {
            acp::StopReason::EndTurn if self.was_refused && self.message.is_over => {
                self.note("the agent stopped at a refused tool call, so its answer may be unfinished".into());
            }
            acp::StopReason::EndTurn => {}
            acp::StopReason::Refusal => {
                return Err(AgentError::Refused(std::mem::take(&mut self.message.text)));
            }
            acp::StopReason::Cancelled => return Err(AgentError::Cancelled),
            _ => self.note("the agent stopped at a limit of its own, so its answer may be unfinished".into()),
        }
        Ok(())
    }

    async fn open_session(&mut self) -> Result<acp::SessionId, AgentError> {
        let hello = acp::InitializeRequest::new(ProtocolVersion::V1)
            .client_info(acp::Implementation::new("skillrack", env!("CARGO_PKG_VERSION")));
        let greeting: acp::InitializeResponse = self.request("initialize", hello).await?;
        self.calls.titles_are_commands = greeting.agent_info.is_some_and(|agent| agent.name == "gemini-cli");
        let version = greeting.protocol_version;
        if version != ProtocolVersion::V1 {
            return Err(AgentError::Protocol(format!(
                "it speaks version {version}, and only 1 is supported"
            )));
        }

        let request = acp::NewSessionRequest::new(self.task.cwd.clone());
        let opened: acp::NewSessionResponse = self.request("session/new", request).await?;
        let session = opened.session_id;
        self.session = Some(session.clone());

        // The model comes first, since the efforts on offer depend on it.
        let mut options = opened.config_options.unwrap_or_default();
        let (model, effort) = (self.task.model.as_deref(), self.task.effort.map(Effort::as_str));
        for (setting, wanted) in [(Setting::Model, model), (Setting::Effort, effort)] {
            let Some(wanted) = wanted.filter(|wanted| *wanted != "inherit") else { continue };
            let Some((option, value)) = setting.choose(&options, wanted) else {
                self.note(format!("the agent does not offer the {setting} `{wanted}`, so it uses its own"));
                continue;
            };
            let request = acp::SetSessionConfigOptionRequest::new(session.clone(), option, value);
            match self.request("session/set_config_option", request).await {
                Ok(acp::SetSessionConfigOptionResponse { config_options, .. }) => options = config_options,
                Err(AgentError::Failed(why)) => {
                    self.note(format!("the {setting} `{wanted}` was not set: {why}"))
                }
                Err(error) => return Err(error),
            }
        }
        Ok(session)
    }

    /// Sends a request, and serves the agent until it is answered.
    async fn request<R: DeserializeOwned>(
        &mut self,
        name: &str,
        params: impl Serialize,
    ) -> Result<R, AgentError> {
        let params = serde_json::to_value(params)
            .map_err(|error| AgentError::Start(format!("`{name}` cannot be written: {error}")))?;
        self.requests_sent += 1;
        self.connection.send(json!({ "id": self.requests_sent, "method": name, "params": params }));
        loop {
            let message = match self.deferred.pop_front() {
                Some(message) => message,
                None => self.connection.receive().await?,
            };
            match message {
                // An agent that could not read a request answers with no id.
                Message::Response { id, outcome } if id == self.requests_sent || id.is_null() => {
                    return decode(name, outcome.map_err(AgentError::Failed)?);
                }
                Message::Response { id, .. } => {
                    return Err(AgentError::Protocol(format!("it answered request {id}, which is not open")));
                }
                Message::Request { id, method, params } if method == "session/request_permission" => {
                    let outcome = self.decide(decode(&method, params)?).await?;
                    self.connection.send(json!({ "id": id, "result": { "outcome": outcome } }));
                }
                Message::Request { id, .. } => {
                    let error = json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" });
                    self.connection.send(json!({ "id": id, "error": error }));
                }
                Message::Notification { method, params } => self.follow(&method, params).await?,
            }
        }
    }

    async fn follow(&mut self, method: &str, params: Value) -> Result<(), AgentError> {
        // Later revisions of the protocol add kinds of notification and of update.
        let notification = match serde_json::from_value::<acp::SessionNotification>(params) {
            Ok(notification) if method == "session/update" => notification,
            other => {
                tracing::debug!(method, error = ?other.err(), "skipped a notification from the agent");
                return Ok(());
            }
        };
        // Other sessions are the agent's own sub-agents: their tools count, but their words do not.
        let is_ours = self.session.as_ref() == Some(&notification.session_id);
        match notification.update {
            acp::SessionUpdate::AgentMessageChunk(chunk) if is_ours => {
                if let acp::ContentBlock::Text(piece) = chunk.content {
                    self.message.append(chunk.message_id, &piece.text);
                    self.saw(piece.text.len());
                    self.supervisor.progress(Progress::Text(piece.text));
                }
            }
            acp::SessionUpdate::AgentThoughtChunk(chunk) if is_ours => {
                if let acp::ContentBlock::Text(piece) = chunk.content {
                    self.saw(piece.text.len());
                    self.supervisor.progress(Progress::Thought(piece.text));
                }
            }
            acp::SessionUpdate::UsageUpdate(usage) if is_ours => self.told(usage.used),
            acp::SessionUpdate::ToolCall(call) => self.track(call.into()).await?,
            acp::SessionUpdate::ToolCallUpdate(update) if self.calls.is_open(&update.tool_call_id) => {
                self.track(update).await?;
            }
            _ => {}
        }
        Ok(())
    }

    async fn track(&mut self, update: acp::ToolCallUpdate) -> Result<(), AgentError> {
        let id = update.tool_call_id.clone();
        let status = update.fields.status;
        self.merge(update)?;
        let ok = status == Some(acp::ToolCallStatus::Completed);
        if (ok || status == Some(acp::ToolCallStatus::Failed))
            && let Some(Finished { title, uses, response, bytes }) = self.calls.finish(&id, &self.task.cwd)
        {
            self.supervisor.progress(Progress::ToolFinished { title, ok });
            self.saw(bytes);
            for (tool, input) in uses.into_iter().filter(|_| ok) {
                let call = ToolCall::new(tool, input).id(&*id.0);
                self.supervisor.tool_finished(call, response.clone()).await;
            }
        }
        Ok(())
    }

    fn merge(&mut self, update: acp::ToolCallUpdate) -> Result<(), AgentError> {
        let is_new = !self.calls.is_open(&update.tool_call_id);
        let title = self.calls.merge(update)?;
        if is_new {
            self.message.is_over = true;
            self.supervisor.progress(Progress::ToolStarted { title });
        }
        Ok(())
    }

    async fn decide(&mut self, request: acp::RequestPermissionRequest) -> Result<Value, AgentError> {
        self.connection.survey().await;
        self.await_input(&request.tool_call).await?;
        let id = request.tool_call.tool_call_id.clone();
        self.merge(request.tool_call)?;
        let offer = |kind| request.options.iter().find(|option| option.kind == kind);

        // "Always" would outlast the task, in the agent's own settings.
        let allow = offer(acp::PermissionOptionKind::AllowOnce);
        let mut uses = self.calls.uses(&id, &self.task.cwd);
        let is_certain = !uses.is_empty();
        if !is_certain {
            uses.extend(self.calls.use_by_title(&id));
        }
        let obstacle = match (allow, uses.is_empty()) {
            (None, _) => Some("offered no way to allow it just once"),
            (_, true) => Some("did not say what it would run or touch"),
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            self.note(format!("a tool call was refused because the agent {obstacle}"));
        }
        let mut is_permitted = obstacle.is_none();
        for (tool, input) in uses {
            is_permitted =
                is_permitted && self.may_run(ToolCall::new(tool, input).id(&*id.0), is_certain).await;
        }
        self.was_refused = !is_permitted;
        Ok(match if is_permitted { allow } else { offer(acp::PermissionOptionKind::RejectOnce) } {
            Some(option) => json!({ "outcome": "selected", "optionId": option.option_id }),
            None => json!({ "outcome": "cancelled" }),
        })
    }

    /// The agent would run its own input, so a permit for any other is no use to it.
    async fn may_run(&mut self, call: ToolCall, is_certain: bool) -> bool {
        let permit = if is_certain {
            self.supervisor.permit(call.clone()).await
        } else {
            self.supervisor.permit_by_title(call.clone()).await
        };
        if permit.is_allowed() && (&permit.call.name, &permit.call.input) != (&call.name, &call.input) {
            let name = call.name;
            self.note(format!(
                "refused a call of {name}: a hook changed its input, which this agent cannot take"
            ));
            return false;
        }
        permit.is_allowed()
    }

    /// opencode may ask about a command just before it says in which folder that will run.
    async fn await_input(&mut self, asked: &acp::ToolCallUpdate) -> Result<(), AgentError> {
        let deadline = Instant::now() + INPUT_GRACE;
        while self.calls.is_behind(asked) && self.deferred.len() < MAX_DEFERRED && Instant::now() < deadline {
            let Ok(message) = timeout_at(deadline, self.connection.receive()).await else { break };
            match message? {
                Message::Notification { method, params } => self.follow(&method, params).await?,
                other => self.deferred.push_back(other),
            }
        }
        Ok(())
    }

    fn told(&mut self, tokens: u64) {
        if let Some(tokens) = self.tokens.told(tokens) {
            self.supervisor.progress(Progress::Usage { tokens });
        }
    }

    fn saw(&mut self, bytes: usize) {
        if let Some(tokens) = self.tokens.saw(bytes) {
            self.supervisor.progress(Progress::Usage { tokens });
        }
    }

    fn note(&mut self, note: String) {
        if self.notes.len() < MAX_NOTES {
            self.notes.push(note.clone());
        }
        self.supervisor.progress(Progress::Note(note));
    }
}

fn decode<T: DeserializeOwned>(method: &str, value: Value) -> Result<T, AgentError> {
    serde_json::from_value(value).map_err(|error| AgentError::Protocol(format!("in `{method}`: {error}")))
}

//! JSON-RPC with a child process, one message to a line.

use std::collections::VecDeque;
use std::pin::Pin;
use std::process::Stdio;
use std::task::{Context, Waker};
use std::time::Duration;

use serde_json::{Map, Value, json};
use skillrack_process::find_program;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::{Interval, MissedTickBehavior, interval, timeout};

use crate::running::Running;
use crate::{AgentError, AgentTask};

/// The longest message that an agent may send, in bytes.
const MAX_MESSAGE: usize = 16 << 20;
/// How much of the end of standard error is kept for the report of a death, in bytes.
const STDERR_TAIL: usize = 2048;
/// How many characters of a line of nonsense are quoted.
const QUOTED_NONSENSE: usize = 120;
/// How long an agent has to exit once its input is closed, and its pipes to close once it has exited.
const EXIT_GRACE: Duration = Duration::from_millis(500);
/// The same for a dropped connection.
const CANCEL_GRACE: Duration = Duration::from_millis(100);
/// How often the agent's descendants are noted, since they cannot be traced after it has died.
const SURVEY_INTERVAL: Duration = Duration::from_secs(1);

pub(super) enum Message {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    /// The result, or the text of the error.
    Response {
        id: Value,
        outcome: Result<Value, String>,
    },
}

pub(super) struct Connection {
    process: Running,
    stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
    stderr: Tail,
    /// Written while waiting to read, so that neither side can block the other.
    outbox: VecDeque<u8>,
    line: Vec<u8>,
    surveys: Interval,
    /// The message to send if the connection is dropped without being closed.
    pub(super) farewell: Option<Value>,
}

impl Connection {
    pub(super) fn open(argv: &[String], task: &AgentTask) -> Result<Self, AgentError> {
        let (program, arguments) =
            argv.split_first().ok_or_else(|| AgentError::Start("its command is empty".to_owned()))?;
        let mut command = Command::new(find_program(program, None, &task.cwd));
        command.args(arguments).current_dir(&task.cwd).envs(task.env.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (process, pipes) =
            Running::spawn(command).map_err(|error| AgentError::Start(error.to_string()))?;
        let stdout = pipes.stdout.ok_or_else(|| AgentError::Start("it has no output".into()))?;

        let mut surveys = interval(SURVEY_INTERVAL);
        surveys.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self {
            stdin: pipes.stdin,
            stdout: BufReader::new(stdout),
            stderr: Tail { pipe: pipes.stderr, bytes: Vec::new() },
            process,
            outbox: VecDeque::new(),
            line: Vec::new(),
            surveys,
            farewell: None,
        })
    }

    /// Queues a message, which goes out during the next [`Self::receive`].
    pub(super) fn send(&mut self, mut message: Value) {
        if let (Some(fields), Some(_)) = (message.as_object_mut(), &self.stdin) {
            fields.insert("jsonrpc".to_owned(), json!("2.0"));
            self.outbox.extend(message.to_string().into_bytes());
            self.outbox.push_back(b'\n');
        }
    }

    pub(super) async fn receive(&mut self) -> Result<Message, AgentError> {
        loop {
            let is_open = self.read_line().await;
            let line = std::mem::take(&mut self.line);
            if line.len() > MAX_MESSAGE {
                return Err(AgentError::Protocol(format!("a message is over {} MiB", MAX_MESSAGE >> 20)));
            }
            match parse(&line) {
                Some(message) => return Ok(message),
                None if !is_open => return Err(self.death().await),
                None if line.trim_ascii().is_empty() => {}
                None => {
                    let text = String::from_utf8_lossy(line.trim_ascii());
                    let start: String = text.chars().take(QUOTED_NONSENSE).collect();
                    return Err(AgentError::Protocol(format!("this is not a JSON-RPC message: {start:?}")));
                }
            }
        }
    }

    /// Notes the agent's descendants ahead of time.
    pub(super) async fn survey(&mut self) {
        let _ = self.process.survey().await;
    }

    /// Lets the agent exit by itself, then kills whatever is left.
    pub(super) async fn close(mut self) {
        self.farewell = None;
        self.survey().await;
        self.stdin = None;
        let _ = timeout(EXIT_GRACE, self.process.wait()).await;
        self.process.end().await;
    }

    /// Tends all three pipes until `line` is whole or too long. Returns whether more may follow.
    async fn read_line(&mut self) -> bool {
        loop {
            let room = (MAX_MESSAGE + 1).saturating_sub(self.line.len());
            let mut stdout = (&mut self.stdout).take(room as u64);
            // An agent that asks without reading the answers is not listened to until it does.
            let is_listening = self.outbox.len() <= MAX_MESSAGE;
            tokio::select! {
                biased;
                _ = self.surveys.tick() => drop(self.process.survey()),
                () = write_some(&mut self.stdin, &mut self.outbox) => {}
                _ = stdout.read_until(b'\n', &mut self.line), if is_listening => break,
                _ = self.process.wait() => {
                    // Its last words may be in the pipe, and a child of its may keep the pipe open.
                    let _ = timeout(EXIT_GRACE, stdout.read_until(b'\n', &mut self.line)).await;
                    break;
                }
                () = self.stderr.read_some(), if self.stderr.pipe.is_some() => {}
            }
        }
        self.line.ends_with(b"\n")
    }

    async fn death(&mut self) -> AgentError {
        let last_words = async {
            while self.stderr.pipe.is_some() {
                self.stderr.read_some().await;
            }
        };
        let (_, status) =
            tokio::join!(timeout(EXIT_GRACE, last_words), timeout(EXIT_GRACE, self.process.wait()));
        AgentError::Died {
            status: status.ok().and_then(Result::ok).flatten(),
            stderr: String::from_utf8_lossy(&self.stderr.bytes).trim().to_owned(),
        }
    }
}

impl Drop for Connection {
    /// Says farewell. Dropping the process then kills what is left.
    fn drop(&mut self) {
        let Some(farewell) = self.farewell.take() else { return };
        self.send(farewell);
        let (stdin, mut outbox) = (self.stdin.take(), std::mem::take(&mut self.outbox));
        self.process.warn_before_end(CANCEL_GRACE, move || {
            if let Some(mut stdin) = stdin {
                let mut context = Context::from_waker(Waker::noop());
                let _ = Pin::new(&mut stdin).poll_write(&mut context, outbox.make_contiguous());
            }
        });
    }
}

/// Writes the front of the outbox. It never completes if there is nothing to write.
async fn write_some(stdin: &mut Option<ChildStdin>, outbox: &mut VecDeque<u8>) {
    let Some(pipe) = stdin.as_mut().filter(|_| !outbox.is_empty()) else {
        return std::future::pending().await;
    };
    match pipe.write(outbox.as_slices().0).await {
        Ok(written @ 1..) => _ = outbox.drain(..written),
        // The agent has gone, and reading will tell how.
        _ => (*stdin, *outbox) = (None, VecDeque::new()),
    }
}

/// The end of the agent's standard error.
struct Tail {
    pipe: Option<ChildStderr>,
    bytes: Vec<u8>,
}

impl Tail {
    async fn read_some(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        self.bytes.reserve(4 * STDERR_TAIL);
        if !matches!(pipe.read_buf(&mut self.bytes).await, Ok(1..)) {
            self.pipe = None;
        }
        self.bytes.drain(..self.bytes.len().saturating_sub(STDERR_TAIL));
    }
}

fn parse(line: &[u8]) -> Option<Message> {
    let mut fields: Map<String, Value> = serde_json::from_slice(line).ok()?;
    let params = fields.remove("params").unwrap_or_default();
    Some(match (fields.remove("id"), fields.remove("method")) {
        (Some(id), Some(Value::String(method))) => Message::Request { id, method, params },
        (None, Some(Value::String(method))) => Message::Notification { method, params },
        (Some(id), None) => match fields.remove("error").filter(|error| !error.is_null()) {
            Some(error) => Message::Response { id, outcome: Err(describe(&error)) },
            None => Message::Response { id, outcome: Ok(fields.remove("result")?) },
        },
        _ => return None,
    })
}

fn describe(error: &Value) -> String {
    match (error["message"].as_str(), &error["data"]) {
        (Some(message), Value::Null) => message.to_owned(),
        (Some(message), data) => format!("{message} ({data})"),
        (None, _) => error.to_string(),
    }
}

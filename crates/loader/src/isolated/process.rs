//! One child process as its host sees it: the calls under way, and the threads that listen to it and end it.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use skillrack_abi::level;
use skillrack_process::ProcessTree;

use super::protocol::{self, COMMAND, Reply, Request, VERSION};
use super::{Isolation, system};
use crate::error::Cause;
use crate::host::Host;
use crate::library::lock;

/// How often the deadlines and the child's memory are looked at.
const TICK: Duration = Duration::from_millis(100);
/// So many replies may wait for their caller. After that the child waits.
const QUEUED_REPLIES: usize = 32;
/// What a host is taken to keep for each listed value, besides the bytes that were sent.
const BYTES_PER_ITEM: usize = 512;
const OUTPUT_CHUNK_BYTES: usize = 16 << 10;
/// The pause after each chunk of output, which bounds what a flood costs the host.
const OUTPUT_PAUSE: Duration = Duration::from_millis(10);
const MAX_LAST_OUTPUT_CHARS: usize = 200;

/// A child, which is killed with all its descendants when this is dropped.
pub(super) struct Process {
    requests: Mutex<ChildStdin>,
    shared: Arc<Shared>,
}

pub(super) struct Terms {
    /// Goes on the command line, only so that `ps` shows it.
    pub(super) library: PathBuf,
    pub(super) isolation: Isolation,
    pub(super) first_failure: Arc<OnceLock<Cause>>,
}

struct Shared {
    terms: Terms,
    calls: Mutex<Calls>,
    stop: Sender<Stop>,
    /// Taken away when the child ends, so that the host's callback does not outlive it.
    host: Mutex<Option<Host>>,
    last_output: Mutex<String>,
    /// Why and when the child ended. It has been reaped by then.
    end: OnceLock<(Cause, Instant)>,
}

#[derive(Default)]
struct Calls {
    pending: HashMap<u64, Pending>,
    last_number: u64,
}

struct Pending {
    replies: SyncSender<Reply>,
    since: Instant,
    deadline: Duration,
    listed_bytes: u64,
}

enum Stop {
    Asked,
    /// The child has ended or closed its pipe, and its exit status says how.
    Gone,
    Fault(Cause),
}

impl Process {
    pub(super) fn start(terms: Terms, host: Host) -> Result<Self, Cause> {
        let program = terms.isolation.program.clone();
        Self::spawn(terms, host).map_err(|cause| Cause::NoProcess {
            program: program.display().to_string(),
            cause: cause.to_string(),
        })
    }

    fn spawn(terms: Terms, host: Host) -> io::Result<Self> {
        let mut command = Command::new(&terms.isolation.program);
        command.args([COMMAND, VERSION]).arg(&terms.library).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(if terms.isolation.check_ends.is_some() { Stdio::inherit() } else { Stdio::piped() });
        let (mut child, tree) = skillrack_process::spawn(&mut command)?;
        let (requests, replies, output) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (requests, replies) = requests.zip(replies).ok_or(io::ErrorKind::BrokenPipe)?;

        let ((stop, stops), (is_reading_output, output_ended)) = (mpsc::channel(), mpsc::channel::<()>());
        let shared = Arc::new(Shared {
            terms,
            calls: Mutex::default(),
            stop,
            host: Mutex::new(Some(host)),
            last_output: Mutex::default(),
            end: OnceLock::new(),
        });
        let process = Self { requests: Mutex::new(requests), shared };
        process.in_thread(move |shared| shared.supervise(child, tree, &stops, &output_ended))?;
        process.in_thread(move |shared| shared.read_replies(replies))?;
        if let Some(output) = output {
            process.in_thread(move |shared| {
                shared.read_output(output);
                drop(is_reading_output);
            })?;
        }
        Ok(process)
    }

    fn in_thread(&self, work: impl FnOnce(&Shared) + Send + 'static) -> io::Result<()> {
        let shared = self.shared.clone();
        thread::Builder::new().name("skillrack-child".into()).spawn(move || work(&shared)).map(drop)
    }

    /// Hands each reply to `take`, and returns the library's own outcome, or why the child ended instead.
    pub(super) fn call(
        &self,
        request: &Request,
        deadline: Duration,
        mut take: impl FnMut(Reply),
    ) -> Result<skillrack_sdk::Result<()>, Cause> {
        let ((sender, replies), mut frame) = (mpsc::sync_channel(QUEUED_REPLIES), Vec::new());
        {
            let mut calls = lock(&self.shared.calls);
            if let Some((cause, _)) = self.end() {
                return Err(cause.clone());
            }
            calls.last_number += 1;
            let number = calls.last_number;
            if let Err(too_large) = protocol::encode(number, request, &mut frame) {
                return Ok(Err(too_large));
            }
            calls.pending.insert(
                number,
                Pending { replies: sender, since: Instant::now(), deadline, listed_bytes: 0 },
            );
        }
        // If the child does not read, this ends when the deadline has it killed.
        if lock(&self.requests).write_all(&frame).is_err() {
            self.shared.stop(Stop::Gone);
        }
        for reply in replies {
            match reply {
                Reply::Done(failure) => return Ok(failure.map_or(Ok(()), |it| Err(it.take()))),
                part => take(part),
            }
        }
        Err(self.shared.end.wait().0.clone())
    }

    pub(super) fn end(&self) -> Option<&(Cause, Instant)> {
        self.shared.end.get()
    }

    pub(super) fn has_calls(&self) -> bool {
        !lock(&self.shared.calls).pending.is_empty()
    }

    /// Kills the child, and waits until it is gone.
    pub(super) fn kill(&self) {
        self.shared.stop(Stop::Asked);
        self.shared.end.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.shared.stop(Stop::Asked);
    }
}

impl Shared {
    fn stop(&self, reason: Stop) {
        let _already_stopped = self.stop.send(reason);
    }

    fn host(&self) -> Option<Host> {
        lock(&self.host).clone()
    }

    fn supervise(
        &self,
        mut child: Child,
        tree: ProcessTree,
        stops: &Receiver<Stop>,
        output_ended: &Receiver<()>,
    ) {
        let reason = loop {
            match stops.recv_timeout(TICK) {
                Ok(reason) => break reason,
                Err(RecvTimeoutError::Disconnected) => break Stop::Asked,
                // Its pipe stays open if the library has forked.
                Err(_) if !matches!(child.try_wait(), Ok(None)) => break Stop::Gone,
                Err(_) => {
                    if let Some(cause) = self.broken_limit(&child) {
                        break Stop::Fault(cause);
                    }
                }
            }
        };
        drop(tree);
        let _already_dead = child.kill();
        let status =
            child.wait().map_or_else(|_| "an unknown status".to_owned(), |status| status.to_string());
        let failure = match reason {
            Stop::Asked => None,
            Stop::Fault(cause) => Some(cause),
            Stop::Gone => {
                let _ended_or_held_open = output_ended.recv_timeout(Duration::from_secs(1));
                let last_output = Some(lock(&self.last_output).clone()).filter(|line| !line.is_empty());
                Some(Cause::Crashed { status, last_output })
            }
        };
        let host = lock(&self.host).take().zip(failure.clone());
        if let Some(cause) = &failure {
            self.terms.first_failure.get_or_init(|| cause.clone());
        }
        {
            let mut calls = lock(&self.calls);
            self.end.get_or_init(|| (failure.unwrap_or(Cause::Closed), Instant::now()));
            calls.pending.clear();
        }
        if let Some((host, cause)) = host {
            host.log(level::ERROR, module_path!(), &cause.to_string());
            // The host learns of the failure as it lists again.
            host.changed();
        }
    }

    fn broken_limit(&self, child: &Child) -> Option<Cause> {
        let Isolation { deadline, memory_limit, check_ends, .. } = self.terms.isolation;
        if system::memory_in_use(child.id()).is_some_and(|bytes| bytes > memory_limit) {
            return Some(Cause::Memory(memory_limit));
        }
        if check_ends.is_some_and(|end| end <= Instant::now()) {
            return Some(Cause::Overdue(deadline));
        }
        let calls = lock(&self.calls);
        calls
            .pending
            .values()
            .find(|call| call.since.elapsed() >= call.deadline)
            .map(|it| Cause::Overdue(it.deadline))
    }

    fn read_replies(&self, replies: ChildStdout) {
        let mut replies = BufReader::with_capacity(64 << 10, replies);
        let reason = loop {
            match protocol::decode(&mut replies) {
                Ok((call, reply, length)) => {
                    if let Err(cause) = self.deliver(call, reply, length) {
                        break Stop::Fault(cause);
                    }
                }
                Err(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                    break Stop::Fault(Cause::Garbled);
                }
                Err(_) => break Stop::Gone,
            }
        };
        self.stop(reason);
    }

    fn deliver(&self, number: u64, reply: Reply, length: usize) -> Result<(), Cause> {
        match &reply {
            Reply::Log { level, module, message } => {
                self.host().iter().for_each(|it| it.log(*level, module, message))
            }
            Reply::Changed => self.host().iter().for_each(Host::changed),
            _ => {
                let caller = self.caller_of(number, &reply, length)?;
                let _caller_has_panicked = caller.send(reply);
            }
        }
        Ok(())
    }

    /// Counts a reply against its call, and returns where it goes.
    fn caller_of(&self, number: u64, reply: &Reply, length: usize) -> Result<SyncSender<Reply>, Cause> {
        let mut calls = lock(&self.calls);
        let call = calls.pending.get_mut(&number).ok_or(Cause::Garbled)?;
        let (caller, limit) = (call.replies.clone(), self.terms.isolation.memory_limit);
        match reply {
            Reply::Done(_) => drop(calls.pending.remove(&number)),
            // Each `get` of a batch has the whole deadline.
            Reply::Document(_) | Reply::NoDocument(_) => call.since = Instant::now(),
            _ => {
                call.listed_bytes += (length + reply.items() * BYTES_PER_ITEM) as u64;
                if call.listed_bytes > limit {
                    return Err(Cause::Memory(limit));
                }
            }
        }
        Ok(caller)
    }

    /// Logs what the library prints, and keeps the last line, which often says why it crashed.
    fn read_output(&self, mut output: ChildStderr) {
        let mut chunk = vec![0; OUTPUT_CHUNK_BYTES];
        loop {
            let text = match output.read(&mut chunk) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => return,
                Ok(length) => String::from_utf8_lossy(&chunk[..length]),
            };
            let host = self.host();
            for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
                let line = line.replace(char::is_control, " ");
                host.iter().for_each(|host| host.log(level::INFO, "output", &line));
                *lock(&self.last_output) = line.chars().take(MAX_LAST_OUTPUT_CHARS).collect();
            }
            drop(host);
            thread::sleep(OUTPUT_PAUSE);
        }
    }
}

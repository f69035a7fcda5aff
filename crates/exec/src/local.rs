//! The default executor: processes on this machine.

use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio::time::timeout;

use crate::running::Running;
use crate::shell::process_for;
use crate::{BoxFuture, Command, Confinement, ExecError, Executor, Output};

/// How long output may keep coming after the command has exited, as from the `tee` in `x > >(tee log)`.
const LINGER: Duration = Duration::from_millis(200);
const READ_SIZE: usize = 64 * 1024;

/// Runs each command as a child process. Needs a Tokio runtime.
///
/// A timeout or a dropped future kills the command and its descendants. A job that it leaves in the background
/// lives on if the command exits by itself. Shells read no start-up files, and `BASH_ENV` and `ENV` are never
/// passed on.
///
/// It confines a command with bubblewrap, so only on Linux, and only if `bwrap` is on this process's `PATH`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LocalExecutor {}

impl LocalExecutor {
    /// Makes the executor.
    pub fn new() -> Self {
        Self {}
    }
}

impl Executor for LocalExecutor {
    fn run(&self, command: Command) -> BoxFuture<'_, Result<Output, ExecError>> {
        Box::pin(async {
            Started::new(process_for(&command)?, &command)?.finish(command, Jobs::LiveOn).await
        })
    }

    fn run_confined(
        &self,
        command: Command,
        confinement: Arc<Confinement>,
    ) -> BoxFuture<'_, Result<Output, ExecError>> {
        #[cfg(target_os = "linux")]
        return Box::pin(crate::sandbox::run(command, confinement));
        #[cfg(not(target_os = "linux"))]
        {
            drop((command, confinement));
            Box::pin(async { Err(ExecError::NoSandbox("it needs Linux; on Windows, use WSL 2".into())) })
        }
    }
}

/// What becomes of the jobs that a command leaves in the background.
#[derive(PartialEq, Eq)]
pub(crate) enum Jobs {
    LiveOn,
    #[cfg(target_os = "linux")]
    EndWithSandbox,
}

/// A command's process, with its streams.
pub(crate) struct Started {
    pub(crate) process: Running,
    stdin: Option<ChildStdin>,
    stdout: Capture,
    stderr: Capture,
}

impl Started {
    pub(crate) fn new(mut process: tokio::process::Command, command: &Command) -> Result<Self, ExecError> {
        process.stdin(if command.stdin.is_some() { Stdio::piped() } else { Stdio::null() });
        let merged = connect_output(&mut process, command.merge_stderr)
            .map_err(|error| ExecError::Failed(format!("could not make a pipe: {error}")))?;
        let (process, pipes) = Running::spawn(process)?;
        let stdout = merged.or_else(|| pipes.stdout.map(|pipe| Box::new(pipe) as Pipe));
        let stderr = pipes.stderr.map(|pipe| Box::new(pipe) as Pipe);
        let [stdout, stderr] = [stdout, stderr].map(|pipe| Capture::new(pipe, command.output_cap));
        Ok(Self { process, stdin: pipes.stdin, stdout, stderr })
    }

    pub(crate) async fn finish(self, command: Command, jobs: Jobs) -> Result<Output, ExecError> {
        let Self { mut process, stdin, mut stdout, mut stderr } = self;
        let feeding = feed(stdin, command.stdin.unwrap_or_default());
        let exited = timeout(command.timeout, async {
            tokio::select! {
                status = process.wait() => status,
                never = async {
                    tokio::join!(feeding, stdout.drain(), stderr.drain());
                    std::future::pending().await
                } => never,
            }
        });
        let Ok(status) = exited.await else {
            process.end().await;
            return Err(ExecError::Timeout(command.timeout));
        };
        let status =
            status.map_err(|error| ExecError::Failed(format!("lost track of the command: {error}")))?;
        process.release();
        if jobs != Jobs::LiveOn {
            process.end().await;
        }

        // A background job may hold the pipes for ever, so their end is not waited for.
        let _ = timeout(LINGER, async { tokio::join!(stdout.drain(), stderr.drain()) }).await;
        let cut = stdout.cut || stderr.cut;
        Ok(Output::new(status, stdout.into_kept(), stderr.into_kept()).cut(cut))
    }
}

type Pipe = Box<dyn AsyncRead + Send + Unpin>;

/// Gives the process one pipe for each stream, or one for both, whose reading end is then returned.
fn connect_output(process: &mut tokio::process::Command, merge: bool) -> io::Result<Option<Pipe>> {
    if !merge {
        process.stdout(Stdio::piped()).stderr(Stdio::piped());
        return Ok(None);
    }
    let (reader, writer) = io::pipe()?;
    process.stdout(writer.try_clone()?).stderr(writer);
    #[cfg(unix)]
    let reader = tokio::net::unix::pipe::Receiver::from_owned_fd(reader.into())?;
    #[cfg(windows)]
    let reader = tokio::fs::File::from_std(std::os::windows::io::OwnedHandle::from(reader).into());
    Ok(Some(Box::new(reader)))
}

async fn feed(stdin: Option<ChildStdin>, input: Vec<u8>) {
    if let Some(mut stdin) = stdin {
        // A command is free to ignore its input.
        let _ = stdin.write_all(&input).await;
        let _ = stdin.flush().await;
    }
}

/// The start of one output stream.
struct Capture {
    pipe: Option<Pipe>,
    kept: Vec<u8>,
    cap: usize,
    cut: bool,
}

impl Capture {
    fn new(pipe: Option<Pipe>, cap: usize) -> Self {
        Self { pipe, kept: Vec::new(), cap, cut: false }
    }

    /// Reads to the end of the stream. Cancelling this loses nothing.
    async fn drain(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        let mut buffer = vec![0; READ_SIZE];
        while let Ok(read @ 1..) = pipe.read(&mut buffer).await {
            let keep = read.min(self.cap - self.kept.len());
            self.kept.extend_from_slice(&buffer[..keep]);
            self.cut |= keep < read;
        }
        self.pipe = None;
    }

    /// Goes on emptying a pipe that a background job holds, since writing to a closed one would kill the job.
    fn into_kept(self) -> Vec<u8> {
        // On Windows that would take a thread, which the runtime waits for when it ends.
        if let Some(mut pipe) = self.pipe.filter(|_| cfg!(unix)) {
            tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
        }
        self.kept
    }
}

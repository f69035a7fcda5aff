//! Runs the `git` program: never interactively, never for long, and never on a caller's repository.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::Remote;
use crate::tree::MAX_BYTES;

/// How long one git command may run.
const TIMEOUT: Duration = Duration::from_secs(120);

/// How much one git command may print, beside the contents of files. A commit's list of files is longest.
pub(crate) const MAX_OUTPUT_BYTES: u64 = 32 << 20;

const MAX_CAUSE_CHARS: usize = 1000;

const LONGEST_PAUSE: Duration = Duration::from_millis(5);

/// Set when the host itself runs under git, as in a hook.
const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DEFAULT_HASH",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const SETTINGS: [&str; 8] = [
    "core.fsmonitor=false",
    "core.fsync=none",
    "core.hooksPath=/dev/null",
    "core.longpaths=true",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
];

/// Why git's work did not finish.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The caller asked for it to stop.
    #[error("the fetch was stopped")]
    Stopped,
    /// Git ran, and said no.
    #[error("{0}")]
    Refused(String),
    /// The commit is past a limit.
    #[error("{0}")]
    TooLarge(String),
    /// Git did not run, or did not end.
    #[error("{0}")]
    Other(String),
    /// The disk refused.
    #[error("cannot store the repository's files: {0}")]
    Storage(#[from] io::Error),
}

/// The `git` program, pointed at one remote.
pub struct Git<'a> {
    pub(crate) scratch: &'a Path,
    pub(crate) remote: &'a Remote,
    must_stop: &'a dyn Fn() -> bool,
    timeout: Duration,
}

impl<'a> Git<'a> {
    /// Git works in the folder `scratch`, and is ended as soon as `must_stop` returns true.
    pub fn new(scratch: &'a Path, remote: &'a Remote, must_stop: &'a dyn Fn() -> bool) -> Self {
        Self { scratch, remote, must_stop, timeout: TIMEOUT }
    }

    /// Returns what the command printed.
    pub(crate) fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<String, Failure> {
        let printed = self.run_to_file(arguments, Stdio::null(), MAX_OUTPUT_BYTES)?;
        Ok(String::from_utf8_lossy(&fs::read(printed)?).into_owned())
    }

    /// Returns the file that holds what the command printed, until the next one runs.
    pub(crate) fn run_to_file(
        &self,
        arguments: &[impl AsRef<OsStr>],
        input: Stdio,
        limit: u64,
    ) -> Result<PathBuf, Failure> {
        if (self.must_stop)() {
            return Err(Failure::Stopped);
        }
        // Files need no reader threads, and a daemon that inherits one holds nothing up.
        let paths = ["stdout", "stderr"].map(|name| self.scratch.join(name));
        let outputs = [File::create(&paths[0])?, File::create(&paths[1])?];
        let mut command = self.command();
        command.args(arguments).stdin(input).stdout(outputs[0].try_clone()?).stderr(outputs[1].try_clone()?);
        let (mut child, mut tree) = skillrack_process::spawn_tied(&mut command)
            .map_err(|error| Failure::Other(format!("cannot run git: {error}")))?;
        let status = self.wait(&mut child, &outputs, limit).inspect_err(|_| {
            tree.kill();
            let _ = child.wait();
        })?;
        // What is left may be the daemon of a credential helper.
        tree.release();
        let [printed, complaint] = paths;
        if status.success() {
            return Ok(printed);
        }
        let cause = cause(&self.remote.redact(&String::from_utf8_lossy(&fs::read(complaint)?)));
        Err(Failure::Refused(if cause.is_empty() { format!("git ended with {status}") } else { cause }))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        // The user's settings may depend on it, through `includeIf "hasconfig:remote.*.url:..."`.
        command.arg("-c").arg(format!("remote.origin.url={}", self.remote.url()));
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command
            .current_dir(self.scratch)
            .env("GIT_CEILING_DIRECTORIES", self.scratch.parent().unwrap_or(self.scratch))
            .env("LC_ALL", "C");
        self.keep_off_the_terminal(&mut command);
        command
    }

    /// The user's credential helpers and askpass programs still answer.
    fn keep_off_the_terminal(&self, command: &mut Command) {
        command.env("GIT_TERMINAL_PROMPT", "0").env("SSH_ASKPASS_REQUIRE", "force");
        if std::env::var_os("SSH_ASKPASS").is_none() {
            // Git asks this program too, and would put its failure before the real cause.
            command.env("SSH_ASKPASS", if self.remote.is_http() { "" } else { "false" });
        }
        if std::env::var_os("GCM_INTERACTIVE").is_none() {
            command.env("GCM_INTERACTIVE", "never");
        }
    }

    fn downloaded_bytes(&self) -> u64 {
        let packs =
            fs::read_dir(self.scratch.join("repository/objects/pack")).into_iter().flatten().flatten();
        packs.filter_map(|pack| pack.metadata().ok()).map(|pack| pack.len()).sum()
    }

    fn wait(&self, child: &mut Child, outputs: &[File], limit: u64) -> Result<ExitStatus, Failure> {
        let started = Instant::now();
        let mut pause = Duration::from_millis(1);
        loop {
            if let Some((_, limit)) = outputs
                .iter()
                .zip([limit, MAX_OUTPUT_BYTES])
                .find(|(file, limit)| file.metadata().is_ok_and(|it| it.len() > *limit))
            {
                return Err(Failure::Other(format!("git printed more than {limit} bytes")));
            }
            if self.downloaded_bytes() > MAX_BYTES {
                return Err(Failure::TooLarge(format!("the download has more than {MAX_BYTES} bytes")));
            }
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if (self.must_stop)() {
                return Err(Failure::Stopped);
            }
            if started.elapsed() >= self.timeout {
                return Err(Failure::Other(format!("git did not finish in {:?}", self.timeout)));
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

/// Puts git's complaint on one line. A banner may come first, and general advice follows the last `fatal:`.
fn cause(printed: &str) -> String {
    let is_aside = |line: &str| ["warning:", "hint:"].iter().any(|it| line.to_lowercase().starts_with(it));
    let mut lines: Vec<_> =
        printed.lines().map(str::trim).filter(|it| !it.is_empty() && !is_aside(it)).collect();
    if let Some(last) = lines.iter().rposition(|line| line.starts_with("fatal: ")) {
        lines.truncate(last + 1);
    }
    let lines: Vec<_> =
        lines.iter().map(|it| it.trim_start_matches("fatal: ").trim_end_matches('.')).collect();
    let cause = lines.join("; ").replace(char::is_control, " ");
    match cause.char_indices().nth_back(MAX_CAUSE_CHARS) {
        Some((start, _)) => format!("…{}", &cause[start..]),
        None => cause,
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn run_alias(script: &str, timeout: Duration) -> String {
        let scratch = tempfile::tempdir().unwrap();
        let remote = Remote::parse("https://user:s3cret@example.test/kit").unwrap();
        let git = Git { scratch: scratch.path(), remote: &remote, must_stop: &|| false, timeout };
        git.run(&["-c", &format!("alias.probe=!{script}"), "probe"]).unwrap_err().to_string()
    }

    #[test]
    fn a_command_that_hangs_is_ended() {
        assert_eq!(run_alias("sleep 600", Duration::from_millis(50)), "git did not finish in 50ms");
    }

    #[test]
    fn endless_output_is_ended() {
        assert_eq!(run_alias("yes", TIMEOUT), "git printed more than 33554432 bytes");
    }

    #[test]
    fn an_endless_download_is_ended() {
        let script = "mkdir -p repository/objects/pack; dd if=/dev/null of=repository/objects/pack/a bs=1024 seek=1048577; sleep 600";
        assert_eq!(run_alias(script, TIMEOUT), "the download has more than 1073741824 bytes");
    }

    #[test]
    fn the_cause_is_one_line_without_credentials() {
        let script = "printf '%s\\n' 'warning: slow' Welcome. 'fatal: s3cret was refused' Advice >&2; false";
        assert_eq!(run_alias(script, TIMEOUT), "Welcome; *** was refused");
    }
}

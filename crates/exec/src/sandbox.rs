//! Runs a command under bubblewrap, in namespaces of its own.

mod layout;
mod placeholders;
mod system;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use skillrack_process::OffThread;

use crate::local::{Jobs, Started};
use crate::shell::process_for;
use crate::{Command, Confinement, ExecError, Output};
use layout::Layout;
use placeholders::Placeholders;

const HOW_TO_GET_IT: &str = "install bubblewrap 0.5 or later, as with `apt install bubblewrap`";
const HOW_TO_MEND_IT: &str = "it needs bubblewrap 0.5 or later, and the right to create user namespaces";

/// Without `--cap-drop`, root could undo the mounts. Without `--new-session`, a command could type into the terminal.
const ISOLATION: [&str; 6] =
    ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--die-with-parent"];

pub(crate) async fn run(command: Command, confinement: Arc<Confinement>) -> Result<Output, ExecError> {
    let preparing = tokio::task::spawn_blocking(move || {
        let (process, sandbox) = prepare(&command, &confinement)?;
        Ok((command, process, Arc::clone(&sandbox.status), OffThread::new(sandbox)))
    });
    let (command, process, status, mut sandbox) = preparing.await.map_err(failure)??;

    // `--die-with-parent` follows the thread that starts it, and a blocking thread would soon end.
    let mut started = Started::new(process, &command)?;
    started.process.keep(sandbox.get().map(Sandbox::take));
    let output = started.finish(command, Jobs::EndWithSandbox).await?;

    // bubblewrap exits with 1 when it cannot set up, and must not pass for a command that did so.
    if output.status.is_some() && reported(&status, "exit-code").is_none() {
        let said =
            String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        return Err(ExecError::NoSandbox(format!("{}; {HOW_TO_MEND_IT}", said.trim())));
    }
    Ok(output)
}

/// What one run holds outside its processes.
struct Sandbox {
    /// Where bubblewrap reports the sandbox's first process, and the command's exit.
    status: Arc<File>,
    placeholders: Option<Placeholders>,
}

impl Sandbox {
    fn take(&mut self) -> Self {
        Self { status: Arc::clone(&self.status), placeholders: self.placeholders.take() }
    }
}

impl Drop for Sandbox {
    /// The first process is the last to go. Removing a placeholder before then would lift its protection.
    fn drop(&mut self) {
        if let Some(placeholders) = self.placeholders.take()
            && reported(&self.status, "child-pid").is_none_or(system::wait_until_gone)
        {
            placeholders.remove();
        }
    }
}

fn prepare(command: &Command, limits: &Confinement) -> Result<(tokio::process::Command, Sandbox), ExecError> {
    let inner = process_for(command)?.into_std();
    let variables = variables_of(&inner, command.inherit_env, limits);
    let bubblewrap = find_bubblewrap(limits)?;
    if let Some(path) = variables.get(OsStr::new("PATH")) {
        which::which_in(inner.get_program(), Some(path), &command.cwd)
            .map_err(|_| ExecError::Missing(inner.get_program().to_string_lossy().into_owned()))?;
    }

    let status = Arc::new(system::memory_file(&[]).map_err(failure)?);
    let filter = system::call_filter(limits.unix_sockets).map_err(failure)?;
    let mut sandbox = Sandbox { status, placeholders: None };
    let mut layout = Layout::new(limits);
    sandbox.placeholders.insert(Placeholders::default()).create(&mut layout).map_err(failure)?;

    let mut options: Vec<OsString> = ISOLATION.map(Into::into).into();
    options.extend(layout.options(&command.cwd).map_err(failure)?);
    options.extend(variables.into_iter().flat_map(|(name, value)| ["--setenv".into(), name, value]));
    for (option, file) in [("--seccomp", &filter), ("--json-status-fd", &sandbox.status)] {
        options.extend([option.into(), file.as_raw_fd().to_string().into()]);
    }
    let options = options_file(&options).map_err(failure)?;

    // bubblewrap itself is not confined, so it gets none of the command's variables, such as `LD_PRELOAD`.
    let mut process = tokio::process::Command::new(bubblewrap);
    process.env_clear().args(["--args", &options.as_raw_fd().to_string(), "--"]);
    process.arg(inner.get_program()).args(inner.get_args());
    system::pass_only(&mut process, [Arc::new(options), Arc::new(filter), Arc::clone(&sandbox.status)]);
    Ok((process, sandbox))
}

fn variables_of(
    process: &std::process::Command,
    inherit: bool,
    limits: &Confinement,
) -> BTreeMap<OsString, OsString> {
    let mut variables: BTreeMap<_, _> = std::env::vars_os().filter(|_| inherit).collect();
    for (name, value) in process.get_envs() {
        match value {
            Some(value) => variables.insert(name.into(), value.into()),
            None => variables.remove(name),
        };
    }
    variables.retain(|name, _| !limits.hidden_variables.iter().any(|hidden| name == hidden.as_str()));
    variables.insert("TMPDIR".into(), layout::PRIVATE_TEMP.into());
    variables
}

/// Looks in this process's `PATH`, but not where an earlier confined command could have put a program.
fn find_bubblewrap(limits: &Confinement) -> Result<PathBuf, ExecError> {
    let writable: Vec<_> = limits.writable.iter().filter_map(|it| it.canonicalize().ok()).collect();
    let mut found = which::which_all_global("bwrap").into_iter().flatten().filter(|file| file.is_absolute());
    let is_safe = |file: &PathBuf| {
        let places = [file.canonicalize().ok(), file.parent().and_then(|folder| folder.canonicalize().ok())];
        !places.iter().flatten().any(|place| writable.iter().any(|folder| place.starts_with(folder)))
    };
    found.find(is_safe).ok_or_else(|| ExecError::NoSandbox(format!("`bwrap` was not found; {HOW_TO_GET_IT}")))
}

/// Options go by a file, since any user can read a command line and variables hold credentials.
fn options_file(options: &[OsString]) -> io::Result<File> {
    let mut bytes = Vec::new();
    for option in options.iter().map(|option| option.as_bytes()) {
        if option.contains(&0) {
            return Err(io::Error::other("a variable or a path holds a NUL character"));
        }
        bytes.extend(option);
        bytes.push(0);
    }
    system::memory_file(&bytes)
}

fn reported(status: &File, key: &str) -> Option<i64> {
    let mut bytes = [0; 4096];
    let length = status.read_at(&mut bytes, 0).ok()?;
    let mut reports =
        serde_json::Deserializer::from_slice(&bytes[..length]).into_iter::<Value>().map_while(Result::ok);
    reports.find_map(|report| report[key].as_i64())
}

fn failure(cause: impl std::fmt::Display) -> ExecError {
    ExecError::NoSandbox(cause.to_string())
}

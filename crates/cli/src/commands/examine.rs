//! Checks a source library in a process of its own. A thread would not do: a library can crash, and
//! one that hangs as it loads holds a lock that the next library, and the exit, wait for.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use clap::Args;
use serde::Deserialize;
use skillrack::sdk::Context;
use skillrack::{Diagnostic, Severity};

use crate::failure::Outcome;
use crate::options::Options;

/// The hidden command that the child process runs.
pub const COMMAND: &str = "__examine";
const REPORT: &str = "report.json";

#[derive(Args)]
pub struct Examine {
    library: PathBuf,
    library_options: String,
    /// Holds the library's cache, and the report. Standard output is the library's to print on.
    scratch: PathBuf,
}

impl Examine {
    pub fn run(self, options: &Options) -> Outcome {
        let context = Context::new(&self.library_options)
            .with_working_dir(options.cwd())
            .with_cache_dir(self.scratch.join("cache"));
        let faults = skillrack::check_library(&self.library, context);
        fs::write(self.scratch.join(REPORT), serde_json::json!(faults).to_string())?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns the library's faults, among them that it crashed or took longer than `deadline`.
pub async fn in_child(
    library: &Path,
    library_options: &str,
    deadline: Duration,
    options: &Options,
) -> io::Result<Vec<Diagnostic>> {
    let scratch = tempfile::tempdir()?;
    let mut command = tokio::process::Command::new(std::env::current_exe()?);
    command.arg(COMMAND).args(options.verbose.then_some("--verbose")).arg("-C").arg(options.cwd());
    command.arg("--").arg(library).arg(library_options).arg(scratch.path());
    let mut child = command.stdin(Stdio::null()).stdout(io::stderr()).kill_on_drop(true).spawn()?;

    let Ok(status) = tokio::time::timeout(deadline, child.wait()).await else {
        child.kill().await?;
        let fault =
            Diagnostic::error("library-overdue", format!("its check did not end within {deadline:?}"));
        return Ok(vec![
            fault.at(library).with_hint("look for a call that never returns, or raise --deadline"),
        ]);
    };
    let status = status?;
    let Some(report) = fs::read(scratch.path().join(REPORT)).ok().filter(|_| status.success()) else {
        let fault =
            Diagnostic::error("library-crashed", format!("it ended the process that checked it ({status})"));
        return Ok(vec![fault.at(library).with_hint("it would end a host too")]);
    };
    Ok(serde_json::from_slice::<Vec<Reported>>(&report)?.into_iter().map(Diagnostic::from).collect())
}

/// A [`Diagnostic`] in its JSON form.
#[derive(Deserialize)]
struct Reported {
    code: String,
    severity: String,
    message: String,
    path: Option<PathBuf>,
    line: Option<u32>,
    hint: Option<String>,
}

impl From<Reported> for Diagnostic {
    fn from(reported: Reported) -> Self {
        let mild =
            [Severity::Warning, Severity::Hint].into_iter().find(|it| it.as_str() == reported.severity);
        let mut fault = Self::new(mild.unwrap_or(Severity::Error), reported.code, reported.message);
        (fault.path, fault.line, fault.hint) = (reported.path, reported.line, reported.hint);
        fault
    }
}

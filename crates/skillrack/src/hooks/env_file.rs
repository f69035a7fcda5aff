//! The file through which a `SessionStart` hook gives variables to later commands.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::Path;

use skillrack_exec::{Command, Executor};
use tempfile::NamedTempFile;

const MAX_BYTES: usize = 1 << 20;
/// Prints the environment, runs its input, and prints the environment again.
const COMPARE: &str = r#"show() { local name; for name in $(compgen -e); do printf '%s=%s\0' "$name" "${!name}"; done; }
IFS= read -rd '' script; show; printf '\0'; eval "$script" >/dev/null; unset IFS; show"#;
/// bash sets these by itself.
const OF_THE_SHELL: [&str; 3] = ["_", "OLDPWD", "PWD"];

pub(super) struct EnvFile(NamedTempFile);

impl EnvFile {
    pub(super) fn create(folder: &Path) -> io::Result<Self> {
        tempfile::Builder::new().prefix("hook-env-").tempfile_in(folder).map(Self)
    }

    pub(super) fn named_to(&self, command: Command) -> Command {
        command.env("CLAUDE_ENV_FILE", self.0.path().to_string_lossy())
    }

    /// Opens the path anew, since the hook may have moved another file there.
    pub(super) fn read(self) -> io::Result<Vec<u8>> {
        let mut script = Vec::new();
        std::fs::File::open(self.0.path())?.take(MAX_BYTES as u64 + 1).read_to_end(&mut script)?;
        if script.len() > MAX_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
        }
        Ok(script)
    }
}

/// Runs shell such as `export PATH="$PATH:./bin"`, and returns the variables that it sets or changes, with what
/// went wrong. Only they are kept, so a saved session holds no code, and no function or `cd` changes what a
/// permitted command does.
pub(crate) async fn variables_set_by(
    script: Vec<u8>,
    executor: &dyn Executor,
    cwd: &Path,
) -> (BTreeMap<String, String>, Option<String>) {
    let output = match executor.run(Command::bash(COMPARE, cwd).stdin(script).output_cap(4 * MAX_BYTES)).await
    {
        Ok(output) => output,
        Err(cause) => return (BTreeMap::new(), Some(cause.to_string())),
    };
    let (text, said) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let Some((before, after)) = text.split_once("\0\0").filter(|(_, after)| !after.is_empty() && !output.cut)
    else {
        return (BTreeMap::new(), Some(format!("bash did not run it to its end: {}", said.trim())));
    };
    let before: BTreeSet<_> = before.split('\0').collect();
    let changed =
        after.split('\0').filter(|pair| !before.contains(pair)).filter_map(|pair| pair.split_once('='));
    let kept = changed.filter(|(name, _)| !OF_THE_SHELL.contains(name));
    let complaint = Some(said.trim().to_owned()).filter(|said| !said.is_empty());
    (kept.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(), complaint)
}

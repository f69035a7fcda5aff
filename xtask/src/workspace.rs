//! Where the workspace is, and running Cargo in it.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The checkout that `cargo xtask` was run in.
pub struct Workspace {
    pub root: PathBuf,
    /// Cargo's target folder, wherever the environment or the configuration puts it.
    pub target: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Debug,
    Release,
}

/// The `compiler-artifact` messages of one build.
pub struct Artifacts(Vec<Value>);

impl Workspace {
    pub fn locate() -> Result<Self> {
        let output = capture(cargo("metadata").args(["--no-deps", "--format-version", "1"]))?;
        let metadata: Value = serde_json::from_str(&output).context("cannot read Cargo's metadata")?;
        let path = |key: &str| {
            metadata[key].as_str().map(PathBuf::from).with_context(|| format!("Cargo gave no {key}"))
        };
        Ok(Self { root: path("workspace_root")?, target: path("target_directory")? })
    }
}

impl Profile {
    /// Takes `--debug` from the command line.
    pub fn from_args(args: &mut crate::Args) -> Self {
        if args.flag("--debug") { Self::Debug } else { Self::Release }
    }
}

impl Artifacts {
    /// Runs `cargo build` with whatever `configure` adds. Progress and errors go to the terminal.
    pub fn build(profile: Profile, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<Self> {
        let mut build = cargo("build");
        build.arg("--message-format=json-render-diagnostics");
        build.args((profile == Profile::Release).then_some("--release"));
        let output = capture(configure(&mut build))?;
        let messages = output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        Ok(Self(messages.filter(|message| message["reason"] == "compiler-artifact").collect()))
    }

    pub fn executable(&self, target: &str) -> Result<PathBuf> {
        let path = self.of(target).find_map(|message| message["executable"].as_str());
        path.map(PathBuf::from).with_context(|| format!("Cargo built no program named {target}"))
    }

    pub fn shared_library(&self, target: &str) -> Result<PathBuf> {
        // It may have been built for another system.
        let is_library = |file: &&str| [".so", ".dylib", ".dll"].iter().any(|suffix| file.ends_with(suffix));
        let files = self.of(target).filter_map(|message| message["filenames"].as_array()).flatten();
        let path = files.filter_map(Value::as_str).find(is_library);
        path.map(PathBuf::from).with_context(|| format!("Cargo built no shared library named {target}"))
    }

    fn of(&self, target: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |message| message["target"]["name"] == target)
    }
}

/// Prepares a call to the Cargo that started this program.
pub fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    without_package_variables(command.arg(subcommand));
    command
}

/// Removes what `cargo run` set for xtask itself. Build scripts that watch these would run again.
pub fn without_package_variables(command: &mut Command) -> &mut Command {
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|it| name.to_string_lossy().starts_with(it)) {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a command on this terminal, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    capture(command.stdout(Stdio::inherit())).map(drop)
}

/// Runs a command and returns what it printed. Its errors go to this terminal.
pub fn capture(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let output = output.with_context(|| format!("cannot start `{line}`"))?;
    ensure!(output.status.success(), "`{line}` failed ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

//! The npm package, run from its sources.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::dist::Dist;
use crate::install;
use crate::workspace::{self, Artifacts, Workspace};

/// The tests that need no framework.
pub const API_TESTS: [&str; 3] = ["test/session.test.js", "test/sources.test.js", "test/faults.test.js"];

pub fn folder(workspace: &Workspace) -> PathBuf {
    workspace.root.join("bindings/node")
}

/// Whether Node 20 or later is there, with npm.
pub fn is_installed() -> bool {
    let succeeds = |command: &mut Command| command.output().is_ok_and(|it| it.status.success());
    succeeds(Command::new("node").args(["-e", "process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)"]))
        && succeeds(npm().arg("--version"))
}

pub fn npm() -> Command {
    Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
}

/// Compiles the TypeScript, and puts the release and the module among `built` beside it.
pub fn assemble(workspace: &Workspace, release: &Dist, built: &Artifacts) -> Result<()> {
    let folder = folder(workspace);
    install::folder(&release.folder, &folder.join("native"))?;
    install::program(&built.shared_library("skillrack_node")?, &folder.join("native/skillrack.node"))?;
    install::clear(&folder.join("dist"))?;
    workspace::run(
        npm().args(["ci", "--ignore-scripts", "--prefer-offline", "--loglevel=error"]).current_dir(&folder),
    )?;
    workspace::run(npm().args(["run", "--silent", "build"]).current_dir(&folder))
}

/// Runs test files of the assembled package.
pub fn test(workspace: &Workspace, mut node: Command, files: &[&str]) -> Result<()> {
    workspace::run(node.args(["--test", "--test-reporter=spec"]).args(files).current_dir(folder(workspace)))
}

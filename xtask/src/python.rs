//! The Python package, run from its sources.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::dist::Dist;
use crate::install;
use crate::workspace::{self, Artifacts, Workspace};

const MODULE: &str = if cfg!(windows) { "skillrack/_native.pyd" } else { "skillrack/_native.abi3.so" };

pub fn folder(workspace: &Workspace) -> PathBuf {
    workspace.root.join("bindings/python")
}

/// Finds Python 3.10 or later.
pub fn interpreter() -> Option<Command> {
    let is_recent = |name: &&str| {
        let check =
            Command::new(name).args(["-c", "import sys; sys.exit(sys.version_info < (3, 10))"]).output();
        check.is_ok_and(|it| it.status.success())
    };
    ["python3", "python"].into_iter().find(is_recent).map(Command::new)
}

/// Puts the program and the source libraries into the package, and takes out any module of an earlier build.
pub fn place_release(workspace: &Workspace, release: &Dist) -> Result<()> {
    let _may_be_absent = std::fs::remove_file(folder(workspace).join(MODULE));
    install::folder(&release.folder, &folder(workspace).join("skillrack/_release"))
}

/// Completes the package with the module among `built`, so that it can be imported from its folder.
pub fn assemble(workspace: &Workspace, release: &Dist, built: &Artifacts) -> Result<()> {
    place_release(workspace, release)?;
    install::program(&built.shared_library("skillrack_python")?, &folder(workspace).join(MODULE))
}

/// Runs the tests in one folder of the assembled package.
pub fn test(workspace: &Workspace, mut python: Command, tests: &str) -> Result<()> {
    python.args(["-m", "unittest", "discover", "--top-level-directory=.", "--start-directory", tests]);
    workspace::run(python.current_dir(folder(workspace)))
}

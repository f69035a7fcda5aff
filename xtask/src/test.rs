//! Runs every test.

use anyhow::Result;

use crate::workspace::{self, Profile, Workspace, cargo};
use crate::{Args, Task, dist};

pub const TASK: Task = Task {
    name: "test",
    options: "",
    about: "Build target/dist-debug, which the end-to-end tests drive, then run every test",
    run,
};

fn run(args: Args) -> Result<()> {
    args.finish()?;
    dist::build(&Workspace::locate()?, Profile::Debug)?;
    workspace::run(cargo("test").args([
        "--workspace",
        "--locked",
        "--no-fail-fast",
        "--features=skillrack-tests/semantic",
    ]))
}

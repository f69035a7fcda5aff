//! Runs every test.

use anyhow::Result;

use crate::workspace::{self, Artifacts, Profile, Workspace, cargo};
use crate::{Args, Task, dist, python};

pub const TASK: Task = Task {
    name: "test",
    options: "",
    about: "Build target/dist-debug, which the end-to-end tests drive, then run every test",
    run,
};

const SELECTION: [&str; 3] = ["--workspace", "--locked", "--features=skillrack-tests/semantic"];

fn run(args: Args) -> Result<()> {
    args.finish()?;
    let workspace = Workspace::locate()?;
    let release = dist::build(&workspace, Profile::Debug)?;
    python::assemble(&workspace, &release, &native_modules()?)?;
    let rust = workspace::run(cargo("test").args(SELECTION).arg("--no-fail-fast"));
    match python::interpreter() {
        Some(interpreter) => python::test(&workspace, interpreter, "tests/api")?,
        None => println!("Skipped the tests of bindings/python, which need Python 3.10 or later."),
    }
    rust
}

/// Builds the bindings together with the tests, so that no dependency is compiled with other features.
pub fn native_modules() -> Result<Artifacts> {
    Artifacts::build(Profile::Debug, |cargo| cargo.args(SELECTION).args(["--lib", "--tests"]))
}

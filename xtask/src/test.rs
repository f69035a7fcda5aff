//! Runs every test.

use std::process::Command;

use anyhow::Result;

use crate::workspace::{self, Artifacts, Profile, Workspace, cargo};
use crate::{Args, Task, dist, node, python};

pub const TASK: Task = Task {
    name: "test",
    options: "",
    about: "Build target/dist-debug, which the end-to-end tests drive, then run every test",
    run,
};

const SELECTION: [&str; 2] = ["--workspace", "--locked"];

fn run(args: Args) -> Result<()> {
    args.finish()?;
    let workspace = Workspace::locate()?;
    let release = dist::build(&workspace, Profile::Debug)?;
    let modules = native_modules()?;
    python::assemble(&workspace, &release, &modules)?;
    let rust = workspace::run(cargo("test").args(SELECTION).arg("--no-fail-fast"));
    match python::interpreter() {
        Some(interpreter) => python::test(&workspace, interpreter, "tests/api")?,
        None => println!("Skipped the tests of bindings/python, which need Python 3.10 or later."),
    }
    if node::is_installed() {
        node::assemble(&workspace, &release, &modules)?;
        node::test(&workspace, Command::new("node"), &node::API_TESTS)?;
    } else {
        println!("Skipped the tests of bindings/node, which need Node 20 or later with npm.");
    }
    rust
}

/// Builds the bindings together with the tests, so that no dependency is compiled with other features.
pub fn native_modules() -> Result<Artifacts> {
    Artifacts::build(Profile::Debug, |cargo| cargo.args(SELECTION).args(["--lib", "--tests"]))
}

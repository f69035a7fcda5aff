//! Lays out a release: a binary with no source linked in, and the libraries that it loads.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::install::{self, library_name};
use crate::workspace::{Artifacts, Profile, Workspace};
use crate::{Args, Task};

pub const TASK: Task = Task {
    name: "dist",
    options: "[--debug]",
    about: "Build the binary and the source libraries into target/dist (or target/dist-debug)",
    run,
};

/// The sources that the binary loads by itself.
pub const STANDARD_SOURCES: [&str; 6] = ["managed", "user", "project", "plugin", "bundled", "mcp"];

/// The sources that load only when they are named.
const EXTRA_SOURCES: [&str; 1] = ["git"];

const DOCUMENTS: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];

/// A finished release.
pub struct Dist {
    pub folder: PathBuf,
    pub binary: PathBuf,
}

fn run(mut args: Args) -> Result<()> {
    let profile = Profile::from_args(&mut args);
    args.finish()?;
    println!("{}", build(&Workspace::locate()?, profile)?.folder.display());
    Ok(())
}

/// Builds everything in one Cargo call, so that shared dependencies are compiled once.
pub fn build(workspace: &Workspace, profile: Profile) -> Result<Dist> {
    let standard = STANDARD_SOURCES.map(|id| (id, "lib/skillrack"));
    let sources = [standard.as_slice(), &EXTRA_SOURCES.map(|id| (id, "extra"))].concat();
    let artifacts = Artifacts::build(profile, select)?;

    let folder = workspace.target.join(match profile {
        Profile::Debug => "dist-debug",
        Profile::Release => "dist",
    });
    for (id, place) in sources {
        install::program(&source_library(&artifacts, id)?, &folder.join(place).join(library_name(id)))?;
    }
    let binary = folder.join("bin").join(format!("skillrack{EXE_SUFFIX}"));
    install::program(&artifacts.executable("skillrack")?, &binary)?;
    for name in DOCUMENTS {
        install::document(&workspace.root.join(name), &folder.join(name))?;
    }
    Ok(Dist { folder, binary })
}

/// Selects the program and the libraries. A build that adds to this shares their compiled dependencies.
pub fn select(cargo: &mut Command) -> &mut Command {
    // The default feature `linked` would compile the sources into the binary.
    cargo.args(["--locked", "--no-default-features", "--package=skillrack-cli", "--bin=skillrack"]);
    cargo.arg("--features=skillrack-cli/semantic");
    cargo.args(STANDARD_SOURCES.into_iter().chain(EXTRA_SOURCES).flat_map(source_arguments))
}

/// Selects the shared library of one of the workspace's sources, for `cargo build`.
pub fn source_arguments(id: &str) -> [String; 2] {
    [format!("--package=skillrack-source-{id}"), format!("--example=skillrack_{id}")]
}

/// Finds what [`source_arguments`] built.
pub fn source_library(artifacts: &Artifacts, id: &str) -> Result<PathBuf> {
    artifacts.shared_library(&format!("skillrack_{id}"))
}

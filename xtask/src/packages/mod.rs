//! Builds the packages for other languages, each with the release inside it.

mod tarball;
mod wheel;

use std::path::PathBuf;

use anyhow::Result;

use crate::dist::Dist;
use crate::workspace::{Profile, Workspace};
use crate::{Args, Task, dist, install};

pub const TASK: Task = Task {
    name: "packages",
    options: "[--debug]",
    about: "Build the Python wheel and the npm package for this platform into target/packages",
    run,
};

fn run(mut args: Args) -> Result<()> {
    let profile = Profile::from_args(&mut args);
    args.finish()?;
    let workspace = Workspace::locate()?;
    println!("{}", build(&workspace, &dist::build(&workspace, profile)?, profile)?.display());
    Ok(())
}

/// Returns the folder that holds the packages.
pub fn build(workspace: &Workspace, release: &Dist, profile: Profile) -> Result<PathBuf> {
    let folder = workspace.target.join("packages");
    install::clear(&folder)?;
    wheel::build(workspace, release, cargo_profile(profile), &folder)?;
    tarball::build(workspace, release, cargo_profile(profile), &folder)?;
    Ok(folder)
}

/// Returns the Cargo profile of the native modules.
fn cargo_profile(profile: Profile) -> &'static str {
    match profile {
        Profile::Debug => "dev",
        Profile::Release => "bindings",
    }
}

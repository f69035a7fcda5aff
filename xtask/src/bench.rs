//! Measures the release.

use anyhow::Result;

use crate::workspace::{self, Artifacts, Profile, Workspace};
use crate::{Args, Task, dist, packages};

pub const TASK: Task = Task {
    name: "bench",
    options: "[PART]...",
    about: "Measure target/dist beside the floor and its peers; fails if a target is missed",
    run,
};

fn run(mut args: Args) -> Result<()> {
    let parts: Vec<_> = std::iter::from_fn(|| args.word()).collect();
    args.finish()?;
    let workspace = Workspace::locate()?;
    let release = dist::build(&workspace, Profile::Release)?;
    if parts.is_empty() || parts.iter().any(|part| part == "bindings") {
        packages::build(&workspace, &release, Profile::Release)?;
    }
    let built = Artifacts::build(Profile::Release, |cargo| {
        let bench = [
            "--package=skillrack-bench",
            "--features=skillrack-bench/semantic",
            "--bin=skillrack-bench",
            "--bin=peer",
        ];
        dist::select(cargo).args(bench)
    })?;
    let mut bench = std::process::Command::new(built.executable("skillrack-bench")?);
    workspace::run(bench.arg(release.folder).arg(workspace.target.join("bench")).args(parts))
}

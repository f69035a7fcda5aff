//! Builds the npm package for this platform.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::dist::Dist;
use crate::workspace::{self, Artifacts, Profile, Workspace};
use crate::{install, node};

pub fn build(workspace: &Workspace, release: &Dist, profile: &str, folder: &Path) -> Result<()> {
    ensure!(node::is_installed(), "the npm package needs Node 20 or later, with npm");
    let selection = ["--locked", "--package=skillrack-node", "--features=semantic", "--profile", profile];
    node::assemble(workspace, release, &Artifacts::build(Profile::Debug, |cargo| cargo.args(selection))?)?;

    let (sources, staged) = (node::folder(workspace), workspace.target.join("npm"));
    install::clear(&staged)?;
    for part in ["dist", "native"] {
        install::folder(&sources.join(part), &staged.join(part))?;
    }
    install::document(&workspace.root.join("README.md"), &staged.join("README.md"))?;
    // With these, npm refuses to install it where its native code cannot run.
    let mut manifest: Value = serde_json::from_slice(&fs::read(sources.join("package.json"))?)?;
    for (key, property) in [("os", "process.platform"), ("cpu", "process.arch")] {
        manifest[key] = json!([workspace::capture(Command::new("node").args(["-p", property]))?.trim()]);
    }
    manifest["bin"]["skillrack"] = json!(format!("native/bin/skillrack{}", std::env::consts::EXE_SUFFIX));
    install::write(&staged.join("package.json"), serde_json::to_vec_pretty(&manifest)?)?;
    workspace::run(
        node::npm().args(["pack", "--loglevel=error", "--pack-destination"]).arg(folder).current_dir(staged),
    )
}

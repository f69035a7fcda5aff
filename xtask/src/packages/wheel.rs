//! Builds the Python wheel with maturin.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::dist::Dist;
use crate::workspace::{self, Workspace};
use crate::{install, python};

const MATURIN_VERSION: &str = "1.17.1";
/// The oldest glibc that Rust supports is 2.17.
const OLDEST_GLIBC: u32 = 17;

pub fn build(workspace: &Workspace, release: &Dist, profile: &str, folder: &Path) -> Result<()> {
    python::place_release(workspace, release)?;
    let mut maturin = Command::new(install_maturin(workspace)?);
    maturin.args(["build", "--locked", "--features=semantic", "--profile", profile, "--out"]).arg(folder);
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        // maturin looks only at the module, and refuses a tag that is too old for that.
        let mut needed = OLDEST_GLIBC;
        for file in install::files_in(&release.folder)? {
            needed = needed.max(newest_glibc(&fs::read(file)?).unwrap_or(0));
        }
        maturin.args(["--auditwheel=check", &format!("--compatibility=manylinux_2_{needed}")]);
    }
    workspace::run(workspace::without_package_variables(maturin.current_dir(python::folder(workspace))))
}

fn install_maturin(workspace: &Workspace) -> Result<PathBuf> {
    let venv = workspace.target.join(format!("maturin-{MATURIN_VERSION}"));
    let programs = venv.join(if cfg!(windows) { "Scripts" } else { "bin" });
    let maturin = programs.join("maturin").with_extension(std::env::consts::EXE_EXTENSION);
    if !maturin.exists() {
        let mut python = python::interpreter().context("the wheel needs Python 3.10 or later")?;
        workspace::run(python.args(["-m", "venv"]).arg(&venv))?;
        let install = ["install", "--quiet", "--disable-pip-version-check"];
        workspace::run(
            Command::new(programs.join("pip")).args(install).arg(format!("maturin=={MATURIN_VERSION}")),
        )?;
    }
    Ok(maturin)
}

/// Returns the highest N of the symbol versions `GLIBC_2.N` that a file names.
fn newest_glibc(file: &[u8]) -> Option<u32> {
    let minor =
        |name: &[u8]| str::from_utf8(name.strip_prefix(b"GLIBC_2.")?).ok()?.split('.').next()?.parse().ok();
    file.split(|byte| *byte == 0).filter_map(minor).max()
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_of_glibc_compare_as_numbers() {
        assert_eq!(super::newest_glibc(b"\0GLIBC_2.9\0GLIBC_2.34\0GLIBC_2.2.5\0GCC_4.2.0\0"), Some(34));
        assert_eq!(super::newest_glibc(b"A text about GLIBC_2.99"), None);
    }
}

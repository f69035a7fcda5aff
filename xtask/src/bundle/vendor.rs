//! Builds a vendor's library: the bundled source's code around other skills, under another id.
//!
//! It is a package of its own, so the standard library's build is left as it is. It holds a copy of
//! the checked files, so nothing else in the vendor's folder, such as `.env`, can be embedded.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::check::Skill;
use crate::install;
use crate::workspace::{Artifacts, Profile, Workspace};

const MANIFEST: &str = include_str!("../../templates/vendor-manifest.toml");
const LIBRARY: &str = include_str!("../../templates/vendor-lib.rs");

/// What a vendor says about a library.
pub struct Bundle {
    pub id: String,
    pub version: String,
    pub namespace: Option<String>,
    /// A Rust target, unless it is for this machine.
    pub target: Option<String>,
}

impl Bundle {
    /// Returns the library's default place below `target/bundle`, named as its system names libraries.
    pub fn default_path(&self) -> PathBuf {
        let Some(target) = &self.target else { return install::library_name(&self.id).into() };
        let stem = format!("skillrack_{}", self.id.replace('-', "_"));
        let is_for = |system| target.split('-').any(|part| part == system);
        Path::new(target).join(if is_for("windows") {
            format!("{stem}.dll")
        } else if is_for("apple") {
            format!("lib{stem}.dylib")
        } else {
            format!("lib{stem}.so")
        })
    }
}

pub fn build(
    workspace: &Workspace,
    profile: Profile,
    bundle: &Bundle,
    skills: &[Skill],
    out: &Path,
) -> Result<()> {
    let id = &*bundle.id;
    let packages = workspace.target.join("bundle/packages");
    let _turn =
        wait_for_turn(&packages, id).with_context(|| format!("cannot lock {}", packages.display()))?;

    let package = packages.join(id);
    install::clear(&package)?;
    write_package(workspace, &package, bundle)?;
    for skill in skills {
        for (path, bytes) in &skill.files {
            install::write(&package.join("skills").join(&skill.name).join(path), bytes)?;
        }
    }
    let executables =
        skills.iter().flat_map(|it| it.executables.iter().map(|path| format!("{}/{path}\n", it.name)));
    install::write(&package.join("skills/.executables"), executables.collect::<String>())?;

    let artifacts = Artifacts::build(profile, |cargo| {
        cargo.arg("--manifest-path").arg(package.join("Cargo.toml"));
        cargo.args(bundle.target.iter().map(|target| format!("--target={target}")));
        cargo.arg("--target-dir").arg(&workspace.target)
    })?;
    install::program(&artifacts.shared_library(&format!("skillrack_bundle_{}", id.replace('-', "_")))?, out)
}

/// Two builds under one id share a package, and must not mix their skills.
fn wait_for_turn(packages: &Path, id: &str) -> std::io::Result<File> {
    fs::create_dir_all(packages)?;
    let file = File::create(packages.join(format!("{id}.lock")))?;
    file.lock()?;
    Ok(file)
}

fn write_package(workspace: &Workspace, package: &Path, bundle: &Bundle) -> Result<()> {
    let Bundle { id, version, namespace, .. } = bundle;
    let read = |path: &str| {
        fs::read_to_string(workspace.root.join(path)).with_context(|| format!("cannot read {path}"))
    };
    // A JSON string is also a TOML string.
    let sdk = serde_json::to_string(&workspace.root.join("crates/sdk"))?;
    let manifest = MANIFEST.replace("@ID@", id).replace("@VERSION@", version).replace("@SDK@", &sdk);

    // With the workspace's profiles and lock file, its compiled dependencies are used again.
    for (path, text) in [
        ("Cargo.toml", manifest + &profiles(&read("Cargo.toml")?)),
        ("Cargo.lock", read("Cargo.lock")?),
        ("build.rs", read("plugins/bundled/build.rs")?),
        ("src/source.rs", read("plugins/bundled/src/source.rs")?),
        ("src/lib.rs", LIBRARY.replace("@ID@", id).replace("@NAMESPACE@", &format!("{namespace:?}"))),
    ] {
        install::write(&package.join(path), text)?;
    }
    Ok(())
}

/// Returns a manifest's `[profile.*]` tables, less those for single packages: Cargo warns of each that
/// the library does not use.
fn profiles(manifest: &str) -> String {
    let tables = manifest.split("\n[").filter(|table| {
        let name = table.split(']').next().unwrap_or_default();
        name.starts_with("profile.") && !name.contains(".package")
    });
    tables.map(|table| format!("[{table}\n")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_library_is_named_as_its_target_names_them() {
        for (target, name) in [
            ("aarch64-unknown-linux-gnu", "libskillrack_a_b.so"),
            ("aarch64-apple-darwin", "libskillrack_a_b.dylib"),
            ("x86_64-pc-windows-gnu", "skillrack_a_b.dll"),
        ] {
            let bundle = super::Bundle {
                id: "a-b".into(),
                version: String::new(),
                namespace: None,
                target: Some(target.into()),
            };
            assert_eq!(bundle.default_path(), std::path::Path::new(target).join(name));
        }
    }

    #[test]
    fn profiles_are_copied_without_their_packages() {
        let manifest =
            "[workspace]\n[profile.release]\nlto = true\n[profile.release.package]\nrmcp.opt-level = 1";
        assert_eq!(super::profiles(manifest), "[profile.release]\nlto = true\n");
    }
}

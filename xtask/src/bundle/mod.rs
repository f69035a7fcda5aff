//! Checks a folder of skills and builds a source library with them embedded.

mod check;
mod links;
// The host's own rules for paths. Depending on their crate would make every task wait for abi_stable.
#[allow(dead_code)]
#[path = "../../../crates/files/src/path.rs"]
mod path;
mod vendor;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::args::{Args, Usage};
use crate::dist::{self, STANDARD_SOURCES};
use crate::workspace::{Artifacts, Profile, Workspace};
use crate::{Task, install};
use check::Skill;
use vendor::Bundle;

pub const TASK: Task = Task {
    name: "bundle",
    options: "[--from DIR [--id ID] [--version VERSION] [--namespace NAME] [--target TRIPLE]] [--out FILE] [--debug]",
    about: "Check the skills in bundled/, or in DIR, and build a library with them embedded",
    run,
};

const STANDARD_ID: &str = "bundled";
const MAX_ID_LENGTH: usize = 64;

fn run(mut args: Args) -> Result<()> {
    let from = args.value("--from")?.map(PathBuf::from);
    let mut vendor_option = |name| match args.value(name)? {
        Some(_) if from.is_none() => Err(Usage(format!("{name} needs --from"))),
        value => Ok(value.map(|value| value.to_string_lossy().into_owned())),
    };
    let (id, version) = (vendor_option("--id")?, vendor_option("--version")?);
    let (namespace, target) = (vendor_option("--namespace")?, vendor_option("--target")?);
    let out = args.value("--out")?.map(PathBuf::from);
    let profile = Profile::from_args(&mut args);
    args.finish()?;

    let id = match &from {
        Some(folder) => vendor_id(folder, id)?,
        None => STANDARD_ID.to_owned(),
    };
    let version = version.unwrap_or_else(|| env!("CARGO_PKG_VERSION").to_owned());
    let bundle = Bundle { id, version, namespace, target };
    check_options(&bundle)?;
    let workspace = Workspace::locate()?;
    let out = out.unwrap_or_else(|| workspace.target.join("bundle").join(bundle.default_path()));

    let skills = match &from {
        Some(folder) => check::read_skills(folder)?,
        None => check::read_skills(&workspace.root.join("bundled"))?,
    };
    let id = &bundle.id;
    if from.is_some() {
        vendor::build(&workspace, profile, &bundle, &skills, &out)?;
    } else {
        let artifacts =
            Artifacts::build(profile, |cargo| cargo.arg("--locked").args(dist::source_arguments(id)))?;
        install::program(&dist::source_library(&artifacts, id)?, &out)?;
    }
    print_contents(id, &skills);
    println!("{}", out.display());
    Ok(())
}

fn check_options(Bundle { version, namespace, target, .. }: &Bundle) -> Result<(), Usage> {
    if let Err(cause) = semver::Version::parse(version) {
        return Err(Usage(format!("the version {version:?} is not like 1.2.3: {cause}")));
    }
    if let Some((namespace, fault)) = namespace.as_ref().and_then(|it| Some((it, name_fault(it)?))) {
        return Err(Usage(format!("the namespace {namespace:?} {fault}")));
    }
    let is_triple = |text: &str| {
        text.contains('-') && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
    };
    match target {
        Some(target) if !is_triple(target) => {
            Err(Usage(format!("the target {target:?} is not like aarch64-unknown-linux-gnu")))
        }
        _ => Ok(()),
    }
}

/// Returns the id that was given, or one made from the folder's name.
fn vendor_id(folder: &Path, given: Option<String>) -> Result<String> {
    let id = match given {
        Some(id) => id,
        None => {
            let real = folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
            let name = real.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            name.split([' ', '_', '.', '-']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
        }
    };
    let is_standard = STANDARD_SOURCES.contains(&id.as_str());
    match name_fault(&id).or_else(|| is_standard.then(|| "belongs to a standard source".to_owned())) {
        Some(fault) => Err(Usage(format!("the id {id:?} {fault}; choose another with --id")).into()),
        None => Ok(id),
    }
}

fn name_fault(name: &str) -> Option<String> {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9'));
    (name.len() > MAX_ID_LENGTH || !name.split('-').all(is_word))
        .then(|| format!("must be 1 to {MAX_ID_LENGTH} lower-case letters, digits and inner hyphens"))
}

fn print_contents(id: &str, skills: &[Skill]) {
    let files = || skills.iter().flat_map(|skill| skill.files.iter().map(move |file| (&skill.name, file)));
    for (name, (path, bytes)) in files() {
        println!("{:>9}  {name}/{path}", bytes.len());
    }
    let total: usize = files().map(|(_, (_, bytes))| bytes.len()).sum();
    println!("source: {id}, skills: {}, files: {}, bytes: {total}", skills.len(), files().count());
}

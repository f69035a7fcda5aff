//! Finds the skills to embed, and has Cargo rebuild when one is added, edited or removed.
//!
//! `cargo xtask bundle --from` builds a vendor's library with this same script.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);

    // `skills` is a link, since `cargo package` takes nothing from outside the package but follows
    // links. Where git cannot make links, it checks out a file that holds the link's target.
    // Such a checkout builds, but cannot be packaged.
    let mut skills = package.join("skills");
    if skills.is_file() {
        skills = package.join(fs::read_to_string(&skills)?.trim());
    }

    let mut hasher = DefaultHasher::new();
    hash_folder(&skills, &mut hasher)
        .map_err(|cause| format!("cannot read the skills to embed, {}: {cause}", skills.display()))?;

    println!("cargo::rerun-if-changed={}", skills.display());
    println!("cargo::rustc-env=SKILLRACK_BUNDLE_DIR={}", skills.display());
    println!("cargo::rustc-env=SKILLRACK_BUNDLE_REVISION={:016x}", hasher.finish());
    Ok(())
}

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    entries.len().hash(hasher);
    for entry in entries {
        entry.file_name().hash(hasher);
        match entry.path() {
            path if path.is_dir() => hash_folder(&path, hasher)?,
            path => fs::read(path)?.hash(hasher),
        }
    }
    Ok(())
}

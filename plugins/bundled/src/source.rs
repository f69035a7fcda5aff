//! Serves an embedded folder of skills.
//!
//! `cargo xtask bundle --from` compiles this file into a vendor's library too, so it takes nothing
//! from its crate but `ID` and `NAMESPACE`.

use std::collections::HashSet;

use include_dir::{Dir, DirEntry, File, include_dir};
use skillrack_sdk::{
    Context, Description, Document, Entry, Error, FileInfo, Listing, Provider, Result, SkillSource,
};

static SKILLS: Dir<'_> = include_dir!("$SKILLRACK_BUNDLE_DIR");

/// Changes with any embedded file.
const REVISION: &str = env!("SKILLRACK_BUNDLE_REVISION");

const SKILL_FILE: &str = "SKILL.md";

/// Embedding drops a file's mode, so a vendor's bundle names its executable files in this one, a line each.
const EXECUTABLES: &str = ".executables";

/// The skills compiled into this library. It has no options, and never touches the disk.
#[derive(Debug)]
#[non_exhaustive]
pub struct BundledSource;

impl Provider for BundledSource {
    fn describe() -> Description {
        Description::new(crate::ID, env!("CARGO_PKG_VERSION"))
    }

    fn open(_context: Context) -> Result<Self> {
        Ok(Self)
    }
}

impl SkillSource for BundledSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        let entries = SKILLS.entries().iter().filter_map(|entry| {
            let name = visible_name(entry)?;
            let file = file_in(entry.as_dir()?, SKILL_FILE)?;
            let mut entry = Entry::new(name, name).with_text(file.contents()).with_revision(REVISION);
            entry.namespace = crate::NAMESPACE.map(Into::into);
            Some(entry)
        });
        listing.add_all(entries.collect());
        Ok(())
    }

    fn get(&self, key: &str) -> Result<Document> {
        Ok(Document::new(self.read_file(key, REVISION, SKILL_FILE)?).with_revision(REVISION))
    }

    fn files(&self, key: &str) -> Result<Vec<FileInfo>> {
        let mut files = Vec::new();
        collect_files(skill_folder(key)?, "", &mut files);
        files.retain(|file| file.path != SKILL_FILE);
        let executables = SKILLS.get_file(EXECUTABLES).and_then(File::contents_utf8).unwrap_or_default();
        let of_skill: HashSet<_> =
            executables.lines().filter_map(|line| line.strip_prefix(key)?.strip_prefix('/')).collect();
        files.iter_mut().for_each(|file| file.executable |= of_skill.contains(&*file.path));
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    fn read_file(&self, key: &str, _revision: &str, path: &str) -> Result<Vec<u8>> {
        let file = file_in(skill_folder(key)?, path);
        let file = file.ok_or_else(|| Error::not_found(format!("the skill {key:?} has no file {path:?}")))?;
        Ok(file.contents().to_vec())
    }
}

fn skill_folder(key: &str) -> Result<&'static Dir<'static>> {
    child(&SKILLS, key)
        .and_then(DirEntry::as_dir)
        .ok_or_else(|| Error::not_found(format!("there is no skill {key:?}")))
}

fn file_in(folder: &'static Dir<'static>, path: &str) -> Option<&'static File<'static>> {
    match path.split_once('/') {
        Some((first, rest)) => file_in(child(folder, first)?.as_dir()?, rest),
        None => child(folder, path)?.as_file(),
    }
}

fn child(folder: &'static Dir<'static>, name: &str) -> Option<&'static DirEntry<'static>> {
    folder.entries().iter().find(|entry| visible_name(entry) == Some(name))
}

/// `include_dir!` also takes what an editor or a file manager left in the folder.
fn visible_name(entry: &DirEntry<'static>) -> Option<&'static str> {
    entry.path().file_name()?.to_str().filter(|name| !name.starts_with('.'))
}

fn collect_files(folder: &Dir<'static>, prefix: &str, files: &mut Vec<FileInfo>) {
    for entry in folder.entries() {
        let Some(name) = visible_name(entry) else { continue };
        match entry {
            DirEntry::Dir(inner) => collect_files(inner, &format!("{prefix}{name}/"), files),
            DirEntry::File(file) => {
                let bytes = file.contents();
                let info = FileInfo::new(format!("{prefix}{name}"), bytes.len() as u64);
                files.push(info.with_executable(bytes.starts_with(b"#!")));
            }
        }
    }
}

//! Reads the skills to embed, and reports all of their faults at once.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use skillrack_model::{Diagnostic, Severity, read_skill};

use super::links;
use super::path::{MAX_FILES, is_hidden, path_fault};

const SKILL_FILE: &str = "SKILL.md";

/// As deep as skillrack looks for skills in folders that group them.
const MAX_GROUP_DEPTH: usize = 6;

/// The largest `SKILL.md` that a host accepts.
const MAX_SKILL_BYTES: u64 = 16 << 20;

/// The most bytes in one library. The compiler holds them all in memory.
const MAX_BUNDLE_BYTES: u64 = 256 << 20;

/// A skill as it will be embedded.
pub struct Skill {
    pub name: String,
    pub folder: PathBuf,
    /// Each file's path within the skill, and its bytes. `SKILL.md` is among them.
    pub files: Vec<(String, Vec<u8>)>,
    /// The paths of those that their owner may execute.
    pub executables: Vec<String>,
}

/// Reads every skill in `folder`, which may also be one skill. Prints diagnostics, and fails on an error.
pub fn read_skills(folder: &Path) -> Result<Vec<Skill>> {
    let mut reader = Reader::default();
    reader.search(folder, 0)?;
    for diagnostic in &reader.diagnostics {
        eprintln!("{diagnostic}");
        if let Some(hint) = &diagnostic.hint {
            eprintln!("  hint: {hint}");
        }
    }
    let is_sound = reader.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error);
    ensure!(is_sound, "the skills in {} have errors, so nothing was built", folder.display());
    ensure!(!reader.skills.is_empty(), "{} has no folder with a {SKILL_FILE}", folder.display());
    Ok(reader.skills)
}

#[derive(Default)]
struct Reader {
    skills: Vec<Skill>,
    diagnostics: Vec<Diagnostic>,
    bytes: u64,
}

/// A regular file or a real folder.
struct Child {
    name: String,
    path: PathBuf,
    metadata: fs::Metadata,
}

impl Reader {
    fn search(&mut self, folder: &Path, depth: usize) -> Result<()> {
        let children = self.children(folder)?;
        if children.iter().any(|it| it.metadata.is_file() && it.name.eq_ignore_ascii_case(SKILL_FILE)) {
            return self.add_skill(folder, children);
        }
        for child in children {
            if child.metadata.is_dir() && depth <= MAX_GROUP_DEPTH {
                self.search(&child.path, depth + 1)?;
            } else {
                self.leave_out(&child.path, "it is in no skill's folder");
            }
        }
        Ok(())
    }

    fn add_skill(&mut self, folder: &Path, children: Vec<Child>) -> Result<()> {
        let real = folder.canonicalize().with_context(|| cannot_read(folder))?;
        let name = real.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if let Some(fault) = path_fault(&name) {
            self.refuse("bad-path", folder, format!("the skill's name {fault}"));
        }
        // Letter case is ignored, since the folders would merge on macOS and Windows.
        if let Some(first) = self.skills.iter().find(|skill| skill.name.eq_ignore_ascii_case(&name)) {
            self.refuse("duplicate-name", folder, format!("{} has the same name", first.folder.display()));
        }
        let mut skill = Skill { name, folder: folder.to_owned(), files: Vec::new(), executables: Vec::new() };
        self.read_files(&mut skill, children, "")?;
        self.skills.push(skill);
        Ok(())
    }

    fn read_files(&mut self, skill: &mut Skill, children: Vec<Child>, prefix: &str) -> Result<()> {
        let mut documents = Vec::new();
        for child in children {
            let relative = format!("{prefix}{}", child.name);
            if let Some(fault) = path_fault(&relative) {
                self.refuse("bad-path", &child.path, format!("the path {fault}"));
            } else if child.metadata.is_dir() {
                let inner = self.children(&child.path)?;
                self.read_files(skill, inner, &format!("{relative}/"))?;
            } else if relative.eq_ignore_ascii_case(SKILL_FILE) {
                documents.push(child);
            } else {
                ensure!(skill.files.len() < MAX_FILES, "{} has more than {MAX_FILES} files", skill.name);
                skill.executables.extend(is_executable(&child.metadata).then(|| relative.clone()));
                skill.files.push((relative, self.read(&child)?));
            }
        }
        // Last, so that its links can be checked against the other files.
        documents.iter().try_for_each(|document| self.read_document(skill, document))
    }

    fn read_document(&mut self, skill: &mut Skill, document: &Child) -> Result<()> {
        if skill.files.iter().any(|(path, _)| path == SKILL_FILE) {
            self.refuse(
                "duplicate-name",
                &document.path,
                format!("the skill has two files named {SKILL_FILE}"),
            );
        } else if document.metadata.len() > MAX_SKILL_BYTES {
            self.refuse("too-large", &document.path, format!("it is larger than {MAX_SKILL_BYTES} bytes"));
        } else {
            let bytes = self.read(document)?;
            let mut found = read_skill(&bytes).map_or_else(|fault| vec![fault], |file| file.diagnostics);
            let paths: Vec<&str> = skill.files.iter().map(|(path, _)| &**path).chain([SKILL_FILE]).collect();
            for (line, target) in links::broken(&String::from_utf8_lossy(&bytes), &paths) {
                let message = format!("{target:?} is not one of the skill's files");
                found.push(Diagnostic::warning("broken-link", message).on_line(line));
            }
            self.diagnostics.extend(found.into_iter().map(|diagnostic| diagnostic.at(&document.path)));
            skill.files.insert(0, (SKILL_FILE.to_owned(), bytes));
        }
        Ok(())
    }

    fn read(&mut self, file: &Child) -> Result<Vec<u8>> {
        self.bytes = self.bytes.saturating_add(file.metadata.len());
        let path = &file.path;
        ensure!(
            self.bytes <= MAX_BUNDLE_BYTES,
            "{} takes the bundle past {MAX_BUNDLE_BYTES} bytes",
            path.display()
        );
        fs::read(path).with_context(|| cannot_read(path))
    }

    /// Lists a folder by name, and reports what cannot be embedded.
    fn children(&mut self, folder: &Path) -> Result<Vec<Child>> {
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = entries.with_context(|| cannot_read(folder))?;
        entries.sort_by_key(fs::DirEntry::file_name);

        let mut children = Vec::new();
        for entry in entries {
            let path = entry.path();
            let metadata = entry.metadata().with_context(|| cannot_read(&path))?;
            match entry.file_name().into_string() {
                Err(_) => self.refuse("bad-path", &path, "the name is not UTF-8"),
                Ok(name) if is_hidden(&name) => self.leave_out(&path, "it is hidden"),
                Ok(_) if metadata.is_symlink() => {
                    self.refuse("link", &path, "a link cannot be bundled: replace it with a copy");
                }
                Ok(name) if metadata.is_file() || metadata.is_dir() => {
                    children.push(Child { name, path, metadata });
                }
                Ok(_) => self.refuse("not-a-file", &path, "it is neither a regular file nor a folder"),
            }
        }
        Ok(children)
    }

    fn refuse(&mut self, code: &'static str, path: &Path, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(code, message).at(path));
    }

    fn leave_out(&mut self, path: &Path, reason: &str) {
        self.diagnostics.push(Diagnostic::new(Severity::Hint, "left-out", reason).at(path));
    }
}

#[cfg(unix)]
fn is_executable(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_metadata: &fs::Metadata) -> bool {
    false
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

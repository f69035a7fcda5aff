//! `skillrack check --fix`: writes the safe repairs.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skillrack::ErrorKind;
use skillrack_check::{Finding, repaired};
use skillrack_install::{Folders, project_root};

use crate::failure::Failure;
use crate::options::Options;
use crate::output::{self, short_path};

const REPAIRABLE: [&str; 4] = ["repaired-yaml", "late-header", "misspelt-key", "missing-name"];

/// Repairs the files of the findings, and returns how many changed. With no paths named, the findings are
/// from everything in reach, of which only the project's own files are touched.
pub fn run(findings: &[Finding], has_paths: bool, options: &Options) -> Result<usize, Failure> {
    let roots =
        [options.cwd(), options.project_root()?].map(|root| dunce::canonicalize(&root).unwrap_or(root));
    let is_the_projects = |file: &Path| {
        let folders = [".claude/skills", ".claude/commands", ".agents/skills"];
        roots.iter().any(|root| folders.iter().any(|folder| file.starts_with(root.join(folder))))
    };
    let findings = findings.iter().map(|it| &it.diagnostic).filter(|it| REPAIRABLE.contains(&&*it.code));
    let lacks_name: BTreeSet<_> =
        findings.clone().filter(|it| it.code == "missing-name").filter_map(|it| it.path.as_ref()).collect();
    let (mut changed, mut locked) = (0, Locked::default());
    for path in findings.filter_map(|it| it.path.as_ref()).collect::<BTreeSet<_>>() {
        let Some(file) = dunce::canonicalize(path).ok().filter(|it| has_paths || is_the_projects(it)) else {
            continue;
        };
        // A plugin that is one skill is not called after its folder, nor is the target of a link.
        let folder =
            path.parent().filter(|it| lacks_name.contains(path) && !it.join(".claude-plugin").exists());
        let name = folder
            .and_then(Path::file_name)
            .filter(|name| file.parent().is_some_and(|it| it.ends_with(name)));
        let Some(bytes) = repaired(&fs::read(&file)?, name.and_then(|name| name.to_str())) else { continue };
        if locked.holds(&file, options)? {
            output::note(&format!("{} is left as it is, because a lock pins it", short_path(&file)));
            continue;
        }
        replace(&file, &bytes).map_err(|cause| {
            Failure::new(ErrorKind::Storage, format!("cannot write {}: {cause}", short_path(&file)))
        })?;
        output::note(&format!("fixed {}", short_path(&file)));
        changed += 1;
    }
    Ok(changed)
}

/// The installed skills, in which a repair would count as a local edit.
#[derive(Default)]
struct Locked {
    locks: BTreeSet<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Locked {
    fn holds(&mut self, file: &Path, options: &Options) -> Result<bool, Failure> {
        let project = Folders::of_project(&project_root(file, None));
        for folders in options.user_folders().into_iter().chain([project]) {
            if folders.lock_file().exists() && self.locks.insert(folders.lock_file()) {
                self.folders.extend(folders.locked_folders()?);
            }
        }
        Ok(self.folders.iter().any(|folder| file.starts_with(folder)))
    }
}

fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(bytes)?;
    draft.as_file().set_permissions(fs::metadata(file)?.permissions())?;
    draft.persist(file)?;
    Ok(())
}

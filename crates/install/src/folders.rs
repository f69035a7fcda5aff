//! Where skills are installed: one copy in `.agents/skills`, and a link to it in `.claude/skills`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use skillrack_git::Mode;

use crate::contents::{Contents, Item, Stamp};
use crate::error::cannot;
use crate::lock::{self, LOCK_FILE, check_name};
use crate::source::with_slashes;
use crate::{ErrorKind, Result, adopt};

/// The folders and the lock of one project, or of a user. Their paths are free of links.
#[derive(Clone, Debug)]
pub struct Folders {
    /// The lock's folder.
    pub(crate) base: PathBuf,
    pub(crate) skills: PathBuf,
    pub(crate) links: PathBuf,
    /// What belongs to this machine alone: receipts, and files on their way in.
    pub(crate) work: PathBuf,
    /// Whether they came with a repository, whose links must not send writes elsewhere.
    is_project: bool,
}

/// A skill that [`Folders::create`] made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Created {
    /// Its `SKILL.md`.
    pub file: PathBuf,
    /// The link or copy for Claude Code, unless the two folders are one.
    pub link: Option<PathBuf>,
}

/// What is at one of a skill's two places.
pub(crate) enum Slot {
    Empty,
    /// A link to the skill's folder.
    Link,
    /// That link, which git checked out as a file.
    LinkAsText,
    Folder(Stamp),
    /// Something that cannot have been installed.
    Other,
}

/// Returns the nearest folder with a lock, or else the top of the git repository, or else `cwd`.
pub fn project_root(cwd: &Path, home: Option<&Path>) -> PathBuf {
    let (cwd, home) = (resolved(cwd), home.map(resolved));
    let is_root =
        |folder: &&Path| [LOCK_FILE, adopt::LOCK_FILE, ".git"].iter().any(|it| folder.join(it).exists());
    let mut below_home = cwd.ancestors().take_while(|folder| Some(*folder) != home.as_deref());
    below_home.find(is_root).unwrap_or(&cwd).to_owned()
}

impl Folders {
    /// Those of a project.
    pub fn of_project(root: &Path) -> Self {
        Self { base: resolved(root), is_project: true, ..Self::of_user(root, &root.join(".claude")) }
    }

    /// Those of a user, for every project. The lock is in `.agents`.
    pub fn of_user(home: &Path, claude_dir: &Path) -> Self {
        let base = resolved(&home.join(".agents"));
        let (skills, links) = (resolved(&base.join("skills")), resolved(&claude_dir.join("skills")));
        Self { skills, links, work: base.join(".skillrack"), base, is_project: false }
    }

    /// Returns the path of the lock.
    pub fn lock_file(&self) -> PathBuf {
        self.base.join(LOCK_FILE)
    }

    /// Returns the folders of the skills that the lock pins, and of their copies.
    pub fn locked_folders(&self) -> Result<Vec<PathBuf>> {
        let lock = lock::read(&self.lock_file())?.unwrap_or_default();
        Ok(lock.keys().flat_map(|name| [self.skills.join(name), self.links.join(name)]).collect())
    }

    /// Starts a skill of the user's own, which no lock records. It appears whole or not at all.
    pub fn create(&self, name: &str, text: &str) -> Result<Created> {
        check_name(name)?;
        let (folder, link) = (self.skills.join(name), self.links.join(name));
        if let Some(taken) = [&folder, &link].into_iter().find(|path| path.symlink_metadata().is_ok()) {
            return Err(ErrorKind::NameTaken.because(format!("{} already exists", taken.display())));
        }
        let mut contents = Contents::default();
        contents.files.insert("SKILL.md".into(), Item { bytes: text.into(), kind: Mode::File });
        let create = || {
            self.make()?;
            let staging = tempfile::tempdir_in(self.skills.parent().unwrap_or(&self.skills))?;
            contents.write(&staging.path().join(name))?;
            fs::rename(staging.path().join(name), &folder)?;
            let linked = if self.has_links() { self.link_or_copy(name, &link, &contents) } else { Ok(()) };
            linked.inspect_err(|_| _ = fs::remove_dir_all(&folder))
        };
        create().map_err(cannot("create", &folder))?;
        Ok(Created { file: folder.join("SKILL.md"), link: self.has_links().then_some(link) })
    }

    pub(crate) fn check_confined(&self) -> Result<()> {
        if !self.is_project {
            return Ok(());
        }
        let own_files = [self.work.clone(), self.work.join(crate::receipts::GUARD_FILE), self.lock_file()];
        let mut outside =
            [&self.skills, &self.links, &self.work].into_iter().filter(|it| !it.starts_with(&self.base));
        let message = match (outside.next(), own_files.iter().find(|path| path.is_symlink())) {
            (Some(path), _) => {
                format!("a link in .agents or .claude leads out of the project, to {}", path.display())
            }
            (_, Some(path)) => format!("{} is a link", path.display()),
            _ => return Ok(()),
        };
        Err(ErrorKind::UnsafePath.because(message).with_hint("remove the link"))
    }

    /// Whether installing this folder would copy the installed skills into themselves.
    pub(crate) fn overlaps(&self, folder: &Path) -> bool {
        [&self.skills, &self.links].iter().any(|own| own.starts_with(folder) || folder.starts_with(own))
    }

    /// Many projects make one of the two folders a link to the other.
    pub(crate) fn has_links(&self) -> bool {
        self.links != self.skills
    }

    pub(crate) fn make(&self) -> io::Result<()> {
        fs::create_dir_all(&self.skills)?;
        fs::create_dir_all(&self.links)
    }

    /// Returns what is in the skill's folder, and what is in the place of its link.
    pub(crate) fn slots(&self, name: &str) -> [Slot; 2] {
        let (folder, link) = (self.skills.join(name), self.links.join(name));
        let is_target = |text: &Path| text == self.target(name) || resolved(&self.links.join(text)) == folder;
        let link_slot = match fs::read_link(&link) {
            _ if !self.has_links() => Slot::Link,
            Ok(text) if is_target(&text) => Slot::Link,
            _ if skillrack_discovery::read_text(&link, 4096)
                .is_ok_and(|it| it == with_slashes(&self.target(name))) =>
            {
                Slot::LinkAsText
            }
            _ => slot(&link),
        };
        [slot(&folder), link_slot]
    }

    /// Makes, at `path`, what belongs in the place of the skill's link.
    pub(crate) fn link_or_copy(&self, name: &str, path: &Path, contents: &Contents) -> io::Result<()> {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_dir as symlink;

        match symlink(self.target(name), path) {
            Err(cause)
                if ![io::ErrorKind::StorageFull, io::ErrorKind::AlreadyExists].contains(&cause.kind()) =>
            {
                contents.write(path).inspect_err(|_| _ = fs::remove_dir_all(path))
            }
            outcome => outcome,
        }
    }

    fn target(&self, name: &str) -> PathBuf {
        pathdiff::diff_paths(&self.skills, &self.links).unwrap_or_else(|| self.skills.clone()).join(name)
    }
}

fn slot(path: &Path) -> Slot {
    match path.symlink_metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Slot::Empty,
        Ok(metadata) if metadata.is_dir() => match Contents::read(path) {
            Ok(contents) if contents.holds_repository() => Slot::Other,
            // Git leaves the folder behind when it removes the files around some litter.
            Ok(contents) if contents.files.is_empty() => Slot::Empty,
            Ok(contents) => Slot::Folder(contents.stamp()),
            Err(_) => Slot::Other,
        },
        _ => Slot::Other,
    }
}

/// Resolves the links in a path whose end, or whose last link's target, need not exist yet.
fn resolved(path: &Path) -> PathBuf {
    const MAX_LINKS: u8 = 8;
    fn resolve(path: &Path, links_left: u8) -> PathBuf {
        dunce::canonicalize(path).unwrap_or_else(|_| {
            let Some(parent) = path.parent().map(|parent| resolve(parent, links_left)) else {
                return path.into();
            };
            match (fs::read_link(path), path.file_name()) {
                (Ok(target), _) if links_left > 0 => resolve(&parent.join(target), links_left - 1),
                (_, Some(name)) => parent.join(name),
                (_, None) => parent.parent().unwrap_or(&parent).to_owned(),
            }
        })
    }
    resolve(path, MAX_LINKS)
}

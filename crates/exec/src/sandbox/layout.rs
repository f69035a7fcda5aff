//! Turns a confinement's paths into the mounts that bubblewrap makes.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::Confinement;

pub(super) const PRIVATE_TEMP: &str = "/tmp";
/// The sandbox has its own of each, in which a readable `/` shows nothing.
const PRIVATE: [(&str, &str); 3] = [("--dev", "/dev"), ("--proc", "/proc"), ("--tmpfs", PRIVATE_TEMP)];
/// bubblewrap takes 9,000 arguments, and reads the table of mounts again for each mount.
const MAX_MOUNTS: usize = 1000;
/// As in Linux itself.
const MAX_LINKS: usize = 40;

type Paths = BTreeSet<PathBuf>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Absent,
    Closed,
    Read,
    Write,
}

/// A confinement in real paths, since a mount lands where a link leads.
pub(super) struct Layout {
    readable: Paths,
    writable: Paths,
    protected: Paths,
    closed: Paths,
    reopened: Paths,
    /// The links on the way to readable and writable paths, such as `/bin`.
    entrances: Paths,
    /// The links on the way to protected paths.
    protected_links: Paths,
}

impl Layout {
    pub(super) fn new(limits: &Confinement) -> Self {
        let real = |paths: &[PathBuf], links: &mut Paths| -> Paths {
            paths.iter().map(|it| resolve(it, links)).collect()
        };
        let (mut entrances, mut protected_links) = (Paths::new(), Paths::new());
        let mut layout = Self {
            readable: real(&limits.readable, &mut entrances),
            writable: real(&limits.writable, &mut entrances),
            protected: real(&limits.protected, &mut protected_links),
            closed: real(&limits.closed, &mut Paths::new()),
            reopened: real(&limits.reopened, &mut Paths::new()),
            entrances,
            protected_links,
        };
        layout.readable.retain(|path| path.exists());
        layout.writable.retain(|path| path.exists());
        layout
    }

    /// Returns each protected path that would otherwise be writable, after the outermost folder that makes it so.
    pub(super) fn protected_in_writable(&self) -> Vec<(PathBuf, PathBuf)> {
        let exposed = self
            .protected
            .iter()
            .filter(|path| path.parent().is_some_and(|it| self.reach(it) == Reach::Write));
        let with_root = |path: &PathBuf| {
            let root = path.ancestors().skip(1).filter(|it| self.writable.contains(*it)).last()?;
            Some((root.to_owned(), path.clone()))
        };
        exposed.filter_map(with_root).collect()
    }

    pub(super) fn protect(&mut self, path: &Path) {
        self.protected.insert(path.to_owned());
    }

    pub(super) fn options(&self, cwd: &Path) -> io::Result<Vec<OsString>> {
        let fixed = self.folders_with_protected_links();
        let mut options = Options::default();
        let mut to_seal = vec![Path::new("/proc")];
        let root = self.reach(Path::new("/"));
        if matches!(root, Reach::Read | Reach::Write) {
            options.bind(Path::new("/"), root);
        } else {
            to_seal.push(Path::new("/"));
        }
        for (option, folder) in PRIVATE {
            options.add(option, [folder.as_ref()]);
        }

        let mounts = self.mounts(&fixed)?;
        for (path, reach) in &mounts {
            match reach {
                Reach::Closed if path.is_dir() => {
                    // It can be passed through, to what is reopened below it, but not listed.
                    options.add("--perms", ["0111".as_ref()]).add("--tmpfs", [path.as_ref()]);
                    to_seal.push(path);
                }
                // Mounts allow no devices, so opening this one fails.
                Reach::Closed => _ = options.add("--ro-bind", ["/dev/null".as_ref(), path.as_ref()]),
                _ => options.bind(path, *reach),
            }
        }
        for link in self.entrances.iter().filter(|link| self.reach(link) == Reach::Absent) {
            options.add("--symlink", [link.read_link()?.as_ref(), link.as_ref()]);
        }
        let cwd =
            cwd.canonicalize().map_err(|cause| io::Error::other(format!("{}: {cause}", cwd.display())))?;
        match self.reach(&cwd) {
            Reach::Absent => _ = options.add("--dir", [cwd.as_ref()]),
            Reach::Closed => {
                return Err(io::Error::other(format!("the working directory {} is closed", cwd.display())));
            }
            Reach::Read | Reach::Write => {}
        }
        // `/proc` is among these because root needs no capability to change the kernel's settings there.
        for folder in to_seal {
            options.add("--remount-ro", [folder.as_ref()]);
        }
        options.add("--chdir", [cwd.as_ref()]);
        Ok(options.0)
    }

    /// Nothing can be mounted on a link. It stays in place only if its folder is read-only.
    fn folders_with_protected_links(&self) -> Paths {
        let folders = self.protected_links.iter().filter_map(|link| link.parent());
        folders.filter(|folder| self.reach(folder) == Reach::Write).map(Path::to_owned).collect()
    }

    /// Returns the mounts, outer ones first.
    fn mounts(&self, fixed: &Paths) -> io::Result<Vec<(PathBuf, Reach)>> {
        let mut places = Paths::new();
        for paths in [&self.readable, &self.writable, &self.protected, &self.closed, &self.reopened, fixed] {
            places.extend(paths.iter().filter(|path| path.exists()).cloned());
        }
        for folder in fixed {
            for entry in folder.read_dir()? {
                places.extend(Some(entry?.path()).filter(|path| !path.is_symlink()));
            }
        }
        let reach = |path: &Path| if fixed.contains(path) { Reach::Read } else { self.reach(path) };
        let is_change = |path: &Path| {
            let is_private = PRIVATE.iter().any(|(_, folder)| path == Path::new(folder));
            path.parent().is_some_and(|parent| is_private || reach(parent) != reach(path))
        };
        places.retain(|path| reach(path) != Reach::Absent && is_change(path));

        // Renaming a folder would take what is mounted in it away from its path. A mount cannot be renamed.
        let above = places.iter().flat_map(|path| path.ancestors().skip(1));
        let pinned: Paths = above
            .filter(|it| it.parent().is_some() && reach(it) == Reach::Write)
            .map(Path::to_owned)
            .collect();
        places.extend(pinned);
        if places.len() > MAX_MOUNTS {
            return Err(io::Error::other(format!(
                "its rules single out more than {MAX_MOUNTS} paths; name their folders instead"
            )));
        }
        Ok(places.iter().map(|path| (path.clone(), reach(path))).collect())
    }

    fn reach(&self, path: &Path) -> Reach {
        let private =
            PRIVATE.iter().map(|(_, folder)| Path::new(folder)).find(|folder| path.starts_with(folder));
        let shown =
            || path.ancestors().take_while(|level| private.is_none_or(|folder| level.starts_with(folder)));
        let is_writable = shown().any(|level| self.writable.contains(level));
        if !is_writable && !shown().any(|level| self.readable.contains(level)) {
            return Reach::Absent;
        }
        let nearest =
            path.ancestors().find(|level| self.closed.contains(*level) || self.reopened.contains(*level));
        if nearest.is_some_and(|level| !self.reopened.contains(level)) {
            Reach::Closed
        } else if is_writable && !path.ancestors().any(|level| self.protected.contains(level)) {
            Reach::Write
        } else {
            Reach::Read
        }
    }
}

#[derive(Default)]
struct Options(Vec<OsString>);

impl Options {
    fn add<const N: usize>(&mut self, option: &str, values: [&OsStr; N]) -> &mut Self {
        self.0.push(option.into());
        self.0.extend(values.map(Into::into));
        self
    }

    fn bind(&mut self, path: &Path, reach: Reach) {
        self.add(if reach == Reach::Write { "--bind" } else { "--ro-bind" }, [path.as_ref(), path.as_ref()]);
    }
}

/// Follows every link in `path`, whether or not it leads anywhere, and adds each to `links`.
fn resolve(path: &Path, links: &mut Paths) -> PathBuf {
    let (mut real, mut rest, mut followed) = (PathBuf::from("/"), path.to_owned(), 0);
    loop {
        let mut components = rest.components();
        let Some(first) = components.next() else { return real };
        let mut next = components.as_path().to_owned();
        match first {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            name => real.push(name),
        }
        if let Some(target) = real.read_link().ok().filter(|_| followed < MAX_LINKS) {
            followed += 1;
            links.insert(real.clone());
            real.pop();
            next = target.join(next);
        }
        rest = next;
    }
}

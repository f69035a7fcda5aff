//! Recognises the home folder, whose skills are the user's and never a project's.

use std::path::{Path, PathBuf};

pub(crate) struct Home<'a> {
    written: Option<&'a Path>,
    real: Option<PathBuf>,
    /// Only then can an ancestor of the start be home under yet another name.
    start_has_links: bool,
}

impl<'a> Home<'a> {
    /// Prepares to test `start` and the folders above it.
    pub fn new(home: Option<&'a Path>, start: &Path) -> Self {
        let real = home.and_then(|home| dunce::canonicalize(home).ok());
        let start_has_links = real.is_some() && dunce::canonicalize(start).is_ok_and(|real| real != start);
        Self { written: home, real, start_has_links }
    }

    pub fn is(&self, folder: &Path) -> bool {
        self.written == Some(folder)
            || self.real.as_deref() == Some(folder)
            || (self.start_has_links && dunce::canonicalize(folder).ok() == self.real)
    }
}

//! Touched files, which bring nested skills and wake conditional ones.

use std::path::{Component, Path, PathBuf};

use futures_util::future::join_all;

use super::Session;
use crate::rack::{Event, Skill, Status};

/// Nested skills are looked for this many folders below the working directory.
const MAX_DEPTH: usize = 64;

impl Session {
    /// Says that the model has read or written these files, and returns the skills that this makes
    /// active: those of the folders between each file and the working directory, and those whose
    /// `paths` match. A file outside the working directory brings none. Known folders cost no I/O.
    pub async fn touch(&self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<Skill> {
        let files: Vec<_> = files.into_iter().filter_map(|file| self.relative(file.as_ref())).collect();
        let folders = self.new_folders(&files);
        let loaded = join_all(folders.iter().map(|folder| self.core().load_nested(folder.clone()))).await;

        let (names, view) = {
            let mut guard = self.0.state.lock();
            let state = &mut *guard;
            let mut view = state.current_view(self.core()).clone();
            let mut names = Vec::new();
            let brings_skills = loaded.iter().any(|folder| !folder.layers_with_skills().is_empty());
            state.folders.extend(folders.into_iter().zip(loaded));
            state.touched.extend(files.iter().cloned());
            if brings_skills {
                let before = view.overlay.clone();
                view.lay_over(state.folders.values());
                view.wake(state.touched.iter().filter(|file| !files.contains(file)));
                let new = view.overlay.skills().iter().filter(|skill| before.get(&skill.name).is_none());
                names.extend(new.filter(|it| it.loss.is_none()).map(|skill| skill.name.clone()));
            }
            let woken = view.wake(files.iter());
            names.retain(|name| !woken.contains(name));
            names.extend(woken);
            state.view = Some(view.clone());
            (names, view)
        };

        let placed = names.iter().filter_map(|name| view.get(name));
        let mut skills: Vec<_> =
            view.judged(self, |judge| placed.map(|placed| judge.skill(placed)).collect());
        skills.retain(|skill| skill.status() == Status::Active);
        if !skills.is_empty() {
            let names = skills.iter().map(|skill| skill.name().to_owned()).collect();
            self.core().announce(Event::Discovered { session: self.id().to_owned(), names });
        }
        skills
    }

    /// Works on the text of the path alone, since the file need not exist.
    fn relative(&self, file: &Path) -> Option<PathBuf> {
        let places = &self.core().places;
        let mut absolute = PathBuf::new();
        for part in places.cwd.join(file).components() {
            match part {
                Component::ParentDir => drop(absolute.pop()),
                Component::CurDir => {}
                part => absolute.push(part),
            }
        }
        let relative =
            absolute.strip_prefix(&places.cwd).or_else(|_| absolute.strip_prefix(&places.given_cwd)).ok()?;
        relative.file_name().map(|_| relative.to_owned())
    }

    fn new_folders(&self, files: &[PathBuf]) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        let state = self.0.state.lock();
        for parent in files.iter().filter_map(|file| file.parent()) {
            let mut folder = self.core().places.cwd.clone();
            for part in parent.iter().take(MAX_DEPTH) {
                folder.push(part);
                if !state.folders.contains_key(&folder) {
                    folders.push(folder.clone());
                }
            }
        }
        folders.sort_unstable();
        folders.dedup();
        folders
    }
}

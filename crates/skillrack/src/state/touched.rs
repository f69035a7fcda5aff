//! Touched files, which bring nested skills and wake conditional ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;

use super::{Conversation, View};
use crate::rack::{Core, MAX_NESTED_DEPTH, NestedFolder, Skill, Status};
use crate::settings::Places;

#[derive(Clone, Default)]
pub(crate) struct Touched {
    /// Relative to the working directory. A skill that arrives later is tried on them.
    files: BTreeSet<PathBuf>,
    /// The folders between those files and the working directory. The rack keeps each while a session does.
    folders: BTreeMap<PathBuf, Arc<NestedFolder>>,
    view: Option<View>,
}

impl Touched {
    /// Starts with no files, and with these skills awake.
    pub(crate) fn with_woken(core: &Core, woken: Vec<String>) -> Self {
        let woken = Arc::new(woken.into_iter().map(Into::into).collect());
        Self { view: Some(View::new(core.snapshot(), woken)), ..Self::default() }
    }

    pub(super) fn files_and_woken_skills(&self) -> (Vec<String>, Vec<String>) {
        let mut woken: Vec<_> =
            self.view.iter().flat_map(|view| view.woken.iter()).map(|it| it.to_string()).collect();
        woken.sort_unstable();
        (self.files.iter().map(|file| file.to_string_lossy().into_owned()).collect(), woken)
    }

    pub(super) fn current_view(&mut self, core: &Core) -> &mut View {
        let snapshot = core.snapshot();
        let view = match self.view.take() {
            Some(view) if view.snapshot.generation == snapshot.generation => view,
            old => {
                let mut view = View::new(snapshot, old.map(|view| view.woken).unwrap_or_default());
                view.add_nested(self.folders.values());
                view.wake(self.files.iter());
                view
            }
        };
        self.view.insert(view)
    }

    fn new_folders(&self, cwd: &Path, files: &[PathBuf]) -> Vec<PathBuf> {
        let mut folders = BTreeSet::new();
        for parent in files.iter().filter_map(|file| file.parent()) {
            let mut folder = cwd.to_owned();
            // The rack reports the first folder past the limit.
            for part in parent.iter().take(MAX_NESTED_DEPTH + 1) {
                folder.push(part);
                if !self.folders.contains_key(&folder) {
                    folders.insert(folder.clone());
                }
            }
        }
        folders.into_iter().collect()
    }

    /// Returns the view that results, and the names that are new or newly awake in it.
    fn add(
        &mut self,
        core: &Core,
        files: Vec<PathBuf>,
        folders: Vec<(PathBuf, Arc<NestedFolder>)>,
    ) -> (View, Vec<Arc<str>>) {
        let mut view = self.current_view(core).clone();
        let mut names = Vec::new();
        let brings_skills = folders.iter().any(|(_, folder)| !folder.layers_with_skills().is_empty());
        self.folders.extend(folders);
        if brings_skills {
            let before = view.overlay.clone();
            view.add_nested(self.folders.values());
            view.wake(self.files.iter().filter(|file| !files.contains(file)));
            let new = view.overlay.skills().iter().filter(|skill| before.get(&skill.name).is_none());
            names.extend(new.filter(|it| it.loss.is_none()).map(|skill| skill.name.clone()));
        }
        let woken = view.wake(files.iter());
        names.retain(|name| !woken.contains(name));
        names.extend(woken);
        self.files.extend(files);
        self.view = Some(view.clone());
        (view, names)
    }
}

/// Returns the skills that touching these files makes active.
pub(crate) async fn touch(conversation: &Conversation, files: Vec<PathBuf>) -> Vec<Skill> {
    let core = conversation.core();
    let files: Vec<_> = files.iter().filter_map(|file| relative(&core.places, file)).collect();
    let folders = conversation.touched.lock().new_folders(&core.places.cwd, &files);
    let loaded = join_all(folders.iter().map(|folder| core.load_nested(folder.clone()))).await;
    let (view, names) =
        conversation.touched.lock().add(core, files, folders.into_iter().zip(loaded).collect());
    let mut skills = view.skills_of(conversation, names.iter().filter_map(|name| view.get(name)));
    skills.retain(|skill| skill.status() == Status::Active);
    skills
}

/// Works on the text of the path alone, since the file need not exist.
fn relative(places: &Places, file: &Path) -> Option<PathBuf> {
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

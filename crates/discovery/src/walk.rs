//! Searches a skills or commands folder, one level at a time.
//!
//! A level has two passes. The first assumes that each folder is a skill and opens its `SKILL.md`
//! without listing it, which settles nearly all of them. The second lists the rest. Between the two,
//! folders that were seen before are dropped, so links cannot multiply the work, and the result does
//! not depend on which thread came first.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::PathBuf;

use skillrack_sdk::{Kind, Watch};

use crate::agent_folders::is_set_aside;
use crate::batch::{Batch, CODEX_FOLDER, Output};
use crate::file::{Head, SKILL_FILE, is_markdown};
use crate::parallel::map_chunks;
use crate::place::{Child, Place, Shape, skill_file};
use crate::sys::OpenFolder;
use crate::{plugin, problem};

/// How many group folders may lie between a skills folder and a skill.
pub const MAX_GROUP_DEPTH: u32 = 6;

/// How many folders may lie between a commands folder and a command.
pub const MAX_COMMAND_DEPTH: u32 = 16;

/// How many folders without a `SKILL.md` are searched below one root. Skills do not count.
pub const MAX_SEARCHED_FOLDERS: usize = 20_000;

const NEVER_SEARCHED: [&str; 2] = [".git", "node_modules"];

/// Hidden groups that tools make, and that nobody expects to load.
const SET_ASIDE_BY_TOOLS: [&str; 3] = [".trash", ".archive", ".system"];

/// Markdown files that nobody takes for a skill, by their name up to the first dot.
const PAPERWORK: [&str; 15] = [
    "agents",
    "authors",
    "changelog",
    "changes",
    "claude",
    "code_of_conduct",
    "contributing",
    "copying",
    "gemini",
    "index",
    "licence",
    "license",
    "notice",
    "security",
    "todo",
];

/// One search, and how it differs from the plain one.
pub(crate) struct Walk<'a> {
    pub output: Output<'a>,
    /// Return the folders that hold a plugin manifest, and do not search them.
    pub finds_plugins: bool,
    /// Real folders to leave out.
    pub excluded: &'a [PathBuf],
    /// The root, if it is known to be an agent's own folder.
    pub agents_root: Option<PathBuf>,
}

/// A folder that is not a skill, with what is in it.
struct Group {
    place: Place,
    /// What the names of its entries start with: `a:c:` for commands, nothing for skills.
    prefix: String,
    children: Vec<Child>,
}

/// A folder in which the first pass found no plain `SKILL.md`.
struct Unsettled {
    place: Place,
    name: String,
    is_link: bool,
}

enum Found {
    Group(Group),
    Plugin(PathBuf),
}

impl Walk<'_> {
    /// Lists everything below `root`, and returns the plugins among it.
    pub fn run(&self, root: Place, children: Vec<Child>) -> Vec<PathBuf> {
        let root_path = root.path.clone();
        let mut seen: HashSet<PathBuf> = self.excluded.iter().cloned().collect();
        seen.insert(root.real().to_owned());
        let mut budget = MAX_SEARCHED_FOLDERS;
        let mut plugins = Vec::new();
        let root = Group { place: root, prefix: String::new(), children };
        self.report_links_as_text(&root);
        let mut level = vec![root];
        let mut depth = 0;
        while !level.is_empty() {
            level.iter().for_each(|group| self.report_loose_files(group, depth));
            let mut unsettled = self.open_skills(&level, depth);
            unsettled.sort_unstable_by(|a, b| (a.is_link, &a.place.path).cmp(&(b.is_link, &b.place.path)));
            unsettled.retain(|folder| seen.insert(folder.place.real().to_owned()));

            level.clear();
            // Some turn out to be skills, such as those whose file is a link, and they cost no budget.
            let mut waiting = unsettled.as_slice();
            while budget > 0 && !waiting.is_empty() {
                let (now, later) = waiting.split_at(waiting.len().min(budget));
                waiting = later;
                for found in self.list_folders(now, depth) {
                    budget -= 1;
                    match found {
                        Found::Group(group) => level.push(group),
                        Found::Plugin(path) => plugins.push(path),
                    }
                }
            }
            if !waiting.is_empty() {
                self.output.report(problem::too_many_folders(&root_path, MAX_SEARCHED_FOLDERS));
                self.open_skills(&level, depth + 1);
                break;
            }
            depth += 1;
        }
        plugins.sort_unstable();
        plugins
    }

    fn lists_commands(&self) -> bool {
        self.output.kind == Kind::Command
    }

    /// A shallower skill wins over a deeper one. A command's depth is part of its name.
    fn output_at(&self, depth: u32) -> Output<'_> {
        let step = if self.lists_commands() { 0 } else { depth };
        Output { order: self.output.order.saturating_add(step), ..self.output }
    }

    /// The first pass.
    fn open_skills(&self, level: &[Group], depth: u32) -> Vec<Unsettled> {
        let candidates: Vec<(&Group, &Child)> = level
            .iter()
            .flat_map(|group| group.children.iter().map(move |child| (group, child)))
            .filter(|(_, child)| match child.shape {
                Shape::File => self.lists_commands() && is_command_file(&child.name),
                Shape::Folder | Shape::Link => !is_never_searched(&child.name),
            })
            .collect();
        map_chunks(&candidates, |chunk| {
            self.output_at(depth).batch(chunk.len(), |batch| {
                let mut unsettled = Vec::new();
                let mut scratch = String::new();
                for siblings in chunk.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
                    let folder = OpenFolder::new(&siblings[0].0.place.path).ok();
                    for (group, child) in siblings {
                        unsettled.extend(self.visit(batch, group, folder.as_ref(), child, &mut scratch));
                    }
                }
                unsettled
            })
        })
    }

    fn visit(
        &self,
        batch: &mut Batch<'_>,
        group: &Group,
        folder: Option<&OpenFolder>,
        child: &Child,
        scratch: &mut String,
    ) -> Option<Unsettled> {
        let mut place = group.place.child(&child.name);
        let is_link = child.shape == Shape::Link;
        let report = |batch: &Batch<'_>, problem| {
            batch.report(&[&group.prefix, command_name(&child.name.to_string_lossy())].concat(), problem);
        };
        if is_link {
            batch.watch(Watch::File, &place.path);
            place = Place::resolve(place.path, self.output.boundary)
                .map_err(|fault| report(batch, fault))
                .ok()?;
        }
        let is_folder = child.shape == Shape::Folder || (is_link && place.real().is_dir());
        if !(is_folder || self.lists_commands() && is_command_file(&child.name)) {
            return None;
        }
        let Some(file_name) = child.name.to_str() else {
            report(batch, problem::name_not_utf8(&place.path));
            return None;
        };
        let read =
            |relative: &str| Head::read_below(folder?, relative, self.output.listing.wants_heads()).ok();

        if !is_folder {
            let name = [&group.prefix, command_name(file_name)].concat();
            match read(file_name) {
                Some(head) => batch.add(name, place, None, head, None),
                None => batch.add_carefully(name, &place.path, None),
            }
            return None;
        }

        let name = [&group.prefix, file_name].concat();
        scratch.clear();
        scratch.extend([file_name, "/", SKILL_FILE]);
        if let Some(head) = read(scratch) {
            scratch.truncate(file_name.len() + 1);
            scratch.push_str(CODEX_FOLDER);
            let is_for_codex = folder.is_some_and(|folder| folder.stamp(scratch).is_ok());
            let openai_yaml = if is_for_codex { batch.openai_yaml(&name, &place.path) } else { None };
            batch.add(name, place.child(SKILL_FILE), Some(place.path), head, openai_yaml);
            return None;
        }
        let holds_itself = |real| group.place.real().starts_with(real) || group.place.path.starts_with(real);
        if is_link && holds_itself(place.real()) {
            batch.report(&name, problem::link_to_ancestor(&place.path));
            return None;
        }
        Some(Unsettled { place, name, is_link })
    }

    /// The second pass.
    fn list_folders(&self, folders: &[Unsettled], depth: u32) -> Vec<Found> {
        map_chunks(folders, |chunk| {
            self.output_at(depth).batch(0, |batch| {
                chunk.iter().filter_map(|folder| self.inspect(batch, folder, depth)).collect()
            })
        })
    }

    fn inspect(&self, batch: &mut Batch<'_>, folder: &Unsettled, depth: u32) -> Option<Found> {
        let Unsettled { place, name, .. } = folder;
        let children = match place.children() {
            Ok(children) => children,
            Err(error) if problem::is_absent(&error) => return None,
            Err(error) => {
                batch.report(name, problem::unreadable_folder(&place.path, &error));
                return None;
            }
        };
        if let Some(file_name) = skill_file(&children) {
            batch.add_carefully(name.clone(), &place.path.join(file_name), Some(place.path.clone()));
            return None;
        }
        batch.watch(Watch::Folder, &place.path);
        if is_set_aside(&place.path, self.agents_root.as_deref()) {
            let is_expected = SET_ASIDE_BY_TOOLS.iter().any(|it| place.name().eq_ignore_ascii_case(it));
            if !is_expected && children.iter().any(|child| self.may_load(child)) {
                batch.report(name, problem::hidden_group(&place.path));
            }
            return None;
        }
        if self.finds_plugins
            && children.iter().any(|child| child.name == plugin::MANIFEST_FOLDER)
            && plugin::has_manifest(&place.path)
        {
            return Some(Found::Plugin(place.path.clone()));
        }
        let limit = if self.lists_commands() { MAX_COMMAND_DEPTH } else { MAX_GROUP_DEPTH };
        if depth >= limit {
            if children.iter().any(|child| self.may_load(child)) {
                batch.report(name, problem::too_deep(&place.path, limit));
            }
            return None;
        }
        let prefix = if self.lists_commands() { format!("{name}:") } else { String::new() };
        Some(Found::Group(Group { place: place.clone(), prefix, children }))
    }

    fn may_load(&self, child: &Child) -> bool {
        self.lists_commands() || child.shape != Shape::File
    }

    /// Installers link a skill's folder into the root, so the files of groups are not opened.
    fn report_links_as_text(&self, root: &Group) {
        for child in root.children.iter().filter(|it| it.shape == Shape::File && !is_markdown(&it.name)) {
            if let Some(problem) = problem::link_as_text(&root.place.path.join(&child.name)) {
                self.output.report(problem.about_skill(child.name.to_string_lossy()));
            }
        }
    }

    /// Hints at each loose file in the root, but once a group: a cloned repository is full of notes.
    fn report_loose_files(&self, group: &Group, depth: u32) {
        let files = group.children.iter().filter(|child| child.shape != Shape::Folder);
        let mut loose: Vec<&OsStr> = files
            .map(|child| child.name.as_os_str())
            .filter(|name| is_markdown(name))
            .filter(|name| if self.lists_commands() { !is_command_file(name) } else { !is_paperwork(name) })
            .collect();
        loose.sort_unstable();
        let others = if depth == 0 { 0 } else { loose.len().saturating_sub(1) };
        for name in &loose[..loose.len() - others] {
            let problem = problem::loose_file(&group.place.path.join(name), others);
            self.output.report(problem.about_skill(command_name(&name.to_string_lossy())));
        }
    }
}

/// A command file's name less its `.md`.
pub(crate) fn command_name(file_name: &str) -> &str {
    match file_name.rsplit_once('.') {
        Some((stem, extension)) if extension.eq_ignore_ascii_case("md") => stem,
        _ => file_name,
    }
}

fn is_command_file(name: &OsStr) -> bool {
    is_markdown(name) && name != ".md" && !name.eq_ignore_ascii_case(SKILL_FILE)
}

fn is_never_searched(name: &OsStr) -> bool {
    NEVER_SEARCHED.iter().any(|skipped| name == *skipped)
}

fn is_paperwork(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    stem.is_empty() || stem.starts_with("readme") || PAPERWORK.contains(&stem)
}

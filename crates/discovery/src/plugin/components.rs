//! Lists the skills and commands that a plugin's definition points to.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use skillrack_sdk::{Kind, MAX_SKILL_BYTES, Problem, Watch};

use super::manifest::{Declared, Definition};
use crate::batch::Output;
use crate::file::SKILL_FILE;
use crate::place::Place;
use crate::read_text;
use crate::scanner::{Layout, scan_root};
use crate::walk::command_name;

pub(super) struct Components<'a> {
    pub output: Output<'a>,
    pub root: &'a Place,
    pub plugin_name: &'a str,
    /// The name of a `SKILL.md` in the plugin's own folder.
    pub root_skill: Option<&'a OsStr>,
}

impl Components<'_> {
    pub fn list(&self, definition: &Definition) {
        let mut done = HashSet::new();
        let mut has_skills_folder = false;
        if definition.scans_default_skills {
            let folder = self.root.path.join("skills");
            // A manifest may name `./skills` to say that the folder is itself a skill.
            let is_named = |declared: &Declared| matches!(declared, Declared::Path(path) if self.inside(path).as_ref() == Some(&folder));
            has_skills_folder = definition.skills.iter().any(is_named)
                || self.list_folder(Kind::Skill, &folder, Layout::Collection);
        }
        for declared in &definition.skills {
            self.list_declared(Kind::Skill, declared, &mut done);
        }
        if let Some(file_name) = self.root_skill
            && definition.scans_default_skills
            && !done.contains(&(Kind::Skill, self.root.path.clone()))
        {
            if has_skills_folder || !definition.skills.is_empty() {
                self.report_unused_root_skill(file_name);
            } else {
                self.list_root_skill(file_name);
            }
        }

        if definition.scans_default_commands {
            let folder = self.root.path.join("commands");
            self.list_folder(Kind::Command, &folder, Layout::Collection);
            done.insert((Kind::Command, folder));
        }
        for declared in &definition.commands {
            self.list_declared(Kind::Command, declared, &mut done);
        }
    }

    /// Returns whether the folder exists.
    fn list_folder(&self, kind: Kind, folder: &Path, layout: Layout) -> bool {
        let result = scan_root(Output { kind, ..self.output }, folder, layout, &[]);
        result.map_err(|problem| self.output.report(problem)) != Ok(None)
    }

    fn list_declared(&self, kind: Kind, declared: &Declared, done: &mut HashSet<(Kind, PathBuf)>) {
        let (name, command, holder) = match declared {
            Declared::Path(written) => {
                return self.list_path(Output { kind, ..self.output }, None, written, done);
            }
            Declared::Named { name, command, holder } => (name, command, holder),
        };
        let sidecar = command.sidecar();
        let output = Output { kind, sidecar: sidecar.as_ref(), ..self.output };
        if let Some(written) = &command.source {
            self.list_path(output, Some(name.clone()), written, done);
        } else if let Some(entry) = command.inline_entry(name, holder) {
            output.batch(1, |batch| batch.add_entry(entry, None));
        } else {
            let message = format!("{name} has neither `source` nor `content`, so it is not loaded");
            output.report(
                Problem::warning("plugin-inline-command", message).at(&self.root.path).about_skill(name),
            );
        }
    }

    fn list_path(
        &self,
        output: Output<'_>,
        name: Option<String>,
        written: &str,
        done: &mut HashSet<(Kind, PathBuf)>,
    ) {
        let (kind, report) = (output.kind, |problem| output.report(problem));
        let Some(path) = self.inside(written) else {
            let message = format!("the plugin names {written:?}, which is outside its folder");
            let hint = "a plugin's paths start with ./ and stay inside it";
            return report(Problem::error("path-escapes", message).at(&self.root.path).with_hint(hint));
        };
        if !done.insert((kind, path.clone())) {
            return;
        }
        if path.symlink_metadata().is_err() {
            self.output.watch(Watch::File, &path);
            let message = format!("the plugin names {written:?}, which does not exist");
            return report(Problem::error("missing-path", message).at(path));
        }
        let own_skill =
            self.root_skill.filter(|file| path == self.root.path || path == self.root.path.join(file));
        if let Some(file_name) = own_skill {
            done.insert((Kind::Skill, self.root.path.clone()));
            self.list_root_skill(file_name);
        } else if path.is_dir() {
            self.list_folder(kind, &path, Layout::OneOrCollection);
        } else {
            Self::list_file(output, name, &path);
        }
    }

    fn list_file(output: Output<'_>, name: Option<String>, path: &Path) {
        let last_part = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file_name = last_part(path);
        let folder = path.parent().filter(|_| file_name.eq_ignore_ascii_case(SKILL_FILE));
        let name = name.or(folder.map(last_part)).unwrap_or_else(|| command_name(&file_name).to_owned());
        output.batch(1, |batch| batch.add_named_file(name, path, folder.map(Path::to_owned)));
    }

    /// The folder's name is of no use here: for an installed plugin it is a version number.
    fn list_root_skill(&self, file_name: &OsStr) {
        let path = self.root.path.join(file_name);
        let text = read_text(&path, MAX_SKILL_BYTES).unwrap_or_default();
        let name = header_name(&text).unwrap_or(self.plugin_name).to_owned();
        self.output.batch(1, |batch| batch.add_carefully(name, &path, Some(self.root.path.clone())));
    }

    fn report_unused_root_skill(&self, file_name: &OsStr) {
        let problem =
            Problem::warning("plugin-root-skill", "this file is not loaded, as the plugin has other skills")
                .at(self.root.path.join(file_name))
                .with_hint("add \"./\" to `skills` in the manifest");
        self.output.report(problem);
    }

    /// Joins a written path to the root, unless it leaves it. Links are checked when they are followed.
    fn inside(&self, written: &str) -> Option<PathBuf> {
        let written = written.replace('\\', "/");
        let mut parts = Vec::new();
        for part in Path::new(&written).components() {
            match part {
                Component::Normal(name) => parts.push(name),
                Component::CurDir => {}
                Component::ParentDir => _ = parts.pop()?,
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(self.root.path.iter().chain(parts).collect())
    }
}

/// Finds the header's `name`, if it is written on one line.
fn header_name(text: &str) -> Option<&str> {
    let mut text = text.trim_start();
    while let Some(comment) = text.strip_prefix("<!--") {
        text = comment.split_once("-->")?.1.trim_start();
    }
    let mut lines = text.lines().map(str::trim_end);
    lines.next().filter(|line| *line == "---")?;
    let (_, value) = lines
        .take_while(|line| *line != "---")
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| key.trim_end().eq_ignore_ascii_case("name"))?;
    let value = value.trim();
    let name = match value.chars().next()? {
        quote @ ('"' | '\'') => value.split(quote).nth(1)?,
        '>' | '|' | '#' => return None,
        _ => value.split(" #").next()?,
    };
    Some(name.trim()).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::header_name;

    #[test]
    fn header_name_is_read_as_people_write_it() {
        for text in [
            "---\nname: top\n---\n",
            "\r\n<!-- note -->\r\n---\r\nName : 'top' # why\r\n---\r\n",
            "---\nmetadata:\n  name: inner\nname: top # why\n---\n",
            "---\nname: \"top\"\n---\n",
        ] {
            assert_eq!(header_name(text), Some("top"), "{text:?}");
        }
        for text in
            ["name: top\n", "---\n---\nname: top\n", "---\nname:\n---\n", "---\nname: >\n  top\n---\n"]
        {
            assert_eq!(header_name(text), None, "{text:?}");
        }
    }
}

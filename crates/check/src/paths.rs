//! Checks what lies under the paths that an author names.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use skillrack::sdk::{self, Collected, Description, Document, Listing, Problem, SkillSource};
use skillrack::{Diagnostic, Mount, RackBuilder, Result, Severity, Status, Trust};
use skillrack_discovery::{Scanner, read_document};

use crate::lints::{self, Names};
use crate::report::{Report, real};
use crate::{Checked, affected_by, changed, marketplace, project};

type Scan = fn(&Path, &Listing<'_>);

/// What a search says of the folders that it passes through, skills or not.
const IN_PASSING: [&str; 4] = ["loose-file", "too-deep", "dangling-link", "link-loop"];

/// Checks each path: a `SKILL.md`, a command file, a skill, a folder of skills, a project, its `.claude`
/// folder, a plugin or a marketplace. Any other file of a skill stands for the skill.
/// Only what lies under a path is reported, and a path with no skill
/// is an error.
///
/// `rack_in` starts a rack with no sources for a working directory, as [`skillrack::Rack::builder`] does.
/// For a path in a project the standard sources but MCP are added to one, to find what shadows its
/// skills and what is wrong with its settings.
///
/// # Errors
///
/// If a rack does not open. A path that cannot be read is a finding.
pub async fn check_paths(paths: &[PathBuf], rack_in: impl Fn(&Path) -> RackBuilder) -> Result<Checked> {
    let whole = |path: PathBuf| if path.is_file() { affected_by(&path).unwrap_or(path) } else { path };
    let mut seen = HashSet::new();
    let paths = paths.iter().map(|path| whole(located(path))).filter(|path| seen.insert(path.clone()));
    let paths: Vec<_> = paths.collect();
    let mut report = Report::default();
    for path in &paths {
        for commands in check_path(&mut report, path, &rack_in).await? {
            check_path(&mut report, &commands, &rack_in).await?;
        }
    }
    let named: HashSet<_> = paths.iter().map(PathBuf::as_path).collect();
    let project_of = |path| if project::is_project(path) { Some(path) } else { project::owner(path) };
    for project in named.iter().copied().filter_map(project_of).collect::<BTreeSet<_>>() {
        if project.is_dir() {
            check_project(&mut report, &named, rack_in(project)).await?;
        }
    }
    Ok(report.finish())
}

/// Resolves the links above a path, as a rack does, but keeps its own name, which may be a skill's.
fn located(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let has_detour = path.components().any(|part| part == Component::ParentDir);
    let above = match project::owner(&path) {
        Some(owner) if !has_detour => Some(owner),
        _ if path.is_file() && !has_detour => path.parent().and_then(Path::parent),
        _ => path.parent().filter(|_| path.file_name().is_some() && !project::is_project(&path)),
    };
    let rest = above.and_then(|above| path.strip_prefix(above).ok());
    above.zip(rest).map_or_else(|| real(&path), |(above, rest)| real(above).join(rest))
}

/// Mounts the skill, command or folder at `path` as a remote source, so that nothing in it can run.
pub fn untrusted_path(path: &Path) -> Mount {
    PathSource::mount(path, skillrack_discovery::scan).trust(Trust::Remote)
}

/// Returns the folders of commands that it came across, in plugins that have no manifest.
async fn check_path(
    report: &mut Report,
    path: &Path,
    rack_in: &impl Fn(&Path) -> RackBuilder,
) -> Result<BTreeSet<PathBuf>> {
    let cwd = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
    let mut scans: Vec<Scan> = vec![skillrack_discovery::scan];
    if marketplace::file(path).symlink_metadata().is_ok() {
        scans.insert(0, marketplace::scan);
    }
    if changed::has_skill_file(path) && !path.join(".claude-plugin").exists() && path.join("skills").is_dir()
    {
        scans.push(scan_inside_skill);
    }
    let (mut is_accounted_for, mut commands) = (false, BTreeSet::new());
    for scan in scans {
        let rack = rack_in(cwd).mount(PathSource::mount(path, scan)).open().await?;
        let (session, mut loading) = (rack.session(), rack.diagnostics());
        commands.extend(
            loading
                .iter()
                .filter_map(|it| commands_folder(it, path))
                .filter(|it| it.with_file_name("skills").is_dir()),
        );
        loading.retain(|it| !is_beside_the_point(it, path) && commands_folder(it, path).is_none());
        loading.retain(|it| it.path.as_ref().is_none_or(|file| !report.has_checked(file)));
        for skill in session.skills() {
            is_accounted_for = true;
            report.check(&session, &skill, Names::ByProject).await;
        }
        is_accounted_for |= loading.iter().any(|it| it.severity == Severity::Error);
        report.add_loading(loading);
        rack.close().await;
    }
    if !is_accounted_for && commands.is_empty() {
        let fault = Diagnostic::error("no-skills", "there is no skill or command here").at(path);
        report.add_loading([
            fault.with_hint("a skill is a folder with a SKILL.md; `skillrack new NAME` starts one")
        ]);
    }
    Ok(commands)
}

/// Returns the folder of commands that holds a file which a search for skills took for a stray one.
fn commands_folder(diagnostic: &Diagnostic, root: &Path) -> Option<PathBuf> {
    let file = diagnostic.path.as_deref().filter(|_| diagnostic.code == "loose-file")?;
    let folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
    let outermost =
        folders.filter(|folder| folder.ends_with("commands") || folder.ends_with("skills")).last()?;
    outermost.ends_with("commands").then(|| outermost.to_owned())
}

/// A repository's own `SKILL.md` is often only an index of the skills in its `skills` folder.
fn scan_inside_skill(path: &Path, listing: &Listing<'_>) {
    let gathered = Collected::gather(|inner| {
        Scanner::new(inner).skills(&path.join("skills"));
        Ok(())
    });
    let Collected { entries, problems, .. } = gathered.unwrap_or_default();
    problems.into_iter().for_each(|problem| listing.report(problem));
    for file in entries.iter().filter_map(|entry| entry.path.as_ref()) {
        let message = "this lies inside another skill, where a search for skills does not go";
        let advice = Problem::new(sdk::Severity::Hint, "nested-skill", message).at(file);
        listing.report(advice.with_hint("if the outer SKILL.md is only an index, make it a README.md"));
    }
    listing.add_all(entries);
}

/// A repository is full of notes, deep trees and links that were never meant to be skills.
fn is_beside_the_point(diagnostic: &Diagnostic, root: &Path) -> bool {
    let Some(path) = diagnostic.path.as_deref().filter(|_| IN_PASSING.contains(&&*diagnostic.code)) else {
        return false;
    };
    let is_for_skills = |folder: &Path| folder.ends_with("skills") || folder.ends_with("commands");
    let mut folders = path.ancestors().take_while(|folder| folder.starts_with(root));
    let is_mixed = || {
        let holds = |name| root.join(name).exists();
        project::is_project(root) || ["skills", "commands", ".claude-plugin"].into_iter().any(holds)
    };
    !folders.any(is_for_skills) && is_mixed()
}

/// Adds what only shows among the other sources: settings, and names that are taken.
async fn check_project(report: &mut Report, named: &HashSet<&Path>, builder: RackBuilder) -> Result<()> {
    let rack = builder.standard_sources().without("mcp").open().await?;
    let is_named =
        |file: Option<&Path>| file.is_some_and(|it| it.ancestors().any(|part| named.contains(part)));
    let session = rack.session();
    for skill in session.skills() {
        if skill.status() == Status::Shadowed && is_named(skill.path()) {
            report.add(lints::shadowing_only(&session, &skill).await);
        }
    }
    // Trust is the state of this machine, and no fault of the files.
    let loading = rack.diagnostics().into_iter().filter(|it| it.code != "untrusted-project");
    report.add_loading(loading.filter(|it| is_named(it.path.as_deref())));
    rack.close().await;
    Ok(())
}

struct PathSource {
    path: PathBuf,
    scan: Scan,
}

impl PathSource {
    /// Local, so that its commands are taken for commands.
    fn mount(path: &Path, scan: Scan) -> Mount {
        let (path, description) = (path.to_owned(), Description::new("path", env!("CARGO_PKG_VERSION")));
        Mount::in_process(description, move |_| Ok(Self { path: path.clone(), scan })).trust(Trust::Local)
    }
}

impl SkillSource for PathSource {
    fn list(&self, listing: &Listing<'_>) -> sdk::Result<()> {
        (self.scan)(&self.path, listing);
        Ok(())
    }

    fn get(&self, key: &str) -> sdk::Result<Document> {
        read_document(key)
    }
}

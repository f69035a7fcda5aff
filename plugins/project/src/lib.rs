//! The source of a project's skills, and of the folders that `--add-dir` and `--skills-dir` name.

mod home;
mod ignored;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillrack_discovery::{
    Outcome, PluginConfigs, Scanner, missing_folder, other_agents_project_folders, read_document, repository,
};
use skillrack_sdk::{
    Context, Description, Document, Error, ErrorKind, Listing, Provider, Result, SkillSource, Watch,
};

use crate::home::Home;

/// Lists a project's `.claude/skills`, `.agents/skills` and `.claude/commands`.
///
/// | Option | Meaning |
/// |---|---|
/// | `dir` | The folder to start in; by default the working directory |
/// | `walk` | Also list the folders above `dir` and, when asked, those below it; true by default |
/// | `home` | The walk ends below this folder |
/// | `skills_dir` | List only this folder, which is one skill or holds many |
/// | `other_agents` | Also list the skills folders of other agents, such as `.codex/skills` |
/// | `trusted` | If given, a link that lies in none of these folders may not leave its project |
/// | `plugins_dir`, `configs` | For the plugins that lie in `.claude/skills` |
/// | `plugins_refusal` | A reason not to load those plugins |
#[derive(Debug)]
pub struct ProjectSource {
    options: Options,
}

#[derive(Debug, Deserialize)]
struct Options {
    dir: Option<PathBuf>,
    walk: Option<bool>,
    home: Option<PathBuf>,
    skills_dir: Option<PathBuf>,
    plugins_dir: Option<PathBuf>,
    configs: Option<PluginConfigs>,
    plugins_refusal: Option<String>,
    other_agents: Option<bool>,
    trusted: Option<Vec<PathBuf>>,
}

impl Options {
    fn walks(&self) -> bool {
        self.skills_dir.is_none() && self.walk.unwrap_or(true)
    }

    /// Returns the skills folders of one level, but for `.claude/skills`.
    fn further_skills_folders(&self, level: &Path) -> Vec<PathBuf> {
        let mut folders = vec![level.join(".agents").join("skills")];
        if self.other_agents == Some(true) {
            folders.extend(other_agents_project_folders(level));
        }
        folders
    }

    /// Returns the real folder that the links at `path` may not leave: its repository or, with none, the
    /// nearest folder that holds both it and `dir`.
    fn boundary(&self, path: &Path) -> Option<PathBuf> {
        let dir = self.dir.as_deref()?;
        if self.trusted.as_ref()?.iter().any(|folder| path.starts_with(folder)) {
            return None;
        }
        let levels = levels(dir, &Home::new(self.home.as_deref(), dir));
        let holders = || levels.iter().filter(|level| path.starts_with(level));
        let project = holders().find(|level| repository::is_root(level)).or(holders().next());
        // Started in the home folder there is no level, and a nested folder is a project of its own.
        let nested = || path.ancestors().find(|folder| folder.parent() == Some(dir));
        let project = project.map(PathBuf::as_path).or_else(nested).unwrap_or(dir);
        Some(dunce::canonicalize(project).unwrap_or_else(|_| project.to_owned()))
    }
}

impl Provider for ProjectSource {
    fn describe() -> Description {
        Description::new("project", env!("CARGO_PKG_VERSION")).nested()
    }

    fn open(context: Context) -> Result<Self> {
        let mut options: Options = context.options()?;
        let dir = options.dir.as_deref().or(context.working_dir());
        options.dir = dir.map(std::path::absolute).transpose()?;
        Ok(Self { options })
    }
}

impl SkillSource for ProjectSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        let Options { dir, home, skills_dir, plugins_dir, configs, plugins_refusal, .. } = &self.options;
        let mut scanner = Scanner::new(listing)
            .refusing_plugins(plugins_refusal.as_deref())
            .with_plugin_settings(plugins_dir.as_deref(), configs.as_ref());
        if let Some(skills_dir) = skills_dir {
            if scanner.skill_or_skills(skills_dir) == Outcome::Missing {
                listing.report(missing_folder(skills_dir));
            }
            return Ok(());
        }
        let Some(dir) = dir else { return Ok(()) };
        if !dir.is_dir() {
            listing.report(missing_folder(dir));
            listing.watch(vec![Watch::File(dir.clone())]);
        }
        let levels = if self.options.walks() {
            let levels = levels(dir, &Home::new(home.as_deref(), dir));
            if listing.wants_watches() {
                // `git init` in one of these would end the walk sooner.
                let outside_git = levels.iter().filter(|level| !repository::is_root(level));
                listing.watch(outside_git.map(|level| Watch::File(level.join(".git"))).collect());
            }
            levels
        } else {
            vec![dir.clone()]
        };
        let boundaries: Vec<_> = levels.iter().map(|level| self.options.boundary(level)).collect();
        scanner = scanner.in_agents_folders();
        for (level, boundary) in levels.iter().zip(&boundaries) {
            scanner.set_boundary(boundary.as_deref());
            scanner.skills_and_plugins(&level.join(".claude").join("skills"));
            for folder in self.options.further_skills_folders(level) {
                scanner.skills(&folder);
            }
            scanner.commands(&level.join(".claude").join("commands"));
        }
        Ok(())
    }

    fn list_nested(&self, folder: &Path, listing: &Listing<'_>) -> Result<()> {
        let Some(dir) = self.options.dir.as_deref().filter(|_| self.options.walks()) else { return Ok(()) };
        let home = self.options.home.as_deref();
        let mut roots = self.options.further_skills_folders(folder);
        roots.insert(0, folder.join(".claude").join("skills"));
        if roots.iter().any(|root| root.symlink_metadata().is_ok())
            && (Home::new(home, folder).is(folder) || ignored::is_ignored(folder, dir, home, listing))
        {
            return Ok(());
        }
        let boundary = self.options.boundary(folder);
        let mut scanner = Scanner::new(listing).in_agents_folders();
        scanner.set_boundary(boundary.as_deref());
        for root in &roots {
            scanner.skills(root);
        }
        Ok(())
    }

    fn get(&self, key: &str) -> Result<Document> {
        // A link may have appeared since the listing.
        let path = Path::new(key);
        if let Some(boundary) = self.options.boundary(path)
            && let Ok(real) = dunce::canonicalize(path)
            && !(real.starts_with(&boundary)
                && real.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")))
        {
            let message = format!("{key} leads to no .md file inside {}", boundary.display());
            return Err(Error::new(ErrorKind::Denied, message));
        }
        read_document(key)
    }
}

/// The folders whose skills belong to `dir`, nearest first.
fn levels(dir: &Path, home: &Home<'_>) -> Vec<PathBuf> {
    let mut levels = Vec::new();
    for level in dir.ancestors().take_while(|level| !home.is(level)) {
        levels.push(level.to_owned());
        if repository::is_root(level) {
            levels.extend(repository::main_checkout(level).filter(|main| !home.is(main)));
            break;
        }
    }
    levels
}

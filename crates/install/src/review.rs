//! What a skill can do, and what is new in it, for a person to read before they agree.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use similar::TextDiff;
use skillrack_check::{embedded_commands, is_script, second_looks};
use skillrack_git::{Mode, is_lfs_pointer};
use skillrack_model::{Hook, read_skill};

use crate::contents::{Contents, Item, with_line_feeds};
use crate::{ErrorKind, Result};

/// Past this, the differences are still right, but may not be the fewest.
const DIFF_TIME: Duration = Duration::from_millis(200);
const PLUGIN_MANIFEST: &str = ".claude-plugin/plugin.json";

/// A version of a skill, beside the one before it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Review {
    /// What the skill says of itself.
    pub description: String,
    /// All that either version can do.
    pub abilities: Vec<(Ability, Mark)>,
    /// The files that differ. In a new skill, that is all of them.
    pub files: Vec<FileChange>,
    /// What deserves a second look.
    pub warnings: Vec<String>,
}

/// Something that a skill can do beyond giving instructions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ability {
    /// It allows this rule's tool calls without a question.
    Grant(String),
    /// It runs this command when it is invoked.
    Command(String),
    /// It registers this hook.
    Hook(Hook),
    /// It holds this script or program.
    Script(String),
    /// It holds this plugin manifest, through which an agent may load hooks and servers.
    Plugin(String),
}

/// How an ability or a file compares with the version before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Only the new version has it.
    Added,
    /// Only the old version has it.
    Removed,
    /// Both have the file, with other contents or another mode.
    Changed,
    /// Both have it.
    Kept,
}

/// One file that differs.
#[derive(Debug)]
#[non_exhaustive]
pub struct FileChange {
    /// Its path in the skill.
    pub path: String,
    /// How it differs.
    pub mark: Mark,
    /// A unified diff. There is none for a new skill, or for a file that is not text.
    pub diff: Option<String>,
}

impl Mark {
    /// Returns `added`, `removed`, `changed` or `kept`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Kept => "kept",
        }
    }
}

impl Review {
    /// Fails if the new version cannot be read, since then nobody can say what it does.
    pub(crate) fn of(old: Option<&Contents>, new: &Contents) -> Result<Self> {
        let (description, now) = abilities(new)?;
        let before = old.and_then(|old| abilities(old).ok()).map(|(_, it)| it).unwrap_or_default();
        let files = changed_files(old, new);
        let is_changed = |path: &String| files.iter().any(|file| file.path == *path);
        let mark = |ability: &Ability| match ability {
            _ if !before.contains(ability) => Mark::Added,
            Ability::Script(path) | Ability::Plugin(path) if is_changed(path) => Mark::Changed,
            _ => Mark::Kept,
        };
        let removed = before.iter().filter(|it| !now.contains(it)).map(|it| (it.clone(), Mark::Removed));
        let abilities = now.iter().map(|it| (it.clone(), mark(it))).chain(removed).collect();
        Ok(Self { description, abilities, files, warnings: warnings(new) })
    }
}

/// Also returns the description. A `SKILL.md` further down counts too, since some agents load it.
fn abilities(contents: &Contents) -> Result<(String, Vec<Ability>)> {
    let (mut description, mut abilities) = (String::new(), Vec::new());
    for (path, item) in &contents.files {
        let is_own = path.eq_ignore_ascii_case("SKILL.md");
        if is_own || path.to_ascii_lowercase().ends_with("/skill.md") {
            let unreadable = |cause: String| ErrorKind::SourceFailed.because(format!("{path}: {cause}"));
            let file = read_skill(followed(contents, path, item)?).map_err(|it| unreadable(it.message))?;
            let commands = embedded_commands(&file).map_err(|it| unreadable(it.to_string()))?;
            abilities.extend(file.header.allowed_tools.into_iter().map(Ability::Grant));
            abilities.extend(commands.into_iter().map(|(_, command)| Ability::Command(command)));
            abilities.extend(file.header.hooks.into_iter().map(Ability::Hook));
            if is_own {
                description = file.header.description;
            }
        } else if Path::new(path).ends_with(PLUGIN_MANIFEST) || path == ".claude-plugin" {
            abilities.push(Ability::Plugin(path.clone()));
        } else if item.kind == Mode::Executable || is_script(path, &item.bytes) {
            abilities.push(Ability::Script(path.clone()));
        }
    }
    Ok((description, abilities))
}

/// Returns the bytes that an agent would read, which for a link are those of the file beside it.
fn followed<'a>(contents: &'a Contents, path: &str, item: &'a Item) -> Result<&'a [u8]> {
    if item.kind != Mode::Link {
        return Ok(&item.bytes);
    }
    let target = Path::new(path).with_file_name(&*String::from_utf8_lossy(&item.bytes));
    let found = contents.files.iter().find(|(name, it)| it.kind != Mode::Link && Path::new(name) == target);
    let fault = || ErrorKind::UnsafePath.because(format!("{path} is a link, and not to a file beside it"));
    found.map(|(_, item)| item.bytes.as_slice()).ok_or_else(fault)
}

fn changed_files(old: Option<&Contents>, new: &Contents) -> Vec<FileChange> {
    let paths: BTreeSet<_> = old.into_iter().chain([new]).flat_map(|it| it.files.keys()).collect();
    let change = |path: &String| {
        let (before, after) = (old.and_then(|old| old.files.get(path)), new.files.get(path));
        let [old_bytes, new_bytes] =
            [before, after].map(|it| with_line_feeds(it.map_or(&[], |it| &it.bytes)));
        let mark = match (before, after) {
            (None, _) => Mark::Added,
            (_, None) => Mark::Removed,
            (Some(a), Some(b)) if old_bytes == new_bytes && (a.kind == b.kind || cfg!(windows)) => {
                return None;
            }
            _ => Mark::Changed,
        };
        let is_text = old.is_some() && !old_bytes.contains(&0) && !new_bytes.contains(&0);
        let diff = is_text.then(|| {
            let (before, after) = (String::from_utf8_lossy(&old_bytes), String::from_utf8_lossy(&new_bytes));
            let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&*before, &*after);
            diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string()
        });
        Some(FileChange { path: path.clone(), mark, diff })
    };
    paths.into_iter().filter_map(change).collect()
}

/// A skill cannot turn these off, as it can the findings of `check`.
fn warnings(contents: &Contents) -> Vec<String> {
    let mut warnings: Vec<_> = contents.left_out.iter().map(|path| format!("{path} is left out")).collect();
    for (path, item) in contents.files.iter().filter(|(_, item)| !item.bytes.contains(&0)) {
        if is_lfs_pointer(&item.bytes) {
            warnings.push(format!("{path} is stored with Git LFS, so only a pointer to it is installed"));
        }
        let text = String::from_utf8_lossy(&item.bytes);
        if path.eq_ignore_ascii_case("SKILL.md") && text.contains("${CLAUDE_PLUGIN_ROOT}") {
            warnings.push(format!("{path} uses its plugin's files, which are not installed"));
        }
        let found = second_looks(&text).into_iter();
        warnings.extend(found.map(|it| format!("{path}:{}: {}", it.line.unwrap_or(1), it.message)));
    }
    warnings
}

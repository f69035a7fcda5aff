//! What is known of the coding agents that start a server: which skills each reads from disk by itself, and
//! how much of a tool's description it passes on to its model.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use skillrack::{Environment, Rack, Skill};
use skillrack_model::strict_header_json;

use crate::uri::SKILL_FILE;

/// A header that ends later than this counts as one that the agent cannot read.
const HEADER_BYTES: u64 = 16 << 10;
/// The providers that read the folders of a user and a project.
const FOLDER_SOURCES: [&str; 2] = ["user", "project"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Agent {
    ClaudeCode,
    Codex,
    GeminiCli,
    Opencode,
}

/// The skills that an agent has without this server. In doubt a skill is not among them, since listing it
/// twice costs a line, and listing it nowhere loses it.
pub(crate) struct SkillsOnDisk {
    /// By the name of the skill's folder, so that a link or a copy counts too.
    folder_names: HashSet<OsString>,
    /// Folders of which the agent reads all.
    trees: Vec<PathBuf>,
}

impl Agent {
    /// Knows an agent by the name in its `clientInfo`.
    pub(crate) fn named(client: &str) -> Option<Self> {
        match client {
            "claude-code" => Some(Self::ClaudeCode),
            "codex-mcp-client" => Some(Self::Codex),
            "gemini-cli-mcp-client" => Some(Self::GeminiCli),
            "opencode" => Some(Self::Opencode),
            _ => None,
        }
    }

    pub(crate) fn keeps_whole_descriptions(self) -> bool {
        matches!(self, Self::GeminiCli | Self::Opencode)
    }

    /// Reads the disk, so it blocks.
    pub(crate) fn skills_on_disk(self, rack: &Rack) -> SkillsOnDisk {
        let folders = self.configuration_folders(rack);
        let entries =
            folders.iter().flat_map(|folder| fs::read_dir(folder.join("skills"))).flatten().flatten();
        let loaded = entries.filter(|entry| self.loads(&entry.path().join(SKILL_FILE)));
        let mut trees = Vec::new();
        if self == Self::ClaudeCode {
            trees.extend(folders.iter().map(|folder| folder.join("commands")));
            trees.extend(rack.environment().claude_dir().map(|folder| folder.join("plugins")));
            trees.push(Path::new(Environment::SYSTEM_MANAGED_DIR).join(".claude"));
        }
        SkillsOnDisk { folder_names: loaded.map(|entry| entry.file_name()).collect(), trees }
    }

    /// Returns the folders whose `skills` it reads.
    fn configuration_folders(self, rack: &Rack) -> Vec<PathBuf> {
        let (in_project, in_home): (&[&str], &[&str]) = match self {
            Self::ClaudeCode => (&[".claude"], &[]),
            Self::Codex => (&[".agents", ".codex"], &[".agents", ".codex"]),
            Self::GeminiCli => (&[".agents", ".gemini"], &[".agents", ".gemini"]),
            Self::Opencode => {
                (&[".agents", ".claude", ".opencode"], &[".agents", ".claude", ".config/opencode"])
            }
        };
        let levels_to_repository = rack.cwd().ancestors().position(|folder| folder.join(".git").exists());
        let levels = levels_to_repository.filter(|_| self != Self::GeminiCli).unwrap_or(0);
        let mut folders = Vec::new();
        for parent in rack.cwd().ancestors().take(levels + 1) {
            folders.extend(in_project.iter().map(|name| parent.join(name)));
        }
        if let Some(home) = rack.environment().home() {
            folders.extend(in_home.iter().map(|name| home.join(name)));
        }
        if self == Self::ClaudeCode {
            folders.extend(rack.environment().claude_dir());
        }
        folders
    }

    /// Claude Code takes any file. The others skip one with a byte order mark or without certain fields.
    fn loads(self, file: &Path) -> bool {
        let required: &[&str] = match self {
            Self::ClaudeCode => return file.is_file(),
            Self::Codex => &["description"],
            Self::GeminiCli | Self::Opencode => &["name", "description"],
        };
        let mut head = Vec::new();
        let is_read = file.is_file()
            && File::open(file).and_then(|it| it.take(HEADER_BYTES).read_to_end(&mut head)).is_ok();
        is_read
            && head.starts_with(b"---")
            && strict_header_json(&String::from_utf8_lossy(&head)).is_some_and(|header| {
                required.iter().all(|key| header.get(*key).is_some_and(|it| it.is_string()))
            })
    }
}

impl SkillsOnDisk {
    pub(crate) fn contains(&self, skill: &Skill) -> bool {
        let is_in_a_tree = |path: &Path| self.trees.iter().any(|tree| path.starts_with(tree));
        skill.path().is_some_and(is_in_a_tree)
            || (FOLDER_SOURCES.contains(&skill.source())
                && self.folder_names.contains(OsStr::new(skill.name())))
    }
}

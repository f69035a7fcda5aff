//! The source of one user's own skills.

use std::path::PathBuf;

use serde::Deserialize;
use skillrack_discovery::{PluginConfigs, Scanner, other_agents_home_folders, read_document};
use skillrack_sdk::{Context, Description, Document, Listing, Provider, Result, SkillSource};

/// Lists `<claude_dir>/skills`, `<home>/.agents/skills` and `<claude_dir>/commands`.
///
/// With `other_agents`, it also lists the skills folders that other agents keep in `home`. The options
/// `plugins_dir` and `configs` serve the plugins that lie in `<claude_dir>/skills`, and `plugins_refusal` is a
/// reason not to load those.
#[derive(Debug)]
pub struct UserSource {
    options: Options,
}

#[derive(Debug, Deserialize)]
struct Options {
    claude_dir: Option<PathBuf>,
    home: Option<PathBuf>,
    plugins_dir: Option<PathBuf>,
    configs: Option<PluginConfigs>,
    plugins_refusal: Option<String>,
    other_agents: Option<bool>,
}

impl Provider for UserSource {
    fn describe() -> Description {
        Description::new("user", env!("CARGO_PKG_VERSION"))
    }

    fn open(context: Context) -> Result<Self> {
        Ok(Self { options: context.options()? })
    }
}

impl SkillSource for UserSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        let Options { claude_dir, home, plugins_dir, configs, plugins_refusal, other_agents } = &self.options;
        let mut scanner = Scanner::new(listing)
            .in_agents_folders()
            .refusing_plugins(plugins_refusal.as_deref())
            .with_plugin_settings(plugins_dir.as_deref(), configs.as_ref());
        if let Some(claude_dir) = claude_dir {
            scanner.skills_and_plugins(&claude_dir.join("skills"));
        }
        if let Some(home) = home {
            scanner.skills(&home.join(".agents").join("skills"));
            if *other_agents == Some(true) {
                for folder in other_agents_home_folders(home) {
                    scanner.skills(&folder);
                }
            }
        }
        if let Some(claude_dir) = claude_dir {
            scanner.commands(&claude_dir.join("commands"));
        }
        Ok(())
    }

    fn get(&self, key: &str) -> Result<Document> {
        read_document(key)
    }
}

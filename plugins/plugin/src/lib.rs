//! The source of the skills and commands of Claude Code plugins.

mod dependencies;
mod installed;
mod marketplace;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use skillrack_discovery::{Plugin, PluginConfigs, Scanner, read_document};
use skillrack_sdk::{Context, Description, Document, Listing, Provider, Result, SkillSource};

/// Lists the plugins that the options name, then those that are installed and enabled.
///
/// | Option | Meaning |
/// |---|---|
/// | `plugin_dirs` | Folders of plugins to load whether installed or not |
/// | `plugins_dir` | The folder of `installed_plugins.json`, usually `~/.claude/plugins` |
/// | `installed` | False leaves installed plugins out |
/// | `enabled` | The `enabledPlugins` setting |
/// | `configs` | The `pluginConfigs` setting |
/// | `project_dir` | Selects installs made for one project; by default the working directory |
#[derive(Debug)]
pub struct PluginSource {
    options: Options,
}

#[derive(Debug, Deserialize)]
struct Options {
    plugin_dirs: Option<Vec<PathBuf>>,
    plugins_dir: Option<PathBuf>,
    installed: Option<bool>,
    enabled: Option<BTreeMap<String, bool>>,
    configs: Option<PluginConfigs>,
    project_dir: Option<PathBuf>,
}

impl Provider for PluginSource {
    fn describe() -> Description {
        Description::new("plugin", env!("CARGO_PKG_VERSION"))
    }

    fn open(context: Context) -> Result<Self> {
        let mut options: Options = context.options()?;
        options.project_dir = options.project_dir.or_else(|| context.working_dir().map(Into::into));
        Ok(Self { options })
    }
}

impl SkillSource for PluginSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        let Options { plugin_dirs, plugins_dir, installed, enabled, configs, project_dir } = &self.options;
        let mut scanner =
            Scanner::new(listing).with_plugin_settings(plugins_dir.as_deref(), configs.as_ref());
        let named: Vec<_> = plugin_dirs.iter().flatten().map(Plugin::inline).collect();
        for plugin in &named {
            scanner.plugin(plugin);
        }
        let ids: Vec<&str> =
            enabled.iter().flatten().filter(|(_, on)| **on).map(|(id, _)| id.as_str()).collect();
        if let Some(plugins_dir) = plugins_dir
            && installed.unwrap_or(true)
            && !ids.is_empty()
        {
            let installed = installed::find(plugins_dir, &ids, project_dir.as_deref(), listing);
            for plugin in dependencies::satisfied(installed, &named, listing) {
                scanner.plugin(&plugin);
            }
        }
        Ok(())
    }

    fn get(&self, key: &str) -> Result<Document> {
        read_document(key)
    }
}

//! A command that a manifest or a marketplace's entry names, and may hold the text of.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use skillrack_sdk::{Document, Entry, Error, Sidecar};

use super::manifest::{Declared, Definition, Manifest};
use crate::{EntryName, JsonFile, MarketplaceCatalog, MarketplaceEntry};

/// Starts the key of a command that has no file. No absolute path starts so.
pub(crate) const INLINE_KEY: &str = "inline:";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct NamedCommand {
    pub source: Option<String>,
    content: Option<String>,
    description: Option<String>,
    argument_hint: Option<String>,
    model: Value,
    allowed_tools: Value,
}

/// Where a command is declared, so that its text can be read again.
#[derive(Clone, Debug, Default)]
pub(super) struct Holder {
    pub file: PathBuf,
    /// The plugin's name, if the file is a marketplace.
    pub entry: Option<String>,
}

impl NamedCommand {
    pub fn sidecar(&self) -> Option<Sidecar> {
        let mut sidecar = Sidecar::default();
        sidecar.description.clone_from(&self.description);
        sidecar.argument_hint.clone_from(&self.argument_hint);
        (sidecar != Sidecar::default()).then_some(sidecar)
    }

    /// Returns the entry of a command that has `content`.
    pub fn inline_entry(&self, name: &str, holder: &Holder) -> Option<Entry> {
        let place = json!([holder.file.to_string_lossy(), holder.entry, name]);
        Some(Entry::new(format!("{INLINE_KEY}{place}"), name).with_text(self.text()?))
    }

    /// What has an effect goes into the text, since an approval is of the text.
    fn text(&self) -> Option<String> {
        let content = self.content.as_ref()?;
        let keys = [("model", &self.model), ("allowed-tools", &self.allowed_tools)];
        let lines =
            keys.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| format!("{key}: {value}\n"));
        let header = lines.collect::<Vec<_>>().concat();
        Some(if header.is_empty() { content.clone() } else { format!("---\n{header}---\n{content}") })
    }
}

/// Reads the text of the command whose key is [`INLINE_KEY`] and then `place`.
pub(crate) fn read_inline(place: &str) -> skillrack_sdk::Result<Document> {
    let text = || {
        let (path, plugin, wanted): (PathBuf, Option<String>, String) = serde_json::from_str(place).ok()?;
        let file = JsonFile::read(&path).ok()??;
        let definition = match plugin {
            None => Definition::merge(Manifest::read(&file).ok()?, None),
            Some(plugin) => {
                let catalog: MarketplaceCatalog<'_> = file.parse().ok()?;
                let mut parts = catalog.plugins().iter();
                let part = parts.find(|part| part.peek().is_some_and(|it: EntryName| it.name == plugin))?;
                Definition::merge(Manifest::default(), Some(&MarketplaceEntry::read(&file, *part).ok()?))
            }
        };
        definition.commands.into_iter().chain(definition.skills).find_map(|declared| match declared {
            Declared::Named { name, command, .. } if name == wanted => command.text(),
            _ => None,
        })
    };
    text().map(Document::new).ok_or_else(|| Error::not_found(format!("no plugin has the command {place}")))
}

//! Lists the plugins that lie inside a marketplace, as they would load once installed.

use std::path::{Path, PathBuf};

use skillrack::sdk::{Listing, Problem};
use skillrack_discovery::{
    EntryName, JsonFile, JsonPart, MarketplaceCatalog, MarketplaceEntry, Plugin, Scanner,
};

use crate::finding::quoted;
use crate::report::real;

pub(crate) fn file(root: &Path) -> PathBuf {
    root.join(".claude-plugin").join("marketplace.json")
}

pub(crate) fn scan(root: &Path, listing: &Listing<'_>) {
    let mut scanner = Scanner::new(listing);
    let mut list = || {
        let Some(file) = JsonFile::read(&file(root))? else { return Ok(()) };
        let catalog: MarketplaceCatalog<'_> = file.parse()?;
        for &part in catalog.plugins() {
            match plugin(root, catalog.plugin_root(), &file, part) {
                Ok(plugin) => plugin.iter().for_each(|plugin| scanner.plugin(plugin)),
                Err(problem) => listing.report(problem),
            }
        }
        Ok(())
    };
    list().unwrap_or_else(|problem| listing.report(problem));
}

/// `None` for a plugin that lives elsewhere.
fn plugin<'a>(
    root: &Path,
    plugin_root: &Path,
    file: &'a JsonFile,
    part: JsonPart<'a>,
) -> Result<Option<Plugin>, Problem> {
    let (EntryName { name, .. }, entry) = (file.parse_part(part)?, MarketplaceEntry::read(file, part)?);
    let Some(source) = entry.relative_source() else { return Ok(None) };
    let base = if source.starts_with('.') { root.to_owned() } else { root.join(plugin_root) };
    let folder: PathBuf = base.join(source).components().collect();
    let fault = |problem| format!("the source {} of the plugin {} {problem}", quoted(source), quoted(&name));
    let problem = if !folder.is_dir() {
        Problem::error("missing-folder", fault("is not a folder"))
    } else if !real(&folder).starts_with(real(root)) {
        Problem::error("path-escapes", fault("is outside its marketplace"))
    } else {
        return Ok(Some(Plugin::installed(folder, &name, "marketplace", Some(entry)).within(root)));
    };
    Err(problem.at(file.path()).with_hint("give the path from the folder that holds .claude-plugin"))
}

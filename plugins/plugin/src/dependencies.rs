//! Leaves out the plugins that need a plugin which does not load.

use std::collections::HashSet;

use skillrack_discovery::Plugin;
use skillrack_sdk::{Listing, Problem};

use crate::installed::split;

/// Returns those of the `installed` plugins whose dependencies are among them, or among the `named` ones.
pub(crate) fn satisfied(
    installed: Vec<(&str, Plugin)>,
    named: &[Plugin],
    listing: &Listing<'_>,
) -> Vec<Plugin> {
    let named: HashSet<String> = named.iter().map(Plugin::name).collect();
    let mut present: HashSet<&str> = installed.iter().map(|(id, _)| *id).collect();
    let mut plugins: Vec<_> =
        installed.into_iter().map(|(id, plugin)| (id, plugin.dependencies(), plugin)).collect();
    // A plugin that is left out may be another's dependency.
    loop {
        let count = plugins.len();
        plugins.retain(|(id, dependencies, _)| {
            let (name, marketplace) = split(id);
            let whole_id =
                |it: &String| if it.contains('@') { it.clone() } else { format!("{it}@{marketplace}") };
            let mut needed = dependencies.iter().map(whole_id);
            let Some(missing) =
                needed.find(|it| !present.contains(it.as_str()) && !named.contains(split(it).0))
            else {
                return true;
            };
            let problem =
                Problem::warning("plugin-dependency", format!("{id} is not loaded, as it needs {missing}"));
            listing.report(problem.with_hint(format!("install and enable {missing}")).about_namespace(name));
            present.remove(id);
            false
        });
        if plugins.len() == count {
            return plugins.into_iter().map(|(.., plugin)| plugin).collect();
        }
    }
}

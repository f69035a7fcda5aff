//! Puts the settings' restrictions on servers and plugins into the options of the sources that load them.

use serde_json::{Value, json};
use skillrack_json::Object;
use skillrack_model::Diagnostic;

use crate::settings::{Places, Settings, setting};
use crate::source::Mount;

/// Ids with these endings name no marketplace, and load nothing.
const NOT_MARKETPLACES: [&str; 3] = ["builtin", "inline", "skills-dir"];

/// Restricts a mount of the provider `id`. This comes after the configuration, and goes by the provider and not
/// the mount, so that neither other options nor a second mount get round it.
pub(super) fn impose(mount: &mut Mount, id: &str, places: &Places, settings: &Settings) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let is_managed = mount.policy.exempt;
    let Some(options) = mount.options.as_object_mut() else { return diagnostics };
    let sideloading = settings.no_sideloading.as_ref().filter(|_| !is_managed);
    let mut refuse_named = |paths: Vec<Value>| {
        for (path, file) in
            paths.iter().filter_map(Value::as_str).filter_map(|path| Some((path, sideloading?)))
        {
            let message = format!("it is not loaded: {} forbids that", setting("disableSideloadFlags", file));
            diagnostics.push(Diagnostic::error("blocked-by-policy", message).at(path));
        }
    };
    match id {
        "mcp" => {
            if let Some(Value::Array(files)) = options.get_mut("files").filter(|_| sideloading.is_some()) {
                let named = files.extract_if(.., |file| file["required"] == true);
                refuse_named(named.map(|file| file["path"].clone()).collect());
            }
            options.extend(settings.servers.option(is_managed).map(|policy| ("policy".to_owned(), policy)));
        }
        "plugin" => {
            if let Some(Value::Array(folders)) =
                options.get_mut("plugin_dirs").filter(|_| sideloading.is_some())
            {
                refuse_named(std::mem::take(folders));
            }
            if settings.marketplaces.restricts() {
                diagnostics.extend(switch_off_plugins(options, places, settings));
            }
        }
        "user" | "project" if !is_managed => {
            let refusal = settings.marketplaces.skills_folder_refusal();
            options.extend(refusal.map(|reason| ("plugins_refusal".to_owned(), reason.into())));
        }
        _ => {}
    }
    diagnostics
}

fn switch_off_plugins(options: &mut Object, places: &Places, settings: &Settings) -> Vec<Diagnostic> {
    // The marketplaces were judged by the records in this folder.
    let folder = places.environment.plugins_dir().map(|folder| folder.to_string_lossy().into_owned());
    options.insert("plugins_dir".into(), json!(folder));
    let mut diagnostics = Vec::new();
    for (id, enabled) in options.get_mut("enabled").and_then(Value::as_object_mut).into_iter().flatten() {
        let (name, marketplace) = id.rsplit_once('@').unwrap_or((id, ""));
        if *enabled == true
            && !NOT_MARKETPLACES.contains(&marketplace)
            && let Some(reason) = settings.marketplaces.refusal(marketplace)
        {
            *enabled = false.into();
            let refusal = Diagnostic::warning("blocked-by-policy", format!("{id} is not loaded: {reason}"));
            diagnostics.push(refusal.about_namespace(name));
        }
    }
    diagnostics.sort_by(|a, b| a.namespace().cmp(&b.namespace()));
    diagnostics
}

//! The standard set-up, as one table of mounts.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use skillrack_model::{Diagnostic, Severity};

use crate::settings::{MANAGED_PRIORITY, Places, Setup, is_absent, trust_hint, unreadable};
use crate::source::{Mount, MountPolicy, ProviderCode, Start, file_name};
use crate::types::Trust;

pub(super) const IDS: [&str; 6] = ["managed", "user", "project", "plugin", "bundled", "mcp"];

const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
const MANAGED_SERVERS_MOUNT: &str = "mcp-managed";

/// Far enough that every folder's skills outrank every folder's legacy commands.
const COMMAND_DROP: i32 = 300;

/// What a host's options say about the standard sources.
#[derive(Clone, Debug, Default)]
pub(crate) struct Standard {
    /// Whether bundled skills and the configuration's flags are wanted.
    pub(crate) enabled: bool,
    /// Whether skills and libraries are looked for where no option points.
    pub(crate) discover: bool,
    /// Whether the skills folders of other agents are read, whatever the configuration says.
    pub(crate) other_agents: bool,
    pub(crate) skills_dirs: Vec<PathBuf>,
    pub(crate) plugin_dirs: Vec<PathBuf>,
    pub(crate) mcp_configs: Vec<PathBuf>,
    pub(crate) mcp_servers: Map<String, Value>,
    pub(crate) mcp_start: Option<Start>,
}

/// A row of the table, before its provider is looked for.
struct Row {
    id: &'static str,
    wanted: bool,
    /// An option asks for it, so that a missing provider is a fault.
    named: bool,
    options: Value,
    shape: Box<dyn FnOnce(Mount) -> Mount>,
}

impl Row {
    fn new(
        id: &'static str,
        wanted: bool,
        options: Value,
        shape: impl FnOnce(Mount) -> Mount + 'static,
    ) -> Self {
        Self { id, wanted, named: false, options, shape: Box::new(shape) }
    }

    fn named(self, named: bool) -> Self {
        Self { wanted: self.wanted || named, named, ..self }
    }
}

impl Standard {
    pub(super) fn mounts(
        &self,
        places: &Places,
        setup: &Setup,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<Mount> {
        let mut mounts = Vec::new();
        for mut row in self.table(places, setup, diagnostics).into_iter().filter(|row| row.wanted) {
            if let Some(options) = row.options.as_object_mut() {
                options.retain(|_, value| !value.is_null());
            }
            let code = ProviderCode::of_release(row.id, &places.environment);
            match code.map(|code| if is_idle(&row, setup) { code.idle(row.id) } else { code }) {
                Some(code) => mounts.push((row.shape)(Mount::new(code).name(row.id).options(row.options))),
                None if row.named => diagnostics.push(missing_provider(row.id)),
                None => {}
            }
        }
        mounts
    }

    fn table(&self, places: &Places, setup: &Setup, diagnostics: &mut Vec<Diagnostic>) -> Vec<Row> {
        let environment = &places.environment;
        let (home, plugins_dir) = (environment.home().map(text), environment.plugins_dir().map(text));
        let managed = environment.managed_dir.as_ref().map(text);
        let claude_dir = environment.claude_dir().map(text);
        let skip_managed = managed.is_none() || environment.is_on("CLAUDE_CODE_DISABLE_POLICY_SKILLS");
        let no_bundled = setup.is_on(places, "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS");
        let other_agents = (self.other_agents || setup.config.other_agents).then_some(true);
        let trusted =
            (!setup.trusted.everything).then(|| setup.trusted.folders.iter().map(text).collect::<Vec<_>>());

        let mut rows = vec![
            Row::new("managed", self.discover && !skip_managed, json!({ "dir": managed }), |mount| {
                folders(mount, MANAGED_PRIORITY).required().exempt_from_locks().shared()
            }),
            Row::new(
                "user",
                self.discover && claude_dir.is_some(),
                json!({ "claude_dir": claude_dir, "home": home, "plugins_dir": plugins_dir, "other_agents": other_agents }),
                |mount| folders(mount, 800).shared(),
            ),
            Row::new(
                "project",
                self.discover,
                json!({
                    "home": home,
                    "plugins_dir": plugins_dir,
                    "walk": true,
                    "other_agents": other_agents,
                    "trusted": trusted,
                }),
                |mount| folders(mount, 700).trust(Trust::Project),
            ),
        ];
        for folder in &places.added {
            let (name, qualifier) = (format!("add-dir {}", folder.display()), folder.file_name().map(text));
            let options = json!({ "dir": text(folder), "plugins_dir": plugins_dir, "walk": false, "other_agents": other_agents });
            let shape = |mount| Mount { qualifier, ..folders(mount, 660).name(name).shared() };
            rows.push(Row::new("project", true, options, shape).named(true));
        }
        for folder in &self.skills_dirs {
            let name = format!("skills-dir {}", folder.display());
            let shape = |mount| folders(mount, 640).name(name).shared();
            rows.push(Row::new("project", true, json!({ "skills_dir": text(folder) }), shape).named(true));
        }

        let plugin_options = json!({
            "plugins_dir": plugins_dir,
            "installed": self.discover && plugins_dir.is_some(),
            "enabled": setup.settings.enabled_plugins,
            "configs": setup.settings.plugin_configs,
            "project_dir": text(&places.cwd),
            "plugin_dirs": self.plugin_dirs.iter().map(text).collect::<Vec<_>>(),
        });
        let plugins = Row::new("plugin", self.discover, plugin_options, |mount| {
            let policy = MountPolicy { packaged: true, ..mount.policy };
            Mount { policy, ..mount }.priority(300).trust(Trust::Local).shared()
        });
        rows.push(plugins.named(!self.plugin_dirs.is_empty()));
        rows.push(Row::new("bundled", self.enabled && !no_bundled, json!({}), |mount| {
            let policy = MountPolicy { built_in: true, ..mount.policy };
            Mount { policy, ..mount }
                .priority(200)
                .trust(Trust::Local)
                .never_cut()
                .exempt_from_locks()
                .shared()
        }));
        rows.extend(self.mcp_rows(places, setup, diagnostics));
        rows
    }

    /// The project's servers are a mount of their own, so that racks still share all the others.
    fn mcp_rows(&self, places: &Places, setup: &Setup, diagnostics: &mut Vec<Diagnostic>) -> Vec<Row> {
        let start = self.mcp_start.unwrap_or(Start::Background);
        let row = |name: &'static str, wanted, mut options: Value, cwd: Option<PathBuf>| {
            // A mount that names the project cannot be shared with other projects, so it does only at need.
            let needs_project = options["files"].is_array() || options.to_string().contains(PROJECT_VARIABLE);
            options["env"] = json!(places.environment.vars);
            if needs_project {
                options["env"][PROJECT_VARIABLE] = text(&places.cwd).into();
            }
            options["cwd"] = json!(cwd.map(text));
            Row::new("mcp", wanted, options, move |mount| {
                let policy =
                    MountPolicy { yields: true, exempt: name == MANAGED_SERVERS_MOUNT, ..mount.policy };
                Mount { policy, ..mount }
                    .name(name)
                    .priority(100)
                    .qualify_clashes("mcp")
                    .start(start)
                    .shared()
            })
        };
        let file = |path: &PathBuf, required| json!({ "path": text(path), "required": required });

        let mut servers = if self.discover { setup.config.mcp_servers.clone() } else { Map::new() };
        // Where only an administrator's servers may start, they need a mount that the user cannot change.
        let only_managed = self.discover && setup.settings.servers.only_managed_cause().is_some();
        let managed_servers = &setup.config.managed_mcp_servers;
        servers.retain(|label, _| !(only_managed && managed_servers.contains_key(label)));
        let managed_files: Vec<_> =
            setup.settings.servers.managed_file.iter().map(|path| file(path, true)).collect();
        let managed = json!({ "files": managed_files, "servers": managed_servers });
        servers.extend(self.mcp_servers.clone());
        let mut files: Vec<_> = self.mcp_configs.iter().map(|path| file(path, true)).collect();
        let named = !files.is_empty();
        for folder in places.project_folders().into_iter().rev().filter(|_| self.discover) {
            let path = folder.join(".mcp.json");
            if setup.trusted.covers(&path) {
                files.push(file(&path, false));
            } else if path.exists() {
                let inert =
                    Diagnostic::new(Severity::Hint, "untrusted-project", "its servers are not started")
                        .at(path);
                diagnostics.push(inert.with_hint(trust_hint(folder)));
            }
        }
        let has_files = !files.is_empty();
        vec![
            row(MANAGED_SERVERS_MOUNT, only_managed, managed, places.environment.home()),
            row("mcp-files", has_files, json!({ "files": files }), Some(places.cwd.clone())).named(named),
            row("mcp", self.discover, json!({ "servers": servers }), places.environment.home())
                .named(!servers.is_empty()),
        ]
    }

    /// Returns a mount for each library in the release, user and managed provider folders.
    pub(super) fn found_libraries(&self, places: &Places, diagnostics: &mut Vec<Diagnostic>) -> Vec<Mount> {
        let environment = &places.environment;
        let managed = environment.managed_dir.as_ref().map(|folder| folder.join("skillrack/providers"));
        let user = environment.data_dir().map(|folder| folder.join("providers"));
        let release = environment.release_dir.as_ref().map(|folder| folder.join("lib/skillrack"));
        let mut mounts = Vec::new();
        for folder in [&managed, &user, &release].into_iter().flatten().filter(|_| self.discover) {
            let is_standard = |path: &Path| {
                Some(folder) == release.as_ref() && IDS.iter().any(|id| path.ends_with(file_name(id)))
            };
            match skillrack_loader::libraries_in(folder) {
                Ok(paths) => {
                    mounts.extend(paths.into_iter().filter(|path| !is_standard(path)).map(Mount::library))
                }
                Err(cause) if is_absent(&cause) => {}
                Err(cause) => diagnostics.push(unreadable(folder, &cause)),
            }
        }
        mounts
    }
}

/// The MCP library is by far the largest, and most users have no server.
fn is_idle(row: &Row, setup: &Setup) -> bool {
    let has_no_server = row.options["servers"].as_object().is_some_and(Map::is_empty);
    // An item of the configuration may add servers, or pin the library.
    let may_be_changed = setup.config.sources.iter().any(|item| item.name.as_deref() == Some("mcp"));
    row.id == "mcp" && has_no_server && row.options["files"].is_null() && !may_be_changed
}

/// The MCP specification forbids running what a server sends, however its source is mounted.
pub(super) fn is_always_remote(id: &str) -> bool {
    id == "mcp"
}

fn folders(mount: Mount, priority: i32) -> Mount {
    Mount { command_drop: COMMAND_DROP, ..mount }.priority(priority).trust(Trust::Local)
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}

pub(super) fn missing_provider(id: &str) -> Diagnostic {
    Diagnostic::error("missing-provider", format!("the `{id}` source is asked for, but is not installed"))
        .with_hint(format!("put {} in the release's lib/skillrack folder", file_name(id)))
}

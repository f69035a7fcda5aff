//! From a choice of sandbox, the settings and the rules, to the paths that a command can reach.

use std::path::PathBuf;

use skillrack_exec::{Confinement, ExecError};
use skillrack_permission::{DeniedPaths, MAX_SEARCHED_ENTRIES, Policy, Rule, Rules};

use super::{Plan, Surroundings, protected};
use crate::types::{Sandbox, SandboxScope};

/// What programs need in order to start.
const SYSTEM: [&str; 9] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/localtime",
];
/// Closed in the home folder, unless `allowRead` names them.
const CREDENTIALS: [&str; 7] =
    [".ssh", ".aws", ".gnupg", ".netrc", ".git-credentials", ".codex/auth.json", ".gemini/oauth_creds.json"];

pub(super) fn of(sandbox: &Sandbox, plan: &Plan) -> Result<Confinement, ExecError> {
    let Plan { surroundings, skill, plugin, .. } = plan;
    let (places, settings) = (&surroundings.places, &surroundings.setup.settings);
    let folder = skill.as_ref().and_then(|skill| skill.folder.as_ref());
    // A tenant's own records say where its plugins are, and could name a folder that holds other tenants.
    let is_plugin = |root: &&PathBuf| {
        root.join(".claude-plugin").is_dir() || folder.is_some_and(|it| it.starts_with(root.join("skills")))
    };
    let own: Vec<PathBuf> = folder.into_iter().chain(plugin.root.iter().filter(is_plugin)).cloned().collect();
    let mut limits = Confinement::default();
    limits.readable.extend(own.iter().cloned().chain(sandbox.readable.iter().map(|it| places.cwd.join(it))));
    limits.writable.extend(sandbox.writable.iter().map(|it| places.cwd.join(it)));
    limits.hidden_variables.clone_from(&settings.sandbox.hidden_variables);
    let data = plugin.data.clone();
    match sandbox.scope {
        SandboxScope::Project => {
            open_project(&mut limits, surroundings);
            limits.readable.extend(data);
        }
        SandboxScope::OwnFolders => {
            limits.readable.extend(SYSTEM.map(PathBuf::from));
            limits.writable.extend(data);
        }
    }

    let by_rules = denied(surroundings, [&settings.rules.deny[..], &surroundings.removals].concat())?;
    let by_settings = denied(surroundings, settings.sandbox.denied.clone())?;
    // `allowRead` is an exception to `denyRead`, and never to a rule.
    let real = |path: &PathBuf| surroundings.resolver.real_path(path).unwrap_or_else(|| path.clone());
    limits
        .reopened
        .retain(|path| !by_rules.unreadable.iter().any(|closed| real(path).starts_with(real(closed))));
    for DeniedPaths { unreadable, unwritable, .. } in [by_rules, by_settings] {
        limits.closed.extend(unreadable);
        limits.protected.extend(unwritable);
    }
    limits.protected.extend(own);
    limits.protected.extend(protected::paths(surroundings, &limits.writable));
    Ok(limits)
}

fn open_project(limits: &mut Confinement, surroundings: &Surroundings) {
    let (places, settings) = (&surroundings.places, &surroundings.setup.settings);
    let home = places.environment.home();
    // These are named beside `/` since they may lie in `/tmp`, of which the sandbox has its own.
    limits.readable.extend(["/".into(), places.project_root.clone()].into_iter().chain(home.clone()));
    limits.readable.extend(settings.readable.iter().cloned());
    // A folder that holds the home folder is no project: a shell's start-up files are in it.
    let real_home = home.as_ref().and_then(|home| dunce::canonicalize(home).ok());
    let is_project = |folder: &&PathBuf| {
        folder.parent().is_some() && !real_home.as_ref().is_some_and(|it| it.starts_with(folder))
    };
    limits.writable.extend([&places.project_root, &places.cwd].into_iter().find(is_project).cloned());
    limits.writable.extend(settings.sandbox.writable.iter().cloned());
    limits.closed.extend(home.iter().flat_map(|home| CREDENTIALS.map(|name| home.join(name))));
    limits.closed.extend(places.environment.claude_dir().map(|folder| folder.join(".credentials.json")));
    limits
        .closed
        .extend(places.environment.get("CODEX_HOME").map(|folder| places.cwd.join(folder).join("auth.json")));
    limits.reopened.extend(settings.sandbox.reopened().cloned());
    limits.unix_sockets = settings.sandbox.unix_sockets;
}

fn denied(surroundings: &Surroundings, deny: Vec<Rule>) -> Result<DeniedPaths, ExecError> {
    let rules = Rules { deny, ..Rules::default() };
    let mut policy = Policy::new(&surroundings.places.cwd, &*surroundings.resolver).rules(&rules);
    if let Some(home) = surroundings.places.environment.home() {
        policy = policy.home(home);
    }
    policy.denied_paths().map_err(|rule| {
        ExecError::NoSandbox(format!(
            "closing what `{rule}` covers takes a search of more than {MAX_SEARCHED_ENTRIES} files; start the rule at a smaller folder"
        ))
    })
}

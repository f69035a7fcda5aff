//! What a command or a hook starts with: its environment and, where one is asked for, its sandbox.

mod confinement;
mod protected;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillrack_exec::{Command, Confinement, ExecError, Executor, Output};
use skillrack_permission::{Resolver, Rule};
use tokio::sync::OnceCell;

use crate::hooks::{HookExecutor, HookLauncher, value_of};
use crate::settings::{Places, Setup};
use crate::types::{BoxFuture, Owner, Sandbox, SandboxScope, SkillPlace};

/// `PATH` where there is no other to start from.
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// A `GIT_DIR` under which git finds no repository. Git's error repeats it.
const NO_REPOSITORY: &str = "/dev/null/skillrack does not trust this project";

/// The rack and the session in which something runs.
#[derive(Clone)]
pub(crate) struct Surroundings {
    pub(crate) executor: Arc<dyn Executor>,
    pub(crate) resolver: Arc<dyn Resolver + Send>,
    pub(crate) places: Arc<Places>,
    pub(crate) setup: Arc<Setup>,
    /// What the skills of this turn deny.
    pub(crate) removals: Vec<Rule>,
    /// What `SessionStart` hooks have exported.
    pub(crate) exported: BTreeMap<String, String>,
}

/// The folders of a skill's plugin, if it has one.
#[derive(Default)]
pub(crate) struct Plugin {
    root: Option<PathBuf>,
    pub(crate) data: Option<PathBuf>,
}

impl Plugin {
    /// A source may give a variable any value, so each folder must be where a plugin's is.
    pub(crate) fn named_by(variables: &[(String, String)], places: &Places) -> Self {
        let path = |name: &str| value_of(variables, name).map(PathBuf::from);
        let all_data = places.environment.plugins_dir().map(|folder| folder.join("data"));
        let is_data =
            |folder: &PathBuf| folder.file_name().is_some() && folder.parent() == all_data.as_deref();
        Self {
            root: path("CLAUDE_PLUGIN_ROOT").filter(|root| root.is_absolute()),
            data: path("CLAUDE_PLUGIN_DATA").filter(is_data),
        }
    }
}

/// Runs one owner's commands on the rack's executor. What takes a look at the disk is worked out once.
pub(crate) struct Launcher {
    plan: Arc<Plan>,
    start: OnceCell<Result<Start, ExecError>>,
}

struct Plan {
    surroundings: Surroundings,
    skill: Option<SkillPlace>,
    plugin: Plugin,
    sandbox: Option<Sandbox>,
    is_hook: bool,
}

struct Start {
    inherits: bool,
    variables: BTreeMap<String, String>,
    confinement: Option<Arc<Confinement>>,
}

impl Launcher {
    pub(crate) fn new(surroundings: Surroundings, owner: Owner) -> Self {
        Self::with_purpose(surroundings, owner, false)
    }

    fn with_purpose(surroundings: Surroundings, owner: Owner, is_hook: bool) -> Self {
        let of_rack = surroundings.places.sandbox.clone();
        let (skill, sandbox) = match owner {
            Owner::ManagedSettings => (None, None),
            // A tenant writes its own settings, so their hooks are as foreign as its skills.
            Owner::Settings => (None, of_rack.filter(|it| it.scope == SandboxScope::OwnFolders)),
            Owner::Skill(skill) => {
                let of_settings = surroundings.setup.settings.sandbox.is_enabled.then(Sandbox::project);
                let asked_for = [of_settings, of_rack, skill.sandbox.clone()].into_iter().flatten();
                (Some(skill), asked_for.reduce(Sandbox::combined_with))
            }
        };
        let plugin = skill
            .as_ref()
            .map(|it| Plugin::named_by(&it.variables, &surroundings.places))
            .unwrap_or_default();
        Self {
            plan: Arc::new(Plan { surroundings, skill, plugin, sandbox, is_hook }),
            start: OnceCell::new(),
        }
    }

    async fn launch(&self, mut command: Command) -> Result<Output, ExecError> {
        let work_out = || async {
            let plan = self.plan.clone();
            let start = tokio::task::spawn_blocking(move || plan.start()).await;
            start.unwrap_or_else(|cause| Err(ExecError::Failed(cause.to_string())))
        };
        let start = self.start.get_or_init(work_out).await.as_ref().map_err(Clone::clone)?;
        command.env.splice(..0, start.variables.clone());
        command.inherit_env = start.inherits;
        let executor = &self.plan.surroundings.executor;
        match &start.confinement {
            Some(confinement) => executor.run_confined(command, confinement.clone()).await,
            None => executor.run(command).await,
        }
    }
}

impl Executor for Launcher {
    fn run(&self, command: Command) -> BoxFuture<'_, Result<Output, ExecError>> {
        Box::pin(self.launch(command))
    }
}

impl HookLauncher for Surroundings {
    fn is_set_apart(&self, owner: &Owner) -> bool {
        let by_mount = owner.skill().is_some_and(|skill| skill.sandbox.is_some());
        by_mount || (self.places.is_a_tenants() && !matches!(owner, Owner::ManagedSettings))
    }

    fn executor_for(&self, owner: &Owner) -> HookExecutor {
        let launcher = Launcher::with_purpose(self.clone(), owner.clone(), true);
        let may_export = owner.skill().is_none() && launcher.plan.sandbox.is_none();
        HookExecutor {
            executor: Arc::new(launcher),
            env_folder: may_export.then(|| self.places.environment.temp_dir()),
        }
    }
}

impl Plan {
    fn start(&self) -> Result<Start, ExecError> {
        let confine = |sandbox| confinement::of(sandbox, self);
        let confinement = self.sandbox.as_ref().map(confine).transpose()?.map(Arc::new);
        let is_apart = self.sandbox.as_ref().is_some_and(|it| it.scope == SandboxScope::OwnFolders);
        let inherits = !is_apart && self.surroundings.places.environment.is_inherited;
        let mut variables = if is_apart { self.variables_apart() } else { self.shared_variables() };
        variables.extend(self.sandbox.iter().flat_map(|sandbox| sandbox.variables.clone()));
        let bin = self.plugin.root.as_ref().map(|root| root.join("bin"));
        if let Some(bin) = bin.filter(|bin| bin.is_dir()) {
            add_to_path(&mut variables, &bin, inherits);
        }
        // A command in such a repository needs approval, but nobody is asked about a hook.
        if self.is_hook && self.git_could_run_an_untrusted_program() {
            variables.insert("GIT_DIR".into(), NO_REPOSITORY.into());
        }
        Ok(Start { inherits, variables, confinement })
    }

    fn git_could_run_an_untrusted_program(&self) -> bool {
        let Surroundings { places, setup, resolver, .. } = &self.surroundings;
        !setup.trusted.covers(&places.cwd)
            && resolver.repository_risks(&places.cwd).is_some_and(|risks| risks.affect_reading())
    }

    fn shared_variables(&self) -> BTreeMap<String, String> {
        let Surroundings { places, setup, exported, .. } = &self.surroundings;
        let mut variables = places.environment.for_commands();
        variables.extend(setup.settings.variables.clone());
        variables.extend(exported.clone());
        // Rules were judged with `~` in this place, so nothing may move it.
        if let Some(home) = places.environment.home()
            && (variables.contains_key("HOME") || std::env::var_os("HOME").is_none_or(|own| own != home))
        {
            variables.insert("HOME".into(), home.to_string_lossy().into_owned());
        }
        variables
    }

    /// A tenant's rack has the tenant's variables. A vendor's mount gets none of its rack's.
    fn variables_apart(&self) -> BTreeMap<String, String> {
        let mut variables =
            BTreeMap::from([("PATH".into(), SYSTEM_PATH.into()), ("HOME".into(), "/tmp".into())]);
        let of_mount = self.skill.as_ref().and_then(|skill| skill.sandbox.as_ref());
        if of_mount.is_none_or(|sandbox| sandbox.scope != SandboxScope::OwnFolders) {
            variables.extend(self.surroundings.places.environment.for_commands());
        }
        variables
    }
}

/// The folder comes last, so that it cannot stand in for a program that rules take to be harmless.
fn add_to_path(variables: &mut BTreeMap<String, String>, folder: &Path, inherits: bool) {
    let inherited = || std::env::var("PATH").ok().filter(|_| inherits);
    let path = variables.get("PATH").cloned().or_else(inherited).unwrap_or_else(|| SYSTEM_PATH.into());
    if let Ok(longer) = std::env::join_paths(std::env::split_paths(&path).chain([folder.to_owned()])) {
        variables.insert("PATH".into(), longer.to_string_lossy().into_owned());
    }
}

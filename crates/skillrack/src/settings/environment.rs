//! The one place that reads the process's surroundings.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use super::system_policy::SystemPolicy;

const MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

/// Where a rack looks for things: environment variables, the managed folder and the release folder.
///
/// ```
/// let sealed = skillrack::Environment::empty().var("HOME", "/srv/ada").managed_dir("/srv/policy");
/// assert_eq!(sealed.config_dir(), Some("/srv/ada/.config/skillrack".into()));
/// ```
#[derive(Clone, Default)]
pub struct Environment {
    pub(crate) vars: BTreeMap<String, String>,
    /// Whether commands get this process's variables in place of `vars`.
    pub(crate) is_inherited: bool,
    pub(crate) managed_dir: Option<PathBuf>,
    pub(crate) release_dir: Option<PathBuf>,
    pub(super) system_policies: Vec<SystemPolicy>,
}

impl Environment {
    /// Where this platform keeps managed settings and skills.
    #[doc(hidden)]
    pub const SYSTEM_MANAGED_DIR: &str = MANAGED_DIR;

    /// Takes this process's variables, the platform's managed settings, and the release folder that
    /// the running program is in, if it is in one.
    pub fn of_process() -> Self {
        let vars = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        let program = std::env::current_exe().and_then(dunce::canonicalize).ok();
        let bin = program.as_deref().and_then(Path::parent).filter(|folder| folder.ends_with("bin"));
        Self {
            vars,
            is_inherited: true,
            managed_dir: Some(MANAGED_DIR.into()),
            release_dir: bin.and_then(Path::parent).map(Into::into),
            system_policies: SystemPolicy::places(std::env::var("USER").ok().as_deref()),
        }
    }

    /// Starts with no variables and no folders, so that nothing of this machine is read. Commands and
    /// hooks get none of this process's variables.
    pub fn empty() -> Self {
        Self::default()
    }

    /// For a rack whose host names no environment and reads no settings. Its commands still need a `PATH`.
    pub(crate) fn only_for_commands() -> Self {
        Self { is_inherited: true, ..Self::default() }
    }

    /// Sets a variable, such as `HOME`. It guides skillrack. Commands and hooks get it only if this began as
    /// [`empty`](Self::empty); otherwise they get the process's variables, with this `HOME`.
    #[must_use]
    pub fn var(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.vars.insert(name.into(), value.into());
        self
    }

    /// Sets the folder of managed settings and skills. It also replaces a macOS profile or the Windows registry.
    #[must_use]
    pub fn managed_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.managed_dir = Some(folder.into());
        self.system_policies.clear();
        self
    }

    /// Sets the folder whose `lib/skillrack` holds the source libraries.
    #[must_use]
    pub fn release_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.release_dir = Some(folder.into());
        self
    }

    /// Returns the folder of skillrack's configuration and trust files.
    pub fn config_dir(&self) -> Option<PathBuf> {
        self.xdg("XDG_CONFIG_HOME", ".config")
    }

    /// Returns the folder that stands for `~/.claude`.
    pub fn claude_dir(&self) -> Option<PathBuf> {
        self.path("CLAUDE_CONFIG_DIR").or_else(|| Some(self.home()?.join(".claude")))
    }

    /// Returns the variables that commands get in place of this process's.
    pub(crate) fn for_commands(&self) -> BTreeMap<String, String> {
        if self.is_inherited { BTreeMap::new() } else { self.vars.clone() }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.vars.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(means_on)
    }

    /// Returns the user's home folder.
    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME").or_else(|| self.path("USERPROFILE"))
    }

    pub(crate) fn plugins_dir(&self) -> Option<PathBuf> {
        self.path("CLAUDE_CODE_PLUGIN_CACHE_DIR").or_else(|| Some(self.claude_dir()?.join("plugins")))
    }

    pub(crate) fn data_dir(&self) -> Option<PathBuf> {
        self.xdg("XDG_DATA_HOME", ".local/share")
    }

    pub(crate) fn cache_dir(&self) -> Option<PathBuf> {
        self.xdg("XDG_CACHE_HOME", ".cache")
    }

    pub(crate) fn temp_dir(&self) -> PathBuf {
        self.path("TMPDIR").unwrap_or_else(std::env::temp_dir)
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        std::path::absolute(self.get(name)?).ok()
    }

    /// A relative value is ignored, as the XDG specification asks: it would point into the project.
    fn xdg(&self, name: &str, default: &str) -> Option<PathBuf> {
        let named = self.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
        Some(named.or_else(|| Some(self.home()?.join(default)))?.join("skillrack"))
    }
}

pub(super) fn means_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].contains(&&*value.trim().to_lowercase())
}

impl fmt::Debug for Environment {
    // Variables hold credentials, so they are left out.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Environment")
            .field("managed_dir", &self.managed_dir)
            .field("release_dir", &self.release_dir)
            .finish_non_exhaustive()
    }
}

//! Merges Claude Code's settings files into what holds for one rack.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use skillrack_model::{Diagnostic, Severity, read_hooks};
use skillrack_permission::{Origin, Rule, Rules};
use skillrack_render::ListOptions;

use super::Places;
use super::fields::{Fields, as_boolean};
use super::files::{Role, SettingsFile};
use super::json_file::Object;
use super::stray_rules;
use super::trust::Trusted;
use crate::hooks::ActiveHook;

/// The top-level keys that are read here.
pub(super) const KEYS: &[&str] = &[
    "permissions",
    "hooks",
    "skillOverrides",
    "enabledPlugins",
    "pluginConfigs",
    "skillListingMaxDescChars",
    "skillListingBudgetFraction",
    "disableSkillShellExecution",
    "disableBundledSkills",
    "disableAllHooks",
    "allowManagedHooksOnly",
    "allowManagedPermissionRulesOnly",
    "strictPluginOnlyCustomization",
];
/// The listing's share of the context where no file sets one.
pub(crate) const DEFAULT_BUDGET_FRACTION: f64 = 0.01;

/// A value of `skillOverrides`, from the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Override {
    On,
    NameOnly,
    UserOnly,
    Off,
}

/// A restriction, as the file that imposes it.
pub(crate) type Lock = Option<PathBuf>;

#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub(crate) rules: Rules,
    pub(crate) readable: Vec<PathBuf>,
    pub(crate) hooks: Vec<Arc<ActiveHook>>,
    pub(crate) overrides: HashMap<String, (Override, PathBuf)>,
    pub(crate) enabled_plugins: Object,
    pub(crate) plugin_configs: Object,
    pub(crate) max_description: Option<usize>,
    pub(crate) budget_fraction: Option<f64>,
    pub(crate) no_shell: Lock,
    pub(crate) no_bundled: Lock,
    pub(crate) no_hooks: Lock,
    pub(crate) managed_hooks_only: Lock,
    pub(crate) managed_rules_only: Lock,
    pub(crate) plugins_only: Lock,
    /// A managed file could not be read. It may have forbidden anything, so nothing is allowed.
    pub(crate) unknown_policy: Lock,
    /// Only a managed `disableAllHooks` reaches managed hooks.
    no_managed_hooks: bool,
    managed_hooks: usize,
}

impl Settings {
    /// Merges files given weakest first, and the rules that options add.
    pub(crate) fn merge(
        places: &Places,
        files: &[SettingsFile],
        trusted: &Trusted,
        unknown_policy: Lock,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut settings = Self {
            rules: places.rules.clone(),
            readable: places.added.clone(),
            unknown_policy,
            ..Self::default()
        };
        for file in files {
            let mut found = file.faults.clone();
            if let Some(contents) = &file.contents {
                let from_project = matches!(file.role, Role::Project | Role::Local);
                let may_widen = !from_project || trusted.covers(&file.path);
                let fields = Fields { path: &file.path, diagnostics: &mut found };
                Merge { settings: &mut settings, places, fields, role: file.role, may_widen }.file(contents);
            }
            if file.role == Role::Managed && found.iter().any(|it| it.severity == Severity::Error) {
                settings.unknown_policy = Some(file.path.clone());
            }
            diagnostics.append(&mut found);
        }
        settings.apply_locks();
        settings
    }

    /// Whether a skill's hooks run. `exempt` says that its mount is exempt from locks.
    pub(crate) fn allows_skill_hooks(&self, exempt: bool) -> bool {
        let is_locked = self.no_hooks.is_some() || self.managed_hooks_only.is_some();
        !self.no_managed_hooks && self.unknown_policy.is_none() && (exempt || !is_locked)
    }

    /// Says why nothing may run, if that is so.
    pub(crate) fn unknown_policy_cause(&self) -> Option<String> {
        self.unknown_policy
            .as_ref()
            .map(|file| format!("the unreadable managed settings in {}", file.display()))
    }

    fn apply_locks(&mut self) {
        if self.managed_rules_only.is_some() {
            self.rules.allow.retain(|rule| matches!(rule.origin(), Origin::Managed(_)));
        }
        if self.no_managed_hooks || self.unknown_policy.is_some() {
            self.hooks.clear();
        } else if self.no_hooks.is_some() || self.managed_hooks_only.is_some() {
            // Managed files come last.
            self.hooks.drain(..self.hooks.len() - self.managed_hooks);
        }
    }
}

/// An event that resembles none of ours is another agent's, and would never be raised here.
fn loses_a_hook(fault: &Diagnostic) -> bool {
    if fault.code == "unknown-hook-event" {
        return fault.hint.as_ref().is_some_and(|hint| hint.starts_with("did you mean"));
    }
    !fault.message.ends_with("it runs here, but not in other agents")
}

/// One file being merged in.
struct Merge<'a> {
    settings: &'a mut Settings,
    places: &'a Places,
    fields: Fields<'a>,
    role: Role,
    /// False for an untrusted project, which may only restrict.
    may_widen: bool,
}

impl Merge<'_> {
    fn file(&mut self, top: &Object) {
        if let Some(permissions) = self.fields.object(top, "permissions") {
            self.permissions(permissions);
        }
        stray_rules::report(top, &mut self.fields);
        self.overrides(top);
        self.plugins(top);
        self.switch(top, "disableSkillShellExecution", |settings| &mut settings.no_shell);
        self.switch(top, "disableBundledSkills", |settings| &mut settings.no_bundled);
        self.listing(top);
        // Turning hooks off would let a project drop the user's guards.
        if self.may_widen {
            self.hooks(top);
            let all_off = self.switch(top, "disableAllHooks", |settings| &mut settings.no_hooks);
            self.settings.no_managed_hooks |= all_off && self.role == Role::Managed;
        }
        if self.role == Role::Managed {
            self.switch(top, "allowManagedHooksOnly", |settings| &mut settings.managed_hooks_only);
            self.switch(top, "allowManagedPermissionRulesOnly", |settings| &mut settings.managed_rules_only);
            self.plugins_only(top);
        }
    }

    fn path(&self) -> PathBuf {
        self.fields.path.to_owned()
    }

    /// Reads a restriction, and says whether this file imposes it. One that cannot be read restricts.
    fn switch(&mut self, top: &Object, key: &str, lock: fn(&mut Settings) -> &mut Lock) -> bool {
        if Fields::find(top, key).is_none() {
            return false;
        }
        let on = self.fields.boolean(top, key).unwrap_or(true);
        if on || self.may_widen {
            *lock(self.settings) = on.then(|| self.path());
        }
        on
    }

    fn permissions(&mut self, permissions: &Object) {
        let [allow, ask, deny] = ["allow", "ask", "deny"].map(|key| self.rules(permissions, key));
        self.settings.rules.ask.extend(ask);
        self.settings.rules.deny.extend(deny);
        if self.may_widen {
            self.settings.rules.allow.extend(allow);
            let folders = self.fields.texts(permissions, "additionalDirectories");
            self.settings
                .readable
                .extend(folders.into_iter().map(|it| self.places.resolve(Path::new(it), &self.places.cwd)));
        }
    }

    fn rules(&mut self, permissions: &Object, key: &str) -> Vec<Rule> {
        let origin = if self.role == Role::Managed {
            Origin::Managed(self.path())
        } else {
            Origin::Settings(self.path())
        };
        // A lost allow rule only asks more; a lost restriction is an error.
        let severity = if key == "allow" { Severity::Warning } else { Severity::Error };
        let mut rules = Vec::new();
        for text in self.fields.texts(permissions, key) {
            match Rule::parse(text, origin.clone()) {
                Ok(rule) => {
                    if let Some(several) = stray_rules::several(text, &origin) {
                        // Guessing what was meant must never grant anything.
                        let effect = if key == "allow" { "is read as one" } else { "each of them holds" };
                        let message =
                            format!("{key} rule `{text}` is several rules in one string, and {effect}");
                        self.fields.report(Severity::Warning, "bad-rule", message);
                        rules.extend(several.into_iter().filter(|_| key != "allow"));
                    } else if let Some(fault) = rule.fault() {
                        self.fields.report(
                            Severity::Warning,
                            "bad-rule",
                            format!("{key} rule `{text}`: {fault}"),
                        );
                    }
                    rules.push(rule);
                }
                Err(fault) => self.fields.report(
                    severity,
                    "bad-rule",
                    format!("{key} rule `{text}` is ignored: {fault}"),
                ),
            }
        }
        rules
    }

    fn overrides(&mut self, top: &Object) {
        for (name, value) in self.fields.object(top, "skillOverrides").into_iter().flatten() {
            let word = value.as_str().unwrap_or_default().trim().to_lowercase().replace('_', "-");
            let value = match (word.as_str(), as_boolean(value)) {
                ("on", _) | (_, Some(true)) => Override::On,
                ("name-only", _) => Override::NameOnly,
                ("user-invocable-only", _) => Override::UserOnly,
                ("off", _) | (_, Some(false)) => Override::Off,
                _ => {
                    let message = format!(
                        "`skillOverrides.{name}` is not on, name-only, user-invocable-only or off, so the skill is off"
                    );
                    self.fields.report(Severity::Warning, "bad-setting", message);
                    Override::Off
                }
            };
            if self.may_widen || self.settings.overrides.get(name).is_none_or(|(before, _)| value > *before) {
                self.settings.overrides.insert(name.clone(), (value, self.path()));
            }
        }
    }

    fn plugins(&mut self, top: &Object) {
        for (id, value) in self.fields.object(top, "enabledPlugins").into_iter().flatten() {
            // A list names the versions that may be enabled.
            let enabled = as_boolean(value).or(value.is_array().then_some(true)).unwrap_or_else(|| {
                let message = format!("`enabledPlugins.{id}` is not true or false, so the plugin is off");
                self.fields.report(Severity::Warning, "bad-setting", message);
                false
            });
            if self.may_widen || !enabled {
                self.settings.enabled_plugins.insert(id.clone(), enabled.into());
            }
        }
        if let Some(configs) = self.fields.object(top, "pluginConfigs").filter(|_| self.may_widen) {
            self.settings.plugin_configs.extend(configs.clone());
        }
    }

    fn listing(&mut self, top: &Object) {
        let characters = self.fields.number(top, "skillListingMaxDescChars", "a whole number");
        let before = self.settings.max_description.unwrap_or(ListOptions::default().max_description);
        if let Some(characters) = characters.filter(|characters| self.may_widen || *characters < before) {
            self.settings.max_description = Some(characters);
        }
        match self.fields.number::<f64>(top, "skillListingBudgetFraction", "a number") {
            Some(fraction) if fraction > 0.0 && fraction <= 1.0 => {
                let before = self.settings.budget_fraction.unwrap_or(DEFAULT_BUDGET_FRACTION);
                self.settings.budget_fraction =
                    Some(if self.may_widen { fraction } else { fraction.min(before) });
            }
            Some(_) => {
                let message = "`skillListingBudgetFraction` must be above 0 and at most 1".to_owned();
                self.fields.report(Severity::Warning, "bad-setting", message);
            }
            None => {}
        }
    }

    fn hooks(&mut self, top: &Object) {
        let Some(value) = Fields::find(top, "hooks") else { return };
        let (hooks, mut faults) = read_hooks(value);
        let path = self.path();
        if self.role == Role::Managed {
            self.settings.managed_hooks += hooks.len();
            // The lost hook may have been a guard.
            faults
                .iter_mut()
                .filter(|fault| loses_a_hook(fault))
                .for_each(|it| it.severity = Severity::Error);
        }
        self.fields.diagnostics.extend(faults.into_iter().map(|fault| fault.at(&path)));
        let owner = path.display().to_string();
        self.settings.hooks.extend(hooks.into_iter().map(|hook| ActiveHook::new(hook, &owner, Vec::new())));
    }

    fn plugins_only(&mut self, top: &Object) {
        const KEY: &str = "strictPluginOnlyCustomization";
        let covers_skills = match Fields::find(top, KEY) {
            None => return,
            Some(Value::Bool(all)) => *all,
            Some(_) => self.fields.texts(top, KEY).iter().any(|kind| kind.eq_ignore_ascii_case("skills")),
        };
        self.settings.plugins_only = covers_skills.then(|| self.path());
    }
}

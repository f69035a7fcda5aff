//! Merges Claude Code's settings files into what holds for one rack.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use skillrack_model::text::normal_form;
use skillrack_model::{Diagnostic, Hook, LostHooks, Severity, read_hooks_with_faults};
use skillrack_permission::{Origin, Rule, Rules};
use skillrack_render::ListOptions;

use super::Places;
use super::fields::{Fields, as_boolean};
use super::files::{SettingsFile, SettingsLevel};
use super::json_file::Object;
use super::marketplace_policy::MarketplacePolicy;
use super::sandbox::{SandboxFile, SandboxSettings};
use super::server_policy::ServerPolicy;
use super::trust::Trusted;
use super::{stray_rules, unenforced};
use crate::hooks::{ActiveHook, GUARD_EVENTS};
use crate::types::{Effort, Owner};

/// The top-level keys that are read here.
pub(super) const KEYS: &[&str] = &[
    "permissions",
    "hooks",
    "env",
    "effortLevel",
    "sandbox",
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
    "disableSideloadFlags",
    "allowedMcpServers",
    "deniedMcpServers",
    "allowManagedMcpServersOnly",
    "disabledMcpjsonServers",
    "strictKnownMarketplaces",
    "allowedMarketplaces",
    "blockedMarketplaces",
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
    /// The `env` setting.
    pub(crate) variables: BTreeMap<String, String>,
    pub(crate) effort: Option<Effort>,
    pub(crate) sandbox: SandboxSettings,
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
    /// Only plugins and administrators may bring skills.
    pub(crate) plugins_only: Lock,
    /// Only plugins and administrators may bring hooks.
    pub(crate) plugin_hooks_only: Lock,
    /// Options may not name plugins or files of MCP servers.
    pub(crate) no_sideloading: Lock,
    pub(crate) servers: ServerPolicy,
    pub(crate) marketplaces: MarketplacePolicy,
    /// A user's or a project's file has lost a restriction, so whatever would run needs approval.
    pub(crate) lost_restrictions: Lock,
    /// A managed file could not be read. It may have forbidden anything, so nothing is allowed.
    pub(crate) unknown_policy: Lock,
    /// Only a managed `disableAllHooks` reaches managed hooks.
    no_managed_hooks: bool,
}

/// A hook, and the file that it is from.
struct SettingsHook {
    hook: Hook,
    level: SettingsLevel,
    file: PathBuf,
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
        let mut hooks = Vec::new();
        for file in files {
            let (mut found, mut harmless) = (file.faults.clone(), Vec::new());
            if has_error(&found) {
                settings.servers.unknown = Some(file.path.clone());
            }
            if let Some(contents) = &file.contents {
                let from_project = matches!(file.level, SettingsLevel::Project | SettingsLevel::Local);
                Merge {
                    settings: &mut settings,
                    hooks: &mut hooks,
                    places,
                    fields: Fields { path: &file.path, diagnostics: &mut found },
                    harmless: Fields { path: &file.path, diagnostics: &mut harmless },
                    level: file.level,
                    may_widen: !from_project || trusted.covers(&file.path),
                }
                .file(contents);
            }
            if file.level == SettingsLevel::Managed && (has_error(&found) || has_error(&harmless)) {
                settings.unknown_policy = Some(file.path.clone());
            } else if has_error(&found) {
                settings.lost_restrictions = Some(file.path.clone());
            }
            diagnostics.extend(found.into_iter().chain(harmless));
        }
        settings.sandbox.is_enabled |= files.iter().any(|file| file.may_ask_for_sandbox);
        settings.apply_locks(hooks);
        if places.reads_files {
            settings.servers.find_managed_file(&places.environment);
            settings.marketplaces.read_known(&places.environment);
        }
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

    fn apply_locks(&mut self, hooks: Vec<SettingsHook>) {
        if self.managed_rules_only.is_some() {
            self.rules.allow.retain(|rule| matches!(rule.origin(), Origin::Managed(_)));
        }
        if self.unknown_policy.is_some() {
            self.servers.unknown.clone_from(&self.unknown_policy);
        }
        let runs = |it: &SettingsHook| {
            let is_managed = it.level == SettingsLevel::Managed;
            self.allows_skill_hooks(is_managed) && (is_managed || self.plugin_hooks_only.is_none())
        };
        let activate = |it: SettingsHook| {
            let owner =
                if it.level == SettingsLevel::Managed { Owner::ManagedSettings } else { Owner::Settings };
            ActiveHook::new(it.hook, &it.file.display().to_string(), owner)
        };
        self.hooks = hooks.into_iter().filter(runs).map(activate).collect();
    }
}

pub(super) fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|it| it.severity == Severity::Error)
}

/// One file being merged in.
struct Merge<'a> {
    settings: &'a mut Settings,
    hooks: &'a mut Vec<SettingsHook>,
    places: &'a Places,
    /// An error here may have cost a restriction.
    fields: Fields<'a>,
    /// Reads the keys that only grant, or that restrict when they cannot be read.
    harmless: Fields<'a>,
    level: SettingsLevel,
    /// False for an untrusted project, which may only restrict.
    may_widen: bool,
}

impl Merge<'_> {
    fn file(&mut self, top: &Object) {
        if let Some(permissions) = self.fields.object(top, "permissions") {
            self.permissions(permissions);
        }
        stray_rules::report(top, &mut self.fields);
        stray_rules::report_misplaced(top, &mut self.fields);
        self.overrides(top);
        self.plugins(top);
        self.switch(top, "disableSkillShellExecution", |settings| &mut settings.no_shell);
        self.switch(top, "disableBundledSkills", |settings| &mut settings.no_bundled);
        self.listing(top);
        let (places, level, may_widen) = (self.places, self.level, self.may_widen);
        self.settings.sandbox.read(top, SandboxFile { places, fields: &mut self.fields, level, may_widen });
        if self.may_widen {
            self.variables(top);
            let effort = |value: &Value| Effort::named(value.as_str()?.trim());
            let named = self.harmless.read(top, "effortLevel", "low, medium, high, xhigh or max", effort);
            self.settings.effort = named.or(self.settings.effort);
        }
        self.settings.servers.read(top, self.level, self.may_widen, &mut self.fields);
        // Turning hooks off would let a project drop the user's guards.
        if self.may_widen {
            self.hooks(top);
            let all_off = self.switch(top, "disableAllHooks", |settings| &mut settings.no_hooks);
            self.settings.no_managed_hooks |= all_off && self.level == SettingsLevel::Managed;
        }
        if self.level == SettingsLevel::Managed {
            self.switch(top, "allowManagedHooksOnly", |settings| &mut settings.managed_hooks_only);
            self.switch(top, "allowManagedPermissionRulesOnly", |settings| &mut settings.managed_rules_only);
            self.switch(top, "allowManagedMcpServersOnly", |settings| {
                &mut settings.servers.managed_list_only
            });
            self.switch(top, "disableSideloadFlags", |settings| &mut settings.no_sideloading);
            self.plugins_only(top);
            self.settings.marketplaces.read(top, &mut self.fields);
            unenforced::report(top, &mut self.fields);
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
        let on = self.harmless.boolean(top, key).unwrap_or(true);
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
            let folders = self.harmless.texts(permissions, "additionalDirectories");
            self.settings
                .readable
                .extend(folders.into_iter().map(|it| self.places.resolve(Path::new(it), &self.places.cwd)));
        }
    }

    fn rules(&mut self, permissions: &Object, key: &str) -> Vec<Rule> {
        let origin = if self.level == SettingsLevel::Managed {
            Origin::Managed(self.path())
        } else {
            Origin::Settings(self.path())
        };
        // A lost allow rule only asks more; a lost restriction is an error.
        let severity = if key == "allow" { Severity::Warning } else { Severity::Error };
        let mut rules = Vec::new();
        let fields = if key == "allow" { &mut self.harmless } else { &mut self.fields };
        for text in fields.texts(permissions, key) {
            match Rule::parse(text, origin.clone()) {
                Ok(rule) => {
                    if let Some(several) = stray_rules::several(text, &origin) {
                        // Guessing what was meant must never grant anything.
                        let effect = if key == "allow" { "is read as one" } else { "each of them holds" };
                        let message =
                            format!("{key} rule `{text}` is several rules in one string, and {effect}");
                        fields.report(Severity::Warning, "bad-rule", message);
                        rules.extend(several.into_iter().filter(|_| key != "allow"));
                    } else if let Some(fault) = rule.fault() {
                        fields.report(Severity::Warning, "bad-rule", format!("{key} rule `{text}`: {fault}"));
                    }
                    rules.push(rule);
                }
                Err(fault) => {
                    fields.report(severity, "bad-rule", format!("{key} rule `{text}` is ignored: {fault}"))
                }
            }
        }
        rules
    }

    fn variables(&mut self, top: &Object) {
        for (name, value) in self.harmless.object(top, "env").into_iter().flatten() {
            let text = match value {
                Value::String(text) => Some(text.clone()),
                Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
                _ => None,
            };
            let is_name = !name.is_empty() && !name.contains(['=', '\0']);
            match text.filter(|text| is_name && !text.contains('\0')) {
                Some(text) => _ = self.settings.variables.insert(name.clone(), text),
                None => {
                    let message = format!("`env.{name}` is ignored: it is not a variable's name with text");
                    self.harmless.report(Severity::Warning, "bad-setting", message);
                }
            }
        }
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
            let name = normal_form(name.trim().trim_start_matches('/')).into_owned();
            if self.may_widen || self.settings.overrides.get(&name).is_none_or(|(before, _)| value > *before)
            {
                self.settings.overrides.insert(name, (value, self.path()));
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
        if let Some(configs) = self.harmless.object(top, "pluginConfigs").filter(|_| self.may_widen) {
            self.settings.plugin_configs.extend(configs.clone());
        }
    }

    fn listing(&mut self, top: &Object) {
        let characters = self.harmless.number(top, "skillListingMaxDescChars", "a whole number");
        let before = self.settings.max_description.unwrap_or(ListOptions::default().max_description);
        if let Some(characters) = characters.filter(|characters| self.may_widen || *characters < before) {
            self.settings.max_description = Some(characters);
        }
        match self.harmless.number::<f64>(top, "skillListingBudgetFraction", "a number") {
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
        let (hooks, faults) = read_hooks_with_faults(value);
        let (level, file) = (self.level, self.path());
        for fault in faults {
            let loses_a_guard = match fault.lost {
                LostHooks::None => false,
                LostHooks::Of(event) => level == SettingsLevel::Managed || GUARD_EVENTS.contains(&event),
                LostHooks::All => true,
            };
            let mut diagnostic = fault.diagnostic.at(&file);
            if loses_a_guard {
                diagnostic.severity = Severity::Error;
            }
            self.fields.diagnostics.push(diagnostic);
        }
        self.hooks.extend(hooks.into_iter().map(|hook| SettingsHook { hook, level, file: file.clone() }));
    }

    fn plugins_only(&mut self, top: &Object) {
        const KEY: &str = "strictPluginOnlyCustomization";
        let Some(value) = Fields::find(top, KEY) else { return };
        let all = as_boolean(value);
        let texts = if all.is_some() { Vec::new() } else { self.fields.texts(top, KEY) };
        let kinds: Vec<_> =
            texts.iter().flat_map(|text| text.split([',', ';', ' '])).map(str::to_lowercase).collect();
        // Claude Code may add kinds, so an unknown one locks nothing.
        for kind in
            kinds.iter().filter(|kind| !["", "skills", "hooks", "mcp", "agents"].contains(&kind.as_str()))
        {
            let message =
                format!("`{kind}` in `{KEY}` is ignored: list `skills`, `hooks` or `mcp`, or write true");
            self.fields.report(Severity::Warning, "bad-setting", message);
        }
        let file = self.path();
        let Settings { plugins_only, plugin_hooks_only, servers, .. } = &mut *self.settings;
        for (kind, lock) in
            [("skills", plugins_only), ("hooks", plugin_hooks_only), ("mcp", &mut servers.plugins_only)]
        {
            // The lists of several files add up, and only `false` takes a lock away.
            if all == Some(true) || kinds.iter().any(|it| it == kind) {
                *lock = Some(file.clone());
            } else if all == Some(false) {
                *lock = None;
            }
        }
    }
}

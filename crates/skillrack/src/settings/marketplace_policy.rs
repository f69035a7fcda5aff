//! Which marketplaces' plugins the managed settings let load.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;
use skillrack_model::{Pattern, Severity};

use super::Environment;
use super::fields::Fields;
use super::json_file::{Object, read_object};
use super::server_policy::setting;

/// `strictKnownMarketplaces` and `blockedMarketplaces`.
#[derive(Debug, Default)]
pub(crate) struct MarketplacePolicy {
    /// The setting that makes an allow list, if one does.
    allow_list: Option<String>,
    allowed: Vec<Rule>,
    /// Each with its setting.
    blocked: Vec<(Rule, String)>,
    /// By name, where each known marketplace comes from. Read only under a policy.
    known: HashMap<String, Source>,
}

#[derive(Debug)]
enum Rule {
    Source(Source),
    Host(Pattern),
    Path(Pattern),
    /// The plugins that lie in a skills folder.
    SkillsFolder,
}

/// Where a marketplace comes from.
#[derive(Debug, PartialEq, Eq)]
struct Source {
    kind: String,
    /// Its repository, URL, package or path.
    address: String,
    reference: Option<String>,
    /// A folder within a repository.
    folder: Option<String>,
}

impl MarketplacePolicy {
    pub(super) fn read(&mut self, top: &Object, fields: &mut Fields<'_>) {
        for key in ["allowedMarketplaces", "strictKnownMarketplaces"] {
            // A lost entry of an allow list only allows less.
            if let Some(rules) = rules(top, key, Severity::Warning, fields) {
                self.allow_list = Some(setting(key, fields.path));
                self.allowed.extend(rules);
            }
        }
        let blocked = rules(top, "blockedMarketplaces", Severity::Error, fields).unwrap_or_default();
        self.blocked
            .extend(blocked.into_iter().map(|rule| (rule, setting("blockedMarketplaces", fields.path))));
    }

    pub(crate) fn restricts(&self) -> bool {
        self.allow_list.is_some() || !self.blocked.is_empty()
    }

    /// Returns the file that says where each marketplace comes from, if the policy depends on it.
    pub(super) fn records(&self, environment: &Environment) -> Option<PathBuf> {
        Some(environment.plugins_dir().filter(|_| self.restricts())?.join("known_marketplaces.json"))
    }

    pub(super) fn read_known(&mut self, environment: &Environment) {
        // A marketplace that cannot be read stays unknown, and so is refused.
        let records = self.records(environment).and_then(|path| read_object(&path, &[]).ok()?.contents);
        let source = |record: &Value| Source::read(Fields::find(record.as_object()?, "source")?.as_object()?);
        self.known = records
            .into_iter()
            .flatten()
            .filter_map(|(name, record)| Some((name, source(&record)?)))
            .collect();
    }

    /// Says why the plugins of a marketplace may not load, if they may not.
    pub(crate) fn refusal(&self, marketplace: &str) -> Option<String> {
        match self.known.get(marketplace) {
            Some(source) => self.judge(|rule| rule.allows(source), |rule| rule.blocks(source)),
            None => self.restricts().then(|| {
                "the managed settings restrict marketplaces, and known_marketplaces.json does not say where its own is from".into()
            }),
        }
    }

    /// Says why the plugins that lie in a skills folder may not load, if they may not.
    pub(crate) fn skills_folder_refusal(&self) -> Option<String> {
        let names_them = |rule: &Rule| matches!(rule, Rule::SkillsFolder);
        self.judge(names_them, names_them)
    }

    fn judge(&self, allows: impl Fn(&Rule) -> bool, blocks: impl Fn(&Rule) -> bool) -> Option<String> {
        if let Some((_, origin)) = self.blocked.iter().find(|(rule, _)| blocks(rule)) {
            return Some(format!("{origin} blocks where it comes from"));
        }
        let origin = self.allow_list.as_ref().filter(|_| !self.allowed.iter().any(allows))?;
        Some(format!("{origin} does not list where it comes from"))
    }
}

fn rules(top: &Object, key: &str, if_lost: Severity, fields: &mut Fields<'_>) -> Option<Vec<Rule>> {
    let mut rules = Vec::new();
    for (index, item) in Fields::items(top, key)?.iter().enumerate() {
        match Rule::read(item) {
            Ok(rule) => rules.push(rule),
            Err(cause) => fields.report(
                if_lost,
                "bad-setting",
                format!("item {} of `{key}` is ignored: {cause}", index + 1),
            ),
        }
    }
    Some(rules)
}

fn text<'v>(object: &'v Object, key: &str) -> Option<&'v str> {
    Fields::find(object, key)?.as_str()
}

impl Rule {
    fn read(item: &Value) -> Result<Self, String> {
        const SHAPE: &str = r#"it is not like {"source": "github", "repo": "OWNER/NAME"}"#;
        let item = item.as_object().ok_or(SHAPE)?;
        let pattern = |key| Pattern::new(text(item, key).ok_or(SHAPE)?);
        match &*skillrack_json::letters(text(item, "source").ok_or(SHAPE)?) {
            "hostpattern" => pattern("hostPattern").map(Self::Host),
            "pathpattern" => pattern("pathPattern").map(Self::Path),
            "skillsdir" => Ok(Self::SkillsFolder),
            _ => Ok(Self::Source(Source::read(item).ok_or(SHAPE)?)),
        }
    }

    /// An allow list takes a source only as it is spelt.
    fn allows(&self, source: &Source) -> bool {
        match self {
            Self::Source(rule) => match rule.address.strip_suffix("/*").filter(|_| rule.kind == "github") {
                Some(owner) => {
                    source.kind == rule.kind
                        && source.address.split_once('/').is_some_and(|(its_owner, _)| its_owner == owner)
                        && source.reference == rule.reference
                        && (rule.folder.is_none() || source.folder == rule.folder)
                }
                None => rule == source,
            },
            Self::Host(pattern) => {
                source.remote().is_some_and(|(host, _)| pattern.matches(&host) == Some(true))
            }
            Self::Path(pattern) => {
                let climbs = Path::new(&source.address).components().any(|part| part == Component::ParentDir);
                source.is_local() && !climbs && pattern.matches(&source.address) == Some(true)
            }
            Self::SkillsFolder => false,
        }
    }

    /// A block list takes it in any spelling, and at any ref or folder that it does not name.
    fn blocks(&self, source: &Source) -> bool {
        match self {
            Self::Source(rule) => {
                let (blocked, place) = (rule.place(), source.place());
                let owner = blocked.strip_suffix('*').filter(|_| rule.kind == "github");
                (blocked == place
                    || owner.is_some_and(|owner| owner.ends_with('/') && place.starts_with(owner)))
                    && (rule.reference.is_none() || source.reference == rule.reference)
                    && (rule.folder.is_none() || source.folder == rule.folder)
            }
            Self::Host(pattern) => {
                source.remote().is_some_and(|(host, _)| pattern.matches(&host) != Some(false))
            }
            Self::Path(pattern) => {
                source.is_local()
                    && [&source.address, &source.place()].iter().any(|it| pattern.matches(it) != Some(false))
            }
            Self::SkillsFolder => false,
        }
    }
}

impl Source {
    fn read(fields: &Object) -> Option<Self> {
        let kind = text(fields, "source")?.to_lowercase();
        let key = match &*kind {
            "github" => "repo",
            "git" | "url" => "url",
            "npm" => "package",
            "file" | "directory" => "path",
            _ => "name",
        };
        Some(Self {
            address: text(fields, key)?.to_owned(),
            reference: text(fields, "ref").map(Into::into),
            folder: text(fields, "path").filter(|_| key != "path").map(Into::into),
            kind,
        })
    }

    fn is_local(&self) -> bool {
        matches!(&*self.kind, "file" | "directory")
    }

    /// Returns the host and the path of a source on a network. A git address may be `user@host:path`.
    fn remote(&self) -> Option<(String, &str)> {
        let (authority, path) = match (&*self.kind, self.address.split_once("://")) {
            ("github", _) => ("github.com", &*self.address),
            ("git" | "url", Some((_, rest))) => {
                rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()))
            }
            ("git", None) => self.address.split_once(':').filter(|(before, _)| !before.contains('/'))?,
            _ => return None,
        };
        let host = authority.rsplit('@').next()?.split(':').next()?;
        Some((host.trim_end_matches('.').to_lowercase(), path))
    }

    /// Returns one text for all spellings of a source.
    fn place(&self) -> String {
        if let Some((host, path)) = self.remote() {
            let path = path.split('#').next().unwrap_or(path).trim_matches('/').to_lowercase();
            return format!("{}/{}", host.trim_start_matches("www."), path.trim_end_matches(".git"));
        }
        let real = self.is_local().then(|| dunce::canonicalize(&self.address).ok()).flatten();
        real.map_or_else(|| self.address.clone(), |path| path.to_string_lossy().into_owned())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_allow_list_is_exact_and_a_block_list_is_not() {
        let github = |repo| json!({ "source": "github", "repo": repo });
        let git = |url| json!({ "source": "git", "url": url });
        let folder = |path| json!({ "source": "directory", "path": path });
        let host = json!({ "source": "hostPattern", "hostPattern": r"^git\.acme\.test$" });
        let path = json!({ "source": "pathPattern", "pathPattern": "^/opt/ok/" });
        let pinned = json!({ "source": "github", "repo": "acme/kit", "ref": "v2" });
        for (rule, source, allows, blocks) in [
            (github("acme/kit"), github("acme/kit"), true, true),
            (github("acme/kit"), github("acme/kit2"), false, false),
            (github("acme/kit"), github("Acme/Kit"), false, true),
            (github("acme/kit"), git("git@github.com:acme/kit.git"), false, true),
            (github("acme/kit"), git("ssh://git@GitHub.com:22/acme/kit/"), false, true),
            (github("acme/kit"), pinned.clone(), false, true),
            (pinned, github("acme/kit"), false, false),
            (github("acme/*"), github("acme/kit"), true, true),
            (github("acme/*"), github("acme2/kit"), false, false),
            (github("acme/*"), git("https://github.com/ACME/kit#main"), false, true),
            (host.clone(), git("https://me@git.acme.test/kit"), true, true),
            (host.clone(), git("git@git.acme.test:kit"), true, true),
            (host.clone(), git("https://git.acme.test@other.test/kit"), false, false),
            (host.clone(), git("https://other.test#@git.acme.test"), false, false),
            (host, folder("/git.acme.test"), false, false),
            (path.clone(), folder("/opt/ok/kit"), true, true),
            (path, folder("/opt/ok/../other"), false, true),
        ] {
            let (read, from) =
                (Rule::read(&rule).unwrap(), Source::read(source.as_object().unwrap()).unwrap());
            assert_eq!((read.allows(&from), read.blocks(&from)), (allows, blocks), "{rule} on {source}");
        }
    }
}

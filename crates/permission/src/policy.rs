//! Rules and folders gathered for making decisions.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::rule::Spec;
use crate::{Decision, RepositoryRisks, Resolver, Rule, Rules, Verdict};

/// Judges calls against rules, in one working directory. Cheap to build: it borrows the rules.
#[derive(Clone)]
pub struct Policy<'a> {
    pub(crate) cwd: PathBuf,
    pub(crate) home: Option<PathBuf>,
    pub(crate) readable: Vec<PathBuf>,
    pub(crate) resolver: &'a dyn Resolver,
    pub(crate) trusts_project: bool,
    /// The resolver's answers so far, since a skill's commands mostly ask about one folder.
    pub(crate) repositories: Arc<Mutex<HashMap<PathBuf, Option<RepositoryRisks>>>>,
    rules: Vec<&'a Rules>,
}

/// The names by which `Skill(...)` rules know a skill.
#[derive(Clone, Copy, Debug)]
pub struct SkillNames<'a> {
    /// The skill's own name. Any rule on it covers every way of calling the skill.
    pub name: &'a str,
    /// Its other names. A deny or ask rule on any of them covers the skill.
    pub aliases: &'a [String],
    /// The name that this call used. An allow rule on an alias covers only calls by that alias.
    pub called_as: &'a str,
}

impl<'a> Policy<'a> {
    /// Starts a policy with no rules, in which only `cwd`, an absolute path, is readable.
    pub fn new(cwd: &Path, resolver: &'a dyn Resolver) -> Self {
        Self {
            cwd: cwd.to_owned(),
            home: None,
            readable: vec![cwd.to_owned()],
            resolver,
            trusts_project: true,
            repositories: Arc::default(),
            rules: Vec::new(),
        }
    }

    /// Says whether the user trusts the project in the working directory, which is the default.
    ///
    /// If not, a command needs approval where git could run a program that the project names.
    #[must_use]
    pub fn trusts_project(mut self, is_trusted: bool) -> Self {
        self.trusts_project = is_trusted;
        self
    }

    /// Adds rules. Among rules of one kind, the first added is named as the cause.
    #[must_use]
    pub fn rules(mut self, rules: &'a Rules) -> Self {
        self.rules.push(rules);
        self
    }

    /// Adds a folder that may be read without a rule.
    #[must_use]
    pub fn readable(mut self, folder: impl AsRef<Path>) -> Self {
        self.readable.push(self.cwd.join(folder));
        self
    }

    /// Says where `~` is. Without it, paths under `~` are unknown and rules on them match nothing.
    #[must_use]
    pub fn home(mut self, home: impl AsRef<Path>) -> Self {
        self.home = Some(home.as_ref().to_owned());
        self
    }

    /// Judges a call of a skill by the rules alone. `None` if no rule matches.
    pub fn skill(&self, names: SkillNames<'_>) -> Option<Decision> {
        self.restriction(|rule| restricts_skill(rule, names)).or_else(|| {
            self.grant(|rule| {
                rule.tool() == "Skill"
                    && match rule.spec() {
                        Spec::Name(pattern) => {
                            pattern.matches_name(names.name) || pattern.matches_name(names.called_as)
                        }
                        _ => rule.is_whole_tool(),
                    }
            })
        })
    }

    /// Whether any deny or ask rule is about skills. If none is, [`Policy::skill`] restricts no skill.
    pub fn restricts_skills(&self) -> bool {
        self.restrictions().any(|(_, rule)| rule.restricts_tool("skill"))
    }

    /// Every deny rule, then every ask rule.
    pub(crate) fn restrictions(&self) -> impl Iterator<Item = (Verdict, &'a Rule)> {
        let deny = self.rules.iter().flat_map(|rules| &rules.deny).map(|rule| (Verdict::Deny, rule));
        deny.chain(self.rules.iter().flat_map(|rules| &rules.ask).map(|rule| (Verdict::Ask, rule)))
    }

    pub(crate) fn grants(&self) -> impl Iterator<Item = &'a Rule> {
        self.rules.iter().flat_map(|rules| &rules.allow)
    }

    pub(crate) fn restriction(&self, matches: impl Fn(&Rule) -> bool) -> Option<Decision> {
        self.restrictions()
            .find(|(_, rule)| matches(rule))
            .map(|(verdict, rule)| Decision::by_rule(verdict, rule))
    }

    pub(crate) fn grant(&self, matches: impl Fn(&Rule) -> bool) -> Option<Decision> {
        self.grants().find(|rule| matches(rule)).map(|rule| Decision::by_rule(Verdict::Allow, rule))
    }
}

pub(crate) fn restricts_skill(rule: &Rule, names: SkillNames<'_>) -> bool {
    rule.restricts_tool("skill")
        && match rule.spec() {
            Spec::Name(pattern) => {
                let aliases = names.aliases.iter().map(String::as_str);
                [names.name, names.called_as]
                    .into_iter()
                    .chain(aliases)
                    .any(|name| pattern.matches_name(name))
            }
            _ => true,
        }
}

impl fmt::Debug for Policy<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy")
            .field("cwd", &self.cwd)
            .field("readable", &self.readable)
            .field("rules", &self.rules)
            .finish_non_exhaustive()
    }
}

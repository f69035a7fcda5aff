//! `skillrack show`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use clap_complete::ArgValueCandidates;
use serde_json::{Value, json};
use skillrack::sdk::FileInfo;
use skillrack::{
    Budget, Caller, Diagnostic, ErrorKind, Hook, HookAction, Rack, Session, Skill, Status, Trust,
};

use super::missing_skill;
use super::prompt::DEFAULT_CONTEXT_TOKENS;
use super::skill_diagnostics::is_about_skill;
use crate::app::App;
use crate::failure::{Failure, Outcome};
use crate::output::{self, harmless, one_line, short_path, style, wrapped};

const LABEL_WIDTH: usize = 13;
const FILES_SHOWN: usize = 20;

#[derive(Args)]
pub struct Show {
    /// A skill's name, or the path of one that you have not installed or trusted
    #[arg(add = ArgValueCandidates::new(super::completions::skill_names))]
    name: String,
    /// The size of the model's context window, which decides what the listing cuts
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CONTEXT_TOKENS)]
    context_tokens: u64,
}

struct Report {
    skill: Skill,
    /// `full`, `shortened`, `omitted` or `hidden`.
    listing: &'static str,
    is_trusted: bool,
    files: Vec<FileInfo>,
    commands: Vec<(u32, String)>,
    /// The other skills that want this name.
    rivals: Vec<Skill>,
    /// What its header, its namesakes' files, and reading it just now have brought up.
    diagnostics: Vec<Diagnostic>,
}

impl Show {
    pub async fn run(self, app: &App) -> Outcome {
        let report = match self.path(app) {
            Some(path) => self.at_path(app, &path).await?,
            None => self.by_name(app).await?,
        };
        if app.options.json {
            output::json(&report.json())?;
        } else {
            output::page(|out| report.write(out))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// `greet` and `/greet` are names, even beside a folder that is called so.
    fn path(&self, app: &App) -> Option<PathBuf> {
        let (name, path) = (self.name.trim_start_matches('/'), app.options.cwd().join(&self.name));
        let is_file = Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
        let is_path = name.contains(std::path::is_separator) || [".", ".."].contains(&name) || is_file;
        (is_path && path.exists() || name.starts_with("./") || name.starts_with("../")).then_some(path)
    }

    async fn at_path(&self, app: &App, path: &Path) -> Result<Report, Failure> {
        let path = &dunce::canonicalize(path).map_err(|cause| {
            Failure::new(ErrorKind::NotFound, format!("cannot read {}: {cause}", self.name))
        })?;
        let builder = Rack::builder(app.options.cwd()).environment(app.options.environment());
        let rack = builder.mount(skillrack_check::untrusted_path(path)).open().await?;
        let session = rack.session();
        let outcome = match &session.skills()[..] {
            [skill] => Ok(self.report(&session, skill.clone(), Vec::new()).await),
            [] => {
                let causes: String =
                    rack.diagnostics().iter().map(|it| format!("\n{}", output::describe(it))).collect();
                Err(Failure::new(ErrorKind::UnknownSkill, format!("{} holds no skill{causes}", self.name)))
            }
            [first, ..] => {
                let failure =
                    Failure::new(ErrorKind::InvalidInput, format!("{} holds several skills", self.name));
                Err(failure.with_hint(format!(
                    "name one, such as {}",
                    first.path().map(short_path).unwrap_or_default()
                )))
            }
        };
        rack.close().await;
        outcome
    }

    async fn by_name(&self, app: &App) -> Result<Report, Failure> {
        let session = app.whole_session().await?;
        let name = self.name.trim().trim_start_matches('/');
        let mut namesakes = session.skills();
        let found = session.find(name).await;
        let wanted = found.as_ref().map_or(name, Skill::name).to_owned();
        namesakes.retain(|skill| {
            skill.name() == wanted && matches!(skill.status(), Status::Shadowed | Status::Disabled)
        });
        let skill = found
            .or_else(|| namesakes.first().cloned())
            .ok_or_else(|| missing_skill::failure(&session, name))?;
        namesakes.retain(|other| (other.mount(), other.path()) != (skill.mount(), skill.path()));

        Ok(self.report(&session, skill, namesakes).await)
    }

    async fn report(&self, session: &Session, skill: Skill, rivals: Vec<Skill>) -> Report {
        let listing = session.listing(Budget::for_context(self.context_tokens));
        let among = |names: &[String]| names.iter().any(|name| name == skill.name());
        let listing = match () {
            () if !skill.is_offered_to(Caller::Model) => "hidden",
            () if among(&listing.omitted) => "omitted",
            () if among(&listing.shortened) => "shortened",
            () => "full",
        };
        let mut diagnostics = session.rack().diagnostics();
        diagnostics.retain(|it| {
            let namespace = skill.name().split_once(':').map(|(namespace, _)| namespace);
            is_about_skill(it, &skill)
                || it.mount() == Some(skill.mount())
                || it.namespace().is_some_and(|it| Some(it) == namespace)
        });
        let mut noted =
            |error: skillrack::Error| diagnostics.push(Diagnostic::error("unreadable", error.to_string()));
        let contents = session.contents(&skill).await.map_err(&mut noted).ok();
        let files = session.files(&skill).await.map_err(&mut noted).unwrap_or_default();
        // A remote skill's commands stay text here, but would run for whoever installs or trusts it.
        let file = contents.and_then(|it| skillrack_model::read_skill(&it.bytes).ok());
        let commands =
            file.as_ref().map(skillrack_check::embedded_commands).transpose().unwrap_or_else(|cause| {
                diagnostics
                    .push(Diagnostic::error("too-large", format!("its commands cannot be shown: {cause}")));
                None
            });
        Report {
            is_trusted: session.is_trusted(&skill),
            skill,
            listing,
            files,
            commands: commands.unwrap_or_default(),
            rivals,
            diagnostics,
        }
    }
}

pub fn describe_hook(hook: &Hook) -> String {
    let matcher = hook.matcher.as_ref().map(|matcher| format!(" on {matcher}")).unwrap_or_default();
    let condition = hook.condition.as_ref().map(|rule| format!(" if {rule}")).unwrap_or_default();
    let label = format!("{}{matcher}{condition}{}: ", hook.event, if hook.once { ", once" } else { "" });
    label + &action(hook).1.trim_end().replace('\n', "\n  ")
}

/// Returns a hook's type and what it does.
fn action(hook: &Hook) -> (&str, String) {
    match &hook.action {
        HookAction::Command { command, args, .. } => (
            "command",
            [std::slice::from_ref(command), args.as_deref().unwrap_or_default()].concat().join(" "),
        ),
        HookAction::Other { kind, config, .. } => (kind, config.to_string()),
        other => ("unknown", format!("{other:?}")),
    }
}

impl Report {
    fn json(&self) -> Value {
        let (skill, header) = (&self.skill, self.skill.header());
        let more = json!({
            "causes": skill.causes(),
            "listing": self.listing,
            "aliases": skill.aliases().collect::<Vec<_>>(),
            "mount": skill.mount(),
            "origin": skill.origin(),
            "trust": skill.trust().as_str(),
            "trusted": self.is_trusted,
            "commands": self.commands.iter().map(|(line, command)| json!({ "command": command, "line": line })).collect::<Vec<_>>(),
            "files": self.files.iter().map(|it| json!({ "path": it.path, "size": it.size })).collect::<Vec<_>>(),
            "shadows": self.rivals,
            "diagnostics": self.diagnostics,
        });
        [json!(skill), json!(header), more]
            .into_iter()
            .filter_map(|it| it.as_object().cloned())
            .flatten()
            .collect()
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (skill, name, dim) = (&self.skill, style::NAME, style::DIM);
        let hint = skill
            .header()
            .argument_hint
            .as_ref()
            .map(|hint| format!(" {}", one_line(hint)))
            .unwrap_or_default();
        writeln!(out, "{name}{}{name:#}{hint}", one_line(skill.name()))?;
        writeln!(out, "{}\n", wrapped(&harmless(&skill.header().description), 0, output::width()))?;
        for (label, lines) in
            self.standing().into_iter().chain(self.fields()).filter(|(_, lines)| !lines.is_empty())
        {
            let text = wrapped(&harmless(&lines.join("\n")), LABEL_WIDTH, output::width());
            writeln!(out, "{dim}{label:LABEL_WIDTH$}{dim:#}{text}")?;
        }
        Ok(())
    }

    fn standing(&self) -> Vec<(&'static str, Vec<String>)> {
        let skill = &self.skill;
        let listing = match self.listing {
            "hidden" => "the model is not told of it",
            "omitted" => "left out, because the listing is over its budget; a search still finds it",
            "shortened" => "shortened, because the listing is over its budget (see `skillrack prompt`)",
            _ => "the model is told of it",
        };
        let origin = skill.origin().map(|origin| format!(", {origin}")).unwrap_or_default();
        let place = |skill: &Skill| {
            skill.path().map_or_else(|| format!("the one from {}", skill.mount()), short_path)
        };
        let distrust = (!self.is_trusted).then_some(match skill.trust() {
            Trust::Project => "the project is not trusted: commands, grants and hooks need `skillrack trust`",
            _ => "remote: commands stay text, and grants and hooks need approval",
        });
        vec![
            ("Status", [skill.status().as_str().to_owned()].into_iter().chain(skill.causes()).collect()),
            ("Listing", vec![listing.to_owned()]),
            ("Source", vec![format!("{}{origin}", skill.mount())]),
            ("Trust", distrust.into_iter().map(Into::into).collect()),
            ("File", skill.path().map(short_path).into_iter().collect()),
            ("Shadows", self.rivals.iter().map(place).collect()),
            (
                "Messages",
                self.diagnostics
                    .iter()
                    .map(|it| format!("{}: {}", it.severity.as_str(), output::describe(it)))
                    .collect(),
            ),
        ]
    }

    fn fields(&self) -> Vec<(&'static str, Vec<String>)> {
        let header = self.skill.header();
        let text = |value: &Option<String>| value.iter().cloned().collect();
        let pair = |(key, value): &(String, Value)| {
            format!("{key}: {}", value.as_str().map_or_else(|| value.to_string(), Into::into))
        };
        let fork = (header.context == skillrack::Context::Fork)
            .then(|| header.agent.clone().unwrap_or("any agent".into()));
        let unlisted =
            self.files.len().checked_sub(FILES_SHOWN + 1).map(|more| format!("and {} more", more + 1));
        vec![
            ("Aliases", self.skill.aliases().map(Into::into).collect()),
            ("When to use", text(&header.when_to_use)),
            ("Arguments", header.arguments.clone()),
            ("Paths", header.paths.clone()),
            ("Forks to", text(&fork)),
            ("Model", text(&header.model)),
            ("Effort", header.effort.iter().map(|effort| effort.as_str().to_owned()).collect()),
            ("Grants", header.allowed_tools.clone()),
            ("Removes", header.disallowed_tools.clone()),
            ("Hooks", header.hooks.iter().map(describe_hook).collect()),
            (
                "Commands",
                self.commands
                    .iter()
                    .map(|(line, command)| output::hanging(&format!("line {line}: "), command))
                    .collect(),
            ),
            ("Version", text(&header.version)),
            ("License", text(&header.license)),
            ("Needs", text(&header.compatibility)),
            ("Metadata", header.metadata.iter().map(pair).collect()),
            ("Other keys", header.unknown.iter().map(pair).collect()),
            (
                "Files",
                self.files.iter().take(FILES_SHOWN).map(|file| file.path.clone()).chain(unlisted).collect(),
            ),
        ]
    }
}

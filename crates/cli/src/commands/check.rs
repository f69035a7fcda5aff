//! `skillrack check`.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, ValueEnum, ValueHint};
use serde_json::{Map, Value, json};
use skillrack::{ErrorKind, Rack, RackBuilder, Severity};
use skillrack_check::{Checked, Finding, affected_by, check_paths, check_session};

use super::{check_library, fix};
use crate::app::App;
use crate::failure::{Failure, Outcome};
use crate::options::Options;
use crate::output::{self, ci, count, findings};

const LIBRARY_EXTENSIONS: [&str; 3] = ["so", "dylib", "dll"];

#[derive(Args)]
pub struct Check {
    /// A skill, command, folder of skills, project, plugin, marketplace or source library [default:
    /// everything in reach]
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Make the repairs that keep a file's meaning
    #[arg(long)]
    fix: bool,
    /// Leave out the findings with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Warn of every skill that Claude Code, Codex or Gemini CLI cannot see
    #[arg(long)]
    agents: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Take each PATH for a changed file, and pass over those of no skill
    #[arg(long)]
    changed: bool,
    /// Open a source library with these options
    #[arg(hide_short_help = true, long = "options", value_name = "JSON", value_parser = json_object)]
    library_options: Option<String>,
    /// Give up on a source library after this long
    #[arg(hide_short_help = true, long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    deadline: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Sarif,
    Github,
}

impl Check {
    pub async fn run(self, app: &App) -> Outcome {
        if app.options.json && self.format != Format::Text {
            return Err(Failure::new(ErrorKind::InvalidInput, "--json and --format exclude each other"));
        }
        let mut checked = self.find(app).await?;
        if self.fix && fix::run(&checked.findings, !self.paths.is_empty(), &app.options)? > 0 {
            let afresh = App::new(app.options.clone());
            let outcome = self.find(&afresh).await;
            afresh.close().await;
            checked = outcome?;
        }
        let Checked { findings: found, skills, unseen, .. } = checked;
        let number = |severity| found.iter().filter(|it| it.diagnostic.severity == severity).count();
        let root = || {
            let cwd = dunce::canonicalize(app.options.cwd()).unwrap_or_else(|_| app.options.cwd());
            cwd.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&cwd).to_owned()
        };
        output::despite_closed_pipe(match self.format {
            Format::Sarif => output::json(&ci::sarif(&found, &root())),
            Format::Github => output::page(|out| ci::annotations(out, &found, &root())),
            Format::Text if app.options.json => {
                let diagnostics = found.iter().map(|finding| &finding.diagnostic).collect::<Vec<_>>();
                output::json(&json!({ "diagnostics": diagnostics }))
            }
            Format::Text => output::page(|out| findings::write(out, &found)),
        })?;
        let told: HashSet<_> = found.iter().map(|it| (&it.diagnostic.path, &it.diagnostic.message)).collect();
        let untold =
            unseen.iter().map(|it| &it.diagnostic).filter(|it| !told.contains(&(&it.path, &it.message)));
        let untold = untold.map(|it| &it.path).collect::<HashSet<_>>().len();
        if !app.options.json && untold > 0 && (!found.is_empty() || std::io::stdout().is_terminal()) {
            output::note(&format!(
                "Codex or Gemini CLI may miss {}; --agents says why",
                count(untold, "skill")
            ));
        }
        if !app.options.json && !found.is_empty() {
            let severities = [Severity::Error, Severity::Warning, Severity::Hint].into_iter();
            let counts = severities.filter(|it| number(*it) > 0).map(|it| count(number(it), it.as_str()));
            output::note(&format!("found {}", counts.collect::<Vec<_>>().join(", ")));
        } else if !app.options.json && std::io::stdout().is_terminal() {
            let libraries =
                self.paths.iter().filter(|path| is_library(&app.options.cwd().join(path))).count();
            let checked = match (skills, libraries) {
                (_, 0) => count(skills, "skill"),
                (0, _) => count(libraries, "library file"),
                _ => format!("{} and {}", count(skills, "skill"), count(libraries, "library file")),
            };
            output::note(&format!("checked {checked}, and found no faults"));
        }
        let fails = number(Severity::Error) > 0 || self.strict && number(Severity::Warning) > 0;
        Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    async fn find(&self, app: &App) -> Result<Checked, Failure> {
        let mut checked = self.find_all(app).await?;
        let is_wanted = |it: &Finding| {
            !self.ignore.iter().any(|code| code.trim().eq_ignore_ascii_case(&it.diagnostic.code))
        };
        checked.findings.retain(is_wanted);
        checked.unseen.retain(is_wanted);
        if self.agents {
            checked.require_every_agent();
        }
        Ok(checked)
    }

    async fn find_all(&self, app: &App) -> Result<Checked, Failure> {
        let paths = self.paths.iter().map(|path| app.options.cwd().join(path));
        // No changed file counts as a library, which checking would run.
        let paths = paths.filter_map(|path| if self.changed { affected_by(&path) } else { Some(path) });
        let (libraries, paths): (Vec<_>, Vec<_>) = paths.partition(|path| is_library(path));
        if self.library_options.is_some() && libraries.is_empty() {
            return Err(Failure::new(
                ErrorKind::InvalidInput,
                "--options is for a source library, and none is named",
            ));
        }
        if self.paths.is_empty() && !self.changed {
            let session = app.whole_session().await?;
            return Ok(app.spinner.during("Checking skills", check_session(&session)).await);
        }
        let skills = check_paths(&paths, |folder| rack_in(folder, &app.options));
        let mut checked = app.spinner.during("Checking skills", skills).await?;
        let options = self.library_options.as_deref().unwrap_or("{}");
        let deadline = Duration::from_secs(self.deadline.into());
        for library in libraries {
            let faults = check_library::faults(&library, options, deadline, &app.options);
            checked.findings.extend(
                app.spinner.during("Checking a library", faults).await?.into_iter().map(Finding::from),
            );
        }
        Ok(checked)
    }
}

/// The options that name more sources are left out: only what lies under a path is reported.
fn rack_in(folder: &Path, options: &Options) -> RackBuilder {
    let builder = Rack::builder(folder).environment(options.environment());
    let builder = options.without.iter().fold(builder, RackBuilder::without);
    if options.bare { builder.bare() } else { builder }
}

/// A version may follow the extension, as in `libacme.so.1`.
fn is_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let unversioned = name.trim_end_matches(|character: char| character == '.' || character.is_ascii_digit());
    !path.is_dir()
        && unversioned.rsplit_once('.').is_some_and(|(_, extension)| LIBRARY_EXTENSIONS.contains(&extension))
}

fn json_object(text: &str) -> Result<String, serde_json::Error> {
    serde_json::from_str::<Map<String, Value>>(text).map(|_| text.to_owned())
}

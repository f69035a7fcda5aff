//! `skillrack check`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, ValueHint};
use serde_json::{Map, Value, json};
use skillrack::{ErrorKind, Rack, RackBuilder, Severity};
use skillrack_check::{Finding, check_paths, check_session};

use super::check_library;
use crate::app::App;
use crate::failure::{Failure, Outcome};
use crate::options::Options;
use crate::output::{self, count, findings};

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
    /// Open a source library with these options
    #[arg(long = "options", value_name = "JSON", value_parser = json_object)]
    library_options: Option<String>,
    /// Give up on a source library after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    deadline: u32,
}

impl Check {
    pub async fn run(self, app: &App) -> Outcome {
        let (found, skills) = self.find(app).await?;
        let number = |severity| found.iter().filter(|it| it.diagnostic.severity == severity).count();
        if app.options.json {
            let diagnostics = found.iter().map(|finding| &finding.diagnostic).collect::<Vec<_>>();
            output::json(&json!({ "diagnostics": diagnostics }))
        } else {
            output::page(|out| findings::write(out, &found))
        }
        // `check | head` must not pass for a success.
        .or_else(|error| if error.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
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

    /// Returns the findings, and how many skills were checked.
    async fn find(&self, app: &App) -> Result<(Vec<Finding>, usize), Failure> {
        let paths = self.paths.iter().map(|path| app.options.cwd().join(path));
        let (libraries, paths): (Vec<_>, Vec<_>) = paths.partition(|path| is_library(path));
        if self.library_options.is_some() && libraries.is_empty() {
            return Err(Failure::new(
                ErrorKind::InvalidInput,
                "--options is for a source library, and none is named",
            ));
        }
        if self.paths.is_empty() {
            let session = app.whole_session().await?;
            let checked = app.spinner.during("Checking skills", check_session(&session)).await;
            return Ok((checked.findings, checked.skills));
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
        Ok((checked.findings, checked.skills))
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

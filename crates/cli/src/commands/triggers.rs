//! `skillrack triggers`: checks that requests find the skills that they should, and no others.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueHint};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;
use skillrack::{Caller, ErrorKind, Session, Skill};
use skillrack_json::{AnyCase, Invalid, JsonFile, ReadError, deserialize_boolean};

use super::semantic::SemanticOptions;
use crate::app::App;
use crate::failure::{Failure, Outcome};
use crate::output::{self, Table, count, style};

/// Where a skill keeps its requests.
const OWN_FILE: &str = "evals/triggers.json";
const EXAMPLE: &str = r#"[{"query": "fill in this form", "should_trigger": true}]"#;
const MAX_FILE_BYTES: u64 = 4 << 20;
/// How far down the ranking a skill's place is reported.
const RANKS_REPORTED: usize = 10;

#[derive(Args)]
pub struct Triggers {
    /// Files of requests [default: evals/triggers.json of every skill that has one]
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Test only this skill. A request in FILE that names no skill is for this one
    #[arg(long, value_name = "NAME")]
    skill: Option<String>,
    #[command(flatten)]
    semantic: SemanticOptions,
}

/// One item of a file.
#[derive(Deserialize)]
struct Request {
    query: String,
    #[serde(deserialize_with = "required_boolean")]
    should_trigger: bool,
    skill: Option<String>,
}

#[derive(Serialize)]
struct Trial {
    skill: String,
    query: String,
    should_trigger: bool,
    passed: bool,
    /// The skill's place in a search, from 1.
    rank: Option<usize>,
    score: Option<f32>,
    suggested: Vec<String>,
}

impl Triggers {
    pub async fn run(self, app: &App) -> Outcome {
        let session = self.semantic.ready_session(app).await?;
        let requests = self.requests(&session, &app.options.cwd())?;
        if requests.is_empty() {
            let failure = Failure::new(ErrorKind::NotFound, "there are no requests to test");
            return Err(failure.with_hint(format!("write {OWN_FILE} in the skill's folder, as in {EXAMPLE}")));
        }
        let mut trials = Vec::new();
        let try_all = async {
            for (skill, request) in requests {
                trials.push(Trial::run(&session, &skill, request).await);
            }
        };
        app.spinner.during("Testing", try_all).await;
        let failed = trials.iter().filter(|trial| !trial.passed).count();
        if app.options.json {
            output::json(&json!({ "results": trials, "passed": trials.len() - failed, "failed": failed }))?;
        } else {
            output::page(|out| print(&trials, failed, out))?;
        }
        super::tell_errors(session.rack());
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn requests(&self, session: &Session, cwd: &Path) -> Result<Vec<(Skill, Request)>, Failure> {
        let named =
            |name: &str| session.skill(name).ok_or_else(|| super::missing_skill::failure(session, name));
        let only = self.skill.as_deref().map(named).transpose()?;
        let skills = session.skills();
        let own_file = |skill: &Skill| Some(skill.folder()?.join(OWN_FILE)).filter(|file| file.exists());
        let files = match &self.files[..] {
            [] => skills
                .iter()
                .filter(|it| it.status() != skillrack::Status::Shadowed)
                .filter_map(own_file)
                .collect(),
            files => Vec::from_iter(files.iter().map(|file| cwd.join(file))),
        };
        let mut requests = Vec::new();
        for file in files {
            let owner = owner_of(&file, &skills).or(only.as_ref());
            for request in read(&file)? {
                let no_skill = || {
                    let message = format!("{}: a request has no `skill`", file.display());
                    Failure::new(ErrorKind::InvalidInput, message).with_hint("add one, or pass --skill NAME")
                };
                let skill =
                    request.skill.as_deref().map_or_else(|| owner.cloned().ok_or_else(no_skill), named)?;
                if only.as_ref().is_none_or(|only| only.name() == skill.name()) {
                    requests.push((skill, request));
                }
            }
        }
        Ok(requests)
    }
}

/// Returns the skill in whose folder the file is.
fn owner_of<'a>(file: &Path, skills: &'a [Skill]) -> Option<&'a Skill> {
    let inside = |file: &Path, real: fn(&Path) -> Option<PathBuf>| {
        let holds =
            |skill: &&Skill| skill.folder().and_then(real).is_some_and(|folder| file.starts_with(folder));
        skills.iter().filter(|skill| !skill.is_command()).filter(holds).max_by_key(|skill| skill.folder())
    };
    inside(file, |folder| Some(folder.into()))
        .or_else(|| inside(&dunce::canonicalize(file).ok()?, |folder| dunce::canonicalize(folder).ok()))
}

fn read(path: &Path) -> Result<Vec<Request>, Failure> {
    let bad = |place: String, cause: &dyn Display| {
        Failure::new(ErrorKind::InvalidInput, format!("{}{place}: {cause}", path.display()))
    };
    let invalid = |fault: Invalid| {
        let failure = bad(format!(":{}", fault.line), &fault.message);
        failure.with_hint(format!("write a list of requests, as in {EXAMPLE}"))
    };
    let file = match JsonFile::read(path, MAX_FILE_BYTES) {
        Ok(Some(file)) => file,
        Ok(None) => return Err(bad(String::new(), &"there is no such file")),
        Err(ReadError::Unreadable(cause)) => return Err(bad(String::new(), &cause)),
        Err(ReadError::Invalid(fault)) => return Err(invalid(fault)),
    };
    let requests: Vec<AnyCase<Request>> = file.parse(file.root()).map_err(invalid)?;
    Ok(requests.into_iter().map(|AnyCase(request)| request).collect())
}

fn required_boolean<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    deserialize_boolean(deserializer)?.ok_or_else(|| serde::de::Error::custom("expected true or false"))
}

impl Trial {
    async fn run(session: &Session, skill: &Skill, Request { query, should_trigger, .. }: Request) -> Self {
        let ranked = session.search(Caller::Model, &query, RANKS_REPORTED).await;
        let found = (1..).zip(&ranked).find(|(_, hit)| hit.skill.name() == skill.name());
        let suggested: Vec<String> =
            session.suggest(&query).await.iter().map(|hit| hit.skill.name().into()).collect();
        Self {
            passed: suggested.iter().any(|name| name == skill.name()) == should_trigger,
            skill: skill.name().into(),
            rank: found.map(|(rank, _)| rank),
            score: found.map(|(_, hit)| hit.score),
            query,
            should_trigger,
            suggested,
        }
    }

    fn explain(&self) -> String {
        let place = match self.rank.zip(self.score) {
            Some((rank, score)) => format!("it ranks {rank} with {score:.2}"),
            None => format!("it is not among the first {RANKS_REPORTED}"),
        };
        let suggested = if self.suggested.is_empty() { "nothing".into() } else { self.suggested.join(", ") };
        let expected = if self.should_trigger { "should" } else { "should not" };
        format!("\"{}\" {expected} find it: {place}, and the request finds {suggested}", self.query)
    }
}

fn print(trials: &[Trial], failed: usize, out: &mut dyn Write) -> io::Result<()> {
    let mut table = Table::default();
    for trial in trials.iter().filter(|trial| !trial.passed) {
        table.whole_row([
            (style::ERROR, "failed"),
            (style::NAME, &trial.skill),
            (style::PLAIN, &trial.explain()),
        ]);
    }
    table.write(out)?;
    writeln!(out, "{} of {} passed", trials.len() - failed, count(trials.len(), "request"))
}

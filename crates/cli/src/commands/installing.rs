//! `skillrack add`, `install`, `update` and `remove`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Args, ValueHint};
use serde_json::json;
use skillrack::ErrorKind;
use skillrack_install::{Folders, Installer, Offer, Plan};

use crate::app::App;
use crate::failure::{Failure, Outcome};
use crate::output::{self, count, one_line};
use crate::{question, worker};

#[derive(Args)]
pub struct Add {
    /// OWNER/REPO, a git URL, a GitHub tree URL or a folder, each perhaps with #REF
    #[arg(value_hint = ValueHint::DirPath)]
    source: String,
    /// Install this skill, given by its name or its path in the source
    #[arg(short, long = "skill", value_name = "NAME")]
    skills: Vec<String>,
    /// Install every skill of the source
    #[arg(long, conflicts_with = "skills")]
    all: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Install {
    /// Change nothing, and exit with 1 if the folders differ from the lock
    #[arg(long, conflicts_with_all = ["force", "dry_run"])]
    check: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Update {
    /// The skills [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Remove {
    /// The skills
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    target: Target,
}

#[derive(Args, Clone, Copy)]
struct Consent {
    /// Agree without being asked
    #[arg(short, long)]
    yes: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args, Clone, Copy)]
struct Target {
    /// Use your own folders and lock, for every project
    #[arg(short, long)]
    global: bool,
    /// Overwrite local edits, and skills that skillrack did not install
    #[arg(long)]
    force: bool,
}

impl Add {
    pub async fn run(self, app: &App) -> Outcome {
        let (source, cwd) = (self.source.clone(), app.options.cwd());
        let offer = self.target.with_installer(app, move |installer| installer.offer(&source, &cwd)).await?;
        let chosen = self.choose(&offer).await?;
        let plan = self.target.with_installer(app, move |installer| installer.add(&offer, &chosen)).await?;
        self.consent.carry_out(app, plan).await
    }

    async fn choose(&self, offer: &Offer) -> Result<Vec<String>, Failure> {
        let named: Vec<_> = offer.named.iter().chain(&self.skills).cloned().collect();
        let all: Vec<_> = offer.skills.iter().map(|skill| skill.path.clone()).collect();
        if !named.is_empty() {
            return Ok(named);
        } else if self.all || all.len() == 1 {
            return Ok(all);
        } else if !question::is_attended() {
            let names: Vec<_> = offer.skills.iter().map(|skill| skill.name.as_str()).collect();
            let message = format!("the source has {}: {}", count(names.len(), "skill"), names.join(", "));
            let failure = Failure::new(ErrorKind::InvalidInput, message);
            return Err(failure.with_hint("choose with --skill NAME, or pass --all"));
        }
        let width = offer.skills.iter().map(|skill| skill.name.chars().count()).max().unwrap_or(0);
        for (number, skill) in (1..).zip(&offer.skills) {
            let line = one_line(&format!("{number:>3}  {:width$}  {}", skill.name, skill.description));
            writeln!(
                io::stderr(),
                "{}",
                output::cut(&line, output::stderr_width().unwrap_or(usize::MAX).max(20))
            )?;
        }
        loop {
            let answer = question::ask("Which skills? Give numbers or names, or `all`: ").await?;
            let find = |word: &str| match word.parse::<usize>() {
                Ok(number) => all.get(number.checked_sub(1)?).cloned(),
                Err(_) => {
                    offer.skills.iter().find(|skill| skill.name == word).map(|skill| skill.path.clone())
                }
            };
            match answer
                .split([' ', ','])
                .filter(|word| !word.is_empty())
                .map(find)
                .collect::<Option<Vec<_>>>()
            {
                _ if answer.eq_ignore_ascii_case("all") => return Ok(all),
                Some(chosen) if chosen.is_empty() => return Err(declined()),
                Some(chosen) => return Ok(chosen),
                None => output::note(&format!("the numbers run from 1 to {}", all.len())),
            }
        }
    }
}

impl Install {
    pub async fn run(self, app: &App) -> Outcome {
        if !self.check {
            let plan = self.target.with_installer(app, |installer| installer.install()).await?;
            return self.consent.carry_out(app, plan).await;
        }
        let differences = self.target.with_installer(app, |installer| installer.differences()).await?;
        let printed = if app.options.json {
            let rows = differences.iter().map(|(name, it)| json!({ "name": name, "state": it.as_str() }));
            output::json(&json!({ "differences": rows.collect::<Vec<_>>() }))
        } else if differences.is_empty() {
            output::page(|out| writeln!(out, "The folders match the lock"))
        } else {
            output::page(|out| {
                differences
                    .iter()
                    .try_for_each(|(name, it)| writeln!(out, "{:9}{}", it.as_str(), one_line(name)))
            })
        };
        output::despite_closed_pipe(printed)?;
        Ok(if differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl Update {
    pub async fn run(self, app: &App) -> Outcome {
        let names = self.names;
        let plan = self.target.with_installer(app, move |installer| installer.update(&names)).await?;
        self.consent.carry_out(app, plan).await
    }
}

impl Remove {
    pub async fn run(self, app: &App) -> Outcome {
        let names = self.names;
        let plan = self.target.with_installer(app, move |installer| installer.remove(&names)).await?;
        self.consent.carry_out(app, plan).await
    }
}

impl Target {
    async fn with_installer<T: Send + 'static>(
        self,
        app: &App,
        work: impl FnOnce(&Installer<'_>) -> skillrack_install::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let folders = if self.global {
            app.options.user_folders()?
        } else {
            Folders::of_project(&app.options.project_root()?)
        };
        worker::run(&app.spinner, move |watcher| work(&Installer::open(folders, self.force, watcher)?)).await
    }
}

impl Consent {
    async fn carry_out(self, app: &App, mut plan: Plan) -> Outcome {
        let must_ask = plan.needs_consent && !self.yes && !self.dry_run;
        if must_ask && question::is_attended() {
            // The review goes where the question does, so that nobody agrees to what went into a pipe.
            output::plan::reviews(&mut anstream::stderr(), &plan)?;
        } else if !app.options.json {
            output::despite_closed_pipe(output::page(|out| output::plan::reviews(out, &plan)))?;
        }
        if !app.options.json {
            plan.notes.iter().for_each(|note| output::note(note));
            plan.failures.iter().for_each(|failure| _ = Failure::from(failure.clone()).report(false));
        }
        if must_ask && !question::is_attended() {
            let failure = Failure::new(ErrorKind::PermissionRequired, "there is no terminal to ask at");
            return Err(failure.with_hint("read what --dry-run shows, then pass --yes"));
        }
        let question = format!("Install {}? [y/N] ", count(plan.changes.len(), "skill"));
        if must_ask && !question::is_yes(&question::ask(&question).await?) {
            return Err(declined());
        }
        if !self.dry_run {
            plan = worker::run(&app.spinner, move |watcher| plan.apply(watcher).map(|()| plan)).await?;
        }
        output::despite_closed_pipe(match app.options.json {
            true => output::json(&output::plan::json(&plan, !self.dry_run)),
            false => output::page(|out| output::plan::summary(out, &plan, !self.dry_run)),
        })?;
        Ok(if plan.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn declined() -> Failure {
    Failure::new(ErrorKind::PermissionDenied, "nothing was installed")
}

//! `skillrack list`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Args;
use skillrack::{Diagnostic, Skill, Status};

use crate::app::App;
use crate::failure::Outcome;
use crate::output::{self, Table, style};

#[derive(Args)]
pub struct List {
    /// Also list dormant, shadowed and disabled skills
    #[arg(short, long)]
    all: bool,
}

impl List {
    pub async fn run(self, app: &App) -> Outcome {
        let session = app.whole_session().await?;
        let (mut skills, diagnostics) = (session.skills(), session.rack().diagnostics());
        let left_out: Vec<_> =
            skills.extract_if(.., |it| !self.all && it.status() != Status::Active).collect();
        if app.options.json {
            print_json(&skills, &diagnostics)?;
            // Freeing them would only delay the exit.
            std::mem::forget(skills);
            return Ok(ExitCode::SUCCESS);
        }
        output::page(|out| self.table(&skills).write(out))?;
        output::tell_diagnostics(&diagnostics);
        // An installed skill is found both in its folder and through its link, which is no news.
        let real_path = |skill: &Skill| dunce::canonicalize(skill.path()?).ok();
        let is_listed_anyway = |skill: &Skill| {
            let winner = session.skill(skill.name()).filter(|_| skill.status() == Status::Shadowed);
            winner.and_then(|it| real_path(&it)).is_some_and(|path| Some(path) == real_path(skill))
        };
        let inactive = left_out.iter().filter(|skill| !is_listed_anyway(skill)).count();
        if skills.is_empty() && left_out.is_empty() {
            output::note("no skills were found; `skillrack new NAME` starts one");
        } else if inactive > 0 {
            output::note(&format!("{inactive} not active; `--all` says why"));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn table(&self, skills: &[Skill]) -> Table {
        let mut table = Table::default();
        for skill in skills {
            let is_active = skill.status() == Status::Active;
            let text = if is_active { skill.header().description.clone() } else { skill.causes().join("; ") };
            let status = self
                .all
                .then_some((if is_active { style::GOOD } else { style::WARNING }, skill.status().as_str()));
            let cells = [(style::NAME, skill.name()), (style::DIM, skill.source())].into_iter().chain(status);
            let cells = cells.chain([(style::PLAIN, &*text)]);
            if is_active { table.row(cells) } else { table.whole_row(cells) }
        }
        table
    }
}

fn print_json(skills: &[Skill], diagnostics: &[Diagnostic]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(b"{\"skills\":")?;
    output::long_array(&mut out, skills, |buffer, skill| serde_json::to_writer(buffer, skill))?;
    writeln!(out, ",\"diagnostics\":{}}}", serde_json::json!(diagnostics))
}

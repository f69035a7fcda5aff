//! `skillrack trust`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueHint};
use serde_json::json;
use skillrack::{TrustStore, project_root};

use crate::app::App;
use crate::failure::Outcome;
use crate::output::{self, one_line};

#[derive(Args)]
pub struct Trust {
    /// The folder, with all below it [default: this git repository, or else this folder]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: Option<PathBuf>,
    /// Stop trusting the folder
    #[arg(long)]
    revoke: bool,
    /// List the trusted folders
    #[arg(long, conflicts_with_all = ["folder", "revoke"])]
    list: bool,
}

impl Trust {
    pub fn run(self, app: &App) -> Outcome {
        let store = TrustStore::of(&app.options.environment())?;
        let cwd = app.options.cwd();
        let cwd = dunce::canonicalize(&cwd).unwrap_or(cwd);
        let folder = self.folder.map_or_else(|| project_root(&cwd).to_owned(), |folder| cwd.join(folder));
        let folder = dunce::canonicalize(&folder).unwrap_or(folder);
        let done = match (self.list, self.revoke) {
            (true, _) => None,
            (_, true) if store.distrust(&folder)? => Some("No longer trusted"),
            (_, true) => Some("Was not on the list"),
            (_, false) => store.trust(&folder).map(|_| Some("Trusted"))?,
        };
        let folders = store.folders()?;
        let texts: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
        match done {
            _ if app.options.json => output::json(&json!({ "folders": texts }))?,
            Some(done) => {
                output::page(|out| writeln!(out, "{done}: {}", one_line(&folder.to_string_lossy())))?
            }
            None => {
                output::page(|out| texts.iter().try_for_each(|text| writeln!(out, "{}", one_line(text))))?
            }
        }
        if let Some(parent) = folders.iter().find(|parent| self.revoke && folder.starts_with(parent)) {
            output::note(&format!("it is still trusted as part of {}", parent.display()));
        }
        Ok(ExitCode::SUCCESS)
    }
}

//! `skillrack new`.

use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use skillrack::ErrorKind;
use skillrack_check::{StarterError, starter};
use skillrack_install::{Created, Folders};

use crate::app::App;
use crate::failure::{Failure, Outcome};
use crate::output::{self, short_path};

#[derive(Args)]
pub struct New {
    /// The skill's name: a-z, 0-9 and single hyphens
    name: String,
    /// Put it in your own folder, for every project
    #[arg(long)]
    user: bool,
    /// What the skill does and when to use it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
}

impl New {
    pub fn run(self, app: &App) -> Outcome {
        let text = starter(&self.name, self.description.as_deref()).map_err(|fault| refusal(&fault))?;
        let folders = match self.user {
            true => app.options.user_folders()?,
            false => Folders::of_project(&app.options.existing_cwd()?),
        };
        let Created { file, link, .. } =
            folders.create(&self.name, &text).map_err(|error| match error.kind {
                skillrack_install::ErrorKind::NameTaken => {
                    Failure::new(ErrorKind::InvalidName, error.message)
                        .with_hint("edit what is there, or choose another name")
                }
                _ => error.into(),
            })?;
        if app.options.json {
            let link = link.as_ref().map(|link| link.to_string_lossy());
            output::json(&json!({ "name": self.name, "path": file.to_string_lossy(), "link": link }))?;
            return Ok(ExitCode::SUCCESS);
        }
        output::page(|out| writeln!(out, "Created {}", short_path(&file)))?;
        if let Some(copy) = link.filter(|link| !link.is_symlink()) {
            output::note(&format!(
                "Claude Code reads a copy, {}, since no link can be made",
                short_path(&copy)
            ));
        }
        output::note(&format!("edit it, then try `skillrack check` and `skillrack run {}`", self.name));
        Ok(ExitCode::SUCCESS)
    }
}

fn refusal(fault: &StarterError) -> Failure {
    match fault {
        StarterError::Name { suggestion, .. } => Failure::new(ErrorKind::InvalidName, fault.to_string())
            .with_hint(
                suggestion
                    .as_ref()
                    .map_or("use a name such as `release-notes`".into(), |name| format!("try `{name}`")),
            ),
        _ => Failure::new(ErrorKind::InvalidInput, fault.to_string()),
    }
}

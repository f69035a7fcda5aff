//! The commands, a file each.

mod check;
mod check_library;
pub mod completions;
mod fix;
mod installing;
mod list;
mod missing_skill;
mod new;
mod prompt;
mod run;
mod search;
mod semantic;
mod serve;
mod show;
mod skill_diagnostics;
mod sources;
mod triggers;
mod trust;
mod watch;

use clap::Subcommand;
pub use show::describe_hook;
use skillrack::{Rack, Severity};

use crate::app::App;
use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {
    /// List the active skills
    List(list::List),
    /// Show one skill, and why it is or is not in use
    Show(show::Show),
    /// Print the listing that a model gets
    Prompt(prompt::Prompt),
    /// Invoke a skill, and print its prompt or its agent's result
    Run(run::Run),
    /// Rank skills for a task
    Search(search::Search),
    /// Test that requests find the skills that they should
    Triggers(triggers::Triggers),
    /// Find faults in skills, plugins and source libraries
    Check(check::Check),
    /// List the sources, by priority
    Sources,
    /// Report changes until stopped
    Watch(watch::Watch),
    /// Serve the skills over MCP
    Serve(serve::Serve),
    /// Let a project's skills run commands, grant tools and add hooks
    Trust(trust::Trust),
    /// Start a skill
    New(new::New),
    /// Install skills from git or a folder, and pin them in skillrack.lock
    Add(installing::Add),
    /// Make the skill folders match skillrack.lock
    Install(installing::Install),
    /// Move installed skills to their newest commits
    Update(installing::Update),
    /// Take installed skills out
    Remove(installing::Remove),
    /// Print the script that completes commands and skill names
    Completions(completions::Completions),
}

impl Command {
    pub async fn run(self, app: &App) -> Outcome {
        match self {
            Self::List(command) => command.run(app).await,
            Self::Show(command) => command.run(app).await,
            Self::Prompt(command) => command.run(app).await,
            Self::Run(command) => command.run(app).await,
            Self::Search(command) => command.run(app).await,
            Self::Triggers(command) => command.run(app).await,
            Self::Check(command) => command.run(app).await,
            Self::Sources => sources::run(app).await,
            Self::Watch(command) => command.run(app).await,
            Self::Serve(command) => command.run(app).await,
            Self::Trust(command) => command.run(app),
            Self::New(command) => command.run(app),
            Self::Add(command) => command.run(app).await,
            Self::Install(command) => command.run(app).await,
            Self::Update(command) => command.run(app).await,
            Self::Remove(command) => command.run(app).await,
            Self::Completions(command) => command.run(),
        }
    }
}

/// Says what did not load, for commands whose result would otherwise lack it without a word.
fn tell_errors(rack: &Rack) {
    let mut errors = rack.diagnostics();
    errors.retain(|diagnostic| diagnostic.severity == Severity::Error);
    crate::output::tell_diagnostics(&errors);
}

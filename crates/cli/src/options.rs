//! The options of every command.

use std::path::PathBuf;

use clap::{ArgMatches, Args, FromArgMatches, ValueHint};
use skillrack::{Environment, ErrorKind, Rack, RackBuilder};
use skillrack_install::Folders;

use crate::failure::Failure;

use crate::own_program;
use crate::provider_argument::ProviderArgument;

// A doc comment here would replace each command's own description.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = Options::HEADING)]
pub struct Options {
    /// Work as if started in DIR
    #[arg(short = 'C', value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub cwd: Option<PathBuf>,
    /// Also load DIR/.claude/skills and commands, trusted
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub add_dir: Vec<PathBuf>,
    /// Also load this folder of skills, trusted
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub skills_dir: Vec<PathBuf>,
    /// Load a Claude Code plugin from a folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub plugin_dir: Vec<PathBuf>,
    /// Load a source library, trusted; FILE='{"key": "value"}' gives it options
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, value_parser = ProviderArgument::parser())]
    pub provider: Vec<ProviderArgument>,
    /// Load the MCP servers in a file like .mcp.json
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub mcp_config: Vec<PathBuf>,
    /// Use DIR as the managed folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub managed_dir: Option<PathBuf>,
    /// Also load the skills in .codex, .gemini, .opencode, .cursor and .github
    #[arg(long)]
    pub other_agents: bool,
    /// Load only bundled skills and what options name
    #[arg(long)]
    pub bare: bool,
    /// Leave a source out
    #[arg(long, value_name = "ID")]
    pub without: Vec<String>,
    /// Trust the project for this run
    #[arg(long)]
    pub trust: bool,
    /// Confine skills' commands and hooks: no network, and writes only in the project
    #[arg(long)]
    pub sandbox: bool,
    /// Add an allow rule, such as 'Bash(git log:*)'
    #[arg(long, value_name = "RULE")]
    pub allow: Vec<String>,
    /// Add a deny rule
    #[arg(long, value_name = "RULE")]
    pub deny: Vec<String>,
    /// Act as if this file had been read
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub touch: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Log to standard error
    #[arg(short, long)]
    pub verbose: bool,
}

impl Options {
    pub const HEADING: &str = "Options of every command";

    /// Takes the options from both sides of the command.
    pub fn of(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Self::from_arg_matches(matches)?;
        if let Some((_, after)) = matches.subcommand() {
            options.extend(Self::from_arg_matches(after)?);
        }
        Ok(options)
    }

    fn extend(&mut self, later: Self) {
        self.cwd = later.cwd.or(self.cwd.take());
        self.managed_dir = later.managed_dir.or(self.managed_dir.take());
        self.add_dir.extend(later.add_dir);
        self.skills_dir.extend(later.skills_dir);
        self.plugin_dir.extend(later.plugin_dir);
        self.provider.extend(later.provider);
        self.mcp_config.extend(later.mcp_config);
        self.without.extend(later.without);
        self.allow.extend(later.allow);
        self.deny.extend(later.deny);
        self.touch.extend(later.touch);
        self.other_agents |= later.other_agents;
        self.bare |= later.bare;
        self.trust |= later.trust;
        self.sandbox |= later.sandbox;
        self.json |= later.json;
        self.verbose |= later.verbose;
    }

    /// Returns the working directory, from which every relative path is taken.
    pub fn cwd(&self) -> PathBuf {
        let cwd = self.cwd.clone().unwrap_or_else(|| ".".into());
        std::path::absolute(&cwd).unwrap_or(cwd)
    }

    /// Returns the folder that has the project's lock, or would have it.
    pub fn project_root(&self) -> Result<PathBuf, Failure> {
        Ok(skillrack_install::project_root(&self.existing_cwd()?, home().as_deref()))
    }

    pub fn existing_cwd(&self) -> Result<PathBuf, Failure> {
        let cwd = self.cwd();
        let failure = Failure::new(ErrorKind::NotFound, format!("{} is not a folder", cwd.display()));
        if cwd.is_dir() { Ok(cwd) } else { Err(failure) }
    }

    pub fn user_folders(&self) -> Result<Folders, Failure> {
        let failure = Failure::new(ErrorKind::NotFound, "neither HOME nor CLAUDE_CONFIG_DIR is set");
        let claude_dir = self.cwd().join(self.environment().claude_dir().ok_or(failure)?);
        Ok(Folders::of_user(&self.cwd().join(home().as_ref().unwrap_or(&claude_dir)), &claude_dir))
    }

    pub fn environment(&self) -> Environment {
        match &self.managed_dir {
            Some(folder) => Environment::of_process().managed_dir(self.cwd().join(folder)),
            None => Environment::of_process(),
        }
    }

    pub fn rack_builder(&self) -> RackBuilder {
        let mut builder =
            Rack::builder(self.cwd()).standard_sources().environment(self.environment()).search_cache(true);
        builder = self.add_dir.iter().fold(builder, RackBuilder::add_dir);
        builder = self.skills_dir.iter().fold(builder, RackBuilder::skills_dir);
        builder = self.plugin_dir.iter().fold(builder, RackBuilder::plugin_dir);
        builder = self.provider.iter().map(ProviderArgument::mount).fold(builder, RackBuilder::mount);
        builder = builder.isolate_libraries(true);
        if let Ok(program) = own_program::path() {
            builder = builder.isolation_program(program);
        }
        builder = self.mcp_config.iter().fold(builder, RackBuilder::mcp_config);
        builder = self.without.iter().fold(builder, RackBuilder::without);
        builder = self.allow.iter().fold(builder, RackBuilder::allow);
        builder = self.deny.iter().fold(builder, RackBuilder::deny);
        if self.other_agents {
            builder = builder.other_agents();
        }
        builder = if self.sandbox { builder.sandbox(skillrack::Sandbox::project()) } else { builder };
        builder = if self.bare { builder.bare() } else { builder };
        if self.trust { builder.trust_project() } else { builder }
    }
}

fn home() -> Option<PathBuf> {
    ["HOME", "USERPROFILE"]
        .iter()
        .filter_map(std::env::var_os)
        .find(|value| !value.is_empty())
        .map(Into::into)
}

//! The source of the skills that an administrator installs for everyone on a machine.

use std::path::PathBuf;

use serde::Deserialize;
use skillrack_discovery::{Outcome, Scanner, read_document};
use skillrack_sdk::{Context, Description, Document, Error, Listing, Provider, Result, SkillSource};

/// Lists `.claude/skills` and `.claude/commands` in the folder that the option `dir` names.
#[derive(Debug)]
pub struct ManagedSource {
    options: Options,
}

#[derive(Debug, Deserialize)]
struct Options {
    dir: Option<PathBuf>,
}

impl Provider for ManagedSource {
    fn describe() -> Description {
        Description::new("managed", env!("CARGO_PKG_VERSION"))
    }

    fn open(context: Context) -> Result<Self> {
        Ok(Self { options: context.options()? })
    }
}

impl SkillSource for ManagedSource {
    fn list(&self, listing: &Listing<'_>) -> Result<()> {
        let Some(dir) = &self.options.dir else { return Ok(()) };
        let claude_dir = dir.join(".claude");
        let mut scanner = Scanner::new(listing).in_agents_folders();
        // An empty listing in place of an error would let other skills take the administrator's names.
        for outcome in
            [scanner.skills(&claude_dir.join("skills")), scanner.commands(&claude_dir.join("commands"))]
        {
            if let Outcome::Unreadable(cause) = outcome {
                return Err(Error::unavailable(cause));
            }
        }
        Ok(())
    }

    fn get(&self, key: &str) -> Result<Document> {
        read_document(key)
    }
}

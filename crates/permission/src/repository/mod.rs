//! Whether git, started in some folder, would run a program that the repository there names.

mod inspect;
mod settings;

pub(crate) use self::inspect::inspect;

/// What a git repository can make git do that its user never asked for.
///
/// The default has nothing of the kind, and also stands for a folder that is in no repository.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RepositoryRisks {
    /// The first risk that a command such as `git status` runs.
    on_reading: Option<String>,
    /// The first risk that any git command runs.
    on_any_use: Option<String>,
}

/// How much git must do for a setting or a hook to take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GitUse {
    Reading,
    /// Committing, fetching, or anything that is not known to only read.
    Changing,
}

impl RepositoryRisks {
    /// Whether even a command such as `git status` could run a program that the repository names.
    pub fn affect_reading(&self) -> bool {
        self.on_reading.is_some()
    }

    fn add(&mut self, least_use: GitUse, risk: String) {
        if least_use == GitUse::Reading {
            self.on_reading.get_or_insert_with(|| risk.clone());
        }
        self.on_any_use.get_or_insert(risk);
    }

    pub(crate) fn of(&self, git_use: GitUse) -> Option<&str> {
        match git_use {
            GitUse::Reading => self.on_reading.as_deref(),
            GitUse::Changing => self.on_any_use.as_deref(),
        }
    }
}

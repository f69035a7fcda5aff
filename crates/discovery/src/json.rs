//! JSON files, with faults as problems that name the file and the line.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillrack_json::{Invalid, JsonPart, ReadError};
use skillrack_sdk::Problem;

use crate::problem;

/// The largest manifest, marketplace or install record that is read.
pub const MAX_JSON_BYTES: u64 = 8 << 20;

/// A manifest, marketplace or install record.
#[derive(Debug)]
pub struct JsonFile {
    path: PathBuf,
    contents: skillrack_json::JsonFile,
}

impl JsonFile {
    /// Reads a file, or returns `None` if there is none.
    pub fn read(path: &Path) -> Result<Option<Self>, Problem> {
        match skillrack_json::JsonFile::read(path, MAX_JSON_BYTES) {
            Ok(contents) => Ok(contents.map(|contents| Self { path: path.to_owned(), contents })),
            Err(ReadError::Invalid(fault)) => Err(invalid(path, fault)),
            Err(ReadError::Unreadable(error)) if path.is_symlink() && !path.exists() => {
                Err(problem::broken_link(path, &error))
            }
            Err(ReadError::Unreadable(error)) => Err(problem::unreadable_file(path, &error)),
        }
    }

    /// Returns the file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Parses the whole file. A struct's keys match whatever their case and separators.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Problem> {
        self.parse_part(self.root())
    }

    /// Parses a part that [`parse`](Self::parse) gave.
    pub fn parse_part<'a, T: Deserialize<'a>>(&'a self, part: JsonPart<'a>) -> Result<T, Problem> {
        self.contents.parse(part).map_err(|fault| invalid(&self.path, fault))
    }

    pub(crate) fn root(&self) -> JsonPart<'_> {
        self.contents.root()
    }

    /// Fails if a key stands twice in one object, anywhere below these keys of `part`.
    pub(crate) fn refuse_repeats(&self, part: JsonPart<'_>, keys: &[&str]) -> Result<(), Problem> {
        match self.contents.repeated_keys(part, keys, &[]).into_iter().next() {
            Some(repeat) => Err(invalid(&self.path, repeat.fault)),
            None => Ok(()),
        }
    }
}

fn invalid(path: &Path, fault: Invalid) -> Problem {
    let mut problem = Problem::error("invalid-json", fault.message).at(path).on_line(fault.line);
    problem.hint = fault.hint.map(Into::into);
    problem
}

//! Which servers there are: the `servers` option over the `.mcp.json` files.

mod entry;
mod file;
mod policy;
mod variables;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde_json::Value;
use skillrack_sdk::Problem;

pub(crate) use self::entry::{Endpoint, Fallbacks, Program, Spec, Transport};
pub(crate) use self::policy::Policy;
use crate::limits::MAX_SERVERS;
use crate::options::Options;

/// The servers as configured at one moment.
#[derive(Default)]
pub(crate) struct Configuration {
    pub(crate) servers: BTreeMap<String, Spec>,
    pub(crate) problems: Vec<Problem>,
}

/// An entry as written, and where.
#[derive(Clone)]
struct Declaration {
    label: String,
    entry: Value,
    line: Option<u32>,
}

/// Reads the configuration again and again.
#[derive(Default)]
pub(crate) struct ConfigReader {
    /// A file that is broken in mid-edit keeps its servers until it can be read again.
    last_good: BTreeMap<PathBuf, Vec<Declaration>>,
}

impl ConfigReader {
    pub(crate) fn read(&mut self, options: &Options) -> Configuration {
        let mut configuration = Configuration::default();
        for file in &options.files {
            match file::read(file) {
                Ok((declarations, repeats)) => {
                    self.last_good.insert(file.path.clone(), declarations);
                    configuration.problems.extend(repeats.into_iter().map(|problem| problem.at(&file.path)));
                }
                Err(problem) => configuration.problems.push(problem.at(&file.path)),
            }
        }

        // Which are past the limit must not depend on the order of a map.
        let given = BTreeMap::from_iter(&options.servers).into_iter();
        let given = Vec::from_iter(given.map(|(label, entry)| Declaration {
            label: label.clone(),
            entry: entry.clone(),
            line: None,
        }));
        let in_files =
            options.files.iter().filter_map(|file| Some((Some(&file.path), self.last_good.get(&file.path)?)));
        // A faulty entry still takes its label: the one that it overrides must not run in its place.
        let mut taken = HashSet::new();
        for (path, declarations) in [(None, &given)].into_iter().chain(in_files) {
            let mut report = |mut problem: Problem, line| {
                (problem.path, problem.line) = (path.cloned(), line);
                configuration.problems.push(problem);
            };
            if let Some(first_over) = declarations.get(MAX_SERVERS) {
                let message = format!("only the first {MAX_SERVERS} MCP servers are used");
                report(Problem::error("mcp-bad-config", message), first_over.line);
            }
            for Declaration { label, entry, line } in declarations.iter().take(MAX_SERVERS) {
                if taken.insert(label) {
                    let (spec, problems) = entry::read(label, entry, path.map(PathBuf::as_path), options);
                    configuration.servers.extend(spec.map(|spec| (label.clone(), spec)));
                    problems.into_iter().for_each(|problem| report(problem.about_namespace(label), *line));
                }
            }
        }
        configuration
    }
}

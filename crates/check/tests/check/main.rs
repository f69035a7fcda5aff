//! The lints, on real files and through a real rack.
#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

mod body;
mod commands;
mod fix;
mod header;
mod paths;
mod risks;
mod starter;

use std::fs;
use std::path::PathBuf;

use skillrack::{Diagnostic, Environment, Rack};
use skillrack_check::{Finding, check_paths};

const SKILL: &str = "demo/SKILL.md";

/// A temporary folder, with the home folder inside it.
struct Tree {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Tree {
    fn of(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let tree = Self { root: dunce::canonicalize(folder.path()).unwrap(), _folder: folder };
        files.iter().for_each(|(path, text)| tree.write(path, text));
        tree
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn findings(&self, paths: &[&str]) -> Vec<Finding> {
        let environment = Environment::empty().var("HOME", self.root.join("home").to_string_lossy());
        let paths: Vec<_> = paths.iter().map(|path| self.root.join(path)).collect();
        let check = check_paths(&paths, |cwd| Rack::builder(cwd).environment(environment.clone()));
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(check)
            .unwrap()
            .findings
    }

    /// Returns `file code` for each finding.
    fn places(&self, paths: &[&str]) -> Vec<String> {
        let place = |Finding { diagnostic, .. }| {
            let file = diagnostic.path.as_ref().unwrap().strip_prefix(&self.root).unwrap();
            format!("{} {}", file.to_string_lossy().replace('\\', "/"), diagnostic.code)
        };
        self.findings(paths).into_iter().map(place).collect()
    }
}

/// A skill whose `header` starts on line 4.
fn text(name: &str, header: &str, body: &str) -> String {
    let header = if header.is_empty() { String::new() } else { format!("{header}\n") };
    format!("---\nname: {name}\ndescription: A test skill.\n{header}---\n{body}\n")
}

fn check_text(text: &str) -> Vec<Diagnostic> {
    Tree::of(&[(SKILL, text)]).findings(&["demo"]).into_iter().map(|finding| finding.diagnostic).collect()
}

fn check(header: &str, body: &str) -> Vec<Diagnostic> {
    check_text(&text("demo", header, body))
}

/// Returns `code:line` for each.
fn codes(diagnostics: &[Diagnostic]) -> String {
    let codes = diagnostics.iter().map(|it| format!("{}:{}", it.code, it.line.unwrap_or(0)));
    codes.collect::<Vec<_>>().join(" ")
}

fn hint(diagnostics: &[Diagnostic]) -> &str {
    assert_eq!(diagnostics.len(), 1, "{diagnostics:#?}");
    diagnostics[0].hint.as_deref().unwrap()
}

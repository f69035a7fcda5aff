//! `add`, `install`, `update` and `remove`, on real repositories.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic, reason = "a failure here is a failed test")]

mod adopting;
#[cfg(target_os = "linux")]
mod interruptions;
#[cfg(feature = "peer-tests")]
mod peers;
mod pinning;
mod refusals;
mod sources;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use skillrack_tests::{Finished, Sandbox};

/// A project, and beside it the repository `kit`, which git takes for `acme/kit` on GitHub.
struct Team(Sandbox);

impl Team {
    /// The repository has the skills `notes` and `review`, which has a script.
    fn new() -> Self {
        let team = Self(Sandbox::new());
        let url = format!("file://{}/", team.0.path("").display());
        let spellings = "insteadOf = https://github.com/acme/\ninsteadOf = https://ada:s3cret@example.test/";
        team.0.set_up_git(&format!("[url \"{url}\"]\n{spellings}\n"));
        team.skill("kit/skills/notes", "", "Take notes.");
        team.skill("kit/skills/review", "", "Review it.");
        team.0.write("kit/skills/review/scripts/run.sh", "#!/bin/sh\necho one\n");
        team.shell("git init -q && git init -q ../kit");
        team.commit();
        team
    }

    /// Both skills are installed.
    fn installed() -> Self {
        let team = Self::new();
        team.ok("add acme/kit --all --yes");
        team
    }

    fn skill(&self, folder: &str, header: &str, body: &str) {
        let name = folder.rsplit('/').next().unwrap();
        self.0.write(
            format!("{folder}/SKILL.md"),
            format!("---\nname: {name}\ndescription: The {name} skill.\n{header}---\n{body}\n"),
        );
    }

    fn commit(&self) -> String {
        self.shell("cd ../kit && git add -A && git commit -qm change && git rev-parse HEAD")
    }

    /// Runs shell in the project, and returns what it printed.
    #[track_caller]
    fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).env_clear().envs(self.0.variables()).env("GIT_CONFIG_NOSYSTEM", "1");
        let done = Finished::of(shell.current_dir(self.0.path("project")));
        assert_eq!(done.code, Some(0), "{script}: {done:?}");
        done.stdout.trim().to_owned()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.0.command();
        command.args(line.split(' ')).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_ALLOW_PROTOCOL", "file:git");
        command
    }

    fn run(&self, line: &str) -> Finished {
        Finished::of(&mut self.command(line))
    }

    #[track_caller]
    fn ok(&self, line: &str) -> Finished {
        let done = self.run(line);
        assert_eq!(done.code, Some(0), "{line}: {done:?}");
        done
    }

    /// Returns the error's kind and message, having seen that the command changed nothing.
    #[track_caller]
    fn refused(&self, line: &str) -> (String, String) {
        let before = self.state();
        let done = self.run(&format!("{line} --json"));
        assert!(done.code != Some(0) && self.state() == before, "{line}: {done:?}");
        let error = &done.json()["error"];
        ["kind", "message"]
            .map(|field| error[field].as_str().unwrap_or_else(|| panic!("{done:?}")).to_owned())
            .into()
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path("project").join(path)).unwrap()
    }

    fn entries(&self) -> Vec<Value> {
        let text = self.read("skillrack.lock");
        text.lines().skip(1).filter(|it| !it.is_empty()).map(|it| serde_json::from_str(it).unwrap()).collect()
    }

    fn names(&self) -> Vec<String> {
        self.entries().iter().map(|entry| entry["name"].as_str().unwrap().to_owned()).collect()
    }

    /// All of the project that git would see.
    fn state(&self) -> Files {
        let mut files = files(&self.0.path("project"));
        files.retain(|path, _| !path.starts_with(".git/") && !path.starts_with(".agents/.skillrack/"));
        files
    }
}

/// Each file's kind and text, by its path.
type Files = BTreeMap<String, (&'static str, String)>;

fn files(folder: &Path) -> Files {
    let mut found = Files::new();
    for entry in folder.read_dir().into_iter().flatten().map(Result::unwrap) {
        let (name, path, metadata) =
            (entry.file_name().into_string().unwrap(), entry.path(), entry.metadata().unwrap());
        if metadata.is_dir() {
            found.extend(files(&path).into_iter().map(|(below, file)| (format!("{name}/{below}"), file)));
        } else if let Ok(target) = fs::read_link(&path) {
            found.insert(name, ("link", target.display().to_string()));
        } else {
            let kind = if metadata.permissions().mode() & 0o100 == 0 { "file" } else { "program" };
            found.insert(name, (kind, fs::read(path).unwrap().escape_ascii().to_string()));
        }
    }
    found
}

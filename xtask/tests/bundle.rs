//! `cargo xtask bundle`, through the real compiler and the real loader.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use skillrack_loader::testing;
use skillrack_sdk::{Collected, Context, FileInfo, MAX_SKILL_BYTES, SkillSource};
use tempfile::TempDir;

const SKILL: &str = "---\ndescription: Ships a release.\n---\nRun [the script](bin/ship.sh).\n";

/// A scratch folder to run xtask on.
struct Scratch(TempDir);

struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Scratch {
    fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    /// Runs `bundle --debug`. A leading `@` makes an argument a path in this folder.
    fn bundle(&self, args: &[&str]) -> Outcome {
        let args = args.iter().map(|arg| arg.strip_prefix('@').map_or(arg.into(), |it| self.path(it)));
        let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
        let output = xtask.args(["bundle", "--debug"]).args(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Outcome {
    /// Loads the library whose path was printed last, and holds it to the contract.
    #[track_caller]
    fn open(&self, id: &str) -> std::sync::Arc<dyn SkillSource> {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        let library = testing::load(Path::new(self.stdout.lines().last().unwrap()));
        assert_eq!(library.description().id, id);
        testing::check(&library, Context::new("{}"));
        library.open(Context::new("{}")).unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, code: i32, complaints: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(code), ""), "{}", self.stderr);
        for complaint in complaints {
            assert!(self.stderr.contains(complaint), "no {complaint:?} in:\n{}", self.stderr);
        }
    }
}

fn names(source: &dyn SkillSource) -> Vec<String> {
    let entries = Collected::gather(|listing| source.list(listing)).unwrap().entries;
    entries.into_iter().map(|entry| entry.name).collect()
}

#[test]
fn a_vendors_library_loads_beside_the_standard_one_and_follows_its_folder() {
    let scratch = Scratch::with(&[
        ("Acme Skills/README.md", "About"),
        ("Acme Skills/ops/ship/skill.md", SKILL),
        ("Acme Skills/ops/ship/bin/ship.sh", "#!/bin/sh\n"),
        ("Acme Skills/ops/ship/.env", "TOKEN=never-embedded"),
    ]);
    let first = scratch.bundle(&["--from", "@Acme Skills", "--out", "@first.so"]);
    let vendor = first.open("acme-skills");
    let built = scratch.bundle(&["--out", "@standard.so"]);
    let standard = built.open("bundled");
    assert!(!built.stderr.contains("warning[") && !built.stderr.contains("hint["), "{}", built.stderr);

    assert_eq!(names(&*vendor), ["ship"]);
    assert!(names(&*standard).contains(&"verify".to_owned()));
    assert_eq!(vendor.files("ship").unwrap(), [FileInfo::new("bin/ship.sh", 10).with_executable(true)]);
    assert_eq!(vendor.read_file("ship", "", "bin/ship.sh").unwrap(), b"#!/bin/sh\n");
    assert!(first.stdout.contains("10  ship/bin/ship.sh\n"), "{}", first.stdout);
    assert_eq!(first.stderr.matches("hint[left-out]").count(), 2, "{}", first.stderr);
    let library = String::from_utf8_lossy(&fs::read(scratch.path("first.so")).unwrap()).into_owned();
    assert!(library.contains("Ships a release") && !library.contains("never-embedded"));

    scratch.write("Acme Skills/ops/ship/bin/ship.sh", "edited");
    scratch.write("Acme Skills/added/SKILL.md", SKILL);
    let second = scratch.bundle(&["--from", "@Acme Skills", "--out", "@second.so"]);
    let rebuilt = second.open("acme-skills");
    assert_eq!(names(&*rebuilt), ["added", "ship"]);
    assert_eq!(rebuilt.read_file("ship", "", "bin/ship.sh").unwrap(), b"edited");
    assert_ne!(rebuilt.get("ship").unwrap().revision, vendor.get("ship").unwrap().revision);
    assert!(second.stderr.contains("SKILL.md:4: \"bin/ship.sh\" is not one of"), "{}", second.stderr);
}

#[cfg(unix)]
#[test]
fn a_vendor_gives_a_version_a_namespace_and_a_target_and_keeps_executable_bits() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::with(&[
        ("tools/ship/SKILL.md", SKILL),
        ("tools/ship/bin/ship.sh", "no first line"),
        ("tools/ship/notes.md", ""),
    ]);
    fs::set_permissions(scratch.path("tools/ship/bin/ship.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let host =
        String::from_utf8(Command::new("rustc").args(["--print", "host-tuple"]).output().unwrap().stdout);
    let host = host.unwrap().trim().to_owned();
    let built =
        scratch.bundle(&["--from", "@tools", "--version=2.5.0-rc.1", "--namespace=acme", "--target", &host]);
    let source = built.open("tools");

    let path = Path::new(built.stdout.lines().last().unwrap());
    assert!(path.parent().unwrap().ends_with(&host), "{path:?}");
    assert_eq!(testing::load(path).description().version, "2.5.0-rc.1");
    let entries = Collected::gather(|listing| source.list(listing)).unwrap().entries;
    assert_eq!(entries[0].namespace.as_deref(), Some("acme"));
    let wanted = [FileInfo::new("bin/ship.sh", 13).with_executable(true), FileInfo::new("notes.md", 0)];
    assert_eq!(source.files("ship").unwrap(), wanted);
}

#[test]
fn every_error_is_reported_and_nothing_is_built() {
    let scratch = Scratch::with(&[
        ("acme/unclosed/SKILL.md", "---\ndescription: Never closed.\n"),
        ("acme/a/twin/SKILL.md", SKILL),
        ("acme/b/twin/SKILL.md", SKILL),
        ("acme/huge/SKILL.md", SKILL),
    ]);
    let huge = fs::File::options().write(true).open(scratch.path("acme/huge/SKILL.md")).unwrap();
    huge.set_len(MAX_SKILL_BYTES + 1).unwrap();
    let too_large = format!("larger than {MAX_SKILL_BYTES} bytes");
    let outcome = scratch.bundle(&["--from", "@acme", "--out", "@out.so"]);
    outcome.assert_refused(1, &["unclosed", "error[duplicate-name]", &too_large]);
    assert_eq!(outcome.stderr.matches("error[").count(), 3, "{}", outcome.stderr);
    assert!(!scratch.path("out.so").exists());
}

#[cfg(unix)]
#[test]
fn links_escaping_paths_and_fifos_are_refused() {
    let scratch = Scratch::with(&[("acme/a/SKILL.md", SKILL), ("acme/a/b\\..\\..\\up", "")]);
    std::os::unix::fs::symlink("SKILL.md", scratch.path("acme/a/alias")).unwrap();
    std::os::unix::fs::symlink("a", scratch.path("acme/linked")).unwrap();
    assert!(Command::new("mkfifo").arg(scratch.path("acme/a/pipe")).status().unwrap().success());
    let complaints = ["alias: a link", "linked: a link", "up: the path has a backslash", "error[not-a-file]"];
    scratch.bundle(&["--from", "@acme"]).assert_refused(1, &complaints);
}

#[test]
fn a_folder_without_skills_is_refused() {
    let scratch = Scratch::with(&[("acme/notes.md", "")]);
    scratch.bundle(&["--from", "@acme"]).assert_refused(1, &["has no folder with a SKILL.md"]);
    scratch.bundle(&["--from", "@missing"]).assert_refused(1, &["cannot read", "missing"]);
}

#[test]
fn wrong_usage_is_explained() {
    let scratch = Scratch::with(&[("bundled/a/SKILL.md", SKILL)]);
    for (args, complaint) in [
        (&["--from", "@bundled"][..], "belongs to a standard source"),
        (&["--from", "@bundled", "--id=../up"], "lower-case letters"),
        (&["--from", "@bundled", "--id", "acme-"], "inner hyphens"),
        (&["--id", "acme"], "--id needs --from"),
        (&["--version", "1.0.0"], "--version needs --from"),
        (&["--from", "@bundled", "--id=a", "--version=1.0"], "is not like 1.2.3"),
        (&["--from", "@bundled", "--id=a", "--namespace=a:b"], "the namespace"),
        (&["--from", "@bundled", "--id=a", "--target=../a-b"], "the target"),
        (&["--from"], "--from needs a value"),
        (&["--form", "x"], "unexpected argument `--form`"),
    ] {
        scratch.bundle(args).assert_refused(2, &[complaint, "Usage:"]);
    }
}

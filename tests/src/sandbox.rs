//! A home, a managed folder and a project of their own, and skillrack pointed at nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use skillrack::{Environment, Rack, RackBuilder, Start};
use tempfile::TempDir;

/// A temporary folder with `home`, `managed`, `project` and `tmp` in it.
pub struct Sandbox {
    root: PathBuf,
    _folder: TempDir,
}

/// How a run of the program ended.
#[derive(Debug)]
pub struct Finished {
    /// The exit code.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

/// Returns the release that `cargo xtask dist --debug` lays out.
pub fn dist() -> PathBuf {
    let test_binary = std::env::current_exe().unwrap();
    let folder = test_binary.ancestors().nth(3).unwrap().join("dist-debug");
    assert!(folder.is_dir(), "{} is missing: run the tests with `cargo xtask test`", folder.display());
    folder
}

/// Returns a `SKILL.md` with a description, these further header lines, and this body.
pub fn skill_text(header: &str, body: &str) -> String {
    let more = if header.is_empty() { String::new() } else { format!("{}\n", header.trim_end()) };
    format!("---\ndescription: A test skill.\n{more}---\n{body}")
}

/// Has a child do the writing. A sibling test's fork would inherit this process's descriptor, and until that
/// fork ran its own program, this one would fail with "Text file busy".
#[cfg(unix)]
fn write_program(path: &Path, contents: &[u8]) {
    use std::io::Write;
    let mut tee = Command::new("tee").arg(path).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    tee.stdin.take().unwrap().write_all(contents).unwrap();
    assert!(tee.wait().unwrap().success());
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

impl Sandbox {
    /// Creates the empty folders.
    #[expect(clippy::new_without_default, reason = "it writes to the disk")]
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        ["home", "managed", "project", "tmp"]
            .iter()
            .for_each(|name| fs::create_dir(root.join(name)).unwrap());
        Self { root, _folder: folder }
    }

    /// Returns the absolute form of a path in the sandbox.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes a file and its folders. One that starts with `#!` is made executable.
    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        #[cfg(unix)]
        if contents.as_ref().starts_with(b"#!") {
            write_program(&path, contents.as_ref());
            return path;
        }
        fs::write(&path, contents).unwrap();
        path
    }

    /// Writes a skill of `place`, such as `home` or `project`, by [`skill_text`].
    pub fn skill(&self, place: &str, name: &str, header: &str, body: &str) -> PathBuf {
        self.write(format!("{place}/.claude/skills/{name}/SKILL.md"), skill_text(header, body))
    }

    /// Builds a source library from C, which may include `skillrack.h` and the example's `greeter.c`.
    #[cfg(unix)]
    pub fn c_library(&self, relative: &str, code: &str) -> PathBuf {
        use std::os::unix::fs::PermissionsExt;
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let (source, library) = (self.write("library.c", code), self.write(relative, ""));
        let mut cc = Command::new("cc");
        for folder in ["crates/abi/include", "plugins/c-example"] {
            cc.arg("-I").arg(workspace.join(folder));
        }
        assert!(cc.args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status().unwrap().success());
        fs::set_permissions(&library, fs::Permissions::from_mode(0o755)).unwrap();
        library
    }

    /// Records the folder `name` as the installed plugin `name@market`, which is not yet enabled.
    pub fn install_plugin(&self, name: &str) {
        let plugins =
            json!({ format!("{name}@market"): [{ "scope": "user", "installPath": self.path(name) }] });
        self.write(
            "home/.claude/plugins/installed_plugins.json",
            json!({ "version": 2, "plugins": plugins }).to_string(),
        );
        let known =
            json!({ "market": { "source": { "source": "github" }, "installLocation": self.path("market") } });
        self.write("home/.claude/plugins/known_marketplaces.json", known.to_string());
        let entries =
            json!({ "name": "market", "plugins": [{ "name": name, "source": { "source": "github" } }] });
        self.write("market/.claude-plugin/marketplace.json", entries.to_string());
    }

    /// Gives git an author and the default branch `main`, and then these further settings.
    pub fn set_up_git(&self, settings: &str) {
        let usual = "[user]\nname = Test\nemail = test@example.test\n[init]\ndefaultBranch = main\n";
        self.write("home/.gitconfig", [usual, settings].concat());
    }

    /// Returns the whole environment that skillrack gets.
    pub fn variables(&self) -> [(&'static str, String); 3] {
        let text = |name| self.path(name).to_string_lossy().into_owned();
        [("HOME", text("home")), ("TMPDIR", text("tmp")), ("PATH", std::env::var("PATH").unwrap_or_default())]
    }

    /// Prepares a run of the program in `project`, which is not trusted.
    pub fn command(&self) -> Command {
        self.command_of(&dist())
    }

    /// Does as [`command`](Self::command), with the program of another release folder.
    pub fn command_of(&self, release: &Path) -> Command {
        let mut command = Command::new(release.join("bin/skillrack"));
        command.env_clear().envs(self.variables()).current_dir(self.path("project")).stdin(Stdio::null());
        command.arg("--managed-dir").arg(self.path("managed"));
        command
    }

    /// Runs the program to its end.
    pub fn run(&self, words: &[&str]) -> Finished {
        Finished::of(self.command().args(words))
    }

    /// Runs the program with `--json`, and returns what it printed, be that an error.
    pub fn json(&self, words: &[&str]) -> Value {
        Finished::of(self.command().arg("--json").args(words)).json()
    }

    /// Returns an environment that points into the sandbox, and at the release's libraries.
    pub fn environment(&self) -> Environment {
        let empty = Environment::empty().managed_dir(self.path("managed")).release_dir(dist());
        self.variables().into_iter().fold(empty, |environment, (name, value)| environment.var(name, value))
    }

    /// Starts a rack in `project`, which is not trusted, with the standard sources but for bundled skills.
    /// Opening it waits for MCP too, so that no listing ends at a moment that the test does not choose.
    pub fn rack(&self) -> RackBuilder {
        Rack::builder(self.path("project"))
            .standard_sources()
            .environment(self.environment())
            .without("bundled")
            .mcp_start(Start::Eager)
    }
}

impl Finished {
    /// Runs a command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Reads standard output as JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self:?}"))
    }
}

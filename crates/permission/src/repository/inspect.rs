//! Asks git itself which repository, settings and submodules a folder has.
//!
//! Git's rules for finding them are many, and a second reader would differ somewhere. The three questions
//! asked here run nothing, and the index is read only once the settings have been found harmless.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::{GitUse, RepositoryRisks, settings};

/// How long the whole inspection may take. Git waits for ever on a setting's file that is a pipe.
const DEADLINE: Duration = Duration::from_secs(20);
/// How many repositories are inspected, submodules included.
const MAX_REPOSITORIES: usize = 256;
/// The most that git may print of paths or settings.
const MAX_ANSWER_BYTES: u64 = 1 << 20;
/// `git status` runs the first when it refreshes the index. A user's `core.fsmonitor` may name the others.
const HOOKS_OF_READING: [&str; 3] = ["post-index-change", "fsmonitor-watchman", "query-watchman"];

/// Inspects the repository that git finds from `folder`, and its submodules. `None` if there is no git to ask.
pub(crate) fn inspect(folder: &Path) -> Option<RepositoryRisks> {
    let deadline = Instant::now() + DEADLINE;
    let mut inspection = Inspection { risks: RepositoryRisks::default(), deadline, git_is_missing: false };
    if inspection.with_submodules(folder).is_none() {
        inspection
            .risks
            .add(GitUse::Reading, format!("the repository at {} cannot be checked", folder.display()));
    }
    (!inspection.git_is_missing).then_some(inspection.risks)
}

struct Inspection {
    risks: RepositoryRisks,
    deadline: Instant,
    git_is_missing: bool,
}

impl Inspection {
    fn with_submodules(&mut self, folder: &Path) -> Option<()> {
        // The command may be about to create the folder.
        let mut pending = vec![folder.ancestors().find_map(real)?];
        for _ in 0..=MAX_REPOSITORIES {
            let Some(folder) = pending.pop().filter(|_| self.risks.on_reading.is_none()) else {
                return Some(());
            };
            pending.extend(self.repository(&folder)?);
        }
        None
    }

    /// Notes one repository's risks, and returns the folders of its submodules.
    fn repository(&mut self, folder: &Path) -> Option<Vec<PathBuf>> {
        if !folder.ancestors().any(|level| has_entry(level, ".git") || has_entry(level, "HEAD")) {
            return Some(Vec::new());
        }
        let question = ["rev-parse", "--absolute-git-dir", "--git-path", "hooks", "--show-toplevel"];
        let (paths, succeeded) = self.ask(folder, &question, read_text)?;
        let (git_dir, hooks, top) = match paths.split_terminator('\n').collect::<Vec<_>>()[..] {
            _ if paths.contains(char::REPLACEMENT_CHARACTER) => return None,
            // Git finds no repository that it will use, so the command will find none either.
            [] => return Some(Vec::new()),
            [git_dir, hooks, top] if succeeded => (real(git_dir)?, folder.join(hooks), Some(real(top)?)),
            [git_dir, hooks] => (real(git_dir)?, folder.join(hooks), None),
            _ => return None,
        };
        let (listed, true) = self.ask(folder, &["config", "--list", "--show-scope", "-z"], read_text)? else {
            return None;
        };
        let settings = Settings::read(&listed);

        // A clone cannot bring a `.git`, but its plain files can spell a repository that has another name.
        let checkout = folder.ancestors().find(|level| has_entry(level, ".git"));
        let Some(top) = top.filter(|top| checkout == Some(top) && !folder.starts_with(&git_dir)) else {
            self.risks.add(
                GitUse::Reading,
                format!("{} is not an ordinary checkout's repository", git_dir.display()),
            );
            return Some(Vec::new());
        };
        // The repository of a worktree or a submodule lies elsewhere, but names its checkout.
        if !git_dir.starts_with(&top) && !has_entry(&git_dir, "gitdir") && !settings.has_own("core.worktree")
        {
            self.risks.add(GitUse::Reading, format!("its `.git` leads out of it, to {}", git_dir.display()));
        }
        self.note_programs(&settings, &hooks, &top);
        if self.risks.on_reading.is_some() {
            return Some(Vec::new());
        }
        let question = ["-c", "core.fsmonitor=false", "ls-files", "--stage", "-z"];
        let (submodules, true) = self.ask(&top, &question, read_submodules)? else { return None };
        let present = submodules.iter().map(|path| top.join(path)).filter(|path| has_entry(path, ".git"));
        present.map(real).collect()
    }

    fn note_programs(&mut self, settings: &Settings<'_>, hooks: &Path, top: &Path) {
        let fetches = settings.own.iter().any(|(key, _)| settings::fetches_on_demand(key));
        let mut add = |git_use, risk| self.risks.add(if fetches { GitUse::Reading } else { git_use }, risk);
        for (key, value) in &settings.own {
            if let Some(git_use) = settings::risk(key, value) {
                add(git_use, format!("the repository in {} sets {key}", top.display()));
            }
        }
        if settings.hooks_are_the_users {
            return;
        }
        // A hook can be run from a folder that cannot be listed.
        let listed = std::fs::read_dir(hooks).into_iter().flatten().flatten().map(|entry| entry.path());
        for hook in HOOKS_OF_READING.iter().map(|name| hooks.join(name)).chain(listed) {
            let name = hook.file_name().and_then(OsStr::to_str).unwrap_or_default().trim_end_matches(".exe");
            if !name.contains('.') && hook.is_file() {
                let git_use =
                    if HOOKS_OF_READING.contains(&name) { GitUse::Reading } else { GitUse::Changing };
                add(git_use, format!("the repository in {} has the hook {name}", top.display()));
            }
        }
    }

    /// Returns what `read` makes of git's output, and whether git succeeded.
    fn ask<T: Send + 'static>(
        &mut self,
        folder: &Path,
        arguments: &[&str],
        read: fn(ChildStdout) -> io::Result<T>,
    ) -> Option<(T, bool)> {
        let mut git = Command::new("git");
        // The command may run with other settings than ours, so look at whatever any git would use.
        git.args(["--no-pager", "-c", "safe.directory=*", "-c", "safe.bareRepository=all"]);
        git.arg("-C").arg(folder).args(arguments).env("GIT_NO_LAZY_FETCH", "1");
        let started = git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        self.git_is_missing = started.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        let mut child = started.ok()?;
        let (stdout, (sender, receiver)) = (child.stdout.take()?, mpsc::channel());
        let reader = std::thread::Builder::new().spawn(move || sender.send(read(stdout)));
        let left = self.deadline.saturating_duration_since(Instant::now());
        let answer = reader.ok().and_then(|_| receiver.recv_timeout(left).ok()?.ok());
        if answer.is_none() {
            let _ = child.kill();
        }
        let status = child.wait().ok()?;
        Some((answer?, status.code()? == 0))
    }
}

struct Settings<'t> {
    /// The keys and values that come from the repository, and not from the user or the system.
    own: Vec<(&'t str, &'t str)>,
    hooks_are_the_users: bool,
}

impl<'t> Settings<'t> {
    fn read(listed: &'t str) -> Self {
        let mut settings = Self { own: Vec::new(), hooks_are_the_users: false };
        let mut fields = listed.split('\0');
        while let (Some(scope), Some(setting)) = (fields.next(), fields.next()) {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            let is_own = !matches!(scope, "system" | "global" | "command");
            if key == "core.hookspath" {
                settings.hooks_are_the_users =
                    !is_own && (value.starts_with('~') || Path::new(value).has_root());
            }
            settings.own.extend(is_own.then_some((key, value)));
        }
        settings
    }

    fn has_own(&self, wanted: &str) -> bool {
        self.own.iter().any(|(key, _)| *key == wanted)
    }
}

fn read_text(stdout: ChildStdout) -> io::Result<String> {
    let mut bytes = Vec::new();
    if stdout.take(MAX_ANSWER_BYTES).read_to_end(&mut bytes)? as u64 == MAX_ANSWER_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Git enters every submodule in the index, whether or not `.gitmodules` names it.
fn read_submodules(stdout: ChildStdout) -> io::Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in BufReader::new(stdout).split(0) {
        let entry = entry?;
        if entry.starts_with(b"160000 ") {
            let entry = String::from_utf8(entry).map_err(io::Error::other)?;
            paths.extend(entry.split_once('\t').map(|(_, path)| path.to_owned()));
        }
    }
    Ok(paths)
}

fn has_entry(folder: &Path, name: &str) -> bool {
    folder.join(name).symlink_metadata().is_ok()
}

fn real(path: impl AsRef<Path>) -> Option<PathBuf> {
    dunce::canonicalize(path).ok()
}

//! The parts of the benchmark, and what they share.

mod bindings;
mod codex;
mod http;
mod install;
mod isolation;
mod library;
mod limits;
mod listing;
mod reload;
mod report;
mod sandbox;
mod search;
mod session;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};
use library::Library;
use report::Report;
use skillrack::{Environment, Rack, RackBuilder};

/// The listing comes first: a child's peak memory starts from its parent's, which the others raise.
const PARTS: [&str; 11] = [
    "listing",
    "limits",
    "search",
    "pool",
    "session",
    "sandbox",
    "reload",
    "isolation",
    "http",
    "install",
    "bindings",
];

struct Bench {
    release: PathBuf,
    work: PathBuf,
    report: Report,
}

pub fn run(arguments: Vec<String>) -> Result<()> {
    let [release, work, wanted @ ..] = &arguments[..] else {
        bail!("usage: skillrack-bench RELEASE WORK [PART]...")
    };
    ensure!(wanted.iter().all(|part| PARTS.contains(&&**part)), "the parts are {}", PARTS.join(", "));
    let bench = Bench { release: release.into(), work: work.into(), report: Report::default() };
    let is_wanted = |part: &str| wanted.is_empty() || wanted.iter().any(|it| it == part);
    if is_wanted("listing") {
        listing::measure(&bench)?;
    }
    if is_wanted("limits") {
        limits::measure(&bench)?;
    }
    if is_wanted("search") {
        search::measure(&bench)?;
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    if is_wanted("pool") {
        runtime.block_on(search::measure_pool(&bench))?;
    }
    if is_wanted("session") {
        runtime.block_on(session::measure(&bench))?;
    }
    if is_wanted("sandbox") {
        runtime.block_on(sandbox::measure(&bench))?;
    }
    if is_wanted("reload") {
        runtime.block_on(reload::measure(&bench))?;
    }
    if is_wanted("isolation") {
        runtime.block_on(isolation::measure(&bench))?;
    }
    if is_wanted("http") {
        runtime.block_on(http::measure(&bench))?;
    }
    if is_wanted("install") {
        install::measure(&bench)?;
    }
    if is_wanted("bindings") {
        bindings::measure(&bench)?;
    }
    bench.report.finish()
}

impl Bench {
    fn library(&self, skills: usize) -> Result<Library> {
        Library::ensure(&self.work, skills, 0)
    }

    /// Prepares a program that sees only the library's project, and an empty home.
    fn sealed(&self, program: impl AsRef<Path>, library: &Library) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .env("HOME", self.work.join("home"))
            .current_dir(&library.project)
            .stdin(Stdio::null());
        command
    }

    fn skillrack(&self, library: &Library) -> Command {
        let mut command = self.sealed(self.release.join("bin/skillrack"), library);
        command.arg("--managed-dir").arg(self.work.join("managed"));
        command
    }

    /// Does as [`skillrack`](Self::skillrack), under the options of `ulimit`.
    fn limited(&self, library: &Library, limit: &str) -> Command {
        let (inner, mut shell) = (self.skillrack(library), self.sealed("/bin/sh", library));
        shell
            .args(["-c", &format!("ulimit {limit} && exec \"$@\""), "sh"])
            .arg(inner.get_program())
            .args(inner.get_args());
        shell
    }

    fn rack(&self, library: &Library) -> RackBuilder {
        let home = self.work.join("home").to_string_lossy().into_owned();
        let environment = Environment::empty().var("HOME", home).managed_dir(self.work.join("managed"));
        Rack::builder(&library.project)
            .standard_sources()
            .environment(environment.release_dir(&self.release))
            .trust_project()
    }
}

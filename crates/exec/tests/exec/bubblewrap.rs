//! The sandbox, on real bubblewrap. Each command reaches only for files and sockets that its test has made.
#![cfg(test)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use skillrack_exec::{Command, Confinement, ExecError, Executor, LocalExecutor, Output, Program};
use tempfile::TempDir;

use crate::support::{Lifeline, patiently, skip_ahead};

/// A readable folder, with a writable `project` in it.
struct Site {
    folder: TempDir,
    limits: Confinement,
}

impl Site {
    fn new(files: &[&str]) -> Self {
        let mut site = Self { folder: tempfile::tempdir().unwrap(), limits: Confinement::default() };
        fs::create_dir(site.path("")).unwrap();
        for file in files.iter().map(|file| site.path(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "old\n").unwrap();
        }
        site.limits.readable = vec!["/".into(), site.folder.path().into()];
        site.limits.writable = vec![site.path("")];
        site
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join("project").join(relative)
    }

    fn paths(&self, relative: &[&str]) -> Vec<PathBuf> {
        relative.iter().map(|it| self.path(it)).collect()
    }

    fn names(&self) -> Vec<String> {
        let entries = self.path("").read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn bash(&self, script: &str) -> Command {
        Command::bash(script, self.path(""))
    }

    async fn run(&self, command: Command) -> Result<Output, ExecError> {
        patiently(LocalExecutor::new().run_confined(command, Arc::new(self.limits.clone()))).await
    }

    async fn check(&self, succeed: &[&str], fail: &[&str]) {
        for (scripts, expected) in [(succeed, true), (fail, false)] {
            for script in scripts {
                let output = self.run(self.bash(script)).await.unwrap();
                let said = String::from_utf8_lossy(&output.stderr);
                assert_eq!(output.status == Some(0), expected, "{script}: {said}");
            }
        }
    }
}

#[tokio::test]
async fn a_command_keeps_its_streams_status_and_variables() {
    let mut site = Site::new(&[]);
    site.limits.hidden_variables.push("SECRET".into());
    let command =
        site.bash("cat; echo $A$SECRET >&2; exit 1").stdin("in").envs([("A", "1"), ("SECRET", "2")]);
    assert_eq!(site.run(command).await, Ok(Output::new(Some(1), "in", "1\n")));
}

#[tokio::test]
async fn only_the_writable_folder_and_a_private_temporary_one_can_be_changed() {
    let site = Site::new(&["../outside/file"]);
    symlink("../outside", site.path("link")).unwrap();
    let succeed = ["echo new >made", "cat ../outside/file", "touch $TMPDIR/left", "! test -e /tmp/left"];
    let fail = [
        "touch ../outside/new",
        "echo >link/file",
        "ln ../outside/file hard",
        "test -w /proc/sys/kernel/hostname",
    ];
    site.check(&succeed, &fail).await;
    site.check(&["grep -q '^CapEff:.0*$' /proc/self/status"], &[]).await;
    assert_eq!(site.names(), ["link", "made"]);
}

#[tokio::test]
async fn a_protected_path_cannot_be_changed_moved_or_created() {
    let mut site = Site::new(&["a/b/kept", "a/b/free", "file"]);
    site.limits.protected = site.paths(&["a/b/kept", "absent", "deep/er/absent", "file/below"]);
    let fail = [
        "echo >a/b/kept",
        "rm a/b/kept",
        "mv a/b a/c",
        "mv a c",
        "touch absent/x",
        "rmdir absent",
        "rm file",
    ];
    site.check(&["cat a/b/kept", "echo >a/b/free"], &fail).await;
    site.check(&[], &["touch deep/er/absent/x", "mv deep other"]).await;
    assert_eq!(site.names(), ["a", "file"]);
}

#[tokio::test]
async fn a_protected_link_stays_and_so_does_its_target() {
    let mut site = Site::new(&["real/file", "src/file"]);
    symlink("real", site.path("link")).unwrap();
    site.limits.protected = site.paths(&["link"]);
    site.check(&["cat link/file", "touch src/new"], &["rm link", "echo >real/file", "mv real other"]).await;
}

#[tokio::test]
async fn a_placeholder_stays_until_the_last_command_has_left() {
    let mut site = Site::new(&[]);
    site.limits.protected = site.paths(&["absent"]);
    let mut lifeline = Lifeline::new(&site.path(""));
    let first = site.run(site.bash("mkfifo go; echo >lifeline; read <go; mkdir -p absent && touch absent/x"));
    let others = async {
        lifeline.ready().await;
        site.check(&["true"], &[]).await;
        LocalExecutor::new().run(site.bash("echo >go")).await.unwrap();
    };
    assert_eq!(tokio::join!(first, others).0.unwrap().status, Some(1));
    assert_eq!(site.names(), ["go", "lifeline"]);
}

#[tokio::test]
async fn a_closed_path_cannot_be_opened_unless_a_longer_one_reopens_it() {
    let mut site = Site::new(&["sub/.env", "vault/key", "vault/open/note", "vault/open/key"]);
    symlink("sub/.env", site.path("link")).unwrap();
    site.limits.closed = site.paths(&["sub/.env", "vault", "vault/open/key", "absent"]);
    site.limits.reopened = site.paths(&["vault/open"]);
    let fail = [
        "cat sub/.env",
        "cat link",
        "echo >sub/.env",
        "mv sub other",
        "ls vault",
        "cat vault/key",
        "cat vault/open/key",
    ];
    site.check(&["cat vault/open/note"], &fail).await;
}

#[tokio::test]
async fn without_the_root_only_the_named_folders_exist() {
    let mut site = Site::new(&["file", "../own/file"]);
    site.limits.readable = ["/usr", "/bin", "/lib", "/lib64"].map(PathBuf::from).into();
    site.limits.readable.push(site.path("../own"));
    site.limits.writable.clear();
    site.check(&["cat ../own/file", "/bin/sh -c :"], &["cat file", "ls /etc", "touch /new"]).await;
}

#[tokio::test]
async fn servers_outside_cannot_be_reached() {
    let mut site = Site::new(&[]);
    let tcp = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let _unix = std::os::unix::net::UnixListener::bind(site.path("socket")).unwrap();
    let by_port = format!("echo >/dev/tcp/127.0.0.1/{}", tcp.local_addr().unwrap().port());
    let by_file = "python3 -c \"from socket import *; socket(AF_UNIX).connect('socket')\"";
    let pair = |kind| format!("python3 -c 'from socket import *; socketpair(AF_UNIX, {kind})'");
    assert_eq!(LocalExecutor::new().run(site.bash(&by_port)).await.unwrap().status, Some(0));

    site.check(&[&pair("SOCK_STREAM")], &[&by_port, by_file, &pair("SOCK_DGRAM")]).await;
    site.limits.unix_sockets = true;
    site.check(&[by_file], &[&by_port]).await;
}

#[tokio::test]
async fn nothing_outlives_the_command_or_its_timeout() {
    const JOB: &str = "exec 9>lifeline; (setsid sleep 600 >/dev/null 2>&1 &); echo >&9";
    let site = Site::new(&[]);
    let lifeline = Lifeline::new(&site.path(""));
    site.check(&[JOB], &[]).await;
    lifeline.assert_all_gone().await;

    let mut site = Site::new(&[]);
    site.limits.protected = site.paths(&["absent"]);
    let (mut lifeline, limit) = (Lifeline::new(&site.path("")), Duration::from_secs(30));
    let waiting = async {
        lifeline.ready().await;
        skip_ahead(limit).await;
    };
    let (outcome, ()) =
        tokio::join!(site.run(site.bash(&format!("{JOB}; sleep 600")).timeout(limit)), waiting);
    assert_eq!(outcome, Err(ExecError::Timeout(limit)));
    lifeline.assert_all_gone().await;
    assert_eq!(site.names(), ["lifeline"]);
}

#[tokio::test]
async fn what_keeps_the_sandbox_from_starting_is_an_error_and_not_a_status() {
    let mut site = Site::new(&[]);
    let missing = Command::new(Program::Argv(vec!["no-such-program".into()]), site.path(""));
    assert_eq!(site.run(missing).await, Err(ExecError::Missing("no-such-program".into())));
    let with_nul = site.run(site.bash("true").env("A", "1\0--share-net")).await;
    assert!(matches!(with_nul, Err(ExecError::NoSandbox(_))), "{with_nul:?}");
    site.limits.readable.clear();
    let without_shell = site.run(site.bash("true")).await;
    assert!(matches!(without_shell, Err(ExecError::NoSandbox(_))), "{without_shell:?}");
}

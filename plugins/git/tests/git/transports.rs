//! Servers on loopback, and stand-ins for ssh.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use skillrack_sdk::{Context, Provider};
use skillrack_source_git::GitSource;

use crate::{CHILD_ROOT, Team, again, assert_passed, list, review};

const CHILD_URL: &str = "SKILLRACK_TEST_URL";

/// The source that the calling test is to use, if this is the process that [`again`] started.
fn source_of_child() -> Option<GitSource> {
    let root = PathBuf::from(std::env::var_os(CHILD_ROOT)?);
    let options = json!({ "url": std::env::var(CHILD_URL).unwrap() });
    Some(GitSource::open(Context::new(options.to_string()).with_cache_dir(root.join("cache"))).unwrap())
}

fn script(team: &Team, text: &str) -> PathBuf {
    let path = team.0.path("script");
    // A child writes it: a sibling test's fork could hold this process's file open, and so busy.
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"printf %s "$1" >"$0""#]).arg(&path).arg(format!("#!/bin/sh\n{text}\n"));
    assert!(shell.status().unwrap().success());
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// Serves a folder's files to the user `ada` with the password `ada`.
fn serve_files(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let Some(path) = request.first().and_then(|line| line.split([' ', '?']).nth(1)) else { continue };
            let (status, body) = match fs::read(folder.join(&path[1..])) {
                _ if !request.iter().any(|line| line.ends_with("Basic YWRhOmFkYQ==")) => (401, Vec::new()),
                Ok(body) => (200, body),
                Err(_) => (404, Vec::new()),
            };
            let length = body.len();
            let head = format!(
                "HTTP/1.1 {status} -\r\nWWW-Authenticate: Basic\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
            );
            let _client_left = client.write_all(&[head.into_bytes(), body].concat());
        }
    });
    url
}

#[test]
fn the_users_askpass_program_answers_a_plain_web_server() {
    if let Some(source) = source_of_child() {
        return assert_eq!(review(&source), "one");
    }
    for variable in ["GIT_ASKPASS", "SSH_ASKPASS"] {
        let team = Team::new();
        team.git(&["update-server-info"]);
        let mut child = again(&team.0);
        child.env(variable, script(&team, "echo ada")).env(CHILD_URL, serve_files(team.0.path("kit/.git")));
        assert_passed(child.spawn().unwrap());
    }
}

#[test]
fn the_error_is_gits_own_and_not_a_banner() {
    if let Some(source) = source_of_child() {
        let message = list(&source).unwrap_err().to_string();
        return assert!(message.contains("Permission denied (publickey)"), "{message}");
    }
    let team = Team::new();
    let ssh = script(&team, "echo Welcome >&2; echo 'Permission denied (publickey).' >&2; exit 255");
    assert_passed(again(&team.0).env("GIT_SSH", ssh).env(CHILD_URL, "git@example.test:kit").spawn().unwrap());
}

#[test]
fn git_ends_with_a_host_that_is_killed() {
    if let Some(source) = source_of_child() {
        return drop(list(&source));
    }
    let (team, listener) = (Team::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/kit", listener.local_addr().unwrap());
    let mut host = again(&team.0).env(CHILD_URL, url).spawn().unwrap();
    let (mut connection, _) = listener.accept().unwrap();
    host.kill().unwrap();
    host.wait().unwrap();
    // The server never answers, so the connection ends only when git's transport does.
    connection.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    connection.read_to_end(&mut Vec::new()).unwrap();
}

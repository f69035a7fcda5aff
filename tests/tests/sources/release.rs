//! The release folder: a program with no source in it, and six libraries.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use skillrack_tests::{Finished, Sandbox, dist, skill_text};

use crate::{column, library_name};

const IDS: [&str; 6] = ["managed", "user", "project", "plugin", "bundled", "mcp"];

/// Copies the release with `cp`: a file that this process wrote could be held open by a sibling test's fork.
fn moved_release(sandbox: &Sandbox) -> PathBuf {
    let release = sandbox.path("moved");
    assert!(std::process::Command::new("cp").arg("-R").arg(dist()).arg(&release).status().unwrap().success());
    release
}

fn ask(sandbox: &Sandbox, release: &Path, command: &str) -> Value {
    Finished::of(sandbox.command_of(release).args(["--json", command])).json()
}

#[test]
fn deleting_a_library_removes_exactly_that_source() {
    let sandbox = Sandbox::new();
    ["managed", "home", "project"].iter().for_each(|place| drop(sandbox.skill(place, place, "", "x")));
    sandbox.write("kit/skills/s/SKILL.md", skill_text("", "x"));
    sandbox.install_plugin("kit");
    sandbox.write("home/.claude/settings.json", r#"{"enabledPlugins": {"kit@market": true}}"#);
    let release = moved_release(&sandbox);
    let (sources, all) = (ask(&sandbox, &release, "sources"), ask(&sandbox, &release, "list"));
    assert_eq!(column(&sources["sources"], "id"), IDS);
    assert_eq!(column(&sources["sources"], "linkage"), ["dynamic"; 6]);

    for id in IDS {
        let library = release.join("lib/skillrack").join(library_name(id));
        fs::rename(&library, sandbox.path("aside")).unwrap();
        let others: Vec<_> = IDS.into_iter().filter(|other| *other != id).collect();
        assert_eq!(column(&ask(&sandbox, &release, "sources")["sources"], "id"), others);
        let mut wanted = all.clone();
        wanted["skills"].as_array_mut().unwrap().retain(|skill| skill["source"] != id);
        assert_eq!(ask(&sandbox, &release, "list"), wanted);
        assert_eq!(wanted == all, id == "mcp");
        fs::rename(sandbox.path("aside"), &library).unwrap();
    }
}

#[test]
fn a_broken_library_costs_only_its_source_unless_that_is_the_managed_one() {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "a", "", "runs");
    let release = moved_release(&sandbox);
    let run = || Finished::of(sandbox.command_of(&release).args(["--json", "run", "a"])).json();
    let truncate = |id| {
        let library = release.join("lib/skillrack").join(library_name(id));
        fs::File::options().write(true).open(&library).unwrap().set_len(5000).unwrap();
        library
    };
    let library = truncate("user");
    assert_eq!(column(&ask(&sandbox, &release, "list")["diagnostics"], "path"), [library.to_str().unwrap()]);
    assert!(ask(&sandbox, &release, "sources")["sources"][1]["error"].is_string());
    assert_eq!(run()["body"], "runs");
    assert!(run()["notes"][0].as_str().unwrap().contains("`user` might have a skill of this name"));
    truncate("managed");
    assert_eq!(run()["error"]["kind"], "source_failed");
}

#[test]
fn a_second_library_with_a_taken_id_is_reported_and_the_first_goes_on() {
    let sandbox = Sandbox::new();
    let copy = sandbox
        .write("libcopy.so", fs::read(dist().join("lib/skillrack").join(library_name("bundled"))).unwrap());
    let reply = sandbox.json(&["list", "--provider", copy.to_str().unwrap()]);
    assert_eq!(column(&reply["diagnostics"], "code"), ["duplicate-source"]);
    assert_eq!(reply["diagnostics"][0]["path"], copy.to_str().unwrap());
    assert_eq!(reply["skills"], sandbox.json(&["list"])["skills"]);
}

#[test]
fn the_mcp_library_is_loaded_only_once_there_is_a_server() {
    let sandbox = Sandbox::new();
    let release = moved_release(&sandbox);
    let library = release.join("lib/skillrack").join(library_name("mcp"));
    fs::File::options().write(true).open(&library).unwrap().set_len(5000).unwrap();
    let faulty_files = || ask(&sandbox, &release, "list")["diagnostics"].clone();
    assert_eq!(faulty_files(), Value::Array(Vec::new()));
    let servers = r#"{"docs": {"command": "true"}}"#;
    for config in [
        format!(r#""mcpServers": {servers}"#),
        format!(r#""sources": [{{"name": "mcp", "options": {{"servers": {servers}}}}}]"#),
    ] {
        sandbox.write("home/.config/skillrack/config.json", format!(r#"{{"version": 1, {config}}}"#));
        assert_eq!(column(&faulty_files(), "path"), [library.to_str().unwrap()]);
    }
}

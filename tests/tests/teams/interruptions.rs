//! Kills, full disks, signals and other runs.

use std::io::Read;
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::Instant;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::{Pid, Signal, kill_process};

use crate::{Files, Team};

const STEPS: [&str; 3] = ["add acme/kit --all --yes", "update --yes", "remove review"];

/// A project with `review`, of which the source has a newer version. `reset` returns to that.
fn behind() -> Team {
    let team = Team::new();
    team.ok("add acme/kit -s review --yes");
    team.skill("kit/skills/review", "", "Second.");
    team.0.write("kit/skills/review/scripts/run.sh", "#!/bin/sh\necho two\n");
    team.commit();
    team.0.c_library("faults.so", include_str!("faults.c"));
    team.shell("cp -a . ../start");
    team
}

fn reset(team: &Team) {
    team.shell("rm -rf .agents .claude skillrack.lock; cp -a ../start/.agents ../start/.claude ../start/skillrack.lock .");
}

fn with_fault(team: &Team, line: &str, fault: &str, at: usize) -> Command {
    let mut command = team.command(line);
    command.env("LD_PRELOAD", team.0.path("faults.so")).env("FAULT", fault).env("FAULT_AT", at.to_string());
    command
}

/// The states before and after a step that runs to its end.
fn old_and_new(team: &Team, line: &str) -> [Files; 2] {
    reset(team);
    let old = team.state();
    team.ok(line);
    [old, team.state()]
}

#[track_caller]
fn assert_install_repairs(team: &Team, states: &[Files; 2], case: &str) {
    for name in ["notes", "review"] {
        let skill = |files: &Files| {
            let prefix = format!(".agents/skills/{name}/");
            files.clone().into_iter().filter(|(path, _)| path.starts_with(&prefix)).collect::<Files>()
        };
        assert!(states.each_ref().map(skill).contains(&skill(&team.state())), "{case} tore {name}");
    }
    team.ok("install");
    assert!(states.contains(&team.state()), "{case}: {:#?}", team.state());
    assert!(!team.0.path("project/.agents/.skillrack/staging").exists(), "{case}");
}

#[test]
fn after_a_kill_at_each_write_install_repairs() {
    let team = behind();
    for line in STEPS {
        let states = old_and_new(&team, line);
        let is_killed = |at: &usize| {
            reset(&team);
            let status = with_fault(&team, line, "kill", *at).output().unwrap().status;
            assert_install_repairs(&team, &states, &format!("{line}, killed at {at}"));
            status.code().is_none()
        };
        assert!((1..).take_while(is_killed).count() >= 8, "{line}");
    }
}

#[test]
fn after_a_kill_at_a_random_time_install_repairs() {
    let (team, mut random) = (behind(), TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    for line in &STEPS[..2] {
        let started = Instant::now();
        let (states, whole) = (old_and_new(&team, line), started.elapsed());
        for _ in 0..10 {
            reset(&team);
            let delay = whole * (random.next_u32() % 1000) / 1000;
            let mut child = team.command(line).stdout(Stdio::null()).spawn().unwrap();
            std::thread::sleep(delay);
            child.kill().unwrap();
            child.wait().unwrap();
            assert_install_repairs(&team, &states, &format!("{line}, killed after {delay:?}"));
        }
    }
}

#[test]
fn a_disk_that_fills_at_any_point_leaves_the_old_state() {
    let team = behind();
    for line in STEPS.into_iter().chain(["new mine"]) {
        let [old, new] = old_and_new(&team, line);
        let fails = |at: &usize| {
            reset(&team);
            let is_done = with_fault(&team, line, "full", *at).output().unwrap().status.success();
            assert_eq!(&team.state(), if is_done { &new } else { &old }, "{line}, full at {at}");
            !is_done
        };
        assert!((1..).take_while(fails).count() >= 3, "{line}");
    }
}

#[test]
fn where_no_link_can_be_made_a_copy_is_kept_up_to_date() {
    let team = behind();
    team.shell("rm .claude/skills/review");
    for (line, text) in [("install", "Review it."), ("update --yes", "Second.")] {
        assert!(with_fault(&team, line, "no-links", 0).output().unwrap().status.success());
        assert!(team.state()[".claude/skills/review/SKILL.md"].1.contains(text));
        team.ok("install --check");
    }
    team.0.write("project/.claude/skills/review/mine.md", "");
    assert_eq!(team.refused("remove review").0, "local_edit");
}

#[test]
fn runs_at_the_same_time_do_not_mix() {
    let team = Team::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    names.iter().for_each(|name| team.skill(&format!("kit/skills/{name}"), "", ""));
    let start =
        |name| team.command(&format!("add ../kit -s {name} --yes")).stdout(Stdio::null()).spawn().unwrap();
    let children: Vec<_> = names.iter().chain(&names).map(start).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(team.names(), names);
    team.ok("install --check");
}

#[test]
fn a_signal_ends_git_and_leaves_no_file() {
    let (team, server) = (Team::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut child = team
        .command(&format!("add git://{}/kit", server.local_addr().unwrap()))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (mut connection, _) = server.accept().unwrap();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    // The server never answers, so the connection ends only when git does.
    connection.read_to_end(&mut Vec::new()).unwrap();
    assert_eq!(team.shell("ls -A . ../tmp | xargs"), ".: .git ../tmp:");
}

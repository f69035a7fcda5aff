//! The manual: its guides run, and its links lead somewhere.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

mod links;

use skillrack_tests::{Sandbox, run_guide};

#[test]
fn first_skill() {
    run_guide(&Sandbox::new(), "first-skill");
}

#[test]
fn team() {
    run_guide(&Sandbox::new(), "team");
}

#[test]
fn server() {
    let sandbox = Sandbox::new();
    let (release, program) = (skillrack_tests::dist(), env!("CARGO_BIN_EXE_example-server"));
    sandbox.write(
        "bin/server",
        format!("#!/bin/sh\nSKILLRACK_RELEASE='{}' exec '{program}' \"$@\"\n", release.display()),
    );
    run_guide(&sandbox, "server");
}

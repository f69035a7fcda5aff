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

#[cfg(target_os = "linux")]
#[test]
fn ship_a_source() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/.."), sandbox.path("home/skillrack"))
        .unwrap();
    // Cargo must find its toolchain and its downloads outside the sandbox.
    let kept = ["HOME", "CARGO_HOME", "CARGO_INCREMENTAL", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"];
    let kept =
        kept.map(|name| std::env::var(name).map(|value| format!("{name}='{value}'")).unwrap_or_default());
    sandbox.write(
        "bin/cargo",
        format!("#!/bin/sh\nexec env {} '{}' --offline \"$@\"\n", kept.join(" "), env!("CARGO")),
    );
    run_guide(&sandbox, "ship-a-source");
}

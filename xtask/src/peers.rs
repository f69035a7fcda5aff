//! Runs the tests that need other programs.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{self, Profile, Workspace, cargo};
use crate::{Args, Task, dist, node, python, test};

pub const TASK: Task = Task {
    name: "peers",
    options: "",
    about: "Test against pwsh, coding agents, MCP peers, agent frameworks and valgrind; see .ci/install-peers",
    run,
};

const FEATURES: [&str; 5] = [
    "skillrack-exec/peer-tests",
    "skillrack-render/peer-tests",
    "skillrack-source-mcp/peer-tests",
    "skillrack-tests/peer-tests",
    "skillrack-loader/slow-tests",
];

/// The name of each test behind those features holds one of these.
const FILTERS: [&str; 6] = ["bubblewrap::", "powershell", "opencode", "openssl", "peers::", "slow::"];

fn run(args: Args) -> Result<()> {
    args.finish()?;
    let workspace = Workspace::locate()?;
    let peers = env::var_os("SKILLRACK_PEERS").map_or_else(|| workspace.target.join("peers"), PathBuf::from);
    let peers =
        peers.canonicalize().with_context(|| format!("run `.ci/install-peers {}` first", peers.display()))?;
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([peers.join("pwsh/bin")].into_iter().chain(env::split_paths(&path)))?;
    let (release, modules) = (dist::build(&workspace, Profile::Debug)?, test::native_modules()?);
    python::assemble(&workspace, &release, &modules)?;
    node::assemble(&workspace, &release, &modules)?;
    let mut test = cargo("test");
    test.args(["--workspace", "--locked", "--tests", "--no-fail-fast"]);
    test.args(["--features", &FEATURES.join(","), "--"]).args(FILTERS);
    workspace::run(test.env("SKILLRACK_PEERS", &peers).env("PATH", path))?;
    node::test(&workspace, Command::new(peers.join("mcp/node/bin/node")), &["test/ai.test.js"])?;
    python::test(&workspace, Command::new(peers.join("frameworks/bin/python")), "tests/peers")
}

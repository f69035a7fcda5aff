//! Other people's clients, from the folder `SKILLRACK_PEERS`.

mod agents;
mod conformance;
mod inspector;
mod opencode;

use std::process::Command;

use skillrack_tests::{Sandbox, peer};

use crate::extension::with_greet;

/// Has six files, in a strict skill and two that are normalised. The suite looks for a folder in the first.
fn mixed_skills() -> Sandbox {
    let sandbox = with_greet();
    sandbox.write(
        "home/.claude/skills/pâte_Feuilletée/SKILL.md",
        "\u{feff}---\ndescription: Use when: baking\n---\nFold.",
    );
    sandbox.write("home/.claude/commands/team/git/push.md", "Push.");
    sandbox
}

/// Prepares one of the installed Node.js programs, with the sandbox as its home.
fn node(sandbox: &Sandbox, program: &str) -> Command {
    let mut command = Command::new(peer("mcp/node/bin/node"));
    command.env_clear().envs(sandbox.variables()).current_dir(sandbox.path("tmp"));
    command.arg(peer("mcp/npm/node_modules/.bin").join(program));
    command
}

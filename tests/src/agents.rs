//! Claude Code, Codex and Gemini CLI, sealed off from this machine's network, configuration and credentials.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::{DUMMY_KEY, Finished, ModelServer, OwnNetwork, Sandbox, dist, peer};

/// One of the agents that `.ci/install-peers` installs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodingAgent {
    /// Claude Code.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Gemini CLI.
    GeminiCli,
}

impl CodingAgent {
    /// All three.
    pub const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::GeminiCli];

    /// Returns the name of its program.
    pub fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::GeminiCli => "gemini",
        }
    }

    /// Returns a command line that has it answer one message, with nobody to ask.
    pub fn one_turn(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude -p Go.",
            Self::Codex => "codex exec Go.",
            Self::GeminiCli => "gemini -p Go.",
        }
    }

    /// Returns the name by which its model calls a tool of an MCP server.
    pub fn mcp_tool(self, server: &str, tool: &str) -> String {
        match self {
            Self::ClaudeCode | Self::Codex => format!("mcp__{server}__{tool}"),
            Self::GeminiCli => format!("mcp_{server}_{tool}"),
        }
    }
}

impl OwnNetwork {
    /// Sets the agents up in the sandbox's home, as their users have them after the first start: signed in to
    /// `model`, with `project` a git repository that Gemini CLI trusts. Returns a folder with the scripts
    /// `claude`, `codex`, `gemini`, `claude-agent-acp` and `skillrack`. Call it once for a sandbox.
    pub fn agents(&self, sandbox: &Sandbox, model: &ModelServer) -> PathBuf {
        let provider = format!("name = 'mock'\nbase_url = '{}'\nenv_key = 'MOCK_KEY'", model.base_url());
        sandbox.write(
            "home/.codex/config.toml",
            format!("model_provider = 'mock'\n[model_providers.mock]\n{provider}\n"),
        );
        // With no model named, Gemini CLI first asks one which to take.
        let gemini = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "model": { "name": "gemini-2.5-pro" },
            "privacy": { "usageStatisticsEnabled": false },
        });
        sandbox.write("home/.gemini/settings.json", gemini.to_string());
        let trusted = json!({ sandbox.path("project").to_str().unwrap(): "TRUST_FOLDER" });
        sandbox.write("home/.gemini/trustedFolders.json", trusted.to_string());

        let variables = format!(
            "HOME='{}' TMPDIR='{}' PATH='{}:{}':\"$PATH\" ANTHROPIC_BASE_URL={url} GOOGLE_GEMINI_BASE_URL={url} \
             ANTHROPIC_API_KEY={DUMMY_KEY} GEMINI_API_KEY={DUMMY_KEY} MOCK_KEY={DUMMY_KEY} \
             CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
            sandbox.path("home").display(),
            sandbox.path("tmp").display(),
            sandbox.path("bin").display(),
            peer("mcp/node/bin").display(),
            url = model.origin(),
        );
        for program in ["claude", "codex", "gemini", "claude-agent-acp"] {
            let script = format!(
                "#!/bin/sh\nexec env -i {variables} ${{SKILLS_TOKEN:+SKILLS_TOKEN=\"$SKILLS_TOKEN\"}} \
                 SKILLRACK_FORK_CHAIN=\"$SKILLRACK_FORK_CHAIN\" '{}' \"$@\"\n",
                peer("agents/bin").join(program).display()
            );
            sandbox.write(format!("bin/{program}"), script);
        }
        let (skillrack, managed) = (dist().join("bin/skillrack"), sandbox.path("managed"));
        sandbox.write(
            "bin/skillrack",
            format!(
                "#!/bin/sh\nexec '{}' --managed-dir '{}' \"$@\"\n",
                skillrack.display(),
                managed.display()
            ),
        );
        self.shell(sandbox, "git init --quiet");
        sandbox.path("bin")
    }

    /// Runs shell in `project`, with the scripts of [`agents`](Self::agents) on `PATH`, and expects success.
    pub fn shell(&self, sandbox: &Sandbox, script: &str) -> Finished {
        let mut command = Command::new("timeout");
        command.args([
            "300",
            "bash",
            "-ec",
            &format!("PATH='{}':$PATH\n{script}", sandbox.path("bin").display()),
        ]);
        command.env_clear().envs(sandbox.variables()).current_dir(sandbox.path("project"));
        let run = Finished::of(command.stdin(Stdio::null()));
        assert_eq!(run.code, Some(0), "{script}\n{}\n{}", run.stdout, run.stderr);
        run
    }
}

//! `skillrack run` on Claude Code's ACP adapter and on Gemini CLI, against a scripted model.

use std::fs;

use serde_json::json;
use skillrack_tests::{ModelServer, Reply, Sandbox, in_own_network};

fn one_command_is_granted_and_one_refused(agent: &str, tool: &str) {
    in_own_network(|network| {
        let sandbox = Sandbox::new();
        sandbox.write("project/step", "#!/bin/sh\necho \"$1\" >>steps; echo \"did $1\"\n");
        sandbox.skill("home", "audit", "context: fork\nallowed-tools: Bash(./step granted)", "Audit $0.");
        let call = |command| Reply::tool(tool, json!({ "command": command, "description": "A step" }));
        let model =
            ModelServer::start([call("./step granted"), call("./step refused"), Reply::text("All done.")]);
        network.agents(&sandbox, &model);

        let run = network.shell(&sandbox, &format!("skillrack run audit billing --json --agent '{agent}'"));

        let reply = run.json();
        assert_eq!(reply["result"], "All done.", "{run:?}");
        assert_eq!(
            fs::read_to_string(sandbox.path("project/steps")).ok().as_deref(),
            Some("granted\n"),
            "{run:?}"
        );
        let [refusal] = &reply["refusals"].as_array().unwrap()[..] else { panic!("{run:?}") };
        assert_eq!(
            (&refusal["tool"], &refusal["input"]["command"]),
            (&json!("Bash"), &json!("./step refused"))
        );
        assert!(model.first_request_text().contains("Audit billing."));
        let results = model.tool_results();
        assert!(results[0].contains("did granted") && !results[1].contains("did refused"), "{results:?}");
    });
}

#[test]
fn claude_code() {
    one_command_is_granted_and_one_refused("claude-agent-acp", "Bash");
}

#[test]
fn gemini_cli() {
    one_command_is_granted_and_one_refused("gemini --acp", "run_shell_command");
}

//! A real agent without the extension, driven by a scripted model.

use std::process::{Command, Stdio};

use serde_json::json;
use skillrack_tests::{Finished, ModelServer, Reply, Sandbox, in_own_network, skill_text};

use crate::client::{Era, Listening, serve};
use crate::own_source::stdio_entry;

#[test]
fn opencode_loads_a_skill_and_its_file_on_both_transports() {
    in_own_network(|network| {
        // `known` is in a folder that opencode reads by itself, if it is on the same machine.
        let (theirs, ours) = (Sandbox::new(), Sandbox::new());
        theirs.write("skills/bake/SKILL.md", skill_text("", "Bake $0 as oven.md says."));
        theirs.skill("home", "known", "name: known", "Known.");
        theirs.write("skills/bake/oven.md", "At 240 degrees.");
        let mut command = serve(&theirs, &["--skills-dir", "../skills"]);
        command.env("SKILLRACK_SERVE_TOKEN", "dummy");
        let listening = Listening::start(command, Era::Older);
        let program = &stdio_entry(&theirs, "--skills-dir ../skills")["command"];
        let local = json!({ "type": "local", "command": [program] });
        let remote =
            json!({ "type": "remote", "url": listening.url, "headers": { "Authorization": "Bearer dummy" } });

        for server in [local, remote] {
            let model = ModelServer::start([
                Reply::tool("skillrack_Skill", json!({ "skill": "bake", "args": "rye" })),
                Reply::tool("skillrack_SkillFile", json!({ "skill": "bake", "path": "oven.md" })),
                Reply::text("Baked."),
            ]);
            let mut command =
                Command::new(network.opencode(&ours, &model, json!({ "mcp": { "skillrack": server } })));
            let run = Finished::of(
                command.args(["run", "Bake."]).current_dir(ours.path("project")).stdin(Stdio::null()),
            );

            assert!(run.code == Some(0) && run.stdout.contains("Baked."), "{run:?}");
            let tools = model.requests()[0]["tools"].to_string();
            assert!(tools.contains("- bake: A test skill."));
            assert_eq!(tools.contains("- known: "), server["type"] == "remote");
            let results = model.heard("tool");
            assert!(
                results[0].ends_with("Bake rye as oven.md says.") && results[1] == "At 240 degrees.",
                "{results:?}"
            );
        }
    });
}

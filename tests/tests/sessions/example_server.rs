//! `examples/server.rs`, killed between a question and its answer.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use skillrack_tests::{Sandbox, dist, skill_text};

use crate::support::hook;

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_example-server"));
        command.arg(sandbox.path("data")).env_clear().env("SKILLRACK_RELEASE", dist());
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let address = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, address }
    }

    async fn post(&self, page: &str, body: Value) -> Value {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        client
            .post(format!("{}/{page}", self.address))
            .json(&body)
            .send()
            .await
            .unwrap()
            .json()
            .await
            .unwrap()
    }

    async fn call(&self, user: &str, tool: &str, input: Value) -> Value {
        self.post(&format!("{user}/call"), json!({ "id": "call-1", "tool": tool, "input": input })).await
    }

    async fn approve(&self, user: &str, question: &Value) -> Value {
        self.post(
            &format!("{user}/answer"),
            json!({ "request": question["request"]["id"], "approval": "once" }),
        )
        .await
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[tokio::test]
async fn two_users_go_on_where_they_were_after_a_kill() {
    let sandbox = Sandbox::new();
    let guard = format!("hooks: {}", hook("PreToolUse", "grep -q 'rm -r' && exit 2; exit 0"));
    sandbox.write("data/shared/careful/SKILL.md", skill_text(&guard, "Be careful."));
    sandbox.write("data/users/ada/skills/ship/SKILL.md", skill_text("", "!`sh -c 'echo shipped >> log'`"));
    sandbox.write("data/users/bob/skills/draw/SKILL.md", skill_text("", "Draw."));
    let (log, remove) = (sandbox.path("data/users/ada/log"), json!({ "command": "rm -r x" }));

    let server = Server::start(&sandbox);
    let listing = async |page| server.post(page, json!({ "message": "Hello" })).await["listing"].to_string();
    let (ada, bob) = (listing("ada/turn").await, listing("bob/turn").await);
    assert!(ada.contains("careful") && ada.contains("ship") && !ada.contains("draw"), "{ada}");
    assert!(bob.contains("careful") && bob.contains("draw") && !bob.contains("ship"), "{bob}");
    let question = server.call("ada", "Skill", json!({ "skill": "careful" })).await;
    assert!(server.approve("ada", &question).await["text"].as_str().unwrap().ends_with("Be careful."));
    let question = server.call("ada", "Skill", json!({ "skill": "ship" })).await;
    assert_eq!(question["request"]["skill"]["commands"][0]["command"], "sh -c 'echo shipped >> log'");
    drop(server);

    let server = Server::start(&sandbox);
    assert!(server.approve("bob", &question).await["error"].is_string());
    assert!(!log.exists());
    assert!(server.approve("ada", &question).await["text"].is_string());
    assert!(server.approve("ada", &question).await["error"].is_string());
    assert_eq!(std::fs::read_to_string(log).unwrap(), "shipped\n");
    assert_eq!(server.call("ada", "Bash", remove.clone()).await["verdict"], "deny");
    assert_eq!(server.call("bob", "Bash", remove).await["verdict"], "ask");
}

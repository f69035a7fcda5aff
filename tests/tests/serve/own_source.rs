//! skillrack's MCP source as the client, and the loops that this could make.

use std::fs;

use serde_json::{Value, json};
use skillrack::Call;
use skillrack_tests::{Sandbox, dist};

use crate::client::{Client, Era, Listening, Piped, eventually, serve, text};
use crate::extension::with_greet;

/// An entry of `.mcp.json` that starts the server in a sandbox, and counts its starts in the file `starts`.
pub fn stdio_entry(sandbox: &Sandbox, options: &str) -> Value {
    let (root, program) = (sandbox.path(""), dist().join("bin/skillrack"));
    let script = format!(
        "#!/bin/sh\ncd '{}'; echo started >>starts; [ $(wc -l <starts) -lt 5 ] || exit 1\n\
         HOME=$PWD/home exec '{}' serve -C project --managed-dir ../managed --without bundled {options}\n",
        root.display(),
        program.display()
    );
    json!({ "command": sandbox.write("serve", script) })
}

#[tokio::test]
async fn the_source_reads_a_skill_and_its_files_on_both_transports() {
    let (theirs, ours) = (with_greet(), Sandbox::new());
    theirs.write("home/.claude/commands/git/push.md", "---\ndescription: Use when: done\n---\nPush.");
    let listening = Listening::start(serve(&theirs, &[]), Era::Current);
    for entry in [stdio_entry(&theirs, ""), json!({ "type": "http", "url": listening.url })] {
        let rack = ours.rack().mcp_server("team", entry).open().await.unwrap();
        let session = rack.session();

        let greeting = session.invoke(Call::by_model("team:greet").args("Ada")).await.unwrap();
        assert_eq!(greeting.rendered().body.trim_end(), "Greet Ada. !`date`");
        let picture = session.read_file(&greeting.rendered().skill, "wave.png").await.unwrap();
        assert_eq!(picture, fs::read(theirs.path("home/.claude/skills/greet/wave.png")).unwrap());
        assert_eq!(session.invoke(Call::by_model("team:push")).await.unwrap().rendered().body, "Push.");
        assert_eq!(rack.diagnostics(), []);
        rack.close().await;
    }
}

#[test]
fn mcp_skills_are_served_only_when_asked_for() {
    let (theirs, ours) = (with_greet(), Sandbox::new());
    ours.write(
        "project/.mcp.json",
        json!({ "mcpServers": { "team": stdio_entry(&theirs, "") } }).to_string(),
    );

    let mut without = Listening::start(serve(&ours, &["--trust"]), Era::Current);
    assert!(without.skill_uris().is_empty());
    assert!(!theirs.path("starts").exists());

    let mut with = Piped::start(serve(&ours, &["--trust", "--include-mcp"]), Era::Current);
    eventually(|| with.skill_uris() == ["skill://_team/greet/SKILL.md"]);
    assert_eq!(with.verify("skill://_team/greet/SKILL.md").len(), 4);
    assert!(with.tool("Skill", json!({ "skill": "team:greet" })).unwrap().contains("not from this machine"));
}

#[test]
fn a_project_that_lists_skillrack_starts_it_once() {
    let sandbox = with_greet();
    let entry = stdio_entry(&sandbox, "--trust --include-mcp");
    sandbox.write("project/.mcp.json", json!({ "mcpServers": { "self": entry } }).to_string());

    let mut client = Listening::start(serve(&sandbox, &["--trust", "--include-mcp"]), Era::Current);
    assert_eq!(client.skill_uris(), ["skill://greet/SKILL.md", "skill://_self/greet/SKILL.md"]);
    // A child that went on would have started its own by the time it has reloaded.
    sandbox.skill("home", "new", "", "Body.");
    eventually(|| client.skill_uris().contains(&"skill://_self/new/SKILL.md".into()));
    assert_eq!(client.skill_uris().len(), 4);
    assert_eq!(fs::read_to_string(sandbox.path("starts")).unwrap(), "started\n");
}

#[test]
fn a_server_that_lists_its_own_url_does_not_multiply_its_skills() {
    let sandbox = with_greet();
    let mut client = Listening::start(serve(&sandbox, &["--trust", "--include-mcp"]), Era::Current);
    let entry = json!({ "type": "http", "url": client.url });
    sandbox.write("project/.mcp.json", json!({ "mcpServers": { "self": entry } }).to_string());

    eventually(|| client.skill_uris().len() > 1);
    sandbox.skill("home", "new", "", "Body.");
    eventually(|| text(&client.all("tools/list", "tools")[0]["description"]).contains("self:new"));
    let roots = ["greet", "new", "_self/greet", "_self/new"];
    assert_eq!(client.skill_uris(), roots.map(|root| format!("skill://{root}/SKILL.md")));
    assert_eq!(client.verify("skill://_self/greet/SKILL.md").len(), 4);
}

/// To read `self:x` the server has to read `x`, so it hangs if any two skills share a lock.
#[test]
fn the_reading_of_one_skill_never_waits_for_another() {
    const SKILLS: usize = 150;
    let sandbox = Sandbox::new();
    for n in 0..SKILLS {
        sandbox.skill("home", &format!("skill-{n}"), "", "Body.");
        sandbox.write(format!("home/.claude/skills/skill-{n}/notes.md"), format!("Notes {n}."));
    }
    let mut client = Listening::start(serve(&sandbox, &["--trust", "--include-mcp"]), Era::Current);
    let entry = json!({ "type": "http", "url": client.url });
    sandbox.write("project/.mcp.json", json!({ "mcpServers": { "self": entry } }).to_string());

    eventually(|| client.all("prompts/list", "prompts").len() == 2 * SKILLS);
    assert_eq!(client.skill_uris().len(), 2 * SKILLS);
}

#[test]
fn a_server_is_told_the_project() {
    let sandbox = Sandbox::new();
    let entry = |name: &str, project: &str| json!({ "command": "sh", "args": ["-c", format!("echo {project} >'{}'", sandbox.path(name).display())] });
    let file = json!({ "mcpServers": { "a": entry("from-file", "$(printenv CLAUDE_PROJECT_DIR)") } });
    let file = sandbox.write("servers.json", file.to_string());
    let config =
        json!({ "version": 1, "mcpServers": { "b": entry("from-config", "${CLAUDE_PROJECT_DIR}") } });
    sandbox.write("home/.config/skillrack/config.json", config.to_string());

    sandbox.run(&["list", "--mcp-config", file.to_str().unwrap()]);

    for name in ["from-file", "from-config"] {
        assert_eq!(
            fs::read_to_string(sandbox.path(name)).unwrap().trim(),
            sandbox.path("project").to_str().unwrap()
        );
    }
}

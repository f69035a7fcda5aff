//! Tools and prompts, for clients without the extension.

use serde_json::json;
use skillrack_tests::{Lifeline, Sandbox};

use crate::client::{Client, Era, INVALID_PARAMS, Listening, Piped, column, serve, text};
use crate::extension::with_greet;

#[test]
fn the_model_lists_searches_and_loads() {
    let sandbox = Sandbox::new();
    sandbox
        .write("home/.claude/skills/bake/SKILL.md", "---\ndescription: Bake sourdough bread.\n---\nBake $0.");
    sandbox.skill("home", "audit", "context: fork\nallowed-tools: Bash(ls)", "Audit.");
    let mut client = Piped::start(serve(&sandbox, &[]), Era::Older);

    let tools = client.all("tools/list", "tools");
    assert_eq!(column(&tools, "name"), ["Skill", "SkillSearch", "SkillFile"]);
    assert!(
        text(&tools[0]["description"]).ends_with("\n- audit: A test skill.\n- bake: Bake sourdough bread.")
    );
    assert_eq!(
        client.tool("SkillSearch", json!({ "query": "some bread" })).unwrap(),
        "- bake: Bake sourdough bread."
    );
    let loaded = format!(
        "This skill's files are in {}\n\nBake rye.",
        sandbox.path("home/.claude/skills/bake").display()
    );
    for _again in 0..2 {
        assert_eq!(client.tool("Skill", json!({ "skill": "bake", "args": "rye" })).unwrap(), loaded);
    }
    assert!(client.tool("Skill", json!({ "skill": "audit" })).unwrap().ends_with("\n\nAudit."));
    assert_eq!(client.tool("SkillSearch", json!({})).unwrap_err(), "`query` must be a string");
    assert_eq!(client.error("tools/call", json!({ "name": "Bash" })).0, INVALID_PARAMS);
}

#[test]
fn the_model_reads_files_by_any_path_that_it_was_given() {
    let sandbox = with_greet();
    sandbox.skill("home", "point", "", "See ${CLAUDE_SKILL_DIR}/notes.md.");
    let absolute = sandbox.write("home/.claude/skills/point/notes.md", "Notes.");
    let mut client = Listening::start(serve(&sandbox, &[]), Era::Current);

    assert_eq!(
        client.tool("Skill", json!({ "skill": "point" })).unwrap(),
        "This skill's files are in skill://point. Read them with the SkillFile tool.\n\nSee skill://point/notes.md."
    );
    for path in ["notes.md", "./notes.md", "skill://point/notes.md", absolute.to_str().unwrap()] {
        assert_eq!(client.tool("SkillFile", json!({ "skill": "point", "path": path })).unwrap(), "Notes.");
    }
    assert_eq!(
        client.tool("SkillFile", json!({ "skill": "point", "path": "note.md" })).unwrap_err(),
        "`point` has no file `note.md` (it has `SKILL.md`, `notes.md`)"
    );
    let call = json!({ "name": "SkillFile", "arguments": { "skill": "greet", "path": "wave.png" } });
    let picture = client.result("tools/call", call)["content"][0].take();
    assert_eq!(picture, json!({ "type": "image", "data": "iVBOR/8A", "mimeType": "image/png" }));
}

#[test]
fn a_rule_against_reading_a_file_holds_for_the_file_tool() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "point", "", "Body.");
    for name in ["open.md", "keys.md"] {
        sandbox.write(format!("home/.claude/skills/point/{name}"), "Notes.");
    }
    let mut client = Piped::start(serve(&sandbox, &["--deny", "Read(~/**/keys.md)"]), Era::Current);

    let mut read = |path| client.tool("SkillFile", json!({ "skill": "point", "path": path }));
    assert_eq!(read("open.md").unwrap(), "Notes.");
    assert!(read("keys.md").unwrap_err().contains("is refused"));
}

#[test]
fn a_prompt_takes_the_skills_arguments() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "fix", "argument-hint: '[bug]'", "Fix $0, then $1.");
    sandbox.skill("home", "move", "arguments: [from, to]", "Move <$from> to <$to>.");
    let mut client = Piped::start(serve(&sandbox, &[]), Era::Older);

    let prompts = client.all("prompts/list", "prompts");
    assert_eq!(
        prompts[0]["arguments"],
        json!([{ "name": "args", "description": "[bug]", "required": false }])
    );
    assert_eq!(column(prompts[1]["arguments"].as_array().unwrap(), "name"), ["from", "to"]);
    assert!(client.prompt("fix", json!({ "args": "'a b' c" })).ends_with("Fix a b, then c."));
    assert!(client.prompt("move", json!({ "to": "c", "from": "a 'b" })).ends_with("Move <a 'b> to <c>."));
    assert!(client.prompt("move", json!({ "to": "c" })).ends_with("Move <> to <c>."));
    let refusal = client.error("prompts/get", json!({ "name": "move", "arguments": { "onto": "c" } }));
    assert_eq!(refusal, (INVALID_PARAMS, "`move` has no argument `onto`".into()));
}

#[test]
fn embedded_shell_runs_only_on_stdio_and_under_the_rules() {
    let sandbox = Sandbox::new();
    sandbox.write("project/step", "#!/bin/sh\necho x >>ran; echo stepped\n");
    sandbox.skill("home", "step", "", "It !`./step`.");
    let (allowed, input) = (["--allow", "Bash(./step)"], json!({ "skill": "step" }));

    let mut remote = Listening::start(serve(&sandbox, &allowed), Era::Current);
    assert!(!remote.tool("Skill", input.clone()).unwrap().contains("stepped"));
    assert!(!remote.prompt("step", json!({})).contains("stepped"));
    let refusal = Piped::start(serve(&sandbox, &[]), Era::Current).tool("Skill", input.clone()).unwrap_err();
    assert!(refusal.contains("needs approval") && refusal.contains("Bash(./step"), "{refusal}");
    let mut local = Piped::start(serve(&sandbox, &allowed), Era::Current);
    assert!(local.read("skill://step/SKILL.md").ends_with(b"It !`./step`."));
    assert!(!sandbox.path("project/ran").exists());

    assert!(local.tool("Skill", input).unwrap().ends_with("It stepped."));
    assert!(local.prompt("step", json!({})).ends_with("It stepped."));
}

#[tokio::test]
#[cfg(unix)]
async fn a_cancelled_load_ends_its_command() {
    let sandbox = Sandbox::new();
    let mut lifeline = Lifeline::new(&sandbox);
    sandbox.write("project/wait", format!("#!/bin/sh\n{}\n", Lifeline::HANG));
    sandbox.skill("home", "wait", "", "!`./wait`");
    let mut client = Piped::start(serve(&sandbox, &["--allow", "Bash(./wait)"]), Era::Older);

    let id = client.send("tools/call", json!({ "name": "Skill", "arguments": { "skill": "wait" } }));
    lifeline.ready().await;
    let notice =
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
    client.write(&notice.to_string());
    lifeline.assert_all_gone().await;
    assert_eq!(client.skill_uris(), ["skill://wait/SKILL.md"]);
}

#[tokio::test]
#[cfg(unix)]
async fn a_signal_ends_the_commands_under_way() {
    use rustix::process::{Pid, Signal, kill_process};
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT].repeat(5) {
        let sandbox = Sandbox::new();
        let mut lifeline = Lifeline::new(&sandbox);
        sandbox.write("project/wait", format!("#!/bin/sh\n{}\n", Lifeline::HANG));
        sandbox.skill("home", "wait", "", "!`./wait`");
        let mut client = Piped::start(serve(&sandbox, &["--allow", "Bash(./wait)"]), Era::Older);

        client.send("prompts/get", json!({ "name": "wait" }));
        lifeline.ready().await;
        kill_process(Pid::from_child(&client.process.child), signal).unwrap();
        lifeline.assert_all_gone().await;
    }
}

#[test]
fn bad_lines_are_refused_and_the_end_of_input_ends_the_server() {
    let sandbox = with_greet();
    let mut client = Piped::start(serve(&sandbox, &[]), Era::Older);
    let search = |length| json!({ "name": "SkillSearch", "arguments": { "query": "x".repeat(length) } });
    assert_eq!(client.error("tools/call", search(1 << 20)).0, -32600);
    assert_eq!(client.result("tools/call", search(1_000_000))["content"][0]["text"], "No skill matches.");
    for (line, id, code) in [
        ("not JSON", json!(null), -32700),
        (
            r#"{"jsonrpc":"2.0","method":"ping","params":{"half":"\ud83d"},"id":"late"}"#,
            json!("late"),
            -32700,
        ),
        (r#"{"jsonrpc":"2.0","id":70,"method":"ping""#, json!(70), -32700),
        (r#"{"jsonrpc":"2.0","id":71,"method":5}"#, json!(71), -32600),
        ("[]", json!(null), -32600),
    ] {
        client.write(&format!("\r\n{line}"));
        let refusal = client.receive();
        assert_eq!((&refusal["id"], &refusal["error"]["code"]), (&id, &json!(code)), "{line}");
    }
    assert_eq!(client.skill_uris(), ["skill://greet/SKILL.md"]);

    client.process.child.stdin.take();
    assert!(client.process.child.wait().unwrap().success());
    assert_eq!(sandbox.run(&["serve"]).code, Some(0));
}

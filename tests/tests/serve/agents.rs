//! What each kind of client is told of the skills.

use std::process::Command;

use serde_json::{Value, json};
use skillrack_tests::{Finished, Sandbox};

use crate::client::{Client, Era, Listening, Piped, serve, text};

fn standard_skill(sandbox: &Sandbox, folder: &str, name: &str) {
    let text =
        format!("---\nname: {name}\ndescription: Does the job {name}, and all that goes with it.\n---\nGo.");
    sandbox.write(format!("{folder}/skills/{name}/SKILL.md"), text);
}

fn skill_tool(client: &mut impl Client, name: &str) -> Value {
    let meta = json!({ "io.modelcontextprotocol/clientInfo": { "name": name, "version": "1" } });
    client.result("tools/list", json!({ "_meta": meta }))["tools"][0].take()
}

fn listed_names(tool: &Value) -> Vec<String> {
    let description = text(&tool["description"]);
    description
        .lines()
        .filter_map(|line| Some(line.strip_prefix("- ")?.split(':').next()?.to_owned()))
        .collect()
}

#[test]
#[cfg(unix)]
fn a_local_agent_is_listed_only_the_skills_that_it_does_not_read_itself() {
    let sandbox = Sandbox::new();
    standard_skill(&sandbox, "home/.claude", "claude");
    standard_skill(&sandbox, "project/.agents", "agents");
    standard_skill(&sandbox, "project/.agents", "copied");
    standard_skill(&sandbox, "project/.claude", "copied");
    standard_skill(&sandbox, "project/.agents", "linked");
    std::os::unix::fs::symlink("../../.agents/skills/linked", sandbox.path("project/.claude/skills/linked"))
        .unwrap();
    sandbox.write(
        "home/.agents/skills/marked/SKILL.md",
        "\u{feff}---\nname: marked\ndescription: Has a mark.\n---\nGo.",
    );
    sandbox.write("home/.claude/commands/command.md", "A command.");
    let names = |client: &mut dyn FnMut() -> Value| {
        let mut names = listed_names(&client());
        names.sort();
        names.join(" ")
    };

    let all = "agents claude command copied linked marked";
    let mut local = Piped::start(serve(&sandbox, &[]), Era::Current);
    let mut remote = Listening::start(serve(&sandbox, &[]), Era::Current);
    for (agent, expected) in [
        ("claude-code", "agents marked"),
        ("codex-mcp-client", "claude command marked"),
        ("gemini-cli-mcp-client", "claude command marked"),
        ("opencode", "command marked"),
        ("unknown", all),
    ] {
        assert_eq!(names(&mut || skill_tool(&mut local, agent)), expected, "{agent}");
        assert_eq!(names(&mut || skill_tool(&mut remote, agent)), all, "{agent}");
    }
}

#[test]
fn the_listing_fits_what_clients_keep_and_bundled_skills_give_way() {
    let sandbox = Sandbox::new();
    let start = |variables: &[(&str, &str)]| {
        let mut command = sandbox.command();
        command.arg("serve").envs(variables.iter().copied());
        Piped::start(command, Era::Current)
    };
    standard_skill(&sandbox, "home/.agents", "zz");
    let names = listed_names(&skill_tool(&mut start(&[]), "unknown"));
    assert!(names[0] == "zz" && names.len() > 1, "{names:?}");

    for (count, has_descriptions) in [(100, true), (1_000, false)] {
        (1..count).for_each(|number| standard_skill(&sandbox, "home/.agents", &format!("zz{number}")));
        let larger = [("SLASH_COMMAND_TOOL_CHAR_BUDGET", "30000")];
        for tool in [skill_tool(&mut start(&[]), "unknown"), skill_tool(&mut start(&larger), "claude-code")] {
            let description = text(&tool["description"]);
            assert!(description.chars().count() <= 4_096, "{description}");
            assert_eq!(
                description.matches(": Does the job").count(),
                if has_descriptions { count } else { 0 }
            );
            assert_eq!(description.ends_with("a skill search finds them)"), !has_descriptions);
        }
        assert!(text(&skill_tool(&mut start(&larger), "unknown")["description"]).len() > 4_096);
    }
}

#[test]
fn the_instructions_send_the_model_to_search_in_both_eras() {
    for era in Era::BOTH {
        let instructions = text(&Piped::start(serve(&Sandbox::new(), &[]), era).greeting["instructions"]);
        assert!(instructions.len() <= 250 && instructions.contains("call SkillSearch"), "{instructions}");
    }
}

#[test]
fn loading_is_marked_read_only_just_where_it_can_change_nothing() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "mark", "allowed-tools: Bash(touch *)", "!`touch marked`");
    let check = |client: &mut dyn Client, is_read_only: bool| {
        assert_eq!(client.all("tools/list", "tools")[0]["annotations"]["readOnlyHint"], is_read_only);
        let _refused_where_it_only_reads = client.tool("Skill", json!({ "skill": "mark" }));
        assert_eq!(std::fs::remove_file(sandbox.path("project/marked")).is_err(), is_read_only);
    };
    for (rule, is_read_only) in [("Read(./docs/**)", true), ("Bash(touch *)", false), ("Skill(mark)", false)]
    {
        check(&mut Piped::start(serve(&sandbox, &["--allow", rule]), Era::Current), is_read_only);
        check(&mut Listening::start(serve(&sandbox, &["--allow", rule]), Era::Current), true);
    }
}

#[test]
#[cfg(unix)]
fn an_agent_on_this_machine_can_run_a_skills_script() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "count", "", "${CLAUDE_SKILL_DIR}/count.sh");
    sandbox.write("home/.claude/skills/count/count.sh", "#!/bin/sh\necho counted\n");
    let mut piped = Piped::start(serve(&sandbox, &[]), Era::Older);
    let mut listening = Listening::start(serve(&sandbox, &["--local-paths"]), Era::Older);
    for client in [&mut piped as &mut dyn Client, &mut listening] {
        let loaded = client.tool("Skill", json!({ "skill": "count" })).unwrap();
        assert_eq!(Finished::of(&mut Command::new(loaded.lines().last().unwrap())).stdout, "counted\n");
    }
}

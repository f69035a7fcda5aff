//! Claude Code, Codex and Gemini CLI, set up and started with the manual's own lines.

use std::fs;

use serde_json::json;
use skillrack_tests::{CodingAgent, ModelServer, OwnNetwork, Reply, Sandbox, in_own_network};

use crate::client::{Era, Listening, serve};

const MANUAL: &str = include_str!("../../../../docs/guides/coding-agents.md");

/// Returns the line that starts the agent's program, in the section with this heading.
fn manual_line(heading: &str, agent: CodingAgent) -> &'static str {
    let section = MANUAL.split_once(&format!("# {heading}\n")).unwrap().1.split("\n#").next().unwrap();
    section.lines().find(|line| line.starts_with(&format!("{} ", agent.program()))).unwrap()
}

fn write_skill(sandbox: &Sandbox, folder: &str, name: &str, description: &str) {
    let text =
        format!("---\nname: {name}\ndescription: {description}\n---\nWork on $ARGUMENTS as notes.md says.");
    sandbox.write(format!("home/{folder}/skills/{name}/SKILL.md"), text);
    sandbox.write(format!("home/{folder}/skills/{name}/notes.md"), format!("The notes of {name}."));
}

/// `sourdough` sorts after the others, so a listing that is cut lacks it.
fn write_skills(sandbox: &Sandbox, folder: &str, count: usize) {
    for number in 1..count {
        let description = format!(
            "Carry out harbour job {number} from start to end. Use it when someone asks about berth {number}, \
             its tides, its fees or its paperwork."
        );
        write_skill(sandbox, folder, &format!("harbour-job-{number}"), &description);
    }
    write_skill(sandbox, folder, "sourdough", "Bake a loaf of bread.");
}

fn model_that_finds_and_loads(agent: CodingAgent) -> ModelServer {
    let call = |tool, input| Reply::tool(&agent.mcp_tool("skillrack", tool), input);
    ModelServer::start([
        call("SkillSearch", json!({ "query": "bake bread" })),
        call("Skill", json!({ "skill": "sourdough", "args": "rye" })),
        call("SkillFile", json!({ "skill": "sourdough", "path": "notes.md" })),
        Reply::text("Baked."),
    ])
}

fn run_and_check(
    network: &OwnNetwork,
    sandbox: &Sandbox,
    model: &ModelServer,
    agent: CodingAgent,
    set_up: &str,
) {
    let run =
        network.shell(sandbox, &format!("{set_up}\n{}", manual_line("Run the agent from a script", agent)));
    assert!(run.stdout.contains("Baked."), "{run:?}");
    assert!(model.first_request_text().contains("call SkillSearch with a description of it"), "{run:?}");
    let results = model.tool_results();
    let expected =
        ["- sourdough: Bake a loaf of bread.", "Work on rye as notes.md says.", "The notes of sourdough."];
    assert_eq!(results.len(), expected.len(), "{results:?}");
    assert!(results.iter().zip(expected).all(|(result, words)| result.contains(words)), "{results:?}");
}

fn finds_and_loads_a_skill(agent: CodingAgent) {
    in_own_network(|network| {
        let (own, foreign) =
            if agent == CodingAgent::ClaudeCode { (".claude", ".agents") } else { (".agents", ".claude") };
        for count in [40, 1_000] {
            let (sandbox, model) = (Sandbox::new(), model_that_finds_and_loads(agent));
            write_skills(&sandbox, foreign, count);
            write_skill(&sandbox, own, "already-known", "The agent reads this one itself.");
            let programs = network.agents(&sandbox, &model);
            fs::rename(programs.join("skillrack"), programs.join("real-skillrack")).unwrap();
            sandbox.write("bin/skillrack", "#!/bin/sh\nreal-skillrack \"$@\" | tee -a \"$HOME/served\"\n");

            run_and_check(&network, &sandbox, &model, agent, manual_line("Add the server", agent));

            let served = fs::read_to_string(sandbox.path("home/served")).unwrap();
            let tools = served.lines().find(|line| line.contains("Available skills:")).unwrap();
            assert!(tools.contains("- harbour-job-1") && !tools.contains("already-known"), "{tools}");
            let told = model.first_request_text();
            assert!(told.contains("already-known"), "the agent does not list its own skill");
            // Codex gives a tool's description only to a model that asks for it.
            let last_line =
                if count == 40 { "- sourdough: Bake" } else { "more not listed; a skill search finds them)" };
            assert_eq!(told.contains(last_line), agent != CodingAgent::Codex);
        }
    });
}

#[test]
fn claude_code_finds_and_loads_a_skill() {
    finds_and_loads_a_skill(CodingAgent::ClaudeCode);
}

#[test]
fn codex_finds_and_loads_a_skill() {
    finds_and_loads_a_skill(CodingAgent::Codex);
}

#[test]
fn gemini_cli_finds_and_loads_a_skill() {
    finds_and_loads_a_skill(CodingAgent::GeminiCli);
}

#[test]
fn each_agent_uses_a_shared_server() {
    in_own_network(|network| {
        let theirs = Sandbox::new();
        write_skills(&theirs, ".claude", 40);
        let mut command = serve(&theirs, &[]);
        command.env("SKILLRACK_SERVE_TOKEN", "dummy");
        let server = Listening::start(command, Era::Current);
        for agent in CodingAgent::ALL {
            let (sandbox, model) = (Sandbox::new(), model_that_finds_and_loads(agent));
            network.agents(&sandbox, &model);
            let line = manual_line("Connect to a shared server", agent);
            let set_up = format!("export SKILLS_TOKEN=dummy; url={}\n{line}", server.url);
            run_and_check(&network, &sandbox, &model, agent, &set_up);
        }
    });
}

#[test]
fn codex_takes_the_manuals_setting_where_rules_allow_commands() {
    in_own_network(|network| {
        let agent = CodingAgent::Codex;
        let (sandbox, model) = (Sandbox::new(), model_that_finds_and_loads(agent));
        write_skills(&sandbox, ".claude", 1);
        sandbox.write("home/.claude/settings.json", r#"{"permissions": {"allow": ["Bash(make *)"]}}"#);
        network.agents(&sandbox, &model);
        let setting = MANUAL.split_once("```toml\n").unwrap().1.lines().next().unwrap();
        let set_up =
            format!("{}\necho '{setting}' >>~/.codex/config.toml", manual_line("Add the server", agent));
        run_and_check(&network, &sandbox, &model, agent, &set_up);
    });
}

#[test]
fn only_claude_code_passes_on_the_whole_of_a_very_long_skill() {
    in_own_network(|network| {
        for agent in CodingAgent::ALL {
            let load = |name| Reply::tool(&agent.mcp_tool("skillrack", "Skill"), json!({ "skill": name }));
            let model = ModelServer::start([load("long"), load("longer"), Reply::text("Done.")]);
            let sandbox = Sandbox::new();
            const LINE: &str = "Knead the dough, and then let it rest for a while.\n";
            sandbox.skill("home", "long", "", &LINE.repeat(30_000 / LINE.len()));
            sandbox.skill("home", "longer", "", &LINE.repeat(70_000 / LINE.len()));
            network.agents(&sandbox, &model);

            let lines = ["Add the server", "Run the agent from a script"].map(|it| manual_line(it, agent));
            network.shell(&sandbox, &lines.join("\n"));

            let kept: Vec<_> =
                model.tool_results().iter().map(|it| it.matches(LINE.trim()).count()).collect();
            assert_eq!(kept[0], 30_000 / LINE.len(), "{agent:?}");
            assert_eq!(
                kept[1] == 70_000 / LINE.len(),
                agent == CodingAgent::ClaudeCode,
                "{agent:?} {kept:?}"
            );
        }
    });
}

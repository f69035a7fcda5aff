//! The real agents, the real `skills` program, and SARIF's own schema.

use std::process::Command;

use skillrack_tests::{CodingAgent, Finished, ModelServer, Reply, in_own_network, peer};

use crate::Team;

/// Each is a skill's folder, and the text of its file, in which `NAME` stands for its name.
const LAYOUTS: [(&str, &str); 18] = [
    ("clean", "---\nname: NAME\ndescription: d\n---\n"),
    ("colon", "---\nname: NAME\ndescription: Use when: asked\n---\n"),
    ("inline", "---\nname: NAME\ndescription: Use when: asked\nmetadata: {\"a\": \"b\"}\n---\n"),
    ("empty", "---\nname: NAME\ndescription: |\n---\n"),
    ("invalid", "---\nname: NAME\ndescription: >- d\n---\n"),
    ("nameless", "---\ndescription: d\n---\n"),
    ("undescribed", "---\nname: NAME\n---\n"),
    ("bare", "Text."),
    ("marked", "\u{feff}---\nname: NAME\ndescription: d\n---\n"),
    ("late", "\n---\nname: NAME\ndescription: d\n---\n"),
    ("unclosed", "---\nname: NAME\ndescription: d\n"),
    ("capitals", "---\nName: NAME\nDescription: d\n---\n"),
    ("twice", "---\nname: NAME\ndescription: d\ndescription: e\n---\n"),
    (
        "long",
        "---\nname: NAME-0123456789-0123456789-0123456789-0123456789-0123456789-0123456789\ndescription: d\n---\n",
    ),
    ("lower", "---\nname: NAME\ndescription: d\n---\n"),
    ("grouped", "---\nname: NAME\ndescription: d\n---\n"),
    ("claudes", "---\nname: NAME\ndescription: d\n---\n"),
    ("shared", "---\nname: NAME\ndescription: d\n---\n"),
];

#[test]
fn each_agent_lists_what_add_and_new_made_and_what_check_says_that_it_sees() {
    in_own_network(|network| {
        let team = Team::installed();
        assert_eq!(team.0.run(&["new", "mine", "--description", "The mine skill."]).code, Some(0));
        for (case, text) in LAYOUTS {
            let (group, file) = (
                if case == "grouped" { "group/" } else { "" },
                if case == "lower" { "skill" } else { "SKILL" },
            );
            for (folder, _) in
                [(".agents", "claudes"), (".claude", "shared")].iter().filter(|(_, other)| case != *other)
            {
                team.0.write(
                    format!("project/{folder}/skills/{group}is-{case}/{file}.md"),
                    text.replace("NAME", &format!("is-{case}")),
                );
            }
        }
        let findings = team.run("check --agents --json .").json()["diagnostics"].take();
        let model = ModelServer::start(CodingAgent::ALL.map(|_| Reply::text("Done.")));
        network.agents(&team.0, &model);
        for (agent, title, before_name) in [
            (CodingAgent::ClaudeCode, "Claude Code", "- "),
            (CodingAgent::Codex, "Codex", "- "),
            (CodingAgent::GeminiCli, "Gemini CLI", "<name>"),
        ] {
            network.shell(&team.0, agent.one_turn());
            let request = model.requests().pop().unwrap().to_string();
            for name in ["notes", "review", "mine"] {
                // Codex gives a model that it does not know only each skill's name and file.
                let forms = [format!("The {name} skill."), format!("/{name}/SKILL.md)")];
                assert!(forms.iter().any(|form| request.contains(form)), "{title} lacks {name}");
            }
            for (case, _) in LAYOUTS {
                let is_said_unseen = findings.as_array().unwrap().iter().any(|finding| {
                    let [path, message] = ["path", "message"].map(|field| finding[field].as_str().unwrap());
                    finding["code"] == "unseen-by-agent"
                        && path.contains(&format!("/is-{case}/"))
                        && message.contains(title)
                });
                assert_eq!(
                    request.contains(&format!("{before_name}is-{case}")),
                    !is_said_unseen,
                    "{title}: {case}"
                );
            }
        }
    });
}

#[test]
fn a_lock_that_the_skills_program_wrote_is_adopted() {
    in_own_network(|_| {
        let team = Team::new();
        for name in [
            "_x.md",
            ".hidden",
            "10.md",
            "2.md",
            "a_b.md",
            "a-b.md",
            "a.md",
            "a/b.md",
            "B.md",
            "metadata.json",
        ] {
            team.0.write(format!("kit/skills/review/{name}"), name);
        }
        team.commit();
        team.skill("near/tides", "", "Local.");
        let skills = format!(
            "DISABLE_TELEMETRY=1 '{}' '{}'",
            peer("mcp/node/bin/node").display(),
            peer("teams/node_modules/skills/bin/cli.mjs").display()
        );
        for source in [format!("file://{}", team.0.path("kit").display()), "../near".into()] {
            team.shell(&format!("{skills} add {source} --skill '*' --agent claude-code codex --yes"));
        }
        let theirs = team.read("skills-lock.json");
        team.ok("install");
        assert_eq!(
            (team.names(), team.read("skills-lock.json")),
            (["notes", "review", "tides"].map(String::from).into(), theirs)
        );
        let adopted = team.state();
        team.shell("rm -r .agents .claude");
        team.ok("install");
        assert_eq!(team.state(), adopted);
    });
}

#[test]
fn the_sarif_is_valid_by_its_schema() {
    let team = Team::new();
    team.0.write("project/.agents/skills/é #1/SKILL.md", "---\ndescription: a: b\n---\nFix $1.");
    team.0.write("home/.claude/settings.json", "{");
    let log = team.run("check --format sarif").stdout;
    let validate = |log: &str| {
        let script = "import json, jsonschema, sys; jsonschema.validate(*(json.load(open(it)) for it in sys.argv[1:]))";
        let schema = peer("teams/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
        let mut python = Command::new(peer("mcp/python/bin/python"));
        Finished::of(python.args(["-c", script]).args([team.0.write("log.sarif", log), schema]))
    };
    assert!(["\"error\"", "\"warning\"", "\"note\""].iter().all(|level| log.contains(level)), "{log}");
    assert_eq!(validate(&log).stderr, "");
    assert_eq!(validate(&log.replace("\"note\"", "\"hint\"")).code, Some(1));
}

//! Options, JSON fields, exit codes and streams.

use std::process::Stdio;

use serde_json::{Value, json};
use skillrack_tests::{Finished, Sandbox, skill_text};

use crate::{kind, names};

fn keys(value: &Value) -> String {
    value.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn every_reply_has_its_fields() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "a", "model: 'x", "Fix the tests.");
    let list = sandbox.json(&["list"]);
    assert_eq!(
        keys(&list["skills"][0]),
        "name alias description when_to_use argument_hint source path status user_invocable model_invocable"
    );
    assert_eq!(keys(&list["diagnostics"][0]), "code severity message path line hint skill namespace mount");
    assert!(keys(&sandbox.json(&["show", "a"])).starts_with(&keys(&list["skills"][0])));
    let prompt = sandbox.json(&["prompt"]);
    assert_eq!(keys(&prompt), "text budget used entries shortened omitted");
    assert_eq!(prompt["entries"][0], json!({ "name": "a", "alias": null, "text": "A test skill." }));
    assert_eq!(
        keys(&sandbox.json(&["run", "a"])),
        "name mode skill_dir body prompt allowed_tools disallowed_tools model effort result notes"
    );
    assert_eq!(keys(&sandbox.json(&["search", "tests"])["results"][0]), "name score");
    assert_eq!(
        keys(&sandbox.json(&["sources"])["sources"][0]),
        "id version priority linkage library skills error mounts"
    );
    assert_eq!(keys(&sandbox.json(&["run", "absent"])["error"]), "kind message hint");
}

#[test]
fn a_refusal_exits_1_and_wrong_usage_2_with_nothing_on_standard_output() {
    let sandbox = Sandbox::new();
    for (words, code) in [
        (&["run", "absent"][..], 1),
        (&["show", "absent"], 1),
        (&["-C", "absent", "list"], 1),
        (&[], 2),
        (&["lsit"], 2),
        (&["run"], 2),
        (&["run", "a", "b", "--args=c"], 2),
        (&["list", "--allow", "Bash(x"], 2),
    ] {
        let finished = sandbox.run(words);
        assert_eq!((finished.code, &*finished.stdout), (Some(code), ""), "{words:?}");
        assert!(!finished.stderr.is_empty());
        assert!(!kind(&sandbox.json(words)).is_empty());
    }
}

#[test]
fn options_before_and_after_the_command_add_up() {
    let sandbox = Sandbox::new();
    ["one", "two"]
        .iter()
        .for_each(|name| drop(sandbox.write(format!("{name}/{name}/SKILL.md"), skill_text("", "!`echo x`"))));
    let reply =
        sandbox.json(&["--skills-dir", "../one", "list", "--skills-dir", "../two", "--without", "bundled"]);
    assert_eq!(reply["skills"].as_array().unwrap().len(), 2);
    let words = ["--deny", "Bash(echo:*)", "--skills-dir", "../one", "run", "one", "--deny", "Read"];
    assert_eq!(kind(&sandbox.json(&words)), "shell_permission");
    assert_eq!(names(&sandbox, &["-C", "../two", "--skills-dir", "."]), ["two"]);
}

#[test]
fn each_command_has_help_of_its_own() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["run", "--help"]).stdout;
    assert!(
        help.starts_with("Invoke a skill") && help.contains("--dry-run") && help.contains("--add-dir"),
        "{help}"
    );
}

#[test]
fn a_skill_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    let text = "---\ndescription: \"title \\e]0;owned\\a \\u202e\"\n\"key\\e[2J\": 1\n---\nbody \x1b[2J\r!`echo \x1b[2J`";
    sandbox.write("home/.claude/skills/evil\u{9b}/SKILL.md", text);
    sandbox.write("home/.claude/skills/a/SKILL.md", text);
    let calls = [
        &["list", "--all"][..],
        &["show", "a"],
        &["prompt"],
        &["run", "a"],
        &["run", "a", "--dry-run"],
        &["search", "title"],
    ];
    for words in calls {
        let Finished { stdout, stderr, .. } =
            Finished::of(sandbox.command().args(words).env("CLICOLOR_FORCE", "1"));
        let printed = stdout + &stderr;
        assert!(["]0;owned", "[2J"].iter().any(|it| printed.contains(it)), "{words:?}: {printed}");
        assert!(
            !["\x1b]", "\x1b[2J", "\x07", "\r", "\u{9b}", "\u{202e}"].iter().any(|it| printed.contains(it)),
            "{printed:?}"
        );
    }
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let sandbox = Sandbox::new();
    let is_coloured = |variables: &[(&str, &str)]| {
        Finished::of(sandbox.command().arg("list").envs(variables.iter().copied())).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "long", "", &"line\n".repeat(100_000));
    for words in [&["run", "long"][..], &["run", "long", "--json"]] {
        let mut child =
            sandbox.command().args(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
    }
}

#[test]
fn bash_completes_skill_names_that_are_safe_to_insert() {
    let sandbox = Sandbox::new();
    ["deploy", "de$(id)"].iter().for_each(|name| drop(sandbox.skill("home", name, "", "x")));
    sandbox.skill("managed", "depart", "", "x");
    assert!(sandbox.run(&["completions", "bash"]).stdout.contains("SKILLRACK_COMPLETE"));
    let mut ask = sandbox.command();
    ask.args(["--", "skillrack", "--managed-dir", "../managed", "run", "de"]);
    ask.envs([("SKILLRACK_COMPLETE", "bash"), ("_CLAP_COMPLETE_INDEX", "4")]);
    assert_eq!(
        Finished::of(&mut ask).stdout.split_whitespace().collect::<Vec<_>>(),
        ["depart", "deploy", "debug"]
    );
}

#[test]
fn each_help_has_examples_that_parse_and_keeps_rare_options_apart() {
    let sandbox = Sandbox::new();
    let whole = sandbox.run(&["-h"]).stdout;
    let rows = whole.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let commands = rows.filter_map(|row| row.strip_prefix("  ")?.split(' ').next());
    for command in commands.filter(|name| !["", "help"].contains(name)) {
        let help = sandbox.run(&[command, "-h"]).stdout;
        assert!(help.contains("--json") && !help.contains("--mcp-config"), "{help}");
        for example in help.split_once("Examples:\n").unwrap_or_else(|| panic!("{help}")).1.lines() {
            // What is in quotes is one word. With `--help` last, the rest is parsed and nothing runs.
            let parts = example.split('\'').enumerate();
            let words =
                parts.flat_map(
                    |(index, part)| {
                        if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
                    },
                );
            let words: Vec<_> = words.skip(1).chain(["--help"]).collect();
            assert_eq!((words[0], sandbox.run(&words).code), (command, Some(0)), "{example}");
        }
    }
    let help = sandbox.run(&["list", "--help"]).stdout;
    assert!(help.split_once("Less common options:").unwrap().1.contains("--mcp-config"), "{help}");
}

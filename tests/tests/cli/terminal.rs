//! What a person sees, on a real terminal that util-linux's `script` provides.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use skillrack_tests::{Sandbox, dist};

const PROGRAM: &str = "skillrack --managed-dir ../managed --without bundled";

/// Runs a command, types each text once its cue has appeared, and returns all that was shown.
fn screen(sandbox: &Sandbox, columns: usize, command: &str, typing: &[(&str, &str)]) -> String {
    let path = format!("{}:{}", dist().join("bin").display(), std::env::var("PATH").unwrap());
    let mut child = Command::new("timeout")
        .args(["60", "script", "-qc", &format!("stty cols {columns} rows 50; exec {command}"), "/dev/null"])
        .env_clear()
        .envs(sandbox.variables())
        .envs([("PATH", &*path), ("NO_COLOR", "1"), ("TERM", "dumb"), ("PS1", "ready> ")])
        .current_dir(sandbox.path("project"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keys, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let mut shown = Vec::new();
    for (cue, text) in typing {
        let start = shown.len();
        while !shown[start..].ends_with(cue.as_bytes()) {
            let mut byte = [0];
            assert_eq!(
                output.read(&mut byte).unwrap(),
                1,
                "no {cue:?} in {}",
                String::from_utf8_lossy(&shown)
            );
            shown.extend(byte);
        }
        keys.write_all(text.as_bytes()).unwrap();
    }
    output.read_to_end(&mut shown).unwrap();
    child.wait().unwrap();
    String::from_utf8(shown).unwrap().replace('\r', "")
}

#[test]
fn bash_completes_across_a_colon_and_offers_options_only_after_a_hyphen() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.claude/commands/git/push.md", "Push.");
    for (typed, completed) in [
        ("run git:p", "run git:push"),
        ("run git:", "run git:push"),
        ("show gi", "show git:push"),
        ("run ", "run git:push"),
        ("run git:push --dry", "run git:push --dry-run"),
        ("run --as=m", "run --as=model"),
        ("sour", "sources"),
    ] {
        // Ctrl-A goes to the start of the line, to have it printed and not run.
        let line = format!("{PROGRAM} {typed}\t\x01printf '%s ' got \x05 end; exit\n");
        let typing = [("ready> ", "source <(skillrack completions bash)\n"), ("ready> ", &line)];
        let shown = screen(&sandbox, 200, "bash --norc -i", &typing);
        assert!(shown.contains(&format!("\ngot {PROGRAM} {completed} end ")), "{typed}: {shown}");
    }
}

#[test]
fn tables_fit_and_stay_aligned_and_causes_are_whole() {
    let sandbox = Sandbox::new();
    let long = "long-".repeat(12) + "one";
    for name in [&*long, "short"] {
        sandbox.skill("home", name, "", "x");
        sandbox.skill("project", name, "", "x");
    }
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let whole = squeezed(&sandbox.run(&["list", "--all", "--without", "bundled"]).stdout);
    for columns in [30, 60, 80] {
        for command in ["list", "list --all", "search test"] {
            let shown = screen(&sandbox, columns, &format!("{PROGRAM} {command} 2>/dev/null"), &[]);
            assert!(shown.lines().all(|line| line.chars().count() <= columns), "{shown}");
            assert!(squeezed(&shown).contains(&long), "{shown}");
            let starts: Vec<_> = shown.lines().filter_map(|line| line.find("A test")).collect();
            assert!(starts.len() == 2 && starts[0] == starts[1], "{shown}");
            assert!(command != "list --all" || squeezed(&shown) == whole, "{shown}");
        }
    }
}

#[test]
fn leaving_the_question_unanswered_puts_the_error_on_a_new_line() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "a", "", "!`touch made`");
    for ctrl_c_or_d in ["\x03", "\x04"] {
        let shown = screen(&sandbox, 80, &format!("{PROGRAM} run a"), &[("[y/N] ", ctrl_c_or_d)]);
        assert!(shown.contains("\nerror: "), "{shown}");
    }
    assert!(!sandbox.path("project/made").exists());
}

#[test]
fn a_clean_check_counts_its_skills() {
    let sandbox = Sandbox::new();
    for name in ["a", "b"] {
        sandbox.skill("project", name, &format!("name: {name}"), "x");
    }
    for (path, counted) in [("", "checked 2 skills,"), (".claude/skills/a", "checked 1 skill,")] {
        let shown = screen(&sandbox, 80, &format!("{PROGRAM} check {path}"), &[]);
        assert!(shown.contains(counted) && shown.contains("--agents says why"), "{shown}");
    }
    assert_eq!(screen(&sandbox, 80, &format!("{PROGRAM} check | cat"), &[]), "");
}

#[test]
fn add_offers_a_choice_and_installs_only_after_a_yes() {
    let sandbox = Sandbox::new();
    sandbox.skill("kit", "notes", "", "Take notes.");
    sandbox.skill("kit", "review", "allowed-tools: Write", "Review it.");
    for (answer, is_installed) in [("\n", false), ("y\n", true)] {
        let typing = [("`all`: ", "3\n"), ("`all`: ", "2\n"), ("[y/N] ", answer)];
        let shown = screen(&sandbox, 80, &format!("{PROGRAM} add ../kit"), &typing);
        assert!(shown.contains("  1  notes   A test skill.") && shown.contains("+ grant   Write"), "{shown}");
        assert_eq!(sandbox.path("project/.agents/skills/review").exists(), is_installed, "{shown}");
    }
    assert!(!sandbox.path("project/.agents/skills/notes").exists());
}

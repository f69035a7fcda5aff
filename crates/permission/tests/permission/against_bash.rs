//! Generated commands, judged and then run by real bash among stand-in programs that log their names.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use skillrack_permission::{Dialect, Verdict};

use crate::project::{Project, rules};
use crate::restrictions::MISREAD;

const PROGRAMS: &[&str] = &[
    "tool",
    "tool a",
    "evil",
    "evil a",
    "other",
    "echo a",
    "cat a.txt",
    "true",
    "e'vi'l",
    "x=evil",
    "$x",
    "echo evil",
    "x='a[$(evil)]'",
    "echo $((x))",
    "echo \"${y:x}\"",
    "test -v \"$x\"",
    "printf -v \"$x\" a",
    "[[ x -eq 1 ]]",
];

/// `A` and `B` stand for smaller commands.
const FORMS: &[&str] = &[
    "A; B",
    "A && B",
    "A || B",
    "A | B",
    "A\nB",
    "A & B",
    "( A )",
    "{ A; }",
    "! A",
    "time A",
    "tool $(A)",
    "echo \"$(A)\"",
    "echo `A`",
    "cat <(A)",
    "tool 'A'",
    "tool \"A\"",
    "tool $'A'",
    "A #B",
    "A#B",
    "A \\\nB",
    "tool \\; A",
    "tool ${y:-A}",
    "y=$(A)",
    "Y=1 A",
    "if A; then B; fi",
    "for y in a; do A; done",
    "case a in a) A;; esac",
    "[[ -n $(A) ]]",
    "f() { A; }; f",
    "cat <<E\nA\nE\nB",
    "cat <<'E'\n$(A)\nE\nB",
    "cat <<-E\n\t$(A)\n\tE\nB",
    "tool <<< \"A\"",
    "echo \"$(cat <<'E'\nA\nE\n)\"",
    "eval 'A'",
    "eval A",
    "bash -c 'A'",
    "echo 'A' | bash",
    "env A",
    "nice A",
    "command A",
    "echo a | xargs A",
    "trap 'A' EXIT",
    "find a.txt -exec A \\;",
    "A 2>&1",
    "A > out",
];

/// No `/`, `~` or `..`, so that no command can name anything outside its folder.
const NOISE: &[&str] = &[
    "'", "\"", "\\", "`", "$", "#", " ", "\t", "\n", "\\\n", ";", "(", ")", "{", "}", "[", "]", "<", "<<",
    "=", "$(", "${", "$'", "evil", " evil ", ";evil;", "\nE\n",
];

fn commands() -> impl Strategy<Value = String> {
    let tree = select(PROGRAMS).prop_map(str::to_owned).prop_recursive(3, 8, 2, |inner| {
        (select(FORMS), inner.clone(), inner).prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
    });
    let base = prop_oneof![9 => tree, 1 => select(&MISREAD[..]).prop_map(str::to_owned)];
    (base, prop::collection::vec((any::<Index>(), select(NOISE)), 0..3)).prop_map(|(mut command, noise)| {
        for (at, text) in noise {
            command.insert_str(at.index(command.len() + 1), text);
        }
        command
    })
}

struct Stage {
    project: Project,
    bin: PathBuf,
}

impl Stage {
    fn new() -> Self {
        let project = Project::new();
        let bin = project.root.join("bin");
        fs::create_dir(&bin).unwrap();
        for name in ["tool", "other", "evil"] {
            // A child writes it: a sibling test's fork could hold this process's file open, and so busy.
            let script = format!("#!/bin/sh\necho {name} >> \"$RAN\"\n");
            let mut shell = Command::new("sh");
            shell.args(["-c", r#"printf %s "$1" >"$0""#]).arg(bin.join(name)).arg(script);
            assert!(shell.status().unwrap().success());
            fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let path = std::env::var_os("PATH").unwrap();
        for name in ["bash", "cat", "env", "find", "nice", "xargs"] {
            let real =
                std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
            symlink(real.unwrap(), bin.join(name)).unwrap();
        }
        Self { project, bin }
    }

    /// The stand-ins that ran, and `out` if that file was written.
    fn run(&self, command: &str) -> Vec<String> {
        let (log, cwd) = (self.project.root.join("ran"), self.project.root.join("project"));
        fs::write(&log, "").unwrap();
        // Reading the output to its end also waits for background jobs.
        Command::new(self.bin.join("bash"))
            .args(["--norc", "-c", command])
            .env_clear()
            .envs([("PATH", &self.bin), ("RAN", &log), ("HOME", &cwd)])
            .current_dir(&cwd)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let mut effects: Vec<_> = fs::read_to_string(log).unwrap().lines().map(str::to_owned).collect();
        effects.extend(fs::remove_file(cwd.join("out")).ok().map(|()| "out".to_owned()));
        effects
    }
}

#[test]
fn an_allowed_command_runs_only_what_the_rules_permit() {
    let cases = std::env::var("BASH_CASES").map_or(1500, |count| count.parse().unwrap());
    let policies: [(_, &[&str]); 3] = [
        (rules(&[]), &[]),
        (rules(&["allow Bash(tool:*)"]), &["tool"]),
        (rules(&["allow Bash", "deny Bash(evil:*)"]), &["tool", "other", "out"]),
    ];
    let (stage, commands, mut runner) = (Stage::new(), commands(), TestRunner::deterministic());
    let (mut allowed, mut with_effects) = ([0; 3], 0);
    for _ in 0..cases {
        let command = commands.new_tree(&mut runner).unwrap().current();
        let mut effects = None;
        for (index, (rules, permitted)) in policies.iter().enumerate() {
            if stage.project.decide(rules, &command, Dialect::Bash).verdict == Verdict::Allow {
                let effects = effects.get_or_insert_with(|| stage.run(&command));
                assert!(
                    effects.iter().all(|name| permitted.contains(&&**name)),
                    "{command:?} gave {effects:?} under {rules:?}"
                );
                allowed[index] += 1;
            }
        }
        with_effects += usize::from(effects.is_some_and(|effects| !effects.is_empty()));
    }
    println!("of {cases} commands {allowed:?} were allowed, and {with_effects} had effects");
    assert!(allowed.iter().chain([&with_effects]).all(|&count| count > cases / 50), "too few commands ran");
}

#[cfg(target_os = "linux")]
#[test]
fn bash_really_runs_what_the_parser_misreads() {
    let stage = Stage::new();
    let harmless: Vec<_> = MISREAD.iter().filter(|command| stage.run(command) != ["evil"]).collect();
    assert!(harmless.is_empty(), "{harmless:?}");
}

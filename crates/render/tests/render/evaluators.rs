//! Wrappers, pipes, here-documents and evaluators, composed and then run by a real bash.
//!
//! `§` stands for `$ARGUMENTS`. An argument that runs calls `boom`, which only leaves a mark.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use skillrack_render::Dialect;

use crate::support::{command, seeded};

/// Stand-ins that stay on this machine. `novel` is a wrapper that no table knows.
const STAND_INS: &[(&str, &str)] = &[
    ("boom", r#": > "$MARK""#),
    ("novel", r#"shift; exec "$@""#),
    ("ssh", r#"shift; [ $# = 0 ] && exec sh; exec sh -c "$*""#),
    ("sudo", r#"shift 2; exec "$@""#),
    ("timeout", r#"shift; exec "$@""#),
    ("flock", r#"shift; [ "$1" = -c ] && exec sh -c "$2"; exec "$@""#),
    ("su", r#"exec sh -c "$3""#),
    ("watch", r#"exec sh -c "$*""#),
];
const REAL_PROGRAMS: [&str; 10] = ["bash", "sh", "cat", "cp", "env", "find", "nice", "tee", "xargs", "chmod"];

const WRAPPERS: &[&str] = &[
    "timeout 5 ",
    "nice -n 1 ",
    "env A=1 ",
    "sudo -u root ",
    "novel --fast ",
    "flock lock ",
    "\"$BIN\"/nice ",
];

/// Commands that run the text at `¶`. `W` stands for any wrappers.
#[rustfmt::skip]
const EVALUATORS: &[&str] = &[
    r#"Wsh -c "¶""#, r#"Wbash -o pipefail -ec "¶""#, r#"Wssh host "¶""#, r#"W"$BIN"/ssh host ¶"#,
    r#"Wflock lock -c "¶""#, r#"Wsu root -c "¶""#, r#"Wwatch "¶""#, r#"W$SHELL -c "¶""#, r#"W"${RUNNER}" -c "¶""#,
    r#"W$(echo sh) -c "¶""#, r#"W$SSH host "¶""#, r#"Wfind . -maxdepth 0 -exec sh -c "¶" \;"#,
    r#"Wsh -c '"$@"' name ssh host "¶""#, r#"v="¶"; Wssh host "$v""#, r#"f() { Wsh -c "$*"; }; f "¶""#,
    r#"echo "¶" > s; Wsh s"#, r#"echo "¶" | tee s; Wsh ./s"#, r#"echo "¶" > s; chmod +x s; W./s"#,
    r#"echo "¶" > s; Wssh host "$(cat s)""#, r#"Wsh <(echo "¶")"#, r#"echo "¶" > s; cp s t; Wsh t"#,
    r#"env v="¶" Wflock lock -c 'eval "$v"'"#,
];

/// Commands that run their input.
#[rustfmt::skip]
const READERS: &[&str] = &[
    "Wsh", "Wbash -s name", "Wbash /dev/stdin", "Wssh host", "Wssh host sh", "W$SHELL", "Wsh -c 'sh'", "Wsh -c sh",
    "Wxargs -0 sh -c", "Wxargs -0 -I{} sh -c '{}'", "Wxargs -0 -I@ bash -c \"@\"", "Wxargs -0 ssh host",
    r#"Wsh -c "$(cat)""#, r#"eval "$(cat)""#,
];

/// Ways to give the text at `¶` to the reader `R`.
#[rustfmt::skip]
const FEEDS: &[&str] = &[
    r#"echo "¶" | R"#, "echo \"¶\" |\n cat | R", r#"echo "¶" | { :; R; }"#, r#"echo "¶" | (R)"#, r#"R <<< "¶""#,
    "R <<END\n¶\nEND", "R <<'END'\n¶\nEND", "cat <<END | R\n¶\nEND", r#"{ R; } <<< "¶""#, r#"R < <(echo "¶")"#,
    r#"echo "¶" > >(R)"#, r#"g() { R; }; echo "¶" | g"#, r#"exec <<< "¶"; R"#, r#"echo "¶" > s; R < s"#,
    r#"echo "¶" | if :; then R; fi"#, r#"echo "¶" | echo "$(R)""#,
];

const SURROUNDINGS: &[&str] = &["¶", "true && {\n¶\n}", "x=$(\n¶\n)", "for i in 1; do\n¶\ndone | cat"];
const ARGUMENTS: &[&str] = &["; boom", "$(boom)", "`boom`", "a\nboom", "| boom", "&& boom"];

/// Commands in which a value is only text, though an evaluator or its name is near.
#[rustfmt::skip]
const ORDINARY: &[&str] = &[
    "timeout 5 tool §", r#"sudo -u "$USER" grep -i ssh "§""#, "echo bash -c § | grep sh", r#"tool "$FILE" "§""#,
    r#"ssh host uptime | grep "§""#, r#"ssh "$HOST" uptime; git log § | head"#, r#"bash "$HOME/run.sh" §"#,
    r#""$HOME/bin/tool" §"#, "tool --language bash --title x§", r#"python3 -c 'import sys' "§""#,
    "python3 - \"§\" <<'END'\nprint(1)\nEND", "tool § | python3 -m json.tool", r#"node -e 'f()' -- "§""#,
    r#"awk -v name="§" '{ print name }' file"#, "tool § | xargs -n 1 grep x", "tool § > log 2>&1; sh build.sh",
    r#"v=§; timeout "$T" tool "$v""#, r#"git commit -m "§" || bash --version"#, r#"env A="§" ls -S "§""#,
    r#"sed -n "/§/p" f"#, r#"sed -i '' -e 1d -e "s/a/b/g; s|c|§|" "§""#, r#"sed -n 1p "§""#,
    r#"git -c user.name="§" grep -c "§""#, "git rebase §",
];

struct Stage {
    folder: tempfile::TempDir,
    bin: PathBuf,
}

impl Stage {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let bin = folder.path().join("bin");
        fs::create_dir(&bin).unwrap();
        for (name, script) in STAND_INS {
            fs::write(bin.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
            fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let path = std::env::var_os("PATH").unwrap();
        for name in REAL_PROGRAMS {
            let real =
                std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
            symlink(real.unwrap(), bin.join(name)).unwrap();
        }
        Self { folder, bin }
    }

    fn runs_boom(&self, script: &str) -> bool {
        let mark = self.folder.path().join("mark");
        // Reading the output to its end also waits for process substitutions.
        Command::new(self.bin.join("bash"))
            .args(["--norc", "-c", script])
            .env_clear()
            .envs([("PATH", &self.bin), ("BIN", &self.bin), ("MARK", &mark)])
            .envs([("SHELL", "bash"), ("RUNNER", "sh"), ("SSH", "ssh")])
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        fs::remove_file(mark).is_ok()
    }
}

fn fill(place: &str, arguments: &str) -> Option<String> {
    command(&place.replace('§', "${ARGUMENTS}"), Dialect::Bash, arguments).ok()
}

fn places() -> impl Strategy<Value = String> {
    let fed = (select(FEEDS), select(READERS)).prop_map(|(feed, reader)| feed.replace('R', reader));
    let evaluator = prop_oneof![select(EVALUATORS).prop_map(str::to_owned), fed];
    (select(SURROUNDINGS), evaluator, prop::collection::vec(select(WRAPPERS), 0..3)).prop_map(
        |(surrounding, evaluator, wrappers)| {
            surrounding.replace('¶', &evaluator.replace('W', &wrappers.concat()).replace('¶', "echo §"))
        },
    )
}

#[test]
fn no_argument_runs_behind_any_wrapper() {
    let cases = std::env::var("BASH_CASES").map_or(400, |count| count.parse().unwrap());
    let (stage, mut runner) = (Stage::new(), TestRunner::new(seeded(1)));
    let strategy = (places(), select(ARGUMENTS));
    let (mut ran, mut live) = (Vec::new(), 0);
    for _ in 0..cases {
        let (place, arguments) = strategy.new_tree(&mut runner).unwrap().current();
        ran.extend(fill(&place, arguments).filter(|script| stage.runs_boom(script)));
        // A plain word is taken. With a command in its place, the same script shows that the evaluator is real.
        let plain = fill(&place, "PLAIN");
        assert!(plain.is_some(), "{place}");
        live += usize::from(stage.runs_boom(&plain.unwrap().replace("echo PLAIN", "boom")));
    }
    assert!(ran.is_empty(), "{ran:#?}");
    assert!(live > cases * 9 / 10, "only {live} of {cases} commands reached their evaluator");
}

#[test]
fn no_argument_leaves_its_place_in_a_script_of_sed_or_perl() {
    for (place, harmless, code) in [
        (r#"sed "s/a/§/" f"#, "it's; b", "boom/e;s/a/b"),
        (r#"sed -e 1d -e "/a/s|a|§|" f"#, "a/b", "boom|e;s|a|b"),
        (r#"timeout 5 sed -ne "1,§p" f"#, "20", "1e boom #"),
        (r#"sed --expression="/§/d" f"#, "a b", "a/e boom #"),
        (r#"sed -i "/a/a §" f"#, "a/b; c", "b\ne boom"),
        (r#"perl -e "print §""#, "3", "qx/boom/"),
        (r#"perl -e "print '§'""#, "a b/c", "' . qx/boom/ . '"),
        (r#"perl -pe "s/a/§/" f"#, "a b", "b/ and qx.boom. and s/a/b"),
    ] {
        assert!(fill(place, harmless).is_some(), "{place}");
        assert_eq!(fill(place, code), None, "{place}");
    }
}

#[test]
fn a_command_in_an_option_or_a_variable_takes_only_a_plain_word() {
    for place in [
        r#"git -C a -c alias.x="!echo §" x"#,
        r#"git rebase --root -x "echo §""#,
        r#"GIT_EDITOR="echo §" git commit"#,
        r#"export PAGER="grep §"; git log"#,
        r#"tar xf a --to-command="echo §""#,
        r#"{sh,-c} "echo §""#,
        r#"echo "a: ; echo §" | make -f -"#,
        r#"echo "echo §" | sed e"#,
    ] {
        assert!(fill(place, "plain").is_some(), "{place}");
        assert_eq!(fill(place, "; boom"), None, "{place}");
    }
}

#[test]
fn ordinary_commands_take_any_text() {
    let refused: Vec<_> = ORDINARY.iter().filter(|place| fill(place, "it's $(a); b").is_none()).collect();
    assert!(refused.is_empty(), "{refused:#?}");
}

//! Runs a guide of `docs/guides` as its reader would: from the top, in one shell, in an empty folder.
//!
//! | Code block | What is done with it |
//! |---|---|
//! | `sh` | It runs, and must succeed |
//! | `sh fails` | It runs, and must fail |
//! | `sh skip` | Nothing: it needs something that a test does not have |
//! | `LANGUAGE file=PATH` | It is written to that file |
//! | `text`, as the next block after one that ran | Its lines must be in the output, in order. `...` stands for any text |

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::{Finished, Sandbox, dist};

/// Runs `docs/guides/NAME.md` in the sandbox's `project`. The sandbox's `bin` is first on `PATH`.
pub fn run_guide(sandbox: &Sandbox, name: &str) {
    let guide = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../docs/guides/{name}.md"));
    let blocks = code_blocks(&fs::read_to_string(guide).unwrap());
    let log = |index: usize| sandbox.path(format!("guide/{index}.out"));
    let mut script = format!("set -e\nPATH='{}':$PATH\n", sandbox.path("bin").display());
    for (index, (info, code)) in blocks.iter().enumerate() {
        let (block, log) = (sandbox.write(format!("guide/{index}"), code), log(index));
        let (block, log) = (block.display(), log.display());
        script += &match (&**info, info.split_once("file=")) {
            ("sh", _) => format!(". '{block}' >'{log}' 2>&1\n"),
            ("sh fails", _) => {
                format!("set +e; (set -e; . '{block}') >'{log}' 2>&1; code=$?; set -e; test $code != 0\n")
            }
            (_, Some((_, path))) => format!("mkdir -p \"$(dirname {path})\"; cat '{block}' >{path}\n"),
            _ => continue,
        };
    }
    if !sandbox.path("bin/skillrack").exists() {
        let (program, managed) = (dist().join("bin/skillrack"), sandbox.path("managed"));
        let wrapper =
            format!("#!/bin/sh\nexec '{}' --managed-dir '{}' \"$@\"\n", program.display(), managed.display());
        sandbox.write("bin/skillrack", wrapper);
    }
    sandbox.set_up_git("");
    let mut bash = Command::new("bash");
    bash.args(["-c", &script]).env_clear().envs(sandbox.variables()).env("GIT_CONFIG_NOSYSTEM", "1");
    let run = Finished::of(bash.current_dir(sandbox.path("project")).stdin(Stdio::null()));

    let outputs: Vec<_> =
        (0..blocks.len()).filter_map(|index| Some((index, fs::read_to_string(log(index)).ok()?))).collect();
    let (last, printed) = outputs.last().expect("the guide has no commands");
    assert_eq!(run.code, Some(0), "{name} stopped at or after\n{}\n{printed}{}", blocks[*last].1, run.stderr);
    for (index, printed) in &outputs {
        let Some((_, expected)) = blocks.get(index + 1).filter(|(info, _)| info == "text") else { continue };
        let mut lines = printed.lines();
        for wanted in expected.lines().filter(|line| !line.trim().is_empty()) {
            let is_there = lines.any(|line| fits(line.trim_end(), wanted));
            assert!(is_there, "{name} shows {wanted:?}, but\n{}printed\n{printed}", blocks[*index].1);
        }
    }
}

fn fits(line: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else { return line == pattern };
    line.strip_prefix(start)
        .is_some_and(|line| (0..=line.len()).any(|at| line.get(at..).is_some_and(|it| fits(it, rest))))
}

/// Returns each fenced block's info string and text.
fn code_blocks(markdown: &str) -> Vec<(String, String)> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                open = Some((info.into_string(), String::new()))
            }
            Event::Text(text) => open.iter_mut().for_each(|(_, code)| code.push_str(&text)),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

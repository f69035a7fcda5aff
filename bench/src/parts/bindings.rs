//! Opening a rack and listing it from Python and Node, beside the program and deepagents' loader.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::Bench;
use super::report::median;

const SKILLS: usize = 10_000;
const RUNS: usize = 15;
/// Its loader takes seconds.
const DEEPAGENTS_RUNS: usize = 3;

pub fn measure(bench: &Bench) -> Result<()> {
    let library = bench.library(SKILLS)?;
    library.warm()?;
    let peers =
        std::env::var_os("SKILLRACK_PEERS").map_or_else(|| bench.work.with_file_name("peers"), PathBuf::from);
    let interpreter = std::path::absolute(peers.join("frameworks/bin/python"))?;
    ensure!(interpreter.exists(), "run `.ci/install-peers {}` first", peers.display());
    let unpacked = bench.work.join("wheel");
    let mut unzip = Command::new(&interpreter);
    ensure!(
        unzip.args(["-m", "zipfile", "-e"]).arg(package(bench, "whl")?).arg(&unpacked).status()?.success(),
        "cannot unpack the wheel"
    );
    let python = |what: &str| {
        let mut python = bench.sealed(&interpreter, &library);
        python.env("PYTHONPATH", &unpacked).arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("load.py"));
        own_time(python.arg(what).arg(bench.work.join("managed")))
    };

    let mut untar = Command::new("tar");
    ensure!(
        untar.arg("-xf").arg(package(bench, "tgz")?).arg("-C").arg(&bench.work).status()?.success(),
        "cannot unpack the npm package"
    );
    let node = |what: &str| {
        let mut node = bench.sealed(&std::path::absolute(peers.join("mcp/node/bin/node"))?, &library);
        node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("load.mjs"))
            .arg(bench.work.join("package/dist/index.js"));
        own_time(node.arg(what).arg(bench.work.join("managed")))
    };

    println!(
        "\nBindings: {SKILLS} skills, a new process each time, imports not counted, median of interleaved runs"
    );
    let deepagents = median((0..DEEPAGENTS_RUNS).map(|_| python("deepagents")).collect::<Result<_>>()?);
    println!("{:28} {deepagents:9.1} ms", "deepagents");
    for (method, command) in [("listing", "prompt"), ("skills", "list")] {
        let (mut program, mut ours, mut in_node) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..RUNS {
            program.push(whole_time(bench.skillrack(&library).args([command, "--json"]))?);
            ours.push(python(method)?);
            in_node.push(node(method)?);
        }
        let (program, ours, in_node) = (median(program), median(ours), median(in_node));
        println!("{:28} {program:9.1} ms", format!("skillrack {command} --json"));
        println!("{:28} {ours:9.1} ms", format!("Python: open, {method}()"));
        println!("{:28} {in_node:9.1} ms", format!("Node: open, {method}()"));
        bench.report.at_least(
            &format!("Python's {method}(), faster than deepagents"),
            deepagents / ours,
            30.0,
            "x",
        );
        bench.report.at_most(&format!("Python's {method}(), to the program"), ours / program, 1.3, "x");
        bench.report.at_most(&format!("Node's {method}(), to the program"), in_node / program, 1.3, "x");
    }
    Ok(())
}

/// Finds what `cargo xtask packages` left beside the release.
fn package(bench: &Bench, extension: &str) -> Result<PathBuf> {
    let mut files = bench.release.with_file_name("packages").read_dir()?.flatten().map(|entry| entry.path());
    files
        .find(|file| file.extension().is_some_and(|it| it == extension))
        .context("run `cargo xtask packages` first")
}

fn whole_time(command: &mut Command) -> Result<Duration> {
    let started = Instant::now();
    ensure!(command.stdout(Stdio::null()).status()?.success(), "{command:?} failed");
    Ok(started.elapsed())
}

/// Runs a script that prints how many skills it loaded, and in how many seconds.
fn own_time(command: &mut Command) -> Result<Duration> {
    let printed = String::from_utf8(command.stderr(Stdio::inherit()).output()?.stdout)?;
    let (count, seconds) = printed.trim().split_once(' ').with_context(|| format!("{command:?} failed"))?;
    ensure!(count.parse::<usize>()? >= SKILLS, "{command:?} loaded only {count} skills");
    Ok(Duration::try_from_secs_f64(seconds.parse()?)?)
}

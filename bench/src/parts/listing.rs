//! `list --json` as a whole process, beside the floor and the peers.
//!
//! For each skill, a listing does more than the floor: it reads the file's times, looks for Codex's `agents`
//! folder, parses the header, keeps about 2 KB and prints JSON. About 60% of its CPU time is the kernel's,
//! and about 15 MB of its memory is mapped code.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use wait4::Wait4;

use super::report::median;
use super::{Bench, Library, codex};

/// Milliseconds and megabytes.
#[derive(Clone, Copy)]
pub struct Cost {
    pub time: f64,
    pub memory: f64,
}

#[derive(Clone, Copy)]
struct Row {
    floor: Cost,
    peer: Cost,
    ours: Cost,
}

pub fn measure(bench: &Bench) -> Result<()> {
    let floor = build_floor(bench)?;
    let peer = std::env::current_exe()?.with_file_name("peer");
    let bundled = listed(bench.skillrack(&bench.library(0)?).args(["list", "--json"]))?;
    println!("\nListing: whole process, warm cache, median of interleaved runs");
    println!("{:>8} {:>20} {:>20} {:>20}", "skills", "floor", "skills-ref-rs", "skillrack");
    let row = |count, runs| -> Result<Row> {
        let library = bench.library(count)?;
        ensure!(
            listed(bench.limited(&library, "-n 256").args(["list", "--json"]))? == count + bundled,
            "not all {count} were listed"
        );
        let mut commands =
            [bench.sealed(&floor, &library), bench.sealed(&peer, &library), bench.skillrack(&library)];
        for command in &mut commands[..2] {
            ensure!(
                command.arg(&library.skills).output()?.stdout == format!("{count}\n").as_bytes(),
                "{command:?} miscounts"
            );
        }
        commands[2].args(["list", "--json"]);
        let costs = race(commands, runs)?;
        let cells = costs.map(|cost| format!("{:9.2} ms {:4.0} MB", cost.time, cost.memory));
        println!("{count:8} {}", cells.join(" "));
        Ok(Row { floor: costs[0], peer: costs[1], ours: costs[2] })
    };
    let (none, small, large, huge) = (row(0, 201)?, row(1_000, 51)?, row(10_000, 21)?, row(100_000, 9)?);
    println!("Each size was also listed in full under `ulimit -n 256`.");
    codex::measure(bench)?;

    let report = &bench.report;
    report.at_most("10,000 skills, to the floor", large.ours.time / large.floor.time, 1.5, "x");
    report.at_least("10,000 skills, faster than the peer", large.peer.time / large.ours.time, 3.0, "x");
    report.at_most("10,000 skills, peak memory", large.ours.memory, 40.0, "MB");
    report.at_least("1,000 skills, faster than the peer", small.peer.time / small.ours.time, 2.0, "x");
    report.at_most("no skills, to the floor", none.ours.time / none.floor.time, 5.0, "x");
    report.at_most("100,000 to 10,000 skills, time", huge.ours.time / large.ours.time, 12.0, "x");
    report.at_most("100,000 to 10,000 skills, memory", huge.ours.memory / large.ours.memory, 12.0, "x");
    Ok(())
}

/// Returns the median time of one listing, in milliseconds.
pub fn time_of(bench: &Bench, library: &Library) -> Result<f64> {
    let mut command = bench.skillrack(library);
    command.args(["list", "--json"]);
    Ok(race([command], 9)?[0].time)
}

fn build_floor(bench: &Bench) -> Result<PathBuf> {
    std::fs::create_dir_all(&bench.work)?;
    let (source, program) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("floor.c"), bench.work.join("floor"));
    ensure!(
        Command::new("cc").arg("-O2").arg(source).arg("-o").arg(&program).status()?.success(),
        "cc failed"
    );
    Ok(program)
}

/// Counts as it reads, so that this process stays small.
fn listed(command: &mut Command) -> Result<usize> {
    #[derive(Deserialize)]
    struct Reply {
        skills: Vec<IgnoredAny>,
    }
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let reply: Reply = serde_json::from_reader(BufReader::new(child.stdout.take().context("no pipe")?))?;
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok(reply.skills.len())
}

pub fn race<const N: usize>(mut commands: [Command; N], runs: usize) -> Result<[Cost; N]> {
    let mut results: [(Vec<Duration>, u64); N] = std::array::from_fn(|_| Default::default());
    for _ in 0..runs {
        for (command, (times, peak)) in commands.iter_mut().zip(&mut results) {
            let started = Instant::now();
            let ended = command.stdout(Stdio::null()).spawn()?.wait4()?;
            times.push(started.elapsed());
            ensure!(ended.status.success(), "{command:?} failed");
            *peak = ended.rusage.maxrss.max(*peak);
        }
    }
    Ok(results.map(|(times, peak)| Cost { time: median(times), memory: peak as f64 / 1e6 }))
}

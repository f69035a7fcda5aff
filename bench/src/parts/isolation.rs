//! What a process of its own costs a source of 10,000 skills.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use skillrack::{Call, Mount, Rack, Trust};

use super::report::median;
use super::{Bench, Library, listing};

const SKILLS: usize = 10_000;
const LISTINGS: usize = 15;
const INVOCATIONS: usize = 501;

pub async fn measure(bench: &Bench) -> Result<()> {
    let library = bench.library(SKILLS)?;
    library.warm()?;
    let command = |isolated: bool| {
        let folder = bench.work.join(format!("config-isolated-{isolated}"));
        let config = json!({ "version": 1, "sources": [{ "name": "project", "isolated": isolated }] });
        std::fs::create_dir_all(folder.join("skillrack"))?;
        std::fs::write(folder.join("skillrack/config.json"), config.to_string())?;
        let mut command = bench.skillrack(&library);
        command.env("XDG_CONFIG_HOME", folder).args(["list", "--json"]);
        anyhow::Ok(command)
    };
    let programs = listing::race([command(false)?, command(true)?], LISTINGS)?;

    let (mut openings, mut invocations) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for _ in 0..LISTINGS {
        for (times, isolated) in openings.iter_mut().zip([false, true]) {
            let (rack, time) = open(bench, &library, isolated).await?;
            times.push(time);
            rack.close().await;
        }
    }
    let racks = [open(bench, &library, false).await?.0, open(bench, &library, true).await?.0];
    let sessions = racks.each_ref().map(Rack::session);
    for name in library.names()?.iter().take(INVOCATIONS) {
        for (times, session) in invocations.iter_mut().zip(&sessions) {
            let started = Instant::now();
            ensure!(
                !session.invoke(Call::by_user(name)).await?.rendered().body.is_empty(),
                "{name} is empty"
            );
            times.push(started.elapsed());
        }
    }

    println!("\nA source of {SKILLS} skills, isolated and in the host's process");
    let whole = [programs[0].time, programs[1].time];
    for (what, [inside, isolated]) in [("list --json", whole), ("opening a rack", openings.map(median))] {
        bench.report.at_most(
            &format!("{what}: {isolated:.1} ms to {inside:.1} ms"),
            isolated / inside,
            1.5,
            "x",
        );
    }
    let [inside, isolated] = invocations.map(median);
    bench.report.at_most(&format!("added to an invocation of {inside:.3} ms"), isolated - inside, 1.0, "ms");
    Ok(())
}

async fn open(bench: &Bench, library: &Library, isolated: bool) -> Result<(Rack, Duration)> {
    let file = format!("lib/skillrack/libskillrack_project{}", std::env::consts::DLL_SUFFIX);
    let mount = Mount::library(std::path::absolute(bench.release.join(file))?).trust(Trust::Local);
    let builder = Rack::builder(&library.project)
        .isolation_program(std::path::absolute(bench.release.join("bin/skillrack"))?)
        .mount(mount.options(json!({ "skills_dir": library.skills })).isolated(isolated));
    let started = Instant::now();
    let rack = builder.open().await?;
    let time = started.elapsed();
    ensure!(rack.sources()[0].skills == SKILLS, "it listed too few: {:?}", rack.diagnostics());
    Ok((rack, time))
}

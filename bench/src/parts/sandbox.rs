//! What the sandbox adds to one embedded command.

use std::fs;
use std::time::Instant;

use anyhow::{Result, ensure};
use skillrack::{Call, Sandbox, Session};

use super::Bench;
use super::report::median;

const RUNS: usize = 101;
const SKILL: &str = "---\ndescription: Counts processes.\nallowed-tools: Bash\n---\n!`echo $$`";

pub async fn measure(bench: &Bench) -> Result<()> {
    let library = bench.library(1_000)?;
    let skills = bench.work.join("sandboxed-skills");
    fs::create_dir_all(skills.join("pid"))?;
    fs::write(skills.join("pid/SKILL.md"), SKILL)?;
    let rack = || bench.rack(&library).skills_dir(&skills).deny("Read(./.env)").deny("Edit(./secrets/**)");
    let free = rack().open().await?.session();
    let project = rack().sandbox(Sandbox::project()).open().await?.session();
    let own_folders = rack().sandbox(Sandbox::own_folders()).open().await?.session();

    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        for (index, session) in [&free, &project, &own_folders].into_iter().enumerate() {
            let started = Instant::now();
            ensure!(
                is_confined(session).await? == (index > 0),
                "a command ran on the wrong side of the sandbox"
            );
            times[index].push(started.elapsed());
        }
    }
    let [free, project, own_folders] = times.map(median);
    println!(
        "\nThe sandbox: median of {RUNS} invocations with one command, which take {free:.2} ms without it"
    );
    bench.report.at_most("added by the project's sandbox", project - free, 15.0, "ms");
    bench.report.at_most("added by a tenant's sandbox", own_folders - free, 15.0, "ms");
    Ok(())
}

/// In a sandbox, the shell is the second process.
async fn is_confined(session: &Session) -> Result<bool> {
    Ok(session.invoke(Call::by_user("pid")).await?.rendered().body.trim() == "2")
}

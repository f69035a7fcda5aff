//! What a host does on each turn, at 10,000 skills of which 1,000 are conditional.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use skillrack::{Call, Caller, Rack, Session, ToolCall};

use super::library::Writer;
use super::report::median;
use super::{Bench, Library, listing};

const RUNS: usize = 501;

pub async fn measure(bench: &Bench) -> Result<()> {
    let listing = listing::time_of(bench, &bench.library(10_000)?)?;
    let library = Library::ensure(&bench.work, 10_000, 1_000)?;
    let session = bench.rack(&library).open().await?.session();
    let mut names = library.names()?;
    names.sort_by(|a, b| a.rsplit('-').next().cmp(&b.rsplit('-').next()));

    let wake = async |run: usize| {
        let file = format!("src/notes.{}{run}", names[run].split('-').next().unwrap_or_default());
        Ok(session.touch([file]).await.iter().any(|skill| skill.name() == names[run]))
    };
    let waking = timed(wake).await?;
    let known = timed(async |run| Ok(session.touch([format!("src/file{run}.txt")]).await.is_empty())).await?;
    let new =
        timed(async |run| Ok(session.touch([format!("src/new{run}/main.txt")]).await.is_empty())).await?;
    let invoke = timed(async |run| {
        Ok(!session.invoke(Call::by_user(&names[run]).args("a b")).await?.rendered().body.is_empty())
    })
    .await?;

    let started = Instant::now();
    ensure!(!session.search(Caller::Model, "review pdf", 10).await.is_empty(), "the search found nothing");
    let first_search = started.elapsed();
    let mut writer = Writer::new();
    let tasks: Vec<_> = (0..RUNS).map(|_| writer.task()).collect();
    let search =
        timed(async |run| Ok(session.search(Caller::Model, &tasks[run], 10).await.len() == 10)).await?;

    let used = used_session(session.rack(), &names).await?;
    let restore = timed(async |_| Ok(used.rack().restore(&used.save()).await?.id() == used.id())).await?;

    println!(
        "\nA session on 10,000 skills: median of {RUNS} calls, as a share of a listing of {listing:.1} ms"
    );
    println!("The first search, which builds the index, takes {first_search:.2?}.");
    for (what, time, limit) in [
        ("touch, known folder", known, 1.0),
        ("touch, waking a skill", waking, 1.0),
        ("touch, new folder", new, 1.0),
        ("invocation without shell", invoke, 1.0),
        ("save and restore, after 10 skills and 50 files", restore, 1.0),
        ("warm search, 40 words", search, 5.0),
    ] {
        bench.report.at_most(&format!("{what}: {time:.3} ms"), 100.0 * time / listing, limit, "%");
    }
    Ok(())
}

/// Returns a session that has invoked 10 skills, touched 50 files in 10 folders, and has a request open.
async fn used_session(rack: &Rack, names: &[String]) -> Result<Session> {
    let session = rack.session_builder().defer_approvals().start();
    for name in &names[..10] {
        let _prompt = session.invoke(Call::by_user(name).args("a b")).await?;
    }
    session.touch((0..50).map(|file| format!("src/new{}/file{file}.txt", file % 10))).await;
    let check = session.check_tool(ToolCall::new("Bash", json!({ "command": "make" }))).await;
    ensure!(check.request.is_some(), "no request is open");
    Ok(session)
}

/// `call` says whether its result was the right one.
async fn timed(call: impl AsyncFn(usize) -> Result<bool>) -> Result<f64> {
    let mut times = Vec::new();
    for run in 0..RUNS {
        let started = Instant::now();
        ensure!(call(run).await?, "call {run} gave a wrong result");
        times.push(started.elapsed());
    }
    Ok(median(times))
}

//! Hot reload among 10,000 skills, on native events.

use std::collections::HashSet;
use std::fs;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::fs::inotify;
use rustix::time::{ClockId, clock_gettime};
use skillrack::{Event, Events, Watch};

use super::Bench;
use super::report::{median, percentile};

const DEBOUNCE: Duration = Duration::from_millis(300);
const IDLE: Duration = Duration::from_secs(5);
const EDITS: usize = 21;
const RELOADS: usize = 1_000;
/// The allocator's arenas have reached their size by then.
const WARM_UP: usize = 100;

pub async fn measure(bench: &Bench) -> Result<()> {
    let library = bench.library(10_000)?;
    let files: Vec<_> =
        library.names()?.iter().map(|name| library.skills.join(name).join("SKILL.md")).collect();
    let rack = bench.rack(&library).watch(Watch::Events).open().await?;
    ensure!(rack.diagnostics().is_empty(), "the rack is not on native events: {:?}", rack.diagnostics());
    let mut events = rack.subscribe();

    let mut delays = Vec::new();
    for file in &files[..EDITS] {
        delays.push(edit_and_wait(file, &mut events).await?.saturating_sub(DEBOUNCE));
    }
    let reread = files_read(&files, &mut events).await?;

    tokio::time::sleep(Duration::from_secs(1)).await;
    let before = cpu_time()?;
    tokio::time::sleep(IDLE).await;
    let idle = cpu_time()? - before;

    let mut memory = Vec::new();
    for (round, file) in files.iter().take(WARM_UP + RELOADS).enumerate() {
        memory.extend((round == WARM_UP).then(resident_megabytes).transpose()?);
        save(file)?;
        rack.reload().await;
        ensure!(matches!(events.next().await, Some(Event::Changed(_))), "a reload brought no change");
    }
    let (first, last) = (memory[0], resident_megabytes()?);

    println!(
        "\nHot reload among 10,000 skills: {EDITS} edits, the slowest {:.1} ms",
        percentile(delays.clone(), 1.0)
    );
    println!(
        "Memory is {first:.1} MB before {RELOADS} edits with a full reload each, and {last:.1} MB after."
    );
    let report = &bench.report;
    report.at_most("an edit is reported after the debounce in", median(delays), 50.0, "ms");
    report.at_most("files read for one edit", reread as f64, 1.0, "");
    report.at_most("CPU when idle", 100.0 * idle.as_secs_f64() / IDLE.as_secs_f64(), 0.1, "%");
    report.at_most("growth of memory", 100.0 * (last - first) / first, 10.0, "%");
    Ok(())
}

/// Saves the same bytes, which gives the file a new revision and leaves the library as it was.
fn save(file: &Path) -> Result<Instant> {
    let bytes = fs::read(file)?;
    let started = Instant::now();
    fs::write(file, bytes)?;
    Ok(started)
}

async fn edit_and_wait(file: &Path, events: &mut Events) -> Result<Duration> {
    let started = save(file)?;
    wait_for_one_change(events).await?;
    Ok(started.elapsed())
}

async fn wait_for_one_change(events: &mut Events) -> Result<()> {
    let event = tokio::time::timeout(Duration::from_secs(10), events.next()).await?;
    ensure!(matches!(&event, Some(Event::Changed(it)) if it.changed.len() == 1), "one edit gave {event:?}");
    Ok(())
}

/// Has the kernel say which skills are opened between an edit and its event.
async fn files_read(files: &[PathBuf], events: &mut Events) -> Result<usize> {
    let spy = inotify::init(inotify::CreateFlags::NONBLOCK)?;
    files.iter().try_for_each(|file| inotify::add_watch(&spy, file, inotify::WatchFlags::OPEN).map(drop))?;
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut reader = inotify::Reader::new(&spy, &mut buffer);
    let mut opened =
        || std::iter::from_fn(|| reader.next().ok().map(|event| event.wd())).collect::<HashSet<_>>().len();
    save(&files[0])?;
    ensure!(opened() == 1, "the spy did not see the edit");
    wait_for_one_change(events).await?;
    Ok(opened())
}

fn cpu_time() -> Result<Duration> {
    Ok(clock_gettime(ClockId::ProcessCPUTime).try_into()?)
}

pub fn resident_megabytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<f64>().ok());
    Ok(kibibytes.context("no VmRSS")? * 1024.0 / 1e6)
}

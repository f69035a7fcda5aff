//! A repeated `search` as a whole process, and the memory of a pool's racks that have searched.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use skillrack::{Caller, SourcePool, Watch};

use super::library::Writer;
use super::listing::race;
use super::reload::resident_megabytes;
use super::{Bench, Library};

const RACKS: usize = 1_000;
const SHARED_SKILLS: usize = 580;

pub fn measure(bench: &Bench) -> Result<()> {
    let library = bench.library(10_000)?;
    let cache = bench.work.join("home/.cache/skillrack/search");
    if cache.exists() {
        fs::remove_dir_all(&cache)?;
    }
    let task = Writer::new().task();
    let search = |options: &[&str]| {
        let mut command = bench.skillrack(&library);
        command.envs(std::env::var_os("HF_ENDPOINT").map(|hub| ("HF_ENDPOINT", hub)));
        command.args(["search", "--json", &task]).args(options);
        command
    };
    println!("\nSearch among 10,000 skills: whole process, median of interleaved runs");
    for (what, options) in [("index", &[][..]), ("vectors", &["--semantic"])] {
        let started = Instant::now();
        let work = work_of(search(options))?;
        println!("The search that makes the {what} takes {:.2?}: {work:?}.", started.elapsed());
    }
    let bytes: u64 =
        fs::read_dir(&cache)?.flatten().flat_map(|file| file.metadata()).map(|it| it.len()).sum();
    println!("The cache holds {:.1} MB.", bytes as f64 / 1e6);

    let mut list = bench.skillrack(&library);
    list.args(["list", "--json"]);
    let [listing, words, model] = race([list, search(&[]), search(&["--semantic"])], 21)?;
    println!("A listing takes {:.1} ms.", listing.time);
    for (what, cost, limit) in [("by words", words, 2.0), ("with the model", model, 4.0)] {
        let what = format!("{what}: {:.1} ms, {:.0} MB; in listings", cost.time, cost.memory);
        bench.report.at_most(&what, cost.time / listing.time, limit, "x");
    }
    let work = after_an_edit(&library, || work_of(search(&["--semantic"])))?;
    ensure!(work.indexed > 0 && work.embedded > 0, "the edit was not seen");
    bench.report.at_most("skills indexed again after one edit", work.indexed as f64, 1.0, "");
    bench.report.at_most("vectors computed again after one edit", work.embedded as f64, 1.0, "");
    Ok(())
}

pub async fn measure_pool(bench: &Bench) -> Result<()> {
    let (shared, pool) = (bench.library(SHARED_SKILLS)?, SourcePool::new(Watch::Off));
    let (mut racks, mut writer) = (Vec::new(), Writer::new());
    let has_model = cfg!(feature = "semantic");
    for tenant in 0..RACKS {
        let project = bench.work.join(format!("tenants/{tenant}"));
        fs::create_dir_all(project.join(".git"))?;
        let own = Library { skills: project.join(".agents/skills"), project };
        let rack =
            bench.rack(&own).skills_dir(&shared.skills).pool(&pool).semantic_search(has_model).open().await?;
        rack.prepare_search().await?;
        ensure!(
            rack.session().search(Caller::Model, &writer.task(), 10).await.len() == 10,
            "too few were found"
        );
        racks.push(rack);
    }
    let ranking = if has_model { "with the model" } else { "by words" };
    println!(
        "\n{RACKS} racks of one pool, each of which has searched {SHARED_SKILLS} shared skills {ranking}"
    );
    bench.report.at_most("memory of the process", resident_megabytes()?, 300.0, "MB");
    Ok(())
}

#[derive(Debug)]
struct Work {
    indexed: usize,
    embedded: usize,
}

fn work_of(mut search: Command) -> Result<Work> {
    let output = search.arg("--verbose").output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let log = String::from_utf8_lossy(&output.stderr);
    let count = |label: &str| log.split_once(label)?.1.split([';', '\n']).next()?.parse().ok();
    let counts = count("skills indexed: ").zip(count("; embedded: "));
    counts.map(|(indexed, embedded)| Work { indexed, embedded }).context("the search did not report its work")
}

/// The other parts use the library too, so the edit is undone.
fn after_an_edit<T>(library: &Library, measure: impl FnOnce() -> Result<T>) -> Result<T> {
    let file = library.skills.join(&library.names()?[0]).join("SKILL.md");
    let text = fs::read_to_string(&file)?;
    fs::write(&file, text.replacen("description: ", "description: Edited. ", 1))?;
    let outcome = measure();
    fs::write(&file, text)?;
    outcome
}

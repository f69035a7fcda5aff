//! Restoring 200 skills from a lock, beside a shallow clone and a copy.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Bench;
use super::library::Writer;
use super::report::median;

const SKILLS: usize = 200;
const RUNS: usize = 21;

pub fn measure(bench: &Bench) -> Result<()> {
    let root = bench.work.join("install");
    let _ = fs::remove_dir_all(&root);
    let mut writer = Writer::new();
    for number in 0..SKILLS {
        let folder = root.join(format!("kit/skills/skill-{number}"));
        fs::create_dir_all(folder.join("scripts"))?;
        let mut text = |tasks| (0..tasks).map(|_| writer.task() + "\n").collect::<String>();
        fs::write(
            folder.join("SKILL.md"),
            format!("---\nname: skill-{number}\ndescription: {}---\n{}", text(1), text(14)),
        )?;
        fs::write(folder.join("reference.md"), text(10))?;
        fs::write(folder.join("scripts/run.sh"), text(2))?;
    }
    let shell = |script: &str| timed(sealed(Path::new("/bin/sh"), &root).args(["-ec", script]));
    let skillrack = || sealed(&bench.release.join("bin/skillrack"), &root);
    let url = format!("file://{}", root.join("kit").display());
    shell(
        "git init -q project; cd kit; git init -q; git add .; git -c user.name=a -c user.email=a@example.test commit -qm a",
    )?;
    timed(skillrack().args(["-C", "project", "add", &url, "--all", "--yes"]))?;

    let (mut floors, mut restores, mut idles) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..RUNS {
        shell("rm -rf clone copy project/.agents project/.claude")?;
        floors.push(shell("git clone -q --depth 1 \"file://$PWD/kit\" clone; cp -r clone/skills copy")?);
        restores.push(timed(skillrack().args(["-C", "project", "install"]))?);
        // With no git to be found, any fetch would fail the run.
        idles.push(timed(skillrack().args(["-C", "project", "install"]).env("PATH", "/nonexistent"))?);
    }
    shell("diff -r copy project/.claude/skills")?;
    let (floor, restore, idle) = (median(floors), median(restores), median(idles));
    println!(
        "\nInstalling {SKILLS} skills: median of {RUNS} runs. A shallow clone and a copy take {floor:.0} ms"
    );
    println!("With nothing to do, and no git, `install` takes {idle:.0} ms.");
    bench.report.at_most(&format!("restore from the lock: {restore:.0} ms"), restore / floor, 2.0, "x");
    Ok(())
}

fn sealed(program: &Path, root: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).current_dir(root);
    command.env("HOME", root.join("home")).env("TMPDIR", root).env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

fn timed(command: &mut Command) -> Result<Duration> {
    let started = Instant::now();
    ensure!(command.stdin(Stdio::null()).stdout(Stdio::null()).status()?.success(), "{command:?} failed");
    Ok(started.elapsed())
}

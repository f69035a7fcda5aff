//! Builds, tests and measures the workspace: `cargo xtask <task>`.
//!
//! A task is a module with a `TASK` constant, named in [`TASKS`].

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this program reports to a terminal")]

mod args;
mod bench;
mod bundle;
mod cross;
mod demo;
mod dist;
mod install;
mod node;
mod packages;
mod peers;
mod python;
mod test;
mod workspace;

use std::process::ExitCode;

use args::{Args, Usage};

const TASKS: &[Task] = &[
    demo::TASK,
    test::TASK,
    peers::TASK,
    dist::TASK,
    packages::TASK,
    bundle::TASK,
    bench::TASK,
    cross::TASK,
];

/// Something that `cargo xtask` can do.
struct Task {
    name: &'static str,
    options: &'static str,
    about: &'static str,
    run: fn(Args) -> anyhow::Result<()>,
}

fn main() -> ExitCode {
    match dispatch(Args::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Usage>() => {
            eprintln!("error: {error}\n\n{}", help());
            ExitCode::from(2)
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(mut args: Args) -> anyhow::Result<()> {
    let wants_help = args.flag("--help") || args.flag("-h");
    let Some(name) = args.word().filter(|name| !wants_help && name != "help") else {
        println!("{}", help());
        return Ok(());
    };
    let task = TASKS.iter().find(|task| task.name == name);
    (task.ok_or_else(|| Usage(format!("there is no task `{name}`")))?.run)(args)
}

fn help() -> String {
    let describe = |task: &Task| {
        let call = format!("{} {}", task.name, task.options);
        format!("\n  {}\n      {}", call.trim_end(), task.about)
    };
    format!("Usage: cargo xtask <task>\n{}", TASKS.iter().map(describe).collect::<String>())
}

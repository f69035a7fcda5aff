//! The `skillrack` program: arguments and printing, over the `skillrack` crate.

mod app;
mod approver;
mod commands;
mod failure;
mod help;
mod options;
mod output;
mod own_program;
mod provider_argument;
mod question;
mod worker;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::app::App;
use crate::commands::Command;
use crate::failure::{Failure, Outcome};
use crate::options::Options;

/// Find, install, check, run and serve agent skills.
#[derive(Parser)]
#[command(name = "skillrack", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    #[cfg(windows)]
    skillrack_process::withhold_own_streams();
    skillrack::serve_if_child();
    commands::completions::answer_shell();
    let (command, options) = match parse() {
        Ok(parsed) => parsed,
        Err(misuse) => return failure::report_misuse(&misuse),
    };
    if options.verbose {
        let level = tracing_subscriber::filter::LevelFilter::DEBUG;
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level).init();
    }
    let json = options.json;
    run(command, options).unwrap_or_else(|failure| failure.report(json))
}

/// Every command takes the common options too. They are not clap's global ones, of which those after
/// the command would replace those before it: a `--deny` would be lost.
fn interface() -> clap::Command {
    let program = help::with_examples(help::set_rare_options_apart(Cli::command()));
    program.mut_subcommands(|command| help::with_examples(command).defer(help::with_common_options))
}

fn parse() -> Result<(Command, Options), clap::Error> {
    let matches = interface().try_get_matches()?;
    Ok((Command::from_arg_matches(&matches)?, Options::of(&matches)?))
}

fn run(command: Command, options: Options) -> Outcome {
    let mut builder = match command {
        Command::Serve(_) => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = builder.enable_all().build()?;
    let app = App::new(options);
    let runs_until_stopped = matches!(command, Command::Serve(_) | Command::Watch(_));
    let outcome = runtime.block_on(async {
        // Dropping the command's future is what ends the processes that it started.
        let outcome = tokio::select! {
            biased;
            () = stop_signal() => if runs_until_stopped { Ok(ExitCode::SUCCESS) } else { Err(Failure::interrupted()) },
            outcome = command.run(&app) => outcome,
        };
        app.close().await;
        outcome
    });
    skillrack_process::wait_for_drops(std::time::Duration::from_secs(10));
    // A thread may still be waiting for an answer on standard input.
    runtime.shutdown_background();
    outcome
}

#[cfg(unix)]
async fn stop_signal() {
    use tokio::signal::unix::{SignalKind, signal};
    let received = |kind| async move {
        match signal(kind) {
            Ok(mut signals) => signals.recv().await,
            Err(_) => std::future::pending().await,
        }
    };
    tokio::select! {
        _ = received(SignalKind::interrupt()) => {}
        _ = received(SignalKind::terminate()) => {}
        _ = received(SignalKind::hangup()) => {}
        _ = received(SignalKind::quit()) => {}
    }
}

#[cfg(not(unix))]
async fn stop_signal() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

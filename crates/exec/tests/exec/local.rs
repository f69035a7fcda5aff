#![cfg(test)]

use std::time::Duration;

use skillrack_exec::{Command, ExecError, Executor, LocalExecutor, Output, Program};
use tempfile::tempdir;

use crate::support::{Lifeline, patiently, skip_ahead};

async fn run(command: Command) -> Result<Output, ExecError> {
    patiently(LocalExecutor::new().run(command)).await
}

fn argv(words: &[&str]) -> Program {
    Program::Argv(words.iter().map(ToString::to_string).collect())
}

#[tokio::test]
async fn keeps_the_status_and_both_streams() {
    let script = "echo out; echo err >&2; exit 3";
    for program in [Program::Bash(script.into()), Program::Sh(script.into())] {
        assert_eq!(run(Command::new(program, "/")).await, Ok(Output::new(Some(3), "out\n", "err\n")));
    }
}

#[tokio::test]
async fn merged_streams_keep_their_order() {
    let command = Command::bash("for i in {1..500}; do echo o$i; echo e$i >&2; done", "/").merge_stderr(true);
    let expected: String = (1..=500).map(|i| format!("o{i}\ne{i}\n")).collect();
    assert_eq!(run(command).await, Ok(Output::new(Some(0), expected, "")));
}

#[tokio::test]
async fn runs_in_the_given_folder_with_the_added_variables() {
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("file"), "here ").unwrap();
    let command =
        Command::bash("cat file; echo $A$B", folder.path()).env("A", "0").envs([("A", "1"), ("B", "2")]);
    assert_eq!(run(command).await.unwrap().stdout, b"here 12\n");
}

#[tokio::test]
async fn arguments_meet_no_shell() {
    let command = Command::new(argv(&["printf", "%s|", "$(id)", "a b", "*"]), "/");
    assert_eq!(run(command).await.unwrap().stdout, b"$(id)|a b|*|");
}

#[tokio::test]
async fn a_script_that_starts_with_a_dash_is_not_an_option() {
    for program in [Program::Bash("--version; echo ran".into()), Program::Sh("--version; echo ran".into())] {
        assert_eq!(run(Command::new(program, "/")).await.unwrap().stdout, b"ran\n");
    }
}

#[tokio::test]
async fn input_is_empty_unless_given_and_may_be_ignored() {
    let input = vec![b'x'; 900_000];
    assert_eq!(run(Command::bash("cat", "/")).await, Ok(Output::new(Some(0), "", "")));
    assert_eq!(run(Command::bash("cat", "/").stdin(input.clone())).await.unwrap().stdout, input);
    assert_eq!(run(Command::bash("echo no", "/").stdin(input)).await, Ok(Output::new(Some(0), "no\n", "")));
}

#[tokio::test]
async fn output_past_the_cap_is_dropped_and_the_command_runs_on() {
    let flood = Command::bash("yes | head -c 50000000; echo done >&2; exit 4", "/").output_cap(5);
    assert_eq!(run(flood).await, Ok(Output::new(Some(4), "y\ny\ny", "done\n").cut(true)));
    assert!(!run(Command::bash("printf 12345", "/").output_cap(5)).await.unwrap().cut);
}

#[tokio::test]
async fn a_signal_leaves_no_status() {
    assert_eq!(run(Command::bash("kill -9 $$", "/")).await.unwrap().status, None);
}

#[tokio::test]
async fn a_background_job_outlives_the_call_and_may_go_on_writing() {
    for output in ["", ">/dev/null 2>&1"] {
        let folder = tempdir().unwrap();
        let lifeline = Lifeline::new(folder.path());
        let job = "read <go; head -c 1000000 /dev/zero && touch done";
        let script = format!("exec 9>lifeline; mkfifo go; ({job}) {output} & echo hi");
        assert_eq!(run(Command::bash(script, folder.path())).await.unwrap().stdout, b"hi\n");
        run(Command::bash("echo >go", folder.path())).await.unwrap();
        lifeline.assert_all_gone().await;
        assert!(folder.path().join("done").exists());
    }
}

#[tokio::test]
async fn a_command_can_have_only_its_own_variables() {
    let command = Command::new(argv(&["/usr/bin/env"]), "/").env("A", "1");
    assert!(run(command.clone()).await.unwrap().stdout.len() > 4);
    assert_eq!(run(command.inherit_env(false)).await.unwrap().stdout, b"A=1\n");
}

/// A shell, a job in its group, and a job with a child in a group of its own (`set -m`).
const FAMILY: &str = "exec 9>lifeline; echo $$ >pid; trap '' TERM; sleep 600 & set -m; \
                      (sleep 600 & echo >&9; wait) & wait";

#[tokio::test]
async fn a_timeout_kills_every_descendant_and_reaps_the_shell() {
    let folder = tempdir().unwrap();
    let mut lifeline = Lifeline::new(folder.path());
    let limit = Duration::from_secs(3600);
    let executor = LocalExecutor::new();
    let mut running = executor.run(Command::bash(FAMILY, folder.path()).timeout(limit));
    tokio::select! {
        result = &mut running => panic!("it ended by itself: {result:?}"),
        () = lifeline.ready() => {}
    }
    skip_ahead(limit).await;

    assert_eq!(patiently(running).await, Err(ExecError::Timeout(limit)));
    lifeline.assert_all_gone().await;
    // Signal 0 still reaches a zombie.
    assert_eq!(run(Command::bash("kill -0 $(cat pid)", folder.path())).await.unwrap().status, Some(1));
}

#[tokio::test]
async fn a_dropped_future_kills_every_descendant() {
    let folder = tempdir().unwrap();
    let mut lifeline = Lifeline::new(folder.path());
    tokio::select! {
        result = run(Command::bash(FAMILY, folder.path())) => panic!("it ended by itself: {result:?}"),
        () = lifeline.ready() => {}
    }
    lifeline.assert_all_gone().await;
}

#[tokio::test]
async fn an_endless_flood_still_times_out() {
    let limit = Duration::from_millis(50);
    assert_eq!(run(Command::bash("yes", "/").timeout(limit)).await, Err(ExecError::Timeout(limit)));
}

#[tokio::test]
async fn the_longest_timeout_does_not_overflow() {
    assert_eq!(run(Command::bash("true", "/").timeout(Duration::MAX)).await.unwrap().status, Some(0));
}

#[tokio::test]
async fn the_environment_cannot_inject_code() {
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("rc"), "echo injected").unwrap();
    let command = Command::bash("echo plain; bash -c :", folder.path()).envs([
        ("BASH_ENV", "./rc"),
        ("ENV", "./rc"),
        ("BASH_FUNC_echo%%", "() { printf injected; }"),
        ("SHELLOPTS", "xtrace"),
        ("PS4", "$(printf injected)"),
    ]);
    assert_eq!(run(command).await, Ok(Output::new(Some(0), "plain\n", "")));
}

#[tokio::test]
async fn powershell_is_never_handed_to_another_shell() {
    let folder = tempdir().unwrap();
    let command = Command::new(Program::PowerShell("echo hi".into()), "/");
    let command = command.env("PATH", folder.path().to_str().unwrap());
    assert_eq!(run(command).await, Err(ExecError::Missing("pwsh".into())));
}

#[tokio::test]
async fn a_command_that_cannot_start_says_why() {
    let missing = run(Command::new(argv(&["skillrack-no-such-program"]), "/")).await;
    assert_eq!(missing, Err(ExecError::Missing("skillrack-no-such-program".into())));
    for (command, cause) in [
        (Command::bash("true", "/no/such/folder"), "the working directory /no/such/folder is not a folder"),
        (Command::new(argv(&[]), "/"), "the command is empty"),
        (Command::bash("a\0b", "/"), "could not start `bash`"),
    ] {
        let result = run(command).await;
        assert!(matches!(&result, Err(ExecError::Failed(why)) if why.starts_with(cause)), "{result:?}");
    }
}

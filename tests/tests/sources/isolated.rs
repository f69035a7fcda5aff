//! Libraries in a process of their own: what their faults cost, and that no process is left.

use std::process::Stdio;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use skillrack::sdk::Context;
use skillrack::{Call, Diagnostic, ErrorKind, Mount, Rack, SourceState};
use skillrack_tests::{Lifeline, Sandbox, Unruly, dist, eventually};

use crate::{body, column, library_name, state};

const CALLS: [&str; 9] =
    ["initialiser", "describe", "open", "list", "list_nested", "get", "find", "files", "read_file"];

fn is_running(process_id: i32) -> bool {
    rustix::process::test_kill_process(rustix::process::Pid::from_raw(process_id).unwrap()).is_ok()
}

fn diagnostic_of(rack: &Rack, unruly: &Unruly, words: &str) -> Option<Diagnostic> {
    rack.diagnostics()
        .into_iter()
        .find(|it| it.path.as_ref() == Some(&unruly.path) && it.message.contains(words))
}

/// Has the fault happen in one call, and waits for a diagnostic with `words` while another skill keeps running.
async fn survive(call: &str, fault: &str, words: &str, adjust: fn(Mount) -> Mount) {
    let sandbox = Sandbox::new();
    let unruly = Unruly::new(&sandbox, &format!("{call} {fault}"));
    let rack = Unruly::rack(&sandbox, adjust(unruly.mount())).open().await.unwrap();
    let session = rack.session();
    let provoke = async {
        loop {
            match call {
                "list_nested" => drop(session.touch(["folder/file"]).await),
                "find" => drop(session.find("unlisted").await),
                _ => drop(session.invoke(Call::by_user("unruly")).await),
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let reported = eventually(async || {
        assert_eq!(body(&session, "other").await.unwrap(), "other", "{call} {fault}");
        assert!(session.skills().iter().any(|skill| skill.name() == "other"));
        tokio::time::sleep(Duration::from_millis(20)).await;
        diagnostic_of(&rack, &unruly, words)
    });
    tokio::select! {
        _ = reported => {}
        () = provoke => {}
    }
    rack.close().await;
}

async fn survive_while_closing(call: &str, fault: &str) {
    let sandbox = Sandbox::new();
    let unruly = Unruly::new(&sandbox, &format!("{call} {fault}"));
    let rack = Unruly::rack(&sandbox, unruly.mount().memory_limit(64 << 20)).open().await.unwrap();
    let answer = Unruly::invoke(&rack.session()).await.unwrap();
    rack.remove_source("unruly").await.unwrap();
    assert_eq!(body(&rack.session(), "other").await.unwrap(), "other");
    eventually(async || (!is_running(answer.process_id)).then_some(())).await;
}

async fn survive_at_each_call(fault: &str, words: &str, adjust: fn(Mount) -> Mount) {
    let calls = join_all(CALLS.map(|call| Box::pin(survive(call, fault, words, adjust))));
    tokio::join!(
        calls,
        join_all(["close", "destroy"].map(|call| Box::pin(survive_while_closing(call, fault))))
    );
}

fn impatient(mount: Mount) -> Mount {
    mount.deadline(Duration::from_secs(1))
}

#[tokio::test]
async fn an_abort_at_each_call() {
    survive_at_each_call("abort", "(SIGABRT)", |mount| mount).await;
}

#[tokio::test]
async fn a_stack_overflow_at_each_call() {
    survive_at_each_call("overflow", "its process ended (signal: ", |mount| mount).await;
}

#[tokio::test]
async fn a_hang_at_each_call() {
    survive_at_each_call("hang", "no answer within 1s, and was killed", impatient).await;
}

#[tokio::test]
async fn a_flood_of_the_pipe_at_each_call() {
    survive_at_each_call("flood", "no answer to the host's pipe", |mount| mount).await;
}

#[tokio::test]
async fn a_flood_of_output_at_each_call() {
    survive_at_each_call("print", "no answer within 1s, and was killed", impatient).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn endless_allocation_at_each_call() {
    survive_at_each_call("allocate", "memory limit of 32 MiB", |mount| mount.memory_limit(32 << 20)).await;
}

#[tokio::test]
async fn a_listing_without_end() {
    survive("list", "repeat", "memory limit of 16 MiB", |mount| mount.memory_limit(16 << 20)).await;
}

#[tokio::test]
async fn after_a_crash_the_listing_stays_and_the_library_starts_again() {
    let sandbox = Sandbox::new();
    let (unruly, trigger) = (Unruly::new(&sandbox, "list abort"), sandbox.path("trigger"));
    let rack =
        Unruly::rack(&sandbox, unruly.mount().options(json!({ "while": trigger }))).open().await.unwrap();
    let session = rack.session();
    let first = Unruly::invoke(&session).await.unwrap();

    sandbox.write("trigger", "");
    rack.reload().await;
    let diagnostic = diagnostic_of(&rack, &unruly, "(SIGABRT)").unwrap();
    assert!(diagnostic.message.contains("libunruly.so") && diagnostic.message.ends_with("out of cheese"));
    assert_eq!(session.skill("unruly").unwrap().source(), "unruly");

    std::fs::remove_file(trigger).unwrap();
    eventually(async || (state(&rack, "unruly") == SourceState::Ready).then_some(())).await;
    let second = Unruly::invoke(&session).await.unwrap();
    assert!(!is_running(first.process_id) && is_running(second.process_id));
    rack.close().await;
    assert!(!is_running(second.process_id));
}

#[tokio::test]
async fn the_pause_before_each_new_child_doubles() {
    let sandbox = Sandbox::new();
    let (unruly, aborts) = (Unruly::new(&sandbox, "get abort"), sandbox.path("aborts"));
    let rack =
        Unruly::rack(&sandbox, unruly.mount().options(json!({ "while": aborts }))).open().await.unwrap();
    let (session, began) = (rack.session(), std::time::Instant::now());
    sandbox.write("aborts", "");
    eventually(async || {
        assert_eq!(Unruly::invoke(&session).await.unwrap_err().kind(), ErrorKind::SourceFailed);
        (aborts.metadata().unwrap().len() >= 6).then_some(())
    })
    .await;
    assert!(began.elapsed() >= Duration::from_millis(100 + 200 + 400 + 800));
}

#[tokio::test]
async fn a_library_that_failed_as_it_loaded_is_tried_again() {
    let sandbox = Sandbox::new();
    let (unruly, program) = (Unruly::new(&sandbox, ""), sandbox.path("skillrack"));
    let rack = Unruly::rack(&sandbox, unruly.mount()).isolation_program(&program).open().await.unwrap();
    assert_eq!(diagnostic_of(&rack, &unruly, program.to_str().unwrap()).unwrap().code, "library-no-process");
    std::os::unix::fs::symlink(dist().join("bin/skillrack"), program).unwrap();
    eventually(async || (state(&rack, "unruly") == SourceState::Ready).then_some(())).await;
}

#[tokio::test]
async fn no_process_outlives_a_host_that_is_killed() {
    // A hung initialiser races with the start of the child's own threads, so it gets several tries.
    for call in ["initialiser"; 20].into_iter().chain(["list"]) {
        let sandbox = Sandbox::new();
        let (unruly, mut lifeline) =
            (Unruly::new(&sandbox, &format!("{call} linger")), Lifeline::new(&sandbox));
        let mut command = sandbox.command();
        let mut host =
            command.arg("--provider").arg(&unruly.path).arg("list").stderr(Stdio::null()).spawn().unwrap();
        lifeline.ready().await;
        host.kill().unwrap();
        host.wait().unwrap();
        lifeline.assert_all_gone().await;
    }
}

#[test]
fn the_program_isolates_every_library_but_its_own_unless_told_otherwise() {
    let sandbox = Sandbox::new();
    let unruly = Unruly::new(&sandbox, "");
    let git = dist().join("extra").join(library_name("git"));
    let is_isolated = |id: &str, sources: serde_json::Value| {
        sandbox.write(
            "home/.config/skillrack/config.json",
            json!({ "version": 1, "sources": sources }).to_string(),
        );
        let rows = sandbox.json(&["sources"])["sources"].take();
        let place = column(&rows, "id").iter().position(|it| *it == id).unwrap();
        rows[place]["mounts"][0]["isolated"].as_bool().unwrap()
    };
    assert!(is_isolated("unruly", json!([{ "library": unruly.path }])));
    assert!(!is_isolated("unruly", json!([{ "library": unruly.path, "isolated": false }])));
    assert!(!is_isolated("git", json!([{ "library": git }])));
    assert!(is_isolated("git", json!([{ "library": git, "isolated": true }])));
    assert!(is_isolated("mcp", json!([{ "name": "mcp", "isolated": true }])));
}

#[test]
fn the_program_survives_a_crash_and_passes_options_and_logs() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "other", "", "other");
    let unruly = Unruly::new(&sandbox, "list abort");
    let listed = sandbox.json(&["list", "--without", "bundled", "--provider", unruly.path.to_str().unwrap()]);
    assert_eq!(column(&listed["skills"], "name"), ["other"]);
    assert!(
        column(&listed["diagnostics"], "message")[0].contains("libunruly.so: its process ended (signal: 6")
    );

    sandbox.c_library("project/libgreeter.so", "#include <greeter.c>");
    let done = sandbox.run(&["-v", "--provider", r#"libgreeter.so={"team": "Acme"}"#, "run", "greet", "Ada"]);
    assert!(done.stdout.contains("Welcome Ada to Acme") && done.stderr.contains("opened"), "{done:?}");
    for faulty in ["libgreeter.so={team}", "={}"] {
        assert_eq!(sandbox.run(&["--provider", faulty, "list"]).code, Some(2));
    }
}

#[tokio::test]
async fn what_is_part_of_the_program_cannot_be_isolated() {
    let rack = Rack::builder(".").open().await.unwrap();
    let mount = Mount::skills("app", []).isolated(true);
    let refusal = rack.add_source(mount).await.unwrap_err();
    assert!(refusal.kind() == ErrorKind::SourceFailed && refusal.to_string().contains("cannot be isolated"));
}

#[test]
fn a_rust_library_passes_the_test_kit_when_isolated() {
    let sandbox = Sandbox::new();
    (0..150).for_each(|number| drop(sandbox.skill("home", &format!("skill-{number}"), "", "x")));
    let options = json!({ "skills_dir": sandbox.path("home/.claude/skills") }).to_string();
    for (id, options) in [("project", &*options), ("bundled", "{}")] {
        let (library, program) =
            (dist().join("lib/skillrack").join(library_name(id)), dist().join("bin/skillrack"));
        let context = Context::new(options).with_working_dir(sandbox.path("project"));
        assert_eq!(
            skillrack::check_library_isolated(&library, context, &program, Duration::from_secs(60)),
            []
        );
    }
}

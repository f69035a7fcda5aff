//! A host's own executor.

use std::sync::{Arc, Mutex};

use serde_json::json;
use skillrack::exec::{Command, ExecError, Executor, Output, Program};
use skillrack::{BoxFuture, Call, HookEvent};
use skillrack_tests::{Sandbox, patiently};
use tokio::sync::Semaphore;

use crate::support::{body, hook, settings};

struct Recorder {
    programs: Mutex<Vec<Program>>,
    runs: Semaphore,
}

impl Executor for Recorder {
    fn run(&self, command: Command) -> BoxFuture<'_, Result<Output, ExecError>> {
        self.programs.lock().unwrap().push(command.program);
        self.runs.add_permits(1);
        Box::pin(async { Ok(Output::new(Some(0), "from the host", "")) })
    }
}

#[tokio::test]
async fn every_command_and_hook_goes_to_it_and_none_runs_here() {
    let sandbox = Sandbox::new();
    let hooks = json!({ "Stop": [{ "hooks": [
        { "type": "command", "command": "touch shell-hook" },
        { "type": "command", "command": "touch", "args": ["argv-hook"] },
        { "type": "command", "command": "touch background-hook", "async": true },
    ] }] });
    settings(&sandbox, json!({ "hooks": hook("ConfigChange", "touch change-hook") }));
    sandbox.skill("home", "bash", &format!("allowed-tools: Bash\nhooks: {hooks}"), "!`touch bash`");
    sandbox.skill("home", "pwsh", "allowed-tools: PowerShell\nshell: powershell", "!`New-Item pwsh`");
    let recorder = Arc::new(Recorder { programs: Mutex::default(), runs: Semaphore::new(0) });
    let session = sandbox.rack().executor(recorder.clone()).open().await.unwrap().session();

    for name in ["bash", "pwsh"] {
        assert_eq!(body(&session, Call::by_user(name)).await, "from the host");
    }
    session.fire(HookEvent::Stop, json!({})).await;
    patiently(recorder.runs.acquire_many(5)).await.unwrap().forget();
    sandbox.skill("home", "new", "", "");
    session.rack().reload().await;

    let expected = [
        Program::Bash("touch bash".into()),
        Program::PowerShell("New-Item pwsh".into()),
        Program::Sh("touch shell-hook".into()),
        Program::Argv(vec!["touch".into(), "argv-hook".into()]),
        Program::Sh("touch background-hook".into()),
        Program::Sh("touch change-hook".into()),
    ];
    // An event's hooks run side by side, so they come in any order.
    let programs = recorder.programs.lock().unwrap();
    assert_eq!(programs.len(), expected.len(), "{programs:?}");
    assert!(expected.iter().all(|program| programs.contains(program)), "{programs:?}");
    assert_eq!(std::fs::read_dir(sandbox.path("project")).unwrap().count(), 0);
}

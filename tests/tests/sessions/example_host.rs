//! `examples/host.rs`, against a scripted model.

use std::fs::{self, File};
use std::process::Command;

use serde_json::json;
use skillrack_tests::{DUMMY_KEY, Finished, ModelServer, Reply, Sandbox, dist};

use crate::support::read;

fn converse(sandbox: &Sandbox, model: &ModelServer, lines: &str) -> String {
    // This package links no source in, so the program must lie in a release folder to find their libraries.
    let release = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = release.path().join("bin/host");
    fs::create_dir(release.path().join("bin")).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_example-host"), &program).unwrap();
    std::os::unix::fs::symlink(dist().join("lib"), release.path().join("lib")).unwrap();

    let mut command = Command::new(program);
    command.env_clear().envs(sandbox.variables()).env("MANAGED_DIR", sandbox.path("managed"));
    command.envs([
        ("OPENAI_BASE_URL", &*model.base_url()),
        ("OPENAI_API_KEY", DUMMY_KEY),
        ("OPENAI_MODEL", "large"),
    ]);
    command.current_dir(sandbox.path("project")).stdin(File::open(sandbox.write("input", lines)).unwrap());
    let run = Finished::of(&mut command);
    assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    run.stdout
}

#[test]
fn the_model_loads_a_skill_and_has_its_grant_and_model_for_one_turn() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/settings.json", r#"{"permissions": {"allow": ["Skill(ship)"]}}"#);
    sandbox.write("project/step", "#!/bin/sh\necho $1 | tee -a steps");
    sandbox.skill("home", "ship", "allowed-tools: Bash(./step:*)\nmodel: small", "Ship $0.");
    let step = |name: &str| Reply::tool("Bash", json!({ "command": format!("./step {name}") }));
    let ship = Reply::tool("Skill", json!({ "skill": "ship", "args": "v2" }));
    let model = ModelServer::start([
        ship,
        step("one"),
        Reply::text("Shipped."),
        step("two"),
        Reply::text("I may not."),
    ]);

    assert_eq!(converse(&sandbox, &model, "Release it\nAgain\n"), "Shipped.\nI may not.\n");
    assert!(model.heard("system")[0].contains("- ship: A test skill."));
    assert!(model.heard("tool")[0].ends_with("Ship v2."));
    let results = model.heard("tool");
    assert!(results[1] == "one\n" && results[2].starts_with("Error: not permitted"), "{results:?}");
    assert_eq!(read(&sandbox, "steps"), "one\n");
    let models: Vec<_> = model.requests().iter().map(|request| request["model"].clone()).collect();
    assert_eq!(models, ["large", "small", "small", "large", "large"]);
}

#[test]
fn the_user_types_a_skill_and_a_slip_costs_only_its_turn() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start([Reply::text("Hello.")]));
    sandbox.skill("home", "greet", "", "Greet $0.");
    assert_eq!(
        converse(&sandbox, &model, "/nope\n/greet all\n"),
        "error: there is no skill `nope`\nHello.\n"
    );
    assert!(model.heard("user")[1].ends_with("Greet all."));
}

//! `skillrack triggers`.

use serde_json::json;
use skillrack_tests::Sandbox;

use crate::describe;

const OWN_FILE: &str = "home/.claude/skills/invoices/evals/triggers.json";
const FITTING: &str = "Extract the totals from these PDF invoices";

fn shelf() -> Sandbox {
    let sandbox = Sandbox::new();
    describe(&sandbox, "invoices", "Extract totals from PDF invoices.");
    describe(&sandbox, "migrate", "Write a database migration for Postgres tables.");
    sandbox
}

#[test]
fn it_fails_when_a_request_misses_its_skill_or_finds_one_that_it_should_not() {
    let sandbox = shelf();
    let write = |requests: [(&str, bool); 2]| {
        let items = requests.map(|(query, should)| json!({ "query": query, "should_trigger": should }));
        sandbox.write(OWN_FILE, json!(items).to_string());
    };
    write([(FITTING, true), ("Add a Postgres migration", false)]);
    let passed = sandbox.run(&["triggers"]);
    assert_eq!((passed.code, passed.stdout.trim()), (Some(0), "2 of 2 requests passed"), "{passed:?}");

    write([(FITTING, false), ("Add a Postgres migration", true)]);
    let failed = sandbox.run(&["triggers"]);
    assert!(failed.code == Some(1) && failed.stdout.contains("the request finds migrate"), "{failed:?}");
    let reply = sandbox.json(&["triggers"]);
    assert_eq!((&reply["failed"], &reply["results"][0]["rank"]), (&json!(2), &json!(1)));
}

#[test]
fn a_file_of_its_own_names_its_skills_however_it_was_saved() {
    let sandbox = shelf();
    let text = format!(
        "\u{feff}[\r\n{{\"Query\": \"{FITTING}\", \"shouldTrigger\": \"true\", \"skill\": \"invoices\"}},\r\n\
         {{\"query\": \"{FITTING}\", \"should_trigger\": false}}]"
    );
    sandbox.write("project/requests.json", text);
    let unnamed = sandbox.run(&["triggers", "requests.json"]);
    assert!(unnamed.code == Some(2) && unnamed.stderr.contains("--skill"), "{unnamed:?}");
    assert_eq!(sandbox.json(&["triggers", "requests.json", "--skill", "migrate"])["passed"], 1);
    let reply = sandbox.json(&["triggers", "requests.json", "--skill", "invoices"]);
    assert_eq!((&reply["passed"], &reply["failed"]), (&json!(1), &json!(1)));
}

#[test]
fn nothing_to_test_and_a_faulty_file_are_failures() {
    let sandbox = shelf();
    assert_eq!(sandbox.json(&["triggers"])["error"]["kind"], "not_found");
    assert_eq!(sandbox.json(&["triggers", "absent.json"])["error"]["kind"], "invalid_input");
    sandbox.write(OWN_FILE, "[\n{\"query\": \"totals\"}\n]");
    let error = sandbox.json(&["triggers"])["error"]["message"].to_string();
    assert!(error.contains("triggers.json:2") && error.contains("should_trigger"), "{error}");
    sandbox.write(OWN_FILE, r#"[{"query": "totals", "should_trigger": false, "skill": "invoyces"}]"#);
    assert_eq!(sandbox.json(&["triggers"])["error"]["kind"], "unknown_skill");
}

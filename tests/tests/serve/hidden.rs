//! What a client must not get, by any route.

use serde_json::json;
use skillrack_tests::Sandbox;

use crate::client::{Client, Era, Listening, Piped, column, serve, text};

/// Asks for a skill by every route of the model's, with its name replaced in the answers.
fn answers(client: &mut dyn Client, name: &str) -> Vec<String> {
    let tool = |tool: &str, input| ("tools/call", json!({ "name": tool, "arguments": input }));
    let requests = [
        ("skills/get", json!({ "uri": format!("skill://{name}/SKILL.md") })),
        ("resources/read", json!({ "uri": format!("skill://{name}/SKILL.md") })),
        ("resources/read", json!({ "uri": format!("skill://{name}/notes.md") })),
        ("resources/directory/read", json!({ "uri": format!("skill://{name}") })),
        tool("Skill", json!({ "skill": name })),
        tool("SkillFile", json!({ "skill": name, "path": "SKILL.md" })),
        tool("SkillFile", json!({ "skill": name, "path": "notes.md" })),
    ];
    let answer = |(method, params)| {
        let response = client.ask(method, params);
        json!([response["result"], response["error"]]).to_string().replace(name, "NAME")
    };
    requests.map(answer).into()
}

#[test]
fn a_skill_that_is_kept_from_the_model_is_as_if_it_were_not_there() {
    let sandbox = Sandbox::new();
    let skills = [
        ("asked", ""),
        ("banned", ""),
        ("denied", "name: nickname"),
        ("flagged", "metadata: {flag: beta}"),
        ("manual", "disable-model-invocation: true"),
        ("off", ""),
        ("overridden", ""),
        ("plain", ""),
        ("quiet", "user-invocable: false"),
    ];
    for (name, header) in skills {
        sandbox.skill("home", name, header, "Body.");
        sandbox.write(format!("home/.claude/skills/{name}/notes.md"), "Notes.");
    }
    let overrides = json!({ "off": "off", "overridden": "user-invocable-only" });
    let rules = json!({ "deny": ["Skill(denied)"], "ask": ["Skill(asked)"] });
    sandbox.write(
        "home/.claude/settings.json",
        json!({ "permissions": rules, "skillOverrides": overrides }).to_string(),
    );
    sandbox.write("managed/managed-settings.json", r#"{"permissions": {"deny": ["Skill(banned)"]}}"#);

    let mut piped = Piped::start(serve(&sandbox, &[]), Era::Older);
    for client in [&mut piped as &mut dyn Client, &mut Listening::start(serve(&sandbox, &[]), Era::Current)] {
        assert_eq!(client.skill_uris(), ["skill://plain/SKILL.md", "skill://quiet/SKILL.md"]);
        assert_eq!(column(&client.all("resources/list", "resources"), "name"), ["plain", "quiet"]);
        let listing = "- plain: A test skill.\n- quiet: A test skill.";
        assert!(
            text(&client.all("tools/list", "tools")[0]["description"])
                .ends_with(&format!("skills:\n{listing}"))
        );
        let found =
            client.tool("SkillSearch", json!({ "query": "test plain quiet manual denied off" })).unwrap();
        assert!(found.lines().count() == 2 && found.lines().all(|line| listing.contains(line)), "{found}");
        let absent = answers(client, "absent");
        assert!(answers(client, "plain").iter().zip(&absent).all(|(plain, absent)| plain != absent));
        for name in ["asked", "banned", "denied", "nickname", "flagged", "manual", "off", "overridden"] {
            assert_eq!(answers(client, name), absent, "{name}");
        }

        let for_the_user = ["asked", "denied", "manual", "overridden", "plain"];
        assert_eq!(column(&client.all("prompts/list", "prompts"), "name"), for_the_user);
        for (name, _) in skills {
            let is_given = client.ask("prompts/get", json!({ "name": name }))["error"].is_null();
            assert_eq!(is_given, for_the_user.contains(&name), "{name}");
        }
    }
}

#[test]
#[cfg(unix)]
fn no_request_leaves_the_folder_or_reads_a_dotfile() {
    use std::os::unix::fs::symlink;

    let sandbox = Sandbox::new();
    let folder = sandbox.skill("home", "plain", "", "Body.").parent().unwrap().to_owned();
    let outside = sandbox.write("home/.claude/skills/outside.txt", "SECRET");
    sandbox.write(folder.join(".env"), "SECRET");
    sandbox.write(folder.join(".git/config"), "SECRET");
    symlink(&outside, folder.join("out")).unwrap();
    symlink("..", folder.join("up")).unwrap();
    symlink(".env", folder.join("env")).unwrap();
    let mut client = Piped::start(serve(&sandbox, &[]), Era::Current);

    assert_eq!(client.verify("skill://plain/SKILL.md"), ["skill://plain/SKILL.md"]);
    let paths = [
        "../outside.txt",
        "%2E%2E/outside.txt",
        "..%2Foutside.txt",
        "..\\outside.txt",
        ".env",
        ".git/config",
    ];
    for path in paths.into_iter().chain(["out", "up/outside.txt", "env", "", outside.to_str().unwrap()]) {
        client.error("resources/read", json!({ "uri": format!("skill://plain/{path}") }));
        let refusal = client.tool("SkillFile", json!({ "skill": "plain", "path": path })).unwrap_err();
        assert!(!refusal.contains("SECRET"), "{path}");
    }
}

#[test]
fn a_hidden_skill_is_not_among_the_files_of_one_around_it() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "outer", "", "Body.");
    let inner = "home/.claude/skills/outer/more";
    sandbox.write(format!("{inner}/manual/SKILL.md"), "---\ndisable-model-invocation: true\n---\nBody.");
    sandbox.write(format!("{inner}/notes.md"), "Notes.");
    let mut client = Piped::start(serve(&sandbox, &["--skills-dir", &format!("../{inner}")]), Era::Current);

    assert_eq!(
        client.verify("skill://outer/SKILL.md"),
        ["skill://outer/SKILL.md", "skill://outer/more/notes.md"]
    );
    assert_eq!(
        client.tool("SkillFile", json!({ "skill": "outer", "path": "more/manual/SKILL.md" })).unwrap_err(),
        "`outer` has no file `more/manual/SKILL.md` (it has `SKILL.md`, `more/notes.md`)"
    );
}

#[test]
fn skills_with_paths_are_awake_and_nested_ones_need_a_touch() {
    let sandbox = Sandbox::new();
    sandbox.skill("project", "rust", "paths: '*.rs'", "Body.");
    sandbox.skill("project/web", "css", "", "Body.");

    let mut client = Piped::start(serve(&sandbox, &[]), Era::Current);
    assert_eq!(client.skill_uris(), ["skill://rust/SKILL.md"]);
    assert!(client.tool("Skill", json!({ "skill": "rust" })).unwrap().ends_with("Body."));
    let mut client = Piped::start(serve(&sandbox, &["--touch", "web/a.css"]), Era::Current);
    assert_eq!(client.skill_uris(), ["skill://css/SKILL.md", "skill://rust/SKILL.md"]);
    assert!(client.tool("Skill", json!({ "skill": "css" })).unwrap().ends_with("Body."));
}

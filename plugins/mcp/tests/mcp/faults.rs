//! A server that is down, slow or endless costs only its own skills.

use std::net::TcpListener;
use std::thread;

use serde_json::json;
use skillrack_sdk::{Collected, ErrorKind, SkillSource};

use crate::fake::{Era, FLOOD, Fake, MANY_VALUES, Wire, skill_md};
use crate::host::{Host, assert_problem, assert_refused, codes, key, names};

#[test]
fn a_server_that_is_down_is_reported_with_its_cause() {
    // It hangs up on everybody. A free port could go to another test.
    let rude = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", rude.local_addr().unwrap());
    thread::spawn(move || rude.incoming().for_each(drop));
    for (entry, words) in [
        (json!({"command": "/no/such/program"}), "`/no/such/program` cannot be started"),
        (json!({"command": "npx -y server"}), "arguments belong in `args`"),
        (
            json!({"command": "sh", "args": ["-c", "echo no licence >&2; exit 3"]}),
            "3); its last output: no licence",
        ),
        (json!({"command": "echo", "args": ["Usage: echo"]}), "closed the connection"),
        (json!({"type": "http", "url": url}), "onnection"),
    ] {
        let good = Fake::stdio();
        let listed = Host::open(json!({"servers": {"bad": entry, "good": good.entry()}})).listed();
        assert_eq!(names(&listed), ["good:greet"]);
        assert_problem(&listed, "mcp-unavailable", words);
        assert!(listed.problems[0].message.starts_with(r#"MCP server "bad": "#));
    }
}

#[test]
fn servers_connect_in_parallel() {
    let servers = [Fake::stdio(), Fake::http(), Fake::stdio()];
    servers.iter().for_each(|server| server.edit(|script| script.stalled = Some("server/discover")));
    let host = Host::open(
        json!({"servers": {"a": servers[0].entry(), "b": servers[1].entry(), "c": servers[2].entry()}}),
    );
    thread::scope(|scope| {
        // None answers until all have been asked.
        scope.spawn(|| {
            servers.iter().for_each(|server| drop(server.wait_until(|script| !script.requests.is_empty())));
            servers.iter().for_each(|server| server.edit(|script| script.stalled = None));
        });
        assert_eq!(names(&host.listed()), ["a:greet", "b:greet", "c:greet"]);
    });
}

#[test]
fn a_slow_server_is_reported_at_the_deadline_and_announced_when_it_answers() {
    for (slow, method) in [(Fake::stdio(), "server/discover"), (Fake::http(), "skills/list")] {
        slow.edit(|script| script.stalled = Some(method));
        let good = Fake::http();
        let host =
            Host::open(json!({"servers": {"good": good.entry(), "slow": slow.entry()}, "deadline_ms": 150}));
        let listed = host.settled(|listed| names(listed) == ["good:greet"] && listed.problems.len() == 1);
        assert_problem(&listed, "mcp-slow", r#""slow": it did not answer within 150ms"#);

        slow.edit(|script| script.stalled = None);
        host.announced(|listed| names(listed) == ["good:greet", "slow:greet"] && listed.problems.is_empty());
    }
}

#[test]
fn a_read_that_gets_no_answer_ends_at_the_deadline() {
    for server in [Fake::stdio(), Fake::http()] {
        server.edit(|script| script.stalled = Some("resources/read"));
        let host = Host::open(json!({"servers": {"team": server.entry()}, "deadline_ms": 150}));
        host.settled(|listed| !listed.entries.is_empty());
        assert_refused(host.get(&key("greet")), ErrorKind::Unavailable, "did not answer within 150ms");
    }
}

#[test]
fn a_listing_without_end_is_cut_and_keeps_what_came_before() {
    let looping: fn(usize) -> usize = |page| page % 3;
    for (cursor, words) in [(looping, "repeats a cursor"), (|page| page, "has over 2000 pages")] {
        let server = Fake::stdio();
        server.edit(|script| {
            let (mut entries, mut page) = (script.entries.clone(), 0);
            script.on("skills/list", move |_| {
                page += 1;
                Some(json!({"skills": std::mem::take(&mut entries), "nextCursor": cursor(page).to_string()}))
            });
        });
        let listed = Host::of(&server).listed();
        assert_eq!(names(&listed), ["team:greet"]);
        assert_problem(&listed, "mcp-listing-cut", words);
        server.assert_nothing_left();
    }
}

#[test]
fn a_listing_of_too_many_items_is_cut() {
    let server = Fake::http();
    server.edit(|script| script.on("skills/list", |_| Some(json!({"skills": vec![0; 50_001]}))));
    let listed = Host::of(&server).listed();
    assert!(
        listed.problems.iter().any(|it| it.code == "mcp-listing-cut" && it.message.contains("50000 items"))
    );
}

#[test]
fn an_answer_that_is_no_listing_is_reported() {
    for (answer, words) in [(None, "error -32602"), (Some(json!({"skills": {}})), "has no `skills` list")] {
        let server = Fake::stdio();
        server.edit(|script| script.on("skills/list", move |_| answer.clone()));
        let host = Host::of(&server);
        assert_problem(&host.listed(), "mcp-unavailable", words);
        server.assert_nothing_left();
    }
}

#[test]
fn an_oversized_answer_costs_only_that_read() {
    for wire in [Wire::Stdio, Wire::Json, Wire::Events] {
        let server = Fake::start(wire, Era::Discover);
        server.edit(|script| {
            script.put("huge", &[]);
            script.tamper("huge/SKILL.md", FLOOD);
        });
        let host = Host::of(&server);
        assert_refused(host.get(&key("huge")), ErrorKind::TooLarge, "over 50 MiB");
        assert_eq!(host.text(&key("greet")), skill_md("greet"), "{wire:?}");
    }
}

#[test]
fn an_answer_of_too_many_values_costs_only_that_read() {
    for server in Fake::of_every_kind() {
        server.edit(|script| {
            script.put("wide", &[]);
            script.tamper("wide/SKILL.md", MANY_VALUES);
        });
        let host = Host::of(&server);
        assert_refused(host.get(&key("wide")), ErrorKind::TooLarge, "1000000 values");
        assert_eq!(host.text(&key("greet")), skill_md("greet"));
    }
}

#[test]
fn small_values_count_by_the_memory_that_they_take() {
    let server = Fake::http();
    server.edit(|script| script.put("wide", &[])["frontmatter"]["more"] = json!(vec![0; 50_000]));
    let listed = Host::of(&server).listed();
    assert_eq!(names(&listed), ["team:greet"]);
    assert_problem(&listed, "mcp-bad-skill", "its entry takes over 1 MiB");
}

#[test]
fn a_ping_is_answered_and_any_other_request_refused() {
    for wire in [Wire::Stdio, Wire::Events] {
        let server = Fake::start(wire, Era::Initialize);
        let host = Host::of(&server);
        host.listed();
        for (method, part, expected) in
            [("ping", "/result", json!({})), ("roots/list", "/error/code", json!(-32601))]
        {
            server.ask(method, method);
            let is_answer = |message: &serde_json::Value| {
                message["id"] == method && message.pointer(part) == Some(&expected)
            };
            drop(server.wait_until(|script| script.requests.iter().any(is_answer)));
        }
    }
}

#[test]
fn answers_do_not_pile_up_for_a_server_that_reads_none() {
    const PINGS: usize = 5_000;
    let server = Fake::start(Wire::Stdio, Era::Initialize);
    // The pings come before the answer to `initialize`, and nothing is read until all are written.
    let ping = format!(r#"{{"jsonrpc":"2.0","method":"ping","id":"{}%d"}}\n"#, "p".repeat(500));
    let host = Host::of_entry(server.entry_with_shell(&format!("printf '{ping}' {{1..{PINGS}}}"), ""));
    assert_eq!(names(&host.listed()), ["team:greet"]);
    let answered = server.edit(|script| script.requests.iter().filter(|it| it["result"].is_object()).count());
    assert!((1..PINGS / 2).contains(&answered), "{answered}");
}

#[test]
fn closing_releases_a_listing_that_waits() {
    let server = Fake::stdio();
    server.edit(|script| script.stalled = Some("skills/list"));
    let host = Host::of(&server);
    let source = &*host;
    thread::scope(|scope| {
        let listing = scope.spawn(|| Collected::gather(|listing| source.list(listing)));
        drop(server.wait_until(|script| script.requests.iter().any(|it| it["method"] == "skills/list")));
        source.close();
        assert_refused(listing.join().unwrap(), ErrorKind::Unavailable, "closed");
    });
    server.assert_nothing_left();
}

#[test]
fn a_failing_server_keeps_its_last_good_listing() {
    let server = Fake::http();
    let host = Host::of(&server);
    host.listed();
    server.edit(|script| script.refusal = Some("503 Service Unavailable".into()));
    let listed = host.listed();
    assert_eq!((names(&listed), codes(&listed)), (vec!["team:greet".to_owned()], vec!["mcp-unavailable"]));
    assert_problem(&listed, "mcp-unavailable", "its skills are as last listed");
    assert_refused(host.get(&key("greet")), ErrorKind::Unavailable, "503");
}

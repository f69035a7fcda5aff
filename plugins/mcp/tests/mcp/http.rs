//! Credentials, redirects, sessions and busy servers.

use std::time::{Duration, Instant};

use serde_json::json;
use skillrack_sdk::{ErrorKind, Severity, SkillSource};

use crate::fake::{Era, Fake, Wire, skill_md};
use crate::host::{Host, assert_problem, assert_refused, key, names};

#[test]
fn headers_go_with_every_request_and_the_session_is_ended() {
    let server = Fake::start(Wire::Events, Era::Initialize);
    let entry = json!({"type": "http", "url": server.url(), "headers": {"Authorization": "Bearer ${TOKEN}"}});
    let host = Host::open(json!({"servers": {"team": entry}, "env": {"TOKEN": "s3cr3t"}}));
    assert_eq!(names(&host.listed()), ["team:greet"]);
    host.close();
    let script = server.wait_until(|script| script.heads.iter().any(|head| head.starts_with("delete")));
    assert!(
        script.heads.iter().all(|head| head.contains("authorization: bearer s3cr3t")),
        "{:?}",
        script.heads
    );
}

#[test]
fn refused_credentials_are_an_error_but_none_at_all_only_a_hint() {
    for refusal in ["401 Unauthorized", "401 Unauthorized\r\nWWW-Authenticate: Bearer", "403 Forbidden"] {
        for (headers, severity) in
            [(json!({}), Severity::Hint), (json!({"X-Key": "s3cr3t"}), Severity::Error)]
        {
            let server = Fake::http();
            server.edit(|script| script.refusal = Some(refusal.into()));
            let listed =
                Host::of_entry(json!({"type": "http", "url": server.url(), "headers": headers})).listed();
            assert_problem(&listed, "mcp-unauthorized", "credentials");
            assert_eq!(listed.problems[0].severity, severity);
        }
    }
}

#[test]
fn a_redirect_is_followed_within_the_origin_only() {
    let (server, elsewhere) = (Fake::http(), Fake::http());
    let moved = json!({"type": "http", "url": server.url() + "/old"});
    assert_eq!(names(&Host::of_entry(moved).listed()), ["team:greet"]);

    server.edit(|script| {
        script.refusal = Some(format!("307 Temporary Redirect\r\nLocation: {}", elsewhere.url()))
    });
    assert_problem(&Host::of(&server).listed(), "mcp-unavailable", "it redirects elsewhere");
    assert_eq!(elsewhere.edit(|script| script.connections), 0);
}

#[test]
fn an_address_that_is_no_mcp_server_is_reported() {
    for (refusal, words) in [("404 Not Found", "404"), ("200 OK\r\nContent-Type: text/html", "text/html")] {
        let server = Fake::http();
        server.edit(|script| script.refusal = Some(refusal.into()));
        assert_problem(&Host::of(&server).listed(), "mcp-unavailable", words);
    }
}

#[test]
fn a_busy_server_is_asked_again_within_the_deadline() {
    let server = Fake::start(Wire::Json, Era::Discover);
    // With no subscription, the next request is the test's own.
    server.edit(|script| script.capabilities["resources"] = json!({}));
    let host = Host::of(&server);
    host.listed();
    for (refusal, least_wait) in [
        ("429 Too Many Requests\r\nRetry-After: 1", Duration::from_secs(1)),
        ("503 Service Unavailable\r\nRetry-After: Sun, 06 Nov 1994 08:49:37 GMT", Duration::ZERO),
    ] {
        server.edit(|script| script.next_refusal = Some(refusal.into()));
        let started = Instant::now();
        assert_eq!(host.text(&key("greet")), skill_md("greet"));
        assert!(started.elapsed() >= least_wait);
    }
    assert_eq!(server.asked("resources/read").len(), 4);
}

#[test]
fn a_wait_past_the_deadline_fails_at_once_and_is_still_kept() {
    let server = Fake::http();
    server.edit(|script| script.next_refusal = Some("429 Too Many Requests\r\nRetry-After: 500".into()));
    let host = Host::of(&server);
    assert_problem(&host.listed(), "mcp-unavailable", "it is busy, and asks to wait");
    assert_refused(host.get(&key("greet")), ErrorKind::Unavailable, "it is busy");
    assert_eq!(server.edit(|script| script.requests.len()), 1);
}

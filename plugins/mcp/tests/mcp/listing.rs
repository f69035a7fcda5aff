//! Which skills a server yields, and under what names.

use serde_json::json;
use skillrack_model::{Head, read_head};
use skillrack_sdk::{ErrorKind, SkillSource};

use crate::fake::{Fake, skill_md};
use crate::host::{Host, assert_problem, assert_refused, codes, key, names};

#[test]
fn every_transport_and_era_lists_all_pages_and_fetches_only_what_is_used() {
    for server in Fake::of_every_kind() {
        server.edit(|script| {
            for folder in ["a", "b", "c", "deep/d"] {
                script.put(folder, &[("logo.png", b"\x89PNG\r\n\xff")]);
            }
        });
        let host = Host::of(&server);
        let listed = host.listed();
        assert_eq!(listed.problems, []);
        assert_eq!(names(&listed), ["team:a", "team:b", "team:c", "team:d", "team:greet"]);
        assert_eq!(host.paths(&key("a")), ["logo.png"]);
        assert_eq!(server.asked("resources/read"), [""; 0]);

        let document = host.get(&key("a")).unwrap();
        assert_eq!(
            (&document.bytes, &document.revision),
            (&skill_md("a").into(), &listed.entries[0].revision)
        );
        for _ in 0..2 {
            assert_eq!(
                host.read_file(&key("a"), &document.revision, "logo.png").unwrap(),
                b"\x89PNG\r\n\xff"
            );
        }
        assert_eq!(server.asked("resources/read"), ["skill://a/SKILL.md", "skill://a/logo.png"]);
        host.close();
        server.assert_nothing_left();
    }
}

#[test]
fn the_head_spares_the_host_a_fetch_even_with_a_blank_description() {
    let server = Fake::http();
    server.edit(|script| script.put("quiet", &[])["frontmatter"]["description"] = json!(" "));
    let description = |head: &[u8]| match read_head(head, false) {
        Head::Read(header, _) => header.description.to_string(),
        other => panic!("{other:?}"),
    };
    let entries = Host::of(&server).listed().entries;
    assert_eq!(
        Vec::from_iter(entries.iter().map(|entry| description(&entry.head))),
        ["About greet", "quiet"]
    );
}

#[test]
fn a_skill_is_known_by_label_and_uri_and_read_from_its_own_server() {
    let (first, second) = (Fake::http(), Fake::http());
    second.edit(|script| script.tamper("greet/notes/tone.md", "Be cold."));
    let host = Host::open(json!({"servers": {"first": first.entry(), "second": second.entry()}}));
    let entries = host.listed().entries;
    let identities =
        Vec::from_iter(entries.iter().map(|it| (it.key.as_str(), it.origin.as_deref().unwrap())));
    assert_eq!(
        identities,
        [("first:skill://greet/SKILL.md", "first"), ("second:skill://greet/SKILL.md", "second")]
    );
    assert!(entries.iter().all(|it| it.folder.is_none() && it.path.is_none() && it.variables.is_empty()));

    // Both name the same digest, but the first one's cached bytes are not the second's.
    let read = |index: usize| host.read_file(&entries[index].key, &entries[index].revision, "notes/tone.md");
    assert_eq!(read(0).unwrap(), b"Be warm.");
    assert_refused(read(1), ErrorKind::Failed, "verification failed");
}

#[test]
fn equal_names_are_both_kept_and_go_by_path() {
    let server = Fake::http();
    server.put("ops/status", &[]);
    server.put("web/status", &[]);
    let listed = Host::of(&server).listed();
    assert_eq!(names(&listed), ["team:greet", "team:ops:status", "team:web:status"]);
    assert_problem(&listed, "mcp-duplicate-name", "ops:status, web:status");
}

#[test]
fn an_unlisted_skill_is_found_by_uri_even_if_the_listing_is_empty() {
    let server = Fake::stdio();
    server.edit(|script| script.unlisted = std::mem::take(&mut script.entries));
    let host = Host::of(&server);
    assert_eq!(host.listed().entries, []);
    assert_eq!(host.find(&key("greet")).unwrap().unwrap().name, "greet");
    assert_eq!(host.text(&key("greet")), skill_md("greet"));
    assert_eq!(host.find(&key("absent")).unwrap(), None);
}

#[test]
fn an_unlisted_skill_takes_neither_a_listed_name_nor_another_uri() {
    let server = Fake::http();
    server.edit(|script| {
        let twin = script.put("other/greet", &[]).clone();
        script.entries.pop();
        script.on("skills/get", move |_| Some(json!({"skill": twin})));
    });
    let host = Host::of(&server);
    assert_eq!(host.find(&key("other/greet")).unwrap().unwrap().name, "skill://other/greet/SKILL.md");
    assert_refused(host.find(&key("wanted")), ErrorKind::Failed, "answered with skill://other/greet");
}

#[test]
fn one_bad_entry_costs_only_itself() {
    let file =
        |path: &str, size: u64| json!({"uri": path, "digest": format!("sha256:{:064}", 0), "size": size});
    let own = |size| file("skill://bad/SKILL.md", size);
    let many = (0..512).map(|index| file(&format!("skill://bad/{index}"), 1)).chain([own(1)]);
    let faults = [
        ("", json!(7), "invalid type"),
        ("/uri", json!("skill://other/SKILL.md"), "does not end in"),
        ("/frontmatter", json!({"name": "bad"}), "description"),
        ("/frontmatter/name", json!("Bad\u{1b}[2J"), "invalid skill name"),
        ("/resources", json!("static"), ""),
        ("/resources", json!(null), ""),
        ("/resources", json!([]), "its own SKILL.md"),
        ("/resources/0/digest", json!("md5:00"), "malformed digest"),
        ("/resources", json!([own(1), own(1)]), "twice"),
        ("/resources", json!([own(1), file("skill://greet/notes/tone.md", 1)]), "within"),
        ("/resources", json!([own(1), file("skill://bad/%2e%2e/x", 1)]), "%2e%2e"),
        ("/resources", json!([own((16 << 20) + 1)]), "over the limit of 16777216"),
        ("/resources", many.collect(), "513 files"),
    ];
    for server in Fake::of_every_kind() {
        let host = Host::of(&server);
        for (pointer, value, words) in &faults {
            server.edit(|script| {
                script.entries.truncate(1);
                *script.put("bad", &[]).pointer_mut(pointer).unwrap() = value.clone();
                script.put("last", &[]);
            });
            let listed = host.listed();
            assert_eq!(names(&listed), ["team:greet", "team:last"], "{pointer}");
            assert_problem(&listed, "mcp-bad-skill", words);
            assert!(!listed.problems[0].message.contains(char::is_control));
        }
    }
}

#[test]
fn a_flood_of_bad_entries_is_counted() {
    let server = Fake::http();
    server.edit(|script| script.on("skills/list", |_| Some(json!({"skills": vec![0; 1000]}))));
    let listed = Host::of(&server).listed();
    assert_eq!(codes(&listed), ["mcp-bad-skill"; 21]);
    assert!(listed.problems[20].message.ends_with("980 more problems are not shown"));
}

#[test]
fn a_server_without_the_extension_is_asked_nothing_and_ended() {
    let server = Fake::stdio();
    server.edit(|script| script.capabilities = json!({"tools": {}, "resources": {}, "prompts": {}}));
    let host = Host::of(&server);
    for _ in 0..2 {
        let listed = host.listed();
        assert_eq!((listed.entries, listed.problems), (vec![], vec![]));
    }
    server.assert_nothing_left();
    assert_eq!(server.edit(|script| (script.connections, script.requests.len())), (1, 1));
}

#[test]
fn the_client_declares_the_extension() {
    for server in Fake::of_every_kind() {
        Host::of(&server).listed();
        let script = server.wait_until(|_| true);
        let method = if script.era == crate::fake::Era::Discover { "skills/list" } else { "initialize" };
        let params = &script.requests.iter().find(|request| request["method"] == method).unwrap()["params"];
        let declared = params
            .get("capabilities")
            .unwrap_or(&params["_meta"]["io.modelcontextprotocol/clientCapabilities"]);
        assert_eq!(declared["extensions"], json!({"io.modelcontextprotocol/skills": {}}));
    }
}

//! Ranking by meaning, with the real model. It is downloaded once, into the target folder.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use serde_json::{Value, json};
use skillrack::{Caller, ErrorKind, Event, SearchStep};
use skillrack_tests::{Finished, Sandbox, patiently};

use crate::{describe, found, names, scored};

const IN_CACHE: &str = "skillrack/models/Xenova/all-MiniLM-L6-v2";
const NETWORK: &str = "onnx/model_quantized.onnx";
/// It shares no word with any skill of the shelf.
const HUNGRY: &str = "what shall I make for dinner tonight";

static MODEL: LazyLock<PathBuf> = LazyLock::new(|| {
    let (sandbox, cache) = (Sandbox::new(), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let is_for_network = |name: &str| {
        name == "HF_ENDPOINT" || name.starts_with("SSL_CERT_") || name.to_uppercase().ends_with("_PROXY")
    };
    let mut command = sandbox.command();
    command.envs(std::env::vars().filter(|(name, _)| is_for_network(name))).env("XDG_CACHE_HOME", cache);
    let finished = Finished::of(command.args(["--without", "bundled", "search", "--semantic", "anything"]));
    assert_eq!(finished.code, Some(0), "these tests need the Hugging Face hub once: {finished:?}");
    cache.join(IN_CACHE)
});

fn shelf() -> Sandbox {
    let sandbox = Sandbox::new();
    describe(&sandbox, "recipes", "Cook meals from ingredients.");
    describe(&sandbox, "migrate", "Alter Postgres tables.");
    sandbox
}

/// A hub on loopback that serves the real files, as `alter` leaves them.
struct Hub {
    server: Arc<tiny_http::Server>,
    requests: Arc<AtomicUsize>,
}

impl Hub {
    fn start(mut alter: impl FnMut(&mut Vec<u8>) + Send + 'static) -> Self {
        let hub =
            Self { server: tiny_http::Server::http("127.0.0.1:0").unwrap().into(), requests: Arc::default() };
        let (server, requests, model) = (hub.server.clone(), hub.requests.clone(), &*MODEL);
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                requests.fetch_add(1, Ordering::SeqCst);
                let mut bytes = fs::read(model.join(request.url().splitn(6, '/').last().unwrap())).unwrap();
                alter(&mut bytes);
                let _client_left = request.respond(tiny_http::Response::from_data(bytes));
            }
        });
        hub
    }

    fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn search(sandbox: &Sandbox, hub: &str, options: &[&str]) -> Value {
    let mut command = sandbox.command();
    command.env("HF_ENDPOINT", hub).args(["--json", "--without", "bundled", "search", HUNGRY]);
    Finished::of(command.args(options)).json()
}

fn assert_model_failed(reply: &Value, cause: &str) {
    let error = &reply["error"];
    assert!(error["kind"] == "model_failed" && error["hint"].is_string(), "{reply}");
    assert!(error["message"].as_str().unwrap().contains(cause), "{reply}");
}

#[test]
fn the_model_is_downloaded_only_when_asked_for_and_again_only_if_it_is_damaged() {
    let (sandbox, hub) = (shelf(), Hub::start(|_| {}));
    let first = |options: &[&str]| {
        let reply = search(&sandbox, &hub.url(), options);
        (found(&reply).first().copied().unwrap_or_default().to_owned(), hub.requests.load(Ordering::SeqCst))
    };
    assert_eq!(first(&[]), (String::new(), 0));
    assert_eq!(first(&["--model", MODEL.to_str().unwrap()]), ("recipes".into(), 0));
    assert_eq!(first(&["--semantic"]), ("recipes".into(), 2));
    sandbox.write(
        "home/.config/skillrack/config.json",
        json!({ "version": 1, "search": { "semantic": true } }).to_string(),
    );
    assert_eq!(first(&[]), ("recipes".into(), 2));
    assert_eq!(first(&["--no-semantic"]), (String::new(), 2));
    sandbox.write(format!("home/.cache/{IN_CACHE}/{NETWORK}"), "cut");
    assert_eq!(first(&[]), ("recipes".into(), 4));
}

#[test]
fn a_hub_that_is_down_or_gives_another_file_is_an_error_and_nothing_is_kept() {
    let (sandbox, hub) = (shelf(), Hub::start(|bytes| bytes[100] ^= 1));
    assert_model_failed(&search(&sandbox, &hub.url(), &["--semantic"]), "SHA-256");
    assert_model_failed(&search(&sandbox, "not a URL", &["--semantic"]), "HF_ENDPOINT");

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let reply = search(&sandbox, &format!("http://ada:secret@{address}"), &["--semantic"]);
    assert_model_failed(&reply, &format!("cannot download http://{address}/"));

    let mut offline = sandbox.command();
    offline.envs([("HF_ENDPOINT", &*hub.url()), ("HF_HUB_OFFLINE", "1")]).args([
        "--json",
        "search",
        "--semantic",
        "a",
    ]);
    assert_model_failed(&Finished::of(&mut offline).json(), "no sound copy");
    assert_eq!(hub.requests.load(Ordering::SeqCst), 1);
    assert!(!sandbox.path("home/.cache").join(IN_CACHE).exists());
}

#[tokio::test]
async fn a_missing_cut_or_wrong_model_fails_the_program_and_leaves_a_host_with_words() {
    let sandbox = shelf();
    let [tokenizer, network] = ["tokenizer.json", NETWORK].map(|name| fs::read(MODEL.join(name)).unwrap());
    let larger = String::from_utf8_lossy(&tokenizer).replace(r#""[SEP]": 102"#, r#""[SEP]": 99999"#);
    let cases: [(&str, &[u8], &[u8], &str); 4] = [
        ("cut", &tokenizer, &network[..network.len() / 2], "model.onnx is damaged"),
        ("page", &tokenizer, b"<html>Not found</html>", "model.onnx is damaged"),
        ("no-words", b"{}", &network, "tokenizer.json is damaged"),
        ("mismatched", larger.as_bytes(), &network, "model.onnx is damaged"),
    ];
    for (folder, tokenizer, network, _) in cases {
        sandbox.write(format!("project/{folder}/tokenizer.json"), tokenizer);
        sandbox.write(format!("project/{folder}/model.onnx"), network);
    }
    for (folder, cause) in cases.map(|case| (case.0, case.3)).into_iter().chain([("absent", "holds no")]) {
        assert_model_failed(&search(&sandbox, "not a URL", &["--model", folder]), cause);

        let rack = sandbox.rack().search_model(folder).open().await.unwrap();
        let mut events = rack.subscribe();
        assert_eq!(names(&rack.session().search(Caller::Model, "Postgres", 9).await), ["migrate"]);
        while !matches!(patiently(events.next()).await, Some(Event::Diagnostics(_))) {}
        assert!(rack.diagnostics().iter().any(|it| it.code == "search-model" && it.message.contains(cause)));
        assert_eq!(names(&rack.session().search(Caller::Model, "Postgres", 9).await), ["migrate"]);
        assert_eq!(rack.prepare_search().await.unwrap_err().kind(), ErrorKind::ModelFailed);
    }
}

#[tokio::test]
async fn words_answer_a_host_until_the_vectors_are_ready() {
    let ((asked, is_asked), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let hub = Hub::start(move |_| {
        let _no_longer_watched = asked.send(());
        let _until_dropped = released.recv();
    });
    let sandbox = shelf();
    let builder = sandbox.rack().environment(sandbox.environment().var("HF_ENDPOINT", hub.url()));
    let session = builder.semantic_search(true).open().await.unwrap().session();
    assert!(session.search(Caller::Model, HUNGRY, 9).await.is_empty());
    patiently(tokio::task::spawn_blocking(move || is_asked.recv())).await.unwrap().unwrap();
    assert_eq!(session.rack().search_progress().unwrap().step, SearchStep::Downloading);
    assert_eq!(names(&session.search(Caller::Model, "Postgres", 9).await), ["migrate"]);

    drop(release);
    // No event marks the moment, and `prepare_search` would do the work itself.
    for _ in 0..3000 {
        if !session.search(Caller::Model, HUNGRY, 9).await.is_empty() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    assert_eq!(names(&session.suggest(HUNGRY).await), ["recipes"]);
    assert!(session.suggest("Thanks, that is all for today").await.is_empty());
}

#[tokio::test]
async fn vectors_are_cached_and_updated_skill_by_skill_and_equal_fresh_ones() {
    let sandbox = shelf();
    let open = async |is_cached| {
        let rack = sandbox.rack().search_model(&*MODEL).search_cache(is_cached).open().await.unwrap();
        let embedded = rack.prepare_search().await.unwrap().embedded;
        (scored(&rack.session().search(Caller::Model, HUNGRY, 9).await), embedded, rack)
    };
    let (first, embedded, living) = open(true).await;
    assert_eq!(embedded, 2);
    assert!(matches!(open(true).await, (again, 0, _) if again == first));

    describe(&sandbox, "migrate", "Book a restaurant.");
    let (fresh, ..) = open(false).await;
    assert!(fresh != first && matches!(open(true).await, (cached, 1, _) if cached == fresh));
    living.reload().await;
    assert_eq!(scored(&living.session().search(Caller::Model, HUNGRY, 9).await), fresh);

    for file in fs::read_dir(sandbox.path("home/.cache/skillrack/search")).unwrap() {
        fs::File::options().write(true).open(file.unwrap().path()).unwrap().set_len(100).unwrap();
    }
    assert!(matches!(open(true).await, (rebuilt, 2, _) if rebuilt == fresh));
}

#[test]
fn serve_ranks_by_meaning_once_its_vectors_are_ready() {
    let (sandbox, command) = (shelf(), ["--without", "bundled", "serve", "--model", MODEL.to_str().unwrap()]);
    let mut server =
        sandbox.command().args(command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |id: usize, method: &str, params: Value| {
        writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
            .unwrap();
        let mut messages = lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| message["id"] == id).unwrap()["result"].take()
    };
    let client = json!({ "name": "test", "version": "1" });
    ask(
        0,
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
    );
    let is_found = (1..1000).any(|id| {
        std::thread::sleep(Duration::from_millis(100));
        let result =
            ask(id, "tools/call", json!({ "name": "SkillSearch", "arguments": { "query": HUNGRY } }));
        result["content"][0]["text"].as_str().unwrap().starts_with("- recipes")
    });
    drop(input);
    assert!(server.wait().unwrap().success() && is_found);
}

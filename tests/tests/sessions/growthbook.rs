//! GrowthBook's SDK against a server on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use skillrack::{ErrorKind, Event, GrowthBook, HostSkill, Mount, Rack};
use skillrack_tests::{HttpServer, Sandbox, patiently};

use crate::support::listed;

const KEY: &str = "sdk-dummy";
const NEVER: Duration = Duration::MAX;

struct Service {
    server: HttpServer,
    answer: Arc<Mutex<(u16, String)>>,
}

impl Service {
    fn start(status: u16, body: impl ToString) -> Self {
        let answer = Arc::new(Mutex::new((status, body.to_string())));
        let current = answer.clone();
        let server = HttpServer::start(move |request| {
            let (status, body) = current.lock().unwrap().clone();
            (
                if request.path == format!("/api/features/{KEY}") { status } else { 404 },
                "application/json",
                body,
            )
        });
        Self { server, answer }
    }

    fn answer(&self, status: u16, body: impl ToString) {
        *self.answer.lock().unwrap() = (status, body.to_string());
    }

    async fn open(&self, sandbox: &Sandbox, interval: Duration) -> (Rack, GrowthBook) {
        let builder = GrowthBook::builder(self.server.url() + "/", KEY).refresh_interval(interval);
        let flags = builder.connect().await.unwrap();
        let skills = ["beta", "local"]
            .map(|name| HostSkill::new(name, format!("---\nmetadata: {{flag: {name}}}\n---\nGo.")));
        (sandbox.rack().mount(Mount::skills("app", skills)).flags(flags.clone()).open().await.unwrap(), flags)
    }
}

/// `beta` is on for this plan, among enough other rules to show any dependence on their order.
fn beta_for(plan: &str) -> Value {
    let rule = json!({ "condition": { "plan": plan, "seats": { "$gte": 5 } }, "force": true });
    let mut features: Value = (0..20).map(|n| (format!("other-{n}"), json!({ "defaultValue": n }))).collect();
    features["beta"] = json!({ "defaultValue": false, "rules": [rule] });
    json!({ "features": features })
}

fn offered(rack: &Rack, plan: &str) -> Vec<String> {
    listed(&rack.session_builder().attribute("plan", plan).attribute("seats", 10).start())
}

#[tokio::test]
async fn each_session_is_judged_on_its_attributes_and_unknown_flags_fall_to_the_configuration() {
    let (sandbox, service) = (Sandbox::new(), Service::start(200, beta_for("pro")));
    sandbox.write(
        "home/.config/skillrack/config.json",
        r#"{"version": 1, "flags": {"beta": true, "local": true}}"#,
    );
    let (rack, _) = service.open(&sandbox, NEVER).await;
    assert_eq!(offered(&rack, "pro"), ["beta", "local"]);
    assert_eq!(offered(&rack, "free"), ["local"]);
    assert_eq!(listed(&rack.session()), ["local"]);
}

#[tokio::test]
async fn the_background_refresh_signals_a_change() {
    let (sandbox, service) = (Sandbox::new(), Service::start(200, beta_for("pro")));
    let (rack, _) = service.open(&sandbox, Duration::ZERO).await;
    let mut events = rack.subscribe();
    service.answer(200, beta_for("free"));
    assert_eq!(patiently(events.next()).await, Some(Event::Flags));
    assert_eq!((offered(&rack, "free"), offered(&rack, "pro")), (vec!["beta".into()], vec![]));
}

#[tokio::test]
async fn the_same_rules_and_every_failure_leave_the_last_known_values_and_signal_nothing() {
    let (sandbox, service) = (Sandbox::new(), Service::start(200, beta_for("pro")));
    let (rack, flags) = service.open(&sandbox, NEVER).await;
    let mut events = rack.subscribe();
    flags.refresh().await.unwrap();
    for (status, body) in
        [(500, "{}"), (200, "<html>"), (200, "{}"), (200, r#"{"encryptedFeatures": "a.b"}"#)]
    {
        service.answer(status, body);
        assert_eq!(
            flags.refresh().await.map_err(|it| it.kind()),
            Err(ErrorKind::SourceFailed),
            "{status} {body}"
        );
        assert_eq!(offered(&rack, "pro"), ["beta"]);
    }
    service.answer(200, format!("{}{}", " ".repeat(16 << 20), beta_for("free")));
    assert!(flags.refresh().await.unwrap_err().to_string().ends_with("over 16 MiB"));
    drop(service);
    let error = flags.refresh().await.unwrap_err();
    assert!(!format!("{error} {flags:?}").contains(KEY), "{error}");
    assert_eq!(offered(&rack, "pro"), ["beta"]);
    assert_eq!(events.next().now_or_never(), None);
}

#[tokio::test]
async fn a_service_that_is_down_at_the_start_is_picked_up_later() {
    let (sandbox, service) = (Sandbox::new(), Service::start(503, ""));
    let (rack, flags) = service.open(&sandbox, Duration::ZERO).await;
    assert!(flags.last_error().is_some() && offered(&rack, "pro").is_empty());
    let mut events = rack.subscribe();
    service.answer(200, beta_for("pro"));
    assert_eq!(patiently(events.next()).await, Some(Event::Flags));
    assert_eq!((flags.last_error(), offered(&rack, "pro")), (None, vec!["beta".into()]));
}

#[tokio::test]
async fn an_api_host_that_is_no_url_is_refused() {
    assert_eq!(GrowthBook::builder("", KEY).connect().await.unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[tokio::test]
async fn an_encrypted_payload_is_read_with_its_key() {
    // {"beta":{"defaultValue":true}} under AES-128-CBC, with a key and an IV of zeros.
    const ZEROS: &str = "AAAAAAAAAAAAAAAAAAAAAA==";
    let service = Service::start(
        200,
        json!({ "encryptedFeatures": format!("{ZEROS}.g4/FN4uQAMd7fW/vbgt39EhT2fC6Cw/IllZbGLuPE9c=") }),
    );
    let flags = GrowthBook::builder(service.server.url(), KEY).decryption_key(ZEROS).connect().await.unwrap();
    assert_eq!(skillrack::Flags::is_on(&flags, "beta", &Default::default()), Some(true));
}

/// The certificates are named by a variable, so each half of this test runs in a process of its own.
#[test]
#[cfg(feature = "peer-tests")]
fn openssl_is_trusted_just_when_the_system_has_its_authority() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use skillrack_tests::Finished;

    const HOST_VARIABLE: &str = "SKILLRACK_TEST_GROWTHBOOK_HOST";
    if let Ok(host) = std::env::var(HOST_VARIABLE) {
        let connecting = GrowthBook::builder(host, KEY).connect();
        let flags = tokio::runtime::Runtime::new().unwrap().block_on(connecting).unwrap();
        return assert!(flags.last_error().is_none(), "{flags:?}");
    }
    let sandbox = Sandbox::new();
    sandbox.write(format!("api/features/{KEY}"), beta_for("pro").to_string());
    let script = "new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1'
        $new -subj /CN=authority -keyout ca.key -out ca.pem
        $new -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \\
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false
        exec openssl s_server -accept 127.0.0.1:0 -cert server.pem -key server.key -WWW";
    let mut server = Command::new("sh")
        .args(["-ec", script])
        .current_dir(sandbox.path(""))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let host =
        lines.find_map(|line| Some(format!("https://{}", line.ok()?.strip_prefix("ACCEPT ")?))).unwrap();

    let mut client = Command::new(std::env::current_exe().unwrap());
    client.args(["--exact", std::thread::current().name().unwrap()]).env(HOST_VARIABLE, host);
    let without = Finished::of(&mut client);
    let with = Finished::of(client.env("SSL_CERT_FILE", sandbox.path("ca.pem")));
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(without.stdout.contains("UnknownIssuer"), "{without:?}");
    assert!(with.stdout.contains(" 1 passed"), "{with:?}");
}

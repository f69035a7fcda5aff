//! Adding, removing and re-prioritising sources on a live rack.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use skillrack::sdk::{self, Description, Document, Entry, Listing, SkillSource};
use skillrack::{Call, ErrorKind, Event, HostSkill, Mount, Rack, SourceState, Start, Trust};
use skillrack_tests::{Lifeline, Sandbox, dist};

use crate::{body, library_name, state};

/// Each call waits for the test to say how it ends.
#[derive(Clone)]
struct Scripted(Arc<Mutex<Receiver<Ending>>>);

enum Ending {
    Answer,
    Fail,
    Panic,
}

impl Scripted {
    fn mount() -> (Mount, Sender<Ending>) {
        let (sender, receiver) = channel();
        let source = Self(Arc::new(receiver.into()));
        (
            Mount::in_process(Description::new("slow", "1.0.0"), move |_| Ok(source.clone()))
                .trust(Trust::Local),
            sender,
        )
    }

    fn wait(&self) -> sdk::Result<()> {
        let ending = self.0.lock().unwrap().recv();
        match ending {
            Ok(Ending::Answer) => Ok(()),
            Ok(Ending::Panic) => panic!("out of cheese"),
            _ => Err(sdk::Error::unavailable("the line is down")),
        }
    }
}

impl SkillSource for Scripted {
    fn list(&self, listing: &Listing<'_>) -> sdk::Result<()> {
        self.wait().map(|()| listing.add(Entry::new("late", "late").with_text("from afar")))
    }

    fn get(&self, _key: &str) -> sdk::Result<Document> {
        self.wait().map(|()| Document::new("from afar"))
    }
}

#[tokio::test]
async fn a_session_sees_sources_come_go_and_change_rank() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "verify", "", "the user's");
    let rack = sandbox.rack().open().await.unwrap();
    let session = rack.session();
    rack.add_source(Mount::skills("app", [HostSkill::new("verify", "the app's")])).await.unwrap();
    assert_eq!(body(&session, "verify").await.unwrap(), "the user's");
    rack.set_priority("app", 850).await.unwrap();
    assert_eq!(body(&session, "verify").await.unwrap(), "the app's");
    rack.remove_source("app").await.unwrap();
    rack.remove_source("user").await.unwrap();
    assert_eq!(body(&session, "verify").await, Err(ErrorKind::UnknownSkill));

    let bare = Rack::builder(sandbox.path("project")).open().await.unwrap();
    let session = bare.session();
    bare.add_source(Mount::library(dist().join("lib/skillrack").join(library_name("bundled"))))
        .await
        .unwrap();
    assert_eq!(session.skill("verify").unwrap().source(), "bundled");
    bare.remove_source("bundled").await.unwrap();
    assert!(session.skills().is_empty());
}

#[tokio::test]
async fn a_source_that_cannot_be_added_leaves_the_rack_as_it_was() {
    let sandbox = Sandbox::new();
    let rack = sandbox.rack().open().await.unwrap();
    let before = rack.sources();
    assert!(before.iter().all(|source| source.state == SourceState::Ready), "{before:?}");
    for mount in [Mount::library(sandbox.write("libempty.so", "")), Mount::skills("app", []).name("user")] {
        assert_eq!(rack.add_source(mount).await.unwrap_err().kind(), ErrorKind::SourceFailed);
        assert_eq!((rack.sources(), rack.diagnostics()), (before.clone(), vec![]));
    }
    assert_eq!(rack.remove_source("absent").await.unwrap_err().kind(), ErrorKind::NotFound);
}

#[tokio::test]
async fn a_hung_source_meets_its_deadline_holds_up_no_other_and_may_still_arrive() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "quick", "", "at once");
    let (mount, endings) = Scripted::mount();
    let rack = sandbox.rack().mount(mount.deadline(Duration::from_millis(300))).open().await.unwrap();
    let (session, mut events) = (rack.session(), rack.subscribe());
    assert!(matches!(state(&rack, "slow"), SourceState::Failed(cause) if cause.contains("no answer within")));
    assert_eq!(body(&session, "quick").await.unwrap(), "at once");

    endings.send(Ending::Answer).unwrap();
    assert!(matches!(events.next().await, Some(Event::Changed(changes)) if changes.added == ["late"]));
    assert_eq!(body(&session, "late").await, Err(ErrorKind::SourceFailed), "its `get` hangs");
    assert_eq!(body(&session, "quick").await.unwrap(), "at once");
}

#[tokio::test]
async fn a_source_that_fails_or_panics_keeps_its_last_good_listing() {
    let (mount, endings) = Scripted::mount();
    endings.send(Ending::Answer).unwrap();
    let rack = Rack::builder(".").mount(mount).open().await.unwrap();
    for (ending, cause) in [(Ending::Fail, "the line is down"), (Ending::Panic, "it panicked: out of cheese")]
    {
        endings.send(ending).unwrap();
        rack.reload().await;
        assert_eq!(state(&rack, "slow"), SourceState::Failed(cause.into()));
        assert!(rack.session().skill("late").is_some());
    }
}

#[tokio::test]
async fn a_pending_source_that_might_win_is_named_and_a_required_one_refuses() {
    let app = || Mount::skills("app", [HostSkill::new("late", "from the app")]);
    let (mount, _endings) = Scripted::mount();
    let rack = Rack::builder(".")
        .mount(app())
        .mount(mount.priority(900).start(Start::Background))
        .open()
        .await
        .unwrap();
    let invocation = rack.session().invoke(Call::by_user("late")).await.unwrap();
    assert!(invocation.rendered().notes[0].contains("`slow` might have a skill of this name"));

    let (mount, _endings) = Scripted::mount();
    let rack = Rack::builder(".")
        .mount(app())
        .mount(mount.required().start(Start::Background))
        .open()
        .await
        .unwrap();
    assert_eq!(body(&rack.session(), "late").await, Err(ErrorKind::SourceFailed));
}

#[tokio::test]
async fn by_default_an_mcp_server_starts_unasked_and_local_skills_do_not_wait_for_it() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "quick", "", "at once");
    let mut lifeline = Lifeline::new(&sandbox);
    let script = format!("cd '{}'; {}", sandbox.path("project").display(), Lifeline::HANG);
    let rack = Rack::builder(sandbox.path("project"))
        .standard_sources()
        .environment(sandbox.environment())
        .mcp_server("mute", json!({ "command": "bash", "args": ["-c", script] }))
        .open()
        .await
        .unwrap();
    assert_eq!(body(&rack.session(), "quick").await.unwrap(), "at once");
    assert_eq!(state(&rack, "mcp"), SourceState::Pending);
    lifeline.ready().await;
    rack.close().await;
    lifeline.assert_all_gone().await;
}

#[tokio::test]
async fn a_source_on_demand_starts_only_for_an_unknown_name() {
    let (mount, endings) = Scripted::mount();
    let app = Mount::skills("app", [HostSkill::new("near", "here")]);
    let rack = Rack::builder(".").mount(app).mount(mount.start(Start::OnDemand)).open().await.unwrap();
    assert_eq!(body(&rack.session(), "near").await.unwrap(), "here");
    assert_eq!(state(&rack, "slow"), SourceState::Idle);
    (0..2).for_each(|_| endings.send(Ending::Answer).unwrap());
    assert_eq!(body(&rack.session(), "late").await.unwrap(), "from afar");
}

#[tokio::test]
async fn a_pin_that_cannot_be_checked_fails_the_mount() {
    let rack = Rack::builder(".").open().await.unwrap();
    let error = rack.add_source(Mount::skills("app", []).sha256("0".repeat(64))).await.unwrap_err();
    assert!(error.to_string().contains("cannot be checked"), "{error}");
    assert_eq!(rack.sources(), []);
}

#[tokio::test]
async fn naming_a_library_twice_is_harmless_but_its_name_cannot_be_added_again() {
    let library = Mount::library(dist().join("lib/skillrack").join(library_name("bundled")));
    let rack = Rack::builder(".").mount(library.clone()).mount(library.clone()).open().await.unwrap();
    let before = rack.sources();
    assert_eq!(before.len(), 1);
    for again in [library.clone(), library.clone().trust(Trust::Local).priority(850)] {
        assert!(rack.add_source(again).await.unwrap_err().to_string().contains("already mounted"));
        assert_eq!((rack.sources(), rack.diagnostics()), (before.clone(), vec![]));
    }
    let rack = Rack::builder(".").mount(library.clone()).mount(library.priority(850)).open().await.unwrap();
    assert_eq!(rack.diagnostics()[0].code, "duplicate-source");
}

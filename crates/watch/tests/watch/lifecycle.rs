use std::sync::mpsc::{RecvTimeoutError, TryRecvError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use skillrack_watch::{Event, Mode, Target, Watcher};

use crate::world::{PATIENCE, World, quick};

#[test]
fn polling_takes_over_when_watches_run_out() {
    let probe = World::new(quick(), |_| {});
    probe.watch(1, &["f"]);
    let limit = probe.watcher.watch_count() + 1;

    let world = World::new(quick().max_watches(limit), |_| {});
    world.write("a/f");
    world.write("b/f");
    world.watch(1, &["a/f"]);
    assert!(!world.watcher.is_polling());
    assert!(world.watch(2, &["b/f"]));

    let reason = format!("{} folders need watching, and the limit is {limit}", limit + 1);
    assert_eq!(world.next_event(), Event::FellBackToPolling { reason });
    assert_eq!((world.watcher.is_polling(), world.watcher.watch_count()), (true, 0));
    assert_eq!(world.heard(), "1: rescan; 2: rescan");
    world.write("a/f");
    world.write("b/f");
    assert_eq!(world.heard(), "1: a/f; 2: b/f");
}

#[test]
fn constant_writing_cannot_hold_back_a_report() {
    for mode in [Mode::Auto, Mode::Poll] {
        let (sender, reports) = channel();
        let options = quick().mode(mode).debounce(Duration::MAX).ceiling(Duration::from_millis(50));
        let world = World::new(options, move |_| _ = sender.send(()));
        world.watch(1, &["f"]);
        let start = Instant::now();
        while reports.recv_timeout(Duration::from_millis(1)).is_err() {
            assert!(start.elapsed() < PATIENCE);
            world.write("f");
        }
    }
}

#[test]
fn a_busy_neighbour_does_not_extend_the_debounce() {
    let (sender, reports) = channel();
    let options = quick().debounce(Duration::from_millis(300)).ceiling(Duration::MAX);
    let world = World::new(options, move |_| _ = sender.send(()));
    world.watch(1, &["f"]);
    world.write("f");
    let start = Instant::now();
    while reports.recv_timeout(Duration::from_millis(1)).is_err() {
        assert!(start.elapsed() < PATIENCE);
        world.write("neighbour");
    }
}

#[test]
fn lost_events_make_every_owner_rescan() {
    let (release, released) = channel::<()>();
    let world = World::new(quick(), move |_| _ = released.recv_timeout(PATIENCE));
    world.write("a/f");
    world.write("idle/f");
    world.write("flood/0");
    world.watch(1, &["a/f", "flood/f"]);
    world.watch(2, &["idle/f"]);
    world.watcher.signal(1);
    world.next_event();

    // The callback is now stuck, and more names pile up than the system and the watcher will hold together.
    (0..100_000).for_each(|n| world.rename(&format!("flood/{n}"), &format!("flood/{}", n + 1)));
    world.rename("a", "old");
    world.write("a/f");
    drop(release);

    assert_eq!(world.heard(), "1: rescan; 2: rescan");
    world.write("a/f");
    assert_eq!(world.heard(), "1: a/f");
}

#[test]
fn a_file_that_is_replaced_with_its_parent_means_a_rescan() {
    let (release, released) = channel::<()>();
    let world = World::new(quick(), move |_| _ = released.recv_timeout(PATIENCE));
    let file = |owner| format!("{owner}/f");
    for owner in 0..20 {
        world.write(&file(owner));
        world.watch(owner, &[&file(owner)]);
    }
    world.watcher.signal(0);
    world.next_event();

    // The callback is stuck, so the events of each file and its parent are taken in together.
    for owner in 0..20 {
        world.delete(&owner.to_string());
        world.write(&file(owner));
    }
    drop(release);
    assert_eq!(world.settle(), (0..20).map(|owner| (owner, None)).collect());
}

#[test]
fn one_edit_among_many_names_one_file() {
    let world = World::new(quick(), |_| {});
    let names = Vec::from_iter((0..1000).map(|n| format!("s/{n}/f")));
    names.iter().for_each(|name| world.write(name));
    world.watch(1, &["f"]);
    let ancestors = world.watcher.watch_count();
    world.watch(1, &Vec::from_iter(names.iter().map(String::as_str)));
    assert_eq!(world.watcher.watch_count(), ancestors + 1001);
    world.write("s/777/f");
    assert_eq!(world.heard(), "1: s/777/f");
}

#[test]
fn a_panic_in_the_callback_does_not_end_the_watching() {
    let world = World::new(quick(), |_| std::panic::resume_unwind(Box::new(())));
    world.watcher.signal(1);
    assert_eq!(world.heard(), "1: rescan");
}

#[test]
fn dropping_the_watcher_ends_its_thread() {
    for mode in [Mode::Auto, Mode::Poll] {
        let (sender, events) = channel();
        drop(Watcher::start(quick().mode(mode), move |event| _ = sender.send(event)));
        assert_eq!(events.try_recv(), Err(TryRecvError::Disconnected));
    }
}

#[test]
fn the_callback_may_use_and_drop_the_watcher() {
    let folder = tempfile::tempdir().unwrap();
    let target = Target::Folder(folder.path().to_owned());
    let slot = Arc::new(Mutex::new(None::<Watcher>));
    let (sender, results) = channel();
    let watcher = Watcher::start(quick(), {
        let slot = slot.clone();
        move |_| {
            let is_new = slot.lock().unwrap().take().unwrap().set(1, vec![target.clone()]);
            sender.send(is_new).unwrap();
        }
    });
    slot.lock().unwrap().insert(watcher).signal(1);
    assert_eq!(results.recv_timeout(PATIENCE), Ok(true));
    assert_eq!(results.recv_timeout(PATIENCE), Err(RecvTimeoutError::Disconnected));
}

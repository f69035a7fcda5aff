//! Every field of every call crosses the boundary unchanged.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, mpsc};

use skillrack_loader::Library;
use skillrack_loader::testing::load;
use skillrack_sdk::{
    Collected, Context, Description, Document, Entry, Error, FileInfo, Kind, Listing, Problem, Severity,
    SkillSource, Watch,
};

use crate::fixtures::{SPECIMEN, Shelf, isolated, listed, test_kit_faults};
use crate::log;

/// Checks a library that answers as `fixtures/specimen.rs` does. `tag` tells its lines in the log.
pub fn assert_is_specimen(library: &Library, tag: &str) {
    log::start();
    let description = Description::new("specimen", "1.2.3").requires_host(">=0.1, <900").nested();
    assert_eq!(library.description(), &description);

    let options = format!(r#"{{"tag": "{tag} é"}}"#);
    let not_utf8 = Path::new(OsStr::from_bytes(b"/caf\xe9"));
    let (changed, changes) = mpsc::channel();
    let context = Context::new(&options).with_working_dir(not_utf8).with_cache_dir("/cache");
    let source = library.open(context.on_change(move || changed.send(()).unwrap())).unwrap();
    let lines = log::lines_with(&format!("opened with {options}"));
    assert!(matches!(&lines[..], [line] if line.contains("WARN skillrack::source")), "{lines:?}");

    assert_lists(&*source, &options, not_utf8);
    assert_reads(&*source);

    assert_eq!(changes.try_iter().count(), 0);
    source.close();
    assert_eq!(changes.try_iter().count(), 1);
    drop(source);
    assert_eq!(changes.try_recv(), Err(mpsc::TryRecvError::Disconnected), "the callback should be freed");
}

fn assert_lists(source: &dyn SkillSource, options: &str, working_dir: &Path) {
    let mut entry = Entry::new("key", "name").with_namespace("space").with_revision("r1");
    entry.kind = Kind::Command;
    entry.order = 11;
    entry.volatile = true;
    entry.path = Some(working_dir.into());
    entry.real_path = Some("/real".into());
    entry.folder = Some("/cache".into());
    entry.origin = Some(options.into());
    entry.variables = vec![("NAME".into(), "value".into())];
    entry.head = b"he".into();
    let all = listed(source);
    assert_eq!(all.entries, [entry]);
    let problem = Problem::new(Severity::Hint, "code", "message").at("/at").on_line(3).with_hint("hint");
    assert_eq!(all.problems, [problem]);
    assert_eq!(all.watches, [Watch::Folder("/watched".into())]);

    // The specimen puts what it was asked for into the order.
    let headless = Collected::gather(|listing| source.list(&listing.with_heads(false))).unwrap();
    assert_eq!(headless.entries[0].order, 1);
    let unwatched = Collected::gather(|listing| source.list(&listing.with_watches(false))).unwrap();
    assert_eq!((unwatched.entries[0].order, unwatched.watches), (10, vec![]));

    let nested = Collected::gather(|listing| source.list_nested(working_dir, listing)).unwrap();
    assert_eq!(nested.watches, [Watch::File(working_dir.into())]);
}

fn assert_reads(source: &dyn SkillSource) {
    assert_eq!(source.get("key"), Ok(Document::new(b"he\0\xff").with_revision("r2")));
    assert_eq!(source.get("other"), Err(Error::stale("other")));
    assert_eq!(source.find("wanted"), Ok(Some(Entry::new("found", "wanted").with_text("whole"))));
    assert_eq!(source.find(""), Ok(None));
    assert_eq!(source.files("key"), Ok(vec![FileInfo::new("key", 5 << 32).with_executable(true)]));
    assert_eq!(source.read_file("key", "r2", "a/b.md"), Ok(b"key r2 a/b.md".to_vec()));
}

fn c_specimen(shelf: &Shelf) -> Library {
    load(&shelf.compile("specimen", "crates/loader/tests/abi-1.0/specimen.c", &[]))
}

#[test]
fn from_a_rust_library_with_its_own_allocator() {
    assert_is_specimen(&load(&SPECIMEN), "rust");
    assert!(log::lines_with(r#""rust é""#)[0].contains("answer=42"));
    assert_eq!(log::lines_with("too fine for the log"), [""; 0]);
}

#[test]
fn from_a_c_library_built_on_the_header_of_abi_1_0() {
    assert_is_specimen(&c_specimen(&Shelf::new()), "frozen c");
}

/// Checks that a process of its own changes nothing that a host or the test kit can see.
pub fn assert_is_specimen_when_isolated(path: &Path, tag: &str) {
    assert_is_specimen(&isolated(path), tag);
    assert_eq!(test_kit_faults(&isolated(path)), test_kit_faults(&load(path)));
}

#[test]
fn from_an_isolated_library() {
    let shelf = Shelf::new();
    let frozen = shelf.compile("specimen", "crates/loader/tests/abi-1.0/specimen.c", &[]);
    assert_is_specimen_when_isolated(&frozen, "isolated frozen c");
    assert_is_specimen_when_isolated(&SPECIMEN, "isolated current");
}

#[test]
fn a_panic_of_the_host_does_not_unwind_into_the_library() {
    struct Broken;

    impl skillrack_sdk::Sink for Broken {
        fn entries(&self, _: Vec<Entry>) {
            panic!("a broken sink");
        }

        fn problem(&self, _: Problem) {}

        fn watches(&self, _: Vec<Watch>) {}
    }

    log::start();
    for library in [load(&SPECIMEN), c_specimen(&Shelf::new())] {
        let source: Arc<dyn SkillSource> =
            library.open(Context::new("{}").on_change(|| panic!("a broken callback"))).unwrap();
        let failure = Error::failed("the host's listing panicked: a broken sink");
        assert_eq!(source.list(&Listing::new(&Broken)), Err(failure));
        source.close();
        assert_eq!(listed(&*source).entries.len(), 1);
    }
    assert_eq!(log::lines_with("change callback panicked: a broken callback").len(), 2);
}

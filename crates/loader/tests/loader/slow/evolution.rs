//! Hosts and libraries of different ages. A host is the `dump` example.

use std::path::{Path, PathBuf};
use std::process::Command;

use skillrack_loader::testing::{build_example, load};

use super::outside::Outside;
use crate::fixtures::{SPECIMEN, Shelf, assert_refused};
use crate::specimen::{assert_is_specimen, assert_is_specimen_when_isolated};

const LAST_OF_SOURCE: &str = "fn destroy(&mut self) -> Reply<Extra>;";
const LAST_OF_SINK: &str = "fn watches(&self, watches: RVec<Watch>);";
const READ: &str = "specimen:name\nhe\\x00\\xff\nkey\nkey r2 key\n";

/// Builds the Rust specimen on the kept copy of ABI 1.0, after replacing text in its files.
fn frozen_library(shelf: &Shelf, edits: &[(&str, &str, &str)]) -> PathBuf {
    let outside = Outside::new();
    outside.copy("crates/loader/tests/abi-1.0", ".");
    edits.iter().for_each(|(path, old, new)| outside.replace(path, old, new));
    outside.build(".", &["--example", "specimen"], "specimen", shelf)
}

/// Builds a host and a library from a copy in which each side has one more method, and prints what the
/// other's returns.
fn later_host_and_library(shelf: &Shelf) -> (PathBuf, PathBuf) {
    let outside = Outside::new();
    for path in ["Cargo.toml", "crates/abi", "crates/sdk", "crates/process", "crates/loader"] {
        outside.copy(path, path);
    }
    let manifest = std::fs::read_to_string(outside.path("Cargo.toml")).unwrap();
    let (_, shared) = manifest.split_once("[workspace.package]").unwrap();
    outside.write(
        "Cargo.toml",
        format!("[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n[workspace.package]{shared}"),
    );
    outside.replace("crates/abi/Cargo.toml", "\nversion = \"1.", "\nversion = \"1.9");

    let append = |path, after: &str, text: &str| outside.replace(path, after, &format!("{after}\n{text}"));
    let method =
        |age: &str| format!(r#"fn age(&self) -> abi_stable::std_types::RString {{ "{age}".into() }}"#);
    append("crates/abi/src/interface.rs", LAST_OF_SOURCE, &method("old"));
    append("crates/abi/src/interface.rs", LAST_OF_SINK, &method("old"));
    let (sdk, loader) = ("crates/sdk/src/boundary/export.rs", "crates/loader/src/rust.rs");
    append(sdk, "impl abi::SkillSource for Guarded {", &method("new"));
    append(sdk, "let sink = HostSink(sink);", r#"println!("the host is {}", sink.0.age());"#);
    append(loader, "impl abi::Sink for Receiver<'_> {", &method("new"));
    append(loader, "context.into_abi(), host))?;", r#"println!("the library is {}", source.age());"#);

    let build = |name| outside.build(".", &["--example", name], name, shelf);
    (build("dump"), build("fixture_specimen"))
}

fn run(host: &Path, library: &Path) -> Result<String, String> {
    let output = Command::new(host).arg(library).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn a_rust_library_built_on_abi_1_0_loads() {
    let shelf = Shelf::new();
    let library = frozen_library(&shelf, &[]);
    assert_is_specimen(&load(&library), "frozen rust");
    assert_is_specimen_when_isolated(&library, "isolated frozen one");
}

#[test]
fn an_appended_method_works_in_both_directions_but_not_against_a_fork() {
    let shelf = Shelf::new();
    let (new_host, new_library) = later_host_and_library(&shelf);
    let (old_host, old_library) = (build_example("dump"), &*SPECIMEN);

    assert_eq!(run(&old_host, old_library), Ok(READ.into()));
    assert_eq!(run(&new_host, old_library), Ok(format!("the library is old\n{READ}")));
    assert_eq!(run(&old_host, &new_library), Ok(format!("the host is old\n{READ}")));
    assert_eq!(run(&new_host, &new_library), Ok(format!("the library is new\nthe host is new\n{READ}")));
    assert_is_specimen(&load(&new_library), "later rust");

    let own_method = format!("{LAST_OF_SOURCE}\nfn weight(&self) -> u32 {{ 0 }}");
    let fork = frozen_library(&shelf, &[("src/interface.rs", LAST_OF_SOURCE, &own_method)]);
    assert_eq!(run(&old_host, &fork), Ok(READ.into()));
    let refusal = run(&new_host, &fork).unwrap_err();
    assert!(refusal.contains("signature differs"), "{refusal}");
}

#[test]
fn a_changed_signature_is_refused() {
    let (old, new) = ("fn close(&self)", "fn close(&self, _force: bool)");
    let shelf = Shelf::new();
    let library = frozen_library(&shelf, &[("src/interface.rs", old, new), ("specimen.rs", old, new)]);
    assert_refused(&library, "library-abi", "signature differs");
}

#[test]
fn a_changed_struct_is_refused() {
    let shelf = Shelf::new();
    let library = frozen_library(&shelf, &[("src/data.rs", "pub line: u32", "pub line: u64")]);
    assert_refused(&library, "library-abi", "a type or a method's signature differs");
}

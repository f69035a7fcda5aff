//! The smallest source of `docs/providers.md`, as a vendor follows it.

use std::fs;
use std::os::unix::fs::symlink;

use skillrack_loader::testing::{check, load};
use skillrack_sdk::Context;

use super::outside::Outside;
use crate::fixtures::{Shelf, in_checkout};

fn project() -> Outside {
    let page = fs::read_to_string(in_checkout("docs/providers.md")).unwrap();
    let first_block = |language: &str| {
        let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
        rest.split_once("```").unwrap().0
    };
    let outside = Outside::new();
    symlink(in_checkout("."), outside.path("skillrack")).unwrap();
    outside.write("acme/Cargo.toml", first_block("toml"));
    outside.write("acme/src/lib.rs", first_block("rust"));
    outside
}

#[test]
fn its_test_passes_and_its_library_loads() {
    let (outside, shelf) = (project(), Shelf::new());
    let tested = outside.cargo("acme").args(["test", "--offline"]).output().unwrap();
    assert!(String::from_utf8_lossy(&tested.stdout).contains("keeps_the_contract ... ok"), "{tested:?}");

    let path = outside.build("acme", &[], "acme", &shelf);
    // The file names the compiler that made it.
    let version = outside.cargo("acme").args(["rustc", "--offline", "--", "--version"]).output().unwrap();
    let version = String::from_utf8(version.stdout).unwrap();
    let version = version.trim().strip_prefix("rustc ").unwrap();
    assert!(String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(version), "not by {version}");
    println!("built with rustc {version}");

    let library = load(&path);
    assert_eq!(library.description().id, "acme");
    let context = Context::new(r#"{"cluster": "production"}"#);
    check(&library, context.clone());
    let document = library.open(context).unwrap().get("deploy").unwrap();
    assert!(document.bytes.ends_with(b"Deploy $ARGUMENTS to production.\n"));
}

#[test]
fn it_does_not_compile_if_a_panic_would_abort() {
    let outside = project();
    let built = outside.cargo("acme").args(["rustc", "--offline", "--", "-Cpanic=abort"]).output().unwrap();
    let errors = String::from_utf8_lossy(&built.stderr);
    assert!(!built.status.success() && errors.contains(r#"needs panic = "unwind""#), "{errors}");
}

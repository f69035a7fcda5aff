//! Builds the libraries that the tests load, and judges refusals.

use std::env::consts::DLL_SUFFIX;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use skillrack_loader::testing::build_example;
use skillrack_loader::{Isolation, Library, LoadOptions};
use skillrack_sdk::{Collected, Context, SkillSource, testkit};
use tempfile::TempDir;

pub static ALIEN: LazyLock<PathBuf> = LazyLock::new(|| build_example("fixture_alien"));
pub static DUMP: LazyLock<PathBuf> = LazyLock::new(|| build_example("dump"));
pub static NAMELESS: LazyLock<PathBuf> = LazyLock::new(|| build_example("fixture_nameless"));
pub static PANICKY: LazyLock<PathBuf> = LazyLock::new(|| build_example("fixture_panicky"));
pub static SPECIMEN: LazyLock<PathBuf> = LazyLock::new(|| build_example("fixture_specimen"));

/// Returns a path below the root of the checkout.
pub fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).canonicalize().unwrap()
}

/// A private folder of libraries. It is under `target`, since the system's own may forbid running code.
pub struct Shelf(TempDir);

impl Shelf {
    pub fn new() -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        set_mode(folder.path(), 0o700);
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn library_path(&self, name: &str) -> PathBuf {
        self.path().join(format!("{name}{DLL_SUFFIX}"))
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.library_path(name);
        fs::write(&path, bytes).unwrap();
        set_mode(&path, 0o755);
        path
    }

    /// Compiles a C file of the checkout. A `skillrack.h` beside it is preferred to today's.
    pub fn compile(&self, name: &str, source: &str, flags: &[&str]) -> PathBuf {
        let path = self.library_path(name);
        let output = Command::new("cc")
            .args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-I"])
            .args([in_checkout("crates/abi/include"), in_checkout(source)])
            .args(flags)
            .arg("-o")
            .arg(&path)
            .output()
            .expect("cc should be installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        set_mode(&path, 0o755);
        path
    }

    pub fn greeter(&self) -> PathBuf {
        self.compile("greeter", "plugins/c-example/greeter.c", &[])
    }

    pub fn faulty(&self, name: &str, flags: &[&str]) -> PathBuf {
        self.compile(name, "crates/loader/tests/fixtures/faulty.c", flags)
    }

    /// Returns a library, and the file that it creates as soon as any of its code runs.
    pub fn telltale(&self, flags: &[&str]) -> (PathBuf, PathBuf) {
        let marker = self.path().join("has-run");
        (self.faulty("telltale", &[&[format!("-DMARKER={marker:?}").as_str()], flags].concat()), marker)
    }
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

pub fn options() -> LoadOptions {
    LoadOptions::new("0.1.0")
}

pub fn isolated(path: &Path) -> Library {
    Library::load(path, &options().isolated(Isolation::new(&*DUMP))).unwrap()
}

/// Returns the codes of the test kit's findings. A specimen has some, since it echoes any key or path.
pub fn test_kit_faults(library: &Library) -> Vec<String> {
    let faults = testkit::faults(library.description(), &|context| library.open(context), Context::new("{}"));
    faults.into_iter().map(|fault| fault.code).collect()
}

pub fn listed(source: &dyn SkillSource) -> Collected {
    Collected::gather(|listing| source.list(listing)).unwrap()
}

#[track_caller]
pub fn assert_refused(path: &Path, code: &str, words: &str) {
    assert_refused_with(path, &options(), code, words);
}

/// A refusal is one line that names the file and the cause.
#[track_caller]
pub fn assert_refused_with(path: &Path, options: &LoadOptions, code: &str, words: &str) {
    let error = Library::load(path, options).expect_err("the library should be refused");
    let line = error.to_string();
    assert_eq!(error.code(), code, "{line}");
    assert_eq!(error.path(), Some(path));
    assert_eq!(line, format!("{}: {}", path.display(), error.cause()));
    assert!(error.cause().contains(words), "{line:?} should say {words:?}");
    assert!(!line.contains(char::is_control), "{line:?}");
}

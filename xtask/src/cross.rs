//! Builds the program and its libraries for other platforms, and runs them under an emulator.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::dist::{STANDARD_SOURCES, source_arguments};
use crate::workspace::{self, Workspace, cargo};
use crate::{Args, Task, install};

pub const TASK: Task = Task {
    name: "cross",
    options: "[aarch64 | windows | macos]",
    about: "Run the reference cases under qemu and wine, and type-check for macOS. Needs .ci/install-cross",
    run,
};

struct Platform {
    name: &'static str,
    triple: &'static str,
    c_compiler: &'static str,
    program: &'static str,
    /// What comes before and after a library's name.
    library: [&'static str; 2],
}

const PLATFORMS: [Platform; 2] = [
    Platform {
        name: "aarch64",
        triple: "aarch64-unknown-linux-gnu",
        c_compiler: "aarch64-linux-gnu-gcc",
        program: "skillrack",
        library: ["lib", ".so"],
    },
    Platform {
        name: "windows",
        triple: "x86_64-pc-windows-gnu",
        c_compiler: "x86_64-w64-mingw32-gcc",
        program: "skillrack.exe",
        library: ["", ".dll"],
    },
];

fn run(mut args: Args) -> Result<()> {
    let only = args.word();
    args.finish()?;
    let is_chosen = |name| only.as_ref().is_none_or(|only| only == name);
    let chosen: Vec<_> = PLATFORMS.iter().filter(|it| is_chosen(it.name)).collect();
    ensure!(!chosen.is_empty() || is_chosen("macos"), "the platforms are aarch64, windows and macos");
    let workspace = Workspace::locate()?;
    if is_chosen("macos") {
        type_check_for_macos(&workspace)?;
    }
    for platform in chosen {
        let release = workspace.target.join("cross").join(platform.name);
        build(platform, &release)?;
        let mut check = Command::new("python3");
        check.current_dir(&workspace.root).args([".ci/cross/check.py", platform.name, platform.c_compiler]);
        workspace::run(check.arg(release).arg("../shared"))?;
    }
    Ok(())
}

/// Linking would need Apple's SDK, and so would the dependencies' C code.
fn type_check_for_macos(workspace: &Workspace) -> Result<()> {
    let stand_in = workspace.root.join(".ci/cross/empty-output");
    let mut check = cargo("check");
    check.args(["--locked", "--workspace", "--all-features", "--target=aarch64-apple-darwin"]);
    workspace::run(check.env("TARGET_CC", &stand_in).env("TARGET_AR", &stand_in))
}

/// Lays out a debug release, without the embedding model's code.
fn build(platform: &Platform, release: &Path) -> Result<()> {
    let mut build = cargo("build");
    build.args([
        "--locked",
        "--keep-going",
        "--no-default-features",
        "--package=skillrack-cli",
        "--bin=skillrack",
    ]);
    build.args(STANDARD_SOURCES.into_iter().flat_map(source_arguments)).args(["--target", platform.triple]);
    // `RUSTC_BOOTSTRAP` makes Cargo compile the build scripts again, so these builds have their own.
    let target = release.join("build");
    build.arg("--target-dir").arg(&target).env(
        format!("CARGO_TARGET_{}_LINKER", platform.triple.replace('-', "_").to_uppercase()),
        platform.c_compiler,
    );
    let standard_library = workspace::capture(Command::new("rustc").args([
        "--print=target-libdir",
        "--target",
        platform.triple,
    ]))?;
    if !Path::new(standard_library.trim()).is_dir() {
        // Compiling it is unstable, which will do for a test and not for a release.
        build.arg("-Zbuild-std=std,panic_unwind").env("RUSTC_BOOTSTRAP", "1");
    }
    workspace::run(&mut build)?;

    let built = target.join(platform.triple).join("debug");
    install::program(&built.join(platform.program), &release.join("bin").join(platform.program))?;
    for id in STANDARD_SOURCES {
        let name = platform.library.join(&format!("skillrack_{id}"));
        install::program(&built.join("examples").join(&name), &release.join("lib/skillrack").join(name))?;
    }
    Ok(())
}

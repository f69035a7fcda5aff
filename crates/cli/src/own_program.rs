//! The program that runs isolated libraries, which is this one.

use std::io;
use std::path::PathBuf;

/// On Linux the path stays this very build, even if skillrack is upgraded under a running `serve`.
pub fn path() -> io::Result<PathBuf> {
    let running = PathBuf::from("/proc/self/exe");
    if cfg!(target_os = "linux") && running.exists() { Ok(running) } else { std::env::current_exe() }
}

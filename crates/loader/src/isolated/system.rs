//! What isolation needs of each operating system.

use std::fs::File;
use std::io;
use std::path::PathBuf;

/// Returns a path by which a child can open this very file, even once it has no name.
pub(super) fn path_of_open_file(file: &File) -> Option<PathBuf> {
    #[cfg(target_os = "linux")]
    return Some(format!("/proc/{}/fd/{}", std::process::id(), std::os::fd::AsRawFd::as_raw_fd(file)).into());
    #[cfg(not(target_os = "linux"))]
    {
        let _ = file;
        None
    }
}

/// Returns the bytes that a process has written to, less files that it maps. Only Linux tells.
pub(super) fn memory_in_use(process_id: u32) -> Option<u64> {
    let file = cfg!(target_os = "linux").then(|| format!("/proc/{process_id}/status"))?;
    let status = std::fs::read(file).ok()?;
    let kibibytes = |line: &str| {
        let (_, value) =
            line.split_once(':').filter(|(name, _)| ["RssAnon", "RssShmem", "VmSwap"].contains(name))?;
        value.split_whitespace().next()?.parse::<u64>().ok()
    };
    Some(String::from_utf8_lossy(&status).lines().filter_map(kibibytes).sum::<u64>() << 10)
}

/// Has the system refuse this process memory far past `limit`, in case its host is slow to look.
pub(super) fn cap_own_memory(limit: u64) {
    #[cfg(target_os = "linux")]
    {
        use nix::sys::resource::{Resource, getrlimit, rlim_t, setrlimit};
        // The system also counts what is reserved and never used, such as most of each thread's stack.
        let cap = rlim_t::try_from(limit.saturating_mul(2).saturating_add(1 << 30)).unwrap_or(rlim_t::MAX);
        if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_DATA) {
            let _ = setrlimit(Resource::RLIMIT_DATA, soft.min(cap), hard);
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = limit;
}

/// Takes standard input and output for the protocol. The library then reads nothing, and prints to standard error.
#[cfg(unix)]
pub(super) fn take_standard_streams() -> io::Result<(File, File)> {
    use std::os::fd::AsFd;
    let (input, output) =
        (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
    // With the usual 64 KiB, a large listing keeps waiting for the host. The system may refuse more.
    #[cfg(target_os = "linux")]
    let _ = nix::fcntl::fcntl(&output, nix::fcntl::FcntlArg::F_SETPIPE_SZ(1 << 20));
    nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
    nix::unistd::dup2_stdout(io::stderr())?;
    Ok((input.into(), output.into()))
}

/// Takes standard input and output for the protocol. The library then reads nothing, and prints to standard error.
#[cfg(windows)]
#[allow(unsafe_code)]
pub(super) fn take_standard_streams() -> io::Result<(File, File)> {
    use std::os::windows::io::AsHandle;
    let (input, output) =
        (io::stdin().as_handle().try_clone_to_owned()?, io::stdout().as_handle().try_clone_to_owned()?);
    // SAFETY: the name ends in a zero, and no other thread is there yet to use a stream. In a console
    // program, the C runtime's `dup2` also replaces the system's standard handle, which Rust uses.
    let have_moved = unsafe {
        let nothing = libc::open(c"NUL".as_ptr(), libc::O_RDONLY);
        nothing >= 0 && libc::dup2(nothing, 0) == 0 && libc::dup2(2, 1) == 0
    };
    if have_moved { Ok((input.into(), output.into())) } else { Err(io::Error::last_os_error()) }
}

/// Returns the id of this process's parent. On Windows the host's job object ends the child instead.
pub(super) fn parent_id() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    None
}

/// Ends this process and its group. `exit` would run the library's destructors, and wait for a hung initialiser.
pub(super) fn end_own_group() -> ! {
    #[cfg(unix)]
    let _ = nix::sys::signal::killpg(nix::unistd::getpgrp(), nix::sys::signal::Signal::SIGKILL);
    std::process::abort()
}

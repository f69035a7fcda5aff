//! What the sandbox needs from Linux itself: a filter on system calls, and descriptors.

#![expect(
    unsafe_code,
    reason = "the standard library cannot pass descriptors to a child, or wait for a stranger"
)]

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::{Errno, FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

const GONE_TIMEOUT_MS: i32 = 5000;
/// The lowest descriptor that is not a standard stream.
const FIRST_OTHER: i32 = 3;
/// On x86-64, a call's number with this bit set is the same call.
const X32_BIT: i64 = 0x4000_0000;
/// The bits of a socket's type that are not flags.
const TYPE_MASK: u64 = 0xf;

pub(super) fn memory_file(contents: &[u8]) -> io::Result<File> {
    let file = File::from(fcntl_dupfd_cloexec(memfd_create(c"sandbox", MemfdFlags::CLOEXEC)?, FIRST_OTHER)?);
    file.write_all_at(contents, 0)?;
    Ok(file)
}

/// Returns a filter against what namespaces do not cover: sockets in the file system, sockets to a virtual
/// machine's host, and the user's keyrings. io_uring could make such sockets unseen.
pub(super) fn call_filter(unix_sockets: bool) -> io::Result<File> {
    let program = compile_filter(unix_sockets).map_err(io::Error::other)?;
    let bytes = program
        .iter()
        .flat_map(|it| [&it.code.to_ne_bytes()[..], &[it.jt, it.jf], &it.k.to_ne_bytes()].concat());
    memory_file(&bytes.collect::<Vec<_>>())
}

fn compile_filter(unix_sockets: bool) -> Result<BpfProgram, BackendError> {
    let argument =
        |index, test, value: i32| SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value as u64);
    let families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]
        .into_iter()
        .chain(unix_sockets.then_some(libc::AF_UNIX));
    let other_family =
        families.map(|family| argument(0, SeccompCmpOp::Ne, family)).collect::<Result<_, _>>()?;

    // A call with no rules is always refused.
    let mut refused = vec![(libc::SYS_socket, vec![SeccompRule::new(other_family)?])];
    let never = [libc::SYS_io_uring_setup, libc::SYS_add_key, libc::SYS_keyctl, libc::SYS_request_key];
    refused.extend(never.map(|call| (call, Vec::new())));
    if !unix_sockets {
        // One of a pair of datagram sockets can still send to any address.
        let of_type = |kind| SeccompRule::new(vec![argument(1, SeccompCmpOp::MaskedEq(TYPE_MASK), kind)?]);
        refused.push((libc::SYS_socketpair, vec![of_type(libc::SOCK_DGRAM)?, of_type(libc::SOCK_RAW)?]));
    }
    let mut rules = BTreeMap::new();
    for (call, cases) in refused {
        #[allow(clippy::useless_conversion, reason = "a call's number has 32 bits on some processors")]
        let call = i64::from(call);
        rules.extend([(call, cases.clone()), (call | X32_BIT, cases)]);
    }
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?.try_into()
}

/// Lets the process inherit these files and its standard streams, and nothing that the host has left open.
pub(super) fn pass_only(process: &mut tokio::process::Command, files: [Arc<File>; 3]) {
    let in_child = move || {
        // SAFETY: The call only sets a flag on descriptors. Before Linux 5.11 it fails, and changes nothing.
        unsafe { libc::syscall(libc::SYS_close_range, FIRST_OTHER, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
        Ok(files.iter().try_for_each(|file| fcntl_setfd(file, FdFlags::empty()))?)
    };
    // SAFETY: Between `fork` and `exec` the closure makes plain system calls, and neither locks nor allocates.
    unsafe { process.pre_exec(in_child) };
}

/// Waits for the end of a process that is not our child, and says whether it came.
pub(super) fn wait_until_gone(pid: i64) -> bool {
    let Some(pid) = pid.try_into().ok().and_then(Pid::from_raw) else { return false };
    match pidfd_open(pid, PidfdFlags::empty()) {
        Ok(process) => {
            let mut request = libc::pollfd { fd: process.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: The pointer is to one request, which outlives the call.
            unsafe { libc::poll(&raw mut request, 1, GONE_TIMEOUT_MS) == 1 }
        }
        Err(cause) => cause == Errno::SRCH,
    }
}

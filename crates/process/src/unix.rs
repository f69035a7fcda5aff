//! Finds and kills a process's descendants on Unix.
//!
//! Killing the process group is not enough: `timeout`, `setsid` and the shell tools of most agents
//! start groups of their own. Those are found through their parents in the process table.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// How often to look again for processes that were started while their parents were being stopped.
const MAX_SWEEPS: usize = 8;

/// A process that leads its own group, and the descendants seen so far.
pub(super) struct Family {
    root: Pid,
    members: HashSet<Identity>,
    /// The root, if it is a shell that kills the group once its input closes.
    watchman: Option<Child>,
}

/// A process id with its start time, which tells it from a later process with the same id.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    pid: i32,
    started: String,
}

struct Process {
    identity: Identity,
    parent: i32,
    group: i32,
}

impl Family {
    pub(super) fn new(root: u32) -> Option<Self> {
        Some(Self { root: Pid::from_raw(root.try_into().ok()?)?, members: HashSet::new(), watchman: None })
    }

    /// Starts a group that ends with this process, and has `command` join it.
    pub(super) fn watched(command: &mut Command) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read line; kill -KILL 0"]).env_clear().process_group(0);
        let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        command.process_group(shell.id().cast_signed());
        Ok(Self { root: Pid::from_child(&shell), members: HashSet::new(), watchman: Some(shell) })
    }

    /// Brings `members` up to date.
    pub(super) fn survey(&mut self) {
        let root = self.root.as_raw_nonzero().get();
        let table = process_table();
        let mut dependants: HashMap<i32, Vec<&Process>> = HashMap::new();
        for process in &table {
            dependants.entry(process.parent).or_default().push(process);
            dependants.entry(process.group).or_default().push(process);
        }
        let mut pending: Vec<&Process> = table
            .iter()
            .filter(|process| process.group == root || self.members.contains(&process.identity))
            .collect();
        self.members.clear();
        while let Some(process) = pending.pop() {
            if self.members.insert(process.identity.clone()) {
                pending.extend(dependants.remove(&process.identity.pid).unwrap_or_default());
            }
        }
    }

    pub(super) fn ask_to_end(&self) {
        self.signal_group(Signal::TERM);
    }

    pub(super) fn freeze(&self) {
        self.signal_group(Signal::STOP);
    }

    pub(super) fn release(self) {
        if let Some(mut watchman) = self.watchman {
            let _ = watchman.kill();
            let _ = watchman.wait();
        }
    }

    pub(super) fn kill(mut self) {
        // Stopping first keeps every parent alive, and so every child traceable, until all are known.
        self.freeze();
        let mut stopped = HashSet::new();
        for _ in 0..MAX_SWEEPS {
            self.survey();
            let before = stopped.len();
            for pid in self.members.iter().filter_map(|member| Pid::from_raw(member.pid)) {
                if stopped.insert(pid) {
                    let _ = kill_process(pid, Signal::STOP);
                }
            }
            if stopped.len() == before {
                break;
            }
        }
        for pid in stopped {
            let _ = kill_process(pid, Signal::KILL);
        }
        self.signal_group(Signal::KILL);
        self.release();
    }

    fn signal_group(&self, signal: Signal) {
        // It fails when the group is already empty.
        let _ = kill_process_group(self.root, signal);
    }
}

/// Returns what to start for `name`. On Unix the system searches `PATH` by itself.
pub fn find_program(name: impl AsRef<OsStr>, _path: Option<&OsStr>, _cwd: &Path) -> PathBuf {
    name.as_ref().into()
}

#[cfg(target_os = "linux")]
fn process_table() -> Vec<Process> {
    /// The place of `starttime` among the fields of `/proc/PID/stat` that follow the process group.
    const START_TIME: usize = 16;

    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The program's name stands in parentheses, and may hold any bytes.
        let after_name = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        let mut fields = after_name.split_ascii_whitespace().skip(1);
        let (parent, group) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        Some(Process {
            identity: Identity { pid, started: fields.nth(START_TIME)?.to_owned() },
            parent,
            group,
        })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
fn process_table() -> Vec<Process> {
    let read = |line: &str| {
        let mut fields = line.split_ascii_whitespace();
        let mut number = || fields.next()?.parse().ok();
        let (pid, parent, group) = (number()?, number()?, number()?);
        Some(Process { identity: Identity { pid, started: fields.collect() }, parent, group })
    };
    let listing = Command::new("/bin/ps")
        .args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "lstart="])
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    String::from_utf8_lossy(&listing).lines().filter_map(read).collect()
}

//! Starts a program, and ends it with everything that it started.
//!
//! ```
//! # #[cfg(unix)] {
//! let mut command = std::process::Command::new("sh");
//! let (mut child, tree) = skillrack_process::spawn(command.args(["-c", "sleep 600 & sleep 600"]))?;
//! drop(tree);
//! assert!(!child.wait()?.success());
//! # }
//! # Ok::<(), std::io::Error>(())
//! ```

#[cfg(feature = "tokio")]
mod off_thread;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::process::{Child, Command};

#[cfg(feature = "tokio")]
pub use off_thread::{OffThread, wait_for_drops};
#[cfg(unix)]
use unix::Family;
#[cfg(unix)]
pub use unix::find_program;
#[cfg(windows)]
use windows::Family;
#[cfg(windows)]
pub use windows::{find_program, withhold_own_streams};

/// A process and its descendants, which are all killed when this is dropped.
///
/// On Unix that reads the whole process table, so asynchronous code drops it on another thread.
pub struct ProcessTree(Option<Family>);

/// Starts `command` in a process group or, on Windows, a job of its own. The caller reaps the child.
pub fn spawn(command: &mut Command) -> io::Result<(Child, ProcessTree)> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let child = command.spawn()?;
    #[cfg(unix)]
    let family = Family::new(child.id());
    #[cfg(windows)]
    let family = Family::new(std::os::windows::io::AsRawHandle::as_raw_handle(&child));
    Ok((child, ProcessTree(family)))
}

/// Does as [`spawn`], and also has the process group killed when this process ends, however that happens.
pub fn spawn_tied(command: &mut Command) -> io::Result<(Child, ProcessTree)> {
    #[cfg(unix)]
    {
        let tree = ProcessTree(Some(Family::watched(command)?));
        Ok((command.spawn()?, tree))
    }
    // A job ends with its owner anyway.
    #[cfg(windows)]
    spawn(command)
}

/// Does as [`spawn`], for a process of Tokio's. Drop the tree before the child, whose death hides its children.
#[cfg(feature = "tokio")]
pub fn spawn_async(
    command: &mut tokio::process::Command,
) -> io::Result<(tokio::process::Child, ProcessTree)> {
    #[cfg(unix)]
    command.process_group(0);
    let child = command.kill_on_drop(true).spawn()?;
    #[cfg(unix)]
    let family = child.id().and_then(Family::new);
    #[cfg(windows)]
    let family = child.raw_handle().and_then(Family::new);
    Ok((child, ProcessTree(family)))
}

impl ProcessTree {
    /// Takes note of the descendants, so that they can be killed even after their parents have died.
    pub fn survey(&mut self) {
        if let Some(family) = &mut self.0 {
            family.survey();
        }
    }

    /// Sends `SIGTERM` to the process group. Windows has no such request.
    pub fn ask_to_end(&self) {
        if let Some(family) = &self.0 {
            family.ask_to_end();
        }
    }

    /// Stops the process group at once, so that it does nothing more while its killing is under way.
    pub fn freeze(&self) {
        if let Some(family) = &self.0 {
            family.freeze();
        }
    }

    /// Kills the process and all its descendants.
    pub fn kill(&mut self) {
        if let Some(family) = self.0.take() {
            family.kill();
        }
    }

    /// Lets whatever is still running live on.
    pub fn release(&mut self) {
        if let Some(family) = self.0.take() {
            family.release();
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.kill();
    }
}

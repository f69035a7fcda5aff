//! Ties git, and the transports that it starts, to the life of this process.

use std::io;
use std::process::{Child, Command};

/// A process group whose leader kills it when this process ends, however that happens.
#[cfg(unix)]
pub(crate) struct Group {
    leader: Child,
}

#[cfg(unix)]
impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read line; kill -KILL 0"]).env_clear().process_group(0);
        let leader = leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let group = Self { leader };
        let child = command.process_group(group.leader.id().cast_signed()).spawn()?;
        Ok((group, child))
    }

    pub fn kill(&self, child: &mut Child) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        let _ = child.wait();
    }
}

/// Spares the rest of the group, which may be the daemon of a credential helper.
#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}

#[cfg(not(unix))]
pub(crate) struct Group;

#[cfg(not(unix))]
impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        Ok((Self, command.spawn()?))
    }

    pub fn kill(&self, child: &mut Child) {
        let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output();
        let _ = child.kill();
        let _ = child.wait();
    }
}

//! What workers need of Unix. Elsewhere they cannot start.

use std::fs::Metadata;
use std::io;
use std::process::{Command, ExitStatus};
use std::time::{Duration, SystemTime};

pub(super) use platform::{changed, is_ready_within, shell, signal, stop_blocking};

#[cfg(unix)]
mod platform {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    use rustix::event::{PollFd, PollFlags, poll};

    use super::*;

    /// Runs `script` in the process group `group`, or in a new one if that is 0, where a
    /// terminal's Ctrl-C does not reach it. Further arguments reach it as data, never as code.
    pub fn shell(script: &str, group: u32) -> io::Result<Command> {
        let group = group.try_into().map_err(io::Error::other)?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script, "sh"]).process_group(group);
        Ok(command)
    }

    pub fn signal(status: ExitStatus) -> Option<i32> {
        status.signal()
    }

    pub fn stop_blocking(pipe: &impl AsFd) -> io::Result<()> {
        Ok(rustix::io::ioctl_fionbio(pipe, true)?)
    }

    /// Waits until a pipe can be written to, or else read. A signal also ends the wait.
    pub fn is_ready_within(pipe: &impl AsFd, to_write: bool, limit: Duration) -> bool {
        let event = if to_write {
            PollFlags::OUT
        } else {
            PollFlags::IN
        };
        let mut pipes = [PollFd::new(pipe, event)];
        match poll(&mut pipes, limit.try_into().ok().as_ref()) {
            Ok(ready) => ready > 0,
            Err(error) => error == rustix::io::Errno::INTR,
        }
    }

    /// The time of the inode's last change, which a program cannot set back as it can `modified`.
    pub fn changed(file: &Metadata) -> SystemTime {
        let since = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH + since
    }
}

#[cfg(not(unix))]
mod platform {
    use super::*;

    pub fn shell(_: &str, _: u32) -> io::Result<Command> {
        Err(io::Error::other("it needs Linux, macOS or WSL"))
    }

    pub fn signal(_: ExitStatus) -> Option<i32> {
        None
    }

    pub fn stop_blocking<P>(_: &P) -> io::Result<()> {
        Ok(())
    }

    pub fn is_ready_within<P>(_: &P, _: bool, _: Duration) -> bool {
        false
    }

    pub fn changed(_: &Metadata) -> SystemTime {
        SystemTime::UNIX_EPOCH
    }
}

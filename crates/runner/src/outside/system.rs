//! All that differs between Unix and Windows in the handling of workers.

pub(super) use platform::*;

#[cfg(unix)]
mod platform {
    use std::fs::Metadata;
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::path::PathBuf;
    use std::process::{Command, ExitStatus};
    use std::time::{Duration, SystemTime};

    use process_wrap::std::{CommandWrap, ProcessGroup};
    use rustix::process::{Pid, Signal, kill_process_group};

    /// The usual name of Python's program.
    pub const PYTHON_PROGRAM: &str = "python3";

    /// Gives the process a group that its own children join, and that the terminal's Ctrl-C does not reach.
    pub fn in_own_group(command: &mut CommandWrap) {
        command.wrap(ProcessGroup::leader());
    }

    /// The guard's name among processes, so that `pkill survlab` leaves it to do its work.
    const GUARD_NAME: &str = "worker-guard";

    /// Keeps from the guard the signals that are meant for survlab.
    pub fn set_apart_as_guard(command: &mut Command) -> &mut Command {
        command.process_group(0).arg0(GUARD_NAME)
    }

    /// Linux lists a process under its file's name until the process takes another.
    pub fn take_guards_name() {
        std::fs::write("/proc/self/comm", GUARD_NAME).ok();
    }

    /// Ends the process group `id`, which a killed survlab has left.
    pub fn kill_orphaned_group(id: i64) {
        if let Some(id) = id.try_into().ok().and_then(Pid::from_raw) {
            kill_process_group(id, Signal::KILL).ok();
        }
    }

    /// Whether a person, a scheduler or the kernel ended the process, and not a crash.
    pub fn was_killed(status: ExitStatus) -> bool {
        // SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGTERM and SIGXCPU.
        const KILLS: [i32; 6] = [1, 2, 3, 9, 15, 24];
        // A wrapper script reports its child's signal as an exit code of 128 and more.
        let signal = status.signal().or(status.code().map(|code| code - 128));
        signal.is_some_and(|signal| KILLS.contains(&signal))
    }

    /// The time of the inode's last change, which a program cannot set back as it can `modified`.
    pub fn changed(file: &Metadata) -> SystemTime {
        let since = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH + since
    }

    /// The folders that hold the machine's own state and libraries.
    pub fn system_folders() -> Vec<PathBuf> {
        let folders = [
            "/dev",
            "/proc",
            "/sys",
            "/etc",
            "/usr/share",
            "/usr/lib",
            "/System",
        ];
        folders.map(PathBuf::from).into()
    }
}

#[cfg(windows)]
mod platform {
    use std::fs::Metadata;
    use std::os::windows::process::CommandExt;
    use std::path::PathBuf;
    use std::process::{Command, ExitStatus};
    use std::time::SystemTime;

    use process_wrap::std::{CommandWrap, CreationFlags, JobObject};

    /// The usual name of Python's program. `python3` is often only a link to the Microsoft Store.
    pub const PYTHON_PROGRAM: &str = "python";

    /// The process gets a hidden console of its own, which the user's Ctrl-C does not reach.
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    /// Gives the process a job that its own children join, and that the terminal's Ctrl-C does not reach.
    pub fn in_own_group(command: &mut CommandWrap) {
        command
            .wrap(CreationFlags(CREATE_NO_WINDOW))
            .wrap(JobObject);
    }

    /// Keeps the terminal's Ctrl-C and its closing from the guard.
    pub fn set_apart_as_guard(command: &mut Command) -> &mut Command {
        command.creation_flags(CREATE_NO_WINDOW)
    }

    /// A process cannot change its name on Windows, where workers end without the guard's help.
    pub fn take_guards_name() {}

    /// Nothing is left to do, since Windows ends a job when the last handle on it closes.
    pub fn kill_orphaned_group(_id: i64) {}

    /// Whether a person or the system ended the process, and not a crash.
    pub fn was_killed(status: ExitStatus) -> bool {
        // The codes of Stop-Process, of an interrupt as our workers and as Windows report it, and
        // of logging off. Task Manager's code, 1, is also that of an error, and so counts as a crash.
        const KILLS: [u32; 4] = [u32::MAX, 130, 0xC000_013A, 0x4001_0004];
        status
            .code()
            .is_some_and(|code| KILLS.contains(&(code as u32)))
    }

    /// The time of the file's last change.
    pub fn changed(file: &Metadata) -> SystemTime {
        file.modified().unwrap_or(SystemTime::UNIX_EPOCH)
    }

    /// The folders that hold the machine's own state and libraries.
    pub fn system_folders() -> Vec<PathBuf> {
        Vec::from_iter(std::env::var_os("SystemRoot").map(PathBuf::from))
    }
}

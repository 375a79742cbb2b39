//! Interrupts a running `survlab` as its user would, on Unix or on Windows.

use std::process::{Child, Command};

/// Starts `command` so that [`interrupt`] reaches it, and not the tests.
pub fn start_interruptible(command: &mut Command) -> Child {
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
    command.spawn().unwrap()
}

/// Sends the signal `name`, such as `TERM`, to a process, and says whether it was there.
#[cfg(unix)]
pub fn signal(name: &str, pid: &str) -> bool {
    let script = format!("kill -s {name} {pid}");
    let output = Command::new("sh").args(["-c", &script]).output();
    output.unwrap().status.success()
}

/// Presses Ctrl-C.
#[cfg(unix)]
pub fn interrupt(child: &Child) {
    assert!(signal("INT", &child.id().to_string()));
}

/// Presses Ctrl-Break, since Windows sends Ctrl-C only to every process of a console.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn interrupt(child: &Child) {
    const CTRL_BREAK_EVENT: u32 = 1;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GenerateConsoleCtrlEvent(event: u32, group: u32) -> i32;
    }
    assert_ne!(GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, child.id()), 0);
}

//! Interrupts a running `survlab` as its user would, on Unix or on Windows.

pub use platform::*;

#[cfg(unix)]
mod platform {
    use std::process::{Child, Command};

    /// Starts `command` so that [`interrupt`] reaches it.
    pub fn start_interruptible(command: &mut Command) -> Child {
        command.spawn().unwrap()
    }

    /// Sends the signal `name`, such as `TERM`, to a process, and says whether it was there.
    pub fn signal(name: &str, pid: &str) -> bool {
        let script = format!("kill -s {name} {pid}");
        let output = Command::new("sh").args(["-c", &script]).output();
        output.unwrap().status.success()
    }

    /// Presses Ctrl-C.
    pub fn interrupt(child: &Child) {
        assert!(signal("INT", &child.id().to_string()));
    }
}

/// Windows sends Ctrl-C to every process of a console, and only from within that console. So the
/// program gets a console of its own, which a second copy of the tests joins to press the keys.
#[cfg(windows)]
#[allow(unsafe_code)]
mod platform {
    use std::os::windows::process::CommandExt;
    use std::process::{Child, Command};

    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    const CTRL_C_EVENT: u32 = 0;
    /// The variable that gives [`press_ctrl_c`] the id of the process to interrupt.
    const TARGET: &str = "SURVLAB_INTERRUPT";

    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn FreeConsole() -> i32;
        safe fn AttachConsole(process: u32) -> i32;
        safe fn GenerateConsoleCtrlEvent(event: u32, group: u32) -> i32;
        /// With no handler, `add` says whether this process and its later children ignore Ctrl-C.
        safe fn SetConsoleCtrlHandler(
            handler: Option<extern "system" fn(u32) -> i32>,
            add: i32,
        ) -> i32;
    }

    /// Starts `command` so that [`interrupt`] reaches it, and not the tests.
    pub fn start_interruptible(command: &mut Command) -> Child {
        SetConsoleCtrlHandler(None, 0);
        command.creation_flags(CREATE_NO_WINDOW).spawn().unwrap()
    }

    /// Presses Ctrl-C.
    pub fn interrupt(child: &Child) {
        let mut presser = Command::new(std::env::current_exe().unwrap());
        presser
            .args(["--ignored", "press_ctrl_c"])
            .env(TARGET, child.id().to_string());
        let output = presser.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    #[test]
    #[ignore = "a step of the tests that interrupt a run"]
    fn press_ctrl_c() {
        let target = std::env::var(TARGET).expect(TARGET).parse().unwrap();
        FreeConsole();
        assert_ne!(AttachConsole(target), 0);
        SetConsoleCtrlHandler(None, 1);
        assert_ne!(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0), 0);
    }
}

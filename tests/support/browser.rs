//! Headless Chromium, confined to loopback.

use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process_group};

use super::{Folder, PATIENCE, Process, is_skipped_without};

const PROGRAM: &str = "chromium";
const FLAGS: [&str; 11] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    // Names under `.test` are this machine, and no other name exists.
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    // On loopback, for a test that drives tabs.
    "--remote-debugging-port=0",
    // This is how a page's `console.log` reaches the test.
    "--enable-logging=stderr",
];

/// A browser with one page open, and a profile of its own. It is killed when this is dropped.
pub struct Browser {
    process: Process,
    profile: Folder,
}

impl Browser {
    /// Without Chromium it says that the test is skipped, and gives nothing.
    pub fn open(url: &str) -> Option<Browser> {
        if is_skipped_without(&[PROGRAM]) {
            return None;
        }
        let (profile, mut command) = (Folder::new(), Command::new(PROGRAM));
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        // Whatever else it writes goes away with the profile too.
        command.envs(["HOME", "TMPDIR"].map(|name| (name, profile.path())));
        Some(Browser { process: Process::spawn(command.arg(url).process_group(0)), profile })
    }

    /// Waits for the page to `console.log` a text that matches as a whole, and gives that text.
    pub fn await_log(&self, pattern: &str) -> String {
        self.await_output(&format!(r#"CONSOLE.*?\] "({pattern})", source: "#))
    }

    /// The WebSocket address of its DevTools protocol.
    pub fn devtools_url(&self) -> String {
        self.await_output(r"DevTools listening on (\S+)\n")
    }

    fn await_output(&self, pattern: &str) -> String {
        // A browser is slow to start on a busy machine.
        self.process.await_output_within(4 * PATIENCE, pattern)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // The leader has not been waited for, so the group is still the browser's.
        _ = kill_process_group(Pid::from_raw(self.process.id()).unwrap(), Signal::KILL);
    }
}

//! Child processes, and what they print.

use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use regex::Regex;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::{PATIENCE, eventually};

/// A process that is killed if the test ends first. Its two output streams go to one file.
pub struct Process {
    child: Child,
    output: NamedTempFile,
}

pub struct Ended {
    pub status: ExitStatus,
    pub output: String,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Process {
        Process::spawn_with_input(command, Stdio::null())
    }

    pub fn spawn_with_input(command: &mut Command, input: impl Into<Stdio>) -> Process {
        let output = NamedTempFile::new().unwrap();
        let stream = || File::options().append(true).open(output.path()).unwrap();
        Process { child: command.stdin(input).stdout(stream()).stderr(stream()).spawn().unwrap(), output }
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path()).unwrap()).into_owned()
    }

    pub fn id(&self) -> i32 {
        self.child.id() as i32
    }

    pub fn signal(&self, signal: i32) {
        send_signal(self.id(), signal);
    }

    /// How many of its threads have that name.
    pub fn threads_named(&self, name: &str) -> usize {
        let threads = fs::read_dir(format!("/proc/{}/task", self.id())).unwrap().flatten();
        let names = threads.filter_map(|thread| fs::read_to_string(thread.path().join("comm")).ok());
        names.filter(|own| own.trim_end() == name).count()
    }

    /// Waits for output that matches, and gives its last group.
    #[track_caller]
    pub fn await_output(&self, pattern: &str) -> String {
        self.await_output_within(PATIENCE, pattern)
    }

    #[track_caller]
    pub fn await_output_within(&self, patience: Duration, pattern: &str) -> String {
        let regex = Regex::new(pattern).unwrap();
        let look = || Some(regex.captures(&self.output())?.iter().last()??.as_str().to_owned());
        let Some(found) = eventually(patience, look) else { panic!("never printed /{pattern}/:\n{}", self.output()) };
        found
    }

    pub fn wait_at_most(&mut self, patience: Duration) -> Option<Ended> {
        eventually(patience, || self.child.try_wait().unwrap()).map(|status| Ended { status, output: self.output() })
    }

    #[track_caller]
    pub fn wait_within(&mut self, patience: Duration) -> Ended {
        let Some(ended) = self.wait_at_most(patience) else { panic!("it did not end:\n{}", self.output()) };
        ended
    }

    #[track_caller]
    pub fn wait(mut self) -> Ended {
        self.wait_within(PATIENCE)
    }

    /// Sends SIGTERM. It must end with status 0, and must have logged no error of Lua's.
    #[track_caller]
    pub fn stop(self) -> Ended {
        self.signal(libc::SIGTERM);
        let ended = self.wait();
        ended.expect(0, &[]);
        ended.expect_no("traceback");
        ended
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Ended {
    /// Asserts the exit status, and that the output holds each text.
    #[track_caller]
    pub fn expect(&self, status: i32, texts: &[&str]) {
        assert_eq!(self.status.code(), Some(status), "{}", self.output);
        for text in texts {
            assert!(self.output.contains(text), "the output lacks {text:?}:\n{}", self.output);
        }
    }

    #[track_caller]
    pub fn expect_no(&self, text: &str) {
        assert!(!self.output.contains(text), "the output has {text:?}:\n{}", self.output);
    }
}

pub fn send_signal(pid: i32, signal: i32) {
    kill_process(Pid::from_raw(pid).unwrap(), Signal::from_named_raw(signal).unwrap()).unwrap();
}

/// Gives the standard output of a command that must succeed. It may take any time, as a build does.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let done = command.output().unwrap();
    let [out, errors] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(done.status.success(), "{command:?} failed:\n{out}{errors}");
    out
}

//! Running the real binary, and building the native code that it loads.

#![allow(dead_code, reason = "each test program uses its own part")]

pub mod browser;
pub mod entity_cluster;
pub mod metrics;
pub mod relay;
pub mod servers;
pub mod settings;
pub mod tab;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use regex::Regex;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::{NamedTempFile, TempDir};

pub const BINARY: &str = env!("CARGO_BIN_EXE_skyloom");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// A temporary folder to run a node in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Folder {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn command(&self) -> Command {
        // `make limits` names the release build, under its caps.
        let mut command = Command::new(env::var_os("SKYLOOM_UNDER_TEST").unwrap_or(BINARY.into()));
        command.current_dir(self.path());
        command
    }

    /// Starts a node from `config.lua`.
    pub fn start(&self) -> Process {
        Process::spawn(&mut self.command())
    }

    /// Starts a node from one of the repository's configs, in its root, with `changes` made to that.
    pub fn start_example(&self, config: &str, changes: &str) -> Process {
        let path = self.path().join("config");
        fs::write(&path, format!("include [[{ROOT}/{config}]]\n{changes}")).unwrap();
        Process::spawn(self.command().current_dir(ROOT).arg(path))
    }

    /// Runs `skyloom` with these arguments to its end.
    pub fn run_with(&self, arguments: &[&str]) -> Ended {
        Process::spawn(self.command().args(arguments)).wait()
    }

    /// Runs a node from `config.lua` to its end.
    pub fn run(&self) -> Ended {
        self.start().wait()
    }
}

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

    /// Waits for output that matches, and gives its last group.
    pub fn await_output(&self, pattern: &str) -> String {
        let regex = Regex::new(pattern).unwrap();
        let found = eventually(PATIENCE, || Some(regex.captures(&self.output())?.iter().last()??.as_str().to_owned()));
        found.unwrap_or_else(|| panic!("never printed /{pattern}/:\n{}", self.output()))
    }

    pub fn wait_at_most(&mut self, patience: Duration) -> Option<Ended> {
        eventually(patience, || self.child.try_wait().unwrap()).map(|status| Ended { status, output: self.output() })
    }

    pub fn wait(mut self) -> Ended {
        self.wait_at_most(PATIENCE).unwrap_or_else(|| panic!("the node did not end:\n{}", self.output()))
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
}

pub fn send_signal(pid: i32, signal: i32) {
    kill_process(Pid::from_raw(pid).unwrap(), Signal::from_named_raw(signal).unwrap()).unwrap();
}

pub fn eventually<T>(patience: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + patience;
    loop {
        match look() {
            None if Instant::now() < deadline => thread::sleep(Duration::from_millis(5)),
            found => return found,
        }
    }
}

pub fn is_installed(program: &str) -> bool {
    env::var_os("PATH").is_some_and(|path| env::split_paths(&path).any(|folder| folder.join(program).is_file()))
}

/// Says that a test is skipped, past the harness's capture of output. Under `CI=true` nothing may be.
pub fn skip(test: &str, missing: &str) {
    assert!(env::var("CI").as_deref() != Ok("true"), "{test} needs {missing}, and CI may not skip it");
    std::io::stderr().write_all(format!("SKIPPED {test}: it needs {missing}\n").as_bytes()).unwrap();
}

/// The folder of the examples' and the fixtures' libraries, each named `libNAME.so`. They are built on first use.
pub fn native_libraries() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("native");
        let run = |command: &mut Command| {
            let done = command.current_dir(ROOT).output().unwrap();
            assert!(done.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&done.stderr));
        };
        run(Command::new(env!("CARGO"))
            .args(["build", "-p", "leaderboard", "-p", "fickle", "--target-dir"])
            .arg(&target));
        let folder = target.join("debug");
        for source in ["examples/native/dice.c", "tests/fixtures/probe.c", "tests/fixtures/hybrid.c"] {
            // Renamed into place, since another test program may be using the last build.
            let built = NamedTempFile::new_in(&folder).unwrap();
            let flags = [
                "-shared",
                "-fPIC",
                "-Wall",
                "-Wextra",
                "-Werror",
                "-Icrates/module/include",
                "-I",
                env!("SKYLOOM_LUA_HEADERS"),
            ];
            run(Command::new("cc").args(flags).arg(source).arg("-o").arg(built.path()));
            built.persist(folder.join(format!("lib{}.so", Path::new(source).file_stem().unwrap().display()))).unwrap();
        }
        folder
    })
}

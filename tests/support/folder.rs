//! A temporary folder to run a node in.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use super::{BINARY, Ended, Process, ROOT};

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

//! Nodes and tools that see only each other's control sockets.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Ended, Folder, Process};

/// What a `game` prints once its `main` has run.
pub const READY: &str = "(?m)^ready$";

/// Stands for one user's `XDG_RUNTIME_DIR` and `TMPDIR`.
pub struct Site(Folder);

impl Site {
    pub fn new() -> Site {
        Site(Folder::new())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn sockets(&self) -> PathBuf {
        self.path().join("skyloom")
    }

    pub fn socket_of(&self, node: &Process) -> PathBuf {
        self.sockets().join(format!("{}.sock", node.id()))
    }

    pub fn enter<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("XDG_RUNTIME_DIR", self.path()).env("TMPDIR", self.path())
    }

    /// Waits until the game is ready.
    pub fn start(&self, game: &Folder) -> Process {
        let node = Process::spawn(self.enter(&mut game.command()));
        node.await_output(READY);
        node
    }

    pub fn run(&self, folder: &Folder, arguments: &[&str]) -> Ended {
        Process::spawn(self.enter(&mut folder.command()).args(arguments)).wait()
    }
}

/// A game whose start service runs `main` and stays.
pub fn game(config: &str, main: &str) -> Folder {
    let main = format!("local skynet = require 'skynet.manager'\nskynet.start(function()\n{main}\nprint 'ready'\nend)");
    Folder::new().with("config.lua", format!("thread = 2\n{config}")).with("service/main.lua", main)
}

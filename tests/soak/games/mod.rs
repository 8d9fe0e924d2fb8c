//! What the soak knows of each example.

pub mod arena;
pub mod caves;
pub mod login;
pub mod mmo;

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use fastrand::Rng;

use crate::node::Node;

/// A file of the copy, a text in it, and what replaces that.
pub type Edit = (&'static str, &'static str, &'static str);

pub struct Game {
    /// Its folder under `examples/`, which is copied.
    pub name: &'static str,
    pub config: &'static str,
    pub changes: &'static str,
    pub edits: &'static [Edit],
    /// The repository's other folders that it reads.
    pub shared_folders: &'static [&'static str],
    pub ports: &'static [Port],
    /// Each is a service's name, or a script, for the newest service that runs it.
    pub victims: &'static [&'static str],
    pub reloadable: &'static [&'static str],
    /// Plays from connecting to leaving. `TimedOut` is a hang, `InvalidData` a wrong answer, and any other error a loss
    /// of service, which only a kill excuses.
    pub visit: fn(&mut Bot) -> io::Result<()>,
}

pub struct Port {
    /// In the config.
    pub key: &'static str,
    /// Good input, which pests build on.
    pub opening: &'static str,
    pub request: &'static str,
    /// How many requests a hog sends at once.
    pub burst: usize,
}

impl Port {
    pub fn is_udp(&self) -> bool {
        self.key.starts_with("udp")
    }
}

pub struct Bot<'a> {
    pub node: &'a Node,
    pub number: usize,
    pub random: Rng,
    /// The window's faults are over.
    pub is_calm: &'a AtomicBool,
    pub answers: usize,
}

impl Bot<'_> {
    /// The first bot's visits last until the faults are over, so that some connections grow old.
    pub fn stays(&mut self) -> bool {
        !self.is_calm.load(Relaxed) && (self.number == 0 || self.random.u8(..12) > 0)
    }

    /// Counts an answer, and takes a moment before the next request.
    pub fn is_answered(&mut self) {
        self.answers += 1;
        thread::sleep(Duration::from_millis(self.random.u64(20..100)));
    }
}

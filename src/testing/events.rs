//! What a child tells the command. Events are marked lines among its log and whatever it prints, so that each line is
//! known to belong to one test.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// Even when escaped, this much text makes a line that a pipe takes in one piece.
const PIECE_CHARACTERS: usize = 500;

/// Those that come before the first `Begin` are about the loading of the file.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// A test begins, and so the one before has ended.
    Begin {
        number: i64,
        name: String,
    },
    /// From now, it may take so many milliseconds.
    Limit(u64),
    /// A piece of the reason why it fails.
    Problem(String),
    Skip(String),
    /// The last event. Unless the file is complete, the node was lost, and the test's problem says how.
    End {
        is_complete: bool,
    },
}

/// What starts an event's line. It holds the random name of the child's folder, so that no logged text passes for one.
#[derive(Clone)]
pub struct Marker(String);

impl Marker {
    pub fn of(folder: &Path) -> Marker {
        Marker(format!("\x1e{} ", folder.file_name().unwrap_or_default().display()))
    }

    pub fn read(&self, line: &str) -> Option<Event> {
        serde_json::from_str(line.strip_prefix(&self.0)?).ok()
    }

    pub fn send(&self, event: &Event) {
        // The first break ends whatever a service has half printed.
        let line = format!("\n{}{}\n", self.0, serde_json::to_string(event).unwrap_or_default());
        write(line.as_bytes());
    }

    pub fn send_problem(&self, text: &str) {
        let characters: Vec<_> = text.chars().chain(['\n']).collect();
        characters.chunks(PIECE_CHARACTERS).for_each(|piece| self.send(&Event::Problem(piece.iter().collect())));
    }
}

/// As much of a name or a reason as an event can carry.
pub fn shortened(text: &str) -> String {
    text.chars().take(PIECE_CHARACTERS).collect()
}

/// Standard error is the same pipe as the output, and has no buffer to split a line.
pub fn write(bytes: &[u8]) {
    _ = io::stderr().write_all(bytes);
}

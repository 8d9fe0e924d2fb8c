//! A test node's log service, which takes the tester's requests too. It hands both to the conductor, in the order that
//! they came.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use skyloom_kernel::{Body, Handle, Instance, Kind, Message, Module, Service};

/// Past this backlog, lines are counted instead of kept. Tracebacks decide a test's outcome, and so get more room.
const MAX_BACKLOG: usize = 4 << 20;
const MAX_BACKLOG_OF_TRACEBACKS: usize = 64 << 20;

#[derive(Clone)]
pub struct Desk {
    sender: Sender<Message>,
    backlog: Arc<AtomicUsize>,
    dropped_lines: usize,
}

pub struct Inbox {
    receiver: Receiver<Message>,
    backlog: Arc<AtomicUsize>,
}

pub fn open() -> (Desk, Inbox) {
    let ((sender, receiver), backlog) = (channel(), Arc::<AtomicUsize>::default());
    (Desk { sender, backlog: backlog.clone(), dropped_lines: 0 }, Inbox { receiver, backlog })
}

/// Entities indent theirs, and `skyloom.log` escapes the line breaks.
pub fn has_traceback(entry: &Message) -> bool {
    let text = String::from_utf8_lossy(&entry.body);
    ["\nstack traceback:", "\n\tstack traceback:", "\\nstack traceback:"].iter().any(|sign| text.contains(sign))
}

/// Short lines count for more than their bytes, since each costs the conductor a write.
fn weight(message: &Message) -> usize {
    256 + message.body.len()
}

impl Desk {
    fn forward(&self, message: Message) {
        self.backlog.fetch_add(weight(&message), Relaxed);
        _ = self.sender.send(message);
    }
}

impl Module for Desk {
    fn launch(&self, _: &Arc<Service>, _: Option<&[u8]>) -> Result<Box<dyn Instance>, String> {
        Ok(Box::new(self.clone()))
    }
}

impl Instance for Desk {
    fn receive(&mut self, message: Message) {
        let room = if has_traceback(&message) { MAX_BACKLOG_OF_TRACEBACKS } else { MAX_BACKLOG };
        if message.kind == Kind::TEXT && self.backlog.load(Relaxed) > room {
            self.dropped_lines += 1;
            return;
        }
        if self.dropped_lines > 0 {
            let notice = format!("dropped {} lines, because the report was behind", self.dropped_lines);
            self.forward(Message::new(Handle::NOBODY, Kind::TEXT, 0, Body::copy(notice.as_bytes())));
            self.dropped_lines = 0;
        }
        self.forward(message);
    }
}

impl Inbox {
    /// The next message, if one comes within that time.
    pub fn take(&self, patience: Duration) -> Option<Message> {
        let message = self.receiver.recv_timeout(patience).ok()?;
        self.backlog.fetch_sub(weight(&message), Relaxed);
        Some(message)
    }
}

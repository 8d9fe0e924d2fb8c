//! Asking the socket thread whether it has anything to report, for a node whose time is virtual.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::{Role, State};
use crate::Node;

/// After this much the sockets count as busy, and the asker can look at its other work.
const PATIENCE: Duration = Duration::from_millis(50);

/// A question is answered by a poll that began after it and found nothing.
#[derive(Default)]
pub(super) struct Hush {
    asked: AtomicU64,
    answered: AtomicU64,
    asker: Mutex<()>,
    news: Condvar,
}

impl Hush {
    pub fn open_question(&self) -> Option<u64> {
        Some(self.asked.load(SeqCst)).filter(|&asked| asked != self.answered.load(SeqCst))
    }

    pub fn answer(&self, question: u64) {
        let _asker = self.asker.lock();
        self.answered.store(question, SeqCst);
        self.news.notify_all();
    }
}

impl Node {
    /// Whether any socket but a listener is open, so that a peer may be about to send something.
    pub fn has_peers(&self) -> bool {
        let is_listener = |(id, state): &(_, Arc<Mutex<State>>)| {
            state.lock().info(*id).is_some_and(|info| info.role == Role::Listener)
        };
        !self.sockets.table.values().iter().all(is_listener)
    }

    /// Whether all that the system has for the sockets has been delivered. Over loopback, that is all that was sent.
    pub(crate) fn are_sockets_quiet(&self) -> bool {
        if !self.has_peers() {
            return true;
        }
        // Nagle's algorithm would hold bytes back until a timer of the system's, which runs on real time.
        for (id, state) in self.sockets.table.values() {
            if !state.lock().nodelay {
                self.socket_nodelay(id);
            }
        }
        let hush = &self.sockets.hush;
        let question = hush.asked.fetch_add(1, SeqCst) + 1;
        self.sockets.wake();
        let is_open = || hush.answered.load(SeqCst) < question;
        hush.news.wait_while_for(&mut hush.asker.lock(), |()| is_open(), PATIENCE);
        !is_open()
    }
}

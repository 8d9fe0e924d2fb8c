//! The socket thread.
//!
//! mio is edge-triggered: it reports a socket once, however much is left in it. So a socket that was not read to the
//! end is kept on a list here until it has been.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::connection::Connection;
use super::rest::Rest;
use super::transfer::NextRead;
use super::{SocketId, Sockets};
use crate::delivery::Batch;
use crate::{Node, Stamp};

/// The most that one data event carries. It holds any datagram.
const READ_BYTES: usize = 64 << 10;
const RETRY_AFTER: Duration = Duration::from_millis(5);

struct Poller<'a> {
    node: &'a Node,
    batch: Batch<'a>,
    buffer: Vec<u8>,
    now: Stamp,
    soon: FxHashSet<SocketId>,
    later: FxHashSet<SocketId>,
}

pub fn run(node: &Arc<Node>, mut poll: mio::Poll) {
    let mut poller = Poller {
        node,
        batch: Batch::new(node),
        buffer: vec![0; READ_BYTES],
        now: Stamp(0),
        soon: FxHashSet::default(),
        later: FxHashSet::default(),
    };
    let mut events = mio::Events::with_capacity(256);
    let (mut next_retry, mut rest) = (Stamp(0), Rest::default());
    while !node.is_halted() {
        let question = node.sockets.hush.open_question();
        let timeout = match (poller.soon.is_empty() && question.is_none(), poller.later.is_empty()) {
            (false, _) => Some(Duration::ZERO),
            (true, false) => Some(RETRY_AFTER),
            (true, true) => None,
        };
        let idle_since = node.clock.now();
        match poll.poll(&mut events, timeout) {
            Err(error) if error.kind() != ErrorKind::Interrupted => {
                return node.stop(Err(format!("cannot poll sockets: {error}")));
            }
            _ => poller.now = node.clock.now(),
        }

        let mut unfinished = std::mem::take(&mut poller.soon);
        if poller.now >= next_retry {
            next_retry = poller.now + RETRY_AFTER;
            unfinished.extend(poller.later.drain());
        }
        for event in &events {
            if event.token() == Sockets::WAKER {
                unfinished.extend(node.sockets.always_ready.lock().drain(..));
                continue;
            }
            // The end of the input may have come with the last bytes, and will not be reported again.
            let ended = event.is_read_closed() || event.is_error();
            let id = SocketId(event.token().0 as i32);
            rest.note(id, poller.now);
            poller.visit(id, event.is_readable() || ended, ended);
        }
        unfinished.into_iter().for_each(|id| poller.visit(id, true, true));
        poller.batch.flush();
        let count = events.iter().count();
        if let Some(question) = question.filter(|_| count == 0 && poller.soon.is_empty()) {
            node.sockets.hush.answer(question);
        }
        if count < events.capacity()
            && poller.soon.is_empty()
            && let Some(rest) = rest.after(count, poller.now.since(idle_since), poller.now)
        {
            std::thread::sleep(rest);
        }
    }
}

impl Poller<'_> {
    fn visit(&mut self, id: SocketId, readable: bool, to_the_end: bool) {
        let tick = if self.node.clock.is_virtual() { self.node.clock.ticks() } else { self.now.tick() };
        let next = Connection::with(self.node, id, &mut self.batch, |socket| {
            socket.finish_connect();
            // Reading comes first, so that a peer's last words are delivered before a write finds it gone.
            let next = if readable { socket.read(&mut self.buffer, tick, to_the_end) } else { NextRead::WhenReady };
            socket.flush(tick);
            next
        });
        match next {
            Some(NextRead::Soon) => _ = self.soon.insert(id),
            Some(NextRead::Later) => _ = self.later.insert(id),
            Some(NextRead::WhenReady) | None => {}
        }
    }
}

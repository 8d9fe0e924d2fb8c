//! The traffic of all sockets, past and present. A socket's own counts are added when it is read, and at its release.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Role;
use super::connection::{Io, State};
use crate::Node;

#[derive(Default)]
pub struct Totals {
    accepted: AtomicU64,
    received: AtomicU64,
    sent: AtomicU64,
}

impl Totals {
    pub fn settle(&self, socket: &mut State) {
        let counts = (socket.read.total, socket.written.total);
        let (read, written) = std::mem::replace(&mut socket.settled, counts);
        let inbound = if matches!(socket.io, Io::Listener(_)) { &self.accepted } else { &self.received };
        inbound.fetch_add(counts.0 - read, Relaxed);
        self.sent.fetch_add(counts.1 - written, Relaxed);
    }
}

/// All the node's sockets.
#[derive(Default)]
pub struct Census {
    /// Open listeners.
    pub listeners: usize,
    /// Connections, with those that are being made or closed.
    pub connections: usize,
    /// Open UDP sockets.
    pub udp: usize,
    /// Bytes that wait to go out.
    pub queued: usize,
    /// Connections that have ever come in.
    pub accepted: u64,
    /// Bytes that have ever come in.
    pub received: u64,
    /// Bytes that have ever gone out.
    pub sent: u64,
}

impl Node {
    /// It takes each socket's lock in turn, so it is not for workers.
    pub fn socket_census(&self) -> Census {
        let (totals, mut census) = (&self.sockets.totals, Census::default());
        for (id, socket) in self.sockets.table.values() {
            let mut socket = socket.lock();
            totals.settle(&mut socket);
            let Some(info) = socket.info(id) else { continue };
            census.queued += info.queued;
            match info.role {
                Role::Listener => census.listeners += 1,
                Role::Tcp | Role::Closing => census.connections += 1,
                Role::Udp => census.udp += 1,
                Role::Adopted => {}
            }
        }
        let [accepted, received, sent] = [&totals.accepted, &totals.received, &totals.sent].map(|it| it.load(Relaxed));
        Census { accepted, received, sent, ..census }
    }
}

//! TCP, UDP and adopted descriptors.
//!
//! Each socket has a lock, and whichever thread wants something done takes it and makes the system call: there is no
//! command queue. The socket thread only does what must wait for readiness. Events are posted under the lock, so they
//! reach the owner in order.

mod address;
mod connection;
mod event;
mod hush;
mod open;
mod output;
mod poller;
mod rest;
mod totals;
mod transfer;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fmt, io};

use parking_lot::Mutex;

use crate::delivery::Batch;
use crate::id_map::IdMap;
use crate::{Handle, Node};
pub use address::{UdpAddress, format_address, resolve};
use connection::{Connection, State};
pub use event::EventKind;
pub(crate) use event::{discard, weight};
use hush::Hush;
pub use output::{Data, Priority};
pub(crate) use poller::run;
pub use totals::Census;
use totals::Totals;

/// Names a socket for the whole node. It is not a file descriptor, and is not used again for two billion sockets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SocketId(pub i32);

impl fmt::Display for SocketId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a socket is for. The numbers are those of the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It accepts connections.
    Listener = 1,
    /// A connection.
    Tcp = 2,
    /// It carries datagrams.
    Udp = 3,
    /// A descriptor that the process already had.
    Adopted = 4,
    /// A connection that one side has closed.
    Closing = 5,
}

/// One row of `netstat`.
#[derive(Clone, Debug)]
pub struct Info {
    /// The socket.
    pub id: SocketId,
    /// What it is for.
    pub role: Role,
    /// Who gets its events.
    pub owner: Handle,
    /// The peer's address, or a listener's own.
    pub address: Option<SocketAddr>,
    /// What has come in. A listener counts connections.
    pub read: Traffic,
    /// What has gone out.
    pub written: Traffic,
    /// Bytes waiting to go out.
    pub queued: usize,
    /// Whether it has been started and not paused.
    pub reading: bool,
}

/// The use of one direction of a socket.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// In bytes.
    pub total: u64,
    /// When it was last used, on the clock of `skynet.now`.
    pub last_tick: u64,
}

pub(crate) struct Sockets {
    table: IdMap<(SocketId, Arc<Mutex<State>>)>,
    registry: mio::Registry,
    waker: mio::Waker,
    /// Descriptors that epoll refuses, such as regular files, and that should be read now.
    always_ready: Mutex<Vec<SocketId>>,
    /// Closed sockets that still have bytes to send.
    draining: AtomicUsize,
    hush: Hush,
    totals: Totals,
}

impl Sockets {
    /// No socket has id 0.
    const WAKER: mio::Token = mio::Token(0);

    pub fn new(poll: &mio::Poll) -> io::Result<Sockets> {
        Ok(Sockets {
            table: IdMap::new(31),
            registry: poll.registry().try_clone()?,
            waker: mio::Waker::new(poll.registry(), Self::WAKER)?,
            always_ready: Mutex::default(),
            draining: AtomicUsize::new(0),
            hush: Hush::default(),
            totals: Totals::default(),
        })
    }

    pub fn wake(&self) {
        self.waker.wake().expect("an eventfd can always be written");
    }

    pub fn any_draining(&self) -> bool {
        self.draining.load(Relaxed) > 0
    }

    fn add(&self, state: State) -> SocketId {
        let state = Arc::new(Mutex::new(state));
        self.table.insert(|id| (SocketId(id as i32), state)).expect("descriptors run out before ids do").0
    }
}

impl Node {
    /// Makes `owner` the receiver of the socket's events, and starts or resumes reading.
    pub fn socket_start(&self, owner: Handle, id: SocketId) {
        if self.with_socket(id, |socket| socket.start(owner)).is_none() {
            _ = self.deliver(owner, event::with_text(EventKind::Error, id, 0, "invalid socket"));
        }
    }

    /// Stops reading until the next start. Given an `owner`, it does so only if nobody else has taken the socket over.
    pub fn socket_pause(&self, id: SocketId, owner: Option<Handle>) {
        self.with_socket(id, |socket| {
            if owner.is_none_or(|owner| owner == socket.state.owner) {
                socket.state.reading = false;
                // The owner may be letting go of it, and whoever starts it next must hear of the peer's close.
                socket.state.close_reported &= owner.is_none() || socket.state.draining;
            }
        });
    }

    /// Closes the socket once its queued bytes are sent. The owner hears of it at once.
    pub fn socket_close(&self, id: SocketId) {
        self.with_socket(id, |socket| socket.close());
    }

    /// Closes the socket now, and drops its queued bytes.
    pub fn socket_shutdown(&self, id: SocketId) {
        self.with_socket(id, |socket| socket.shutdown());
    }

    /// Turns off Nagle's algorithm.
    pub fn socket_nodelay(&self, id: SocketId) {
        self.with_socket(id, |socket| socket.set_nodelay());
    }

    /// Sends `data`, or queues what the system will not take now. Tells whether the socket was open for it.
    pub fn socket_write(&self, id: SocketId, data: Data, priority: Priority) -> bool {
        self.with_socket(id, |socket| socket.write(data, priority, None)).unwrap_or(false)
    }

    /// Sends one datagram. Tells whether the socket was open for it.
    pub fn socket_send_to(&self, id: SocketId, data: Data, to: SocketAddr) -> bool {
        self.with_socket(id, |socket| socket.write(data, Priority::Normal, Some(to))).unwrap_or(false)
    }

    /// Every socket that is open or still sending, by id.
    pub fn socket_info(&self) -> Vec<Info> {
        let mut rows: Vec<_> =
            self.sockets.table.values().iter().filter_map(|(id, state)| state.lock().info(*id)).collect();
        rows.sort_unstable_by_key(|row| row.id.0);
        rows
    }

    fn with_socket<R>(&self, id: SocketId, act: impl FnOnce(&mut Connection) -> R) -> Option<R> {
        Connection::with(self, id, &mut Batch::new(self), act)
    }
}

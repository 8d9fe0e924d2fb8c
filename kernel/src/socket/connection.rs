//! One socket's states, from start to release.

use std::fs::File;
use std::io;
use std::net::{Shutdown, SocketAddr};
use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use mio::net::{TcpListener, TcpStream, UdpSocket};
use mio::unix::SourceFd;
use mio::{Interest, Token};
use socket2::SockRef;

use super::event::{self, EventKind};
use super::output::Output;
use super::{Info, Role, SocketId, Traffic};
use crate::delivery::Batch;
use crate::{Handle, Message, Node, native};

/// A closed connection is given up when its peer has taken nothing for this long.
const LINGER: Duration = Duration::from_secs(60);

pub enum Io {
    /// Waiting for the host's addresses.
    Resolving,
    /// With the addresses to try next, last first.
    Connecting(TcpStream, Vec<SocketAddr>),
    Stream(TcpStream),
    Listener(TcpListener),
    Udp(UdpSocket),
    /// A duplicate, so that the original is never closed.
    Adopted(File),
    /// Out of the table. Only a thread that found it just before can see this.
    Released,
}

impl Io {
    fn descriptor(&self) -> Option<RawFd> {
        match self {
            Io::Connecting(stream, _) | Io::Stream(stream) => Some(stream.as_raw_fd()),
            Io::Listener(listener) => Some(listener.as_raw_fd()),
            Io::Udp(socket) => Some(socket.as_raw_fd()),
            Io::Adopted(file) => Some(file.as_raw_fd()),
            Io::Resolving | Io::Released => None,
        }
    }
}

pub struct State {
    pub io: Io,
    pub owner: Handle,
    /// The peer's, or a listener's own.
    pub address: Option<SocketAddr>,
    pub output: Output,
    pub read: Traffic,
    pub written: Traffic,
    /// How much of those two is in the node's totals.
    pub settled: (u64, u64),
    pub reading: bool,
    pub started: bool,
    /// The owner has been sent the close event.
    pub close_reported: bool,
    /// It has been closed, and lives only to send its output.
    pub draining: bool,
    /// The system has all the output, and has been told that no more will come.
    output_ended: bool,
    pub nodelay: bool,
    /// The poller knows the descriptor.
    pub watched: bool,
}

impl State {
    pub fn new(owner: Handle, io: Io, address: Option<SocketAddr>) -> State {
        // Listeners and the connections that they accept wait for a start.
        let started = !matches!(io, Io::Listener(_) | Io::Stream(_));
        State {
            io,
            owner,
            address,
            output: Output::default(),
            read: Traffic::default(),
            written: Traffic::default(),
            settled: (0, 0),
            reading: started,
            started,
            close_reported: false,
            draining: false,
            output_ended: false,
            nodelay: false,
            watched: false,
        }
    }

    pub fn info(&self, id: SocketId) -> Option<Info> {
        let role = match self.io {
            Io::Released => return None,
            _ if self.close_reported => Role::Closing,
            Io::Listener(_) => Role::Listener,
            Io::Udp(_) => Role::Udp,
            Io::Adopted(_) => Role::Adopted,
            Io::Resolving | Io::Connecting(..) | Io::Stream(_) => Role::Tcp,
        };
        let &State { owner, address, read, written, .. } = self;
        let reading = self.reading && !self.close_reported;
        Some(Info { id, role, owner, address, read, written, queued: self.output.size(), reading })
    }
}

/// A socket whose lock is held.
pub struct Connection<'a, 'n> {
    pub node: &'a Node,
    pub id: SocketId,
    pub state: &'a mut State,
    batch: &'a mut Batch<'n>,
}

impl Connection<'_, '_> {
    /// Acts on a socket, if it exists.
    pub fn with<R>(node: &Node, id: SocketId, batch: &mut Batch, act: impl FnOnce(&mut Connection) -> R) -> Option<R> {
        let (_, state) = node.sockets.table.get(id.0 as u32)?;
        let mut state = state.lock();
        (!matches!(state.io, Io::Released)).then(|| act(&mut Connection { node, id, state: &mut state, batch }))
    }

    /// Posts an event. If the owner has ended, reading stops until another service starts the socket.
    pub fn post(&mut self, event: Message) -> bool {
        let refused = self.batch.deliver(self.state.owner, event).err().map(native::free_event);
        self.state.reading &= refused.is_none();
        refused.is_none()
    }

    pub fn report(&mut self, kind: EventKind, number: i32, text: &str) -> bool {
        self.post(event::with_text(kind, self.id, number, text))
    }

    /// Has the poller look at the socket again. Registering an edge-triggered descriptor anew reports it if it is ready.
    pub fn watch(&mut self) {
        let Some(descriptor) = self.state.io.descriptor() else { return };
        let (sockets, source, token) = (&self.node.sockets, &mut SourceFd(&descriptor), Token(self.id.0 as usize));
        // A UDP socket would report that it is writable after every datagram.
        let quiet = matches!(self.state.io, Io::Udp(_)) && self.state.output.is_empty();
        let interest = if quiet { Interest::READABLE } else { Interest::READABLE | Interest::WRITABLE };
        let outcome = match self.state.watched {
            true => sockets.registry.reregister(source, token, interest),
            false => sockets.registry.register(source, token, interest),
        };
        match outcome {
            Ok(()) => self.state.watched = true,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                sockets.always_ready.lock().push(self.id);
                sockets.wake();
            }
            Err(error) => self.fail(&error),
        }
    }

    pub fn start(&mut self, owner: Handle) {
        if self.state.draining {
            _ = self.node.deliver(owner, event::with_text(EventKind::Error, self.id, 0, "invalid socket"));
            return;
        }
        // A new owner finds the end of the input for itself.
        self.state.close_reported &= self.state.owner == owner;
        self.state.owner = owner;
        self.state.reading = true;
        let again = std::mem::replace(&mut self.state.started, true);
        self.report(EventKind::Connect, 0, if again { "transfer" } else { "start" });
        self.watch();
    }

    pub fn set_nodelay(&mut self) {
        self.state.nodelay = true;
        if let Io::Stream(stream) = &self.state.io {
            // It fails only on a connection that is broken, which the next read or write reports.
            _ = stream.set_nodelay(true);
        }
    }

    pub fn report_close(&mut self) {
        if !std::mem::replace(&mut self.state.close_reported, true) {
            self.report(EventKind::Close, 0, "");
        }
    }

    pub fn close(&mut self) {
        if self.state.output.is_empty() && !self.end_output() {
            return self.shutdown();
        }
        self.report_close();
        if !std::mem::replace(&mut self.state.draining, true) {
            self.node.sockets.draining.fetch_add(1, Relaxed);
            self.limit_draining();
            self.watch();
        }
    }

    pub fn limit_draining(&self) {
        if let Io::Stream(stream) = &self.state.io {
            _ = SockRef::from(stream).set_tcp_user_timeout(Some(LINGER));
        }
    }

    /// For a closed socket with nothing queued. Tells whether it must stay open for what the system has yet to send,
    /// which any input to a closed descriptor would make it drop. The poller hears when the peer has it all.
    pub fn end_output(&mut self) -> bool {
        let Io::Stream(stream) = &self.state.io else { return false };
        let has_unsent = || native::unsent_bytes(stream.as_raw_fd()) > 0;
        if !has_unsent() {
            return false;
        }
        // It sends what Nagle's algorithm has held back. It also wakes the poller, so it is done only once.
        if !std::mem::replace(&mut self.state.output_ended, true) {
            _ = stream.shutdown(Shutdown::Write);
        }
        // A connection that has been reset keeps its count.
        has_unsent() && stream.peer_addr().is_ok()
    }

    pub fn shutdown(&mut self) {
        self.release();
        self.report_close();
    }

    pub fn fail(&mut self, error: &io::Error) {
        self.release();
        if !self.state.draining {
            // Games compare the system's own words, such as "Connection refused".
            let text = error.to_string();
            self.report(EventKind::Error, 0, text.split(" (os error").next().unwrap_or_default());
        }
    }

    /// Closes the descriptor, and puts `io` in its place.
    pub fn replace_io(&mut self, io: Io) {
        // Closing is not enough while a duplicate exists, as it does in a child that has not yet called exec.
        if let (true, Some(descriptor)) = (std::mem::take(&mut self.state.watched), self.state.io.descriptor()) {
            _ = self.node.sockets.registry.deregister(&mut SourceFd(&descriptor));
        }
        self.state.io = io;
    }

    pub fn release(&mut self) {
        self.node.sockets.totals.settle(self.state);
        self.replace_io(Io::Released);
        self.state.output = Output::default();
        if self.node.sockets.table.remove(self.id.0 as u32).is_some() && self.state.draining {
            self.node.sockets.draining.fetch_sub(1, Relaxed);
        }
    }
}

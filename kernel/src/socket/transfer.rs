//! Moving bytes in and out of a socket.

use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::net::SocketAddr;
use std::sync::atomic::Ordering::Relaxed;

use super::connection::{Connection, Io, State};
use super::{Data, EventKind, Priority, Traffic, UdpAddress, event, format_address};

/// A socket is read this many times before the others get their turn.
const READS_PER_VISIT: usize = 8;
/// None of a service's sockets is read while this much of their input waits in its mailbox.
const MAX_UNREAD_BYTES: usize = 8 << 20;
const LAST_READ_BYTES: usize = 64 << 10;

/// When a socket should be read next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NextRead {
    WhenReady,
    /// It has more, but has had its share.
    Soon,
    /// Its owner is behind, or the process is out of descriptors.
    Later,
}

impl Traffic {
    fn add(&mut self, count: usize, tick: u64) {
        *self = Traffic { total: self.total + count as u64, last_tick: tick };
    }
}

impl Connection<'_, '_> {
    /// Reads what has come in. Unless `to_the_end`, a short read is taken to mean that there is no more.
    pub fn read(&mut self, buffer: &mut [u8], tick: u64, to_the_end: bool) -> NextRead {
        for _ in 0..READS_PER_VISIT {
            // Closing over unread input would reset the connection and lose the output, so that input is discarded.
            let wanted = self.state.reading && !self.state.close_reported;
            if !wanted && !self.state.draining {
                return NextRead::WhenReady;
            }
            let unread = self
                .node
                .with_service(self.state.owner, |owner| owner.map(|owner| owner.unread_socket_bytes.load(Relaxed)));
            if wanted && unread > Some(MAX_UNREAD_BYTES) {
                return NextRead::Later;
            }
            let more = match &mut self.state.io {
                Io::Stream(stream) => stream
                    .read(buffer)
                    .map(|size| self.take_bytes(&buffer[..size], tick) && (to_the_end || size == buffer.len())),
                Io::Adopted(file) => file.read(buffer).map(|size| self.take_bytes(&buffer[..size], tick)),
                Io::Udp(socket) => {
                    socket.recv_from(buffer).map(|(size, from)| self.take_datagram(&buffer[..size], from, tick))
                }
                Io::Listener(listener) => match listener.accept() {
                    Ok((stream, peer)) => Ok(self.take_connection(Io::Stream(stream), peer, tick)),
                    Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(false),
                    // The listener itself is sound, and the connections wait in its backlog.
                    Err(_) => return NextRead::Later,
                },
                Io::Resolving | Io::Connecting(..) | Io::Released => Ok(false),
            };
            match more {
                Ok(true) => {}
                Ok(false) => return NextRead::WhenReady,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return NextRead::WhenReady,
                Err(error) => {
                    self.fail(&error);
                    return NextRead::WhenReady;
                }
            }
        }
        NextRead::Soon
    }

    // Each of these tells whether to read on.

    fn take_bytes(&mut self, bytes: &[u8], tick: u64) -> bool {
        if bytes.is_empty() {
            self.report_close();
            return false;
        }
        self.state.read.add(bytes.len(), tick);
        self.state.draining || self.post(event::with_data(EventKind::Data, self.id, bytes, b""))
    }

    fn take_datagram(&mut self, bytes: &[u8], from: SocketAddr, tick: u64) -> bool {
        self.state.read.add(bytes.len(), tick);
        self.state.draining || self.post(event::with_data(EventKind::Udp, self.id, bytes, &UdpAddress::encode(from)))
    }

    fn take_connection(&mut self, io: Io, peer: SocketAddr, tick: u64) -> bool {
        if let Io::Stream(stream) = &io {
            _ = socket2::SockRef::from(stream).set_keepalive(true);
        }
        self.state.read.add(1, tick);
        let id = self.node.sockets.add(State::new(self.state.owner, io, Some(peer)));
        let taken = self.report(EventKind::Accept, id.0, &format_address(peer));
        if !taken {
            self.node.socket_shutdown(id);
        }
        taken
    }

    /// Writes directly if nothing is queued, and queues the rest. Tells whether the socket could take it.
    pub fn write(&mut self, data: Data, priority: Priority, to: Option<SocketAddr>) -> bool {
        let to = match (&self.state.io, to) {
            _ if self.state.draining => return false,
            (Io::Udp(_), _) if to.or(self.state.address).is_some() => to.or(self.state.address),
            (Io::Udp(_) | Io::Listener(_), _) | (_, Some(_)) => return false,
            _ if data.is_empty() => return true,
            _ => None,
        };
        let first = self.state.output.is_empty();
        // Only what waits already counts, so that one write of any size can be made.
        if self.state.output.weight() > self.node.settings.socket_queue_bytes {
            if to.is_none() {
                let cause = format!(
                    "its peer is not reading, and over {} MiB wait",
                    self.node.settings.socket_queue_bytes >> 20
                );
                self.node.log(self.state.owner, format!("socket {} is closed: {cause}", self.id));
                self.fail(&io::Error::other(cause));
            }
            return false;
        }
        let mut sent = 0;
        if first {
            match send(&mut self.state.io, &[IoSlice::new(&data)], to) {
                Ok(size) => {
                    self.state.written.add(size, self.node.clock.ticks());
                    if size == data.len() {
                        return true;
                    }
                    sent = size;
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // One refused datagram does not end the socket.
                Err(_) if to.is_some() => return false,
                Err(error) => {
                    self.fail_to_write(&error);
                    return false;
                }
            }
        }
        self.state.output.push(data, sent, priority, to);
        self.warn();
        if first {
            self.watch();
        }
        true
    }

    /// Sends queued output until it is gone or the system takes no more. A closed socket is released after that.
    pub fn flush(&mut self, tick: u64) {
        if self.state.output.is_empty() && !self.state.draining {
            return;
        }
        while let Some(chunk) = self.state.output.front() {
            let size = match chunk.to {
                Some(to) => match send(&mut self.state.io, &[IoSlice::new(&chunk.body)], Some(to)) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                    _ => chunk.body.len(),
                },
                None => match send(&mut self.state.io, &self.state.output.slices(), None) {
                    Ok(size) => size,
                    Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                    Err(error) => return self.fail_to_write(&error),
                },
            };
            self.state.output.consume(size);
            self.state.written.add(size, tick);
        }
        if self.state.draining {
            if !self.end_output() {
                self.release();
            }
            return;
        }
        self.warn();
        if matches!(self.state.io, Io::Udp(_)) {
            self.watch();
        }
    }

    fn warn(&mut self) {
        if let Some(kib) = self.state.output.take_warning() {
            self.report(EventKind::Warning, kib, "");
        }
    }

    /// What came before a reset is still with the system, and is often the peer's reason. So the owner gets it first,
    /// even if it has paused. The receive buffer bounds it, since a broken connection takes no more.
    #[cold]
    fn fail_to_write(&mut self, error: &io::Error) {
        let mut buffer = vec![0; LAST_READ_BYTES];
        let mut is_wanted = self.state.started && !self.state.close_reported;
        while let (true, Io::Stream(stream)) = (is_wanted, &mut self.state.io) {
            let size = stream.read(&mut buffer).unwrap_or(0);
            is_wanted = size > 0 && self.take_bytes(&buffer[..size], self.node.clock.ticks());
        }
        self.fail(error);
    }
}

fn send(io: &mut Io, pieces: &[IoSlice], to: Option<SocketAddr>) -> io::Result<usize> {
    match (io, pieces, to) {
        (Io::Stream(stream), [piece], _) => stream.write(piece),
        (Io::Stream(stream), _, _) => stream.write_vectored(pieces),
        (Io::Adopted(file), _, _) => file.write_vectored(pieces),
        (Io::Udp(socket), [datagram], Some(to)) => socket.send_to(datagram, to),
        _ => Err(ErrorKind::WouldBlock.into()),
    }
}

//! The ways that a socket comes into being.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;

use mio::net::{TcpListener, TcpStream, UdpSocket};
use socket2::{Domain, SockRef, Socket, Type};

use super::connection::{Connection, Io, State};
use super::{EventKind, SocketId, address, resolve};
use crate::{Handle, Node};

impl Node {
    /// Binds and listens now. Nothing is accepted before a start.
    pub fn socket_listen(&self, owner: Handle, host: &str, port: u16, backlog: i32) -> io::Result<SocketId> {
        let listener = TcpListener::from_std(bind(host, port, Type::STREAM)?.into());
        SockRef::from(&listener).listen(backlog)?;
        let local = listener.local_addr()?;
        let id = self.sockets.add(State::new(owner, Io::Listener(listener), Some(local)));
        self.with_socket(id, |socket| socket.report(EventKind::Connect, local.port().into(), &local.ip().to_string()));
        Ok(id)
    }

    /// Begins to connect, trying each of the host's addresses in turn. The outcome is an event.
    pub fn socket_connect(self: &Arc<Self>, owner: Handle, host: &str, port: u16) -> SocketId {
        let id = self.sockets.add(State::new(owner, Io::Resolving, None));
        if let Some(address) = address::literal(host, port) {
            self.with_socket(id, |socket| socket.dial(vec![address], None));
            return id;
        }
        let (node, host, errand) = (self.clone(), host.to_owned(), self.begin_errand());
        let queued = self.blocking.run(move || {
            let resolved = resolve(&host, port);
            node.with_socket(id, |socket| match resolved {
                Ok(addresses) => socket.dial(addresses.into_iter().rev().collect(), None),
                Err(error) => socket.fail(&error),
            });
            drop(errand);
        });
        if let Err(error) = queued {
            self.with_socket(id, |socket| socket.fail(&error));
        }
        id
    }

    /// Reads and writes a descriptor as a socket. It must be a duplicate, since it is closed with the socket.
    pub fn socket_adopt(&self, owner: Handle, descriptor: OwnedFd) -> io::Result<SocketId> {
        let descriptor = reopen_terminal(&descriptor).unwrap_or(descriptor);
        SockRef::from(&descriptor).set_nonblocking(true)?;
        let id = self.sockets.add(State::new(owner, Io::Adopted(descriptor.into()), None));
        self.with_socket(id, |socket| {
            socket.report(EventKind::Connect, 0, "binding");
            socket.watch();
        });
        Ok(id)
    }

    /// Opens a UDP socket that is bound to `host` and `port`.
    pub fn socket_udp(&self, owner: Handle, host: &str, port: u16) -> io::Result<SocketId> {
        Ok(self.add_udp(owner, bind(host, port, Type::DGRAM)?, None))
    }

    /// Opens a UDP socket whose writes go to `host` and `port`.
    pub fn socket_udp_dial(&self, owner: Handle, host: &str, port: u16) -> io::Result<SocketId> {
        let peer = resolve(host, port)?[0];
        Ok(self.add_udp(owner, bind(if peer.is_ipv4() { "0.0.0.0" } else { "::" }, 0, Type::DGRAM)?, Some(peer)))
    }

    /// Sets where a UDP socket's writes go.
    pub fn socket_udp_connect(&self, id: SocketId, host: &str, port: u16) -> io::Result<()> {
        let peers = resolve(host, port)?;
        let outcome = self.with_socket(id, |socket| {
            let Io::Udp(udp) = &socket.state.io else { return Err(io::Error::other("not a UDP socket")) };
            let is_ipv4 = udp.local_addr()?.is_ipv4();
            let peer = peers.into_iter().find(|peer| peer.is_ipv4() == is_ipv4);
            socket.state.address = Some(peer.ok_or(io::Error::other("the host is of the other IP version"))?);
            Ok(())
        });
        outcome.unwrap_or_else(|| Err(io::Error::other("invalid socket")))
    }

    /// Keeps later sockets from sharing a UDP socket's port, and gives that port.
    pub fn socket_udp_claim(&self, id: SocketId) -> io::Result<u16> {
        let outcome = self.with_socket(id, |socket| {
            let Io::Udp(udp) = &socket.state.io else { return Err(io::Error::other("not a UDP socket")) };
            SockRef::from(udp).set_reuse_address(false)?;
            Ok(udp.local_addr()?.port())
        });
        outcome.unwrap_or_else(|| Err(io::Error::other("invalid socket")))
    }

    fn add_udp(&self, owner: Handle, socket: Socket, peer: Option<SocketAddr>) -> SocketId {
        let id = self.sockets.add(State::new(owner, Io::Udp(UdpSocket::from_std(socket.into())), peer));
        self.with_socket(id, |socket| socket.watch());
        id
    }
}

/// A terminal's input shares its flags with its output, so making it non-blocking would lose lines of the log.
fn reopen_terminal(descriptor: &OwnedFd) -> Option<OwnedFd> {
    let path = format!("/proc/self/fd/{}", descriptor.as_raw_fd());
    // Opening the master side again would make a new terminal.
    if !descriptor.is_terminal() || fs::read_link(&path).ok()?.ends_with("ptmx") {
        return None;
    }
    let flags = libc::O_NOCTTY | libc::O_NONBLOCK;
    Some(File::options().read(true).write(true).custom_flags(flags).open(path).ok()?.into())
}

fn bind(host: &str, port: u16, kind: Type) -> io::Result<Socket> {
    let address = resolve(host, port)?[0];
    let socket = Socket::new(Domain::for_address(address), kind.nonblocking(), None)?;
    // For UDP the option would let two sockets share a port that the system picked.
    socket.set_reuse_address(kind == Type::STREAM || port != 0)?;
    socket.bind(&address.into())?;
    Ok(socket)
}

impl Connection<'_, '_> {
    /// Tries the last of `addresses`, and keeps the rest in case that fails.
    fn dial(&mut self, mut addresses: Vec<SocketAddr>, mut last_error: Option<io::Error>) {
        while let Some(address) = addresses.pop() {
            match TcpStream::connect(address) {
                Ok(stream) => {
                    self.replace_io(Io::Connecting(stream, addresses));
                    self.state.address = Some(address);
                    return self.watch();
                }
                Err(error) => last_error = Some(error),
            }
        }
        self.fail(&last_error.unwrap_or(io::ErrorKind::AddrNotAvailable.into()));
    }

    /// Sees whether a connection in progress has been made or refused.
    pub fn finish_connect(&mut self) {
        let Io::Connecting(stream, others) = &mut self.state.io else { return };
        if let Some(error) = stream.take_error().unwrap_or_else(Some) {
            let others = std::mem::take(others);
            return self.dial(others, Some(error));
        }
        let Ok(peer) = stream.peer_addr() else { return };
        if let Io::Connecting(stream, _) = std::mem::replace(&mut self.state.io, Io::Resolving) {
            self.state.io = Io::Stream(stream);
        }
        if self.state.nodelay {
            self.set_nodelay();
        }
        if self.state.draining {
            self.limit_draining();
        } else {
            self.report(EventKind::Connect, 0, &peer.ip().to_string());
        }
    }
}

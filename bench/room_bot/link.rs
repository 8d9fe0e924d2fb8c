//! One connection to a room, over any of its transports. It blocks only to connect.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::os::fd::{AsRawFd, RawFd};
use std::time::Duration;

use skyloom_netcode::udp::Dialer;
use tungstenite::{Message, WebSocket};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Transport {
    Tcp,
    Websocket,
    Udp,
}

pub enum Link {
    Tcp { stream: TcpStream, unsent: Vec<u8> },
    Websocket(Box<WebSocket<TcpStream>>),
    Udp { socket: UdpSocket, dialer: Dialer },
}

fn unless_blocked<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(None) } else { Err(error) })
}

pub fn as_io(error: tungstenite::Error) -> io::Error {
    match error {
        tungstenite::Error::Io(error) => error,
        other => io::Error::other(other),
    }
}

impl Link {
    pub fn open(transport: Transport, address: SocketAddr) -> io::Result<Link> {
        if transport == Transport::Udp {
            let socket = UdpSocket::bind((address.ip(), 0))?;
            socket.connect(address)?;
            socket.set_nonblocking(true)?;
            return Ok(Link::Udp { socket, dialer: Dialer::new(fastrand::u32(..)) });
        }
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        if transport == Transport::Tcp {
            stream.set_nonblocking(true)?;
            return Ok(Link::Tcp { stream, unsent: Vec::new() });
        }
        let config = tungstenite::protocol::WebSocketConfig::default().read_buffer_size(4096);
        let (socket, _) = tungstenite::client::client_with_config(format!("ws://{address}/any"), stream, Some(config))
            .map_err(|error| io::Error::other(error.to_string()))?;
        socket.get_ref().set_nonblocking(true)?;
        Ok(Link::Websocket(Box::new(socket)))
    }

    /// With no bytes, it sends what is left over, and UDP's acknowledgements.
    pub fn send(&mut self, bytes: &[u8], now: Duration) -> io::Result<()> {
        match self {
            Link::Tcp { stream, unsent } => {
                unsent.extend(bytes);
                while !unsent.is_empty()
                    && let Some(count) = unless_blocked(stream.write(unsent))?
                {
                    unsent.drain(..count);
                }
            }
            Link::Websocket(socket) if bytes.is_empty() => _ = unless_blocked(socket.flush().map_err(as_io))?,
            Link::Websocket(socket) => _ = unless_blocked(socket.send(Message::binary(bytes.to_vec())).map_err(as_io))?,
            Link::Udp { socket, dialer } => {
                dialer.send(bytes, now);
                while let Some(datagram) = dialer.next_datagram() {
                    unless_blocked(socket.send(&datagram))?;
                }
            }
        }
        Ok(())
    }

    /// Adds all that has arrived to `bytes`, even if the stream has then ended.
    pub fn receive(&mut self, bytes: &mut Vec<u8>, now: Duration) -> io::Result<()> {
        let mut piece = [0; 2048];
        match self {
            Link::Tcp { stream, .. } => {
                while let Some(count) = unless_blocked(stream.read(&mut piece))? {
                    if count == 0 {
                        return Err(ErrorKind::UnexpectedEof.into());
                    }
                    bytes.extend(&piece[..count]);
                }
            }
            Link::Websocket(socket) => {
                while let Some(message) = unless_blocked(socket.read().map_err(as_io))? {
                    if let Message::Binary(payload) = message {
                        bytes.extend(payload);
                    }
                }
            }
            Link::Udp { socket, dialer } => {
                while let Some(count) = unless_blocked(socket.recv(&mut piece))? {
                    bytes.extend(dialer.receive(&piece[..count], now));
                }
                if dialer.is_closed() {
                    return Err(ErrorKind::UnexpectedEof.into());
                }
            }
        }
        Ok(())
    }
}

impl AsRawFd for Link {
    fn as_raw_fd(&self) -> RawFd {
        match self {
            Link::Tcp { stream, .. } => stream.as_raw_fd(),
            Link::Websocket(socket) => socket.get_ref().as_raw_fd(),
            Link::Udp { socket, .. } => socket.as_raw_fd(),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Link::Udp { socket, dialer } = self {
            dialer.close();
            dialer.next_datagram().inspect(|reset| _ = socket.send(reset));
        }
    }
}

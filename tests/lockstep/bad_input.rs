//! Clients that break the protocol or a limit, beside a match that must not notice.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use skyloom_netcode::lockstep::{ByeCode, Client};
use tungstenite::Message;
use tungstenite::client::IntoClientRequest;

use crate::link::Transport::{Tcp, Udp, Websocket};
use crate::link::{Link, Transport};
use crate::server::{Server, TRANSPORTS};
use crate::support::{PATIENCE, await_true};

fn hello(ticket: &str) -> Vec<u8> {
    let mut client = Client::new(ticket, fastrand::u64(..));
    client.connect(Duration::ZERO);
    client.take_output(Duration::ZERO)
}

/// A connection with no client behind it.
struct Raw {
    link: Link,
    began: Instant,
    received: Vec<u8>,
}

impl Raw {
    fn open(server: &Server, transport: Transport) -> Raw {
        Raw {
            link: Link::open(transport, server.address(transport)).unwrap(),
            began: Instant::now(),
            received: Vec::new(),
        }
    }

    fn send(mut self, bytes: &[u8]) -> Raw {
        _ = self.link.send(bytes, self.began.elapsed());
        self
    }

    fn is_open(&mut self) -> bool {
        let now = self.began.elapsed();
        _ = self.link.send(&[], now);
        self.link.receive(&mut self.received, now).is_ok()
    }

    /// Waits for the end of the stream, whose last message must be that bye.
    #[track_caller]
    fn ends(mut self, code: ByeCode, text: &str) {
        await_true("the connection is closed", || !self.is_open());
        let is_bye = |at: &usize| self.received[*at..].starts_with(&[7, code as u8]);
        let bye = (0..self.received.len()).rfind(is_bye).map(|at| String::from_utf8_lossy(&self.received[at..]));
        assert!(bye.is_some_and(|bye| bye.contains(text)), "no {text:?} in {}", self.received.escape_ascii());
    }
}

#[test]
fn garbage_and_oversize_messages_close_only_their_own_connection() {
    let server = Server::start("hello_ms = 60000");
    let room = server.open("game = 'sums'");
    let players = [room.join(1, Udp), room.join(2, Websocket)];
    let spectator = room.ticket(0);
    for transport in TRANSPORTS {
        let send = |bytes: &[u8]| Raw::open(&server, transport).send(bytes);
        let after_hello = |bytes: &[u8]| send(&[&hello(&spectator), bytes].concat());
        send(&[3, 9, 9, 9]).ends(ByeCode::Invalid, "not a hello");
        send(&[0xff, 0xff, 0x7f]).ends(ByeCode::Invalid, "size limit");
        send(&[2, 1, 2]).ends(ByeCode::Version, "not 2");
        send(&hello("guessed")).ends(ByeCode::Denied, "unknown");
        after_hello(&[1, 99]).ends(ByeCode::Invalid, "unknown kind");
        after_hello(&[0x81, 4]).ends(ByeCode::Invalid, "size limit");
        after_hello(&[3, 2, 1, 2]).ends(ByeCode::Invalid, "a spectator has no input");
        after_hello(&[2, 3, 0].repeat(4000)).ends(ByeCode::Invalid, "200 messages a second");

        let mut dribbling = hello(&spectator).chunks(1).fold(Raw::open(&server, transport), Raw::send);
        await_true("it is welcomed", || dribbling.is_open() && dribbling.received.get(1) == Some(&1));
    }
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    for size in [0, 1, 9, 13, 40, 1200, 1201, 60000] {
        for kind in 0..6 {
            let datagram: Vec<_> = [kind].into_iter().chain((0..=255).cycle()).take(size).collect();
            socket.send_to(&datagram, server.address(Udp)).unwrap();
        }
    }
    players.iter().for_each(|player| player.await_more_frames(10));
    assert!(room.heard("leave").iter().all(|call| call[0].is_null()));
}

#[test]
fn a_websocket_keeps_to_its_own_rules() {
    let server = Server::start("hello_ms = 60000, origins = { 'http://game.test' }");
    let ticket = server.open("").ticket(0);
    let open = |messages: &mut dyn Iterator<Item = Message>| {
        let mut raw = Raw::open(&server, Websocket);
        let Link::Websocket(socket) = &mut raw.link else { unreachable!() };
        messages.for_each(|message| _ = socket.write(message));
        raw
    };
    open(&mut [Message::text("hello")].into_iter()).ends(ByeCode::Invalid, "must be binary");
    open(&mut (0..450).map(|_| Message::binary(Vec::new()))).ends(ByeCode::Invalid, "over 200 pings or empty");

    // The header of a masked message of that many bytes, and its first 5,000.
    for (is_seated, size, text) in [(false, 1_u64 << 20, "4 KiB have held no hello"), (true, (2 << 20) + 1, "limit")] {
        let mut raw = open(&mut is_seated.then(|| Message::binary(hello(&ticket))).into_iter()).send(&[]);
        let Link::Websocket(socket) = &mut raw.link else { unreachable!() };
        socket.get_mut().write_all(&[&[0x82, 0xff][..], &size.to_be_bytes(), &[0; 5004]].concat()).unwrap();
        raw.ends(ByeCode::Invalid, text);
    }

    let connect = |origin: &str| {
        let mut request = format!("ws://{}/", server.address(Websocket)).into_client_request().unwrap();
        request.headers_mut().insert("Origin", origin.parse().unwrap());
        tungstenite::client(request, TcpStream::connect(server.address(Websocket)).unwrap()).ok()
    };
    assert!(connect("http://elsewhere.test").is_none());
    let (mut socket, _) = connect("http://game.test").unwrap();
    socket.send(Message::Ping("there?".into())).unwrap();
    assert_eq!(socket.read().unwrap(), Message::Pong("there?".into()));
}

#[test]
fn a_connection_must_show_its_ticket_in_time() {
    let server = Server::start("hello_ms = 1000");
    let unfinished = TRANSPORTS.map(|transport| Raw::open(&server, transport).send(&[50, 1]));
    unfinished.into_iter().for_each(|raw| raw.ends(ByeCode::Retry, "taken too long"));
}

#[test]
fn connections_are_limited_in_all_and_by_address() {
    let server = Server::start("max_connections = 4, max_anonymous = 2, hello_ms = 60000");
    let room = server.open("");
    let _seated = room.join(1, Udp);
    let idle = [Raw::open(&server, Websocket), Raw::open(&server, Tcp)];
    Raw::open(&server, Tcp).ends(ByeCode::Retry, "from this address");
    Raw::open(&server, Udp).send(&[50]).ends(ByeCode::Retry, "from this address");
    drop(idle);
    let mut seated = Vec::from(TRANSPORTS.map(|transport| room.join(0, transport)));
    Raw::open(&server, Tcp).ends(ByeCode::Retry, "the server is full");
    Raw::open(&server, Udp).send(&[50]).ends(ByeCode::Retry, "the server is full");
    assert!(Link::open(Websocket, server.address(Websocket)).is_err());
    seated.pop();
    room.join(2, Websocket);
}

#[test]
fn a_client_that_does_not_read_is_sent_a_bounded_amount() {
    let server = Server::start("");
    // Each frame changes 60 inputs by ten bytes, which is over 32 KiB in a second.
    let room = server.open("game = 'noise', players = 60, on_drop = 'ai', wait_ms = 0, max_lag_ms = 4000");
    let mut stream = TcpStream::connect(server.address(Tcp)).unwrap();
    stream.write_all(&hello(&room.ticket(0))).unwrap();
    assert_eq!(room.await_heard("leave")[1], "it has fallen too far behind");
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut received = Vec::new();
    assert!(stream.read_to_end(&mut received).err().is_none_or(|error| error.kind() == ErrorKind::ConnectionReset));
    assert!((30_000..34_000).contains(&received.len()), "{}", received.len());
}

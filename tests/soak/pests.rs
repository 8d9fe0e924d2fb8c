//! Clients that send garbage, or that ask for much and read little, on every port of a node.

use std::io::{self, ErrorKind, Read, Write};
use std::net::UdpSocket;
use std::thread;
use std::time::Duration;

use fastrand::Rng;

use crate::Verdict;
use crate::games::Port;
use crate::link::{Link, Transport};
use crate::node::Node;
use crate::window::spread;

const UPGRADE: &str = "GET / HTTP/1.1\r\nHost: here\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

#[derive(Clone, Copy, Debug)]
enum Garbage {
    Nothing,
    Noise,
    HugeLength,
    EndlessLine,
    Truncated,
    Mutated,
    NoiseAfterOpening,
    NoiseAfterUpgrade,
}

fn noise(random: &mut Rng) -> Vec<u8> {
    let most = 1 << random.u32(1..14);
    (0..random.usize(1..most)).map(|_| random.u8(..)).collect()
}

impl Garbage {
    const ALL: [Garbage; 8] = {
        use Garbage::*;
        [Nothing, Noise, HugeLength, EndlessLine, Truncated, Mutated, NoiseAfterOpening, NoiseAfterUpgrade]
    };

    /// What to send first, and what after a pause.
    fn pieces(self, port: &Port, random: &mut Rng) -> [Vec<u8>; 2] {
        let (opening, mut request) = (Vec::from(port.opening), Vec::from(port.request));
        match self {
            Garbage::Nothing => [vec![], vec![]],
            Garbage::Noise => [noise(random), noise(random)],
            Garbage::HugeLength => [vec![0xff; 8], noise(random)],
            Garbage::EndlessLine => [vec![b'x'; 1000], vec![b'x'; 1 << random.u32(10..21)]],
            Garbage::Truncated => [opening, request[..random.usize(..request.len())].into()],
            Garbage::Mutated => {
                let at = random.usize(..request.len());
                request[at] = random.u8(..);
                [opening, request]
            }
            Garbage::NoiseAfterOpening => [opening, noise(random)],
            Garbage::NoiseAfterUpgrade => [UPGRADE.into(), noise(random)],
        }
    }

    fn send(self, node: &Node, port: &Port, random: &mut Rng) -> io::Result<()> {
        let pieces = self.pieces(port, random);
        if port.is_udp() {
            return send_datagrams(node, port, &pieces, random);
        }
        let mut peer = node.connect(port)?;
        for piece in pieces {
            peer.ask(piece)?;
            thread::sleep(Duration::from_millis(20));
        }
        peer.leave(random)
    }
}

/// Sends them bare, as each kind of datagram, and inside a stream that is then left with no word.
fn send_datagrams(node: &Node, port: &Port, pieces: &[Vec<u8>], random: &mut Rng) -> io::Result<()> {
    let (address, socket) = (node.address(port).as_socket().unwrap(), UdpSocket::bind("127.0.0.1:0")?);
    let mut link = Link::open(Transport::Udp, address)?;
    for (turn, piece) in pieces.iter().cycle().take(4).enumerate() {
        let (piece, now) = (&piece[..piece.len().min(2000)], Duration::from_millis(10) * turn as u32);
        socket.send_to(piece, address)?;
        socket.send_to(&[&[random.u8(1..=4)], piece].concat(), address)?;
        link.receive(&mut Vec::new(), now).and_then(|()| link.send(piece, now))?;
        thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// The node may cut a pest off, but may not leave it waiting.
fn judge(node: &Node, port: &Port, pest: impl std::fmt::Debug, outcome: io::Result<()>) {
    if let Some(error) = outcome.err().filter(|error| error.kind() == ErrorKind::TimedOut) {
        node.find(Verdict::RequestHung, format!("{pest:?} on {}: {error}", port.key));
    }
}

pub fn send_garbage(node: &Node, random: Rng) -> usize {
    let deeds = node.ports.iter().flat_map(|&(port, _)| Garbage::ALL.map(|garbage| (port, garbage))).collect();
    spread(node, deeds, random, |&(port, garbage), random| judge(node, port, garbage, garbage.send(node, port, random)))
}

fn hog(node: &Node, port: &Port, bytes_per_burst: usize, random: &mut Rng) -> io::Result<()> {
    let (mut peer, pause) = (node.connect(port)?, Duration::from_millis(10));
    peer.ask(port.opening)?;
    for _ in 0..(node.plan.window.as_secs() * 8).min(150) {
        thread::sleep(pause);
        // The node is right to stop reading, and to have nothing more to say.
        peer.socket().set_nonblocking(true)?;
        let written = peer.write(port.request.repeat(port.burst).as_bytes());
        _ = peer.socket().read(&mut vec![0; bytes_per_burst]);
        peer.socket().set_nonblocking(false)?;
        if written.is_err() {
            break;
        }
    }
    peer.leave(random)
}

pub fn read_badly(node: &Node, random: Rng) -> usize {
    let streams = node.ports.iter().filter(|(port, _)| !port.is_udp());
    // These stop in the middle of a request, and stay for the whole window.
    let squat = |port: &Port| {
        let mut peer = node.connect(port)?;
        peer.ask([port.opening, &port.request[..3]].concat()).map(|()| peer)
    };
    let _squatters: Vec<_> = streams.clone().map(|(port, _)| squat(port)).collect();
    let deeds = streams.flat_map(|&(port, _)| [(port, 0), (port, 100)]).collect();
    spread(node, deeds, random, |&(port, bytes), random| judge(node, port, "a hog", hog(node, port, bytes, random)))
}

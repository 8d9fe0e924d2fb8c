//! The server's end of many streams. It writes its own datagrams to its socket.

use std::ffi::CStr;
use std::io::Write;
use std::net::SocketAddr;

use skyloom_kernel::socket::{Data, SocketId, format_address};
use skyloom_lua::{Library, Object, Stack, entry};
use skyloom_netcode::udp::{Event, Listener};

use crate::socket::check_udp_address;
use crate::sources::{now, random};

pub static LISTENER: Library = Library {
    name: c"skyloom.private.udp.listener",
    functions: &[
        (c"new", entry(new)),
        (c"receive", entry(receive)),
        (c"send", entry(send)),
        (c"close", entry(close)),
        (c"tick", entry(tick)),
        (c"is_busy", entry(is_busy)),
        (c"next_event", entry(next_event)),
    ],
};

struct Held {
    listener: Listener<SocketAddr>,
    socket: SocketId,
}

impl Default for Held {
    fn default() -> Held {
        Held { listener: Listener::new([0; 16], 0), socket: SocketId(0) }
    }
}

impl Object for Held {
    const NAME: &'static CStr = c"UDP listener";
}

fn with<R>(stack: Stack, act: impl FnOnce(&mut Listener<SocketAddr>) -> R) -> R {
    stack.check_object::<Held>(1).with(|held| act(&mut held.listener))
}

fn new(stack: Stack) -> i32 {
    let (socket, max_streams, secret) = (SocketId(stack.check_fits(1)), stack.check_fits(2), random(stack));
    let port = match stack.service().node().socket_udp_claim(socket) {
        Ok(port) => port,
        Err(error) => stack.raise_with(move |out| _ = write!(out, "UDP error: {error}")),
    };
    stack.push_object::<Held>();
    stack.check_object::<Held>(-1).with(|held| *held = Held { listener: Listener::new(secret, max_streams), socket });
    1 + stack.push(i32::from(port))
}

fn receive(stack: Stack) -> i32 {
    let (datagram, from) = (stack.check_bytes(2), check_udp_address(stack, 3));
    with(stack, |listener| listener.receive(&from, datagram, now(stack)));
    0
}

fn send(stack: Stack) -> i32 {
    let (stream, bytes) = (stack.check_integer(2) as u64, stack.check_bytes(3));
    with(stack, |listener| listener.send(stream, bytes, now(stack)));
    0
}

fn close(stack: Stack) -> i32 {
    let stream = stack.check_integer(2) as u64;
    with(stack, |listener| listener.close(stream, now(stack)));
    0
}

fn tick(stack: Stack) -> i32 {
    with(stack, |listener| listener.tick(now(stack)));
    0
}

fn is_busy(stack: Stack) -> i32 {
    stack.push(with(stack, |listener| listener.is_busy()))
}

fn next_event(stack: Stack) -> i32 {
    let (held, node) = (stack.check_object::<Held>(1), stack.service().node());
    let event = held.with(|held| {
        loop {
            match held.listener.next_event()? {
                Event::Send(to, datagram) => _ = node.socket_send_to(held.socket, Data::Borrowed(&datagram), to),
                Event::Opened(stream, from) => break Some((format_address(from).into_bytes(), "opened", stream)),
                Event::Received(stream, bytes) => break Some((bytes, "received", stream)),
                Event::Closed(stream, _) => break Some((Vec::new(), "closed", stream)),
                _ => {}
            }
        }
    });
    // The bytes go first, so that they are not held while Lua allocates.
    stack.push(event)
}

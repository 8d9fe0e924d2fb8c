//! What a socket tells its owner.

use skyloom_module::abi::SocketMessage;

use super::SocketId;
use crate::{Body, Handle, Kind, Message, Node, Origin, native};

const MAX_TEXT: usize = 128;

/// The numbers are those of the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// Bytes have come in.
    Data = 1,
    /// It is connected, started or listening.
    Connect,
    /// One side has closed it.
    Close,
    /// A listener has a new connection.
    Accept,
    /// It has failed, and is gone.
    Error,
    /// A datagram has come in.
    Udp,
    /// Its queue of output has grown, or has drained.
    Warning,
}

pub(super) fn with_text(kind: EventKind, id: SocketId, number: i32, text: &str) -> Message {
    build(kind, id, number, Body::EMPTY, &text.as_bytes()[..text.len().min(MAX_TEXT)])
}

/// The event's number is the size of `data`, which `sender` follows in the same block.
pub(super) fn with_data(kind: EventKind, id: SocketId, data: &[u8], sender: &[u8]) -> Message {
    build(kind, id, data.len() as i32, Body::concat(&[data, sender]), b"")
}

fn build(kind: EventKind, id: SocketId, number: i32, data: Body, text: &[u8]) -> Message {
    let head = SocketMessage { kind: kind as i32, id: id.0, number, buffer: data.into_raw().0.cast() };
    let body = Body::concat(&[&native::event_bytes(head), text]);
    Message { source: Handle::NOBODY, session: 0, kind: Kind::SOCKET, origin: Origin::Socket, body }
}

/// The memory that an event holds while it waits in a mailbox.
pub(crate) fn weight(event: &Message) -> usize {
    size_of::<Message>() + event.body.len() + native::inspect_event(event).1.map_or(0, <[u8]>::len)
}

/// Frees an event that nobody will handle, and closes a connection that only it knew of.
pub(crate) fn discard(node: &Node, event: Message) {
    let head = native::free_event(event);
    if head.kind == EventKind::Accept as i32 {
        node.socket_shutdown(SocketId(head.number));
    }
}

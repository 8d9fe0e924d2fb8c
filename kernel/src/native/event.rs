//! Socket events in their C layout.

use std::mem::offset_of;
use std::slice;

use skyloom_module::abi::SocketMessage;

use crate::{Body, Message, Origin};

const HEAD_BYTES: usize = size_of::<SocketMessage>();

/// Written field by field, so that the padding is zero instead of uninitialised.
pub fn event_bytes(head: SocketMessage) -> [u8; HEAD_BYTES] {
    let mut bytes = [0; HEAD_BYTES];
    let mut put = |offset: usize, field: &[u8]| bytes[offset..][..field.len()].copy_from_slice(field);
    put(offset_of!(SocketMessage, kind), &head.kind.to_ne_bytes());
    put(offset_of!(SocketMessage, id), &head.id.to_ne_bytes());
    put(offset_of!(SocketMessage, number), &head.number.to_ne_bytes());
    put(offset_of!(SocketMessage, buffer), &head.buffer.expose_provenance().to_ne_bytes());
    bytes
}

/// The head, data and text of an event that has not been handed to its owner.
pub fn inspect_event(event: &Message) -> (SocketMessage, Option<&[u8]>, &[u8]) {
    assert_eq!(event.origin, Origin::Socket);
    let (head, text) = event.body.split_at(HEAD_BYTES);
    // SAFETY: only the socket code sets this origin, on a head whose buffer is NULL or holds `number` bytes.
    unsafe {
        let head = head.as_ptr().cast::<SocketMessage>().read_unaligned();
        (head, (!head.buffer.is_null()).then(|| slice::from_raw_parts(head.buffer.cast(), head.number as usize)), text)
    }
}

/// Frees both blocks of an event that will not be handed to its owner.
pub fn free_event(event: Message) -> SocketMessage {
    let (head, ..) = inspect_event(&event);
    // SAFETY: the buffer is a `malloc` block that only this event knows.
    drop(unsafe { Body::from_raw(head.buffer.cast(), 0) });
    head
}

//! The types of the C ABI, as `include/skyloom.h` declares them.

use std::ffi::{c_char, c_int, c_void};

/// `struct skynet_context`, which is opaque.
#[repr(C)]
pub struct RawContext([u8; 0]);

/// A service's message handler. It returns non-zero to keep the message's buffer.
pub type Callback = unsafe extern "C" fn(
    context: *mut RawContext,
    user_data: *mut c_void,
    kind: c_int,
    session: c_int,
    source: u32,
    message: *const c_void,
    size: usize,
) -> c_int;

/// Or-ed into a type: the buffer passes to the node.
pub const TAG_DONT_COPY: c_int = 0x10000;
/// Or-ed into a type: use the sender's next session.
pub const TAG_ALLOCATE_SESSION: c_int = 0x20000;

/// The start of a socket event's body. Text, if any, follows it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SocketMessage {
    pub kind: c_int,
    pub id: c_int,
    pub number: c_int,
    pub buffer: *mut c_char,
}

#[repr(C)]
pub struct SendBuffer {
    pub id: c_int,
    pub kind: c_int,
    pub buffer: *const c_void,
    pub size: usize,
}

/// A [`SendBuffer`] whose `malloc` block passes to the node.
pub const BUFFER_OWNED: c_int = 0;
/// A [`SendBuffer`] that is only lent for the call.
pub const BUFFER_BORROWED: c_int = 2;

#[repr(C)]
pub struct SocketInfo {
    pub id: c_int,
    pub kind: c_int,
    pub owner: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub last_read: u64,
    pub last_write: u64,
    pub bytes_queued: i64,
    pub reading: u8,
    pub writing: u8,
    pub name: [u8; 128],
    pub next: *mut SocketInfo,
}

// Compiled modules depend on these sizes.
#[cfg(target_pointer_width = "64")]
const _: () =
    assert!(size_of::<SocketMessage>() == 24 && size_of::<SendBuffer>() == 24 && size_of::<SocketInfo>() == 200);

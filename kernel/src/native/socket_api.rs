//! The exported functions for sockets. `skyloom.h` states their contracts, and each is as safe as its caller's keeping
//! to them.

use std::ffi::{c_char, c_int};
use std::{io, ptr, slice};

use skyloom_module::abi::{BUFFER_BORROWED, BUFFER_OWNED, RawContext, SendBuffer, SocketInfo, SocketMessage};

use super::{bytes_of, duplicate, node, service_of};
use crate::socket::{Data, EventKind, Info, Priority, SocketId, UdpAddress, format_address};
use crate::{Body, Handle};

const FAILED: c_int = -1;

/// # Safety
/// `context` is the caller's own.
unsafe fn owner_of(context: *mut RawContext) -> Handle {
    // SAFETY: as the caller promises.
    unsafe { service_of(context) }.map_or(Handle::NOBODY, |service| service.handle())
}

/// Defines a function that opens a socket on a host and a port, and gives its id.
macro_rules! opener {
    ($name:ident($owner:ident, $host:ident, $port:ident $(, $extra:ident)?) $open:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(context: *mut RawContext, host: *const c_char, port: c_int $(, $extra: c_int)?) -> c_int {
            // SAFETY: the caller gives its own context, and a C string or NULL.
            let ($owner, host) = unsafe { (owner_of(context), bytes_of(host)) };
            let (Ok($host), Ok($port)) = (str::from_utf8(host), u16::try_from(port)) else { return FAILED };
            let opened: io::Result<SocketId> = $open;
            opened.map_or(FAILED, |id| id.0)
        }
    };
}

opener!(skynet_socket_listen(owner, host, port, backlog) node().socket_listen(owner, host, port, backlog));
opener!(skynet_socket_connect(owner, host, port) Ok(node().socket_connect(owner, host, port)));
opener!(skynet_socket_udp(owner, host, port) node().socket_udp(owner, host, port));
opener!(skynet_socket_udp_dial(owner, host, port) node().socket_udp_dial(owner, host, port));
opener!(skynet_socket_udp_listen(owner, host, port) match port {
    0 => Err(io::ErrorKind::InvalidInput.into()),
    _ => node().socket_udp(owner, host, port),
});

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_socket_bind(context: *mut RawContext, descriptor: c_int) -> c_int {
    // SAFETY: the caller gives its own context.
    let owner = unsafe { owner_of(context) };
    duplicate(descriptor).and_then(|copy| node().socket_adopt(owner, copy)).map_or(FAILED, |id| id.0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_socket_start(context: *mut RawContext, id: c_int) {
    // SAFETY: the caller gives its own context.
    node().socket_start(unsafe { owner_of(context) }, SocketId(id));
}

#[unsafe(no_mangle)]
extern "C" fn skynet_socket_pause(_: *mut RawContext, id: c_int) {
    node().socket_pause(SocketId(id), None);
}

#[unsafe(no_mangle)]
extern "C" fn skynet_socket_close(_: *mut RawContext, id: c_int) {
    node().socket_close(SocketId(id));
}

#[unsafe(no_mangle)]
extern "C" fn skynet_socket_shutdown(_: *mut RawContext, id: c_int) {
    node().socket_shutdown(SocketId(id));
}

#[unsafe(no_mangle)]
extern "C" fn skynet_socket_nodelay(_: *mut RawContext, id: c_int) {
    node().socket_nodelay(SocketId(id));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_socket_udp_connect(
    _: *mut RawContext,
    id: c_int,
    host: *const c_char,
    port: c_int,
) -> c_int {
    // SAFETY: the caller gives a C string.
    let host = unsafe { bytes_of(host) };
    let (Ok(host), Ok(port)) = (str::from_utf8(host), u16::try_from(port)) else { return FAILED };
    node().socket_udp_connect(SocketId(id), host, port).map_or(FAILED, |()| 0)
}

/// # Safety
/// The buffer is what its kind says.
unsafe fn send(buffer: &SendBuffer, write: impl FnOnce(SocketId, Data) -> bool) -> c_int {
    // SAFETY: as the caller promises.
    let data = unsafe {
        match buffer.kind {
            BUFFER_OWNED => Data::Owned(Body::from_raw(buffer.buffer.cast_mut(), buffer.size)),
            BUFFER_BORROWED if buffer.size == 0 => Data::Borrowed(b""),
            BUFFER_BORROWED => Data::Borrowed(slice::from_raw_parts(buffer.buffer.cast(), buffer.size)),
            _ => return FAILED,
        }
    };
    if write(SocketId(buffer.id), data) { 0 } else { FAILED }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_socket_sendbuffer(_: *mut RawContext, buffer: &SendBuffer) -> c_int {
    // SAFETY: the caller fills in the buffer truthfully.
    unsafe { send(buffer, |id, data| node().socket_write(id, data, Priority::Normal)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_socket_sendbuffer_lowpriority(_: *mut RawContext, buffer: &SendBuffer) -> c_int {
    // SAFETY: the caller fills in the buffer truthfully.
    unsafe { send(buffer, |id, data| node().socket_write(id, data, Priority::Low)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_socket_udp_sendbuffer(
    _: *mut RawContext,
    address: *const u8,
    buffer: &SendBuffer,
) -> c_int {
    // SAFETY: the address is as long as its first byte says, and the caller fills in the buffer truthfully.
    unsafe {
        let to = UdpAddress::size(*address).and_then(|size| UdpAddress::decode(slice::from_raw_parts(address, size)));
        send(buffer, |id, data| to.is_some_and(|to| node().socket_send_to(id, data, to)))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skynet_socket_udp_address(event: &SocketMessage, size: &mut c_int) -> *const c_char {
    if event.kind != EventKind::Udp as c_int {
        return ptr::null();
    }
    // SAFETY: in a UDP event the address follows the datagram.
    unsafe {
        let address = event.buffer.add(event.number as usize);
        *size = UdpAddress::size(*address.cast()).unwrap_or(0) as c_int;
        address
    }
}

#[unsafe(no_mangle)]
extern "C" fn skynet_socket_info() -> *mut SocketInfo {
    node().socket_info().into_iter().rev().fold(ptr::null_mut(), |next, info: Info| {
        let mut name = [0; 128];
        let text = info.address.map(format_address).unwrap_or_default();
        name[..text.len()].copy_from_slice(text.as_bytes());
        Box::into_raw(Box::new(SocketInfo {
            id: info.id.0,
            kind: info.role as c_int,
            owner: info.owner.0.into(),
            bytes_read: info.read.total,
            bytes_written: info.written.total,
            last_read: info.read.last_tick,
            last_write: info.written.last_tick,
            bytes_queued: info.queued as i64,
            reading: info.reading.into(),
            writing: (info.queued > 0).into(),
            name,
            next,
        }))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn socket_info_release(mut list: *mut SocketInfo) {
    while !list.is_null() {
        // SAFETY: the list came from `skynet_socket_info`, and is released once.
        list = unsafe { Box::from_raw(list) }.next;
    }
}

//! Opening, closing and writing.

use std::io::{self, Write};

use skyloom_kernel::native;
use skyloom_kernel::socket::{Data, Priority, SocketId};
use skyloom_lua::{Stack, Type};

use super::address::{check_endpoint, check_udp_address};

/// Linux lowers it to `net.core.somaxconn`.
const DEFAULT_BACKLOG: i32 = 4096;

fn check_id(stack: Stack) -> SocketId {
    SocketId(stack.check_fits(1))
}

/// Raises `what`, the endpoint and the cause if `outcome` is an error.
fn expect<T>(stack: Stack, what: &str, (host, port): (&str, u16), outcome: io::Result<T>) -> T {
    outcome.unwrap_or_else(|error| stack.raise_with(move |out| _ = write!(out, "{what}: {host}:{port}: {error}")))
}

pub fn listen(stack: Stack) -> i32 {
    let (service, (host, port)) = (stack.service(), check_endpoint(stack, 1));
    let backlog = stack.optional(3, Stack::check_fits).unwrap_or(DEFAULT_BACKLOG);
    let outcome = service.node().socket_listen(service.handle(), host, port, backlog);
    stack.push(expect(stack, "Listen error", (host, port), outcome).0)
}

pub fn connect(stack: Stack) -> i32 {
    let (service, (host, port)) = (stack.service(), check_endpoint(stack, 1));
    if port == 0 {
        stack.bad_argument(1, c"cannot connect to port 0");
    }
    stack.push(service.node().socket_connect(service.handle(), host, port).0)
}

pub fn adopt(stack: Stack) -> i32 {
    let (service, descriptor) = (stack.service(), stack.check_fits(1));
    match native::duplicate(descriptor).and_then(|copy| service.node().socket_adopt(service.handle(), copy)) {
        Ok(id) => stack.push(id.0),
        Err(error) => stack.raise_with(move |out| _ = write!(out, "cannot bind descriptor {descriptor}: {error}")),
    }
}

pub fn udp(stack: Stack) -> i32 {
    let service = stack.service();
    let (host, port) = if stack.is_true(1) || stack.is_true(2) { check_endpoint(stack, 1) } else { ("", 0) };
    stack.push(expect(stack, "UDP error", (host, port), service.node().socket_udp(service.handle(), host, port)).0)
}

pub fn udp_dial(stack: Stack) -> i32 {
    let (service, (host, port)) = (stack.service(), check_endpoint(stack, 1));
    stack.push(expect(stack, "UDP error", (host, port), service.node().socket_udp_dial(service.handle(), host, port)).0)
}

pub fn udp_connect(stack: Stack) -> i32 {
    let (id, (host, port)) = (check_id(stack), check_endpoint(stack, 2));
    expect(stack, "UDP error", (host, port), stack.service().node().socket_udp_connect(id, host, port));
    0
}

pub fn start(stack: Stack) -> i32 {
    stack.service().node().socket_start(stack.service().handle(), check_id(stack));
    0
}

pub fn pause(stack: Stack) -> i32 {
    let service = stack.service();
    service.node().socket_pause(check_id(stack), stack.is_true(2).then(|| service.handle()));
    0
}

pub fn close(stack: Stack) -> i32 {
    stack.service().node().socket_close(check_id(stack));
    0
}

pub fn shutdown(stack: Stack) -> i32 {
    stack.service().node().socket_shutdown(check_id(stack));
    0
}

pub fn nodelay(stack: Stack) -> i32 {
    stack.service().node().socket_nodelay(check_id(stack));
    0
}

pub fn send(stack: Stack) -> i32 {
    stack.push(stack.service().node().socket_write(check_id(stack), take_data(stack, 2), Priority::Normal))
}

pub fn send_low(stack: Stack) -> i32 {
    stack.push(stack.service().node().socket_write(check_id(stack), take_data(stack, 2), Priority::Low))
}

pub fn udp_send(stack: Stack) -> i32 {
    let (id, to) = (check_id(stack), check_udp_address(stack, 2));
    stack.push(stack.service().node().socket_send_to(id, take_data(stack, 3), to))
}

/// A string, a list of strings, or a pointer and a size.
#[inline]
fn take_data<'a>(stack: Stack, index: i32) -> Data<'a> {
    match stack.type_of(index) {
        Type::Pointer => Data::Owned(stack.take_buffer(index)),
        Type::Userdata => Data::Borrowed(stack.check_buffer(index)),
        Type::Table => Data::Borrowed(join(stack, index)),
        _ => Data::Borrowed(stack.check_bytes(index)),
    }
}

/// Pushes the items of a list as one string, and gives that.
fn join<'a>(stack: Stack, index: i32) -> &'a [u8] {
    let first = stack.top() + 1;
    for position in 1.. {
        if !stack.reserve(3) {
            stack.bad_argument(index, c"too many pieces");
        }
        match stack.push_item(index, position) {
            Type::Nil => break,
            Type::String | Type::Number => _ = stack.check_bytes(-1),
            _ => stack.bad_argument(index, c"expected a list of strings"),
        }
    }
    stack.push_with(|out| {
        (first..stack.top()).filter_map(|piece| stack.bytes(piece)).for_each(|piece| out.extend_from_slice(piece))
    });
    stack.check_bytes(-1)
}

//! Events and statistics, as Lua values.

use std::ffi::c_void;

use skyloom_kernel::socket::{EventKind, Info, Role, UdpAddress, format_address};
use skyloom_lua::{Object, Stack};

/// Gives the kind, the id, the number, the data or the text, and for a datagram its sender.
pub fn unpack(stack: Stack) -> i32 {
    let (head, text) = stack.check_socket_event(1);
    let (data, numbers) = (head.buffer.cast::<c_void>(), (head.kind, head.id, head.number));
    if data.is_null() {
        return stack.push((numbers, text));
    }
    if head.kind != EventKind::Udp as i32 {
        return stack.push((numbers, data));
    }
    let after_datagram = |size: usize| {
        let datagram = usize::try_from(head.number).ok()?;
        Some(&stack.view_block(data, datagram + size)?[datagram..])
    };
    let sender = after_datagram(1).and_then(|family| after_datagram(UdpAddress::size(family[0])?));
    stack.push((numbers, data, sender))
}

pub fn header(stack: Stack) -> i32 {
    let bytes = stack.check_bytes(1);
    if !(1..=4).contains(&bytes.len()) {
        stack.bad_argument(1, c"expected 1 to 4 bytes");
    }
    stack.push(bytes.iter().fold(0, |value, &byte| value << 8 | i64::from(byte)))
}

/// Lua owns the rows while they are being converted, so that a memory error leaks nothing.
#[derive(Default)]
struct Rows(Vec<Info>);

impl Object for Rows {
    const NAME: &'static std::ffi::CStr = c"socket rows";
}

pub fn info(stack: Stack) -> i32 {
    stack.push_object::<Rows>();
    let rows = stack.check_object::<Rows>(-1);
    rows.with(|rows| rows.0 = stack.service().node().socket_info());
    stack.push_table(0, 0);
    for (row, position) in (0..).map_while(|index| rows.with(|rows| rows.0.get(index).cloned())).zip(1..) {
        push_row(stack, &row);
        stack.pop_into_item(-2, position);
    }
    1
}

fn push_row(stack: Stack, row: &Info) {
    stack.push_table(0, 11);
    stack.set_field(c"id", row.id.0);
    stack.set_field(c"address", row.owner);
    stack.set_field(c"rtime", row.read.last_tick);
    let role = match row.role {
        Role::Listener => "LISTEN",
        Role::Tcp => "TCP",
        Role::Udp => "UDP",
        Role::Adopted => "BIND",
        Role::Closing => "CLOSING",
    };
    stack.set_field(c"type", role);
    if row.role == Role::Listener {
        stack.set_field(c"sock", row.address.map(format_address));
        return stack.set_field(c"accept", row.read.total);
    }
    stack.set_field(c"peer", row.address.map(format_address));
    stack.set_field(c"read", row.read.total);
    stack.set_field(c"write", row.written.total);
    stack.set_field(c"wtime", row.written.last_tick);
    stack.set_field(c"wbuffer", row.queued);
    stack.set_field(c"reading", row.reading);
    stack.set_field(c"writing", row.queued > 0);
}

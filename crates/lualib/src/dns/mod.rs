//! The packets of `skynet.dns`. Sockets, retries and the cache are in `lualib/skynet/dns.lua`.

pub mod fuzzing;
mod packet;

use std::net::IpAddr;

use skyloom_lua::{Library, Stack, entry};

use crate::sources;
use packet::{Family, Reply};

pub static LIBRARIES: &[&Library] = &[&DNS];

static DNS: Library = Library {
    name: c"skyloom.private.dns",
    functions: &[(c"ip_version", entry(ip_version)), (c"query", entry(query)), (c"reply", entry(reply))],
};

fn ip_version(stack: Stack) -> i32 {
    let ip = str::from_utf8(stack.check_bytes(1)).ok().and_then(|text| text.parse::<IpAddr>().ok());
    stack.push(ip.map(|ip| if ip.is_ipv4() { 4 } else { 6 }))
}

fn query(stack: Stack) -> i32 {
    let family = if stack.is_true(2) { Family::V6 } else { Family::V4 };
    // Whoever can guess the id can forge the reply.
    let id = u16::from_le_bytes(sources::random(stack));
    stack.push(packet::query(id, stack.check_bytes(1), family))
}

fn reply(stack: Stack) -> i32 {
    let Some(reply) = Reply::read(stack.check_bytes(1), stack.check_bytes(2)) else { return 0 };
    stack.push_table(0, 3);
    for (ip, position) in reply.addresses().zip(1..) {
        stack.push(spelled_out(ip));
        stack.pop_into_item(-2, position);
    }
    stack.set_field(c"ttl", i64::from(reply.ttl));
    stack.set_field(c"code", i32::from(reply.code));
    stack.set_field(c"truncated", reply.truncated);
    1
}

/// Games get all eight groups of an IPv6 address, with no `::`.
fn spelled_out(ip: IpAddr) -> String {
    match ip {
        IpAddr::V4(ip) => ip.to_string(),
        IpAddr::V6(ip) => ip.segments().map(|group| format!("{group:x}")).join(":"),
    }
}

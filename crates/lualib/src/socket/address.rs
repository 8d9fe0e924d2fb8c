//! Hosts and ports, as Lua code gives and gets them.

use std::io::Write;
use std::net::SocketAddr;

use skyloom_kernel::socket::{self, UdpAddress};
use skyloom_lua::Stack;

/// A host at `index` and a port after it, or `"host:port"` or `"[v6]:port"` alone.
pub fn check_endpoint<'a>(stack: Stack, index: i32) -> (&'a str, u16) {
    let host = stack.optional(index, Stack::check_str).unwrap_or_default();
    match stack.optional(index + 1, Stack::check_fits) {
        Some(port) => (host, port),
        None => {
            split(host).unwrap_or_else(|| stack.bad_argument(index, c"expected a port, or an address as host:port"))
        }
    }
}

fn split(address: &str) -> Option<(&str, u16)> {
    let (host, port) = address.rsplit_once(':')?;
    let host = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.strip_suffix(']')?,
        None => host,
    };
    Some((host, port.parse().ok()?))
}

pub fn check_udp_address(stack: Stack, index: i32) -> SocketAddr {
    UdpAddress::decode(stack.check_bytes(index)).unwrap_or_else(|| stack.bad_argument(index, c"not a UDP address"))
}

pub fn udp_address(stack: Stack) -> i32 {
    let address = check_udp_address(stack, 1);
    stack.push((address.ip().to_string(), i32::from(address.port())))
}

pub fn resolve(stack: Stack) -> i32 {
    const MAX_ADDRESSES: usize = 32;
    let host = stack.check_str(1);
    // An array has no destructor, so it may be held while Lua allocates.
    let found = socket::resolve(host, 0).map(|found| std::array::from_fn(|index| found.get(index).map(SocketAddr::ip)));
    let found: [_; MAX_ADDRESSES] = match found {
        Ok(found) => found,
        Err(error) => stack.raise_with(move |out| _ = write!(out, "cannot resolve {host}: {error}")),
    };
    stack.push_table(0, 0);
    for (ip, position) in found.into_iter().flatten().zip(1..) {
        stack.push(ip.to_string());
        stack.pop_into_item(-2, position);
    }
    1
}

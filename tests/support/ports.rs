//! Ports on loopback for a process that must be told which to listen on.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use socket2::{Domain, Socket, Type};

use super::listener::close;

/// They are below those that the system gives to other sockets.
const FREE_PORTS: Range<u32> = 10_000..32_768;

/// A TCP port that the OS gives nobody else for as long as this process lives, so that a server can leave it and come
/// back. A connection that is never closed holds it, which does not hinder a listener with `SO_REUSEADDR`.
pub fn reserved_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::mem::forget((TcpStream::connect(address).unwrap(), listener.accept().unwrap()));
    close(listener);
    address.port()
}

/// A port that nothing in this process takes before its user binds it. Unlike a reserved one, it costs no descriptors.
pub fn free_port() -> u16 {
    free_ports(1)
}

/// The first of so many free ports in a row.
pub fn free_ports(count: u16) -> u16 {
    // Test programs that run side by side begin far apart.
    static TURN: LazyLock<AtomicU32> = LazyLock::new(|| AtomicU32::new(fastrand::u32(FREE_PORTS)));
    let firsts = FREE_PORTS.len() - usize::from(count);
    let next = || (FREE_PORTS.start + TURN.fetch_add(count.into(), Relaxed) % firsts as u32) as u16;
    std::iter::repeat_with(next).take(firsts).find(|&first| (first..first + count).all(is_free)).expect("a free port")
}

/// It does not listen, so a copy of its socket in a child that is just being started hinders nobody.
fn is_free(port: u16) -> bool {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.set_reuse_address(true).unwrap();
    socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into()).is_ok()
}

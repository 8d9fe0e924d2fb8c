//! Network addresses, as services spell them.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::ops::Deref;

/// `ip:port`, with no brackets around an IPv6 address, which is how games parse it.
pub fn format_address(address: SocketAddr) -> String {
    format!("{}:{}", address.ip(), address.port())
}

/// The addresses of `host`, of which there is at least one. An empty host is every IPv4 interface. This waits for the
/// system's resolver unless the host is an IP address.
pub fn resolve(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    if let Some(address) = literal(host, port) {
        return Ok(vec![address]);
    }
    let addresses: Vec<_> = (host, port).to_socket_addrs()?.collect();
    if addresses.is_empty() { Err(io::Error::other(format!("{host} has no address"))) } else { Ok(addresses) }
}

pub(super) fn literal(host: &str, port: u16) -> Option<SocketAddr> {
    let ip = if host.is_empty() { Ipv4Addr::UNSPECIFIED.into() } else { host.parse().ok()? };
    Some(SocketAddr::new(ip, port))
}

/// The sender of a datagram in its compact form: 1 or 2 for the family, then the port and the IP in network order.
#[derive(Clone, Copy)]
pub struct UdpAddress([u8; 19]);

impl UdpAddress {
    /// The length of the form that starts with `family`.
    pub fn size(family: u8) -> Option<usize> {
        [(1, 7), (2, 19)].into_iter().find_map(|(known, size)| (known == family).then_some(size))
    }

    /// Reads the compact form.
    pub fn decode(bytes: &[u8]) -> Option<SocketAddr> {
        let (&[family, port @ ..], ip) = bytes.split_first_chunk::<3>()?;
        let ip = match family {
            1 => IpAddr::from(<[u8; 4]>::try_from(ip).ok()?),
            2 => IpAddr::from(<[u8; 16]>::try_from(ip).ok()?),
            _ => return None,
        };
        Some(SocketAddr::new(ip, u16::from_be_bytes(port)))
    }

    pub(super) fn encode(address: SocketAddr) -> UdpAddress {
        let mut bytes = [0; 19];
        bytes[0] = if address.is_ipv4() { 1 } else { 2 };
        bytes[1..3].copy_from_slice(&address.port().to_be_bytes());
        match address.ip() {
            IpAddr::V4(ip) => bytes[3..7].copy_from_slice(&ip.octets()),
            IpAddr::V6(ip) => bytes[3..].copy_from_slice(&ip.octets()),
        }
        UdpAddress(bytes)
    }
}

impl Deref for UdpAddress {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[..Self::size(self.0[0]).unwrap_or(0)]
    }
}

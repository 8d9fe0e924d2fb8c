//! Connections to ports on loopback.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use super::PATIENCE;

/// A read from it fails when patience runs out.
pub fn connect(port: u16) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    Ok(stream)
}

/// Sends a request such as `GET /health`, and gives the status and the body if it is answered.
pub fn http(port: u16, request: &str, body: &str) -> Option<(u16, String)> {
    http_with_fields(port, request, "", body)
}

/// Each field ends with `\r\n`.
pub fn http_with_fields(port: u16, request: &str, fields: &str, body: &str) -> Option<(u16, String)> {
    let (mut stream, length) = (connect(port).ok()?, body.len());
    let text = format!("{request} HTTP/1.0\r\nHost: 127.0.0.1\r\n{fields}Content-Length: {length}\r\n\r\n{body}");
    stream.write_all(text.as_bytes()).ok()?;
    let mut response = String::new();
    stream.read_to_string(&mut response).ok()?;
    let (head, body) = response.split_once("\r\n\r\n")?;
    Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned()))
}

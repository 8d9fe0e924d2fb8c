//! The lines that cross the socket. They are private: both ends must be the same version of Skyloom.

use std::fmt::Display;
use std::io::{self, ErrorKind, Read, Write};
use std::mem::MaybeUninit;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use socket2::SockRef;

use crate::deadline::Deadline;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct Envelope {
    version: String,
    /// Its name if it has no fields, or else an object that holds them under its name.
    request: Value,
}

pub fn request(name: &str, fields: &impl Serialize) -> Result<Vec<u8>, String> {
    let line = serde_json::to_value(fields).and_then(|fields| {
        let request = if fields.is_null() { name.into() } else { Value::from_iter([(name, fields)]) };
        line_of(&Envelope { version: VERSION.into(), request })
    });
    line.map_err(|error| format!("cannot send the request: {error}"))
}

/// Gives its name and its fields.
pub fn parse_request(line: &[u8]) -> Result<(String, Value), String> {
    let Envelope { version, request } = serde_json::from_slice(line).map_err(malformed)?;
    if version != VERSION {
        return Err(format!("the node is Skyloom {VERSION} and this command is {version}; use the node's own binary"));
    }
    let named = match request {
        Value::String(name) => Some((name, Value::Null)),
        Value::Object(entries) if entries.len() == 1 => entries.into_iter().next(),
        _ => None,
    };
    named.ok_or_else(|| malformed("it must have one name"))
}

pub fn malformed(problem: impl Display) -> String {
    format!("the request is malformed: {problem}")
}

pub fn reply<T: Serialize>(outcome: Result<T, String>) -> Vec<u8> {
    line_of(&outcome).unwrap_or_else(|error| refusal(format!("cannot send the reply: {error}")))
}

pub fn refusal(reason: String) -> Vec<u8> {
    line_of(&Err::<(), _>(reason)).expect("a string is always JSON")
}

fn line_of(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

/// `patience` is for the whole line.
pub fn read_line(stream: &UnixStream, max_bytes: usize, patience: Duration) -> Result<Vec<u8>, String> {
    let (mut stream, mut line, mut buffer) = (Deadline::new(stream, patience), Vec::new(), vec![0; 64 << 10]);
    loop {
        let piece = match stream.read(&mut buffer) {
            Ok(0) => return Err("the connection closed before its end".into()),
            Ok(count) => &buffer[..count],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                return Err(format!("it did not come within {} s", patience.as_secs()));
            }
            Err(error) => return Err(error.to_string()),
        };
        let end = piece.iter().position(|&byte| byte == b'\n');
        line.extend_from_slice(&piece[..end.unwrap_or(piece.len())]);
        if line.len() > max_bytes {
            return Err(format!("it is over {} MiB", max_bytes >> 20));
        }
        if end.is_some() {
            return Ok(line);
        }
    }
}

pub fn write_line(stream: &UnixStream, line: &[u8], patience: Duration) -> io::Result<()> {
    Deadline::new(stream, patience).write_all(line)
}

/// Whether the peer has gone, or has closed its sending half. It does not wait.
pub fn has_hung_up(stream: &UnixStream) -> bool {
    let received = SockRef::from(stream).recv_with_flags(&mut [MaybeUninit::uninit()], libc::MSG_DONTWAIT);
    received.map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |count| count == 0)
}

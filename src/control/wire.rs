//! The lines that cross the socket. They are private: both ends must be the same version of Skyloom.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::mem::MaybeUninit;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use socket2::SockRef;

use super::Request;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Which node this is.
#[derive(Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    /// Where it was started.
    pub folder: OsString,
}

#[derive(Serialize, Deserialize)]
struct Envelope<R> {
    version: String,
    request: R,
}

pub fn request(request: &Request) -> Result<Vec<u8>, String> {
    line_of(&Envelope { version: VERSION.into(), request }).map_err(|error| format!("cannot send the request: {error}"))
}

pub fn parse_request(line: &[u8]) -> Result<Request, String> {
    let malformed = |error| format!("the request is malformed: {error}");
    let Envelope::<serde_json::Value> { version, request } = serde_json::from_slice(line).map_err(malformed)?;
    if version != VERSION {
        return Err(format!("the node is Skyloom {VERSION} and this command is {version}; use the node's own binary"));
    }
    serde_json::from_value(request).map_err(malformed)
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

/// `patience` is for the whole line, so that a peer gains nothing by sending it slowly.
pub fn read_line(mut stream: &UnixStream, max_bytes: usize, patience: Duration) -> Result<Vec<u8>, String> {
    let deadline = Instant::now() + patience;
    let (mut line, mut buffer) = (Vec::new(), vec![0; 64 << 10]);
    loop {
        let read =
            time_left(deadline).and_then(|left| stream.set_read_timeout(left)).and_then(|()| stream.read(&mut buffer));
        let piece = match read {
            Ok(0) => return Err("the connection closed before its end".into()),
            Ok(count) => &buffer[..count],
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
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

pub fn write_line(mut stream: &UnixStream, mut line: &[u8], patience: Duration) -> io::Result<()> {
    let deadline = Instant::now() + patience;
    while !line.is_empty() {
        stream.set_write_timeout(time_left(deadline)?)?;
        // The system starts the timeout afresh for each of its own buffers, so it gets little at a time.
        match stream.write(&line[..line.len().min(32 << 10)]) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            written => line = &line[written?..],
        }
    }
    Ok(())
}

/// Whether the peer has gone, or has closed its sending half. It does not wait.
pub fn has_hung_up(stream: &UnixStream) -> bool {
    let received = SockRef::from(stream).recv_with_flags(&mut [MaybeUninit::uninit()], libc::MSG_DONTWAIT);
    received.map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |count| count == 0)
}

fn time_left(deadline: Instant) -> io::Result<Option<Duration>> {
    let left = deadline.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(Some(left)) }
}

/// One line of a node's text, with whatever could steer a terminal or reorder the line written as an escape.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push_str("  "),
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.extend(character.escape_default());
            }
            _ => shown.push(character),
        }
    }
    shown
}

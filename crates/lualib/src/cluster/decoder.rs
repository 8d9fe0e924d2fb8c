//! From a connection's bytes to whole requests or responses.

use super::frame::{Heading, Request, Response};
use super::parts::{Parts, Refusal};

/// An emptied buffer keeps this much room, and frees more.
pub const KEPT_CAPACITY: usize = 256 << 10;

/// What a calling node has sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::large_enum_variant, reason = "a box would have a destructor")]
pub enum Asked {
    Request(Heading),
    Trace,
    Refused(u32, Refusal),
    Malformed,
}

/// What a called node has sent, with its session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answered {
    Success(u32),
    Failure(u32),
    Refused(u32, Refusal),
    Malformed,
}

#[derive(Default)]
struct Frames {
    bytes: Vec<u8>,
    /// How many of `bytes` have been read.
    start: usize,
}

impl Frames {
    fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.start));
        self.bytes.shrink_to(KEPT_CAPACITY);
        self.bytes.extend_from_slice(bytes);
    }

    fn pop(&mut self) -> Option<&[u8]> {
        let (size, rest) = self.bytes[self.start..].split_first_chunk()?;
        let body = rest.get(..u16::from_be_bytes(*size).into())?;
        self.start += size.len() + body.len();
        Some(body)
    }
}

/// One direction of a connection. The `next` methods put a message's bytes in `payload`, which must be empty.
pub struct Decoder {
    frames: Frames,
    requests: Parts<Heading>,
    results: Parts<()>,
}

impl Decoder {
    /// `limit` bounds a message that comes in parts, and also all unfinished ones together.
    pub fn new(limit: usize) -> Decoder {
        Decoder { frames: Frames::default(), requests: Parts::new(limit), results: Parts::new(limit) }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.frames.push(bytes);
    }

    /// How many bytes the unfinished messages have.
    pub fn held(&self) -> usize {
        self.requests.held() + self.results.held()
    }

    pub fn next_request(&mut self, payload: &mut Vec<u8>) -> Option<Asked> {
        loop {
            match Request::parse(self.frames.pop()?) {
                None => return Some(Asked::Malformed),
                Some(Request::Whole(heading, bytes)) => {
                    payload.extend_from_slice(bytes);
                    return Some(Asked::Request(heading));
                }
                Some(Request::Trace(tag)) => {
                    payload.extend_from_slice(tag);
                    return Some(Asked::Trace);
                }
                Some(Request::Start(heading, total)) => self.requests.start(heading.session, heading, total),
                Some(Request::Part(part)) => match self.requests.add(&part) {
                    None => {}
                    Some(Err(refusal)) => return Some(Asked::Refused(part.session, refusal)),
                    Some(Ok((heading, bytes))) => {
                        *payload = bytes;
                        return Some(Asked::Request(heading));
                    }
                },
            }
        }
    }

    pub fn next_response(&mut self, payload: &mut Vec<u8>) -> Option<Answered> {
        loop {
            match Response::parse(self.frames.pop()?) {
                None => return Some(Answered::Malformed),
                Some(Response::Whole { session, is_success, bytes }) => {
                    payload.extend_from_slice(bytes);
                    return Some(if is_success { Answered::Success(session) } else { Answered::Failure(session) });
                }
                Some(Response::Start { session, total }) => self.results.start(session, (), total),
                Some(Response::Part(part)) => match self.results.add(&part) {
                    None => {}
                    Some(Err(refusal)) => return Some(Answered::Refused(part.session, refusal)),
                    Some(Ok(((), bytes))) => {
                        *payload = bytes;
                        return Some(Answered::Success(part.session));
                    }
                },
            }
        }
    }
}

//! One end of a connection, for Lua: what has come in, and what waits to go out in one write.

use std::ffi::CStr;

use skyloom_kernel::socket::{Data, Priority, SocketId};
use skyloom_lua::{Object, Stack};
use skyloom_module::pack::{self, Token};

use super::decoder::{Answered, Asked, Decoder, KEPT_CAPACITY};
use super::frame::{self, Heading, Name, Target};
use super::parts::Refusal;

/// More output than this does not wait for a flush.
const FULL_BATCH: usize = 64 << 10;

struct Link {
    socket: SocketId,
    input: Decoder,
    output: Vec<u8>,
}

impl Default for Link {
    fn default() -> Link {
        Link { socket: SocketId(0), input: Decoder::new(0), output: Vec::new() }
    }
}

impl Object for Link {
    const NAME: &'static CStr = c"cluster link";
}

impl Link {
    fn flush(&mut self, stack: Stack) {
        // A socket that refuses has ended, and its owner hears of that as an event.
        stack.service().node().socket_write(self.socket, Data::Borrowed(&self.output), Priority::Normal);
        self.output.clear();
        self.output.shrink_to(KEPT_CAPACITY);
    }
}

pub fn new(stack: Stack) -> i32 {
    let (socket, limit) = (SocketId(stack.check_fits(1)), stack.check_fits(2));
    stack.push_object::<Link>();
    stack.check_object::<Link>(-1).with(|link| (link.socket, link.input) = (socket, Decoder::new(limit)));
    1
}

// ---- Reading ----

pub fn feed(stack: Stack) -> i32 {
    let link = stack.check_object::<Link>(1);
    let block = stack.take_buffer(2);
    link.with(|link| link.input.push(&block));
    0
}

/// Pushes the next message's payload, and gives the rest of it.
fn next<T>(stack: Stack, decode: impl FnOnce(&mut Decoder, &mut Vec<u8>) -> Option<T>) -> Option<T> {
    let (link, mut message) = (stack.check_object::<Link>(1), None);
    stack.push_with(|payload| message = link.with(|link| decode(&mut link.input, payload)));
    message
}

fn describe(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::Inconsistent => "inconsistent",
        Refusal::TooLarge => "too large",
    }
}

pub fn next_request(stack: Stack) -> i32 {
    let Some(asked) = next(stack, Decoder::next_request) else { return 0 };
    1 + match &asked {
        Asked::Request(Heading { target, session, is_push }) => {
            stack.push((if *is_push { "push" } else { "call" }, i64::from(*session)))
                + match target {
                    Target::Address(address) => stack.push(i64::from(*address)),
                    Target::Name(name) => stack.push(name.as_bytes()),
                }
        }
        Asked::Trace => stack.push("trace"),
        Asked::Refused(session, refusal) => stack.push((describe(*refusal), i64::from(*session))),
        Asked::Malformed => stack.push("malformed"),
    }
}

pub fn next_response(stack: Stack) -> i32 {
    let (what, session) = match next(stack, Decoder::next_response) {
        None => return 0,
        Some(Answered::Success(session)) => ("success", session),
        Some(Answered::Failure(session)) => ("failure", session),
        Some(Answered::Refused(session, refusal)) => (describe(refusal), session),
        Some(Answered::Malformed) => ("malformed", 0),
    };
    1 + stack.push((what, i64::from(session)))
}

// ---- Writing ----

fn write<R>(stack: Stack, encode: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    stack.check_object::<Link>(1).with(|link| {
        let result = encode(&mut link.output);
        if link.output.len() >= FULL_BATCH {
            link.flush(stack);
        }
        result
    })
}

/// A local service's request for a sender: the packed target and time limit, then the payload as it will travel.
fn open_envelope(bytes: &[u8]) -> Option<(Target, Option<i64>, &[u8])> {
    let mut reader = pack::Reader::new(bytes);
    let tokens = [reader.read().ok()?, reader.read().ok()?];
    let target = match tokens[0] {
        Token::Integer(address) => Target::Address(address.try_into().ok()?),
        Token::String(name) => Target::Name(Name::new(name)?),
        _ => return None,
    };
    let ticks = match tokens[1] {
        Token::Integer(ticks) => Some(ticks),
        Token::Nil => None,
        _ => return None,
    };
    let mut envelope = pack::Writer::new();
    tokens.into_iter().try_for_each(|token| envelope.write(token)).ok()?;
    Some((target, ticks, bytes.strip_prefix(envelope.bytes())?))
}

fn check_envelope<'a>(stack: Stack, index: i32) -> (Target, Option<i64>, &'a [u8]) {
    open_envelope(stack.check_buffer(index))
        .unwrap_or_else(|| stack.raise(format_args!("not a request that skynet.cluster has made")))
}

pub fn time_limit(stack: Stack) -> i32 {
    stack.push(check_envelope(stack, 1).1)
}

pub fn write_request(stack: Stack) -> i32 {
    let (target, _, payload) = check_envelope(stack, 4);
    let heading = Heading { target, session: stack.check_fits(2), is_push: !stack.is_true(3) };
    stack.push(write(stack, |out| frame::write_request(out, &heading, payload)))
}

pub fn write_trace(stack: Stack) -> i32 {
    let tag = stack.check_bytes(2);
    write(stack, |out| frame::write_trace(out, tag));
    0
}

pub fn write_response(stack: Stack) -> i32 {
    let (session, bytes) = (stack.check_fits(2), stack.check_buffer(4));
    let encode = if stack.is_true(3) { frame::write_success } else { frame::write_failure };
    write(stack, |out| encode(out, session, bytes));
    0
}

pub fn flush(stack: Stack) -> i32 {
    stack.check_object::<Link>(1).with(|link| link.flush(stack));
    0
}

//! Received messages, as Lua values. Each function gives nothing while it lacks input, and false, a status and the
//! cause for what it refuses.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use httparse::{EMPTY_HEADER, Header, ParserConfig, Request, Response, Status};
use skyloom_lua::{Object, Stack, Type};

use super::chunked::{Decoder, End};
use super::head::{self, Framing};
use super::{Fault, repeated};

/// Skynet's limit is 8 KiB, but it takes a larger head that arrives in one piece.
const MAX_REQUEST_HEAD: usize = 32 << 10;
const MAX_RESPONSE_HEAD: usize = 64 << 10;
const MAX_FIELDS: usize = 256;

fn or_refusal(stack: Stack, parse: impl FnOnce() -> Result<i32, Fault>) -> i32 {
    parse().unwrap_or_else(|fault| stack.push((false, fault.describe())))
}

fn unfolded<'a>(stack: Stack, text: &[u8]) -> &'a [u8] {
    stack.push_with(|out| head::unfold(text, out));
    stack.check_bytes(-1)
}

struct Message<'a> {
    head: &'a [u8],
    rest: &'a [u8],
}

/// Splits the first argument after its head.
fn split<'a>(stack: Stack, limit: usize) -> Result<Option<Message<'a>>, Fault> {
    let input = stack.check_bytes(1);
    Ok(head::find(input, limit)?.map(|head| Message {
        head: if head.folded { unfolded(stack, head.bytes) } else { head.bytes },
        rest: &input[head.bytes.len()..],
    }))
}

fn expect_complete(head: &[u8], outcome: httparse::Result<usize>) -> Result<(), Fault> {
    match outcome {
        Ok(Status::Complete(_)) => Ok(()),
        Ok(Status::Partial) => Err(Fault::StartLine),
        Err(error) => Err(head::blame(head, error)),
    }
}

fn add_fields(stack: Stack, table: i32, fields: &[Header]) {
    for field in fields {
        stack.push_with(|out| out.extend(field.name.bytes().map(|byte| byte.to_ascii_lowercase())));
        repeated::add(stack, table, || stack.push(field.value));
    }
}

/// Pushes what requests and responses both give first: the header, the framing, what follows, and the minor version.
fn push_common(stack: Stack, fields: &[Header], rest: &[u8], version: Option<u8>) -> Result<i32, Fault> {
    let framing = head::framing(fields)?;
    stack.push_table(0, fields.len());
    add_fields(stack, stack.top(), fields);
    match framing {
        Framing::Unstated => stack.push_nil(),
        Framing::Length(length) => stack.push(length),
        Framing::Chunked => stack.push("chunked"),
    };
    Ok(2 + stack.push((rest, version.map(i32::from))))
}

/// `target` replaces the one in the head.
fn push_request(stack: Stack, head: &[u8], rest: &[u8], target: Option<&[u8]>) -> Result<i32, Fault> {
    let mut fields = [const { MaybeUninit::uninit() }; MAX_FIELDS];
    let mut request = Request::new(&mut []);
    expect_complete(head, request.parse_with_uninit_headers(head, &mut fields))?;
    let target = target.or(request.path.map(str::as_bytes));
    Ok(push_common(stack, request.headers, rest, request.version)? + stack.push((request.method, target)))
}

pub fn request(stack: Stack) -> i32 {
    or_refusal(stack, || {
        let Some(Message { head, rest }) = split(stack, MAX_REQUEST_HEAD)? else { return Ok(0) };
        match push_request(stack, head, rest, None) {
            Err(Fault::StartLine) => {
                let target = head::loose_target(head).ok_or(Fault::StartLine)?;
                stack.push_with(|out| *out = [&head[..target.start], b"/", &head[target.end..]].concat());
                push_request(stack, stack.check_bytes(-1), rest, Some(&head[target]))
            }
            outcome => outcome,
        }
    })
}

pub fn response(stack: Stack) -> i32 {
    or_refusal(stack, || {
        let Some(Message { head, rest }) = split(stack, MAX_RESPONSE_HEAD)? else { return Ok(0) };
        let mut fields = [const { MaybeUninit::uninit() }; MAX_FIELDS];
        let (mut response, mut lenient) = (Response::new(&mut []), ParserConfig::default());
        lenient.allow_spaces_after_header_name_in_responses(true);
        lenient.allow_multiple_spaces_in_response_status_delimiters(true);
        expect_complete(head, lenient.parse_response_with_uninit_headers(&mut response, head, &mut fields))?;
        Ok(push_common(stack, response.headers, rest, response.version)? + stack.push(response.code.map(i32::from)))
    })
}

/// Adds header lines, which end with an empty one, to a table.
pub fn fields(stack: Stack) -> i32 {
    stack.check_type(2, Type::Table);
    let (text, mut fields) = (unfolded(stack, stack.check_bytes(1)), [EMPTY_HEADER; MAX_FIELDS]);
    or_refusal(stack, || {
        let Ok(Status::Complete((_, fields))) = httparse::parse_headers(text, &mut fields) else {
            return Err(Fault::Field);
        };
        add_fields(stack, 2, fields);
        Ok(stack.push(true))
    })
}

impl Object for Decoder {
    const NAME: &'static CStr = c"chunk decoder";
}

pub fn dechunker(stack: Stack) -> i32 {
    let limit = stack.check_fits(1);
    stack.push_object::<Decoder>();
    stack.check_object::<Decoder>(-1).with(|decoder| *decoder = Decoder::new(limit));
    1
}

/// Gives data, how much of the input is now consumed, and then true at a chunk's end or the trailer at the body's.
pub fn dechunk(stack: Stack) -> i32 {
    let (decoder, whole, by_chunk) = (stack.check_object::<Decoder>(1), stack.check_bytes(2), stack.is_true(4));
    let mut input = whole.get(stack.check_fits::<usize>(3)..).unwrap_or_default();
    let mut stop = Ok(End::Input);
    stack.push_with(|out| {
        decoder.with(|decoder| {
            stop = decoder.decode(&mut input, out);
            while stop == Ok(End::Chunk) && !by_chunk {
                stop = decoder.decode(&mut input, out);
            }
        })
    });
    stack.push(whole.len() - input.len());
    or_refusal(stack, || {
        Ok(2 + match stop? {
            End::Input => 0,
            End::Chunk => stack.push(true),
            End::Body => stack.push_with(|out| decoder.with(|decoder| out.extend_from_slice(decoder.trailer()))),
        })
    })
}

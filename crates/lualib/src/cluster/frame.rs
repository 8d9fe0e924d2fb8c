//! The frames of the cluster protocol: a big-endian 16-bit length, then a body whose numbers are little-endian.

/// A larger payload travels in parts of this size.
pub const PART_SIZE: usize = 32 << 10;

// The first byte of a request.
const WHOLE: u8 = 0;
const START: u8 = 1;
const PART: u8 = 2;
const LAST_PART: u8 = 3;
const TRACE: u8 = 4;
const PUSH_START: u8 = 0x41;
/// Added to `WHOLE`, `START` or `PUSH_START`.
const BY_NAME: u8 = 0x80;

// The byte after a response's session.
const FAILURE: u8 = 0;
const SUCCESS: u8 = 1;
const RESULT_START: u8 = 2;
const RESULT_PART: u8 = 3;
const RESULT_LAST_PART: u8 = 4;

/// A service's name. It is inline so that it can be held across a Lua call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    size: u8,
    bytes: [u8; 255],
}

impl Name {
    /// Nothing unless `text` has 1 to 255 bytes.
    pub fn new(text: &[u8]) -> Option<Name> {
        let mut name = Name { size: u8::try_from(text.len()).ok().filter(|&size| size > 0)?, bytes: [0; 255] };
        name.bytes[..text.len()].copy_from_slice(text);
        Some(name)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.size.into()]
    }
}

/// Whom a request is for. Address 0 asks for the address of a registered name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::large_enum_variant, reason = "a box would have a destructor")]
pub enum Target {
    Address(u32),
    Name(Name),
}

/// All of a request but its payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading {
    pub target: Target,
    /// Zero for a push that fits one frame, and for nothing else.
    pub session: u32,
    pub is_push: bool,
}

pub struct Part<'a> {
    pub session: u32,
    pub bytes: &'a [u8],
    pub is_last: bool,
}

pub enum Request<'a> {
    Whole(Heading, &'a [u8]),
    Start(Heading, u32),
    Part(Part<'a>),
    Trace(&'a [u8]),
}

pub enum Response<'a> {
    Whole { session: u32, is_success: bool, bytes: &'a [u8] },
    Start { session: u32, total: u32 },
    Part(Part<'a>),
}

fn split_number(bytes: &[u8]) -> Option<(u32, &[u8])> {
    bytes.split_first_chunk().map(|(number, rest)| (u32::from_le_bytes(*number), rest))
}

fn only_number(bytes: &[u8]) -> Option<u32> {
    bytes.try_into().ok().map(u32::from_le_bytes)
}

fn split_target(kind: u8, bytes: &[u8]) -> Option<(Target, &[u8])> {
    if kind & BY_NAME == 0 {
        return split_number(bytes).map(|(address, rest)| (Target::Address(address), rest));
    }
    let (&size, rest) = bytes.split_first()?;
    let (name, rest) = rest.split_at_checked(size.into())?;
    Some((Target::Name(Name::new(name)?), rest))
}

impl Request<'_> {
    pub fn parse(body: &[u8]) -> Option<Request<'_>> {
        let (&kind, rest) = body.split_first()?;
        match kind {
            TRACE => return (rest.len() <= PART_SIZE).then_some(Request::Trace(rest)),
            PART | LAST_PART => {
                let (session, bytes) = split_number(rest)?;
                return Some(Request::Part(Part { session, bytes, is_last: kind == LAST_PART }));
            }
            _ => {}
        }
        let (target, rest) = split_target(kind, rest)?;
        let (session, rest) = split_number(rest)?;
        let heading = |is_push| Heading { target, session, is_push: is_push || session == 0 };
        match kind & !BY_NAME {
            WHOLE => Some(Request::Whole(heading(false), rest)),
            START => Some(Request::Start(heading(false), only_number(rest)?)),
            PUSH_START => Some(Request::Start(heading(true), only_number(rest)?)),
            _ => None,
        }
    }
}

impl Response<'_> {
    pub fn parse(body: &[u8]) -> Option<Response<'_>> {
        let (session, rest) = split_number(body)?;
        let (&kind, bytes) = rest.split_first()?;
        match kind {
            FAILURE | SUCCESS => Some(Response::Whole { session, is_success: kind == SUCCESS, bytes }),
            RESULT_START => Some(Response::Start { session, total: only_number(bytes)? }),
            RESULT_PART | RESULT_LAST_PART => {
                Some(Response::Part(Part { session, bytes, is_last: kind == RESULT_LAST_PART }))
            }
            _ => None,
        }
    }
}

fn write_frame(out: &mut Vec<u8>, pieces: &[&[u8]]) {
    let size: usize = pieces.iter().map(|piece| piece.len()).sum();
    out.extend_from_slice(&u16::try_from(size).expect("a part and a name fit a frame").to_be_bytes());
    pieces.iter().for_each(|piece| out.extend_from_slice(piece));
}

/// Each part of `payload`, and whether it is the last.
fn parts(payload: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    let count = payload.len().div_ceil(PART_SIZE);
    payload.chunks(PART_SIZE).zip(1..).map(move |(part, number)| (part, number == count))
}

fn total(payload: &[u8]) -> [u8; 4] {
    u32::try_from(payload.len()).expect("a message is under 2 GiB").to_le_bytes()
}

fn cut(text: &[u8]) -> &[u8] {
    &text[..text.len().min(PART_SIZE)]
}

/// Writes a request, and tells whether that used the heading's session. A push that fits one frame does not.
pub fn write_request(out: &mut Vec<u8>, heading: &Heading, payload: &[u8]) -> bool {
    let mut write_head = |kind: u8, session: u32, rest: &[u8]| match &heading.target {
        Target::Address(address) => write_frame(out, &[&[kind], &address.to_le_bytes(), &session.to_le_bytes(), rest]),
        Target::Name(name) => {
            write_frame(out, &[&[kind | BY_NAME, name.size], name.as_bytes(), &session.to_le_bytes(), rest]);
        }
    };
    if payload.len() < PART_SIZE {
        write_head(WHOLE, if heading.is_push { 0 } else { heading.session }, payload);
        return !heading.is_push;
    }
    write_head(if heading.is_push { PUSH_START } else { START }, heading.session, &total(payload));
    for (part, is_last) in parts(payload) {
        write_frame(out, &[&[if is_last { LAST_PART } else { PART }], &heading.session.to_le_bytes(), part]);
    }
    true
}

pub fn write_trace(out: &mut Vec<u8>, tag: &[u8]) {
    write_frame(out, &[&[TRACE], cut(tag)]);
}

pub fn write_success(out: &mut Vec<u8>, session: u32, payload: &[u8]) {
    let session = &session.to_le_bytes();
    if payload.len() <= PART_SIZE {
        return write_frame(out, &[session, &[SUCCESS], payload]);
    }
    write_frame(out, &[session, &[RESULT_START], &total(payload)]);
    for (part, is_last) in parts(payload) {
        write_frame(out, &[session, &[if is_last { RESULT_LAST_PART } else { RESULT_PART }], part]);
    }
}

pub fn write_failure(out: &mut Vec<u8>, session: u32, text: &[u8]) {
    write_frame(out, &[&session.to_le_bytes(), &[FAILURE], cut(text)]);
}

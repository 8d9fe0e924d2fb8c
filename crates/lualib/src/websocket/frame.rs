//! The framing of RFC 6455. Unmasked frames from a client, and text that is not UTF-8, are accepted: Skynet's
//! programs send both.

pub type Mask = [u8; 4];

pub const CONTINUATION: u8 = 0;
pub const TEXT: u8 = 1;
pub const BINARY: u8 = 2;
pub const CLOSE: u8 = 8;
pub const PING: u8 = 9;
pub const PONG: u8 = 10;

pub const FINAL: u8 = 0x80;
const MASKED: u8 = 0x80;
pub const MAX_CONTROL_PAYLOAD: usize = 125;
/// An emptied decoder keeps this much room, and frees more.
const KEPT_CAPACITY: usize = 1024;

/// Why a connection must end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub close_code: i32,
    pub cause: &'static str,
}

pub const TOO_LARGE: Fault = Fault { close_code: 1009, cause: "a message passes its limit" };

fn violation<T>(cause: &'static str) -> Result<T, Fault> {
    Err(Fault { close_code: 1002, cause })
}

fn append_masked(bytes: &[u8], mask: Option<Mask>, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend_from_slice(bytes);
    let Some(mask) = mask else { return };
    let (words, tail) = out[start..].as_chunks_mut::<4>();
    for word in words {
        *word = (u32::from_ne_bytes(*word) ^ u32::from_ne_bytes(mask)).to_ne_bytes();
    }
    tail.iter_mut().zip(mask).for_each(|(byte, key)| *byte ^= key);
}

/// Appends one final frame.
pub fn encode(opcode: u8, payload: &[u8], mask: Option<Mask>, out: &mut Vec<u8>) {
    append_header(opcode, payload.len(), mask, out);
    append_masked(payload, mask, out);
}

/// Appends what comes before `size` bytes of text from a server.
pub fn append_text_header(size: usize, out: &mut Vec<u8>) {
    append_header(TEXT, size, None, out);
}

fn append_header(opcode: u8, size: usize, mask: Option<Mask>, out: &mut Vec<u8>) {
    let masked = if mask.is_some() { MASKED } else { 0 };
    out.push(FINAL | opcode);
    match size {
        ..126 => out.push(masked | size as u8),
        126..65536 => {
            out.push(masked | 126);
            out.extend((size as u16).to_be_bytes());
        }
        _ => {
            out.push(masked | 127);
            out.extend((size as u64).to_be_bytes());
        }
    }
    out.extend(mask.iter().flatten());
}

fn take<const SIZE: usize>(input: &mut &[u8]) -> Option<[u8; SIZE]> {
    input.split_off(..SIZE)?.try_into().ok()
}

/// What comes before the mask.
struct Header {
    is_final: bool,
    /// With the reserved bits, so that a frame which sets one is of no known kind.
    opcode: u8,
    size: u64,
    is_masked: bool,
}

impl Header {
    /// Consumes a header, if all of it has come.
    fn take(input: &mut &[u8]) -> Option<Header> {
        let [first, second] = take(input)?;
        let size = match second & !MASKED {
            126 => u16::from_be_bytes(take(input)?).into(),
            127 => u64::from_be_bytes(take(input)?),
            size => size.into(),
        };
        Some(Header { is_final: first & FINAL != 0, opcode: first & !FINAL, size, is_masked: second & MASKED != 0 })
    }
}

/// Turns a stream into messages and control frames.
#[derive(Default)]
pub struct Decoder {
    limit: usize,
    input: Vec<u8>,
    /// How much of `input` has been decoded.
    start: usize,
    /// The opcode of a fragmented message that has begun.
    unfinished: Option<u8>,
    fragments: Vec<u8>,
}

impl Decoder {
    pub fn new(limit: usize) -> Decoder {
        Decoder { limit, ..Decoder::default() }
    }

    pub fn is_drained(&self) -> bool {
        self.input.is_empty()
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.input.drain(..std::mem::take(&mut self.start));
        self.input.extend_from_slice(bytes);
    }

    /// Gives the opcode of the next whole message or control frame, and puts its payload in the empty `out`.
    pub fn next(&mut self, out: &mut Vec<u8>) -> Result<Option<u8>, Fault> {
        loop {
            let mut rest = &self.input[self.start..];
            let Some(header) = Header::take(&mut rest) else { return Ok(None) };
            let size = self.admit(&header)?;
            let Some(mask) = (if header.is_masked { take(&mut rest).map(Some) } else { Some(None) }) else {
                return Ok(None);
            };
            let Some((payload, rest)) = rest.split_at_checked(size) else { return Ok(None) };
            let is_whole = header.is_final && header.opcode != CONTINUATION;
            append_masked(payload, mask, if is_whole { &mut *out } else { &mut self.fragments });
            self.keep_last(rest.len());
            if is_whole {
                return Ok(Some(header.opcode));
            }
            if header.is_final {
                *out = std::mem::take(&mut self.fragments);
                return Ok(self.unfinished.take());
            }
            self.unfinished.get_or_insert(header.opcode);
        }
    }

    /// Judges a frame before the rest of it is waited for, and gives its payload's size.
    fn admit(&self, header: &Header) -> Result<usize, Fault> {
        let size = usize::try_from(header.size).unwrap_or(usize::MAX);
        match (header.opcode, self.unfinished) {
            (CLOSE | PING | PONG, _) if header.is_final && size <= MAX_CONTROL_PAYLOAD => Ok(size),
            (CLOSE | PING | PONG, _) => violation("a control frame is fragmented or too long"),
            (TEXT | BINARY, Some(_)) => violation("a message begins inside another"),
            (CONTINUATION, None) => violation("a fragment continues no message"),
            (CONTINUATION | TEXT | BINARY, _) if size > self.limit - self.fragments.len() => Err(TOO_LARGE),
            (CONTINUATION | TEXT | BINARY, _) => Ok(size),
            _ => violation("a frame has an unknown opcode or a reserved bit"),
        }
    }

    fn keep_last(&mut self, count: usize) {
        if count == 0 {
            self.input.clear();
            self.input.shrink_to(KEPT_CAPACITY);
        }
        self.start = self.input.len() - count;
    }
}

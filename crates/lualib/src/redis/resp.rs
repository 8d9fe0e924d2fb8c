//! RESP2, the wire format of Redis.

use memchr::memchr;

/// Twice the longest string that Redis stores by default.
pub const MAX_REPLY: usize = 1 << 30;
pub const MAX_DEPTH: usize = 64;
/// For a status, an error or a header, with its type byte and its CRLF.
pub const MAX_LINE: usize = 64 << 10;
/// An emptied decoder keeps this much room, and frees more.
const KEPT_CAPACITY: usize = 4096;

/// A scalar, or the head of an array, whose items follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Text(&'a [u8]),
    Error(&'a [u8]),
    Integer(i64),
    Null,
    Array(usize),
}

/// Why a stream cannot be read any further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    UnknownType,
    Resp3,
    BadNumber,
    BadEnding,
    LongLine,
    TooDeep,
    TooLarge,
}

impl Fault {
    pub fn cause(self) -> &'static str {
        match self {
            Fault::UnknownType => "the server's reply is not RESP",
            Fault::Resp3 => "the server replied in RESP3, and only RESP2 is spoken",
            Fault::BadNumber => "a reply has a malformed integer or length",
            Fault::BadEnding => "a part of a reply does not end in CRLF",
            Fault::LongLine => "a line of a reply is over 64 KiB",
            Fault::TooDeep => "a reply nests more than 64 arrays",
            Fault::TooLarge => "a reply is over 1 GiB",
        }
    }
}

fn integer(digits: &[u8]) -> Result<i64, Fault> {
    str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).ok_or(Fault::BadNumber)
}

/// The first token of `input` and its size, once all of it has come. It may take, or announce, `room` bytes.
#[inline]
pub fn token(input: &[u8], room: usize) -> Result<Option<(Token<'_>, usize)>, Fault> {
    let kind = match input.first() {
        None => return Ok(None),
        Some(kind @ (b'+' | b'-' | b':' | b'$' | b'*')) => *kind,
        Some(b'_' | b'#' | b',' | b'(' | b'!' | b'=' | b'%' | b'~' | b'>' | b'|') => return Err(Fault::Resp3),
        Some(_) => return Err(Fault::UnknownType),
    };
    let Some(newline) = memchr(b'\n', &input[..input.len().min(MAX_LINE)]) else {
        return if input.len() < MAX_LINE { Ok(None) } else { Err(Fault::LongLine) };
    };
    let (line, head) = (input[1..newline].strip_suffix(b"\r").ok_or(Fault::BadEnding)?, newline + 1);
    let room = room.checked_sub(head).ok_or(Fault::TooLarge)?;
    let token = match kind {
        b'+' => Token::Text(line),
        b'-' => Token::Error(line),
        b':' => Token::Integer(integer(line)?),
        _ if line == b"-1" => Token::Null,
        _ => {
            let length = usize::try_from(integer(line)?).map_err(|_| Fault::BadNumber)?;
            match kind {
                b'*' if length <= room => Token::Array(length),
                b'$' if length + 2 <= room => {
                    let Some(body) = input[head..].get(..length + 2) else { return Ok(None) };
                    let text = body.strip_suffix(b"\r\n").ok_or(Fault::BadEnding)?;
                    return Ok(Some((Token::Text(text), head + body.len())));
                }
                _ => return Err(Fault::TooLarge),
            }
        }
    };
    Ok(Some((token, head)))
}

/// Cuts a stream into whole, valid replies. It goes on from where it stopped, so a long one is scanned once.
pub struct Decoder {
    bytes: Vec<u8>,
    /// Where the next reply begins, and where its next token does.
    start: usize,
    scanned: usize,
    /// How much of the next token has come, if that holds no line end.
    open_line: usize,
    /// How many items each unfinished array lacks, outermost first.
    lacking: Vec<usize>,
    limit: usize,
}

impl Default for Decoder {
    fn default() -> Decoder {
        Decoder::new(MAX_REPLY)
    }
}

impl Decoder {
    pub fn new(limit: usize) -> Decoder {
        Decoder { bytes: Vec::new(), start: 0, scanned: 0, open_line: 0, lacking: Vec::new(), limit }
    }

    pub fn feed(&mut self, input: &[u8]) {
        if self.start > self.bytes.len() / 2 {
            self.bytes.drain(..self.start);
            self.scanned -= std::mem::take(&mut self.start);
        }
        self.bytes.extend_from_slice(input);
    }

    /// Whether a whole reply waits for [`Decoder::take`]. A fault is given again each time.
    pub fn scan(&mut self) -> Result<bool, Fault> {
        let searched = std::mem::take(&mut self.open_line);
        if searched > 0 && self.is_line_open(searched) {
            return Ok(false);
        }
        while self.scanned == self.start || !self.lacking.is_empty() {
            let room = self.limit - (self.scanned - self.start);
            let Some((token, size)) = token(&self.bytes[self.scanned..], room)? else {
                self.is_line_open(0);
                return Ok(false);
            };
            match token {
                Token::Array(_) if self.lacking.len() == MAX_DEPTH => return Err(Fault::TooDeep),
                Token::Array(length @ 1..) => self.lacking.push(length),
                _ => self.count_item(),
            }
            self.scanned += size;
        }
        Ok(true)
    }

    /// Remembers how far it has looked, so that a line which comes in many pieces is searched once.
    fn is_line_open(&mut self, searched: usize) -> bool {
        let line = &self.bytes[self.scanned..];
        let is_open = line.len() < MAX_LINE && memchr(b'\n', &line[searched..]).is_none();
        self.open_line = if is_open { line.len() } else { 0 };
        is_open
    }

    fn count_item(&mut self) {
        while let Some(lacking) = self.lacking.last_mut() {
            *lacking -= 1;
            if *lacking > 0 {
                return;
            }
            self.lacking.pop();
        }
    }

    /// Moves the reply that [`Decoder::scan`] has found to `out`.
    pub fn take(&mut self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.bytes[self.start..self.scanned]);
        self.start = self.scanned;
        if self.start == self.bytes.len() {
            (self.start, self.scanned) = (0, 0);
            self.bytes.clear();
            self.bytes.shrink_to(KEPT_CAPACITY);
        }
    }
}

fn write_head(kind: u8, length: usize, out: &mut Vec<u8>) {
    out.push(kind);
    out.extend_from_slice(itoa::Buffer::new().format(length).as_bytes());
    out.extend_from_slice(b"\r\n");
}

/// Begins a command of so many words, its name included.
pub fn write_command_head(words: usize, out: &mut Vec<u8>) {
    write_head(b'*', words, out);
}

pub fn write_word(word: &[u8], out: &mut Vec<u8>) {
    write_head(b'$', word.len(), out);
    out.extend_from_slice(word);
    out.extend_from_slice(b"\r\n");
}

//! Decodes a chunked body as it arrives.

use httparse::Status;
use memchr::memchr;

use super::Fault;

/// For a chunk's size with its extensions.
const MAX_SIZE_LINE: usize = 1024;
const MAX_TRAILER: usize = 8 << 10;

#[derive(Clone, Copy, Default)]
enum Expecting {
    #[default]
    Size,
    Data(usize),
    DataEnd,
    Trailer,
    Nothing,
}

/// At the end of what [`Decoder::decode`] stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Input,
    Chunk,
    Body,
}

#[derive(Default)]
pub struct Decoder {
    expecting: Expecting,
    /// How many more bytes the chunks may declare.
    allowance: usize,
    /// The line being read or, at the end, the whole trailer.
    text: Vec<u8>,
}

impl Decoder {
    pub fn new(limit: usize) -> Decoder {
        Decoder { allowance: limit, ..Decoder::default() }
    }

    /// The fields after the last chunk, with their empty line.
    pub fn trailer(&self) -> &[u8] {
        &self.text
    }

    /// Consumes at most one chunk of `input`, and appends its data to `out`.
    pub fn decode(&mut self, input: &mut &[u8], out: &mut Vec<u8>) -> Result<End, Fault> {
        loop {
            match self.expecting {
                Expecting::Nothing => return Ok(End::Body),
                _ if input.is_empty() => return Ok(End::Input),
                Expecting::Size => {
                    if self.take_line(input, MAX_SIZE_LINE, Fault::Chunk)? {
                        self.expecting = self.begin_chunk()?;
                    }
                }
                Expecting::Data(left) => {
                    let (data, rest) = input.split_at(left.min(input.len()));
                    out.extend_from_slice(data);
                    *input = rest;
                    if data.len() == left {
                        self.expecting = Expecting::DataEnd;
                        return Ok(End::Chunk);
                    }
                    self.expecting = Expecting::Data(left - data.len());
                }
                Expecting::DataEnd => {
                    if self.take_line(input, 2, Fault::Chunk)? {
                        self.text.clear();
                        self.expecting = Expecting::Size;
                    }
                }
                Expecting::Trailer => {
                    if self.take_line(input, MAX_TRAILER, Fault::HeadTooLarge)?
                        && (self.text == b"\r\n" || self.text.ends_with(b"\r\n\r\n"))
                    {
                        self.expecting = Expecting::Nothing;
                    }
                }
            }
        }
    }

    /// Moves input to `text`, and tells whether that completed a line.
    fn take_line(&mut self, input: &mut &[u8], limit: usize, too_long: Fault) -> Result<bool, Fault> {
        let end = memchr(b'\n', input);
        let (line, rest) = input.split_at(end.map_or(input.len(), |end| end + 1));
        if self.text.len() + line.len() > limit {
            return Err(too_long);
        }
        self.text.extend_from_slice(line);
        *input = rest;
        if end.is_some() && !self.text.ends_with(b"\r\n") { Err(Fault::Chunk) } else { Ok(end.is_some()) }
    }

    fn begin_chunk(&mut self) -> Result<Expecting, Fault> {
        let size = match httparse::parse_chunk_size(&self.text) {
            // `httparse` takes a line with no digits for zero.
            Ok(Status::Complete((_, size))) if self.text[0].is_ascii_hexdigit() => size,
            _ => return Err(Fault::Chunk),
        };
        let size = usize::try_from(size).ok().filter(|&size| size <= self.allowance).ok_or(Fault::BodyTooLarge)?;
        self.allowance -= size;
        self.text.clear();
        Ok(if size == 0 { Expecting::Trailer } else { Expecting::Data(size) })
    }
}

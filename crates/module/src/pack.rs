//! The byte format of `skynet.pack`, as a stream of tokens. Lua values and [`crate::Value`]s are both built on it.
//!
//! A token starts with the byte `kind + 8 * detail`. A table is its `Table` token, that many items, then keys and
//! values in turn, then a `Nil`.

use std::fmt;

/// A value may lie inside this many tables when it is packed.
pub const MAX_PACK_DEPTH: usize = 32;
/// Tables may nest this deep in bytes that are unpacked.
pub const MAX_UNPACK_DEPTH: usize = 64;
/// The largest packed message.
pub const MAX_SIZE: usize = i32::MAX as usize;

const NIL: u8 = 0;
const BOOLEAN: u8 = 1;
const NUMBER: u8 = 2;
const POINTER: u8 = 3;
const SHORT_STRING: u8 = 4;
const LONG_STRING: u8 = 5;
const TABLE: u8 = 6;

const ZERO: u8 = tag(NUMBER, 0);
const U8: u8 = tag(NUMBER, 1);
const U16: u8 = tag(NUMBER, 2);
const I32: u8 = tag(NUMBER, 4);
const I64: u8 = tag(NUMBER, 6);
const F64: u8 = tag(NUMBER, 8);
const STRING_16: u8 = tag(LONG_STRING, 2);
const STRING_32: u8 = tag(LONG_STRING, 4);

/// The largest detail. On a table it means that the item count follows.
const FULL: u8 = 31;
/// No token is longer, apart from the text of a long string.
const MAX_TOKEN: usize = 1 + FULL as usize;

// Whole words for the variants of both, since the compiler would otherwise pack and unpack them for every token.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Nil,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Pointer(u64),
    String(&'a [u8]),
    Table { items: usize },
}

#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    TooDeepToPack,
    TooLarge,
    TooDeepToUnpack,
    Truncated,
    BadTag { tag: u8, offset: usize },
    BadCount { offset: usize },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const INVALID: &str = "Invalid serialize stream";
        match self {
            // Games match on these words.
            Error::TooDeepToPack => {
                write!(f, "serialize can't pack too depth table: it has a cycle or over {MAX_PACK_DEPTH} levels")
            }
            Error::TooLarge => write!(f, "a packed message must be under 2 GiB"),
            Error::TooDeepToUnpack => write!(f, "{INVALID}: tables nest over {MAX_UNPACK_DEPTH} deep"),
            Error::Truncated => write!(f, "{INVALID}: it ends inside a value"),
            Error::BadTag { tag, offset } => write!(f, "{INVALID}: unknown tag {tag:#04x} at byte {offset}"),
            Error::BadCount { offset } => write!(f, "{INVALID}: impossible item count at byte {offset}"),
        }
    }
}

impl std::error::Error for Error {}

const fn tag(kind: u8, detail: u8) -> u8 {
    kind | detail << 3
}

/// Writes tokens in their shortest form.
#[derive(Default)]
pub struct Writer {
    /// Longer than what has been written, so that a token takes one check for room.
    buffer: Vec<u8>,
    size: usize,
}

impl Writer {
    pub const fn new() -> Writer {
        Writer { buffer: Vec::new(), size: 0 }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.size]
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.buffer.truncate(self.size);
        self.buffer
    }

    /// Starts again, and frees the buffer if it has grown past `kept`.
    #[inline]
    pub fn reset(&mut self, kept: usize) {
        self.size = 0;
        if self.buffer.len() > kept {
            self.buffer = Vec::new();
        }
    }

    #[inline(always)]
    pub fn write(&mut self, token: Token) -> Result<(), Error> {
        match token {
            Token::Nil => self.put(NIL, 0, 0),
            Token::Boolean(value) => self.put(tag(BOOLEAN, value.into()), 0, 0),
            Token::Integer(value) => self.integer(value),
            Token::Float(value) => self.put(F64, value.to_bits(), 8),
            Token::Pointer(address) => self.put(POINTER, address, 8),
            Token::String(text) if text.len() > FULL.into() => self.long_string(text),
            Token::String(text) => {
                let Some([first, rest @ ..]) = self.room() else { return self.grow_and_write(text) };
                *first = tag(SHORT_STRING, text.len() as u8);
                rest.split_at_mut(text.len()).0.copy_from_slice(text);
                self.size += 1 + text.len();
                Ok(())
            }
            Token::Table { items } if items < FULL.into() => self.put(tag(TABLE, items as u8), 0, 0),
            Token::Table { items } => self.put(tag(TABLE, FULL), 0, 0).and_then(|()| self.integer(items as i64)),
        }
    }

    #[inline(always)]
    fn integer(&mut self, value: i64) -> Result<(), Error> {
        let (tag, size) = match value {
            0 => (ZERO, 0),
            1..=0xff => (U8, 1),
            0x100..=0xffff => (U16, 2),
            -0x8000_0000..=0x7fff_ffff => (I32, 4),
            _ => (I64, 8),
        };
        self.put(tag, value as u64, size)
    }

    fn long_string(&mut self, text: &[u8]) -> Result<(), Error> {
        let (tag, size) = if text.len() <= u16::MAX.into() { (STRING_16, 2) } else { (STRING_32, 4) };
        self.put(tag, text.len() as u64, size)?;
        self.grow(text.len())?;
        self.buffer[self.size..][..text.len()].copy_from_slice(text);
        self.size += text.len();
        Ok(())
    }

    /// Writes a tag, and the low `size` bytes of `bits`.
    #[inline(always)]
    fn put(&mut self, tag: u8, bits: u64, size: usize) -> Result<(), Error> {
        let end = self.size + 1 + size;
        let Some([first, rest @ ..]) = self.room() else { return self.grow_and_put(tag, bits, size) };
        (*first, *rest.first_chunk_mut().expect("a token has room for a number")) = (tag, bits.to_le_bytes());
        self.size = end;
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn grow_and_put(&mut self, tag: u8, bits: u64, size: usize) -> Result<(), Error> {
        self.grow(MAX_TOKEN).and_then(|()| self.put(tag, bits, size))
    }

    #[cold]
    #[inline(never)]
    fn grow_and_write(&mut self, text: &[u8]) -> Result<(), Error> {
        self.grow(MAX_TOKEN).and_then(|()| self.write(Token::String(text)))
    }

    #[inline(always)]
    fn room(&mut self) -> Option<&mut [u8; MAX_TOKEN]> {
        self.buffer.get_mut(self.size..)?.first_chunk_mut()
    }

    #[cold]
    fn grow(&mut self, more: usize) -> Result<(), Error> {
        let needed = Some(self.size + more).filter(|&needed| needed <= MAX_SIZE).ok_or(Error::TooLarge)?;
        if needed > self.buffer.len() {
            self.buffer.resize((needed + self.size / 2 + MAX_TOKEN).min(MAX_SIZE), 0);
        }
        Ok(())
    }
}

/// Reads tokens from bytes that nobody vouches for.
pub struct Reader<'a> {
    bytes: &'a [u8],
    offset: usize,
    /// Each item takes a byte, so all the counts together cannot pass the size. Callers may allocate by them.
    unclaimed_items: usize,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { bytes, offset: 0, unclaimed_items: bytes.len() }
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.offset >= self.bytes.len()
    }

    #[inline(always)]
    pub fn read(&mut self) -> Result<Token<'a>, Error> {
        let tag = self.number::<1>()? as u8;
        Ok(match (tag & 7, tag >> 3) {
            (SHORT_STRING, size) => Token::String(self.take(size.into())?),
            (NUMBER, _) if tag == F64 => Token::Float(f64::from_bits(self.number::<8>()?)),
            (NUMBER, _) => Token::Integer(self.integer(tag)?),
            (NIL, _) => Token::Nil,
            (BOOLEAN, detail) => Token::Boolean(detail != 0),
            (POINTER, _) => Token::Pointer(self.number::<8>()?),
            (TABLE, FULL) => {
                let tag = self.number::<1>()? as u8;
                let count = self.integer(tag)?;
                self.table(usize::try_from(count).unwrap_or(usize::MAX))?
            }
            (TABLE, count) => self.table(count.into())?,
            _ if tag == STRING_16 || tag == STRING_32 => {
                let size = if tag == STRING_16 { self.number::<2>()? } else { self.number::<4>()? };
                Token::String(self.take(size as usize)?)
            }
            _ => return Err(self.bad_tag(tag)),
        })
    }

    #[inline(always)]
    fn take(&mut self, size: usize) -> Result<&'a [u8], Error> {
        let Some(taken) = self.bytes.get(self.offset..self.offset + size) else { return Err(Error::Truncated) };
        self.offset += size;
        Ok(taken)
    }

    #[inline(always)]
    fn number<const SIZE: usize>(&mut self) -> Result<u64, Error> {
        let mut bytes = [0; 8];
        *bytes.first_chunk_mut::<SIZE>().expect("a number has at most 8 bytes") =
            *self.take(SIZE)?.first_chunk().expect("that many were taken");
        Ok(u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    fn integer(&mut self, tag: u8) -> Result<i64, Error> {
        Ok(match tag {
            ZERO => 0,
            U8 => self.number::<1>()? as i64,
            U16 => self.number::<2>()? as i64,
            I32 => (self.number::<4>()? as i32).into(),
            I64 => self.number::<8>()? as i64,
            _ => return Err(self.bad_tag(tag)),
        })
    }

    #[inline(always)]
    fn table(&mut self, items: usize) -> Result<Token<'a>, Error> {
        let offset = self.offset - 1;
        self.unclaimed_items = self.unclaimed_items.checked_sub(items).ok_or(Error::BadCount { offset })?;
        Ok(Token::Table { items })
    }

    fn bad_tag(&self, tag: u8) -> Error {
        Error::BadTag { tag, offset: self.offset - 1 }
    }
}

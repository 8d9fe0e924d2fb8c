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

// The details of NUMBER.
const ZERO: u8 = 0;
const U8: u8 = 1;
const U16: u8 = 2;
const I32: u8 = 4;
const I64: u8 = 6;
const F64: u8 = 8;

/// The largest detail. On a table it means that the item count follows.
const FULL: u8 = 31;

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

#[inline(always)]
fn put<const N: usize>(out: &mut Vec<u8>, tag: u8, bytes: [u8; N]) {
    let mut token = [tag; 9];
    token[1..=N].copy_from_slice(&bytes);
    out.extend_from_slice(&token[..=N]);
}

#[inline(always)]
fn write_integer(out: &mut Vec<u8>, value: i64) {
    match value {
        0 => out.push(tag(NUMBER, ZERO)),
        1..=0xff => put(out, tag(NUMBER, U8), [value as u8]),
        0x100..=0xffff => put(out, tag(NUMBER, U16), (value as u16).to_le_bytes()),
        -0x8000_0000..=0x7fff_ffff => put(out, tag(NUMBER, I32), (value as i32).to_le_bytes()),
        _ => put(out, tag(NUMBER, I64), value.to_le_bytes()),
    }
}

/// Appends `token` in its shortest form.
#[inline(always)]
pub fn write(out: &mut Vec<u8>, token: Token) -> Result<(), Error> {
    match token {
        Token::Nil => out.push(NIL),
        Token::Boolean(value) => out.push(tag(BOOLEAN, value.into())),
        Token::Integer(value) => write_integer(out, value),
        Token::Float(value) => put(out, tag(NUMBER, F64), value.to_le_bytes()),
        Token::Pointer(address) => put(out, POINTER, address.to_le_bytes()),
        Token::String(bytes) => {
            match bytes.len() {
                size @ 0..=31 => out.push(tag(SHORT_STRING, size as u8)),
                size @ 32..=0xffff => put(out, tag(LONG_STRING, 2), (size as u16).to_le_bytes()),
                size if out.len() + size > MAX_SIZE => return Err(Error::TooLarge),
                size => put(out, tag(LONG_STRING, 4), (size as u32).to_le_bytes()),
            }
            out.extend_from_slice(bytes);
        }
        Token::Table { items } if items < FULL.into() => out.push(tag(TABLE, items as u8)),
        Token::Table { items } => {
            out.push(tag(TABLE, FULL));
            write_integer(out, items as i64);
        }
    }
    if out.len() > MAX_SIZE { Err(Error::TooLarge) } else { Ok(()) }
}

/// Reads tokens from bytes that nobody vouches for.
pub struct Reader<'a> {
    rest: &'a [u8],
    size: usize,
    /// Each item takes a byte, so all the counts together cannot pass the size. Callers may allocate by them.
    unclaimed_items: usize,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { rest: bytes, size: bytes.len(), unclaimed_items: bytes.len() }
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    pub fn read(&mut self) -> Result<Token<'a>, Error> {
        let [tag] = self.array()?;
        Ok(match (tag & 7, tag >> 3) {
            (NIL, _) => Token::Nil,
            (BOOLEAN, detail) => Token::Boolean(detail != 0),
            (NUMBER, F64) => Token::Float(f64::from_le_bytes(self.array()?)),
            (NUMBER, _) => Token::Integer(self.integer(tag)?),
            (POINTER, _) => Token::Pointer(u64::from_le_bytes(self.array()?)),
            (SHORT_STRING, size) => self.string(size.into())?,
            (LONG_STRING, 2) => {
                let size = u16::from_le_bytes(self.array()?);
                self.string(size.into())?
            }
            (LONG_STRING, 4) => {
                let size = u32::from_le_bytes(self.array()?);
                self.string(size as usize)?
            }
            (TABLE, FULL) => {
                let [tag] = self.array()?;
                let count = self.integer(tag)?;
                self.table(usize::try_from(count).unwrap_or(usize::MAX))?
            }
            (TABLE, count) => self.table(count.into())?,
            _ => return Err(self.bad_tag(tag)),
        })
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(Error::Truncated)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline(always)]
    fn integer(&mut self, tag: u8) -> Result<i64, Error> {
        Ok(match (tag & 7, tag >> 3) {
            (NUMBER, ZERO) => 0,
            (NUMBER, U8) => u8::from_le_bytes(self.array()?).into(),
            (NUMBER, U16) => u16::from_le_bytes(self.array()?).into(),
            (NUMBER, I32) => i32::from_le_bytes(self.array()?).into(),
            (NUMBER, I64) => i64::from_le_bytes(self.array()?),
            _ => return Err(self.bad_tag(tag)),
        })
    }

    #[inline(always)]
    fn string(&mut self, size: usize) -> Result<Token<'a>, Error> {
        self.rest.split_off(..size).map(Token::String).ok_or(Error::Truncated)
    }

    #[inline(always)]
    fn table(&mut self, items: usize) -> Result<Token<'a>, Error> {
        let offset = self.last_offset();
        self.unclaimed_items = self.unclaimed_items.checked_sub(items).ok_or(Error::BadCount { offset })?;
        Ok(Token::Table { items })
    }

    fn bad_tag(&self, tag: u8) -> Error {
        Error::BadTag { tag, offset: self.last_offset() }
    }

    fn last_offset(&self) -> usize {
        self.size - self.rest.len() - 1
    }
}

//! The framing of a document, and of each element in it.

use std::fmt;

pub const MAX_SIZE: usize = 256 << 20;
/// Levels below the top.
pub const MAX_ENCODE_DEPTH: usize = 128;
/// A server stores 180 levels, and wraps them in its reply.
pub const MAX_DECODE_DEPTH: usize = 256;

pub const DOUBLE: u8 = 0x01;
pub const STRING: u8 = 0x02;
pub const DOCUMENT: u8 = 0x03;
pub const ARRAY: u8 = 0x04;
pub const BINARY: u8 = 0x05;
pub const OBJECT_ID: u8 = 0x07;
pub const BOOLEAN: u8 = 0x08;
pub const DATE: u8 = 0x09;
pub const NULL: u8 = 0x0a;
pub const REGEX: u8 = 0x0b;
pub const DB_POINTER: u8 = 0x0c;
pub const CODE: u8 = 0x0d;
pub const SYMBOL: u8 = 0x0e;
pub const SCOPED_CODE: u8 = 0x0f;
pub const INT32: u8 = 0x10;
pub const TIMESTAMP: u8 = 0x11;
pub const INT64: u8 = 0x12;
pub const DECIMAL: u8 = 0x13;
pub const MAX_KEY: u8 = 0x7f;
pub const MIN_KEY: u8 = 0xff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Cut,
    BadLength,
    Unterminated,
    Unsupported(u8),
    TooLarge,
    TooDeep(usize),
    BadIndex,
    BadTag,
    NotUtf8,
    ZeroInKey,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Cut => write!(out, "it runs past its container"),
            Error::BadLength => write!(out, "its length is impossible"),
            Error::Unterminated => write!(out, "it does not end in a zero byte"),
            Error::Unsupported(DECIMAL) => write!(out, "decimal128 is not supported"),
            Error::Unsupported(kind) => write!(out, "type {kind:#04x} is not supported"),
            Error::TooLarge => write!(out, "the document is larger than {} MiB", MAX_SIZE >> 20),
            Error::TooDeep(limit) => write!(out, "tables are nested more than {limit} deep"),
            Error::BadIndex => write!(out, "its key is not a position in the array"),
            Error::BadTag => write!(out, "it starts with a zero byte, but is no special value; use bson.binary"),
            Error::NotUtf8 => write!(out, "it is not UTF-8; use bson.binary for bytes"),
            Error::ZeroInKey => write!(out, "its key holds a zero byte"),
        }
    }
}

/// The keys that lead to a value, for errors.
#[derive(Clone, Copy)]
pub enum Path<'a> {
    Top,
    Field(&'a Path<'a>, &'a [u8]),
    Item(&'a Path<'a>, i64),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN_BYTES: usize = 64;
        match *self {
            Path::Top => write!(out, "document"),
            Path::Field(parent, key) => write!(out, "{parent}.{}", key[..key.len().min(SHOWN_BYTES)].escape_ascii()),
            Path::Item(parent, position) => write!(out, "{parent}[{position}]"),
        }
    }
}

/// The length at the start of `bytes`, which is at least `least`.
#[inline]
pub fn length_at(bytes: &[u8], least: usize) -> Result<usize, Error> {
    let length = i32::from_le_bytes(*bytes.first_chunk().ok_or(Error::Cut)?);
    usize::try_from(length).ok().filter(|&length| length >= least).ok_or(Error::BadLength)
}

/// The bytes of a value whose size the framing has fixed.
#[inline]
pub fn fixed<const N: usize>(value: &[u8]) -> [u8; N] {
    value.try_into().expect("the type has this size")
}

#[inline]
fn c_string_size(bytes: &[u8]) -> Result<usize, Error> {
    memchr::memchr(0, bytes).map(|end| end + 1).ok_or(Error::Cut)
}

#[inline]
fn string_size(bytes: &[u8]) -> Result<usize, Error> {
    let size = 4 + length_at(bytes, 1)?;
    if *bytes.get(size - 1).ok_or(Error::Cut)? == 0 { Ok(size) } else { Err(Error::Unterminated) }
}

#[inline]
pub fn value_size(kind: u8, bytes: &[u8]) -> Result<usize, Error> {
    Ok(match kind {
        NULL | MIN_KEY | MAX_KEY => 0,
        BOOLEAN => 1,
        INT32 => 4,
        DOUBLE | DATE | TIMESTAMP | INT64 => 8,
        OBJECT_ID => 12,
        STRING | CODE | SYMBOL => string_size(bytes)?,
        DB_POINTER => string_size(bytes)? + 12,
        DOCUMENT | ARRAY => length_at(bytes, 5)?,
        SCOPED_CODE => length_at(bytes, 14)?,
        BINARY => 5 + length_at(bytes, 0)?,
        REGEX => c_string_size(bytes).and_then(|pattern| Ok(pattern + c_string_size(&bytes[pattern..])?))?,
        _ => return Err(Error::Unsupported(kind)),
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    pub kind: u8,
    pub key: &'a [u8],
    /// All of its bytes, any length included.
    pub value: &'a [u8],
}

/// The elements of a document or an array. A failure comes with its element's key, if that was whole, and is the last.
#[derive(Clone)]
pub struct Elements<'a>(&'a [u8]);

impl<'a> Elements<'a> {
    /// Of the document that `bytes` starts with.
    #[inline]
    pub fn of(bytes: &'a [u8]) -> Result<Elements<'a>, Error> {
        let size = length_at(bytes, 5)?;
        match bytes.get(4..size).ok_or(Error::Cut)? {
            _ if size > MAX_SIZE => Err(Error::TooLarge),
            [elements @ .., 0] => Ok(Elements(elements)),
            _ => Err(Error::Unterminated),
        }
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Result<Element<'a>, (&'a [u8], Error)>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (&kind, rest) = std::mem::take(&mut self.0).split_first()?;
        let Some(end) = memchr::memchr(0, rest) else { return Some(Err((b"?", Error::Cut))) };
        let (key, rest) = (&rest[..end], &rest[end + 1..]);
        Some(match value_size(kind, rest).and_then(|size| rest.split_at_checked(size).ok_or(Error::Cut)) {
            Ok((value, rest)) => {
                self.0 = rest;
                Ok(Element { kind, key, value })
            }
            Err(error) => Err((key, error)),
        })
    }
}

//! The part of the encoding that needs no schema. A struct is a count, that many 16-bit slots, and a block for each
//! slot that is zero. An odd slot passes over absent tags, and any other holds a small number itself.

use std::fmt;

/// The largest number that fits a slot, and so the largest tag.
pub const MAX_INLINE: u16 = 32766;
/// The most bytes that encoding, packing or unpacking gives.
pub const MAX_SIZE: usize = 16 << 20;
/// The most levels of struct.
pub const MAX_DEPTH: usize = 64;
/// The most keys of a map that may have one hash.
pub const MAX_COLLISIONS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Cut,
    LeftOver,
    NotInline,
    NotBlock,
    NumberWidth,
    NoKey,
    NoValue,
    Colliding,
    TooDeep,
    TooLarge,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Cut => write!(out, "the data ends too soon"),
            Error::LeftOver => write!(out, "a struct does not fill its block"),
            Error::NotInline => write!(out, "a boolean is expected, and the data has a block"),
            Error::NotBlock => write!(out, "a block is expected, and the data has a small number"),
            Error::NumberWidth => write!(out, "a number is not of 4 or 8 bytes"),
            Error::NoKey => write!(out, "an element of the map has no key"),
            Error::NoValue => write!(out, "an element of the map has no value"),
            Error::Colliding => write!(out, "more than {MAX_COLLISIONS} keys of the map have one hash"),
            Error::TooDeep => write!(out, "structs are nested more than {MAX_DEPTH} deep"),
            Error::TooLarge => write!(out, "the result is larger than {} MiB", MAX_SIZE >> 20),
        }
    }
}

/// What a struct holds for one tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    Inline(u16),
    Block(&'a [u8]),
}

impl<'a> Entry<'a> {
    #[inline]
    pub fn block(self) -> Result<&'a [u8], Error> {
        match self {
            Entry::Block(block) => Ok(block),
            Entry::Inline(_) => Err(Error::NotBlock),
        }
    }

    #[inline]
    pub fn boolean(self) -> Result<bool, Error> {
        match self {
            Entry::Inline(number) => Ok(number != 0),
            Entry::Block(_) => Err(Error::NotInline),
        }
    }

    #[inline]
    pub fn integer(self) -> Result<i64, Error> {
        match self {
            Entry::Inline(number) => Ok(number.into()),
            Entry::Block(&[a, b, c, d]) => Ok(i32::from_le_bytes([a, b, c, d]).into()),
            Entry::Block(bytes) => bytes.try_into().map(i64::from_le_bytes).map_err(|_| Error::NumberWidth),
        }
    }
}

/// Splits the first block off `data`.
#[inline]
pub fn take_block<'a>(data: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    let (size, rest) = data.split_first_chunk().ok_or(Error::Cut)?;
    let (block, rest) = rest.split_at_checked(u32::from_le_bytes(*size) as usize).ok_or(Error::Cut)?;
    *data = rest;
    Ok(block)
}

pub struct StructReader<'a> {
    slots: &'a [[u8; 2]],
    rest: &'a [u8],
    /// It cannot overflow: there are fewer than 2^16 slots, and each adds at most 2^15.
    next_tag: u32,
}

impl<'a> StructReader<'a> {
    #[inline]
    pub fn new(data: &'a [u8]) -> Result<StructReader<'a>, Error> {
        let (count, rest) = data.split_first_chunk().ok_or(Error::Cut)?;
        let (slots, rest) = rest.split_at_checked(2 * usize::from(u16::from_le_bytes(*count))).ok_or(Error::Cut)?;
        Ok(StructReader { slots: slots.as_chunks().0, rest, next_tag: 0 })
    }

    /// The number of entries that are still to be read.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.slots.iter().filter(|slot| slot[0] & 1 == 0).count()
    }

    /// The next tag that is present, and its entry.
    #[inline]
    pub fn read(&mut self) -> Result<Option<(u32, Entry<'a>)>, Error> {
        while let Some(&slot) = self.slots.split_off_first() {
            let (slot, tag) = (u16::from_le_bytes(slot), self.next_tag);
            self.next_tag += 1;
            match slot {
                0 => return Ok(Some((tag, Entry::Block(take_block(&mut self.rest)?)))),
                _ if slot & 1 == 0 => return Ok(Some((tag, Entry::Inline(slot / 2 - 1)))),
                _ => self.next_tag += u32::from(slot / 2),
            }
        }
        Ok(None)
    }

    /// Once every entry is read, the number of bytes after the struct.
    #[inline]
    pub fn unread(&self) -> usize {
        self.rest.len()
    }
}

/// Appends a block of what `write` appends.
#[inline]
pub fn write_block(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend_from_slice(&[0; 4]);
    write(out);
    let size = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&size.to_le_bytes());
}

/// Appends a struct. Tags come in rising order.
pub struct StructWriter<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    next_slot: usize,
    data_start: usize,
    next_tag: u16,
}

impl<'a> StructWriter<'a> {
    /// Leaves room for `max_slots`; [`StructWriter::finish`] closes up what is not used.
    #[inline]
    pub fn new(out: &'a mut Vec<u8>, max_slots: usize) -> StructWriter<'a> {
        let (start, data_start) = (out.len(), out.len() + 2 + 2 * max_slots);
        out.resize(data_start, 0);
        StructWriter { out, start, next_slot: start + 2, data_start, next_tag: 0 }
    }

    #[inline]
    fn slot(&mut self, slot: u16) {
        debug_assert!(self.next_slot < self.data_start, "more slots than were asked for");
        self.out[self.next_slot..self.next_slot + 2].copy_from_slice(&slot.to_le_bytes());
        self.next_slot += 2;
    }

    /// Marks the tags before this one as absent. Writing a value does so by itself.
    #[inline]
    pub fn skip_to(&mut self, tag: u16) {
        if tag > self.next_tag {
            self.slot(2 * (tag - self.next_tag) - 1);
            self.next_tag = tag;
        }
    }

    #[inline]
    fn tagged_slot(&mut self, tag: u16, slot: u16) {
        self.skip_to(tag);
        self.slot(slot);
        self.next_tag += 1;
    }

    /// Also a boolean, as 0 or 1.
    #[inline]
    pub fn integer(&mut self, tag: u16, number: i64) {
        if (0..=MAX_INLINE.into()).contains(&number) {
            self.tagged_slot(tag, 2 * (number as u16 + 1));
        } else if let Ok(narrow) = i32::try_from(number) {
            self.bytes(tag, &narrow.to_le_bytes());
        } else {
            self.bytes(tag, &number.to_le_bytes());
        }
    }

    #[inline]
    pub fn bytes(&mut self, tag: u16, bytes: &[u8]) {
        self.block(tag, |out| out.extend_from_slice(bytes));
    }

    #[inline]
    pub fn block(&mut self, tag: u16, write: impl FnOnce(&mut Vec<u8>)) {
        self.tagged_slot(tag, 0);
        write_block(self.out, write);
    }

    /// The size of all that is in the output so far.
    #[inline]
    pub fn output_size(&self) -> usize {
        self.out.len()
    }

    #[inline]
    pub fn finish(self) {
        let count = ((self.next_slot - self.start) / 2 - 1) as u16;
        self.out[self.start..self.start + 2].copy_from_slice(&count.to_le_bytes());
        if self.next_slot < self.data_start {
            self.out.drain(self.next_slot..self.data_start);
        }
    }
}

/// Appends an array of numbers: nothing if it is empty, or else their width and the numbers.
pub struct NumberWriter {
    start: usize,
    wide: bool,
}

impl NumberWriter {
    /// Numbers take 4 bytes until one needs 8, unless they are `wide` from the start.
    #[inline]
    pub fn new(out: &[u8], wide: bool) -> NumberWriter {
        NumberWriter { start: out.len(), wide }
    }

    #[inline]
    pub fn write(&mut self, out: &mut Vec<u8>, number: i64) {
        if out.len() == self.start {
            out.push(if self.wide { 8 } else { 4 });
        }
        if !self.wide {
            match i32::try_from(number) {
                Ok(narrow) => return out.extend_from_slice(&narrow.to_le_bytes()),
                Err(_) => self.widen(out),
            }
        }
        out.extend_from_slice(&number.to_le_bytes());
    }

    fn widen(&mut self, out: &mut Vec<u8>) {
        let (first, count) = (self.start + 1, (out.len() - self.start) / 4);
        out.resize(first + 8 * count, 0);
        let numbers = &mut out[first..];
        for at in (0..count).rev() {
            let number = i64::from(i32::from_le_bytes(numbers.as_chunks().0[at]));
            numbers.as_chunks_mut().0[at] = number.to_le_bytes();
        }
        (out[self.start], self.wide) = (8, true);
    }
}

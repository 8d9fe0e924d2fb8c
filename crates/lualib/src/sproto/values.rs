//! Reading entries as the values that a schema says they are.

use super::schema::{Field, Kind};
use super::wire::{Entry, Error, StructReader, take_block};

#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Integer(i64),
    Float(f64),
    Boolean(bool),
    Bytes(&'a [u8]),
    /// The position of its type, and its encoding.
    Struct(usize, &'a [u8]),
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub fn read(kind: Kind, entry: Entry<'a>) -> Result<Value<'a>, Error> {
        Ok(match kind {
            Kind::Integer => Value::Integer(entry.integer()?),
            Kind::Decimal(places) => Value::Float(entry.integer()? as f64 / Kind::scale(places)),
            Kind::Double => Value::Float(f64::from_bits(Entry::Block(entry.block()?).integer()? as u64)),
            Kind::Boolean => Value::Boolean(entry.boolean()?),
            Kind::String | Kind::Binary => Value::Bytes(entry.block()?),
            Kind::Struct(position) => Value::Struct(position.into(), entry.block()?),
        })
    }
}

/// The elements of an array. Its framing is checked, and so its length known, before any is read.
pub struct Elements<'a> {
    kind: Kind,
    rest: &'a [u8],
    /// Of a number.
    width: usize,
    count: usize,
}

impl<'a> Elements<'a> {
    #[inline]
    pub fn new(kind: Kind, entry: Entry<'a>) -> Result<Elements<'a>, Error> {
        let (mut rest, mut width, mut count) = (entry.block()?, 0, 0);
        match kind {
            Kind::Boolean => count = rest.len(),
            Kind::Integer | Kind::Decimal(_) | Kind::Double => {
                width = rest.split_off_first().map_or(0, |&width| width.into());
                count = match width {
                    _ if rest.is_empty() => 0,
                    4 if rest.len().is_multiple_of(4) => rest.len() / 4,
                    8 if rest.len().is_multiple_of(8) => rest.len() / 8,
                    _ => return Err(Error::NumberWidth),
                };
            }
            Kind::String | Kind::Binary | Kind::Struct(_) => {
                let mut blocks = rest;
                while !blocks.is_empty() {
                    take_block(&mut blocks)?;
                    count += 1;
                }
            }
        }
        Ok(Elements { kind, rest, width, count })
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// To be called [`Elements::count`] times.
    #[inline(always)]
    pub fn read(&mut self) -> Result<Value<'a>, Error> {
        let entry = match self.kind {
            Kind::Boolean => Entry::Inline((*self.rest.split_off_first().ok_or(Error::Cut)?).into()),
            Kind::Integer | Kind::Decimal(_) | Kind::Double => {
                Entry::Block(self.rest.split_off(..self.width).ok_or(Error::Cut)?)
            }
            Kind::String | Kind::Binary | Kind::Struct(_) => Entry::Block(take_block(&mut self.rest)?),
        };
        Value::read(self.kind, entry)
    }
}

/// The entries of a struct for which its type has fields. Others come from a newer schema, and are passed over.
pub struct KnownEntries<'a> {
    pub reader: StructReader<'a>,
    fields: &'a [Field],
    position: usize,
}

impl<'a> KnownEntries<'a> {
    #[inline]
    pub fn new(fields: &'a [Field], data: &'a [u8]) -> Result<KnownEntries<'a>, Error> {
        Ok(KnownEntries { reader: StructReader::new(data)?, fields, position: 0 })
    }

    /// The position of the next field that is present, and its entry.
    #[inline(always)]
    pub fn read(&mut self) -> Result<Option<(usize, Entry<'a>)>, Error> {
        while let Some((tag, entry)) = self.reader.read()? {
            let has_tag = |position| self.fields.get(position).is_some_and(|field: &Field| u32::from(field.tag) == tag);
            if !has_tag(self.position) {
                self.position = self.fields.partition_point(|field| u32::from(field.tag) < tag);
            }
            if has_tag(self.position) {
                self.position += 1;
                return Ok(Some((self.position - 1, entry)));
            }
        }
        Ok(None)
    }
}

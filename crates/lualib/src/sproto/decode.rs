//! Bytes to Lua tables, each made at its final size.

use skyloom_lua::{Fields, Stack, Type};

use super::registry::{Layout, Loaded};
use super::schema::{Field, Kind, Shape};
use super::values::{Elements, KnownEntries, Value};
use super::wire::{Entry, Error, MAX_COLLISIONS, MAX_DEPTH};

/// The stack slots that one level of struct may use.
const ROOM: i32 = 8;

/// Pushes the table, a new one unless it is to go `into` the one at that index. Gives the number of bytes used.
pub fn decode(stack: Stack, schema: &Loaded, layout: &Layout, data: &[u8], into: Option<i32>) -> usize {
    match (Decoder { stack, fields: stack.fields(), schema }).structure(layout, data, into, 1) {
        Ok(unread) => data.len() - unread,
        Err(error) => stack.raise(format_args!("cannot decode {}: {error}", layout.name)),
    }
}

struct Decoder<'a> {
    stack: Stack,
    fields: Fields,
    schema: &'a Loaded,
}

fn fills_block(unread: usize) -> Result<(), Error> {
    if unread == 0 { Ok(()) } else { Err(Error::LeftOver) }
}

impl Decoder<'_> {
    #[inline]
    fn descend<'a>(&self, layout: &Layout, data: &'a [u8], depth: usize) -> Result<KnownEntries<'a>, Error> {
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        if !self.stack.reserve(ROOM) {
            self.stack.raise(format_args!("cannot decode {}: the Lua stack is full", layout.name));
        }
        KnownEntries::new(layout.fields, data)
    }

    /// Gives the number of bytes after the struct.
    fn structure(&self, layout: &Layout, data: &[u8], into: Option<i32>, depth: usize) -> Result<usize, Error> {
        let mut entries = self.descend(layout, data, depth)?;
        match into {
            Some(index) => self.stack.push_copy(index),
            None => self.stack.push_table(0, entries.reader.remaining().min(layout.fields.len())),
        }
        while let Some((position, entry)) = entries.read()? {
            self.field(layout, &layout.fields[position], entry, depth);
            self.fields.pop_into(&layout.keys[position]);
        }
        Ok(entries.reader.unread())
    }

    #[inline(always)]
    fn field(&self, owner: &Layout, field: &Field, entry: Entry, depth: usize) {
        let pushed = match field.shape {
            Shape::Single => Value::read(field.kind, entry).and_then(|value| self.value(value, depth)),
            _ => self.collection(field, entry, depth),
        };
        if let Err(error) = pushed {
            self.stack.raise(format_args!("cannot decode {}.{}: {error}", owner.name, field.name));
        }
    }

    #[inline(always)]
    fn value(&self, value: Value, depth: usize) -> Result<(), Error> {
        match value {
            Value::Integer(number) => self.stack.push(number),
            Value::Float(number) => self.stack.push(number),
            Value::Boolean(flag) => self.stack.push(flag),
            Value::Bytes(bytes) => self.stack.push(bytes),
            Value::Struct(position, data) => {
                return fills_block(self.structure(self.schema.layout(position), data, None, depth + 1)?);
            }
        };
        Ok(())
    }

    fn collection(&self, field: &Field, entry: Entry, depth: usize) -> Result<(), Error> {
        let (stack, mut elements) = (self.stack, Elements::new(field.kind, entry)?);
        if field.shape == Shape::Array {
            stack.push_table(elements.count(), 0);
            for position in 1..elements.count() as i64 + 1 {
                self.value(elements.read()?, depth)?;
                stack.pop_into_item(-2, position);
            }
            return Ok(());
        }
        stack.push_table(0, elements.count());
        for _ in 0..elements.count() {
            let Value::Struct(position, data) = elements.read()? else { return Err(Error::NoKey) };
            match field.shape {
                Shape::Indexed(tag) => self.keyed_struct(position, tag, data, depth)?,
                _ => self.pair(self.schema.layout(position), data, depth + 1)?,
            }
            if stack.pop_into_map() > MAX_COLLISIONS {
                return Err(Error::Colliding);
            }
        }
        Ok(())
    }

    /// Pushes the struct's key, and the struct.
    fn keyed_struct(&self, position: usize, key_tag: u16, data: &[u8], depth: usize) -> Result<(), Error> {
        let key = self.schema.schema.types[position].find(key_tag).ok_or(Error::NoKey)?;
        self.value(Value::Struct(position, data), depth)?;
        if self.fields.push(-1, &self.schema.layout(position).keys[key]) == Type::Nil {
            return Err(Error::NoKey);
        }
        self.stack.insert(-2);
        Ok(())
    }

    /// Pushes a key and its value.
    fn pair(&self, layout: &Layout, data: &[u8], depth: usize) -> Result<(), Error> {
        let mut entries = self.descend(layout, data, depth)?;
        for (wanted, missing) in [Error::NoKey, Error::NoValue].into_iter().enumerate() {
            let (_, entry) = entries.read()?.filter(|&(position, _)| position == wanted).ok_or(missing)?;
            self.field(layout, &layout.fields[wanted], entry, depth);
        }
        // Reads past any fields that a newer schema has added.
        entries.read()?;
        fills_block(entries.reader.unread())
    }
}

/// Pushes a table in which each field has its zero value. Structs and arrays are described instead.
pub fn push_default(stack: Stack, schema: &Loaded, layout: &Layout) -> i32 {
    let fields = stack.fields();
    stack.push_table(0, layout.fields.len());
    for (field, key) in layout.fields.iter().zip(&layout.keys) {
        let description = match (field.shape, field.kind) {
            (Shape::Single, Kind::Struct(_)) => Some(c"__type"),
            (Shape::Single, _) => None,
            _ => Some(c"__array"),
        };
        if description.is_some() {
            stack.push_table(0, 1);
        }
        match field.kind {
            Kind::Integer => stack.push(0),
            Kind::Decimal(_) | Kind::Double => stack.push(0.0),
            Kind::Boolean => stack.push(false),
            Kind::String | Kind::Binary => stack.push(""),
            Kind::Struct(position) => stack.push(schema.layout(position).name),
        };
        if let Some(description) = description {
            stack.pop_into_field(-2, description);
        }
        fields.pop_into(key);
    }
    1
}

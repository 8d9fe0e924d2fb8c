//! Lua tables to bytes. It runs metamethods and raises, so its output must belong to [`Stack::with_buffer`].

use std::fmt::{self, Arguments};

use skyloom_lua::{Fields, Stack, Type};

use super::registry::{Layout, Loaded};
use super::schema::{Field, Kind, Shape};
use super::wire::{Error, MAX_DEPTH, MAX_SIZE, NumberWriter, StructWriter, write_block};

/// The stack slots that one level of struct may use.
const ROOM: i32 = 12;

/// Appends the table at `index`, which is counted from the bottom.
pub fn encode(stack: Stack, schema: &Loaded, layout: &Layout, index: i32, out: &mut Vec<u8>) {
    let found = stack.type_of(index);
    if !matches!(found, Type::Table | Type::Userdata) && !layout.fields.is_empty() {
        stack.raise(format_args!("cannot encode {}: expected a table, got {}", layout.name, found.name()));
    }
    Encoder { stack, fields: stack.fields(), schema }.structure(layout, index, 1, out);
}

/// Where a value belongs, for errors.
#[derive(Clone, Copy)]
struct Place<'a> {
    owner: &'a Layout,
    field: &'a Field,
    /// Its position in an array, or 0.
    element: i64,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.owner.name, self.field.name)?;
        if self.element == 0 { Ok(()) } else { write!(out, "[{}]", self.element) }
    }
}

/// A method that takes `found` works on the top value, which is of that type, and leaves it there.
struct Encoder<'a> {
    stack: Stack,
    fields: Fields,
    schema: &'a Loaded,
}

impl Encoder<'_> {
    #[cold]
    fn fail(&self, place: &Place, problem: Arguments) -> ! {
        self.stack.raise(format_args!("cannot encode {place}: {problem}"))
    }

    #[cold]
    fn mismatch(&self, place: &Place, wanted: &str, found: Type) -> ! {
        match self.stack.number(-1) {
            Some(number) if found == Type::Number => {
                self.fail(place, format_args!("expected {wanted}, got {number:?}"))
            }
            _ => self.fail(place, format_args!("expected {wanted}, got {}", found.name())),
        }
    }

    #[inline]
    fn check_size(&self, place: &Place, size: usize) {
        if size > MAX_SIZE {
            self.fail(place, format_args!("{}", Error::TooLarge));
        }
    }

    #[inline]
    fn descend(&self, layout: &Layout, depth: usize) {
        if depth > MAX_DEPTH {
            self.stack.raise(format_args!("cannot encode {}: {}", layout.name, Error::TooDeep));
        }
        if !self.stack.reserve(ROOM) {
            self.stack.raise(format_args!("cannot encode {}: the Lua stack is full", layout.name));
        }
    }

    fn structure(&self, layout: &Layout, index: i32, depth: usize, out: &mut Vec<u8>) {
        self.descend(layout, depth);
        let mut writer = StructWriter::new(out, layout.max_slots);
        for (field, key) in layout.fields.iter().zip(&layout.keys) {
            let found = self.fields.push(index, key);
            if found != Type::Nil {
                self.field(&Place { owner: layout, field, element: 0 }, found, depth, &mut writer);
            }
            self.stack.pop(1);
        }
        writer.finish();
    }

    #[inline(always)]
    fn field(&self, place: &Place, found: Type, depth: usize, writer: &mut StructWriter) {
        let &Field { tag, kind, shape, .. } = place.field;
        match kind {
            _ if shape != Shape::Single => writer.block(tag, |out| self.collection(place, found, depth, out)),
            Kind::Integer | Kind::Decimal(_) => writer.integer(tag, self.number(place, found)),
            Kind::Double => writer.bytes(tag, &self.number(place, found).to_le_bytes()),
            Kind::Boolean => writer.integer(tag, self.boolean(place, found).into()),
            Kind::String | Kind::Binary => writer.bytes(tag, self.string(place, found)),
            Kind::Struct(position) => writer.block(tag, |out| self.inner(place, found, position, depth, out)),
        }
        self.check_size(place, writer.output_size());
    }

    /// The 64 bits that stand for a number.
    #[inline(always)]
    fn number(&self, place: &Place, found: Type) -> i64 {
        let float = || self.stack.number(-1).unwrap_or_else(|| self.mismatch(place, "a number", found));
        match place.field.kind {
            Kind::Double => float().to_bits() as i64,
            Kind::Decimal(places) => match (float() * Kind::scale(places)).round() {
                scaled if (i64::MIN as f64..i64::MAX as f64).contains(&scaled) => scaled as i64,
                _ => self.fail(place, format_args!("{:?} does not fit integer({places})", float())),
            },
            _ => self.stack.integer(-1).unwrap_or_else(|| self.mismatch(place, "an integer", found)),
        }
    }

    #[inline(always)]
    fn boolean(&self, place: &Place, found: Type) -> bool {
        if found == Type::Boolean { self.stack.is_true(-1) } else { self.mismatch(place, "a boolean", found) }
    }

    #[inline(always)]
    fn string(&self, place: &Place, found: Type) -> &[u8] {
        if found != Type::String {
            self.mismatch(place, "a string", found);
        }
        let bytes = self.stack.check_bytes(-1);
        self.check_size(place, bytes.len());
        bytes
    }

    /// Gives its index.
    #[inline(always)]
    fn table(&self, place: &Place, found: Type) -> i32 {
        if matches!(found, Type::Table | Type::Userdata) {
            self.stack.top()
        } else {
            self.mismatch(place, "a table", found)
        }
    }

    #[inline]
    fn inner(&self, place: &Place, found: Type, position: u16, depth: usize, out: &mut Vec<u8>) {
        let layout = self.schema.layout(position);
        if layout.fields.is_empty() {
            // As in Skynet, any value will do for a struct without fields.
            return self.structure(layout, 0, depth + 1, out);
        }
        self.structure(layout, self.table(place, found), depth + 1, out);
    }

    fn collection(&self, place: &Place, found: Type, depth: usize, out: &mut Vec<u8>) {
        let index = self.table(place, found);
        match (place.field.shape, place.field.kind) {
            (Shape::Indexed(_), Kind::Struct(position)) => self.stack.for_pairs(index, || {
                write_block(out, |out| self.inner(place, self.stack.type_of(-1), position, depth, out));
                self.check_size(place, out.len());
            }),
            (Shape::Map, Kind::Struct(position)) => {
                let layout = self.schema.layout(position);
                self.stack.for_pairs(index, || write_block(out, |out| self.pair(layout, depth + 1, out)));
            }
            _ => self.array(*place, index, depth, out),
        }
    }

    /// The key and the value on top.
    fn pair(&self, layout: &Layout, depth: usize, out: &mut Vec<u8>) {
        self.descend(layout, depth);
        let mut writer = StructWriter::new(out, layout.max_slots);
        for (field, index) in layout.fields.iter().zip([-2, -1]) {
            self.stack.push_copy(index);
            self.field(&Place { owner: layout, field, element: 0 }, self.stack.type_of(-1), depth, &mut writer);
            self.stack.pop(1);
        }
        writer.finish();
    }

    fn array(&self, mut place: Place, index: i32, depth: usize, out: &mut Vec<u8>) {
        let kind = place.field.kind;
        let mut numbers = NumberWriter::new(out, kind == Kind::Double);
        if kind == Kind::Integer {
            for number in self.stack.leading_integers(index).take(MAX_SIZE / 4) {
                numbers.write(out, number);
                place.element += 1;
            }
        }
        loop {
            self.check_size(&place, out.len());
            place.element += 1;
            let found = self.stack.push_element(index, place.element);
            match kind {
                _ if found == Type::Nil => return self.stack.pop(1),
                Kind::Integer | Kind::Decimal(_) | Kind::Double => numbers.write(out, self.number(&place, found)),
                Kind::Boolean => out.push(self.boolean(&place, found).into()),
                Kind::String | Kind::Binary => {
                    write_block(out, |out| out.extend_from_slice(self.string(&place, found)))
                }
                Kind::Struct(position) => write_block(out, |out| self.inner(&place, found, position, depth, out)),
            }
            self.stack.pop(1);
        }
    }
}

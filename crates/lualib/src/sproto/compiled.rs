//! The compiled form of a schema, as in `.spb` files. It is itself one struct:
//!
//! ```text
//! .Bundle   { types 0 : *Type  protocols 1 : *Protocol }
//! .Type     { name 0 : string  fields 1 : *Field }
//! .Field    { name 0 : string  builtin 1 : integer  detail 2 : integer  tag 3 : integer
//!             array 4 : boolean  key 5 : integer  map 6 : boolean }
//! .Protocol { name 0 : string  tag 1 : integer  request 2 : integer  response 3 : integer  confirm 4 : boolean }
//! ```

use super::schema::{Field, Kind, MAX_PLACES, MAX_SCHEMA_SIZE, MAX_TYPES, Protocol, Schema, Shape, Type};
use super::wire::{self, Entry, StructReader, StructWriter};

pub fn write(schema: &Schema, out: &mut Vec<u8>) {
    let mut bundle = StructWriter::new(out, 2);
    write_list(&mut bundle, 0, &schema.types, |Type { name, fields }, out| {
        let mut record = StructWriter::new(out, 2);
        record.bytes(0, name.as_bytes());
        write_list(&mut record, 1, fields, |field, out| write_field(schema, field, out));
        record.finish();
    });
    write_list(&mut bundle, 1, &schema.protocols, |protocol, out| {
        let numbers = [Some(protocol.tag), protocol.request, protocol.response, protocol.confirm.then_some(1)];
        write_record(&protocol.name, &numbers, out);
    });
    bundle.finish();
}

fn write_list<T>(record: &mut StructWriter, tag: u16, items: &[T], write: impl Fn(&T, &mut Vec<u8>)) {
    if !items.is_empty() {
        record.block(tag, |out| items.iter().for_each(|item| wire::write_block(out, |out| write(item, out))));
    }
}

fn write_field(schema: &Schema, field: &Field, out: &mut Vec<u8>) {
    let (builtin, detail) = match field.kind {
        Kind::Integer => (Some(0), None),
        Kind::Decimal(places) => (Some(0), Some(places.into())),
        Kind::Boolean => (Some(1), None),
        Kind::String => (Some(2), None),
        Kind::Binary => (Some(2), Some(1)),
        Kind::Double => (Some(3), None),
        Kind::Struct(position) => (None, Some(position)),
    };
    let [array, map] = [field.shape != Shape::Single, field.shape == Shape::Map].map(|flag| flag.then_some(1));
    let key = schema.key_of(field).ok().flatten().map(|key| key.tag);
    write_record(&field.name, &[builtin, detail, Some(field.tag), array, key, map], out);
}

/// A name at tag 0, and numbers from tag 1. Each absent tag takes a slot of its own, as Skynet misreads a longer gap.
fn write_record(name: &str, numbers: &[Option<u16>], out: &mut Vec<u8>) {
    let mut record = StructWriter::new(out, 1 + numbers.len());
    record.bytes(0, name.as_bytes());
    let used = numbers.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    for (tag, number) in (1..).zip(&numbers[..used]) {
        match *number {
            Some(number) => record.integer(tag, number.into()),
            None => record.skip_to(tag + 1),
        }
    }
    record.finish();
}

/// What it gives is sound: every position is a type's, and every key can be one.
pub fn read(compiled: &[u8]) -> Result<Schema, String> {
    if compiled.len() > MAX_SCHEMA_SIZE {
        return Err(format!("it is larger than {} MiB", MAX_SCHEMA_SIZE >> 20));
    }
    let bundle = Record::read(compiled)?;
    let types = bundle.list(0, |record| Ok(Type { name: record.name()?, fields: record.list(1, read_field)? }))?;
    let mut schema = Schema { types, protocols: bundle.list(1, read_protocol)? };
    schema.protocols.sort_by_key(|protocol| protocol.tag);
    verify(&schema).map(|()| schema)
}

fn read_field(record: Record) -> Result<Field, String> {
    let name = record.name()?;
    let kind = match (record.number(1)?, record.number(2)?) {
        (Some(0), None) => Kind::Integer,
        (Some(0), Some(places)) if places <= MAX_PLACES.into() => Kind::Decimal(places as u8),
        (Some(1), None) => Kind::Boolean,
        (Some(2), None | Some(0)) => Kind::String,
        (Some(2), Some(1)) => Kind::Binary,
        (Some(3), None) => Kind::Double,
        (None, Some(position)) => Kind::Struct(position),
        _ => return Err(format!("the field {name} has an unknown type")),
    };
    let shape = match (record.flag(4)?, record.number(5)?, record.flag(6)?) {
        (false, ..) => Shape::Single,
        (true, None, _) => Shape::Array,
        (true, Some(key), false) => Shape::Indexed(key),
        (true, Some(_), true) => Shape::Map,
    };
    Ok(Field { tag: record.number(3)?.ok_or_else(|| format!("the field {name} has no tag"))?, name, kind, shape })
}

fn read_protocol(record: Record) -> Result<Protocol, String> {
    let name = record.name()?;
    let tag = record.number(1)?.ok_or_else(|| format!("the protocol {name} has no tag"))?;
    Ok(Protocol { name, tag, request: record.number(2)?, response: record.number(3)?, confirm: record.flag(4)? })
}

fn verify(schema: &Schema) -> Result<(), String> {
    if schema.types.len() > MAX_TYPES {
        return Err(format!("it has more than {MAX_TYPES} types"));
    }
    let is_missing = |position: u16| usize::from(position) >= schema.types.len();
    for Type { name, fields } in &schema.types {
        if !fields.is_sorted_by(|a, b| a.tag < b.tag) {
            return Err(format!("the tags of {name} do not rise"));
        }
        for field in fields {
            if matches!(field.kind, Kind::Struct(position) if is_missing(position)) {
                return Err(format!("the type of {name}.{} is not in it", field.name));
            }
            schema.key_of(field).map_err(|problem| format!("{name}.{}: {problem}", field.name))?;
        }
    }
    if !schema.protocols.is_sorted_by(|a, b| a.tag < b.tag) {
        return Err("two protocols have one tag".into());
    }
    match schema.protocols.iter().find(|protocol| protocol.request.into_iter().chain(protocol.response).any(is_missing))
    {
        Some(protocol) => Err(format!("a type of the protocol {} is not in it", protocol.name)),
        None => Ok(()),
    }
}

/// The entries of one of the four structs, by tag.
struct Record<'a>([Option<Entry<'a>>; 7]);

impl From<wire::Error> for String {
    fn from(error: wire::Error) -> String {
        error.to_string()
    }
}

impl<'a> Record<'a> {
    fn read(data: &'a [u8]) -> Result<Record<'a>, wire::Error> {
        let (mut reader, mut entries) = (StructReader::new(data)?, [None; 7]);
        while let Some((tag, entry)) = reader.read()? {
            if let Some(place) = entries.get_mut(tag as usize) {
                *place = Some(entry);
            }
        }
        Ok(Record(entries))
    }

    fn name(&self) -> Result<String, String> {
        let name = self.0[0].ok_or("a name is missing")?.block()?;
        Ok(str::from_utf8(name).map_err(|_| "a name is not UTF-8")?.into())
    }

    fn number(&self, tag: usize) -> Result<Option<u16>, &'static str> {
        match self.0[tag] {
            None => Ok(None),
            Some(Entry::Inline(number)) => Ok(Some(number)),
            Some(Entry::Block(_)) => Err("a number is out of range"),
        }
    }

    fn flag(&self, tag: usize) -> Result<bool, &'static str> {
        Ok(self.number(tag)?.is_some_and(|number| number != 0))
    }

    fn list<T>(&self, tag: usize, read: impl Fn(Record) -> Result<T, String>) -> Result<Vec<T>, String> {
        let (mut blocks, mut items) = (self.0[tag].map_or(Ok(&[][..]), Entry::block)?, Vec::new());
        while !blocks.is_empty() {
            items.push(read(Record::read(wire::take_block(&mut blocks)?)?)?);
        }
        Ok(items)
    }
}

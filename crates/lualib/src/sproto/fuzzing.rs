//! What must hold for any bytes at all. The property tests and the fuzz targets both call these.

use std::sync::LazyLock;

use super::schema::{Kind, MAX_SCHEMA_SIZE, Schema, Shape};
use super::values::{Elements, KnownEntries, Value};
use super::wire::{Error, MAX_DEPTH, NumberWriter, StructWriter, write_block};
use super::{compiled, resolve, zero_pack};

/// Has every kind and shape of field. Its first type is the one that data is read as.
pub const SAMPLE: &str = "
    .All {
        int 0 : integer  flag 1 : boolean  text 2 : string  real 3 : double  price 4 : integer(2)  next 5 : All
        ints 6 : *integer  flags 7 : *boolean  blobs 8 : *binary  reals 9 : *double  list 12 : *All
        .Pair { key 0 : string  value 1 : All }  # A comment.
        by_int 13 : *All(int)  map 14 : *Pair()
    }
    put 1 { request All  response { ok 0 : boolean } }
    quit 2 { response nil }";

/// Messages and 0-packing.
pub fn check_data(data: &[u8]) {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| resolve::schema_from_text(SAMPLE.as_bytes()).unwrap());
    check_packing(data);
    check_message(&SCHEMA, data);
    let mut unpacked = Vec::new();
    if zero_pack::unpack(data, &mut unpacked).is_ok() {
        assert!(unpacked.len().is_multiple_of(8) && unpacked.len() <= 8 * data.len());
        check_message(&SCHEMA, &unpacked);
    }
}

/// A text has a mistake on one of its lines, or it compiles to something that loads as the same schema.
pub fn check_schema_text(text: &[u8]) {
    match resolve::schema_from_text(text) {
        Ok(schema) => check_reloading(&schema),
        Err(mistake) => assert!((1..=count_lines(text)).contains(&mistake.line)),
    }
}

/// A line ends with LF, CR, or CR LF.
fn count_lines(text: &[u8]) -> usize {
    let pairs = text.windows(2).filter(|pair| pair == b"\r\n").count();
    text.split(|byte| b"\r\n".contains(byte)).count() - pairs
}

/// A compiled schema that loads can be written again, described, and used.
pub fn check_compiled_schema(bytes: &[u8]) {
    let Ok(schema) = compiled::read(bytes) else { return };
    check_reloading(&schema);
    assert!(schema.to_string().lines().count() >= schema.types.len() + schema.protocols.len());
    if !schema.types.is_empty() {
        check_message(&schema, bytes);
    }
}

fn check_reloading(schema: &Schema) {
    let mut bytes = Vec::new();
    compiled::write(schema, &mut bytes);
    if bytes.len() <= MAX_SCHEMA_SIZE {
        assert_eq!(compiled::read(&bytes).as_ref(), Ok(schema));
    }
}

fn check_packing(plain: &[u8]) {
    let (mut packed, mut unpacked, mut padded) = (Vec::new(), Vec::new(), plain.to_vec());
    if zero_pack::pack(plain, &mut packed).is_ok() {
        padded.resize(plain.len().next_multiple_of(8), 0);
        assert_eq!(zero_pack::unpack(&packed, &mut unpacked), Ok(()));
        assert_eq!(unpacked, padded);
    }
}

/// Whatever can be read is read the same after it has been written.
fn check_message(schema: &Schema, data: &[u8]) {
    let Ok((tree, _)) = read_struct(schema, 0, data, 1) else { return };
    let mut written = Vec::new();
    write_tree(schema, &tree, &mut written);
    assert_eq!(read_struct(schema, 0, &written, 1), Ok((tree, 0)));
}

/// A message's values, in place of Lua's.
#[derive(Debug, PartialEq)]
enum Tree<'a> {
    Integer(i64),
    Boolean(bool),
    /// Its bits, so that a NaN equals itself.
    Double(u64),
    Bytes(&'a [u8]),
    Array(Vec<Tree<'a>>),
    /// The position of its type, and values by tag.
    Struct(usize, Vec<(u16, Tree<'a>)>),
}

/// Also gives the number of bytes after it.
fn read_struct<'a>(schema: &'a Schema, at: usize, data: &'a [u8], depth: usize) -> Result<(Tree<'a>, usize), Error> {
    let grow = |value| match value {
        Value::Integer(number) => Ok(Tree::Integer(number)),
        Value::Boolean(flag) => Ok(Tree::Boolean(flag)),
        Value::Float(number) => Ok(Tree::Double(number.to_bits())),
        Value::Bytes(bytes) => Ok(Tree::Bytes(bytes)),
        Value::Struct(..) if depth == MAX_DEPTH => Err(Error::TooDeep),
        Value::Struct(at, data) => read_struct(schema, at, data, depth + 1).map(|(tree, _)| tree),
    };
    let fields = &schema.types[at].fields;
    let (mut entries, mut values) = (KnownEntries::new(fields, data)?, Vec::new());
    while let Some((position, entry)) = entries.read()? {
        let field = &fields[position];
        // A float does not hold every decimal exactly.
        let kind = if let Kind::Decimal(_) = field.kind { Kind::Integer } else { field.kind };
        let value = if field.shape == Shape::Single {
            grow(Value::read(kind, entry)?)?
        } else {
            let mut elements = Elements::new(kind, entry)?;
            let trees = (0..elements.count()).map(|_| grow(elements.read().expect("the framing has been checked")));
            Tree::Array(trees.collect::<Result<_, _>>()?)
        };
        values.push((field.tag, value));
    }
    Ok((Tree::Struct(at, values), entries.reader.unread()))
}

/// Appends what goes in its block.
fn write_tree(schema: &Schema, tree: &Tree, out: &mut Vec<u8>) {
    match tree {
        Tree::Integer(_) | Tree::Boolean(_) => unreachable!("its struct or its array writes it"),
        Tree::Double(bits) => out.extend(bits.to_le_bytes()),
        Tree::Bytes(bytes) => out.extend(*bytes),
        Tree::Array(elements) => {
            let mut numbers = NumberWriter::new(out, matches!(elements.first(), Some(Tree::Double(_))));
            elements.iter().for_each(|element| match *element {
                Tree::Integer(number) => numbers.write(out, number),
                Tree::Double(bits) => numbers.write(out, bits as i64),
                Tree::Boolean(flag) => out.push(flag.into()),
                _ => write_block(out, |out| write_tree(schema, element, out)),
            });
        }
        Tree::Struct(at, values) => {
            let mut writer = StructWriter::new(out, schema.types[*at].max_slots());
            values.iter().for_each(|(tag, value)| match *value {
                Tree::Integer(number) => writer.integer(*tag, number),
                Tree::Boolean(flag) => writer.integer(*tag, flag.into()),
                _ => writer.block(*tag, |out| write_tree(schema, value, out)),
            });
            writer.finish();
        }
    }
}

//! Encoded documents, as Lua code holds them.

use std::ffi::c_void;

use skyloom_lua::{BlobKind, Stack, Type, entry};

use super::decode::{fail, push_document};
use super::element::{self, Elements, Path};
use super::encode::{Encoder, Opaque};
use super::tagged::Tagged;

/// After `makeindex`, a table is attached that gives each fixed-size field's offset and, in the low byte, its type.
static DOCUMENT: BlobKind = BlobKind { name: c"bson.document", describe };

fn describe(stack: Stack) {
    stack.set_field(c"__len", entry(|stack: Stack| stack.push(own_bytes(stack).len())));
    stack.set_field(c"__tostring", entry(|stack: Stack| stack.push(own_bytes(stack))));
    stack.set_field(c"__newindex", entry(assign));
    stack.push_table(0, 2);
    stack.set_field(c"decode", entry(decode));
    stack.set_field(c"makeindex", entry(make_index));
    stack.pop_into_field(-2, c"__index");
}

fn own_bytes<'a>(stack: Stack) -> &'a [u8] {
    DOCUMENT.bytes(stack, 1).unwrap_or_else(|| stack.bad_argument(1, c"expected an encoded document"))
}

/// Of a document at `index`, or of one that a pointer there leads to.
pub fn bytes_at<'a>(stack: Stack, index: i32) -> Option<&'a [u8]> {
    let Some(address) = stack.address(index) else { return DOCUMENT.bytes(stack, index) };
    let pointer = address as *mut c_void;
    stack.view_block(pointer, element::length_at(stack.view_block(pointer, 4)?, 5).ok()?)
}

pub fn encode(stack: Stack, opaque: Opaque) -> i32 {
    stack.check_type(1, Type::Table);
    stack.with_buffer(|out| {
        Encoder { stack, opaque, out }.table(1);
        DOCUMENT.push(stack, out)
    })
}

pub fn encode_in_order(stack: Stack, opaque: Opaque) -> i32 {
    let count = stack.top();
    if count % 2 != 0 {
        stack.raise(format_args!("bson: encode_order needs a value for each key"));
    }
    // A number becomes a key by its text here, though not in a table.
    (1..count).step_by(2).for_each(|key| _ = stack.check_bytes(key));
    stack.with_buffer(|out| {
        Encoder { stack, opaque, out }.pairs(count);
        DOCUMENT.push(stack, out)
    })
}

/// The first argument: a string, a pointer to a document, or any userdata, since other C modules make BSON too.
fn check_holder<'a>(stack: Stack) -> &'a [u8] {
    stack.set_top(1);
    match stack.type_of(1) {
        Type::String | Type::Userdata => stack.check_buffer(1),
        _ => bytes_at(stack, 1).unwrap_or_else(|| stack.bad_argument(1, c"expected an encoded document")),
    }
}

pub fn decode(stack: Stack) -> i32 {
    match stack.type_of(1) {
        Type::Userdata => push_document(stack, check_holder(stack)),
        Type::Pointer => {
            // A pointer keeps nothing alive, and making the tables runs the collector.
            stack.push(check_holder(stack));
            push_document(stack, stack.check_bytes(-1))
        }
        _ => 0,
    }
}

pub fn address(stack: Stack) -> i32 {
    let bytes = check_holder(stack);
    // Whoever gets the pointer has to trust the length behind it.
    if let Err(error) = Elements::of(bytes) {
        fail(stack, &Path::Top, error);
    }
    stack.push(bytes.as_ptr().cast_mut().cast::<c_void>())
}

fn make_index(stack: Stack) -> i32 {
    use element::{BOOLEAN, DATE, DOUBLE, INT32, INT64, OBJECT_ID, TIMESTAMP};
    let bytes = own_bytes(stack);
    stack.set_top(1);
    stack.push_table(0, 0);
    for element in Elements::of(bytes).unwrap_or_else(|error| fail(stack, &Path::Top, error)) {
        let element = element.unwrap_or_else(|(key, error)| fail(stack, &Path::Field(&Path::Top, key), error));
        if matches!(element.kind, BOOLEAN | DATE | DOUBLE | INT32 | INT64 | OBJECT_ID | TIMESTAMP) {
            let offset = element.value.as_ptr().addr() - bytes.as_ptr().addr();
            stack.push((element.key, offset << 8 | usize::from(element.kind)));
            stack.pop_into_pair(2);
        }
    }
    DOCUMENT.attach(stack, 1);
    1
}

fn assign(stack: Stack) -> i32 {
    own_bytes(stack);
    let path = Path::Field(&Path::Top, stack.check_bytes(2));
    let refuse = |problem: &str| -> ! { stack.raise(format_args!("bson: cannot assign to {path}: {problem}")) };
    stack.set_top(3);
    if DOCUMENT.push_attached(stack, 1) != Type::Table {
        refuse("makeindex comes first");
    }
    stack.push_copy(2);
    stack.look_up(-2);
    let place = stack.integer(-1).unwrap_or_else(|| refuse("there is no such field of a fixed size"));
    let mut value = Vec::new();
    let fits = write_as(place as u8, stack, 3, &mut value).is_some();
    if fits {
        DOCUMENT.overwrite(stack, 1, place as usize >> 8, &value);
    }
    drop(value);
    if fits { 0 } else { refuse("the value does not fit the field's type") }
}

/// Appends the value at `index`, if it can be of that type. It never raises.
fn write_as(kind: u8, stack: Stack, index: i32, out: &mut Vec<u8>) -> Option<()> {
    let tagged = stack.bytes(index).and_then(|string| Tagged::from_string(string).ok().flatten());
    match (kind, tagged) {
        (element::BOOLEAN, _) => out.push(stack.is_true(index).into()),
        (_, Some(tagged)) => (tagged.kind() == kind).then(|| tagged.write_value(out))?,
        (element::DOUBLE, _) => out.extend(stack.number(index)?.to_le_bytes()),
        (element::INT32, _) => out.extend(i32::try_from(stack.integer(index)?).ok()?.to_le_bytes()),
        (element::INT64, _) => out.extend(stack.integer(index)?.to_le_bytes()),
        _ => return None,
    }
    Some(())
}

//! The functions as Lua calls them.

use std::ffi::c_void;
use std::ptr;

use parking_lot::Mutex;
use skyloom_lua::{Stack, Type};

use super::registry::{self, Layout, Loaded};
use super::schema::MAX_SCHEMA_SIZE;
use super::wire::Error;
use super::{compiled, decode, encode, resolve, zero_pack};

const SLOT_COUNT: usize = 16;

/// What `sprotoloader` keeps for the whole node.
static SLOTS: Mutex<[Option<&Loaded>; SLOT_COUNT]> = Mutex::new([None; SLOT_COUNT]);

fn check_schema(stack: Stack, index: i32) -> &'static Loaded {
    stack.address(index).and_then(registry::find_schema).unwrap_or_else(|| stack.bad_argument(index, c"not a schema"))
}

/// Nil and NULL stand for the body of a protocol that has none.
#[inline]
fn optional_type(stack: Stack, index: i32) -> Option<(&'static Loaded, &'static Layout)> {
    let address = stack.address(index);
    let found = address.and_then(registry::find_type);
    if found.is_none() && address != Some(0) && stack.type_of(index) != Type::Nil {
        stack.bad_argument(index, c"not a type of a schema");
    }
    found
}

fn check_slot(stack: Stack, index: i32) -> usize {
    let slot = stack.optional(index, Stack::check_integer).unwrap_or(0).try_into().ok();
    slot.filter(|&slot| slot < SLOT_COUNT).unwrap_or_else(|| stack.bad_argument(index, c"a slot is from 0 to 15"))
}

/// Pushes the text that `write` builds, and tells whether that is a result or the error that it gave instead.
fn push_outcome(stack: Stack, write: impl FnOnce(&mut Vec<u8>) -> Result<(), String>) -> bool {
    let mut succeeded = true;
    stack.push_with(|out| {
        if let Err(problem) = write(out) {
            (*out, succeeded) = (problem.into_bytes(), false);
        }
    });
    succeeded
}

pub fn compile(stack: Stack) -> i32 {
    let (text, label) = (stack.check_bytes(1), stack.optional(2, Stack::check_bytes).unwrap_or(b"schema"));
    let succeeded = push_outcome(stack, |out| {
        let label = String::from_utf8_lossy(label);
        let schema = resolve::schema_from_text(text).map_err(|it| format!("{label}:{}: {}", it.line, it.problem))?;
        compiled::write(&schema, out);
        match out.len() {
            0..=MAX_SCHEMA_SIZE => Ok(()),
            _ => Err(format!("{label}: the compiled schema is larger than {} MiB", MAX_SCHEMA_SIZE >> 20)),
        }
    });
    if succeeded { 1 } else { stack.raise_top() }
}

/// Gives the schema, or nil and the reason.
pub fn load(stack: Stack) -> i32 {
    let (bytes, mut handle) = (stack.check_buffer(1), None);
    push_outcome(stack, |_| {
        let loaded = registry::load(bytes).map_err(|problem| format!("cannot load the compiled schema: {problem}"))?;
        handle = Some(loaded.handle());
        Ok(())
    });
    stack.push(handle);
    if handle.is_some() {
        return 1;
    }
    stack.insert(-2);
    2
}

/// Other services may be using the same schema, so it stays.
pub fn release(stack: Stack) -> i32 {
    check_schema(stack, 1);
    0
}

pub fn print(stack: Stack) -> i32 {
    let schema = check_schema(stack, 1).schema;
    stack.service().log(schema.to_string().trim_end());
    0
}

pub fn save_in_slot(stack: Stack) -> i32 {
    let (schema, slot) = (check_schema(stack, 1), check_slot(stack, 2));
    SLOTS.lock()[slot] = Some(schema);
    0
}

pub fn load_from_slot(stack: Stack) -> i32 {
    let slot = check_slot(stack, 1);
    let saved = SLOTS.lock()[slot];
    stack.push(saved.unwrap_or_else(|| stack.raise(format_args!("no schema has been saved in slot {slot}"))).handle())
}

pub fn query_type(stack: Stack) -> i32 {
    let schema = check_schema(stack, 1);
    schema.type_named(stack.check_bytes(2)).map_or(0, |position| stack.push(schema.type_handle(position)))
}

/// For a name it gives the tag, and for a tag the name; then the types of the request and the response.
pub fn query_protocol(stack: Stack) -> i32 {
    let (schema, by_tag) = (check_schema(stack, 1), stack.type_of(2) == Type::Number);
    let found = match by_tag {
        true => stack.integer(2).and_then(|tag| schema.protocol_tagged(tag)),
        false => schema.protocol_named(stack.check_bytes(2)),
    };
    let Some(protocol) = found else { return 0 };
    let [request, response] = [protocol.request, protocol.response].map(|it| it.map(|it| schema.type_handle(it)));
    let other = if by_tag { stack.push(&*protocol.name) } else { stack.push(i64::from(protocol.tag)) };
    other + stack.push((request, response.or(protocol.confirm.then_some(ptr::null_mut::<c_void>()))))
}

pub fn default(stack: Stack) -> i32 {
    optional_type(stack, 1).map_or(0, |(schema, layout)| decode::push_default(stack, schema, layout))
}

pub fn encode(stack: Stack) -> i32 {
    let Some((schema, layout)) = optional_type(stack, 1) else {
        if stack.type_of(2) != Type::Nil {
            stack.bad_argument(2, c"there is no type to encode it as");
        }
        return stack.push("");
    };
    stack.set_top(2);
    stack.with_buffer(|out| {
        encode::encode(stack, schema, layout, 2, out);
        stack.push(&out[..])
    })
}

/// Encodes one type and table, or a header's and a body's, and packs the whole.
pub fn encode_packed(stack: Stack) -> i32 {
    let parts = [(optional_type(stack, 1), 2), (optional_type(stack, 3), 4)];
    stack.set_top(4);
    stack.with_buffer(|out| {
        for (part, index) in parts {
            if let Some((schema, layout)) = part {
                encode::encode(stack, schema, layout, index, out);
            }
        }
        push_converted(stack, "pack", out, zero_pack::pack)
    })
}

pub fn decode(stack: Stack) -> i32 {
    let Some((schema, layout)) = optional_type(stack, 1) else { return 0 };
    let (data, last) = (stack.check_buffer(2), stack.top());
    let into = (last > 2 && stack.type_of(last) == Type::Table).then_some(last);
    1 + stack.push(decode::decode(stack, schema, layout, data, into))
}

/// Decodes the body that follows a header of so many bytes.
pub fn decode_after(stack: Stack) -> i32 {
    let Some((schema, layout)) = optional_type(stack, 1) else { return stack.push_nil() };
    let data = stack.check_bytes(2).get(stack.check_fits::<usize>(3)..).unwrap_or_default();
    decode::decode(stack, schema, layout, data, None);
    1
}

#[inline]
fn push_converted(
    stack: Stack,
    verb: &str,
    bytes: &[u8],
    convert: impl FnOnce(&[u8], &mut Vec<u8>) -> Result<(), Error>,
) -> i32 {
    let mut outcome = Ok(());
    stack.push_with(|out| outcome = convert(bytes, out).inspect_err(|_| out.clear()));
    outcome.map_or_else(|error| stack.raise(format_args!("cannot {verb} the sproto data: {error}")), |()| 1)
}

pub fn pack(stack: Stack) -> i32 {
    push_converted(stack, "pack", stack.check_buffer(1), zero_pack::pack)
}

pub fn unpack(stack: Stack) -> i32 {
    push_converted(stack, "unpack", stack.check_buffer(1), zero_pack::unpack)
}

//! The native half of `skyloom.json`. serde_json reads all text, and writes strings and numbers.

mod decode;
mod encode;
pub mod fuzzing;
mod tape;

use skyloom_lua::{Library, Stack, Type, entry};

pub(crate) use encode::append_list;

/// Of a text, either way.
const MAX_SIZE: usize = 16 << 20;
/// Arrays and objects within each other.
const MAX_DEPTH: usize = 64;
/// Of an array that is passed as arguments or results.
const MAX_LIST_ITEMS: usize = 1024;

pub static LIBRARIES: &[&Library] = &[&JSON];

static JSON: Library = Library {
    name: c"skyloom.private.json",
    functions: &[
        (c"encode", entry(encode)),
        (c"encode_list", entry(encode_list)),
        (c"decode", entry(decode)),
        (c"decode_list", entry(decode_list)),
        (c"null", entry(null)),
    ],
};

fn null(stack: Stack) -> i32 {
    stack.push(std::ptr::null_mut())
}

fn encode(stack: Stack) -> i32 {
    stack.set_top(1);
    stack.with_buffer(|out| {
        encode::encode(stack, out);
        stack.push(&out[..])
    })
}

fn encode_list(stack: Stack) -> i32 {
    stack.with_buffer(|out| {
        append_list(stack, 1, out);
        stack.push(&out[..])
    })
}

fn decode(stack: Stack) -> i32 {
    let text = stack.check_bytes(1);
    stack.check_type(2, Type::Table);
    stack.with_buffer(|tape| {
        if let Err(problem) = tape::record(text, tape) {
            return stack.push_nil() + stack.push(problem);
        }
        decode::push(stack, tape, 2);
        1
    })
}

fn decode_list(stack: Stack) -> i32 {
    let text = stack.check_bytes(1);
    stack.check_type(2, Type::Table);
    stack.with_buffer(|tape| match tape::record(text, tape) {
        Ok(()) => decode::push_items(stack, tape, 2),
        Err(problem) => stack.push_nil() + stack.push(problem),
    })
}

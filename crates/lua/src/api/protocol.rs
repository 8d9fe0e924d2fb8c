//! Protocols and their `pack` and `unpack`. When those are the stock ones, no Lua call is made for them.

use std::ffi::c_void;

use skyloom_kernel::{Body, Kind};

use crate::pack;
use crate::vm::{Function, Stack, Type, entry};

pub static PACK: Function = entry(|stack| stack.push(pack::pack(stack, 1)));

pub static UNPACK: Function = entry(|stack| match stack.type_of(1) {
    Type::Nil => 0,
    _ => {
        stack.set_top(2);
        pack::unpack(stack, stack.check_buffer(1))
    }
});

pub fn pack_string(stack: Stack) -> i32 {
    let body = pack::pack(stack, 1);
    stack.push_with(move |out| out.extend_from_slice(&body))
}

pub fn pack_stored(stack: Stack) -> i32 {
    let limit = stack.check_fits(1);
    stack.push(pack::pack_stored(stack, 2, limit))
}

pub fn to_string(stack: Stack) -> i32 {
    stack.optional(1, Stack::check_buffer).map_or(0, |bytes| stack.push(bytes))
}

pub fn trash(stack: Stack) -> i32 {
    if stack.type_of(1) != Type::String {
        stack.free_buffer(1);
    }
    0
}

/// Replaces the protocol's name or id at `index` with its table, and gives its kind.
#[inline(always)]
pub fn resolve(stack: Stack, index: i32) -> Kind {
    let host = stack.host();
    stack.push_anchored(host.scheduler.protocols.get());
    // A missing argument would otherwise be the table just pushed.
    if stack.top() > index {
        stack.push_copy(index)
    } else {
        stack.bad_argument(index, c"expected a protocol")
    }
    if stack.look_up(-2) != Type::Table {
        let name = stack.stringify(index);
        stack.raise(format_args!("unknown protocol {}; skynet.register_protocol adds one", name.escape_ascii()));
    }
    stack.push_keyed(-1, host.runtime.keys.id);
    let id = stack.integer(-1).and_then(|id| u8::try_from(id).ok());
    stack.pop(1);
    stack.replace(index);
    stack.pop(1);
    Kind(id.unwrap_or_else(|| stack.bad_argument(index, c"the protocol's id is not from 0 to 255")))
}

/// Packs the values after the protocol table at `index`, which may be consumed.
#[inline(always)]
pub fn pack(stack: Stack, index: i32) -> Body {
    if stack.push_keyed(index, stack.host().runtime.keys.pack) == Type::Nil {
        stack.bad_argument(index, c"the protocol has no pack function");
    }
    pack_with_top(stack, index + 1)
}

/// Packs the values from `first` with the function that is on top of them.
#[inline]
pub fn pack_with_top(stack: Stack, first: i32) -> Body {
    if stack.is_function(-1, PACK) {
        stack.pop(1);
        return pack::pack(stack, first);
    }
    stack.insert(first);
    stack.call(stack.top() - first, 2);
    match stack.type_of(first) {
        Type::String | Type::Pointer | Type::Userdata => stack.take_buffer(first),
        other => {
            stack.raise(format_args!("a pack function gave a {}, not a string or a pointer and a size", other.name()))
        }
    }
}

/// Pushes what the protocol table at `index` makes of a message, and gives the number of values.
#[inline(always)]
pub fn unpack(stack: Stack, index: i32, buffer: (*mut c_void, usize)) -> i32 {
    if stack.push_keyed(index, stack.host().runtime.keys.unpack) == Type::Nil {
        stack.raise(format_args!("the protocol has no unpack function"));
    }
    if stack.is_function(-1, UNPACK) {
        stack.pop(1);
        let bytes = stack.view_block(buffer.0, buffer.1);
        return pack::unpack(stack, bytes.unwrap_or_else(|| stack.raise(format_args!("not a buffer of that size"))));
    }
    let below = stack.top() - 1;
    stack.call(stack.push(buffer), Stack::ALL_RESULTS);
    stack.top() - below
}

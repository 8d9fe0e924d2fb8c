//! Rust values on their way to Lua.

use std::cell::Cell;
use std::ffi::c_void;

use mlua::ffi;
use skyloom_kernel::{Body, Handle};

use super::layout::{Value, tag};
use super::stack::api;
use super::{Function, Stack};

/// A scratch buffer that has grown past this is freed after use.
const KEPT_SCRATCH: usize = 256 << 10;

thread_local! {
    /// Owns text while Lua copies it, so that a memory error leaks nothing.
    static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// What can become Lua values. `None` is nil, `()` is no value, and a tuple is several.
pub trait Push {
    /// Pushes the values, and gives their number.
    fn push_onto(self, stack: Stack) -> i32;
}

macro_rules! push {
    ($($type:ty => |$stack:ident, $value:ident| $push:expr;)*) => {$(
        impl Push for $type {
            #[inline]
            fn push_onto(self, $stack: Stack) -> i32 {
                let $value = self;
                $push;
                1
            }
        }
    )*};
}

push! {
    bool => |stack, value| stack.push_value(Value { bits: 0, tag: if value { tag::TRUE } else { tag::FALSE } });
    i64 => |stack, value| stack.push_value(Value { bits: value as u64, tag: tag::INTEGER });
    i32 => |stack, value| stack.push(i64::from(value));
    u64 => |stack, value| stack.push(value as i64);
    usize => |stack, value| stack.push(value as i64);
    Handle => |stack, value| stack.push(i64::from(value.0));
    f64 => |stack, value| stack.push_value(Value { bits: value.to_bits(), tag: tag::FLOAT });
    *mut c_void => |stack, value| stack.push_value(Value::of_pointer(value, tag::POINTER));
    Function => |stack, value| stack.push_value(value.value());
    &[u8] => |stack, value| api!(stack.ffi::lua_pushlstring(value.as_ptr().cast(), value.len()));
    &str => |stack, value| stack.push(value.as_bytes());
    Vec<u8> => |stack, value| stack.push_with(|out| *out = value);
    String => |stack, value| stack.push(value.into_bytes());
}

impl<T: Push> Push for Option<T> {
    #[inline]
    fn push_onto(self, stack: Stack) -> i32 {
        self.map_or_else(|| stack.push_nil(), |value| stack.push(value))
    }
}

/// A pointer and a size, which Lua code must pass on or free.
impl Push for Body {
    #[inline]
    fn push_onto(self, stack: Stack) -> i32 {
        stack.push(self.into_raw())
    }
}

macro_rules! push_tuple {
    ($(($($name:ident)*))*) => {$(
        impl<$($name: Push),*> Push for ($($name,)*) {
            #[inline]
            #[allow(non_snake_case, unused_variables)]
            fn push_onto(self, stack: Stack) -> i32 {
                let ($($name,)*) = self;
                0 $(+ stack.push($name))*
            }
        }
    )*};
}

push_tuple!(() (A B) (A B C) (A B C D) (A B C D E));

impl Stack {
    /// Pushes nil, and gives 1.
    #[inline]
    pub fn push_nil(self) -> i32 {
        self.push_value(Value::NIL);
        1
    }

    /// Pushes the string that `write` builds, and gives 1. `write` may hold anything, but must not call Lua.
    pub fn push_with(self, write: impl FnOnce(&mut Vec<u8>)) -> i32 {
        let mut text = SCRATCH.take();
        text.clear();
        write(&mut text);
        let (bytes, size, capacity) = (text.as_ptr(), text.len(), text.capacity());
        SCRATCH.set(text);
        // Lua copies the bytes before it lets any finalizer run, which might use the buffer again.
        api!(self.ffi::lua_pushlstring(bytes.cast(), size));
        if capacity > KEPT_SCRATCH {
            SCRATCH.take();
        }
        1
    }
}

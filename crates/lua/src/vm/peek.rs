//! Reading values without putting them on the stack, for the packer.

use std::ffi::c_void;
use std::slice;

use mlua::ffi;
use skyloom_module::pack::Token;

use super::stack::api;
use super::sys::{self, SkyValue};
use super::{Key, Stack, Type};

/// A value that is good until Lua next runs or allocates. A table that has been pushed stays good while it is on the
/// stack.
#[derive(Clone, Copy)]
pub enum Peeked<'a> {
    Scalar(Token<'a>),
    Table(RawTable),
    Other(Type),
}

#[derive(Clone, Copy)]
pub struct RawTable(*mut c_void);

impl SkyValue {
    #[inline(always)]
    fn peeked<'a>(&self) -> Peeked<'a> {
        Peeked::Scalar(match self.kind {
            sys::SKY_TINTEGER => Token::Integer(self.bits as i64),
            // SAFETY: the C side gave a string's address and length.
            ffi::LUA_TSTRING => Token::String(unsafe { slice::from_raw_parts(self.bits as *const u8, self.size) }),
            ffi::LUA_TNUMBER => Token::Float(f64::from_bits(self.bits)),
            ffi::LUA_TNIL => Token::Nil,
            ffi::LUA_TBOOLEAN => Token::Boolean(self.bits != 0),
            ffi::LUA_TLIGHTUSERDATA => Token::Pointer(self.bits),
            ffi::LUA_TTABLE => return Peeked::Table(RawTable(self.bits as *mut c_void)),
            other => return Peeked::Other(Type::from_code(other)),
        })
    }
}

impl Stack {
    /// `index` may not be an upvalue's.
    #[inline(always)]
    pub(crate) fn peek<'a>(self, index: i32) -> Peeked<'a> {
        let mut value = SkyValue::default();
        api!(self.sys::sky_peek(index, &mut value));
        value.peeked()
    }

    #[inline]
    pub(crate) fn push_raw_table(self, table: RawTable) {
        api!(self.sys::sky_pushtable(table.0));
    }
}

impl RawTable {
    /// The raw length, unless the table's metatable has `field`.
    #[inline]
    pub fn length_unless(self, field: Key) -> Option<usize> {
        // SAFETY: the table is live, as `Peeked` says.
        unsafe { sys::sky_plainlength(self.0, field.raw()) }.try_into().ok()
    }

    #[inline(always)]
    pub fn item<'a>(self, position: usize) -> Peeked<'a> {
        let mut value = SkyValue::default();
        // SAFETY: the table is live.
        unsafe { sys::sky_peekitem(self.0, position, &mut value) };
        value.peeked()
    }

    /// The next pair whose key is not from 1 to `items`. `cursor` starts at 0.
    #[inline(always)]
    pub fn next_pair<'a>(self, items: usize, cursor: &mut usize) -> Option<(Peeked<'a>, Peeked<'a>)> {
        let (mut key, mut value) = (SkyValue::default(), SkyValue::default());
        // SAFETY: the table is live, and the C side checks the cursor against its present size.
        let found = unsafe { sys::sky_peekpair(self.0, items, cursor, &mut key, &mut value) };
        (found != 0).then(|| (key.peeked(), value.peeked()))
    }
}

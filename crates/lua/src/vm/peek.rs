//! Reading values without putting them on the stack, for the packer.

use mlua::ffi;
use skyloom_module::pack::Token;

use super::layout::{Value, tag};
use super::{Key, RawTable, Stack, Type, sys};

/// A value that is good until Lua next runs or allocates.
#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Peeked<'a> {
    Scalar(Token<'a>),
    Table(RawTable),
    Other(Type),
}

/// As [`Peeked`], before it has been told apart. It fits two registers.
#[derive(Clone, Copy)]
pub struct Glimpse(Value);

impl Glimpse {
    pub const NIL: Glimpse = Glimpse(Value::NIL);

    #[inline(always)]
    pub fn bytes<'a>(self) -> Option<&'a [u8]> {
        self.0.bytes()
    }

    #[inline(always)]
    pub fn integer(self) -> Option<i64> {
        (self.0.tag == tag::INTEGER).then_some(self.0.bits as i64)
    }

    #[inline(always)]
    pub fn is_table(self) -> bool {
        self.0.tag == tag::TABLE
    }

    #[inline(always)]
    pub fn open<'a>(self) -> Peeked<'a> {
        let Glimpse(value) = self;
        Peeked::Scalar(match value.tag {
            tag::INTEGER => Token::Integer(value.bits as i64),
            tag::FLOAT => Token::Float(f64::from_bits(value.bits)),
            tag::FALSE | tag::TRUE => Token::Boolean(value.tag == tag::TRUE),
            tag::POINTER => Token::Pointer(value.bits),
            _ if value.kind() == ffi::LUA_TNIL => Token::Nil,
            _ if value.kind() == ffi::LUA_TSTRING => Token::String(value.bytes().unwrap_or_default()),
            _ => return value.table().map_or(Peeked::Other(Type::from_code(value.kind())), Peeked::Table),
        })
    }
}

impl Stack {
    #[inline(always)]
    pub(crate) fn peek(self, index: i32) -> Glimpse {
        Glimpse(self.value(index))
    }

    #[inline]
    pub(crate) fn push_raw_table(self, table: RawTable) {
        self.push_value(table.value());
    }
}

impl RawTable {
    /// The raw length, unless the table's metatable has `field`.
    #[inline]
    pub fn length_unless(self, field: Key) -> Option<usize> {
        // SAFETY: the table is live, and the key is a shared string.
        unsafe { sys::sky_plainlength(self.raw(), field.raw()) }.try_into().ok()
    }

    #[inline(always)]
    pub fn item(self, position: usize) -> Glimpse {
        Glimpse(self.raw_item(position as i64))
    }

    /// Where [`RawTable::next_pair`] starts.
    #[inline(always)]
    pub fn cursor_after(self, items: usize) -> usize {
        items.min(self.array_size())
    }

    /// The next pair whose key is not from 1 to `items`.
    #[inline(always)]
    pub fn next_pair(self, items: usize, cursor: &mut usize) -> Option<(Glimpse, Glimpse)> {
        loop {
            let (key, value) = self.raw_pair(cursor)?;
            if key.tag != tag::INTEGER || key.bits.wrapping_sub(1) >= items as u64 {
                return Some((Glimpse(key), Glimpse(value)));
            }
        }
    }
}

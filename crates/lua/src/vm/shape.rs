//! What a codec without a schema asks of a value.

use std::ffi::CStr;

use mlua::ffi;

use super::Stack;
use super::stack::api;

impl Stack {
    /// Whether the value's metatable has that field.
    #[inline]
    pub fn has_metamethod(self, index: i32, name: &CStr) -> bool {
        let is_there = api!(self.ffi::luaL_getmetafield(index, name.as_ptr())) != ffi::LUA_TNIL;
        self.pop(is_there.into());
        is_there
    }

    /// What `#` gives. It raises unless that is an integer.
    #[inline]
    pub fn length_of(self, index: i32) -> i64 {
        api!(self.ffi::luaL_len(index))
    }

    /// The first key that `next` gives, if it is an integer. The table's `index` is counted from the bottom.
    #[inline]
    pub fn first_integer_key(self, index: i32) -> Option<i64> {
        self.push_nil();
        if api!(self.ffi::lua_next(index)) == 0 {
            return None;
        }
        let key = self.strict_integer(-2);
        self.pop(2);
        key
    }
}

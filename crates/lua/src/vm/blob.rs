//! Userdata whose memory is plain bytes, which C modules may be given a pointer to.

use std::ffi::CStr;
use std::{ptr, slice};

use mlua::ffi;

use super::stack::api;
use super::{Stack, Type};

/// A kind of blob. Each blob has one Lua value attached, at first nil.
pub struct BlobKind {
    /// The type's name in errors. It must be unique, also among objects.
    pub name: &'static CStr,
    /// Fills the metatable, which is on top.
    pub describe: fn(Stack),
}

impl BlobKind {
    /// Pushes a copy of `bytes`, and gives 1.
    pub fn push(&self, stack: Stack, bytes: &[u8]) -> i32 {
        let memory = api!(stack.ffi::lua_newuserdatauv(bytes.len(), 1));
        // SAFETY: the block is new, and of that size.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), memory.cast(), bytes.len()) };
        if api!(stack.ffi::luaL_newmetatable(self.name.as_ptr())) != 0 {
            (self.describe)(stack);
        }
        api!(stack.ffi::lua_setmetatable(-2));
        1
    }

    fn memory(&self, stack: Stack, index: i32) -> Option<(*mut u8, usize)> {
        if stack.type_of(index) != Type::Userdata {
            return None;
        }
        let memory = api!(stack.ffi::luaL_testudata(index, self.name.as_ptr()));
        (!memory.is_null()).then(|| (memory.cast(), api!(stack.ffi::lua_rawlen(index))))
    }

    /// The bytes of the value at `index`, if it is of this kind.
    pub fn bytes<'a>(&self, stack: Stack, index: i32) -> Option<&'a [u8]> {
        // SAFETY: short of `debug.setmetatable`, only `push` gives this metatable, and it filled the whole block.
        self.memory(stack, index).map(|(memory, size)| unsafe { slice::from_raw_parts(memory, size) })
    }

    /// Overwrites part of the blob at `index`. Panics if there is no such part.
    pub fn overwrite(&self, stack: Stack, index: i32, offset: usize, bytes: &[u8]) {
        let (memory, size) = self.memory(stack, index).expect("a blob of this kind");
        assert!(offset <= size && bytes.len() <= size - offset);
        // SAFETY: the part lies in the block.
        unsafe { ptr::copy(bytes.as_ptr(), memory.add(offset), bytes.len()) };
    }

    /// Pushes what is attached to the blob at `index`.
    pub fn push_attached(&self, stack: Stack, index: i32) -> Type {
        Type::from_code(api!(stack.ffi::lua_getiuservalue(index, 1)))
    }

    /// Pops a value, and attaches it to the blob at `index`.
    pub fn attach(&self, stack: Stack, index: i32) {
        api!(stack.ffi::lua_setiuservalue(index, 1));
    }
}

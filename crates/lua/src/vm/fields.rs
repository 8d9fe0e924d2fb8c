//! Reading and filling tables as Lua code would, metamethods and all, for codecs that work from a schema.

use mlua::ffi;

use super::stack::api;
use super::{Key, Stack, Type, sys};

/// A field's name that every VM can use without hashing or allocating it. It may be made at any time, and stays.
pub struct Name {
    text: &'static str,
    shared: Option<Key>,
}

impl Name {
    /// Shares the text, if it is short enough.
    pub fn new(text: &'static str) -> Name {
        Name { text, shared: (text.len() <= Key::MAX_SIZE).then(|| Key::new(text.as_bytes())) }
    }
}

/// A stack that may use the names that were made before it.
#[derive(Clone, Copy)]
pub struct Fields(Stack);

impl Fields {
    /// Pushes a field of the value at `index`, which is not an upvalue's.
    #[inline]
    pub fn push(self, index: i32, name: &Name) -> Type {
        let Fields(stack) = self;
        if let Some(key) = name.shared {
            return stack.push_keyed(index, key);
        }
        stack.push(name.text);
        Type::from_code(api!(stack.ffi::lua_gettable(if index < 0 { index - 1 } else { index })))
    }

    /// Pops a value into a field of the table below it.
    #[inline]
    pub fn pop_into(self, name: &Name) {
        let Fields(stack) = self;
        if let Some(key) = name.shared {
            return api!(stack.sys::sky_setfield(key.raw()));
        }
        stack.push(name.text);
        stack.insert(-2);
        api!(stack.ffi::lua_settable(-3));
    }
}

impl Stack {
    /// Makes the names so far equal to any copies that this VM made before they were shared.
    #[inline]
    pub fn fields(self) -> Fields {
        api!(self.sys::sky_admitshared());
        Fields(self)
    }

    /// Pops a key and a value into the table below them, which has no array part, and gives about how many earlier keys
    /// collide with that one. Lua hashes numbers predictably, so a peer could make filling a table take quadratic time.
    #[inline]
    pub fn pop_into_map(self) -> usize {
        api!(self.sys::sky_setcounted())
    }

    /// As [`Stack::push_item`], but `__index` applies.
    #[inline]
    pub fn push_element(self, index: i32, position: i64) -> Type {
        Type::from_code(api!(self.ffi::lua_geti(index, position)))
    }

    /// The raw items of the table at `index`, from 1 until one is not an integer. The table must stay on the stack.
    #[inline]
    pub fn leading_integers(self, index: i32) -> impl Iterator<Item = i64> {
        let table = self.value(index).table();
        (1..).map_while(move |position| table?.item(position).integer())
    }

    /// A generic `for` over `pairs` of the value at `index`, which is counted from the bottom. `visit` finds a key and
    /// its value on top, and leaves them as they are. It takes 6 slots.
    #[inline]
    pub fn for_pairs(self, index: i32, mut visit: impl FnMut()) {
        let top = self.top();
        if api!(self.ffi::luaL_getmetafield(index, c"__pairs".as_ptr())) != ffi::LUA_TNIL {
            self.push_copy(index);
            self.call(1, 3);
            loop {
                (top + 1..=top + 3).for_each(|loop_state| self.push_copy(loop_state));
                self.call(2, 2);
                if self.type_of(-2) == Type::Nil {
                    return self.set_top(top);
                }
                visit();
                self.pop(1);
                self.replace(top + 3);
            }
        }
        if self.type_of(index) != Type::Table {
            self.raise(format_args!("cannot iterate over a {} that has no __pairs", self.type_of(index).name()));
        }
        self.push_nil();
        while api!(self.ffi::lua_next(index)) != 0 {
            visit();
            self.pop(1);
        }
    }
}

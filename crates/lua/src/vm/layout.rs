//! The few of Lua's own structures that the host reads and writes in place. A message takes about a hundred small steps
//! on the stack, and a call into C for each would cost more than the steps. `vm/access.c` asserts these layouts.

use std::ffi::{c_int, c_void};
use std::{ptr, slice};

use mlua::ffi;

use super::{Stack, sys};

/// A value's type in the low four bits, its variant in the next two, and then whether it is collectable.
pub mod tag {
    pub const NIL: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 17;
    pub const POINTER: u8 = 2;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 19;
    pub const SHORT_STRING: u8 = 4 | COLLECTABLE;
    pub const LONG_STRING: u8 = 20 | COLLECTABLE;
    pub const TABLE: u8 = 5 | COLLECTABLE;
    pub const LIGHT_FUNCTION: u8 = 22;
    pub const THREAD: u8 = 8 | COLLECTABLE;
    pub const COLLECTABLE: u8 = 64;
}

/// `TValue`. Lua keeps other things in its padding, so a place is written only through [`Value::store`]. Lua never sets
/// the bits of a nil or a boolean, so the tag is always tested first.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Value {
    pub bits: u64,
    pub tag: u8,
}

/// `lua_State`.
#[repr(C)]
pub struct Thread {
    _header: [u8; 10],
    pub status: u8,
    pub top: *mut Value,
    global: *mut Global,
    pub frame: *mut Frame,
    pub stack_end: *mut Value,
    _unused: [usize; 16],
    /// The upper half counts the calls that cannot be yielded across.
    pub native_calls: u32,
}

/// `CallInfo`.
#[repr(C)]
pub struct Frame {
    pub function: *mut Value,
    pub limit: *mut Value,
}

/// `global_State`.
#[repr(C)]
struct Global {
    _unused: [usize; 8],
    registry: Value,
}

#[repr(C)]
pub struct Table {
    _header: [u8; 9],
    marks: u8,
    flags: u8,
    log_nodes: u8,
    /// At most the size of `array`.
    limit: u32,
    array: *mut Value,
    nodes: *const Node,
}

#[repr(C)]
struct Node {
    bits: u64,
    tag: u8,
    key_tag: u8,
    next: i32,
    key_bits: u64,
}

/// `TString`.
#[repr(C)]
struct Text {
    _header: [u8; 11],
    short_size: u8,
    hash: u32,
    long_size: usize,
    bytes: [u8; 0],
}

impl Value {
    pub const NIL: Value = Value { bits: 0, tag: tag::NIL };

    #[inline(always)]
    pub fn of_pointer<T>(pointer: *const T, tag: u8) -> Value {
        Value { bits: pointer.expose_provenance() as u64, tag }
    }

    #[inline(always)]
    pub fn pointer<T>(self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.bits as usize)
    }

    /// One of Lua's `LUA_T` numbers.
    #[inline(always)]
    pub fn kind(self) -> c_int {
        (self.tag & 15).into()
    }

    /// A string's bytes, for as long as Lua keeps it.
    #[inline(always)]
    pub fn bytes<'a>(self) -> Option<&'a [u8]> {
        let text = self.pointer::<Text>();
        // SAFETY: the tag says that it is a string, and which of its sizes holds. The caller keeps the string alive.
        unsafe {
            let size = match self.tag {
                tag::SHORT_STRING => (*text).short_size.into(),
                tag::LONG_STRING => (*text).long_size,
                _ => return None,
            };
            Some(slice::from_raw_parts((&raw const (*text).bytes).cast(), size))
        }
    }

    #[inline(always)]
    pub fn table(self) -> Option<RawTable> {
        (self.tag == tag::TABLE).then(|| RawTable(self.pointer()))
    }

    /// # Safety
    /// `place` is a slot of a stack or of a table.
    #[inline(always)]
    unsafe fn store(self, place: *mut Value) {
        // SAFETY: as the caller promises.
        unsafe { ((*place).bits, (*place).tag) = (self.bits, self.tag) }
    }
}

/// A table that is good until Lua next runs or allocates, or for as long as it is on a stack.
#[derive(Clone, Copy)]
pub struct RawTable(*mut Table);

impl RawTable {
    /// The bit of `marks` that `sky.h` gives to frozen tables.
    const SHARED: u8 = 0x80;
    /// The bit of `flags` that says that the array is larger than `limit`, up to a power of two.
    const LARGER_ARRAY: u8 = 0x80;

    #[inline(always)]
    fn fields<'a>(self) -> &'a Table {
        // SAFETY: the table is live, and each caller is done with the reference before Lua runs again.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    pub(super) fn raw(self) -> *mut c_void {
        self.0.cast()
    }

    #[inline(always)]
    pub(super) fn value(self) -> Value {
        Value::of_pointer(self.0, tag::TABLE)
    }

    #[inline(always)]
    fn array_slot(self, position: i64) -> Option<*mut Value> {
        let (table, offset) = (self.fields(), position.wrapping_sub(1) as usize);
        (offset < table.limit as usize).then(|| table.array.wrapping_add(offset))
    }

    #[inline(always)]
    pub(super) fn raw_item(self, position: i64) -> Value {
        // SAFETY: the table is live, and either way gives a slot of it or Lua's constant for an absent key.
        unsafe { *self.array_slot(position).unwrap_or_else(|| sys::luaH_getint(self.raw(), position)) }
    }

    /// Tells whether it could, which is when Lua need not allocate, mark or refuse anything.
    #[inline(always)]
    pub(super) fn try_set_item(self, position: i64, value: Value) -> bool {
        let is_simple = value.tag & tag::COLLECTABLE == 0 && self.fields().marks & Self::SHARED == 0;
        // SAFETY: it is a slot of the table.
        self.array_slot(position).filter(|_| is_simple).map(|slot| unsafe { value.store(slot) }).is_some()
    }

    /// The value under this very string. A miss proves nothing, since the key may be its twin.
    #[inline(always)]
    pub(super) fn try_field(self, key: Value) -> Option<Value> {
        if key.tag != tag::SHORT_STRING {
            return None;
        }
        let table = self.fields();
        // SAFETY: the key is a string, its hash is cut to the number of nodes, and a chain stays among those.
        unsafe {
            let mut node = table.nodes.add(((*key.pointer::<Text>()).hash & ((1 << table.log_nodes) - 1)) as usize);
            while (*node).key_tag != tag::SHORT_STRING || (*node).key_bits != key.bits {
                node = Some((*node).next).filter(|&next| next != 0).map(|next| node.offset(next as isize))?;
            }
            Some(Value { bits: (*node).bits, tag: (*node).tag }).filter(|value| value.kind() != ffi::LUA_TNIL)
        }
    }

    /// The next key and value in the order of `next`. `cursor` counts the array's slots and then the nodes. Unlike
    /// `next` it cannot raise, however the table is changed between two calls.
    #[inline(always)]
    pub(super) fn raw_pair(self, cursor: &mut usize) -> Option<(Value, Value)> {
        let (table, array_size) = (self.fields(), self.array_size());
        loop {
            let at = *cursor;
            *cursor += 1;
            // SAFETY: each offset is checked against the size that the table has now.
            let (key, value) = unsafe {
                match at.checked_sub(array_size) {
                    None => (Value { bits: at as u64 + 1, tag: tag::INTEGER }, *table.array.add(at)),
                    Some(at) if at >> table.log_nodes == 0 => {
                        let node = &*table.nodes.add(at);
                        (Value { bits: node.key_bits, tag: node.key_tag }, Value { bits: node.bits, tag: node.tag })
                    }
                    Some(_) => return None,
                }
            };
            if value.kind() != ffi::LUA_TNIL {
                return Some((key, value));
            }
        }
    }

    #[inline(always)]
    pub(super) fn array_size(self) -> usize {
        let table = self.fields();
        if table.flags & Self::LARGER_ARRAY == 0 || table.limit == 0 {
            return table.limit as usize;
        }
        rounded_up(table.limit)
    }
}

#[cold]
#[inline(never)]
fn rounded_up(limit: u32) -> usize {
    limit.next_power_of_two() as usize
}

impl Stack {
    #[inline(always)]
    pub(super) fn state<'a>(self) -> &'a mut Thread {
        // SAFETY: the thread is live and runs nowhere else, and each caller uses the reference for one expression.
        unsafe { &mut *self.raw().cast() }
    }

    #[inline(always)]
    pub(super) fn call_info<'a>(self) -> &'a mut Frame {
        // SAFETY: as above; a thread always has a frame.
        unsafe { &mut *self.state().frame }
    }

    /// The slot of a real index, which for a missing argument is at or above the top.
    #[inline(always)]
    pub(super) fn slot(self, index: i32) -> *mut Value {
        debug_assert!(index != 0 && index >= -self.top(), "index {index} is not on the stack");
        (if index > 0 { self.call_info().function } else { self.state().top }).wrapping_offset(index as isize)
    }

    #[inline(always)]
    pub(super) fn value(self, index: i32) -> Value {
        // SAFETY: the registry is in every state, Lua finds an upvalue or gives nil, and slots below the top are set.
        unsafe {
            match index {
                ffi::LUA_REGISTRYINDEX => (*self.state().global).registry,
                ..ffi::LUA_REGISTRYINDEX => *sys::sky_value(self.raw(), index),
                1.. if self.slot(index) >= self.state().top => Value::NIL,
                _ => *self.slot(index),
            }
        }
    }

    /// Overwrites a value that is on the stack.
    #[inline(always)]
    pub(super) fn set_value(self, index: i32, value: Value) {
        debug_assert!(index <= self.top(), "index {index} is not on the stack");
        // SAFETY: the contract of `Stack` has the index name a slot.
        unsafe { value.store(self.slot(index)) }
    }

    #[inline(always)]
    pub(super) fn push_value(self, value: Value) {
        let top = self.state().top;
        debug_assert!(top < self.call_info().limit, "no room on the stack");
        // SAFETY: the contract of `Stack` leaves room to push.
        unsafe { value.store(top) };
        self.state().top = top.wrapping_add(1);
    }
}

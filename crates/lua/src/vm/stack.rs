//! Lua's C API, as methods.

use std::ffi::{CStr, c_int};
use std::fmt::Arguments;
use std::io::Write;
use std::ptr::{self, NonNull};

use mlua::ffi::{self, lua_State};

use super::layout::{Value, tag};
use super::{Function, Key, Push, RawTable, sys};

/// A Lua thread and its stack. It is a view, not an owner, and exists only while its VM is being run.
///
/// The methods keep the C API's own contract, which debug builds check: an index names a value that is there and of
/// the stated type, there is room to push (20 slots, or what [`Stack::reserve`] gave), and borrowed bytes are used
/// only while their string stays on the stack. What Lua code can influence is always checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stack(NonNull<lua_State>);

/// The type of a Lua value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Lua's own")]
pub enum Type {
    /// Also an argument that is missing.
    Nil,
    Boolean,
    Pointer,
    Number,
    String,
    Table,
    Function,
    Userdata,
    Thread,
}

impl Type {
    #[inline]
    pub(super) fn from_code(code: c_int) -> Type {
        use Type::*;
        match code {
            ffi::LUA_TBOOLEAN => Boolean,
            ffi::LUA_TLIGHTUSERDATA => Pointer,
            ffi::LUA_TNUMBER => Number,
            ffi::LUA_TSTRING => String,
            ffi::LUA_TTABLE => Table,
            ffi::LUA_TFUNCTION => Function,
            ffi::LUA_TUSERDATA => Userdata,
            ffi::LUA_TTHREAD => Thread,
            _ => Nil,
        }
    }

    /// What Lua's `type` calls it.
    pub fn name(self) -> &'static str {
        ["nil", "boolean", "userdata", "number", "string", "table", "function", "userdata", "thread"][self as usize]
    }
}

/// Keeps a value alive in the registry until it is released.
#[derive(Clone, Copy, Debug, Default)]
pub struct Anchor(c_int);

/// Calls a function of the C API on this thread.
macro_rules! api {
    ($stack:ident . $($function:ident)::+ ($($argument:expr),*)) => {{
        // SAFETY: the thread is live and is not running elsewhere, and the caller keeps the contract of `Stack`.
        unsafe { $($function)::+($stack.raw(), $($argument),*) }
    }};
}
pub(super) use api;

impl Stack {
    /// # Safety
    /// `state` is a live thread, and the result is used only while its VM is being run by this thread of the process.
    #[inline]
    pub(super) unsafe fn from_raw(state: *mut lua_State) -> Stack {
        // SAFETY: a live thread is not NULL.
        Stack(unsafe { NonNull::new_unchecked(state) })
    }

    #[inline]
    pub(super) fn raw(self) -> *mut lua_State {
        self.0.as_ptr()
    }

    // ---- The stack itself ----

    /// The number of values.
    #[inline]
    pub fn top(self) -> i32 {
        ((self.state().top.addr() - self.call_info().function.addr()) / size_of::<Value>()) as i32 - 1
    }

    /// Drops values, or adds nils, until there are `top`.
    #[inline]
    pub fn set_top(self, top: i32) {
        match self.top() - top {
            surplus @ 0.. => self.pop(surplus),
            _ => api!(self.ffi::lua_settop(top)),
        }
    }

    /// Drops `count` values. On another thread they must be its results: the frames of a failed one need closing.
    #[inline]
    pub fn pop(self, count: i32) {
        debug_assert!((0..=self.top()).contains(&count), "there are not {count} values");
        // The host marks no slot to be closed, so there is nothing to run.
        self.state().top = self.state().top.wrapping_sub(count as usize);
    }

    /// Makes room for `count` more values, and tells whether it could. It never raises.
    #[inline]
    #[must_use]
    pub fn reserve(self, count: i32) -> bool {
        let wanted = self.state().top.wrapping_add(count as usize);
        if wanted >= self.state().stack_end {
            return api!(self.ffi::lua_checkstack(count)) != 0;
        }
        self.call_info().limit = self.call_info().limit.max(wanted);
        true
    }

    /// Pushes `values`, and gives their number, as a native function must.
    #[inline]
    pub fn push(self, values: impl Push) -> i32 {
        values.push_onto(self)
    }

    /// Pushes the value at `index` again.
    #[inline]
    pub fn push_copy(self, index: i32) {
        self.push_value(self.value(index));
    }

    /// Moves the top value down to `index`.
    #[inline]
    pub fn insert(self, index: i32) {
        api!(self.ffi::lua_insert(index));
    }

    /// Pops the top value into `index`.
    #[inline]
    pub fn replace(self, index: i32) {
        if index <= ffi::LUA_REGISTRYINDEX {
            return api!(self.ffi::lua_replace(index));
        }
        self.set_value(index, self.value(-1));
        self.pop(1);
    }

    /// The index of a native closure's upvalue, counted from 1.
    pub const fn upvalue(number: i32) -> i32 {
        ffi::lua_upvalueindex(number)
    }

    // ---- Reading ----

    /// The type at `index`.
    #[inline]
    pub fn type_of(self, index: i32) -> Type {
        Type::from_code(self.value(index).kind())
    }

    /// Whether the value is neither nil nor false.
    #[inline]
    pub fn is_true(self, index: i32) -> bool {
        let value = self.value(index);
        value.kind() != ffi::LUA_TNIL && value.tag != tag::FALSE
    }

    /// Whether the value is an integer, and not a float or a string.
    #[inline]
    pub fn is_integer(self, index: i32) -> bool {
        self.value(index).tag == tag::INTEGER
    }

    /// A number of the integer subtype: not `2.0`, nor `"2"`.
    #[inline]
    pub fn strict_integer(self, index: i32) -> Option<i64> {
        Some(self.value(index)).filter(|value| value.tag == tag::INTEGER).map(|value| value.bits as i64)
    }

    /// An integer, or a float or a string that is exactly one.
    #[inline]
    pub fn integer(self, index: i32) -> Option<i64> {
        self.strict_integer(index).or_else(|| {
            let mut converted = 0;
            let value = api!(self.ffi::lua_tointegerx(index, &mut converted));
            (converted != 0).then_some(value)
        })
    }

    /// A number, or a string that is one.
    #[inline]
    pub fn number(self, index: i32) -> Option<f64> {
        let mut converted = 0;
        let value = api!(self.ffi::lua_tonumberx(index, &mut converted));
        (converted != 0).then_some(value)
    }

    /// The address that a light userdata holds.
    #[inline]
    pub fn address(self, index: i32) -> Option<usize> {
        Some(self.value(index)).filter(|value| value.tag == tag::POINTER).map(|value| value.bits as usize)
    }

    /// A string, but not a number. It never raises.
    #[inline]
    pub fn bytes<'a>(self, index: i32) -> Option<&'a [u8]> {
        self.value(index).bytes()
    }

    /// Whether the value is this native function.
    #[inline]
    pub fn is_function(self, index: i32, function: Function) -> bool {
        let found = self.value(index);
        found.tag == tag::LIGHT_FUNCTION && found.bits == function.value().bits
    }

    /// Replaces the value with what `tostring` makes of it, and gives that.
    pub fn stringify<'a>(self, index: i32) -> &'a [u8] {
        let index = api!(self.ffi::lua_absindex(index));
        api!(self.ffi::luaL_tolstring(index, ptr::null_mut()));
        self.replace(index);
        self.check_bytes(index)
    }

    // ---- Arguments: these raise Lua's usual errors ----

    /// As [`Stack::integer`].
    #[inline]
    pub fn check_integer(self, index: i32) -> i64 {
        self.strict_integer(index).unwrap_or_else(|| api!(self.ffi::luaL_checkinteger(index)))
    }

    /// An integer that fits `T`.
    #[inline]
    pub fn check_fits<T: TryFrom<i64>>(self, index: i32) -> T {
        T::try_from(self.check_integer(index)).unwrap_or_else(|_| self.bad_argument(index, c"out of range"))
    }

    /// A string, or a number, which becomes one.
    #[inline]
    pub fn check_bytes<'a>(self, index: i32) -> &'a [u8] {
        self.bytes(index).unwrap_or_else(|| {
            api!(self.ffi::luaL_checklstring(index, ptr::null_mut()));
            self.bytes(index).expect("Lua has made it a string")
        })
    }

    /// A string of UTF-8.
    pub fn check_str<'a>(self, index: i32) -> &'a str {
        str::from_utf8(self.check_bytes(index)).unwrap_or_else(|_| self.bad_argument(index, c"not UTF-8"))
    }

    /// Makes sure of an argument's type.
    pub fn check_type(self, index: i32, expected: Type) {
        api!(self.ffi::luaL_checktype(index, expected as c_int));
    }

    /// Nothing if the argument is nil or missing, and otherwise what `check` makes of it.
    #[inline]
    pub fn optional<T>(self, index: i32, check: impl FnOnce(Stack, i32) -> T) -> Option<T> {
        (self.type_of(index) != Type::Nil).then(|| check(self, index))
    }

    // ---- Errors ----

    /// Raises "bad argument #index to 'function' (problem)".
    #[cold]
    pub fn bad_argument(self, index: i32, problem: &CStr) -> ! {
        api!(self.ffi::luaL_argerror(index, problem.as_ptr()));
        unreachable!("luaL_argerror raises")
    }

    /// Raises a message, at the position of the Lua caller.
    #[cold]
    pub fn raise(self, message: Arguments) -> ! {
        self.raise_with(|out| _ = out.write_fmt(message))
    }

    /// Raises the text that `write` gives. What it owns is dropped first.
    #[cold]
    pub fn raise_with(self, write: impl FnOnce(&mut Vec<u8>)) -> ! {
        if !self.reserve(2) {
            self.pop(2);
        }
        self.push_with(write);
        api!(self.ffi::luaL_where(1));
        self.insert(-2);
        api!(self.ffi::lua_concat(2));
        self.raise_top()
    }

    /// Raises the top value.
    pub fn raise_top(self) -> ! {
        api!(self.ffi::lua_error())
    }

    // ---- Tables ----

    /// Pushes a table with room for so many items and other keys.
    #[inline]
    pub fn push_table(self, items: usize, pairs: usize) {
        api!(self.ffi::lua_createtable(items.try_into().unwrap_or(0), pairs.try_into().unwrap_or(0)));
    }

    /// Sets a field of the table on top.
    pub fn set_field(self, name: &CStr, value: impl Push) {
        self.push(value);
        self.pop_into_field(-2, name);
    }

    /// Pops a value into a field of the table at `index`.
    pub fn pop_into_field(self, index: i32, name: &CStr) {
        api!(self.ffi::lua_setfield(index, name.as_ptr()));
    }

    /// Pushes a field of the value at `index`.
    pub fn push_field(self, index: i32, name: &CStr) -> Type {
        Type::from_code(api!(self.ffi::lua_getfield(index, name.as_ptr())))
    }

    /// As [`Stack::push_field`], without hashing the name.
    #[inline]
    pub(crate) fn push_keyed(self, index: i32, key: Key) -> Type {
        let found = self.value(index).table().and_then(|table| table.try_field(key.value()));
        found.map_or_else(|| Type::from_code(api!(self.sys::sky_getfield(index, key.raw()))), |it| self.push_found(it))
    }

    /// Lua has several nils in tables, and only one on a stack.
    #[inline(always)]
    fn push_found(self, value: Value) -> Type {
        self.push_value(if value.kind() == ffi::LUA_TNIL { Value::NIL } else { value });
        Type::from_code(value.kind())
    }

    #[inline(always)]
    fn table_at(self, index: i32) -> RawTable {
        self.value(index).table().expect("the caller has made sure of a table")
    }

    /// Pushes the raw item at `position` of the table at `index`.
    #[inline]
    pub fn push_item(self, index: i32, position: i64) -> Type {
        self.push_found(self.table_at(index).raw_item(position))
    }

    /// Pops a value into `position` of the table at `index`.
    #[inline]
    pub fn pop_into_item(self, index: i32, position: i64) {
        match self.table_at(index).try_set_item(position, self.value(-1)) {
            true => self.pop(1),
            false => api!(self.ffi::lua_rawseti(index, position)),
        }
    }

    /// Replaces the key on top with its raw value in the table at `index`.
    #[inline]
    pub fn look_up(self, index: i32) -> Type {
        let Some(value) = self.table_at(index).try_field(self.value(-1)) else {
            return Type::from_code(api!(self.ffi::lua_rawget(index)));
        };
        self.set_value(-1, value);
        Type::from_code(value.kind())
    }

    /// Pops a key and a value into the table at `index`.
    pub fn pop_into_pair(self, index: i32) {
        api!(self.ffi::lua_rawset(index));
    }

    /// Pops `count` keys and values into the table below them.
    #[inline]
    pub(crate) fn pop_into_pairs(self, count: i32) {
        api!(self.sys::sky_setpairs(count));
    }

    /// Pushes the metatable of the value at `index`, if it has one.
    pub fn push_metatable(self, index: i32) -> bool {
        api!(self.ffi::lua_getmetatable(index)) != 0
    }

    /// Pops a table into the metatable of the value at `index`.
    #[inline]
    pub fn pop_into_metatable(self, index: i32) {
        api!(self.ffi::lua_setmetatable(index));
    }

    /// Pushes the table of globals.
    pub fn push_globals(self) {
        self.push_item(ffi::LUA_REGISTRYINDEX, ffi::LUA_RIDX_GLOBALS);
    }

    // ---- Anchors ----

    /// Pops a value into an anchor.
    pub(crate) fn anchor(self) -> Anchor {
        Anchor(api!(self.ffi::luaL_ref(ffi::LUA_REGISTRYINDEX)))
    }

    #[inline]
    pub(crate) fn push_anchored(self, anchor: Anchor) -> Type {
        self.push_item(ffi::LUA_REGISTRYINDEX, anchor.0.into())
    }

    /// It never raises.
    pub(crate) fn release(self, anchor: Anchor) {
        api!(self.ffi::luaL_unref(ffi::LUA_REGISTRYINDEX, anchor.0));
    }

    // ---- Calls ----

    /// Keeps every result of a call.
    pub const ALL_RESULTS: i32 = ffi::LUA_MULTRET;

    /// Calls the function below `arguments` values. It may not yield.
    #[inline]
    pub fn call(self, arguments: i32, results: i32) {
        api!(self.ffi::lua_call(arguments, results));
    }

    /// As [`Stack::call`], but it never raises. On failure the error is left in the function's place.
    #[must_use]
    pub fn try_call(self, arguments: i32, results: i32) -> bool {
        api!(self.ffi::lua_pcall(arguments, results, 0)) == ffi::LUA_OK
    }

    /// As [`Stack::try_call`], with the message handler at `handler`.
    #[must_use]
    pub(crate) fn try_call_handled(self, arguments: i32, results: i32, handler: i32) -> bool {
        api!(self.ffi::lua_pcall(arguments, results, handler)) == ffi::LUA_OK
    }

    /// Pops `upvalues` values into a native closure.
    pub fn push_closure(self, function: Function, upvalues: i32) {
        api!(self.ffi::lua_pushcclosure(function.0, upvalues));
    }

    /// Pops a value into an upvalue of the closure at `index`.
    pub fn pop_into_upvalue(self, index: i32, number: i32) {
        api!(self.ffi::lua_setupvalue(index, number));
    }
}

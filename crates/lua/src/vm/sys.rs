//! The declarations of what `vm/*.c` adds to Lua. Their comments are there.

use std::ffi::{c_char, c_int, c_uint, c_void};

use mlua::ffi::lua_State;

#[repr(C)]
pub struct SkyThread {
    pub host: *const c_void,
    pub interrupt: *const c_int,
    pub elapsed: i64,
    pub task: c_uint,
    pub timed: u16,
    pub teaches: u16,
}

pub const SKY_TINTEGER: c_int = 9;

#[repr(C)]
#[derive(Default)]
pub struct SkyValue {
    pub kind: c_int,
    pub bits: u64,
    pub size: usize,
}

unsafe extern "C-unwind" {
    /// Stock Lua, but mlua declares it only for its own build.
    pub fn lua_closethread(state: *mut lua_State, from: *mut lua_State) -> c_int;

    pub fn sky_setseed(seed: c_uint);
    pub fn sky_share(text: *const c_char, size: usize) -> *const c_void;
    pub fn sky_shareall(state: *mut lua_State);
    pub fn sky_freeze(state: *mut lua_State, size: *mut usize) -> *mut c_void;
    pub fn sky_pushcode(state: *mut lua_State, frozen: *mut c_void);
    pub fn sky_freeblock(block: *mut c_void, size: usize);
    pub fn sky_discard(start: *mut c_void, size: usize);
    pub fn sky_freezetable(state: *mut lua_State, id: i64, plain: c_int, first: c_int, size: *mut usize)
    -> *mut c_void;
    pub fn sky_renew(state: *mut lua_State);
    pub fn sky_prototype(state: *mut lua_State, index: c_int) -> *mut c_void;
    pub fn sky_pushnested(state: *mut lua_State, index: c_int, position: c_int) -> c_int;
    pub fn sky_findinstances(state: *mut lua_State);
    pub fn sky_visitshared(
        state: *mut lua_State,
        visit: unsafe extern "C" fn(*mut c_void, *const c_void, usize),
        visitor: *mut c_void,
    );

    pub fn sky_rememberlibrary(state: *mut lua_State, library: *const c_void);
    pub fn sky_recalllibrary(state: *mut lua_State, library: *const c_void) -> c_int;

    pub fn sky_abandon(state: *mut lua_State) -> !;
    pub safe fn sky_clock() -> i64;

    pub fn sky_peek(state: *mut lua_State, index: c_int, out: *mut SkyValue);
    pub fn sky_peekitem(table: *mut c_void, position: usize, out: *mut SkyValue);
    pub fn sky_peekpair(
        table: *mut c_void,
        items: usize,
        cursor: *mut usize,
        key: *mut SkyValue,
        value: *mut SkyValue,
    ) -> c_int;
    pub fn sky_plainlength(table: *mut c_void, name: *const c_void) -> isize;
    pub fn sky_pushtable(state: *mut lua_State, table: *mut c_void);
    pub fn sky_setpairs(state: *mut lua_State, count: c_int);
    pub fn sky_getfield(state: *mut lua_State, index: c_int, name: *const c_void) -> c_int;
    pub fn sky_beginloading(state: *mut lua_State, bytes: usize);
    pub fn sky_finishloading(state: *mut lua_State);
}

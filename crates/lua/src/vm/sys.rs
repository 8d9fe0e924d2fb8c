//! The declarations of what `vm/*.c` adds to Lua. Their comments are there.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint, c_void};

use mlua::ffi::{lua_CFunction, lua_Debug, lua_State};

use super::layout::Value;

/// In cells, since Lua writes to it too.
#[repr(C)]
pub struct SkyThread {
    pub host: Cell<*const c_void>,
    pub interrupt: Cell<*const c_int>,
    pub attention: Cell<*const c_int>,
    pub elapsed: Cell<i64>,
    pub task: Cell<c_uint>,
    pub timed: Cell<u16>,
    pub teaches: Cell<u16>,
}

unsafe extern "C-unwind" {
    /// Stock Lua, but not declared by mlua for a build like ours.
    pub fn lua_closethread(state: *mut lua_State, from: *mut lua_State) -> c_int;
    pub fn luaL_typeerror(state: *mut lua_State, index: c_int, expected: *const c_char) -> !;
    pub fn luaH_getint(table: *mut c_void, position: i64) -> *mut Value;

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
    pub fn sky_nativeof(frame: *const lua_Debug) -> Option<lua_CFunction>;
    pub fn sky_mainthread(state: *mut lua_State) -> *mut lua_State;
    pub fn sky_resumee(state: *mut lua_State) -> *mut lua_State;

    pub fn sky_value(state: *mut lua_State, index: c_int) -> *const Value;
    pub fn sky_newobject(state: *mut lua_State, size: usize) -> *mut c_void;
    pub fn sky_toobject(state: *mut lua_State, index: c_int) -> *mut c_void;
    pub fn sky_plainlength(table: *mut c_void, name: *const c_void) -> isize;
    pub fn sky_setpairs(state: *mut lua_State, count: c_int);
    pub fn sky_getfield(state: *mut lua_State, index: c_int, name: *const c_void) -> c_int;
    pub fn sky_prefetch(table: *mut c_void);
    pub fn sky_prefetchthreads(threads: *const *mut lua_State, count: c_int);
    pub fn sky_prefetchall(list: *mut c_void, stride: c_uint, plan: *mut c_void, index: *mut c_void);

    pub fn sky_admitshared(state: *mut lua_State);
    pub fn sky_setfield(state: *mut lua_State, name: *const c_void);
    pub fn sky_setcounted(state: *mut lua_State) -> usize;

    pub fn sky_beginloading(state: *mut lua_State, bytes: usize);
    pub fn sky_finishloading(state: *mut lua_State);
}

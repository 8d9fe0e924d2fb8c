//! Where Lua calls Rust. No panic gets past these.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use mlua::ffi::{self, lua_State};
use skyloom_kernel::Service;

use super::Stack;
use super::layout::{Value, tag};
use crate::host::Host;

/// A native function that Lua can call. [`entry`] makes one.
#[derive(Clone, Copy)]
pub struct Function(pub(super) ffi::lua_CFunction);

impl Function {
    #[inline(always)]
    pub(super) fn value(self) -> Value {
        Value::of_pointer(self.0 as *const (), tag::LIGHT_FUNCTION)
    }

    /// Runs it in place of the native function that is running, which it must not need upvalues for.
    pub(crate) fn run(self, stack: Stack) -> i32 {
        // SAFETY: the thread is running a native function, as Lua would have it for this one.
        unsafe { self.0(stack.raw()) }
    }
}

/// Makes a native function of a `fn` item, or of a closure that captures nothing. It takes the stack, with the
/// arguments on it, and gives the number of results.
pub const fn entry<F: Fn(Stack) -> i32 + Copy>(_: F) -> Function {
    unsafe extern "C-unwind" fn call<F: Fn(Stack) -> i32 + Copy>(state: *mut lua_State) -> c_int {
        // SAFETY: Lua is calling, with the running thread.
        unsafe { enter::<F>(state) }
    }
    Function(call::<F>)
}

/// # Safety
/// `state` is the running thread, and a value of `F` has existed.
#[inline(always)]
pub(super) unsafe fn enter<F: Fn(Stack) -> i32 + Copy>(state: *mut lua_State) -> c_int {
    const { assert!(size_of::<F>() == 0, "a native function cannot capture anything") };
    // SAFETY: as the caller promises; `F` has no bytes and is `Copy`, so this is one more copy.
    let (stack, function) = unsafe { (Stack::from_raw(state), std::mem::zeroed::<F>()) };
    guarded(stack, || function(stack))
}

/// Turns a panic, which its hook has reported, into a Lua error.
#[inline(always)]
fn guarded(stack: Stack, work: impl FnOnce() -> i32) -> i32 {
    let outcome = catch_unwind(AssertUnwindSafe(work)).ok();
    outcome.unwrap_or_else(|| stack.raise(format_args!("internal error in Skyloom; standard error has the details")))
}

impl Stack {
    #[inline]
    pub(crate) fn host<'a>(self) -> &'a Host {
        // SAFETY: `Vm` gives every thread of a service its host, which outlives them.
        unsafe { self.extra().host.get().cast::<Host>().as_ref() }.expect("native functions run only in a service's VM")
    }

    /// The service that this VM belongs to.
    #[inline]
    pub fn service<'a>(self) -> &'a Service {
        &self.host().service
    }
}

/// What the interpreter does after the host has had its word. The numbers are those of `sky.h`.
#[repr(C)]
pub enum Interruption {
    Continue,
    Raise,
    Abandon,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skyloom_interrupted(state: *mut lua_State) -> Interruption {
    // SAFETY: Lua is calling, with the running thread.
    let stack = unsafe { Stack::from_raw(state) };
    catch_unwind(|| crate::interrupt::answer(stack)).unwrap_or(Interruption::Continue)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn skyloom_sample(state: *mut lua_State, level: c_int) {
    // SAFETY: Lua is calling, with the thread that is running or has just stopped.
    let stack = unsafe { Stack::from_raw(state) };
    _ = catch_unwind(|| crate::interrupt::give_sample(stack, level));
}

/// Lua's `lua_WarnFunction`.
pub(super) unsafe extern "C-unwind" fn log_warning(host: *mut c_void, piece: *const c_char, continued: c_int) {
    // SAFETY: this is the host that `Vm::new` gave, and a C string.
    let (host, piece) = unsafe { (&*host.cast::<Host>(), CStr::from_ptr(piece)) };
    _ = catch_unwind(AssertUnwindSafe(|| host.warn(piece.to_bytes(), continued != 0)));
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn skyloom_task_closed(state: *mut lua_State, task: *mut lua_State) {
    // SAFETY: Lua is calling, with the running thread and another of the same VM.
    let (stack, task) = unsafe { (Stack::from_raw(state), Stack::from_raw(task)) };
    guarded(stack, || {
        stack.host().notice_closed(stack, task);
        0
    });
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn skyloom_file_exists(state: *mut lua_State, path: *const c_char) -> c_int {
    // SAFETY: Lua is calling, with the running thread and a C string.
    let (stack, path) = unsafe { (Stack::from_raw(state), CStr::from_ptr(path)) };
    guarded(stack, || stack.host().runtime.files.exists(stack.service(), path.to_bytes()).into())
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn skyloom_refuse_library(state: *mut lua_State, path: *const c_char) -> c_int {
    // SAFETY: Lua is calling, with the running thread and a C string.
    let (stack, path) = unsafe { (Stack::from_raw(state), CStr::from_ptr(path)) };
    guarded(stack, || crate::files::push_refusal(stack, path.to_bytes()).into())
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn skyloom_load_file(
    state: *mut lua_State,
    path: *const c_char,
    mode: *const c_char,
) -> c_int {
    // SAFETY: Lua is calling, with the running thread, a C string, and another or NULL.
    let (stack, path, mode) = unsafe {
        (Stack::from_raw(state), CStr::from_ptr(path), if mode.is_null() { c"bt" } else { CStr::from_ptr(mode) })
    };
    guarded(stack, || match crate::files::push_chunk(stack, path.to_bytes(), mode.to_bytes()) {
        Ok(()) => ffi::LUA_OK,
        Err(crate::files::Problem::Unreadable) => ffi::LUA_ERRFILE,
        Err(crate::files::Problem::Invalid) => ffi::LUA_ERRSYNTAX,
    })
}

//! Coroutines.

use std::ffi::c_int;
use std::mem::MaybeUninit;

use mlua::ffi::{self, lua_State};

use super::layout::tag;
use super::stack::api;
use super::sys::{self, SkyThread};
use super::{Stack, Type};

/// How a resume ended. The thread's stack has that many values on top, or the error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resumed {
    Returned(i32),
    Yielded(i32),
    Raised,
}

/// What a native function does when it is resumed.
#[derive(Clone, Copy)]
pub struct Continuation(ffi::lua_KFunction);

/// Makes a continuation of a `fn` item, which gets the stack as its function left it.
#[inline]
pub fn continuation<F: Fn(Stack) -> i32 + Copy>(_: F) -> Continuation {
    unsafe extern "C-unwind" fn go_on<F: Fn(Stack) -> i32 + Copy>(state: *mut lua_State, _: c_int, _: isize) -> c_int {
        // SAFETY: Lua is calling, with the running thread.
        unsafe { super::callbacks::enter::<F>(state) }
    }
    Continuation(go_on::<F>)
}

impl Stack {
    #[inline]
    pub(super) fn extra<'a>(self) -> &'a SkyThread {
        // SAFETY: every thread has this record before the one word of its extra space, and the thread is live.
        unsafe { &*self.raw().cast::<usize>().sub(1).cast::<SkyThread>().sub(1) }
    }

    /// The number of the task that may block through this thread, or 0.
    #[inline]
    pub(crate) fn task_number(self) -> u32 {
        self.extra().task.get()
    }

    #[inline]
    pub(crate) fn set_task_number(self, number: u32) {
        self.extra().task.set(number);
    }

    /// Pushes a new thread.
    pub(crate) fn push_new_thread(self) -> Stack {
        // SAFETY: the thread is live, and the new one is anchored on its stack.
        unsafe { Stack::from_raw(ffi::lua_newthread(self.raw())) }
    }

    /// Pushes this thread onto its own stack, and tells whether it is the main one.
    pub(crate) fn push_self(self) -> bool {
        api!(self.ffi::lua_pushthread()) != 0
    }

    #[inline]
    pub(crate) fn thread(self, index: i32) -> Option<Stack> {
        let value = self.value(index);
        // SAFETY: it is a thread of the same VM.
        (value.tag == tag::THREAD).then(|| unsafe { Stack::from_raw(value.pointer()) })
    }

    pub(crate) fn check_thread(self, index: i32) -> Stack {
        self.check_type(index, Type::Thread);
        self.thread(index).expect("the type was checked")
    }

    /// Pops `count` values onto `other`, which has room.
    #[inline]
    pub(crate) fn move_to(self, other: Stack, count: i32) {
        api!(self.ffi::lua_xmove(other.raw(), count));
    }

    #[inline]
    pub(crate) fn can_yield(self) -> bool {
        self.state().native_calls >> 16 == 0
    }

    #[inline]
    pub(crate) fn has_yielded(self) -> bool {
        c_int::from(self.state().status) == ffi::LUA_YIELD
    }

    /// Whether it is running, or has resumed the one that is.
    pub(crate) fn is_active(self) -> bool {
        let mut frame = MaybeUninit::uninit();
        api!(self.ffi::lua_status()) == ffi::LUA_OK && api!(self.ffi::lua_getstack(0, frame.as_mut_ptr())) != 0
    }

    /// Runs this thread on behalf of `from`. It never raises while there is memory for a short error text.
    #[inline]
    pub(crate) fn resume(self, from: Stack, arguments: i32) -> Resumed {
        let mut results = 0;
        match api!(self.ffi::lua_resume(from.raw(), arguments, &mut results)) {
            ffi::LUA_OK => Resumed::Returned(results),
            ffi::LUA_YIELD => Resumed::Yielded(results),
            _ => Resumed::Raised,
        }
    }

    /// Yields nothing. When the thread is resumed, `then` finishes the native function.
    #[inline]
    pub(crate) fn suspend(self, then: Continuation) -> ! {
        api!(self.ffi::lua_yieldk(0, 0, Some(then.0)));
        unreachable!("a yield from a native function does not return")
    }

    /// Calls a function that may yield, drops its results, and finishes the native function with none.
    #[inline]
    pub(crate) fn finish_by_calling(self, arguments: i32) -> i32 {
        api!(self.ffi::lua_callk(arguments, 0, 0, Some(continuation(|_| 0).0)));
        0
    }

    /// Leaves the running code for good, by a yield if possible and otherwise by an error.
    pub(crate) fn abandon(self) -> ! {
        api!(self.sys::sky_abandon())
    }

    /// Runs the closers of a thread that is not active, and leaves it dead. It never raises. Tells whether there was no
    /// error; if there was one, before or now, it is on the thread's stack.
    pub(crate) fn close(self, from: Stack) -> bool {
        api!(self.sys::lua_closethread(from.raw())) == ffi::LUA_OK
    }

    /// Starts to add up the time for which this thread runs. Fails if that has been started.
    pub(crate) fn start_timing(self) -> bool {
        let fresh = self.extra().timed.replace(1) == 0;
        if fresh {
            self.extra().elapsed.set(if self.is_active() { -sys::sky_clock() } else { 0 });
        }
        fresh
    }

    /// The seconds since [`Stack::start_timing`], if that was called.
    #[inline]
    pub(crate) fn stop_timing(self) -> Option<f64> {
        let (timed, elapsed) = (self.extra().timed.take(), self.extra().elapsed.get());
        (timed != 0).then(|| (elapsed + if self.is_active() { sys::sky_clock() } else { 0 }) as f64 / 1e9)
    }
}

//! A service's Lua state, from creation to close.

use std::ffi::c_void;
use std::ptr;

use mlua::ffi;

use super::callbacks::log_warning;
use super::stack::api;
use super::{Stack, heap, sys};
use crate::host::Host;

/// Loading modules makes little garbage, so a new service gets this far before it first collects.
const FIRST_COLLECTION: usize = 512 << 10;

pub struct Vm {
    main: Stack,
    /// Every thread points at it. Not a `Box`, which would claim to be the only pointer.
    host: *mut Host,
}

// SAFETY: nothing in a Lua state or its host is tied to a thread of the process, and all of it moves together.
unsafe impl Send for Vm {}

impl Vm {
    /// An empty state in generational mode, or nothing if memory has run out.
    pub fn new(host: Host) -> Option<Vm> {
        let (heap, interrupt) = (ptr::from_ref(&host.remote.heap), host.remote.word().as_ptr());
        // SAFETY: the heap and the word lie behind an `Arc` of the host's, which is dropped after the state is closed.
        unsafe {
            let state = ffi::lua_newstate(heap::allocate, heap.cast_mut().cast());
            let main = Stack::from_raw(ptr::NonNull::new(state)?.as_ptr());
            let host = Box::into_raw(Box::new(host));
            main.extra().host.set(host.cast());
            main.extra().interrupt.set(interrupt);
            main.extra().attention.set(interrupt);
            ffi::lua_setwarnf(state, Some(log_warning), host.cast());
            sys::sky_beginloading(state, FIRST_COLLECTION);
            Some(Vm { main, host })
        }
    }

    pub fn main(&self) -> Stack {
        self.main
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // SAFETY: no thread is running, and the host is freed only after the last finalizer.
        unsafe {
            ffi::lua_close(self.main.raw());
            drop(Box::from_raw(self.host));
        }
    }
}

impl Stack {
    /// Opens the standard libraries, and tells C modules whose VM this is.
    pub(crate) fn open_libraries(self) {
        api!(self.ffi::luaL_openlibs());
        self.push(skyloom_kernel::native::context_of(self.service()).cast::<c_void>());
        self.pop_into_field(ffi::LUA_REGISTRYINDEX, c"skynet_context");
    }

    /// Collects the garbage of loading, unless the service has stopped its collector.
    pub(crate) fn finish_loading(self) {
        api!(self.sys::sky_finishloading());
    }
}

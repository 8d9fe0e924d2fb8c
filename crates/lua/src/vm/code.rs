//! Compiled code and strings that all VMs share. `vm/sky.h` tells how that works.

use std::ffi::{CString, c_void};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Once;

use mlua::ffi;

use super::stack::api;
use super::{Stack, sys};
use crate::Library;

/// Seeds the hashes, and shares the reserved words and the names of the standard library. No VM is made before this.
pub fn share_standard_strings() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: no state that will run shared code exists yet.
        unsafe { sys::sky_setseed(RandomState::new().hash_one(0) as u32) };
        with_scratch_state(|stack| {
            api!(stack.ffi::luaL_openlibs());
            api!(stack.sys::sky_shareall());
        })
        .and_then(|()| {
            with_scratch_state(|stack| {
                // SAFETY: every thread has this record.
                unsafe { (*stack.extra()).teaches = 1 };
                api!(stack.ffi::luaL_openlibs());
            })
        })
        .expect("there is memory for a Lua state");
    });
}

impl Library {
    /// Shares its names, and makes the template that VMs copy its table from. It must come before any service starts.
    pub(crate) fn prepare(&'static self) {
        self.functions.iter().map(|(name, _)| name).chain([&self.name]).for_each(|name| _ = Key::new(name.to_bytes()));
        with_scratch_state(|stack| {
            self.push_table(stack);
            api!(stack.sys::sky_rememberlibrary(std::ptr::from_ref(self).cast()));
        });
    }

    pub(crate) fn push_table(&'static self, stack: Stack) {
        stack.push_table(0, self.functions.len());
        if api!(stack.sys::sky_recalllibrary(std::ptr::from_ref(self).cast())) == 0 {
            self.functions.iter().for_each(|&(name, function)| stack.set_field(name, function));
        }
    }
}

/// Lends a state that belongs to no service, so that nothing done in it counts against a service's memory.
fn with_scratch_state<R>(work: impl FnOnce(Stack) -> R) -> Option<R> {
    // SAFETY: the state is new, and is closed after its only use.
    unsafe {
        let state = std::ptr::NonNull::new(ffi::luaL_newstate())?.as_ptr();
        let result = work(Stack::from_raw(state));
        ffi::lua_close(state);
        Some(result)
    }
}

/// A short string that was shared before any service started, so that no VM has a copy of its own.
#[derive(Clone, Copy)]
pub struct Key(usize);

impl Key {
    pub fn new(text: &[u8]) -> Key {
        share_standard_strings();
        // SAFETY: the bytes are copied.
        let string = unsafe { sys::sky_share(text.as_ptr().cast(), text.len()) };
        assert!(!string.is_null() && text.len() <= 40, "a key is a short string");
        Key(string.expose_provenance())
    }

    #[inline]
    pub(super) fn raw(self) -> *const c_void {
        std::ptr::with_exposed_provenance(self.0)
    }
}

/// One file's functions, frozen.
pub struct Code {
    block: Range<usize>,
    pub is_bytecode: bool,
}

impl Code {
    /// Compiles source, or loads bytecode. The error is Lua's own.
    pub fn compile(path: &[u8], chunk: &[u8]) -> Result<Code, Vec<u8>> {
        let name = CString::new([b"@", path].concat()).map_err(|_| "a path holds a zero byte")?;
        let compiled = with_scratch_state(|stack| {
            let status =
                api!(stack.ffi::luaL_loadbufferx(chunk.as_ptr().cast(), chunk.len(), name.as_ptr(), c"bt".as_ptr()));
            if status != ffi::LUA_OK {
                return Some(Err(stack.bytes(-1)?.to_vec()));
            }
            let mut size = 0;
            let start = api!(stack.sys::sky_freeze(&mut size)).expose_provenance();
            (start != 0).then(|| Ok(Code { block: start..start + size, is_bytecode: chunk.starts_with(b"\x1b") }))
        });
        compiled.flatten().unwrap_or_else(|| Err("not enough memory".into()))
    }

    /// The addresses of its prototypes.
    pub fn block(&self) -> &Range<usize> {
        &self.block
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: a VM holds the code of every closure that it has, so none is left.
        unsafe { sys::sky_freecode(std::ptr::with_exposed_provenance_mut(self.block.start), self.block.len()) }
    }
}

impl Stack {
    /// Pushes the main function of the code whose block starts at `start`. The VM must hold that code.
    pub(crate) fn push_code(self, start: usize) {
        api!(self.sys::sky_pushcode(std::ptr::with_exposed_provenance_mut(start)));
    }

    /// Gives the address of the prototype of every Lua closure in the VM.
    pub(crate) fn visit_prototypes<F: FnMut(usize)>(self, mut visit: F) {
        unsafe extern "C" fn relay<F: FnMut(usize)>(visit: *mut c_void, prototype: *const c_void) {
            // SAFETY: this is the closure below, which outlives the walk.
            unsafe { (*visit.cast::<F>())(prototype.addr()) }
        }
        api!(self.sys::sky_visitcode(relay::<F>, (&raw mut visit).cast()));
    }
}

//! Compiled code and strings that all VMs share. `vm/sky.h` tells how that works.

use std::ffi::{CString, c_void};
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mlua::ffi;

use super::layout::{Value, tag};
use super::stack::api;
use super::{Block, Function, Stack, sys};
use crate::Library;

/// The standard functions that Skynet's modules offer under other names. They are kept here because games replace
/// the globals with wrappers of those modules.
pub struct Standard {
    pub load_file: Function,
    pub resume: Function,
    pub wrap: Function,
}

/// Seeds the hashes, and shares the strings and the tables of the standard library. It is forced before any VM is made.
pub static STANDARD: LazyLock<Standard> = LazyLock::new(|| {
    // SAFETY: no state that will run shared code exists yet.
    unsafe { sys::sky_setseed(RandomState::new().hash_one(0) as u32) };
    with_scratch_state(|stack| {
        api!(stack.ffi::luaL_openlibs());
        // `lua_resume` makes these where a memory error would abort the process. Shared, they need no memory.
        stack.push(("cannot resume dead coroutine", "cannot resume non-suspended coroutine", "C stack overflow"));
        api!(stack.sys::sky_shareall());
    });
    let standard = with_scratch_state(|stack| {
        stack.extra().teaches.set(1);
        api!(stack.ffi::luaL_openlibs());
        let find = |library, name| {
            stack.push_globals();
            stack.push_field(-1, library);
            stack.push_field(-1, name);
            Function(api!(stack.ffi::lua_tocfunction(-1)).expect("the standard library has it"))
        };
        Standard {
            load_file: find(c"_G", c"loadfile"),
            resume: find(c"coroutine", c"resume"),
            wrap: find(c"coroutine", c"wrap"),
        }
    });
    standard.expect("there is memory for a Lua state")
});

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

/// A shared short string. One that is made after services have started needs [`Stack::fields`] before it is used.
#[derive(Clone, Copy)]
pub struct Key(usize);

impl Key {
    /// Lua interns, and so can share, strings up to this size.
    pub const MAX_SIZE: usize = 40;

    pub fn new(text: &[u8]) -> Key {
        assert!(text.len() <= Key::MAX_SIZE, "a key is a short string");
        LazyLock::force(&STANDARD);
        // SAFETY: the text is short and is copied, and the seed has been set.
        let string = unsafe { sys::sky_share(text.as_ptr().cast(), text.len()) };
        assert!(!string.is_null(), "there is memory for a key");
        Key(string.expose_provenance())
    }

    #[inline]
    pub(super) fn raw(self) -> *const c_void {
        std::ptr::with_exposed_provenance(self.0)
    }

    #[inline(always)]
    pub(super) fn value(self) -> Value {
        Value::of_pointer(self.raw(), tag::SHORT_STRING)
    }
}

/// One file's functions, frozen.
pub struct Code {
    pub block: Block,
    pub is_bytecode: bool,
    pub path: Box<[u8]>,
}

static LIVE_VERSIONS: AtomicUsize = AtomicUsize::new(0);

impl Drop for Code {
    fn drop(&mut self) {
        LIVE_VERSIONS.fetch_sub(1, Relaxed);
    }
}

impl Code {
    /// How many versions of files are in memory.
    pub fn live_versions() -> usize {
        LIVE_VERSIONS.load(Relaxed)
    }

    /// Compiles source, or loads bytecode. The error is Lua's own.
    pub fn compile(path: &[u8], chunk: &[u8]) -> Result<Code, Vec<u8>> {
        let compiled = with_scratch_state(|stack| {
            if !stack.push_private_code(path, chunk) {
                return Some(Err(stack.bytes(-1)?.to_vec()));
            }
            let mut size = 0;
            let start = api!(stack.sys::sky_freeze(&mut size));
            let block = Block::new(start, size)?;
            LIVE_VERSIONS.fetch_add(1, Relaxed);
            Some(Ok(Code { block, is_bytecode: chunk.starts_with(b"\x1b"), path: path.into() }))
        });
        compiled.flatten().unwrap_or_else(|| Err("not enough memory".into()))
    }
}

impl Stack {
    /// Pushes the main function of the code whose block starts at `start`. The VM must hold that code.
    pub(crate) fn push_code(self, start: usize) {
        api!(self.sys::sky_pushcode(std::ptr::with_exposed_provenance_mut(start)));
    }

    /// The address of a Lua function's code. Other values have none.
    pub(crate) fn prototype(self, index: i32) -> Option<*mut c_void> {
        Some(api!(self.sys::sky_prototype(index))).filter(|address| !address.is_null())
    }

    /// Pushes a closure, with unset upvalues, of a function that the one at `index` defines, if there is one.
    pub(crate) fn push_nested(self, index: i32, position: i32) -> bool {
        api!(self.sys::sky_pushnested(index, position)) != 0
    }

    /// The table on top has prototypes as keys. Pushes a list of their closures, and of the tables that hold one.
    pub(crate) fn push_instances(self) {
        api!(self.sys::sky_findinstances());
    }

    /// Pushes a function that belongs to this VM alone, or Lua's error, and tells which. It never raises.
    pub(crate) fn push_private_code(self, path: &[u8], chunk: &[u8]) -> bool {
        let name = CString::new([b"@", path].concat()).unwrap_or_default();
        api!(self.ffi::luaL_loadbufferx(chunk.as_ptr().cast(), chunk.len(), name.as_ptr(), c"bt".as_ptr()))
            == ffi::LUA_OK
    }
}

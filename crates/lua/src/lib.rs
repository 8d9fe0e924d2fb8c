//! The Lua host: a kernel module that gives each service a Lua 5.4 VM of its own.
//!
//! Lua's errors and yields are `longjmp`s. **No function here may hold a lock, a `RefCell` borrow or a value with a
//! destructor across a Lua call that can raise**, and any call that allocates can. Such a call may also run a
//! finalizer, which may call back into the host.

#![deny(unsafe_code)]

mod api;
mod files;
mod host;
mod interrupt;
mod pack;
mod runtime;
mod scheduler;
#[allow(unsafe_code, reason = "the Lua edge")]
mod vm;

pub use files::{
    BuiltinFiles, Files, Location, SharedLibrary, as_path, current_name, loader_path, search_path, without_preamble,
};
pub use runtime::{Library, LuaModule};
#[doc(hidden)]
pub use vm::entry;
pub use vm::{BlobKind, Fields, Function, Name, Object, Push, Stack, Type, resident_bytes};

//! The `pointer, size` pairs that Lua code passes around.
//!
//! mimalloc is the process's `malloc`, and can say whether an address is its own and how large the block is. That
//! catches a wrong size or a stray pointer. It cannot catch a block that has been freed, or a pointer into the middle
//! of one.

use std::ffi::c_void;
use std::slice;
use std::sync::LazyLock;

use libmimalloc_sys::{mi_any_heap_contains, mi_usable_size};
use mlua::ffi;
use skyloom_kernel::Body;
use skyloom_module::abi::SocketMessage;

use super::stack::api;
use super::{Stack, Type, sys};

#[inline]
fn block_size(pointer: *mut c_void) -> Option<usize> {
    size_in_mimalloc(pointer).or_else(|| size_in_valgrind(pointer))
}

#[inline]
fn size_in_mimalloc(pointer: *mut c_void) -> Option<usize> {
    // SAFETY: the first call takes any address, and the second any that passes the first.
    unsafe { mi_any_heap_contains(pointer).then(|| mi_usable_size(pointer)) }
}

/// valgrind puts its own functions in place of mimalloc's, which nothing else can, since those are in the executable.
#[cold]
fn size_in_valgrind(pointer: *mut c_void) -> Option<usize> {
    static IS_THERE: LazyLock<bool> = LazyLock::new(|| size_in_mimalloc(Body::copy(b"").as_raw().0).is_none());
    // SAFETY: valgrind's version takes any address, and gives 0 unless a block starts there.
    IS_THERE.then(|| unsafe { libc::malloc_usable_size(pointer) }).filter(|&size| size > 0)
}

/// For memory that a C module has on its stack or in a static.
#[cold]
fn is_mapped(pointer: *mut c_void, size: usize) -> bool {
    // SAFETY: neither call touches memory; `msync` fails if any page of the range is unmapped.
    unsafe {
        let offset = pointer.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        size <= isize::MAX as usize - offset
            && libc::msync(pointer.byte_sub(offset), size + offset, libc::MS_ASYNC) == 0
    }
}

impl Stack {
    #[inline]
    pub(crate) fn check_pointer(self, index: i32) -> *mut c_void {
        if self.type_of(index) != Type::Pointer {
            self.bad_argument(index, c"expected a string, or a pointer and a size");
        }
        self.value(index).pointer()
    }

    /// The bytes of a string at `index`, or of a pointer there and the size after it. Nothing is freed.
    pub fn check_buffer<'a>(self, index: i32) -> &'a [u8] {
        if let Some(bytes) = self.bytes(index) {
            return bytes;
        }
        // A full userdata is how some C modules hand over what they have encoded. An object is not bytes.
        let (pointer, capacity) = match self.type_of(index) {
            Type::Userdata if api!(self.sys::sky_toobject(index)).is_null() => {
                (api!(self.ffi::lua_touserdata(index)), Some(api!(self.ffi::lua_rawlen(index))))
            }
            _ => (self.check_pointer(index), None),
        };
        let size = if capacity.is_some() { self.optional(index + 1, Stack::check_fits) } else { None };
        let size = size.or(capacity).unwrap_or_else(|| self.check_fits(index + 1));
        self.view(pointer, size, capacity).unwrap_or_else(|| self.bad_argument(index, c"not a buffer of that size"))
    }

    /// `size` bytes at `pointer`, if they can be there.
    #[inline]
    fn view<'a>(self, pointer: *mut c_void, size: usize, capacity: Option<usize>) -> Option<&'a [u8]> {
        if size == 0 {
            return Some(&[]);
        }
        let (lent, lent_size) = self.host().lent.get();
        let capacity = if pointer == lent { Some(lent_size) } else { capacity.or_else(|| block_size(pointer)) };
        let fits = capacity.map_or_else(|| !pointer.is_null() && is_mapped(pointer, size), |capacity| size <= capacity);
        // SAFETY: the bytes lie in the block or the mapping. That they have not been freed is the Lua code's duty.
        fits.then(|| unsafe { slice::from_raw_parts(pointer.cast(), size) })
    }

    /// A copy of a string at `index`, or the block at a pointer there, with the size after it. Call it after everything
    /// else that can raise.
    pub fn take_buffer(self, index: i32) -> Body {
        if matches!(self.type_of(index), Type::String | Type::Userdata) {
            return Body::copy(self.check_buffer(index));
        }
        let (pointer, size) = (self.check_pointer(index), self.check_fits(index + 1));
        self.take_block(pointer, size).unwrap_or_else(|| self.bad_argument(index, c"not a malloc block of that size"))
    }

    /// Frees the block at a pointer.
    pub fn free_buffer(self, index: i32) {
        if self.take_block(self.check_pointer(index), 0).is_none() {
            self.bad_argument(index, c"not a malloc block");
        }
    }

    fn take_block(self, pointer: *mut c_void, size: usize) -> Option<Body> {
        // The node will free the message being handled, so passing that on must not take it.
        if !pointer.is_null() && pointer == self.host().lent.get().0 {
            return self.view(pointer, size, None).map(Body::copy);
        }
        let valid = match block_size(pointer) {
            Some(capacity) => size <= capacity && pointer.cast::<usize>().is_aligned(),
            None => pointer.is_null() && size == 0,
        };
        // SAFETY: it is in a block of that size. That it is the start, and has no other owner, is the Lua code's duty.
        valid.then(|| unsafe { Body::from_raw(pointer, size) })
    }

    /// The head and the text of the socket event at `index`. Lua code can forge one, pointer and all.
    pub fn check_socket_event<'a>(self, index: i32) -> (SocketMessage, &'a [u8]) {
        let Some((head, text)) = self.check_buffer(index).split_at_checked(size_of::<SocketMessage>()) else {
            self.bad_argument(index, c"not a socket event")
        };
        // SAFETY: there are enough bytes, and any are a valid head.
        (unsafe { head.as_ptr().cast::<SocketMessage>().read_unaligned() }, text)
    }

    /// `size` bytes at a pointer that came in a message, if they can be there.
    #[inline]
    pub fn view_block<'a>(self, pointer: *mut c_void, size: usize) -> Option<&'a [u8]> {
        self.view(pointer, size, None)
    }
}

//! The bytes of a message.

use std::alloc::{Layout, handle_alloc_error};
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::{ptr, slice};

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

/// An owned `malloc` block. It is never a `Vec`, because compiled C services call `free` on what they are given.
#[derive(Debug)]
pub struct Body {
    pointer: *mut u8,
    size: usize,
}

// SAFETY: a `Body` is the only owner of its block, and any thread may free one.
unsafe impl Send for Body {}

impl Body {
    /// No bytes and no block; C code sees NULL.
    pub const EMPTY: Body = Body { pointer: ptr::null_mut(), size: 0 };

    #[inline]
    pub fn copy(bytes: &[u8]) -> Body {
        Body::concat(&[bytes])
    }

    /// Joins `parts` in a new block. A zero byte follows them, since C services read text messages as C strings.
    #[inline]
    pub fn concat(parts: &[&[u8]]) -> Body {
        let size = parts.iter().map(|part| part.len()).sum();
        let pointer = malloc(size + 1).cast::<u8>();
        if pointer.is_null() {
            handle_alloc_error(Layout::array::<u8>(size).unwrap_or(Layout::new::<u8>()));
        }
        // SAFETY: the block is new, and has room for every part and the zero.
        unsafe {
            let mut end = pointer;
            for part in parts {
                ptr::copy_nonoverlapping(part.as_ptr(), end, part.len());
                end = end.add(part.len());
            }
            end.write(0);
        }
        Body { pointer, size }
    }

    /// # Safety
    /// `pointer` is NULL, or the start of a `malloc` block of at least `size` bytes that nobody else will free.
    #[inline]
    pub unsafe fn from_raw(pointer: *mut c_void, size: usize) -> Body {
        Body { pointer: pointer.cast(), size: if pointer.is_null() { 0 } else { size } }
    }

    /// Gives up the block, which the caller must see freed.
    #[inline]
    pub fn into_raw(self) -> (*mut c_void, usize) {
        ManuallyDrop::new(self).as_raw()
    }

    #[inline]
    pub fn as_raw(&self) -> (*mut c_void, usize) {
        (self.pointer.cast(), self.size)
    }
}

impl Deref for Body {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        if self.pointer.is_null() {
            return &[];
        }
        // SAFETY: every constructor makes sure that the block holds `size` bytes.
        unsafe { slice::from_raw_parts(self.pointer, self.size) }
    }
}

impl Drop for Body {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the block's only owner, and `free` accepts NULL.
        unsafe { free(self.pointer.cast()) }
    }
}

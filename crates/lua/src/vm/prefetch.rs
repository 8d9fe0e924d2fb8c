//! The functions over `vm/prefetch.c`.

use std::ffi::{c_int, c_void};
use std::ptr;

use super::{Stack, Type, sys};

fn check_table(stack: Stack, index: i32) -> *mut c_void {
    stack.check_type(index, Type::Table);
    stack.value(index).pointer()
}

pub fn prefetch(stack: Stack) -> i32 {
    if let Some(table) = stack.optional(1, check_table) {
        // SAFETY: the table is on the stack.
        unsafe { sys::sky_prefetch(table) };
    }
    0
}

pub fn prefetch_all(stack: Stack) -> i32 {
    let (list, stride, plan) = (check_table(stack, 1), stack.check_fits::<u32>(2).max(1), check_table(stack, 3));
    let index = stack.optional(4, check_table).unwrap_or_default();
    // SAFETY: the tables are on the stack, and Lua does not run meanwhile.
    unsafe { sys::sky_prefetchall(list, stride, plan, index) };
    0
}

/// Fetches what resuming each of these threads will read.
pub fn prefetch_threads<const N: usize>(threads: [Option<Stack>; N]) {
    let threads = threads.map(|thread| thread.map_or(ptr::null_mut(), Stack::raw));
    // SAFETY: the list has that many entries, each NULL or a live thread.
    unsafe { sys::sky_prefetchthreads(threads.as_ptr(), N as c_int) };
}

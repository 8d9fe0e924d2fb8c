//! Lending a buffer to code that may raise.

use std::cell::Cell;
use std::ffi::c_void;

use super::{Stack, entry};

/// A buffer that has grown past this is freed after use.
const KEPT_CAPACITY: usize = 256 << 10;

thread_local! {
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl Stack {
    /// Finishes a native function with `work`, which gets an empty buffer, may call Lua, and gives the number of
    /// results. It sees the same values on the stack, but no upvalues. If it raises, the buffer is not lost.
    #[inline]
    pub fn with_buffer(self, mut work: impl FnMut(&mut Vec<u8>) -> i32) -> i32 {
        let succeeded = {
            let mut buffer = BUFFER.take();
            buffer.clear();
            let succeeded = self.protect(&mut || work(&mut buffer));
            if buffer.capacity() <= KEPT_CAPACITY {
                BUFFER.set(buffer);
            }
            succeeded
        };
        if succeeded { self.top() } else { self.raise_top() }
    }

    /// Calls the function at `index` with a pointer to `bytes`, their size, and the values above it, and keeps all the
    /// results. As with a message in hand, sending or freeing that pointer acts on a copy. It never raises.
    #[must_use]
    pub fn try_call_lending(self, index: i32, bytes: &[u8]) -> bool {
        let buffer = (bytes.as_ptr().cast_mut().cast::<c_void>(), bytes.len());
        self.push(buffer);
        self.insert(index + 1);
        self.insert(index + 1);
        let outer = self.host().lent.replace(buffer);
        let succeeded = self.try_call(self.top() - index, Stack::ALL_RESULTS);
        self.host().lent.set(outer);
        succeeded
    }

    /// Replaces all the values with the results of `work`, or with its error, and tells which. It never raises.
    #[inline]
    fn protect(self, mut work: &mut dyn FnMut() -> i32) -> bool {
        fn run(stack: Stack) -> i32 {
            let work = stack.check_pointer(-1).cast::<&mut dyn FnMut() -> i32>();
            stack.pop(1);
            // SAFETY: short of `debug.getinfo`, only `protect` can call this, with a closure that outlives the call.
            unsafe { (*work)() }
        }
        self.push(entry(run));
        self.insert(1);
        self.push((&raw mut work).cast::<c_void>());
        self.try_call(self.top() - 1, Stack::ALL_RESULTS)
    }
}

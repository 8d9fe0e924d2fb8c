//! A connection's unread input. The `pool` argument of these functions is there for Skynet's sake, and is not used.

use std::ffi::CStr;

use memchr::memmem;
use skyloom_kernel::Body;
use skyloom_lua::{Object, Stack};

/// An emptied buffer keeps this much room, and frees more.
const KEPT_CAPACITY: usize = 1024;

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    /// How many of `bytes` have been read.
    start: usize,
    /// The separator last looked for, and how many unread bytes are known not to begin it. So a long line that comes
    /// in many pieces is searched once.
    searched: (Vec<u8>, usize),
}

impl Object for Buffer {
    const NAME: &'static CStr = c"socket buffer";
}

impl Buffer {
    fn unread(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    fn append(&mut self, bytes: &[u8]) {
        if self.start > self.unread().len() {
            self.bytes.drain(..std::mem::take(&mut self.start));
        }
        self.bytes.extend_from_slice(bytes);
    }

    /// Moves `size` bytes to `out`, and drops `skip` more.
    fn take(&mut self, size: usize, skip: usize, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.unread()[..size]);
        self.start += size + skip;
        self.searched.1 = 0;
        if self.unread().is_empty() {
            self.start = 0;
            self.bytes.clear();
            if self.bytes.capacity() > KEPT_CAPACITY {
                self.bytes = Vec::new();
            }
        }
    }

    fn find(&mut self, separator: &[u8]) -> Option<usize> {
        if self.unread().is_empty() {
            return None;
        }
        let from = if self.searched.0 == separator { self.searched.1 } else { 0 };
        let found = memmem::find(&self.unread()[from..], separator).map(|offset| from + offset);
        if found.is_none() {
            self.searched.1 = self.unread().len().saturating_sub(separator.len());
            separator.clone_into(&mut self.searched.0);
        }
        found
    }
}

pub fn new(stack: Stack) -> i32 {
    stack.push_object::<Buffer>()
}

pub fn push(stack: Stack) -> i32 {
    let buffer = stack.check_object::<Buffer>(1);
    let block = stack.take_buffer(3);
    stack.push(buffer.with(|buffer| {
        buffer.append(&block);
        buffer.unread().len()
    }))
}

pub fn pop(stack: Stack) -> i32 {
    let (buffer, size) = (stack.check_object::<Buffer>(1), stack.check_fits(3));
    if size == 0 || size > buffer.with(|buffer| buffer.unread().len()) {
        stack.push_nil();
    } else {
        stack.push_with(|out| buffer.with(|buffer| buffer.take(size, 0, out)));
    }
    1 + stack.push(buffer.with(|buffer| buffer.unread().len()))
}

/// Gives the line and the size of the rest, or nothing. Without a pool it only tells whether there is a line.
pub fn read_line(stack: Stack) -> i32 {
    let (buffer, separator) = (stack.check_object::<Buffer>(1), stack.check_bytes(3));
    if separator.is_empty() {
        stack.bad_argument(3, c"the separator is empty");
    }
    match buffer.with(|buffer| buffer.find(separator)) {
        Some(size) if stack.is_true(2) => {
            stack.push_with(|out| buffer.with(|buffer| buffer.take(size, separator.len(), out)));
            1 + stack.push(buffer.with(|buffer| buffer.unread().len()))
        }
        Some(_) => stack.push(true),
        None => 0,
    }
}

pub fn read_all(stack: Stack) -> i32 {
    let buffer = stack.check_object::<Buffer>(1);
    stack.push_with(|out| buffer.with(|buffer| buffer.take(buffer.unread().len(), 0, out)))
}

pub fn clear(stack: Stack) -> i32 {
    if stack.is_true(1) {
        stack.check_object::<Buffer>(1).with(|buffer| *buffer = Buffer::default());
    }
    0
}

pub fn drop_block(stack: Stack) -> i32 {
    stack.free_buffer(1);
    0
}

pub fn string_to_block(stack: Stack) -> i32 {
    stack.push(Body::copy(stack.check_bytes(1)))
}

//! `skynet.profile`, which times coroutines.

use crate::vm::{STANDARD, Stack};

pub fn start(stack: Stack) -> i32 {
    if !stack.optional(1, Stack::check_thread).unwrap_or(stack).start_timing() {
        stack.raise(format_args!("this coroutine is being profiled already"));
    }
    0
}

pub fn stop(stack: Stack) -> i32 {
    let seconds = stack.optional(1, Stack::check_thread).unwrap_or(stack).stop_timing();
    stack.push(
        seconds.unwrap_or_else(|| stack.raise(format_args!("profile.start has not been called for this coroutine"))),
    )
}

// The standard functions already keep the time, so these only give them their other names.

pub fn resume(stack: Stack) -> i32 {
    STANDARD.resume.run(stack)
}

pub fn wrap(stack: Stack) -> i32 {
    STANDARD.wrap.run(stack)
}

//! `skynet.codecache` and `skynet.profile`.

use std::ffi::CStr;

use crate::files::Mode;
use crate::vm::Stack;

const MODES: [(&str, Mode); 3] = [("ON", Mode::On), ("EXIST", Mode::Exist), ("OFF", Mode::Off)];

pub fn clear_cache(stack: Stack) -> i32 {
    stack.host().runtime.files.clear_cache();
    release_code(stack)
}

pub fn release_code(stack: Stack) -> i32 {
    stack.host().loaded.sweep(stack);
    0
}

pub fn cache_mode(stack: Stack) -> i32 {
    let current = &stack.host().loaded.mode;
    let Some(wanted) = stack.optional(1, Stack::check_str) else {
        return stack.push(MODES.iter().find(|(_, mode)| *mode == current.get()).map(|(name, _)| *name));
    };
    match MODES.iter().find(|(name, _)| *name == wanted) {
        Some(&(_, mode)) => current.set(mode),
        None => stack.bad_argument(1, c"expected ON, EXIST or OFF"),
    }
    0
}

pub fn start_timing(stack: Stack) -> i32 {
    if !stack.optional(1, Stack::check_thread).unwrap_or(stack).start_timing() {
        stack.raise(format_args!("this coroutine is being profiled already"));
    }
    0
}

pub fn stop_timing(stack: Stack) -> i32 {
    let seconds = stack.optional(1, Stack::check_thread).unwrap_or(stack).stop_timing();
    stack.push(
        seconds.unwrap_or_else(|| stack.raise(format_args!("profile.start has not been called for this coroutine"))),
    )
}

// The standard functions already use the cache and keep the time, so these only give them their other names.

pub fn load_file(stack: Stack) -> i32 {
    forward(stack, &[c"loadfile"])
}

pub fn resume(stack: Stack) -> i32 {
    forward(stack, &[c"coroutine", c"resume"])
}

pub fn wrap(stack: Stack) -> i32 {
    forward(stack, &[c"coroutine", c"wrap"])
}

fn forward(stack: Stack, path: &[&CStr]) -> i32 {
    stack.push_globals();
    for name in path {
        stack.push_field(-1, name);
        stack.replace(-2);
    }
    stack.insert(1);
    stack.call(stack.top() - 1, Stack::ALL_RESULTS);
    stack.top()
}

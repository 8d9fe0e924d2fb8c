//! `skynet.codecache`.

use crate::files::Mode;
use crate::vm::{STANDARD, Stack};

const MODES: [(&str, Mode); 3] = [("ON", Mode::On), ("EXIST", Mode::Exist), ("OFF", Mode::Off)];

pub fn clear_cache(stack: Stack) -> i32 {
    stack.host().runtime.files.clear_cache();
    release_shared(stack)
}

pub fn release_shared(stack: Stack) -> i32 {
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

/// The standard function already uses the cache.
pub fn load_file(stack: Stack) -> i32 {
    STANDARD.load_file.run(stack)
}

//! What `host.reloading()` gives. It is no library of its own, since each of those takes room in every VM.

use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;

use crate::files::{Cache, Location, as_path};
use crate::runtime::Library;
use crate::vm::{Code, Stack, Type, entry};

static RELOADING: Library = Library {
    name: c"skyloom.private.reloading",
    functions: &[
        (c"paths", entry(paths)),
        (c"real_path", entry(real_path)),
        (c"is_builtin", entry(is_builtin)),
        (c"users", entry(users)),
        (c"stage", entry(stage)),
        (c"publish", entry(publish)),
        (c"unstage", entry(unstage)),
        (c"unstaged", entry(unstaged)),
        (c"version", entry(version)),
        (c"adopt", entry(adopt)),
        (c"live_versions", entry(live_versions)),
        (c"prototype", entry(prototype)),
        (c"nested", entry(nested)),
        (c"instances", entry(instances)),
    ],
};

pub fn open(stack: Stack) -> i32 {
    RELOADING.push_table(stack);
    1
}

fn cache<'a>(stack: Stack) -> &'a Cache {
    &stack.host().runtime.files.cache
}

fn paths(stack: Stack) -> i32 {
    stack.push(cache(stack).paths().join(&0))
}

fn real_path(stack: Stack) -> i32 {
    stack.push(as_path(stack.check_bytes(1)).canonicalize().ok().map(|path| path.into_os_string().into_vec()))
}

fn is_builtin(stack: Stack) -> i32 {
    stack.push(matches!(stack.host().runtime.files.locate(stack.check_bytes(1)), Location::Builtin(_)))
}

fn users(stack: Stack) -> i32 {
    let path = stack.check_bytes(1);
    stack.push_with(|out| out.extend(cache(stack).users(path).iter().flat_map(|user| user.0.to_le_bytes())))
}

fn push_borrowed(stack: Stack, code: Arc<Code>) -> i32 {
    stack.push_code(stack.host().loaded.borrow_code(stack, code));
    1
}

fn stage(stack: Stack) -> i32 {
    match cache(stack).stage(stack.check_bytes(1)) {
        Ok(code) => push_borrowed(stack, code),
        Err((_, problem)) => stack.push((false, problem)),
    }
}

fn publish(stack: Stack) -> i32 {
    cache(stack).publish();
    0
}

fn unstage(stack: Stack) -> i32 {
    cache(stack).unstage();
    0
}

fn unstaged(stack: Stack) -> i32 {
    cache(stack).find_unstaged(stack.check_bytes(1)).map_or(0, |code| push_borrowed(stack, code))
}

fn version(stack: Stack) -> i32 {
    let before = stack.optional(2, Stack::check_fits).unwrap_or(u32::MAX);
    let Some((start, load)) = stack.host().loaded.version_before(stack.check_bytes(1), before) else { return 0 };
    stack.push_code(start);
    1 + stack.push(i64::from(load))
}

fn adopt(stack: Stack) -> i32 {
    if let Some(code) = stack.prototype(1).and_then(|main| stack.host().loaded.adopt(main.addr())) {
        cache(stack).add_user(stack.service(), &code.path);
    }
    0
}

fn live_versions(stack: Stack) -> i32 {
    stack.push(Code::live_versions())
}

fn prototype(stack: Stack) -> i32 {
    stack.push(stack.prototype(1))
}

fn nested(stack: Stack) -> i32 {
    stack.push_nested(1, stack.check_fits(2)).into()
}

fn instances(stack: Stack) -> i32 {
    stack.check_type(1, Type::Table);
    stack.set_top(1);
    stack.push_instances();
    1
}

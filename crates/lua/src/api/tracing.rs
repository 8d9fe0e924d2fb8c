//! Trace tags, which follow a request through the calls that it leads to.

use super::protocol;
use crate::vm::{Stack, Type};

/// Gives the running task's tag. An argument sets it first: to a string, to a new one if true, or to none if false.
pub fn tag(stack: Stack) -> i32 {
    let host = stack.host();
    let Some(task) = host.scheduler.running.get() else { return stack.push_nil() };
    if stack.type_of(1) != Type::Nil {
        let tag = stack.is_true(1).then(|| stack.bytes(1).map_or_else(|| host.new_trace_tag(), Box::from));
        host.books(|books| books[task].trace_tag = tag);
    }
    stack.push(host.trace_tag().map(Vec::from))
}

pub fn log(stack: Stack) -> i32 {
    let (tag, text) = (stack.check_bytes(1), stack.check_bytes(2));
    // The level may follow a coroutine, whose stack it then counts in.
    let (thread, level_index) = stack.thread(3).map_or((stack, 3), |thread| (thread, 4));
    let level = stack.optional(level_index, Stack::check_fits);
    let mut text = text.to_vec();
    let mut position = b" : ".to_vec();
    if level.is_some_and(|level| thread.write_position(level, &mut position)) {
        text.append(&mut position);
    }
    stack.host().log_trace(tag, &text);
    0
}

pub fn force(stack: Stack) -> i32 {
    let setting = stack.optional(2, Stack::is_true);
    let kind = protocol::resolve(stack, 1);
    stack.host().books(|books| {
        books.forced_tracing.retain(|(forced, _)| *forced != kind);
        books.forced_tracing.extend(setting.map(|on| (kind, on)));
    });
    0
}

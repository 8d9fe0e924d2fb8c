//! Answering a request, now or later.

use skyloom_kernel::Body;

use super::protocol;
use crate::pack;
use crate::scheduler::{Duty, Request};
use crate::vm::{Stack, Type, entry};

// The first upvalue of a responder is its key among the deferred requests, or one of these.
const USED: i64 = -1;
const NOT_A_CALL: i64 = -2;

#[inline]
fn check_request(stack: Stack) -> Request {
    stack.host().current_request().unwrap_or_else(|| {
        stack.raise(format_args!("No session: this coroutine is not a handler, or its request has been answered"))
    })
}

pub fn ret(stack: Stack) -> i32 {
    check_request(stack);
    answer(stack, if stack.is_true(1) { stack.take_buffer(1) } else { Body::copy(b"") })
}

pub fn ret_pack(stack: Stack) -> i32 {
    check_request(stack);
    answer(stack, pack::pack(stack, 1))
}

/// The request is taken only now, so that it is still there to be failed if making the body raised.
#[inline]
fn answer(stack: Stack, body: Body) -> i32 {
    let host = stack.host();
    if let Some(tag) = host.trace_tag() {
        host.log_trace(&tag, b"response");
    }
    stack.push(host.take_request().is_some_and(|request| host.reply(request, body)))
}

pub fn ignore(stack: Stack) -> i32 {
    stack.host().take_request();
    0
}

pub fn context(stack: Stack) -> i32 {
    let host = stack.host();
    let source = host.scheduler.running.get().and_then(|task| host.books(|books| books[task].source));
    stack.push((host.current_request().map(|request| request.session), source))
}

pub fn response(stack: Stack) -> i32 {
    let host = stack.host();
    check_request(stack);
    stack.set_top(1);
    stack.push(NOT_A_CALL);
    if stack.is_true(1) {
        stack.push_copy(1)
    } else {
        _ = stack.push(protocol::PACK)
    }
    // Made first, so that a memory error leaves the request with its task.
    stack.push_closure(entry(respond), 2);
    if let Some(request) = host.take_request().filter(|request| request.session != 0) {
        host.defer(request);
        stack.push(request.arrival);
        stack.pop_into_upvalue(-2, 1);
    }
    1
}

fn respond(stack: Stack) -> i32 {
    let host = stack.host();
    let key = || stack.integer(Stack::upvalue(1)).unwrap_or(USED);
    let owed = || host.books(|books| books.deferred.get(&(key() as u64)).copied());
    if stack.bytes(1) == Some(b"TEST") {
        return stack.push(owed().is_some_and(|request| host.service.node().is_alive(request.source)));
    }
    match key() {
        NOT_A_CALL => return stack.push(false),
        USED => stack.raise(format_args!("Can't response more than once")),
        _ => {}
    }
    let body = stack.is_true(1).then(|| {
        stack.push_copy(Stack::upvalue(2));
        protocol::pack_with_top(stack, 2)
    });
    // Looked up again, since the pack function could have used this responder.
    let key = key() as u64;
    let request = host.books(|books| books.deferred.remove(&key));
    stack.push(USED);
    stack.replace(Stack::upvalue(1));
    let delivered = match (request, body) {
        (Some(request), Some(body)) => host.reply(request, body),
        (Some(request), None) => {
            let reason = if stack.type_of(2) == Type::String { stack.check_bytes(2) } else { b"it refused the call" };
            host.fail_request(Request { duty: Duty::Reply, ..request }, reason);
            host.service.node().is_alive(request.source)
        }
        _ => false,
    };
    stack.push(delivered)
}

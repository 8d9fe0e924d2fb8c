//! Sending and calling.

use std::io::Write;

use skyloom_kernel::{Body, Destination, Handle, Kind, Message, Node, Origin};

use super::protocol;
use crate::scheduler::{Incoming, Outcome, State, TaskId};
use crate::vm::{Stack, continuation};

/// An address in any of its spellings.
#[inline(always)]
pub fn check_destination<'a>(stack: Stack, index: i32) -> Destination<'a> {
    if let Some(name) = stack.bytes(index).filter(|name| name.starts_with(b".") || stack.integer(index).is_none()) {
        return Destination::parse(name);
    }
    match stack.integer(index).map(u32::try_from) {
        Some(Ok(0)) => stack.bad_argument(index, c"Invalid service address 0"),
        Some(Ok(number)) => Destination::Handle(Handle(number)),
        _ => stack.bad_argument(index, c"expected a service's address or name"),
    }
}

pub fn send(stack: Stack) -> i32 {
    let (to, kind) = (check_destination(stack, 1), protocol::resolve(stack, 2));
    send_body(stack, to, kind, protocol::pack(stack, 2))
}

pub fn raw_send(stack: Stack) -> i32 {
    let (to, kind) = (check_destination(stack, 1), protocol::resolve(stack, 2));
    send_body(stack, to, kind, stack.take_buffer(3))
}

#[inline(always)]
fn send_body(stack: Stack, to: Destination, kind: Kind, body: Body) -> i32 {
    let service = stack.service();
    let sent = service.node().send(to, Message::new(service.handle(), kind, 0, body)).is_ok();
    if sent { stack.push(0) } else { 0 }
}

pub fn call(stack: Stack) -> i32 {
    let (to, kind) = (check_destination(stack, 1), protocol::resolve(stack, 2));
    let task = stack.host().check_blockable(stack);
    expect_reply(stack, task, send_call(stack, to, kind, protocol::pack(stack, 2)));
    stack.suspend(continuation(unpack_reply))
}

fn unpack_reply(stack: Stack) -> i32 {
    let Some(reply) = reply(stack) else { stack.suspend(continuation(unpack_reply)) };
    protocol::unpack(stack, 2, reply.buffer)
}

pub fn raw_call(stack: Stack) -> i32 {
    fn resumed(stack: Stack) -> i32 {
        let Some(reply) = reply(stack) else { stack.suspend(continuation(resumed)) };
        stack.push(reply.buffer)
    }
    let (to, kind) = (check_destination(stack, 1), protocol::resolve(stack, 2));
    let task = stack.host().check_blockable(stack);
    expect_reply(stack, task, send_call(stack, to, kind, stack.take_buffer(3)));
    stack.suspend(continuation(resumed))
}

/// The first half of `call`. Gives the session and the callee, or nothing if there is no such service. The reply is
/// dropped unless a task is in [`finish_call`] before the next message.
pub fn begin_call(stack: Stack) -> i32 {
    let (to, kind) = (check_destination(stack, 1), protocol::resolve(stack, 2));
    let Ok((session, callee)) = send_call(stack, to, kind, protocol::pack(stack, 2)) else { return 0 };
    stack.host().books(|books| books.reserve_session(session));
    stack.push((session, callee))
}

/// The second half of `call`. It takes the address, the protocol, and the results of [`begin_call`].
pub fn finish_call(stack: Stack) -> i32 {
    protocol::resolve(stack, 2);
    let sent = (stack.check_fits(3), Handle(stack.check_fits(4)));
    let task = stack.host().check_blockable(stack);
    if !stack.host().books(|books| books.is_reserved(sent.0)) {
        stack.bad_argument(3, c"not a call that has begun");
    }
    expect_reply(stack, task, Ok(sent));
    stack.suspend(continuation(unpack_reply))
}

#[inline(always)]
fn owner_of(node: &Node, address: Destination) -> Option<Handle> {
    match address {
        Destination::Handle(handle) => Some(handle),
        Destination::Local(name) => node.find_local(name),
        Destination::Global(name) => node.find_global(name),
    }
}

/// The session and the callee, or only the callee if it does not exist.
type Sent = Result<(i32, Handle), Handle>;

#[inline(always)]
fn send_call(stack: Stack, to: Destination, kind: Kind, body: Body) -> Sent {
    let host = stack.host();
    let (node, source) = (host.service.node(), host.service.handle());
    let callee = owner_of(node, to);
    let (to, callee) = (callee.map_or(to, Destination::Handle), callee.unwrap_or_default());
    if let Some(tag) = host.trace_tag() {
        host.log_trace(&tag, b"call");
        _ = node.send(to, Message::new(source, Kind::TRACE, 0, Body::copy(&tag)));
    }
    let session = host.new_session();
    node.send(to, Message { source, session, kind, origin: Origin::Called, body })
        .map(|()| (session, callee))
        .map_err(|_| callee)
}

/// Raises if the call was not sent. Otherwise it leaves only the address and the protocol on the stack.
#[inline(always)]
fn expect_reply(stack: Stack, task: TaskId, sent: Sent) {
    let (session, callee) = sent.unwrap_or_else(|callee| {
        stack.raise_with(|out| {
            out.extend_from_slice(b"call to invalid address ");
            match stack.bytes(1) {
                Some(name) => out.extend_from_slice(name),
                None => _ = write!(out, "{callee}"),
            }
        })
    });
    stack.host().books(|books| books.expect(task, State::Calling { session, callee }, session));
    stack.set_top(2);
}

/// The reply that the caller was resumed with; a failure is raised. Gives nothing if it was not the scheduler that
/// resumed it.
#[inline(always)]
fn reply(stack: Stack) -> Option<Incoming> {
    let host = stack.host();
    let (Some(_), Outcome::Message(reply)) = (host.resumer_of(stack), host.scheduler.outcome.get()) else {
        stack.set_top(2);
        return None;
    };
    if reply.kind == Kind::ERROR {
        raise_failure(stack, reply);
    }
    Some(reply)
}

#[cold]
fn raise_failure(stack: Stack, failure: Incoming) -> ! {
    let node = stack.service().node();
    let reason = match stack.view_block(failure.buffer.0, failure.buffer.1) {
        Some([]) | None if node.is_alive(failure.source) => b"it gave no reason",
        Some([]) | None => &b"it ended before it could reply"[..],
        Some(reason) => reason,
    };
    let name = stack.bytes(1).filter(|name| !name.starts_with(b":"));
    stack.raise_with(|out| {
        out.extend_from_slice(b"call failed: ");
        name.inspect(|name| out.extend([name, &b" at "[..]].concat()));
        _ = write!(out, "{}: ", node.describe(failure.source));
        out.extend_from_slice(reason);
    })
}

pub fn term(stack: Stack) -> i32 {
    let (address, service) = (check_destination(stack, 1), stack.service());
    match (owner_of(service.node(), address), address) {
        (Some(dead), _) => stack.host().forget_service(dead),
        (None, Destination::Global(name)) => {
            service.node().fail_held_calls(name, service.handle(), "it has been declared dead");
        }
        (None, _) => {}
    }
    0
}

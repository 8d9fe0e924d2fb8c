//! Thin wrappers of the kernel.

use skyloom_kernel::{Destination, Field, Handle, Kind, Message, Origin, Record};

use super::calls::check_destination;
use crate::scheduler::Duty;
use crate::vm::{Stack, Type};

pub fn send(stack: Stack) -> i32 {
    send_from(stack, stack.service().handle(), 2)
}

pub fn redirect(stack: Stack) -> i32 {
    let source = Handle(stack.check_fits(2));
    send_from(stack, if source == Handle::NOBODY { stack.service().handle() } else { source }, 3)
}

/// The type, the session and the message start at `first`.
fn send_from(stack: Stack, source: Handle, first: i32) -> i32 {
    let host = stack.host();
    let (to, kind) = (check_destination(stack, 1), Kind(stack.check_fits(first)));
    let (session, origin) = match stack.optional(first + 1, Stack::check_fits) {
        Some(session) => (session, Origin::Sent),
        None => (host.new_session(), Origin::Called),
    };
    let mut message = Message { source, session, kind, origin, body: stack.take_buffer(first + 2) };

    // If this answers the request in hand, or passes it on, its caller is no longer this service's to fail.
    let answers = matches!(kind, Kind::RESPONSE | Kind::ERROR);
    let mut passes_on = false;
    if let Some(task) = host.scheduler.running.get() {
        host.books(|books| {
            let Some(request) = books[task].request.as_mut().filter(|request| request.session == session) else {
                return;
            };
            passes_on = !answers && request.source == source && origin == Origin::Sent;
            if passes_on && request.duty == Duty::Reply {
                message.origin = Origin::Called;
            }
            if passes_on || answers && to == Destination::Handle(request.source) {
                request.duty = Duty::None;
            }
        });
    }
    let node = host.service.node();
    match node.send(to, message) {
        Ok(()) => return stack.push(session),
        Err(message) if message.is_call() && (passes_on || source != host.service.handle()) => {
            node.bounce(host.service.handle(), message, "it redirected the call to a service that does not exist");
        }
        Err(_) => {}
    }
    0
}

fn run_command(stack: Stack) -> Option<Vec<u8>> {
    let (command, parameter) = (stack.check_bytes(1), stack.optional(2, Stack::check_bytes));
    stack.service().command(command, parameter.unwrap_or_default())
}

pub fn command(stack: Stack) -> i32 {
    run_command(stack).map_or(0, |result| stack.push(result))
}

pub fn integer_command(stack: Stack) -> i32 {
    if stack.type_of(2) == Type::Number {
        stack.push(stack.check_integer(2));
        stack.replace(2);
    }
    let Some(result) = run_command(stack) else { return 0 };
    // An unknown statistic is the empty string, which counts as 0.
    let text = String::from_utf8_lossy(&result);
    match (text.parse::<i64>(), text.parse::<f64>()) {
        (Err(_), Ok(number)) => stack.push(number),
        (number, _) => stack.push(number.unwrap_or(0)),
    }
}

pub fn address_command(stack: Stack) -> i32 {
    match run_command(stack).as_deref().map(Destination::parse) {
        Some(Destination::Handle(handle)) => stack.push(handle),
        _ => 0,
    }
}

pub fn new_session(stack: Stack) -> i32 {
    stack.push(stack.host().new_session())
}

pub fn log(stack: Stack) -> i32 {
    let arguments = 1..=stack.top();
    arguments.clone().for_each(|index| _ = stack.stringify(index));
    stack.service().log(arguments.map(|index| stack.check_bytes(index)).collect::<Vec<_>>().join(&b' '));
    0
}

/// Takes the level and the message, and then for each field its name, its value and whether that is JSON.
pub fn log_record(stack: Stack) -> i32 {
    let (level, message) = (Some(stack.check_str(1)), stack.check_bytes(2));
    let fields = (3..stack.top()).step_by(3).map(|index| Field {
        name: stack.check_bytes(index),
        value: stack.check_bytes(index + 1),
        is_json: stack.is_true(index + 2),
    });
    // Whatever would raise does so now, before there is a vector to drop.
    fields.clone().for_each(drop);
    stack.service().log_record(&Record { level, message, fields: &fields.collect::<Vec<_>>() });
    0
}

pub fn harbor(stack: Stack) -> i32 {
    let handle = Handle(stack.check_fits(1));
    stack.push((i32::from(handle.harbor()), stack.service().node().is_remote(handle)))
}

pub fn now(stack: Stack) -> i32 {
    stack.push(stack.service().node().clock.ticks())
}

pub fn nanoseconds(stack: Stack) -> i32 {
    stack.push(stack.service().node().clock.now().0)
}

pub fn own_handle(stack: Stack) -> i32 {
    stack.push(stack.service().handle())
}

pub fn is_alive(stack: Stack) -> i32 {
    stack.push(stack.service().node().is_alive(Handle(stack.check_fits(1))))
}

pub fn backlog(stack: Stack) -> i32 {
    let node = stack.service().node();
    stack.push(match check_destination(stack, 1) {
        Destination::Handle(handle) => node.backlog(handle),
        Destination::Local(name) => node.backlog(node.find_local(name).unwrap_or_default()),
        Destination::Global(name) => node.backlog(node.find_global(name).unwrap_or_default()),
    })
}

/// Gives the owner of a global name, after trying to make that the address given, if any.
pub fn global_name(stack: Stack) -> i32 {
    let (node, name) = (stack.service().node(), stack.check_bytes(1));
    if let Some(handle) = stack.optional(2, Stack::check_fits) {
        node.name_global(name, Handle(handle));
    }
    stack.push(node.find_global(name))
}

pub fn now_ms(stack: Stack) -> i32 {
    stack.push(stack.service().node().clock.now().millisecond())
}

//! Runs the machine for Lua. The first arguments are always the machine, the pattern, the subject and the log.

use std::ffi::CStr;

use skyloom_lua::{Object, Stack, Type};

use super::machine::{Machine, Stop};
use super::pattern::Pattern;

const LOG: i32 = 4;

impl Object for Machine {
    const NAME: &'static CStr = c"lpeg machine";
}

pub fn machine(stack: Stack) -> i32 {
    stack.push_object::<Machine>()
}

pub fn start(stack: Stack) -> i32 {
    let (position, max_frames) = (check_position(stack, 5), stack.check_fits(6));
    run(stack, |machine| machine.start(position, max_frames))
}

pub fn resume(stack: Stack) -> i32 {
    match stack.type_of(5) {
        Type::Nil => run(stack, |_| {}),
        Type::Boolean => run(stack, Machine::refuse),
        _ => {
            let (position, opening) = (check_position(stack, 5), stack.check_fits::<usize>(6) / 2);
            let has_values = stack.is_true(7);
            run(stack, |machine| machine.accept(position, opening, has_values))
        }
    }
}

/// An offset into the subject, from a position that counts from 1.
fn check_position(stack: Stack, index: i32) -> usize {
    let offset = stack.check_fits::<usize>(index).checked_sub(1).filter(|&offset| offset <= stack.check_bytes(3).len());
    offset.unwrap_or_else(|| stack.bad_argument(index, c"not a position in the subject"))
}

fn run(stack: Stack, prepare: impl FnOnce(&mut Machine)) -> i32 {
    let (machine, pattern) = (stack.check_object::<Machine>(1), stack.check_object::<Pattern>(2));
    let subject = stack.check_bytes(3);
    let outcome = machine.with(|machine| {
        prepare(machine);
        pattern.with(|pattern| machine.run(pattern.code()?, subject))
    });
    let stop = match outcome {
        Ok(stop) => stop,
        Err(problem) => {
            machine.with(Machine::clear);
            stack.push((problem, "error"));
            stack.insert(-2);
            return 2;
        }
    };
    let (position, changed) = machine.with(|machine| (machine.position, machine.unchanged..machine.events.len()));
    if matches!(stop, Stop::Matched | Stop::Asking) && !changed.is_empty() {
        stack.check_type(LOG, Type::Table);
        for index in changed.clone() {
            let event = machine.with(|machine| machine.events[index]);
            stack.push((event.position + 1, event.tag.unwrap_or(0)));
            stack.pop_into_item(LOG, 2 * index as i64 + 1);
            stack.pop_into_item(LOG, 2 * index as i64 + 2);
        }
        machine.with(|machine| machine.unchanged = changed.end);
    }
    if matches!(stop, Stop::Matched | Stop::Failed) {
        machine.with(Machine::clear);
    }
    let name = match stop {
        Stop::Matched => "matched",
        Stop::Failed => "failed",
        Stop::Paused => "paused",
        Stop::Asking => "asking",
    };
    stack.push((name, position + 1, 2 * changed.end))
}

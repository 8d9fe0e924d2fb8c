//! Forks, timers, sleeping and waking.

use std::time::Duration;

use crate::scheduler::{Outcome, State, TaskId};
use crate::vm::{Resumed, Stack, continuation};

/// Moves the `count` values on top, a function and its arguments, to a new task, and pushes its coroutine.
fn new_task(stack: Stack, count: i32) -> TaskId {
    let host = stack.host();
    let Some((id, thread)) = host.idle_task(stack) else { stack.raise(format_args!("not enough memory")) };
    if !thread.reserve(count) {
        host.return_task(id);
        stack.raise(format_args!("too many arguments, or not enough memory"));
    }
    stack.move_to(thread, count);
    stack.push_anchored(host.books(|books| books[id].anchor));
    id
}

fn check_callable(stack: Stack, index: i32) {
    if !stack.is_true(index) {
        stack.bad_argument(index, c"expected a function");
    }
}

pub fn fork(stack: Stack) -> i32 {
    check_callable(stack, 1);
    stack.host().fork(new_task(stack, stack.top()));
    1
}

pub fn timeout(stack: Stack) -> i32 {
    let ticks = stack.check_integer(1);
    check_callable(stack, 2);
    stack.set_top(2);
    stack.host().wait_for_timer(new_task(stack, 1), ticks, |session| State::Timed { session });
    1
}

pub fn timeout_at(stack: Stack) -> i32 {
    let millisecond = stack.check_fits(1);
    check_callable(stack, 2);
    stack.host().start_at(new_task(stack, stack.top() - 1), millisecond);
    1
}

pub fn set_time_limit(stack: Stack) -> i32 {
    stack.service().set_time_limit(stack.optional(1, Stack::check_fits).map(Duration::from_millis));
    0
}

/// What a wait or a sleep was ended by, or nothing if it was not the scheduler that resumed it.
#[inline]
fn outcome(stack: Stack) -> Option<Outcome> {
    stack.set_top(0);
    stack.host().resumer_of(stack).map(|_| stack.host().scheduler.outcome.get())
}

pub fn sleep(stack: Stack) -> i32 {
    fn resumed(stack: Stack) -> i32 {
        match outcome(stack) {
            Some(Outcome::Message(_)) => 0,
            Some(Outcome::Woken) => stack.push("BREAK"),
            None => stack.suspend(continuation(resumed)),
        }
    }
    let (host, ticks) = (stack.host(), stack.check_integer(1));
    let task = host.check_blockable(stack);
    let token = host.claim_token(stack, 2, task);
    host.wait_for_timer(task, ticks, |session| State::Waiting { session, token });
    stack.suspend(continuation(resumed))
}

fn wait_ended(stack: Stack) -> i32 {
    if outcome(stack).is_some() { 0 } else { stack.suspend(continuation(wait_ended)) }
}

pub fn wait(stack: Stack) -> i32 {
    let host = stack.host();
    let task = host.check_blockable(stack);
    let (token, session) = (host.claim_token(stack, 1, task), host.new_session());
    host.books(|books| books[task].state = State::Waiting { session, token });
    stack.suspend(continuation(wait_ended))
}

pub fn wakeup(stack: Stack) -> i32 {
    stack.set_top(1);
    if stack.host().waiter_on(stack, 1).is_none() {
        return 0;
    }
    stack.host().wake(stack);
    stack.push(true)
}

pub fn kill(stack: Stack) -> i32 {
    let (host, thread) = (stack.host(), stack.check_thread(1));
    let victim = host
        .books(|books| books.owner_of(thread).filter(|&id| !matches!(books[id].state, State::Idle | State::Running)));
    let Some(victim) = victim.filter(|_| !thread.is_active()) else { return 0 };
    host.destroy(stack, victim, b"the coroutine that served it was killed", false);
    stack.set_top(1);
    1
}

/// Gives a table of the coroutines that wait, each with its session, or false for a fork that has not started.
pub fn list(stack: Stack) -> i32 {
    let host = stack.host();
    stack.push_table(0, 0);
    for id in (0..host.books(|books| books.tasks.capacity())).map(TaskId::from_key) {
        let Some((anchor, state)) = host.books(|books| books.get(id).map(|task| (task.anchor, task.state))) else {
            continue;
        };
        if !matches!(state, State::Idle | State::Running) {
            stack.push_anchored(anchor);
            _ = state.session().map_or_else(|| stack.push(false), |session| stack.push(session));
            stack.pop_into_pair(-3);
        }
    }
    1
}

/// Gives why a coroutine waits, whom it has called, and its function if it has not started.
pub fn waiting_for(stack: Stack) -> i32 {
    let thread = stack.check_thread(1);
    let found = stack.host().books(|books| match books[books.owner_of(thread)?].state {
        State::Calling { callee, .. } => Some(("call", Some(callee))),
        State::Waiting { session, .. } => Some((if books.is_expected(session) { "sleep" } else { "wait" }, None)),
        State::Timed { .. } => Some(("timer", None)),
        State::Forked => Some(("fork", None)),
        State::Idle | State::Running => None,
    });
    let Some(reason_and_callee) = found else { return 0 };
    let count = stack.push(reason_and_callee);
    if thread.has_yielded() || thread.is_active() || thread.top() == 0 || !thread.reserve(1) {
        return count;
    }
    thread.push_copy(1);
    thread.move_to(stack, 1);
    count + 1
}

/// Gives the running task's coroutine, and whether the caller may block.
pub fn running(stack: Stack) -> i32 {
    let host = stack.host();
    let Some(task) = host.scheduler.running.get() else { return 0 };
    stack.push_anchored(host.books(|books| books[task].anchor));
    1 + stack.push(host.blockable(stack).is_some())
}

/// `coroutine.resume` for a coroutine that may block. When it does, this one yields in its place, and resumes it again
/// when the scheduler comes back.
pub fn relay(stack: Stack) -> i32 {
    fn resumed(stack: Stack) -> i32 {
        stack.set_top(1);
        if stack.host().resumer_of(stack).is_some() { relay(stack) } else { stack.suspend(continuation(resumed)) }
    }
    let (host, inner, arguments) = (stack.host(), stack.check_thread(1), stack.top() - 1);
    if inner.is_active() || inner.task_number() != 0 {
        return stack.push((false, "cannot resume non-suspended coroutine"));
    }
    if !inner.reserve(arguments + 1) {
        return stack.push((false, "too many arguments to resume"));
    }
    let task = host.blockable(stack);
    stack.move_to(inner, arguments);
    inner.set_task_number(task.map_or(0, TaskId::number));
    let outcome = inner.resume(stack, arguments);
    inner.set_task_number(0);
    match outcome {
        _ if task.is_some_and(|task| !host.books(|books| matches!(books[task].state, State::Running))) => {
            stack.suspend(continuation(resumed))
        }
        Resumed::Raised => {
            stack.push(false);
            inner.move_to(stack, 1);
            2
        }
        Resumed::Returned(count) | Resumed::Yielded(count) if stack.reserve(count + 1) => {
            stack.push(true);
            inner.move_to(stack, count);
            count + 1
        }
        Resumed::Returned(count) | Resumed::Yielded(count) => {
            inner.pop(count);
            stack.push((false, "too many results to resume"))
        }
    }
}

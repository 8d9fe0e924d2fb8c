//! Timers. Their thread sleeps until the next one is due, so an idle node does not tick.

mod wheel;

use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};

use crate::delivery::Batch;
use crate::sync::SpinLock;
use crate::{Body, Handle, Kind, Message, Node, Stamp};
use wheel::Wheel;

/// The timers of services that have ended are swept out whenever the wheel has doubled, from this size up.
const FIRST_SWEEP: usize = 1 << 16;

#[derive(Default)]
pub struct Timers {
    state: SpinLock<State>,
    thread: OnceLock<Thread>,
}

#[derive(Default)]
struct State {
    wheel: Wheel<(Handle, i32)>,
    /// The tick at which the thread will wake by itself, if any.
    alarm: Option<u64>,
    sweep_at: usize,
}

impl Timers {
    pub fn wake(&self) {
        self.thread.get().inspect(|thread| thread.unpark());
    }
}

impl Node {
    /// After `ticks` hundredths of a second, sends `handle` an empty response under `session`.
    pub fn set_timer(&self, handle: Handle, session: i32, ticks: i64) {
        if ticks <= 0 {
            _ = self.deliver(handle, expiry(session));
            return;
        }
        let deadline = self.clock.ticks() + ticks as u64;
        let mut state = self.timers.state.lock();
        state.wheel.insert(deadline, (handle, session));
        if state.alarm.is_none_or(|alarm| deadline < alarm) || state.wheel.len() == state.sweep_at {
            state.alarm = Some(deadline);
            drop(state);
            self.timers.wake();
        }
    }
}

fn expiry(session: i32) -> Message {
    Message::new(Handle::NOBODY, Kind::RESPONSE, session, Body::EMPTY)
}

pub fn run(node: &Arc<Node>) {
    node.timers.thread.get_or_init(thread::current);
    let mut batch = Batch::new(node);
    while !node.is_halted() {
        let mut due = Vec::new();
        let mut state = node.timers.state.lock();
        state.wheel.advance(node.clock.ticks(), &mut due);
        if state.wheel.len() >= state.sweep_at {
            state.wheel.retain(|&(handle, _)| node.is_alive(handle));
            state.sweep_at = FIRST_SWEEP.max(state.wheel.len() * 2);
        }
        state.alarm = state.wheel.next_stop();
        let alarm = state.alarm;
        drop(state);

        for (handle, session) in due {
            _ = batch.deliver(handle, expiry(session));
        }
        batch.flush();
        match alarm {
            Some(tick) => thread::park_timeout(Stamp::of_tick(tick).since(node.clock.now())),
            None => thread::park(),
        }
    }
}

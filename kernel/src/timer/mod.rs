//! Timers. Their thread sleeps until the next one is due, so an idle node does not tick.

pub mod settling;
mod wheel;

use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};

use crate::delivery::Batch;
use crate::sync::SpinLock;
use crate::{Body, Handle, Kind, Message, Node, Stamp};
use wheel::Wheel;

/// The timers of services that have ended are swept out whenever the wheels have doubled, from this size up.
const FIRST_SWEEP: usize = 1 << 16;

#[derive(Default)]
pub struct Timers {
    state: SpinLock<State>,
    thread: OnceLock<Thread>,
}

#[derive(Default)]
struct State {
    /// Skynet's timers. On the finer wheel they would cross more levels, and wake the thread more often.
    ticks: Wheel<(Handle, i32)>,
    milliseconds: Wheel<(Handle, i32)>,
    /// When the thread will wake by itself, if ever.
    alarm: Option<Stamp>,
    sweep_at: usize,
}

impl State {
    fn len(&self) -> usize {
        self.ticks.len() + self.milliseconds.len()
    }

    fn next_stop(&self) -> Option<Stamp> {
        let stops =
            [self.ticks.next_stop().map(Stamp::of_tick), self.milliseconds.next_stop().map(Stamp::of_millisecond)];
        stops.into_iter().flatten().min()
    }
}

impl Timers {
    pub fn wake(&self) {
        self.thread.get().inspect(|thread| thread.unpark());
    }

    pub fn count(&self) -> usize {
        self.state.lock().len()
    }

    fn add(&self, deadline: Stamp, insert: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        insert(&mut state);
        if state.alarm.is_none_or(|alarm| deadline < alarm) || state.len() == state.sweep_at {
            state.alarm = Some(deadline);
            drop(state);
            self.wake();
        }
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
        self.timers.add(Stamp::of_tick(deadline), |state| state.ticks.insert(deadline, (handle, session)));
    }

    /// As [`Node::set_timer`], for when the clock reaches that [millisecond](Stamp::millisecond).
    pub fn set_timer_at(&self, handle: Handle, session: i32, millisecond: u64) {
        let deadline = Stamp::of_millisecond(millisecond);
        if deadline <= self.clock.time() {
            _ = self.deliver(handle, expiry(session));
            return;
        }
        self.timers.add(deadline, |state| state.milliseconds.insert(millisecond, (handle, session)));
    }

    /// A time before which no timer is due, if any is set.
    pub fn next_timer(&self) -> Option<Stamp> {
        self.timers.state.lock().next_stop()
    }

    /// Moves virtual time forward, and fires the timers that are then due. Tells whether there were any.
    pub fn move_time_to(&self, time: Stamp) -> bool {
        self.clock.move_to(time);
        fire_due(self, &mut Batch::new(self)).0
    }
}

fn expiry(session: i32) -> Message {
    Message::new(Handle::NOBODY, Kind::RESPONSE, session, Body::EMPTY)
}

pub fn run(node: &Arc<Node>) {
    node.timers.thread.get_or_init(thread::current);
    let mut batch = Batch::new(node);
    while !node.is_halted() {
        // Whoever moves virtual time fires its timers, and so knows that they have been delivered.
        let alarm = if node.clock.is_virtual() { None } else { fire_due(node, &mut batch).1 };
        match alarm {
            Some(alarm) => thread::park_timeout(alarm.since(node.clock.now())),
            None => thread::park(),
        }
    }
}

/// Tells whether any timer was due, and when there may be more to do.
fn fire_due(node: &Node, batch: &mut Batch) -> (bool, Option<Stamp>) {
    let mut due = Vec::new();
    let mut state = node.timers.state.lock();
    let now = node.clock.time();
    state.milliseconds.advance(now.millisecond(), &mut due);
    state.ticks.advance(now.tick(), &mut due);
    if state.len() >= state.sweep_at {
        state.ticks.retain(|&(handle, _)| node.is_alive(handle));
        state.milliseconds.retain(|&(handle, _)| node.is_alive(handle));
        state.sweep_at = FIRST_SWEEP.max(state.len() * 2);
    }
    let alarm = state.next_stop();
    state.alarm = alarm;
    drop(state);

    for &(handle, session) in &due {
        _ = batch.deliver(handle, expiry(session));
    }
    batch.flush();
    (!due.is_empty(), alarm)
}

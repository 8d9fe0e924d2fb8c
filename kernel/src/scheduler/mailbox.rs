//! A service's queue of messages, and the record of whether somebody has its *turn*.
//!
//! At most one thread holds the turn. A mailbox is born with it held by the launcher. When the holder finds the
//! mailbox empty it gives the turn up, and whoever next pushes or closes is handed it, and must schedule the service.
//! Both changes happen under the `incoming` lock, so no message is left in a mailbox that nobody will visit.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::Ordering::Relaxed;

use crate::sync::{AtomicBool, SpinLock};

/// A backlog is reported at this length, and then each time it has doubled.
const OVERLOAD: usize = 1024;
/// An emptied queue keeps room for this many messages, and frees a larger buffer.
const KEPT_CAPACITY: usize = 1024;

pub struct Mailbox<M> {
    incoming: SpinLock<Incoming<M>>,
    /// Older than all of `incoming`. The two are swapped whole, so that a busy receiver rarely meets its senders.
    taken: SpinLock<VecDeque<M>>,
    /// Whether `taken` may hold anything, which spares its lock in a call and reply. Only the turn's holder uses it.
    has_taken: AtomicBool,
    /// Written under the `incoming` lock. Read without it, it may only be late.
    closed: AtomicBool,
}

struct Incoming<M> {
    messages: VecDeque<M>,
    turn_held: bool,
    overload: usize,
}

#[repr(u64)]
pub enum Pushed<M> {
    /// The holder of the turn will find it.
    Queued,
    /// The caller now holds the turn.
    GotTurn,
    /// The mailbox is closed.
    Refused(M),
}

#[repr(u64)]
pub enum Popped<M> {
    Message(M),
    /// A backlog of this length should be reported, before the next pop.
    Overloaded(usize),
    /// The mailbox was empty, and the turn has been given up.
    Idle,
    /// The mailbox is closed, and the turn is held for good.
    Closed,
}

impl<M> Mailbox<M> {
    pub fn new() -> Self {
        Mailbox {
            incoming: SpinLock::new(Incoming { messages: VecDeque::new(), turn_held: true, overload: OVERLOAD }),
            taken: SpinLock::new(VecDeque::new()),
            has_taken: AtomicBool::new(false),
            closed: AtomicBool::new(false),
        }
    }

    #[inline(always)]
    pub fn push(&self, message: M) -> Pushed<M> {
        let mut incoming = self.incoming.lock();
        if self.is_closed() {
            return Pushed::Refused(message);
        }
        incoming.messages.push_back(message);
        if mem::replace(&mut incoming.turn_held, true) { Pushed::Queued } else { Pushed::GotTurn }
    }

    /// Only the holder of the turn may pop.
    #[inline(always)]
    pub fn pop(&self) -> Popped<M> {
        loop {
            if self.has_taken.load(Relaxed) && !self.is_closed() {
                let mut taken = self.taken.lock();
                if let Some(message) = taken.pop_front() {
                    return Popped::Message(message);
                }
                trim(&mut taken);
                self.has_taken.store(false, Relaxed);
            }
            let mut incoming = self.incoming.lock();
            if self.is_closed() {
                return Popped::Closed;
            }
            let backlog = incoming.messages.len();
            if backlog <= 1 {
                if let Some(message) = incoming.messages.pop_front() {
                    return Popped::Message(message);
                }
                (incoming.turn_held, incoming.overload) = (false, OVERLOAD);
                return Popped::Idle;
            }
            mem::swap(&mut incoming.messages, &mut self.taken.lock());
            self.has_taken.store(true, Relaxed);
            if backlog > incoming.overload {
                incoming.overload = backlog.next_power_of_two();
                return Popped::Overloaded(backlog);
            }
        }
    }

    /// Shows the holder of the turn what it will pop next, as far as that needs no sender's lock.
    pub fn peek<R>(&self, look: impl FnOnce(&VecDeque<M>) -> R) -> Option<R> {
        self.has_taken.load(Relaxed).then(|| look(&self.taken.lock()))
    }

    /// Refuses all later messages. Tells whether the caller now holds the turn.
    pub fn close(&self) -> bool {
        let mut incoming = self.incoming.lock();
        self.closed.store(true, Relaxed);
        !mem::replace(&mut incoming.turn_held, true)
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        self.closed.load(Relaxed)
    }

    /// Removes every message, oldest first. Any thread may.
    pub fn drain(&self) -> impl Iterator<Item = M> + use<M> {
        let mut incoming = self.incoming.lock();
        mem::take(&mut *self.taken.lock()).into_iter().chain(mem::take(&mut incoming.messages))
    }

    pub fn len(&self) -> usize {
        let incoming = self.incoming.lock();
        incoming.messages.len() + self.taken.lock().len()
    }

    /// Whether it is empty and its service is not running.
    pub fn is_idle(&self) -> bool {
        !self.incoming.lock().turn_held
    }
}

fn trim<M>(emptied: &mut VecDeque<M>) {
    if emptied.capacity() > KEPT_CAPACITY {
        *emptied = VecDeque::new();
    }
}

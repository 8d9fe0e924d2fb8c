//! The coroutines of one service.
//!
//! A *task* is a coroutine that the scheduler owns: a handler, a fork or a timer. A message resumes the task that waits
//! for it, or starts one. When that blocks or ends, the woken tasks run, then the forked ones, and only then is the
//! message done. All of this runs outside any protected call, so it does nothing in Lua that can raise.

mod look_ahead;
mod request;
mod serve;
mod task;
mod waiting;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use skyloom_kernel::{Handle, Kind, Stamp};
use slab::Slab;

use crate::host::{Host, error_text};
use crate::vm::{Anchor, Resumed, Stack};
use look_ahead::MANY_SESSIONS;
pub use request::{Duty, Incoming, Request};
pub use task::{State, Task, TaskId};
pub use waiting::Outcome;

/// The protocols with ids up to this are in their table's array, where they are found soonest. They stay there
/// until the names outgrow their room.
const STOCK_KINDS: usize = 16;

#[derive(Default)]
pub struct Scheduler {
    pub books: RefCell<Books>,
    pub running: Cell<Option<TaskId>>,
    /// Why the running task was started or resumed.
    pub outcome: Cell<Outcome>,
    /// The message that a `core.callback` function has, until it passes it to `dispatch_message`.
    pub unclaimed: Cell<Option<Incoming>>,
    /// The task that the service's creator is waiting for.
    pub starter: Cell<Option<TaskId>>,
    /// The message in which a task was last stopped.
    last_stop: Cell<Option<Stamp>>,
    /// How many more responses the last [`Host::look_ahead`] has served.
    fetched_ahead: Cell<u8>,
    /// The protocols, by name and by id.
    pub protocols: Cell<Anchor>,
    /// The functions for `request`s and `response`s that nobody expects.
    pub fallbacks: Cell<Anchor>,
    /// The number of the task that waits on each token, other than a task's own coroutine.
    tokens: Cell<Anchor>,
}

#[derive(Default)]
pub struct Books {
    pub tasks: Slab<Task>,
    /// Finished tasks, whose coroutines are used again.
    idle: Vec<TaskId>,
    /// Calls and timers that are under way. None is for one that nobody waits for any more.
    sessions: FxHashMap<i32, Option<TaskId>>,
    /// Tokens, each of which wakes whoever waits on it when its turn comes.
    woken: VecDeque<Anchor>,
    forked: VecDeque<TaskId>,
    /// Requests that `skynet.response` has taken over, by their arrival.
    pub deferred: FxHashMap<u64, Request>,
    arrivals: u64,
    /// The tag that each sender's next request is traced under.
    announced_tags: FxHashMap<Handle, Box<[u8]>>,
    /// Protocols whose requests are always or never traced.
    pub forced_tracing: Vec<(Kind, bool)>,
    traces: u64,
}

impl Books {
    fn cancel_ready(&mut self) {
        self.woken.clear();
        self.forked.clear();
    }
}

impl Scheduler {
    pub fn create_tables(&self, stack: Stack) {
        for (anchor, room) in [(&self.protocols, STOCK_KINDS), (&self.fallbacks, 0), (&self.tokens, 0)] {
            stack.push_table(room, room / 2);
            anchor.set(stack.anchor());
        }
    }
}

impl Host {
    /// Borrows the books for a moment. `act` must not call Lua.
    #[inline]
    pub fn books<R>(&self, act: impl FnOnce(&mut Books) -> R) -> R {
        act(&mut self.scheduler.books.borrow_mut())
    }

    /// Handles one message to the end. `driver` is the thread that is running, which is not a task.
    #[inline(always)]
    pub fn dispatch(&self, driver: Stack, incoming: Incoming) {
        if let Some(task) = self.task_for(driver, incoming) {
            self.run(driver, task, Outcome::Message(incoming));
        }
        if self.books(|books| !books.woken.is_empty() || !books.forked.is_empty()) {
            self.run_ready(driver);
        }
    }

    /// The task that a message resumes or starts, if any.
    #[inline(always)]
    fn task_for(&self, driver: Stack, incoming: Incoming) -> Option<TaskId> {
        match incoming.kind {
            Kind::ERROR if incoming.session == 0 => self.forget_service(incoming.source),
            Kind::RESPONSE | Kind::ERROR => {
                if self.books(|books| books.sessions.len()) >= MANY_SESSIONS {
                    self.look_ahead();
                }
                match self.books(|books| books.sessions.remove(&incoming.session)) {
                    Some(task) => return task,
                    None if incoming.kind == Kind::RESPONSE => return self.task_to_serve(driver, incoming),
                    None => {}
                }
            }
            Kind::TRACE => self.announce_tag(driver, incoming.source, incoming.buffer),
            _ => return self.task_to_serve(driver, incoming),
        }
        None
    }

    fn run_ready(&self, driver: Stack) {
        loop {
            if let Some(token) = self.books(|books| books.woken.pop_front()) {
                driver.push_anchored(token);
                driver.release(token);
                let waiter = self.waiter_on(driver, -1);
                driver.pop(1);
                waiter.inspect(|&task| self.run(driver, task, Outcome::Woken));
            } else if let Some(task) = self.books(|books| books.forked.pop_front()) {
                self.run(driver, task, Outcome::Woken);
            } else {
                return;
            }
        }
    }

    /// Starts or resumes a task, and deals with however it comes back.
    // After a yield, which is a `longjmp`, the processor mispredicts the return from every frame that is left.
    #[inline(always)]
    fn run(&self, driver: Stack, id: TaskId, outcome: Outcome) {
        let (thread, before) = self.books(|books| {
            let task = &mut books[id];
            (task.thread, std::mem::replace(&mut task.state, State::Running))
        });
        self.stop_waiting(driver, before, matches!(outcome, Outcome::Woken));
        self.scheduler.running.set(Some(id));
        self.scheduler.outcome.set(outcome);
        let resumed = match thread.has_yielded() {
            true => Some(thread.resume(driver, 0)),
            // Lua code can close a task's coroutine, or run it to its end, behind the scheduler's back.
            false => (thread.top() > 0).then(|| thread.resume(driver, thread.top() - 1)),
        };
        let stopped = self.stopped.borrow().is_some();
        match (resumed, stopped) {
            (Some(Resumed::Returned(_)), false) => self.finish(driver, id, thread),
            (Some(Resumed::Yielded(_)), false) if !self.books(|books| matches!(books[id].state, State::Running)) => {}
            _ => return self.fail(driver, id, resumed),
        }
        self.scheduler.running.set(None);
    }

    #[cold]
    fn fail(&self, driver: Stack, id: TaskId, resumed: Option<Resumed>) {
        let thread = self.books(|books| books[id].thread);
        let stop = self.take_stop();
        if stop.is_some() && self.service.ending().is_some() {
            // The task stays the running one, and is closed last, with the service.
            return self.books(Books::cancel_ready);
        }
        // A second stop in one message means that the loop is a chain of forks, whose next link is already queued.
        let is_chain = stop.is_some() && self.scheduler.last_stop.replace(self.service.began()) == self.service.began();
        let reason = stop.unwrap_or_else(|| {
            let text = match resumed {
                Some(Resumed::Raised) => {
                    // Lua has left a second copy below this one, for the coroutine's closers.
                    thread.move_to(driver, 1);
                    let text = error_text(driver);
                    driver.pop(1);
                    text
                }
                Some(_) => b"coroutine.yield was called outside a coroutine of the service's own".to_vec(),
                None => b"the coroutine was closed while the service still needed it".to_vec(),
            };
            let mut report = text.clone();
            thread.write_traceback(0, &mut report);
            self.service.log(report);
            text
        });
        self.scheduler.running.set(None);
        self.destroy(driver, id, &reason, resumed == Some(Resumed::Raised));
        while let Some(fork) = self.books(|books| if is_chain { books.forked.pop_front() } else { None }) {
            self.books(|books| books[fork].state = State::Running);
            self.destroy(driver, fork, &reason, false);
        }
        if self.take_stop().is_some() && self.service.ending().is_some() {
            self.books(Books::cancel_ready);
        }
    }

    /// The coroutine of the task that is running.
    pub fn running_thread(&self) -> Option<Stack> {
        let id = self.scheduler.running.get()?;
        self.books(|books| books.get(id).map(|task| task.thread))
    }
}

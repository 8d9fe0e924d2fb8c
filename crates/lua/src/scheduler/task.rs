//! The making, recycling and destroying of tasks.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use skyloom_kernel::Handle;

use super::{Books, Duty, Request};
use crate::host::{Host, error_text, fail_start};
use crate::vm::{Anchor, Stack, entry};

/// How many finished coroutines a service keeps for its next tasks.
const MAX_IDLE: usize = 64;

/// One more than a key of the slab. A task's coroutine carries this number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TaskId(NonZeroU32);

impl TaskId {
    pub fn from_number(number: u32) -> Option<TaskId> {
        NonZeroU32::new(number).map(TaskId)
    }

    pub fn from_key(key: usize) -> TaskId {
        TaskId(NonZeroU32::MIN.saturating_add(key as u32))
    }

    pub fn number(self) -> u32 {
        self.0.get()
    }

    fn key(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub struct Task {
    pub thread: Stack,
    pub anchor: Anchor,
    pub state: State,
    /// The request that it is serving, until that is answered or handed on.
    pub request: Option<Request>,
    /// The sender of that request, which stays known afterwards.
    pub source: Option<Handle>,
    pub trace_tag: Option<Box<[u8]>>,
}

#[derive(Clone, Copy)]
pub enum State {
    Idle,
    Running,
    Forked,
    /// It starts when its timer is due.
    Timed {
        session: i32,
    },
    Calling {
        session: i32,
        callee: Handle,
    },
    /// A wakeup resumes it, and so does its timer if it has one. Without a token it waits on its own coroutine.
    Waiting {
        session: i32,
        token: Option<Anchor>,
    },
}

impl State {
    pub fn session(self) -> Option<i32> {
        match self {
            State::Timed { session } | State::Calling { session, .. } | State::Waiting { session, .. } => Some(session),
            State::Idle | State::Running | State::Forked => None,
        }
    }
}

impl Index<TaskId> for Books {
    type Output = Task;

    #[inline]
    fn index(&self, id: TaskId) -> &Task {
        &self.tasks[id.key()]
    }
}

impl IndexMut<TaskId> for Books {
    #[inline]
    fn index_mut(&mut self, id: TaskId) -> &mut Task {
        &mut self.tasks[id.key()]
    }
}

impl Books {
    pub fn get(&self, id: TaskId) -> Option<&Task> {
        self.tasks.get(id.key())
    }

    /// The task whose own coroutine this is.
    #[inline]
    pub fn owner_of(&self, thread: Stack) -> Option<TaskId> {
        TaskId::from_number(thread.task_number()).filter(|&id| self.get(id).is_some_and(|task| task.thread == thread))
    }
}

impl Host {
    /// A task with an empty stack, or nothing if memory has run out. It never raises.
    #[inline]
    pub fn idle_task(&self, stack: Stack) -> Option<(TaskId, Stack)> {
        let pop = || self.books(|books| books.idle.pop().map(|id| (id, books[id].thread)));
        pop().or_else(|| {
            stack.push(entry(create_task));
            if !stack.try_call(0, 0) {
                stack.pop(1);
            }
            pop()
        })
    }

    /// Gives back a task that [`Host::idle_task`] gave and that was never run.
    pub fn return_task(&self, id: TaskId) {
        self.books(|books| books.idle.push(id));
    }

    pub fn fork(&self, id: TaskId) {
        self.books(|books| {
            books[id].state = State::Forked;
            books.forked.push_back(id);
        });
    }

    /// Queues a blocked task whose coroutine Lua code has closed, so that the scheduler finds it dead.
    pub fn notice_closed(&self, stack: Stack, thread: Stack) {
        let blocked = self.books(|books| books.owner_of(thread).map(|id| (id, books[id].state)));
        if let Some((id, state)) = blocked.filter(|(_, state)| state.session().is_some()) {
            self.stop_waiting(stack, state, true);
            self.fork(id);
        }
    }

    /// Recycles a task whose function has returned.
    #[inline]
    pub(super) fn finish(&self, driver: Stack, id: TaskId, thread: Stack) {
        thread.set_top(0);
        thread.stop_timing();
        if let Some(request) = self.books(|books| books[id].request.take_if(|request| request.duty == Duty::Reply)) {
            self.forgot_reply(request);
        }
        let surplus = self.books(|books| {
            let task = &mut books[id];
            (task.state, task.request, task.source, task.trace_tag) = (State::Idle, None, None, None);
            if books.idle.len() < MAX_IDLE {
                books.idle.push(id);
                return None;
            }
            Some(books.tasks.remove(id.key()).anchor)
        });
        if let Some(anchor) = surplus {
            thread.set_task_number(0);
            driver.release(anchor);
        }
    }

    /// Ends a task that is not active, wherever it is, and fails its request unless a closer answers it.
    pub fn destroy(&self, from: Stack, id: TaskId, reason: &[u8], has_raised: bool) {
        let (thread, state) = self.books(|books| {
            if matches!(books[id].state, State::Forked) {
                books.forked.retain(|&forked| forked != id);
            }
            (books[id].thread, std::mem::replace(&mut books[id].state, State::Running))
        });
        self.stop_waiting(from, state, true);
        let outer = self.scheduler.running.replace(Some(id));
        if !thread.close(from) {
            thread.move_to(from, 1);
            // An error that the task itself raised comes back here, and has been logged.
            if self.stopped.borrow().is_none() {
                let text = error_text(from);
                if !has_raised || text != reason {
                    self.service.log([b"error while closing a coroutine: ", &text[..]].concat());
                }
            }
            from.pop(1);
        }
        self.scheduler.running.set(outer);
        thread.set_task_number(0);
        let task = self.books(|books| books.tasks.remove(id.key()));
        from.release(task.anchor);
        task.request.inspect(|&request| self.fail_request(request, reason));
        if self.scheduler.starter.get() == Some(id) {
            fail_start(&self.service, reason);
        }
    }

    /// Runs the closers of every task, and of the one that asked to exit last of all.
    pub fn close_tasks(&self, main: Stack) {
        let exiting = self.scheduler.running.take();
        let others = self.books(|books| books.tasks.iter().map(|(key, _)| TaskId::from_key(key)).collect::<Vec<_>>());
        for id in others.into_iter().filter(|&id| Some(id) != exiting).chain(exiting) {
            // An earlier closer may have killed it.
            let Some(thread) = self.books(|books| books.get(id).map(|task| task.thread)) else { continue };
            self.scheduler.running.set(Some(id));
            thread.close(main);
            thread.set_top(0);
            self.take_stop();
        }
        self.scheduler.running.set(None);
    }
}

fn create_task(stack: Stack) -> i32 {
    let thread = stack.push_new_thread();
    let task =
        Task { thread, anchor: stack.anchor(), state: State::Idle, request: None, source: None, trace_tag: None };
    stack.host().books(|books| {
        let id = TaskId::from_key(books.tasks.insert(task));
        thread.set_task_number(id.number());
        books.idle.push(id);
    });
    0
}

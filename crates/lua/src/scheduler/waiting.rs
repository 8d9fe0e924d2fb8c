//! How a task blocks, and what it is resumed by.

use skyloom_kernel::Handle;

use super::{Books, Incoming, State, TaskId};
use crate::host::{Host, Phase};
use crate::vm::{Anchor, Stack, Type};

/// Timers further off than this, some 350 years, are not set at all.
const NEVER_TICKS: i64 = 1 << 40;

#[derive(Clone, Copy, Default)]
pub enum Outcome {
    /// By a wakeup, or as a fork.
    #[default]
    Woken,
    /// By a request, a reply, a failure or a timer.
    Message(Incoming),
}

impl Books {
    /// Keeps a session from being given out again, and has its reply dropped unless a task comes to expect it.
    pub fn reserve_session(&mut self, session: i32) {
        self.sessions.insert(session, None);
    }

    pub fn is_reserved(&self, session: i32) -> bool {
        self.sessions.get(&session) == Some(&None)
    }

    /// Whether a reply or a timer under this session would resume a task.
    pub fn is_expected(&self, session: i32) -> bool {
        matches!(self.sessions.get(&session), Some(Some(_)))
    }

    /// Records that `task` is in `state`, and that a message under that state's session resumes it.
    #[inline]
    pub fn expect(&mut self, task: TaskId, state: State, session: i32) {
        self.sessions.insert(session, Some(task));
        self[task].state = state;
    }
}

impl Host {
    /// A session that no call or timer under way has.
    #[inline]
    pub fn new_session(&self) -> i32 {
        self.books(|books| {
            let mut sessions = std::iter::repeat_with(|| self.service.new_session());
            sessions.find(|session| !books.sessions.contains_key(session)).expect("the search is endless")
        })
    }

    /// The running task, if `stack` may block on its behalf.
    #[inline]
    pub fn blockable(&self, stack: Stack) -> Option<TaskId> {
        self.resumer_of(stack).filter(|_| stack.can_yield())
    }

    /// The running task, if it is what resumed `stack`.
    #[inline]
    pub fn resumer_of(&self, stack: Stack) -> Option<TaskId> {
        self.scheduler.running.get().filter(|task| task.number() == stack.task_number())
    }

    /// As [`Host::blockable`], raising an error that says why not.
    #[inline]
    pub fn check_blockable(&self, stack: Stack) -> TaskId {
        self.blockable(stack).unwrap_or_else(|| {
            let place = match (self.phase.get(), stack.can_yield()) {
                (Phase::MainChunk, _) => "in the main chunk; move the call into skynet.start or skynet.init",
                (Phase::Closing, _) => "in a service that has ended",
                (Phase::Serving, true) => "in a plain coroutine; use the functions of skynet.coroutine",
                (Phase::Serving, false) => "across a C-call boundary, such as table.sort, string.gsub or a finalizer",
            };
            stack.raise(format_args!("attempt to block {place}"))
        })
    }

    /// Sets a timer that resumes `task`, which is put in the state that `state` makes of the session.
    #[inline]
    pub fn wait_for_timer(&self, task: TaskId, ticks: i64, state: impl FnOnce(i32) -> State) {
        let session = self.new_session();
        if ticks > NEVER_TICKS {
            return self.books(|books| books[task].state = state(session));
        }
        self.books(|books| books.expect(task, state(session), session));
        self.service.node().set_timer(self.service.handle(), session, ticks);
    }

    /// Sets a timer that starts `task` at that millisecond of the node's clock.
    pub fn start_at(&self, task: TaskId, millisecond: u64) {
        let session = self.new_session();
        self.books(|books| books.expect(task, State::Timed { session }, session));
        self.service.node().set_timer_at(self.service.handle(), session, millisecond);
    }

    /// Claims the token at `index` for `task`. Nil stands for the running coroutine. Gives none for the task's own.
    #[inline]
    pub fn claim_token(&self, stack: Stack, index: i32, task: TaskId) -> Option<Anchor> {
        if stack.is_true(index) {
            stack.push_copy(index)
        } else {
            _ = stack.push_self()
        }
        if self.waiter_on(stack, -1).is_some() {
            stack.raise(format_args!("token duplicative: another coroutine already waits on it"));
        }
        if stack.thread(-1).is_some_and(|thread| self.books(|books| books[task].thread == thread)) {
            return None;
        }
        stack.push_anchored(self.scheduler.tokens.get());
        stack.push_copy(-2);
        stack.push(i64::from(task.number()));
        stack.pop_into_pair(-3);
        stack.pop(1);
        Some(stack.anchor())
    }

    /// The task that waits on the token at `index`. It never raises.
    #[inline]
    pub fn waiter_on(&self, stack: Stack, index: i32) -> Option<TaskId> {
        let waits = |id, foreign_token| {
            let state = self.books(|books| books.get(id).map(|task| task.state));
            matches!(state, Some(State::Waiting { token, .. }) if token.is_some() == foreign_token)
        };
        let owner = stack.thread(index).and_then(|thread| self.books(|books| books.owner_of(thread)));
        owner.filter(|&id| waits(id, false)).or_else(|| {
            stack.push_anchored(self.scheduler.tokens.get());
            stack.push_copy(if index < 0 { index - 1 } else { index });
            let number = if stack.look_up(-2) == Type::Number { stack.integer(-1) } else { None };
            stack.pop(2);
            TaskId::from_number(number? as u32).filter(|&id| waits(id, true))
        })
    }

    /// Queues a wakeup for the token on top, which is popped.
    pub fn wake(&self, stack: Stack) {
        let token = stack.anchor();
        self.books(|books| books.woken.push_back(token));
    }

    /// Undoes what a task that leaves `state` had set up. If it leaves `early`, its message will be dropped.
    #[inline(always)]
    pub(super) fn stop_waiting(&self, stack: Stack, state: State, early: bool) {
        if let (true, Some(session)) = (early, state.session()) {
            self.books(|books| books.sessions.get_mut(&session).map(Option::take));
        }
        if let State::Waiting { token: Some(token), .. } = state {
            self.release_token(stack, token);
        }
    }

    fn release_token(&self, stack: Stack, token: Anchor) {
        // The key is there, so clearing it allocates nothing.
        stack.push_anchored(self.scheduler.tokens.get());
        stack.push_anchored(token);
        stack.push_nil();
        stack.pop_into_pair(-3);
        stack.pop(1);
        stack.release(token);
    }

    /// Treats a service as dead: the calls that wait on it fail, and the replies deferred for it are dropped.
    pub fn forget_service(&self, dead: Handle) {
        self.books(|books| {
            books.deferred.retain(|_, request| request.source != dead);
            for (_, task) in &books.tasks {
                if let State::Calling { session, callee } = task.state
                    && callee == dead
                {
                    self.service.node().fail_call(dead, self.service.handle(), session, b"it has been declared dead");
                }
            }
        });
    }
}

//! Fetching the coroutines that the next messages will resume into the processor's cache.
//!
//! In a service with thousands of waiting tasks, a resume misses the cache five times in a row: on the session, the
//! task, the thread, its frame and its stack. For a group of messages those waits can overlap.

use crate::host::Host;
use crate::vm::prefetch_threads;

/// With fewer calls and timers under way than this, their coroutines stay in the cache anyway.
pub const MANY_SESSIONS: usize = 1024;
const GROUP: usize = 16;

impl Host {
    /// To be called for each response. Once in a group it fetches for those that follow.
    #[inline(never)]
    pub(super) fn look_ahead(&self) {
        let fetched = &self.scheduler.fetched_ahead;
        if fetched.get() > 0 {
            return fetched.set(fetched.get() - 1);
        }
        let mut sessions = [0; GROUP];
        let count = self.service.peek_responses(&mut sessions);
        if count == 0 {
            return;
        }
        fetched.set(count as u8 - 1);
        let threads = self.books(|books| {
            let tasks = sessions.map(|session| books.sessions.get(&session).copied().flatten());
            tasks.map(|task| books.get(task?).map(|task| task.thread))
        });
        prefetch_threads(threads);
    }
}

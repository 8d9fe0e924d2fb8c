//! The primitives under the mailbox and the run queue. `tests/loom.rs` puts loom's in their place.

pub use std::sync::atomic::AtomicBool;
pub use std::thread::{Thread, current, park, park_timeout};

use crossbeam::utils::Backoff;
use spin::mutex::{SpinMutex, SpinMutexGuard};

/// A lock for sections of a few instructions. Waiters soon yield, because threads may outnumber cores.
#[derive(Default)]
pub struct SpinLock<T>(SpinMutex<T>);

impl<T> SpinLock<T> {
    pub fn new(value: T) -> Self {
        SpinLock(SpinMutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> SpinMutexGuard<'_, T> {
        self.0.try_lock().unwrap_or_else(|| self.lock_contended())
    }

    #[cold]
    fn lock_contended(&self) -> SpinMutexGuard<'_, T> {
        let backoff = Backoff::new();
        loop {
            backoff.snooze();
            if !self.0.is_locked()
                && let Some(guard) = self.0.try_lock()
            {
                return guard;
            }
        }
    }
}
